//! Element-wise functions, from the table in src/math/pointwise.rs.

use std::sync::Arc;

use super::FIRST;
use crate::error::{Result, ensure};
use crate::lua::binding::Scope::{Function, Internal, Maths};
use crate::lua::binding::{CONVERTS_ITSELF, Call, Registry, Reply};
use crate::math::mixed::{Operand, Operands, evaluate};
use crate::math::pointwise::{ROWS, Row, check_counts};
use crate::runtime;
use crate::tensor::{DType, Place, Tensor, View};

pub fn register(registry: &mut Registry) {
    for row in ROWS {
        let needs_integers = row.needs_integers();
        registry.add(Maths, row.name, &format!("{} {CONVERTS_ITSELF}", row.form), move |call| {
            ensure!(
                !needs_integers || call.class.dtype().is_integer(),
                "only tensors of an integer type have bitwise operations"
            );
            apply(row, call, call.class.dtype())
        });
        // Torch's functions of real numbers also take plain numbers.
        if matches!((row.name, row.form), (_, "out src") | ("pow", "out src number") | ("atan2" | "lerp", _)) {
            let numbers = "number ".repeat(row.form.split(' ').count() - 1);
            registry.add(Function, row.name, &numbers, |call| of_numbers(row, call));
        }
    }
    registry.add(Maths, "fill", "tensor number", |call| call.view(0)?.assign(call.number(1)?).map(|()| FIRST));
    registry.add(Maths, "zero", "tensor", |call| call.view(0)?.assign(0.0).map(|()| FIRST));
    // For the tests, which cover every row. One that Torch7 lacks is run by src/cpu on Torch7's own tensors.
    for row in ROWS {
        let slots = row.form.split(' ').map(|slot| if slot.starts_with("number") { slot } else { "operand" });
        let form = slots.collect::<Vec<_>>().join(" ");
        registry
            .add(Internal, format!("{}OnHost", row.name), &form, |call| apply(row, call, call.tensor(0).class.dtype()));
    }
    registry.add(Internal, "pointwiseRows", "", |_| {
        let describe = |row: &Row| {
            Reply::Record(vec![
                ("name", row.name.into()),
                ("form", row.form.into()),
                ("needsIntegers", row.needs_integers().into()),
            ])
        };
        Ok(ROWS.iter().map(describe).collect::<Reply>())
    });
}

fn apply(row: &Row, call: &Call, dtype: DType) -> Result<()> {
    let (mut operands, mut first) = (Operands::new(), None::<(&Arc<Tensor>, View)>);
    for slot in 1..call.slots() {
        let Some(tensor) = call.value(slot).as_tensor() else {
            operands.push(Operand::Number(call.number_or(slot, 1.0)));
            continue;
        };
        let view = tensor.view()?;
        let (_, first) = first.get_or_insert_with(|| (tensor, view.clone()));
        // Before the result is resized, so that a call that fails changes nothing.
        check_counts(first, &view)?;
        operands.push(Operand::Tensor(view));
    }
    let ((source, first), out) = (first.expect("a row has a tensor among its slots"), call.tensor(0));
    let expr = evaluate(row, operands, dtype, out.class.dtype())?;
    if Arc::ptr_eq(source, out) { first.assign(expr) } else { out.result_like(&first)?.assign(expr) }
}

fn of_numbers(row: &Row, call: &Call) -> Result<f64> {
    let (result, mut slots) = (runtime::scratch(DType::Double, Place::Host, &[1])?, 0..);
    result.assign((row.build)(&mut || slots.next().map_or(1.0, |slot: usize| call.number_or(slot, 1.0)).into()))?;
    result.first()
}
