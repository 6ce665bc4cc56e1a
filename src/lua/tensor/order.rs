//! Sorting, and what follows from it.

use crate::error::Result;
use crate::lua::binding::{Call, Registry, Scope::Maths};
use crate::math::order::{Results, histogram, mode, ranked};
use crate::tensor::View;

type Ordered = fn(&Call, Results, &View, usize) -> Result<()>;

/// `topk` sorts its results whether or not it is asked to.
const ORDERED: [(&str, &str, Ordered); 5] = [
    ("sort", "dimension:number? descending:bool?", |call, results, x, dim| {
        ranked(results, x, dim, call.flag("descending"), x.size(dim), x.size(dim))
    }),
    ("topk", "k:number? dimension:number? largest:bool? sorted:bool?", |call, results, x, dim| {
        let k = call.count_or("k", 1)?;
        ranked(results, x, dim, call.flag("largest"), k, k)
    }),
    ("kthvalue", "k:number dimension:number?", |call, results, x, dim| {
        ranked(results, x, dim, false, call.count("k")?, 1)
    }),
    ("median", "dimension:number?", |_, results, x, dim| ranked(results, x, dim, false, x.size(dim).div_ceil(2), 1)),
    ("mode", "dimension:number?", |_, results, x, dim| mode(results, x, dim)),
];

pub fn register(registry: &mut Registry) {
    for (name, form, work) in ORDERED {
        registry.add(Maths, name, &format!("out indices tensor {form}"), move |call| {
            let x = call.view("tensor")?;
            let dim = call.dimension()?.unwrap_or(x.rank().saturating_sub(1));
            x.check_dim(dim)?;
            work(call, [call.tensor("out"), call.tensor("indices")], &x, dim)
        });
    }
    for (name, by_rows) in [("histc", false), ("bhistc", true)] {
        registry.add(Maths, name, "out tensor bins:number? min:number? max:number?", move |call| {
            let x = call.view("tensor")?;
            let x = if by_rows { x } else { x.reshaped(&[x.len()])? };
            let [low, high] = ["min", "max"].map(|bound| call.class.dtype().rounded(call.number_or(bound, 0.0)));
            histogram(call.tensor("out"), &x, call.count_or("bins", 100)?, low, high)
        });
    }
}
