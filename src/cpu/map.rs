//! Element-wise expressions, evaluated a run of elements at a time.

use std::cell::Cell;
use std::ops::Range;

use smallvec::SmallVec;

use super::workspace::with_arrays;
use super::{Cells, Cursor, RUN, elementary, parallel, vectorised};
use crate::error::Result;
use crate::op::{Evaluator, Instruction, Map, Number, Primitive, Term, WORK_OF_AN_ELEMENT};
use crate::tensor::{Arithmetic, DType, Dims, Element, View};

/// A large map is cut into ranges of this many positions.
const PIECE: usize = 64 * RUN;

/// No input may overlap the output, other than by being it.
pub fn assign(map: &Map) -> Result<()> {
    if map.out.len() <= PIECE {
        return assign_range(map, 0..map.out.len());
    }
    match map.expr.as_view() {
        Some(source) if !(source.is_contiguous() && map.out.is_contiguous()) => copy_in_bands(&map.out, source),
        _ => assign_in_pieces(map),
    }
}

/// A copy that transposes would use one element of each cache line that it reads. This one walks narrow bands of the
/// result's rows instead, so that the next rows use the rest of those lines.
fn copy_in_bands(out: &View, source: &View) -> Result<()> {
    const BAND: usize = 32;
    let copy = |out: View, source: View| assign_in_pieces(&Map::new(out, source.into())?);
    let (out, source) = match (out.reshape(source.sizes()), source.reshape(out.sizes())) {
        (Ok(out), _) => (out, source.clone()),
        (_, Ok(source)) => (out.clone(), source),
        _ => return copy(out.clone(), source.clone()),
    };
    let innermost = |view: &View| (0..view.rank()).filter(|&d| view.size(d) > 1).min_by_key(|&d| view.stride(d));
    let (written, read) = (innermost(&out).unwrap_or(0), innermost(&source).unwrap_or(0));
    let length = out.size(written);
    if written == read || length < 2 * BAND || source.stride(written) < BAND || source.stride(read) == 0 {
        // The longest dimension comes before the last, so that each step of the walk copies many rows.
        let longest = (0..out.rank()).max_by_key(|&dim| out.size(dim)).unwrap_or(0);
        let mut order: Dims = (0..out.rank()).collect();
        if out.sizes().iter().rev().take(2).product::<usize>() < BAND {
            order.sort_by_key(|&dim| (dim + 1 == out.rank(), dim == longest));
        }
        return copy(out.permute(&order)?, source.permute(&order)?);
    }
    let mut order: Dims = (0..=out.rank()).collect();
    order.sort_by_key(|&dim| (dim == out.rank(), dim == read));
    let in_bands = |view: &View| view.unfold(written, BAND, BAND)?.permute(&order);
    copy(in_bands(&out)?, in_bands(&source)?)?;
    match length % BAND {
        0 => Ok(()),
        rest => copy(out.narrow(written, length - rest, rest)?, source.narrow(written, length - rest, rest)?),
    }
}

fn assign_in_pieces(map: &Map) -> Result<()> {
    let len = map.out.len();
    let work: f64 = map.expr.terms().iter().map(work_of_term).sum();
    parallel::try_for_each(parallel::ranges(len, PIECE), work * len as f64, |range| assign_range(map, range))
}

/// For one element.
fn work_of_term(term: &Term) -> f64 {
    use Primitive::{Exp, Log, Sigmoid, Tanh};
    let is_slow = match term {
        Term::Apply(primitive) => primitive.is_rare() || matches!(primitive, Exp | Log | Sigmoid | Tanh),
        _ => matches!(term, Term::Random(_)),
    };
    WORK_OF_AN_ELEMENT * if is_slow { 4.0 } else { 0.4 }
}

fn assign_range(map: &Map, range: Range<usize>) -> Result<()> {
    let mut output = Cursor::at(&map.out, range.start)?;
    if let Some(source) = map.expr.as_view() {
        output.copy_from(&mut Cursor::at(source, range.start)?, range.len());
        return Ok(());
    }
    if let Some(value) = map.expr.as_scalar() {
        output.fill(range.len(), Cells::over(&mut [value]));
        return Ok(());
    }
    // Each instruction has a register for a run of its values. One more is for rounding.
    let instructions = map.instructions(Arithmetic::Double);
    with_arrays::<i64, 1, _>([(instructions.len() + 1) * RUN.min(range.len())], |[registers]| {
        evaluate(map.expr.terms(), &instructions, Cells::over(registers), range, &mut output)
    })?
}

