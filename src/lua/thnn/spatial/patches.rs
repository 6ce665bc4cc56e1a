//! The locally connected layer, and unfolding.

use super::arguments::{INPUT, OUTPUT, add, setting, sliding};
use crate::error::{Result, ensure};
use crate::lua::binding::{Call, Registry};
use crate::nn::spatial::Patches;

fn patches(call: &Call) -> Result<Patches> {
    Patches::new(&call.view("input")?, sliding(call, 2)?, &setting(call, 2, INPUT)?, &setting(call, 2, OUTPUT)?)
}

pub fn register(registry: &mut Registry) {
    let (layer, rest) = ("SpatialConvolutionLocal", "finput:any fgradInput:any k* d* pad* input* output*");
    add(registry, layer, "updateOutput", &format!("input output weight bias {rest}"), |call, _| {
        patches(call)?.forward(&call.view("input")?, &call.view("weight")?, &call.view("bias")?, call.tensor("output"))
    });
    add(registry, layer, "updateGradInput", &format!("input gradOutput gradInput weight {rest}"), |call, _| {
        patches(call)?.grad_input(&call.view("gradOutput")?, &call.view("weight")?, call.tensor("gradInput"))
    });
    let form = format!("input gradOutput gradWeight gradBias {rest} #scale");
    add(registry, layer, "accGradParameters", &form, |call, _| {
        let (input, gradient, scale) = (call.view("input")?, call.view("gradOutput")?, call.number("scale")?);
        patches(call)?.accumulate(&input, &gradient, scale, &call.view("gradWeight")?, &call.view("gradBias")?)
    });

    for (phase, run) in [("copy", Patches::unfold as fn(&_, &_, &_) -> _), ("acc", Patches::fold)] {
        add(registry, "unfolded", phase, "finput input k* d* pad* #nInputPlane input* output*", move |call, _| {
            let (patches, input, planes) = (patches(call)?, call.view("input")?, call.count("nInputPlane")?);
            ensure!(input.size(input.rank() - 3) == planes, "expected {planes} planes, got {}", input.shape());
            run(&patches, &input, &call.view("finput")?)
        });
    }
}
