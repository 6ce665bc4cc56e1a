//! Matrix and vector products, and convolutions.

use crate::error::{Result, ensure};
use crate::lua::binding::{Call, Registry, Scope::Maths};
use crate::math::convolution::Filtering;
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
    for (name, rank, flips) in [("conv2", 2, true), ("xcorr2", 2, false), ("conv3", 3, true), ("xcorr3", 3, false)] {
        registry.add(Maths, name, "out x:tensor kernel:tensor extent:string?", move |call| {
            let extent = call.text("extent").unwrap_or("V");
            ensure!(matches!(extent, "V" | "F"), "expected 'V' for the valid part or 'F' for the full result");
            Filtering { rank, flips, is_full: extent == "F" }.run(
                call.tensor("out"),
                &call.view("x")?,
                &call.view("kernel")?,
            )
        });
    }
    registry.add(Maths, "dot", "tensor tensor", |call| dot(&call.view(0)?, &call.view(1)?));
}
