//! The criteria other than the negative log likelihood.

use crate::error::Result;
use crate::lua::binding::{Call, Registry, Scope::Thnn};
use crate::nn::criteria::{self, CRITERIA, Operands};
use crate::nn::margins::{Hinge, Margins};

pub fn register(registry: &mut Registry) {
    for criterion in CRITERIA {
        let form =
            |result: &str| format!("input:tensor target:tensor {result}:tensor sizeAverage:any {}", criterion.settings);
        registry.add(Thnn, format!("{}_updateOutput", criterion.name), &form("output"), |call| {
            criterion.forward(call.tensor("output"), &operands(call)?)
        });
        registry.add(Thnn, format!("{}_updateGradInput", criterion.name), &form("gradInput"), |call| {
            criterion.backward(call.tensor("gradInput"), &operands(call)?)
        });
    }

    registry.add(Thnn, "L1Cost_updateOutput", "input:tensor output:tensor", |call| {
        criteria::l1_cost(call.tensor("output"), &call.view("input")?)
    });
    registry.add(Thnn, "L1Cost_updateGradInput", "input:tensor gradOutput:any gradInput:tensor", |call| {
        criteria::l1_cost_gradient(call.tensor("gradInput"), &call.view("input")?)
    });

    // The 2016 fork of nn has no weights, margin or isTarget.
    for (name, settings) in [
        ("MultiMarginCriterion", "sizeAverage:any p:number weights:tensor|nil margin:number?"),
        ("MultiLabelMarginCriterion", "isTarget:tensor? sizeAverage:any"),
    ] {
        let form = |result: &str| format!("input:tensor target:operand {result}:tensor {settings}");
        registry.add(Thnn, format!("{name}_updateOutput"), &form("output"), |call| {
            margins(call)?.forward(call.tensor("output"))
        });
        registry.add(Thnn, format!("{name}_updateGradInput"), &form("gradInput"), |call| {
            margins(call)?.backward(call.tensor("gradInput"))
        });
    }
}

fn operands(call: &Call) -> Result<Operands> {
    let (input, target, weights) = (call.view("input")?, call.view("target")?, call.optional_view("weights")?);
    Ok(Operands { input, target, weights, averages: call.flag("sizeAverage"), margin: call.number_or("margin", 1.0) })
}

fn margins<'a>(call: &Call<'a>) -> Result<Margins<'a>> {
    let hinge = if call.has("p") {
        let (power, margin) = (call.number("p")?, call.number_or("margin", 1.0));
        Hinge::Single { power, margin, weights: call.optional_view("weights")? }
    } else {
        Hinge::Multiple { is_target: call.value("isTarget").as_tensor().map(|tensor| &**tensor) }
    };
    let (input, is_legacy) = (call.view("input")?, !call.has("margin") && !call.has("isTarget"));
    Ok(Margins { hinge, target: call.operand("target", &input)?, input, averages: call.flag("sizeAverage"), is_legacy })
}
