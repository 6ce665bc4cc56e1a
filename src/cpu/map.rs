//! Element-wise expressions, evaluated a run of elements at a time.

use super::cells::Cursor;
use crate::error::Result;
use crate::op::{Map, Term};
use crate::tensor::{View, with_element};

const RUN: usize = 256;

/// No input may overlap the output, other than by being it.
pub fn assign(map: &Map) -> Result<()> {
    if let Some(source) = map.expr.as_view() {
        return copy(&map.out, source);
    }
    let mut inputs = map.expr.loads().map(Cursor::new).collect::<Result<Vec<_>>>()?;
    let mut output = Cursor::new(&map.out)?;
    let (len, terms) = (map.out.len(), map.expr.terms());
    let width = RUN.min(len);
    // Two spare runs let every primitive be handed three operands.
    let mut stack = vec![0.0; (terms.len() + 2) * width];
    for start in (0..len).step_by(RUN) {
        let count = RUN.min(len - start);
        let (mut depth, mut loaded) = (0, 0);
        for term in terms {
            if let Term::Apply(primitive) = term {
                depth -= primitive.arity();
            }
            let (top, above) = stack[depth * width..].split_at_mut(width);
            let top = &mut top[..count];
            match term {
                Term::Load(_) => {
                    inputs[loaded].read(top);
                    loaded += 1;
                }
                Term::Scalar(value) => top.fill(*value),
                Term::Position => (start..).zip(top).for_each(|(at, slot)| *slot = at as f64),
                Term::Random(key) => (start..).zip(top).for_each(|(at, slot)| *slot = random(*key, at as u32)),
                Term::Apply(primitive) => primitive.evaluate((top, above, &above[width..])),
            }
            depth += 1;
        }
        output.write(&stack[..count]);
    }
    Ok(())
}

fn copy(out: &View, source: &View) -> Result<()> {
    let (mut input, mut output) = (Cursor::new(source)?, Cursor::new(out)?);
    with_element!(source.dtype(), T => {
        let mut values = [T::default(); RUN];
        for start in (0..out.len()).step_by(RUN) {
            let values = &mut values[..RUN.min(out.len() - start)];
            input.read(values);
            output.write(values);
        }
    });
    Ok(())
}

/// Philox-2x32-10, as in kernels/random.cl, cut to the 24 bits of a float.
pub fn random(key: u64, position: u32) -> f64 {
    let (mut left, mut right, mut round_key) = (position, (key >> 32) as u32, key as u32);
    for _ in 0..10 {
        let product = u64::from(left) * 0xD256_D193;
        (left, right) = ((product >> 32) as u32 ^ round_key ^ right, product as u32);
        round_key = round_key.wrapping_add(0x9E37_79B9);
    }
    f64::from(left >> 8) / f64::from(1 << 24)
}
