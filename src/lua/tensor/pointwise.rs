//! Element-wise functions, from the table in src/math/pointwise.rs.

use smallvec::SmallVec;

use crate::error::{Result, ensure};
use crate::lua::binding::Scope::{Internal, Maths};
use crate::lua::binding::{Call, Registry, Reply};
use crate::math::pointwise::{ROWS, Row};
use crate::op::Expr;
use crate::tensor::View;

pub fn register(registry: &mut Registry) {
    for row in ROWS {
        registry.add(Maths, row.name, row.form, |call| apply(row, call));
    }
    registry.add(Maths, "fill", "tensor number", |call| call.view(0)?.assign(call.number(1)?).map(|()| FIRST));
    registry.add(Maths, "zero", "tensor", |call| call.view(0)?.assign(0.0).map(|()| FIRST));
    registry.add(Internal, "bernoulli", "tensor probability:number key:number", |call| {
        call.view(0)?.assign(Expr::random(call.integer(2)? as u64).less(call.number(1)?))
    });
}

const FIRST: Reply = Reply::Argument(0);

fn apply(row: &Row, call: &Call) -> Result<()> {
    let (mut inputs, mut first) = (SmallVec::<[Expr; 4]>::new(), None::<View>);
    for slot in 1..call.slots() {
        let Some(tensor) = call.value(slot).as_tensor() else {
            inputs.push(call.number_or(slot, 1.0).into());
            continue;
        };
        let view = tensor.view()?;
        let first = first.get_or_insert_with(|| view.clone());
        // Before the result is resized, so that a call that fails changes nothing.
        ensure!(view.len() == first.len(), "inconsistent tensor size: {} and {}", first.shape(), view.shape());
        inputs.push(view.into());
    }
    let mut inputs = inputs.into_iter();
    let expr = (row.build)(&mut || inputs.next().expect("a row has a parameter for each slot"));
    call.tensor(0).result_like(&first.expect("a row has a tensor among its slots"))?.assign(expr)
}
