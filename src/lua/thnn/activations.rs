//! Element-wise layers.

use crate::error::Result;
use crate::lua::binding::{Call, Registry, Scope::Thnn};
use crate::nn::activations::{ACTIVATIONS, Activation, LEAK, Parametric, deliver, gated};
use crate::nn::formula::Settings;
use crate::op::Expr;
use crate::tensor::View;

const FORWARD: &str = "input:tensor output:tensor";
const BACKWARD: &str = "input:tensor gradOutput:tensor gradInput:tensor";

pub fn register(registry: &mut Registry) {
    ACTIVATIONS.iter().for_each(|layer| register_activation(registry, layer));
    register_parametric(registry);
    register_randomized(registry);

    registry.add(Thnn, "GatedLinear_updateOutput", &format!("{FORWARD} dim:number"), |call| {
        gated::forward(call.tensor("output"), &call.view("input")?, call.index("dim")?)
    });
    registry.add(Thnn, "GatedLinear_updateGradInput", &format!("{BACKWARD} dim:number"), |call| {
        gated::backward(call.tensor("gradInput"), &call.view("input")?, &call.view("gradOutput")?, call.index("dim")?)
    });
}

/// Writes a result like `like`, or over the argument `source` if the call asks to work in place.
fn finish(
    call: &Call,
    [result, source]: [&str; 2],
    like: &View,
    write: impl FnOnce(&View) -> Result<()>,
) -> Result<()> {
    deliver(call.tensor(result), like, call.flag("inplace").then(|| &**call.tensor(source)), write)
}

fn register_activation(registry: &mut Registry, layer: &'static Activation) {
    let settings = |call: &Call| -> Settings {
        // A bound must be a value that the tensor can hold, or working in place would move results across it.
        let setting = |name| match (name, call.number_or(name, 0.0)) {
            ("min" | "max" | "threshold" | "val", bound) => call.class.dtype().rounded(bound),
            (_, value) => value,
        };
        std::array::from_fn(|at| layer.settings.get(at).map_or(0.0, |&name| setting(name)))
    };
    let passes = |call: &Call| if call.flag("inplace") { layer.in_place } else { layer.apart };
    // The 2016 fork of nn passes fewer settings backward, and master passes Sqrt none. LogSigmoid's buffer is not used.
    let tail = |mark: &str| {
        let numbers: String = layer.settings.iter().map(|name| format!(" {name}:number{mark}")).collect();
        numbers + if layer.name == "LogSigmoid" { " buffer:any" } else { " inplace:bool?" }
    };
    registry.add(Thnn, format!("{}_updateOutput", layer.name), &format!("{FORWARD}{}", tail("")), move |call| {
        let input = call.view("input")?;
        finish(call, ["output", "input"], &input, |output| {
            passes(call).forward.assign(output, [&input], settings(call), None)
        })
    });

    let (head, source) = match layer.keeps_output {
        true => ("input:any gradOutput:tensor gradInput:tensor output:tensor", "output"),
        false => (BACKWARD, "input"),
    };
    registry.add(Thnn, format!("{}_updateGradInput", layer.name), &format!("{head}{}", tail("?")), move |call| {
        let (gradient, source) = (call.view("gradOutput")?, call.view(source)?);
        finish(call, ["gradInput", "gradOutput"], &source, |result| {
            passes(call).backward.assign(result, [&gradient, &source], settings(call), None)
        })
    });
}

fn register_parametric(registry: &mut Registry) {
    let layer = |call: &Call| Parametric::new(call.view("input")?, call.count("nOutputPlane")?);
    for (name, head, result, value) in [
        ("PReLU_updateOutput", FORWARD, "output", "input"),
        ("PReLU_updateGradInput", BACKWARD, "gradInput", "gradOutput"),
    ] {
        registry.add(Thnn, name, &format!("{head} weight:tensor nOutputPlane:number"), move |call| {
            layer(call)?.apply(call.tensor(result), &call.view(value)?, &call.view("weight")?)
        });
    }
    let form = "input:tensor gradOutput:tensor gradInput:any weight:any gradWeight:tensor buffer:any buffer2:any \
                nOutputPlane:number scale:number";
    registry.add(Thnn, "PReLU_accGradParameters", form, move |call| {
        layer(call)?.accumulate(&call.view("gradWeight")?, &call.view("gradOutput")?, call.number("scale")?)
    });
}

/// RReLU: while training, the slope of each element is drawn and kept in `noise`. lua/clnn/thnn.lua supplies the key.
/// Without one, the caller has drawn the slopes into `noise`.
fn register_randomized(registry: &mut Registry) {
    const SETTINGS: &str = "noise:tensor lower:number upper:number train:any inplace:any";
    fn scale(call: &Call, [result, source]: [&str; 2], input: &View) -> Result<()> {
        let (value, mean) = (call.view(source)?, (call.number("lower")? + call.number("upper")?) / 2.0);
        finish(call, [result, source], input, |result| match call.flag("train") {
            true => result.assign(value.expr() * call.view("noise")?),
            false => LEAK.assign(result, [&value, input], [mean, 0.0], None),
        })
    }

    registry.add(Thnn, "RReLU_updateOutput", &format!("{FORWARD} {SETTINGS} key:number|nil"), |call| {
        let (input, lower) = (call.view("input")?, call.number("lower")?);
        if call.flag("train") {
            let drawn = || Ok(Expr::random(call.integer("key")? as u64) * (call.number("upper")? - lower) + lower);
            let slope = if call.has("key") { drawn() } else { call.view("noise").map(Expr::from) }?;
            call.tensor("noise").result_like(&input)?.assign(input.expr().at_most(0.0).choose(slope, 1.0))?;
        }
        scale(call, ["output", "input"], &input)
    });
    registry.add(Thnn, "RReLU_updateGradInput", &format!("{BACKWARD} {SETTINGS}"), |call| {
        scale(call, ["gradInput", "gradOutput"], &call.view("input")?)
    });
}
