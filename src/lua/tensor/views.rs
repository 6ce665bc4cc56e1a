//! Tensors that share the storage of another.

use std::sync::Arc;

use crate::error::{Result, ensure, invalid};
use crate::lua::binding::Scope::{Maths, Method};
use crate::lua::binding::{Call, Registry, Reply};
use crate::runtime::capture;
use crate::tensor::{Dims, Layout, Tensor};

type Change = fn(&Call, &Layout) -> Result<Layout>;

/// Each returns a new tensor.
const DERIVED: [(&str, &str, Change); 7] = [
    ("narrow", "dimension:number index:number size:number", |call, x| {
        x.narrow(call.index(1)?, call.index(2)?, call.count(3)?)
    }),
    ("transpose", "dimension:number dimension:number", |call, x| x.transpose(call.index(1)?, call.index(2)?)),
    (
        "t",
        "",
        |_, x| if x.rank() == 2 { x.transpose(0, 1) } else { Err(invalid!("the tensor must have 2 dimensions")) },
    ),
    ("unfold", "dimension:number size:number step:number", |call, x| {
        x.unfold(call.index(1)?, call.count(2)?, call.count(3)?)
    }),
    ("permute", "sizes", |call, x| x.permute(&call.sizes(1)?.iter().map(|dim| dim.wrapping_sub(1)).collect::<Dims>())),
    ("select", "dimension:number index:number", |call, x| {
        // As in Torch, a vector gives its element whatever dimension is named.
        x.select(if x.rank() == 1 { 0 } else { call.index(1)? }, call.index(2)?)
    }),
    ("sub", "sizes", |call, x| {
        let bounds = call.integers(1)?;
        ensure!(bounds.len().is_multiple_of(2), "each dimension needs a first and a last index");
        bounds.chunks(2).enumerate().try_fold(x.clone(), |part, (dim, pair)| range(&part, dim, pair[0], pair[1]))
    }),
];

/// Each points its result at the storage of `source`.
const RESHAPED: [(&str, &str, Change); 5] = [
    ("view", "sizes", |call, x| x.reshape(&with_inferred(&call.integers(2)?, x.len())?)),
    ("viewAs", "operand", |call, x| x.reshape(call.tensor(2).layout().sizes())),
    // For nn.utils.addSingletonDimension.
    ("__unsqueeze", "dimension:number", |call, x| x.unsqueeze(call.index(2)?)),
    ("expand", "sizes", |call, x| x.expand(&call.sizes(2)?)),
    ("expandAs", "operand", |call, x| x.expand(call.tensor(2).layout().sizes())),
];

pub fn register(registry: &mut Registry) {
    for (name, form, change) in DERIVED {
        registry.add(
            Method,
            name,
            &format!("tensor {form}{}", if form == "sizes" { "" } else { " ..." }),
            move |call| {
                let is_element = name == "select" && call.tensor(0).inspect(Layout::rank) == 1;
                tensor_or_element(call.tensor(0).derive(|layout| change(call, layout))?, is_element)
            },
        );
    }
    for (name, form, change) in RESHAPED {
        registry.add(Method, name, &format!("out source:tensor {form}"), move |call| repoint(call, change));
    }
    registry.add(Maths, "squeeze", "source:tensor", |call| {
        let squeezed = call.tensor(0).derive(|layout| Ok(layout.squeeze(|_| true)))?;
        let is_element = squeezed.inspect(Layout::len) == 1;
        tensor_or_element(squeezed, is_element)
    });
    registry.add(Maths, "squeeze", "out source:tensor dimension:number?", |call| {
        repoint(call, |call, x| {
            let chosen = call.has(2).then(|| call.index(2)).transpose()?;
            chosen.map_or(Ok(()), |dim| x.check_dim(dim))?;
            Ok(x.squeeze(|dim| chosen.is_none_or(|chosen| chosen == dim)))
        })
    });
}

pub fn tensor_or_element(tensor: Arc<Tensor>, is_element: bool) -> Result<Reply> {
    Ok(if is_element { tensor.view()?.first()?.into() } else { tensor.into() })
}

fn repoint(call: &Call, change: Change) -> Result<()> {
    capture::note_overwrite(call.tensor("out"));
    let (storage, layout) = call.tensor("source").parts();
    call.tensor("out").set(storage, change(call, &layout)?);
    Ok(())
}

/// Replaces a size of -1 by what makes `elements` in all.
pub fn with_inferred(sizes: &[i64], elements: usize) -> Result<Dims> {
    ensure!(
        sizes.iter().fold(0i64, |sum, &size| sum.saturating_add(size.min(0))) >= -1,
        "only one size may be -1, and none less"
    );
    let known = sizes.iter().fold(1usize, |product, size| product.saturating_mul(size.unsigned_abs() as usize));
    Ok(sizes.iter().map(|&size| size.try_into().unwrap_or(elements / known.max(1))).collect())
}

/// An index from 1, or from -1 at the end, as one from 0.
pub fn position(x: &Layout, dim: usize, index: i64) -> Result<usize> {
    x.check_dim(dim)?;
    let from_start = if index < 0 { index + x.size(dim) as i64 } else { index - 1 };
    let found = usize::try_from(from_start).ok().filter(|&position| position < x.size(dim));
    found.ok_or_else(|| {
        invalid!("index {index} is out of range for dimension {} of a tensor of size {}", dim + 1, x.shape())
    })
}

/// From `first` to `last`, both included.
pub fn range(x: &Layout, dim: usize, first: i64, last: i64) -> Result<Layout> {
    let (start, end) = (position(x, dim, first)?, position(x, dim, last)?);
    ensure!(start <= end, "the range from {first} to {last} is empty in dimension {}", dim + 1);
    x.narrow(dim, start, end - start + 1)
}