fn evaluate(
    terms: &[Term],
    instructions: &[Instruction],
    registers: Cells,
    range: Range<usize>,
    output: &mut Cursor,
) -> Result<()> {
    let mut inputs = SmallVec::<[Cursor; 4]>::new();
    for term in terms {
        if let Term::Load(input) = term {
            inputs.push(Cursor::at(input, range.start)?);
        }
    }
    let width = RUN.min(range.len());
    let mut stack = SmallVec::<[Cells; 8]>::new();

    for start in range.clone().step_by(RUN) {
        let count = RUN.min(range.end - start);
        let register = |number: usize, dtype: DType| registers.part(number * width, count).reinterpreted(dtype);
        let (mut inputs, mut is_stored) = (inputs.iter_mut(), false);
        for (number, instruction) in instructions.iter().enumerate() {
            let values = match *instruction {
                Instruction::Push(term, arithmetic) => {
                    let own = register(number, arithmetic.dtype());
                    match &terms[term] {
                        Term::Load(_) => inputs.next().expect("each load has a cursor").next(own),
                        // The register still holds it from the first run.
                        Term::Scalar(_) if start > range.start => own,
                        leaf => generate(leaf, start, own),
                    }
                }
                Instruction::Apply(primitive, arithmetic) => {
                    let first = stack.len() - primitive.arity();
                    let is_last = number + 1 == instructions.len();
                    let is_apart = || stack[first..].iter().all(|operand| operand.address(0) != output.address());
                    let stored = if is_last && is_apart() { output.in_place(count, arithmetic.dtype()) } else { None };
                    let result = stored.unwrap_or_else(|| register(number, arithmetic.dtype()));
                    apply(primitive, result, &stack[first..]);
                    stack.truncate(first);
                    is_stored = stored.is_some();
                    result
                }
                Instruction::Cast(_, dtype) => {
                    let (rounded, result) = (register(instructions.len(), dtype), register(number, dtype.widened()));
                    rounded.copy_from(stack.pop().expect("a cast has an operand"));
                    result.copy_from(rounded);
                    result
                }
            };
            stack.push(values);
        }
        let result = stack.pop().expect("an expression has a value");
        if !is_stored {
            output.write(result);
        }
    }
    Ok(())
}

/// Fills `values` with a scalar, or with the positions or random numbers from `start` on.
fn generate<'a>(leaf: &Term, start: usize, values: Cells<'a>) -> Cells<'a> {
    match *leaf {
        Term::Scalar(value) => values.copy_spaced(1, Cells::over(&mut [value]), 0, values.len()),
        Term::Random(key) => (0..values.len()).for_each(|at| values.set(at, random(key, (start + at) as u32))),
        _ => values.copy_from(Cells::over(&mut std::array::from_fn::<i64, RUN, _>(|at| (start + at) as i64))),
    }
    values
}

fn apply(primitive: Primitive, result: Cells, operands: &[Cells]) {
    #[inline(never)]
    fn typed<T: Number>(primitive: Primitive, result: Cells, operands: &[Cells]) {
        let operands = [0, 1, 2].map(|at| operands.get(at).unwrap_or(&operands[0]).typed::<T>());
        vectorised(
            #[inline(always)]
            || {
                let runs = Runs { result: result.typed(), operands };
                match primitive {
                    Primitive::Exp => runs.run(
                        #[inline(always)]
                        |x, _, _| elementary::exp(x),
                    ),
                    Primitive::Sigmoid => runs.run(
                        #[inline(always)]
                        |x, _, _| elementary::sigmoid(x),
                    ),
                    Primitive::Tanh => runs.run(
                        #[inline(always)]
                        |x, _, _| elementary::tanh(x),
                    ),
                    _ => T::evaluate(primitive, runs),
                }
            },
        );
    }
    match result.dtype().arithmetic() {
        Arithmetic::Integer => typed::<i64>(primitive, result, operands),
        Arithmetic::Float => typed::<f32>(primitive, result, operands),
        Arithmetic::Double => typed::<f64>(primitive, result, operands),
    }
}

/// All of one length. The result must be none of the operands, or the loop runs without vectors.
struct Runs<'a, T> {
    result: &'a [Cell<T>],
    operands: [&'a [Cell<T>]; 3],
}

impl<T: Number> Evaluator<T> for Runs<'_, T> {
    #[inline(always)]
    fn run(self, function: impl Fn(T, T, T) -> T) {
        let result = self.result;
        let (a, b, c) =
            (&self.operands[0][..result.len()], &self.operands[1][..result.len()], &self.operands[2][..result.len()]);
        for at in 0..result.len() {
            result[at].set(function(a[at].get(), b[at].get(), c[at].get()));
        }
    }
}

/// Replaces each NaN by the usual one. LuaJIT's FFI loads numbers unchecked, and would take a NaN with stray bits for
/// one of its own objects.
pub fn replace_nans(view: &View) -> Result<()> {
    fn has_nan<T: Element>(view: &View) -> Result<bool> {
        let (mut cursor, mut buffer) = (Cursor::new(view)?, [T::default(); RUN]);
        let buffer = Cells::over(&mut buffer);
        Ok((0..view.len()).step_by(RUN).any(|start| {
            let values = cursor.next(buffer.part(0, RUN.min(view.len() - start))).typed::<T>();
            vectorised(
                #[inline(always)]
                || values.iter().fold(0u64, |found, value| found | u64::from(value.get().to_real().is_nan())) != 0,
            )
        }))
    }
    let found = match view.dtype() {
        DType::Float => has_nan::<f32>(view)?,
        DType::Double => has_nan::<f64>(view)?,
        _ => false,
    };
    if found { assign(&Map::new(view.clone(), view.expr().equal(view).choose(view, f64::NAN))?) } else { Ok(()) }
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
