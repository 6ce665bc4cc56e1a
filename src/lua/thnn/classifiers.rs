//! SoftMax, LogSoftMax and the negative log likelihood.

use crate::error::Result;
use crate::lua::binding::{Call, Registry, Scope::Thnn};
use crate::nn::likelihood::Likelihood;
use crate::nn::softmax::SoftMax;

pub fn register(registry: &mut Registry) {
    for (name, layer) in [("SoftMax", SoftMax { is_log: false }), ("LogSoftMax", SoftMax { is_log: true })] {
        registry.add(Thnn, format!("{name}_updateOutput"), "input:tensor output:tensor", move |call| {
            layer.forward(call.tensor("output"), &call.view("input")?)
        });
        let form = "input:any gradOutput:tensor gradInput:tensor output:tensor";
        registry.add(Thnn, format!("{name}_updateGradInput"), form, move |call| {
            layer.backward(call.tensor("gradInput"), &call.view("output")?, &call.view("gradOutput")?)
        });
    }

    for (name, site, is_spatial) in [
        ("ClassNLLCriterion", "nn.ClassNLLCriterion: target", false),
        ("SpatialClassNLLCriterion", "nn.SpatialClassNLLCriterion: target", true),
    ] {
        let likelihood = move |call: &Call| -> Result<Likelihood> {
            let (input, weights) = (call.view("input")?, call.optional_view("weights")?);
            let (target, ignored) = (call.operand("target", &input)?, call.number_or("ignoreIndex", f64::NAN));
            Ok(Likelihood { site, is_spatial, input, target, weights, averages: call.flag("sizeAverage"), ignored })
        };
        let form = |result: &str| {
            format!(
                "input:tensor target:operand {result} sizeAverage:any weights:tensor|nil totalWeight:peer \
                 ignoreIndex:number?"
            )
        };
        registry.add(Thnn, format!("{name}_updateOutput"), &form("output:peer"), move |call| {
            likelihood(call)?.forward(call.tensor("output"), call.tensor("totalWeight"))
        });
        registry.add(Thnn, format!("{name}_updateGradInput"), &form("gradInput:tensor"), move |call| {
            likelihood(call)?.backward(call.tensor("gradInput"), &call.view("totalWeight")?)
        });
    }
}
