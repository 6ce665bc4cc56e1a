//! Reductions.

use crate::lua::binding::{Registry, Scope::Maths};
use crate::math::reductions::{along, norm, total};
use crate::op::Fold;

pub fn register(registry: &mut Registry) {
    for (name, fold) in [("sum", Fold::Sum), ("prod", Fold::Product), ("max", Fold::Max), ("min", Fold::Min)] {
        registry.add(Maths, name, "tensor", move |call| total(fold, &call.view(0)?));
        let results = if matches!(fold, Fold::Max | Fold::Min) { "out indices" } else { "out" };
        registry.add(Maths, name, &format!("{results} tensor dimension:number"), move |call| {
            let indices = call.value("indices").as_tensor().map(|indices| &**indices);
            along(fold, call.tensor("out"), indices, &call.view("tensor")?, call.index("dimension")?)
        });
    }
    registry.add(Maths, "norm", "tensor power:number?", |call| norm(&call.view(0)?, call.number_or(1, 2.0)));
}
