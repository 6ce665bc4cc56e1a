//! Matrix and vector products.

use crate::error::Result;
use crate::lua::binding::{Call, Registry, Scope::Maths};
use crate::math::products::{Addend, cross, matrices, matrix_vector, outer, summed_batches};
use crate::math::reductions::dot;
use crate::tensor::{Tensor, View};

type Product = fn(&Tensor, Addend, f64, [&View; 2]) -> Result<()>;

/// The plain product's name, the accumulating one's, and the function.
const PRODUCTS: [(Option<&str>, &str, Product); 5] = [
    (Some("mm"), "addmm", |out, addend, alpha, factors| matrices(out, addend, alpha, factors, 2)),
    (Some("bmm"), "baddbmm", |out, addend, alpha, factors| matrices(out, addend, alpha, factors, 3)),
    (Some("mv"), "addmv", matrix_vector),
    (Some("ger"), "addr", outer),
    (None, "addbmm", summed_batches),
];

pub fn register(registry: &mut Registry) {
    for (plain, accumulating, product) in PRODUCTS {
        let body = move |call: &Call| {
            let addend = call.has("src").then(|| call.view("src")).transpose()?;
            let addend = addend.as_ref().map(|addend| (call.number_or("beta", 1.0), addend));
            product(call.tensor("out"), addend, call.number_or("alpha", 1.0), [&call.view("a")?, &call.view("b")?])
        };
        if let Some(plain) = plain {
            registry.add(Maths, plain, "out a:tensor b:tensor", body);
        }
        registry.add(Maths, accumulating, "out src alpha:number? a:tensor b:tensor", body);
        registry.add(Maths, accumulating, "out beta:number src alpha:number? a:tensor b:tensor", body);
    }
    registry.add(Maths, "cross", "out a:tensor b:tensor dimension:number?", |call| {
        cross(call.tensor("out"), &call.view("a")?, &call.view("b")?, call.dimension()?)
    });
    registry.add(Maths, "dot", "tensor tensor", |call| dot(&call.view(0)?, &call.view(1)?));
}
