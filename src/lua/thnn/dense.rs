//! Linear, batch and layer normalisation, and the fused recurrent cells.

use crate::error::Result;
use crate::lua::binding::{Call, Registry, Scope::Internal, Scope::Thnn};
use crate::nn::batch_norm::{BatchNorm, Gradients};
use crate::nn::cells::{self, Projection};
use crate::nn::layer_norm::LayerNorm;
use crate::nn::linear;
use crate::tensor::{Tensor, View};

pub fn register(registry: &mut Registry) {
    register_linear(registry);
    register_batch_norm(registry);
    register_layer_norm(registry);
    register_cells(registry);
}

fn tensors<'a, const N: usize>(call: &Call<'a>, names: [&str; N]) -> [&'a Tensor; N] {
    names.map(|name| &**call.tensor(name))
}

fn register_linear(registry: &mut Registry) {
    let form = "input:tensor output:tensor weight:tensor bias:tensor|nil addBuffer:any";
    registry.add(Thnn, "Linear_updateOutput", form, |call| {
        let bias = call.optional_view("bias")?;
        linear::forward(call.tensor("output"), &call.view("input")?, &call.view("weight")?, bias.as_ref())
    });
    let form = "input:tensor gradOutput:tensor gradInput:tensor|nil weight:tensor";
    registry.add(Thnn, "Linear_updateGradInput", form, |call| {
        let Some(grad_input) = call.value("gradInput").as_tensor() else { return Ok(()) };
        linear::backward(grad_input, &call.view("input")?, &call.view("gradOutput")?, &call.view("weight")?)
    });
    let form = "input:tensor gradOutput:tensor gradInput:any weight:any bias:any gradWeight:tensor gradBias:tensor|nil \
                addBuffer:any scale:number";
    registry.add(Thnn, "Linear_accGradParameters", form, |call| {
        let (input, gradient) = (call.view("input")?, call.view("gradOutput")?);
        let grad_bias = call.optional_view("gradBias")?.filter(|_| call.has("bias"));
        linear::accumulate(&call.view("gradWeight")?, grad_bias.as_ref(), &input, &gradient, call.number("scale")?)
    });
}

fn register_batch_norm(registry: &mut Registry) {
    const STATISTICS: &str = "running_mean:tensor running_var:tensor save_mean:tensor save_std:tensor train:any";
    const SAVED: [&str; 2] = ["save_mean", "save_std"];
    fn layer(call: &Call) -> Result<BatchNorm> {
        let (running, weight) =
            ([call.view("running_mean")?, call.view("running_var")?], call.optional_view("weight")?);
        BatchNorm::new(&call.view("input")?, weight, running, call.flag("train"), call.number("eps")?)
    }

    let form =
        format!("input:tensor output:tensor weight:tensor|nil bias:tensor|nil {STATISTICS} momentum:number eps:number");
    registry.add(Thnn, "BatchNormalization_updateOutput", &form, |call| {
        let (bias, momentum) = (call.optional_view("bias")?, call.number("momentum")?);
        layer(call)?.forward(call.tensor("output"), bias, tensors(call, SAVED), momentum)
    });
    let form = format!(
        "input:tensor gradOutput:tensor gradInput:tensor|nil gradWeight:tensor|nil gradBias:tensor|nil \
         weight:tensor|nil {STATISTICS} scale:number eps:number"
    );
    registry.add(Thnn, "BatchNormalization_backward", &form, |call| {
        let wanted = Gradients {
            input: call.value("gradInput").as_tensor().map(|tensor| &**tensor),
            weight: call.optional_view("gradWeight")?,
            bias: call.optional_view("gradBias")?,
            scale: call.number("scale")?,
        };
        layer(call)?.backward(&wanted, &call.view("gradOutput")?, tensors(call, SAVED))
    });
}

/// For lua/clnn/layerNormalization.lua.
fn register_layer_norm(registry: &mut Registry) {
    const LAYER: &str = "input:operand weight:operand|nil bias:operand|nil factor:number";
    const OUTPUTS: [&str; 6] = ["centred", "norms", "normalised", "scaled", "weighted", "shifted"];
    fn both(call: &Call, [first, second]: [&str; 2]) -> Result<Option<[View; 2]>> {
        let is_given = call.has(first) && call.has(second);
        Ok(if is_given { Some([call.view(first)?, call.view(second)?]) } else { None })
    }
    fn layer(call: &Call) -> Result<Option<LayerNorm>> {
        LayerNorm::new(&call.view("input")?, both(call, ["weight", "bias"])?, call.number("factor")?)
    }

    registry.add(Internal, "layerNormServes", "input:operand", |call| LayerNorm::serves(&call.view("input")?));
    let form =
        format!("{LAYER} means:operand eps:number {}", OUTPUTS.map(|name| format!("{name}:operand|nil")).join(" "));
    registry.add(Internal, "layerNormForward", &form, |call| {
        let Some(layer) = layer(call)? else { return Ok(false) };
        let results = OUTPUTS.map(|name| call.value(name).as_tensor().map(|tensor| &**tensor));
        layer.forward(results, &call.view("means")?, call.number("eps")?)
    });
    let form = format!(
        "{LAYER} centred:operand norms:operand gradCentred:operand scale:number gradWeight:operand|nil gradBias:operand|nil"
    );
    registry.add(Internal, "layerNormBackward", &form, |call| {
        let Some(layer) = layer(call)? else { return Ok(false) };
        let (saved, totals) = ([&call.view("centred")?, &call.view("norms")?], both(call, ["gradWeight", "gradBias"])?);
        layer.backward(call.tensor("gradCentred"), saved, totals, call.number("scale")?)
    });
}

fn register_cells(registry: &mut Registry) {
    const PROJECTIONS: &str = "input:tensor hidden:tensor bias1:tensor|nil bias2:tensor|nil";
    fn projections(call: &Call) -> Result<[Projection; 2]> {
        Ok([
            Projection { values: call.view("input")?, bias: call.optional_view("bias1")? },
            Projection { values: call.view("hidden")?, bias: call.optional_view("bias2")? },
        ])
    }

    registry.add(Thnn, "LSTMFused_updateOutput", &format!("{PROJECTIONS} cx:tensor hy:tensor cy:tensor"), |call| {
        cells::lstm(&projections(call)?, &call.view("cx")?, tensors(call, ["hy", "cy"]))
    });
    let form = "storage:tensor gradInGates:tensor cx:tensor cy:tensor gradOutput:tensor gradOutputCell:tensor \
                gradInputCx:tensor";
    registry.add(Thnn, "LSTMFused_updateGradInput", form, |call| {
        let (results, gates) = (tensors(call, ["gradInGates", "gradInputCx"]), call.view("storage")?);
        let gradients = [&call.view("gradOutput")?, &call.view("gradOutputCell")?];
        cells::lstm_gradient(results, &gates, [&call.view("cx")?, &call.view("cy")?], gradients)
    });
    registry.add(Thnn, "GRUFused_updateOutput", &format!("{PROJECTIONS} hx:tensor hy:tensor storage:tensor"), |call| {
        cells::gru(&projections(call)?, &call.view("hx")?, tensors(call, ["hy", "storage"]))
    });
    let form = "gradInInput:tensor gradInHidden:tensor gradOutput:tensor gradInputHx:tensor storage:tensor";
    registry.add(Thnn, "GRUFused_updateGradInput", form, |call| {
        let results = tensors(call, ["gradInInput", "gradInHidden", "gradInputHx"]);
        cells::gru_gradient(results, &call.view("storage")?, &call.view("gradOutput")?)
    });
}
