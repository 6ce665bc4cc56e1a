//! Element-wise layers.

use crate::lua::binding::{Registry, Scope::Thnn};
use crate::nn::activations::ACTIVATIONS;

pub fn register(registry: &mut Registry) {
    for layer in ACTIVATIONS {
        registry.add(Thnn, format!("{}_updateOutput", layer.name), "input:tensor output:tensor", |call| {
            let input = call.view("input")?;
            call.tensor("output").result_like(&input)?.assign((layer.forward)(input.expr()))
        });
        let form = "input:any gradOutput:tensor gradInput:tensor output:tensor";
        registry.add(Thnn, format!("{}_updateGradInput", layer.name), form, |call| {
            let (gradient, output) = (call.view("gradOutput")?, call.view("output")?);
            call.tensor("gradInput").result_like(&output)?.assign(gradient.expr() * (layer.slope)(output.expr()))
        });
    }
}
