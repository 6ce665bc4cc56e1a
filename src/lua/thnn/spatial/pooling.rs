//! Poolings, their inverse, and normalisation over windows of planes.

use super::arguments::{KERNEL, OUTPUT, add, images, setting, sliding};
use crate::error::{Result, ensure};
use crate::lua::binding::{Call, Registry, Scope::Internal};
use crate::nn::spatial::{Divisor, LpPooling, Lrn, Planes, Subsampling, Windows, unpooling};
use crate::tensor::{Dims, Tensor};

/// A name, what follows the tensors in updateOutput and in updateGradInput, and the windows that this describes.
type Pooling = (&'static str, [&'static str; 2], fn(&Call, usize) -> Result<Windows>);

const PLAIN: &str = "INDICES k* d* pad* ceil:any";
const DILATED: &str = "INDICES k* d* pad* dilation* ceil:any";
const FRACTIONAL: [&str; 2] = ["output* k* INDICES randomSamples", "output* k* INDICES"];
const PADDED: &str = "k* d* pad* ceil:any countPadding:any";

// A second row for a layer is its form in the nn of 2016.
const MAXIMA: &[Pooling] = &[
    ("TemporalMaxPooling", ["INDICES k* d*"; 2], regular),
    ("SpatialMaxPooling", [PLAIN; 2], regular),
    ("SpatialDilatedMaxPooling", [DILATED; 2], regular),
    ("SpatialAdaptiveMaxPooling", ["INDICES output*", "INDICES"], |call, rank| adaptive(call, rank, true)),
    ("SpatialFractionalMaxPooling", FRACTIONAL, fractional),
    ("VolumetricMaxPooling", [PLAIN; 2], regular),
    ("VolumetricMaxPooling", ["", "INDICES d* pad*"], widest),
    ("VolumetricDilatedMaxPooling", [DILATED; 2], regular),
    ("VolumetricFractionalMaxPooling", FRACTIONAL, fractional),
];

const AVERAGES: &[Pooling] = &[
    ("SpatialAveragePooling", [PADDED; 2], regular),
    ("SpatialAdaptiveAveragePooling", ["output*", ""], |call, rank| adaptive(call, rank, false)),
    ("VolumetricAveragePooling", [PADDED; 2], regular),
    ("VolumetricAveragePooling", ["k* d*"; 2], regular),
];

fn regular(call: &Call, rank: usize) -> Result<Windows> {
    if rank == 1 {
        let input = Planes::sequences(call.view("input")?.sizes())?;
        return Windows::regular(input, sliding(call, rank)?.over_features(), false);
    }
    Windows::regular(images(call, "input", rank)?, sliding(call, rank)?, call.flag("ceil"))
}

fn widest(call: &Call, rank: usize) -> Result<Windows> {
    Windows::widest(images(call, "input", rank)?, &output_extent(call, rank)?, sliding(call, rank)?)
}

fn adaptive(call: &Call, rank: usize, for_maximum: bool) -> Result<Windows> {
    Windows::adaptive(images(call, "input", rank)?, &output_extent(call, rank)?, for_maximum)
}

fn fractional(call: &Call, rank: usize) -> Result<Windows> {
    let (mut output, mut sizes) = (output_extent(call, rank)?, setting(call, rank, KERNEL)?);
    // Alone in nn, this layer has time as its last dimension.
    output.rotate_left(rank - 2);
    sizes.rotate_left(rank - 2);
    Windows::fractional(images(call, "input", rank)?, &output, sizes)
}

fn output_extent(call: &Call, rank: usize) -> Result<Dims> {
    if call.has(OUTPUT[2]) {
        setting(call, rank, OUTPUT)
    } else {
        Ok(images(call, "gradOutput", rank)?.extent().into())
    }
}

fn divisor(call: &Call) -> Divisor {
    if call.flag("countPadding") { Divisor::PaddedSize } else { Divisor::Size }
}

pub fn register(registry: &mut Registry) {
    for &(layer, [forward, backward], windows) in MAXIMA {
        if !forward.is_empty() {
            let form = format!("input output {}", forward.replace("INDICES", "indices:indices"));
            add(registry, layer, "updateOutput", &form, move |call, rank| {
                let (input, samples) = (call.view("input")?, call.optional_view("randomSamples")?);
                windows(call, rank)?.maximum(&input, samples.as_ref(), call.tensor("output"), call.tensor("indices"))
            });
        }
        let form = format!("input gradOutput gradInput {}", backward.replace("INDICES", "indices:operand"));
        add(registry, layer, "updateGradInput", &form, move |call, rank| {
            let (windows, gradient) = (windows(call, rank)?, call.view("gradOutput")?);
            windows.maximum_gradient(&gradient, &call.operand("indices", &gradient)?, call.tensor("gradInput"))
        });
    }
    for &(layer, [forward, backward], windows) in AVERAGES {
        add(registry, layer, "updateOutput", &format!("input output {forward}"), move |call, rank| {
            windows(call, rank)?.average(divisor(call), &call.view("input")?, call.tensor("output"))
        });
        add(
            registry,
            layer,
            "updateGradInput",
            &format!("input gradOutput gradInput {backward}"),
            move |call, rank| {
                windows(call, rank)?.average_gradient(
                    divisor(call),
                    &call.view("gradOutput")?,
                    call.tensor("gradInput"),
                )
            },
        );
    }
    register_indices_in_windows(registry);
    register_unpooling(registry);
    register_subsampling(registry);
    register_lp_pooling(registry);
    register_lrn(registry);
}

/// For lua/cltorch/cuda/adaptivePooling.lua, which calls these only with an input on the device.
fn register_indices_in_windows(registry: &mut Registry) {
    let form = "input:operand positions:operand indices:indices";
    registry.add(Internal, "adaptiveRowsAndColumns", form, |call| {
        let positions = call.view("positions")?;
        let windows = Windows::adaptive(images(call, "input", 2)?, images(call, "positions", 2)?.extent(), true)?;
        windows.to_rows_and_columns(&positions, call.tensor("indices"))
    });
    registry.add(Internal, "adaptivePositions", "input:operand indices:operand", |call| {
        let indices = call.operand("indices", &call.view("input")?)?;
        ensure!(indices.rank() > 2, "indices must have rows and columns, not the size {}", indices.shape());
        let windows = Windows::adaptive(images(call, "input", 2)?, &indices.sizes()[indices.rank() - 2..], true)?;
        Ok(Tensor::adopt(&windows.to_positions(&indices)?))
    });
}

fn register_unpooling(registry: &mut Registry) {
    // Indices are positions in the plane, so the strides and the padding are not needed.
    for (layer, geometry) in [("SpatialMaxUnpooling", "output*"), ("VolumetricMaxUnpooling", "output* d* pad*")] {
        add(registry, layer, "updateOutput", &format!("input output indices:operand {geometry}"), |call, rank| {
            let (input, extent) = (call.view("input")?, setting(call, rank, OUTPUT)?);
            unpooling::forward(&input, &call.operand("indices", &input)?, &extent, call.tensor("output"))
        });
        let form = format!("input gradOutput gradInput indices:operand {geometry}");
        add(registry, layer, "updateGradInput", &form, |call, rank| {
            let (input, gradient, extent) =
                (call.view("input")?, call.view("gradOutput")?, setting(call, rank, OUTPUT)?);
            unpooling::backward(&input, &call.operand("indices", &input)?, &extent, &gradient, call.tensor("gradInput"))
        });
    }
}

fn subsampling(call: &Call, rank: usize) -> Result<Subsampling> {
    let windows = regular(call, rank)?;
    Ok(Subsampling { windows, dim: call.view("input")?.rank() - if rank == 1 { 1 } else { 3 } })
}

fn register_subsampling(registry: &mut Registry) {
    for (layer, unused) in [("TemporalSubSampling", "#inputFrameSize"), ("SpatialSubSampling", "")] {
        add(registry, layer, "updateOutput", &format!("input output weight bias k* d* {unused}"), |call, rank| {
            let (input, weight, bias) = (call.view("input")?, call.view("weight")?, call.view("bias")?);
            subsampling(call, rank)?.forward(&input, &weight, &bias, call.tensor("output"))
        });
        add(registry, layer, "updateGradInput", "input gradOutput gradInput weight k* d*", |call, rank| {
            let (gradient, weight) = (call.view("gradOutput")?, call.view("weight")?);
            subsampling(call, rank)?.grad_input(&gradient, &weight, call.tensor("gradInput"))
        });
        add(registry, layer, "accGradParameters", "input gradOutput gradWeight gradBias k* d* #scale", |call, rank| {
            let (input, gradient, scale) = (call.view("input")?, call.view("gradOutput")?, call.number("scale")?);
            let (weight, bias) = (call.view("gradWeight")?, call.view("gradBias")?);
            subsampling(call, rank)?.accumulate(&input, &gradient, scale, &weight, &bias)
        });
    }
}

fn lp_pooling(call: &Call) -> Result<LpPooling> {
    let (power, width, stride) = (call.number("power")?, call.count("width")?, call.count("stride")?);
    LpPooling::new(&call.view("input")?, power, width, stride, call.flag("batchMode"))
}

fn register_lp_pooling(registry: &mut Registry) {
    let (layer, settings) = ("FeatureLPPooling", "#power #width #stride batchMode:any");
    add(registry, layer, "updateOutput", &format!("input output {settings}"), |call, _| {
        lp_pooling(call)?.forward(&call.view("input")?, call.tensor("output"))
    });
    add(registry, layer, "updateGradInput", &format!("gradOutput input output gradInput {settings}"), |call, _| {
        let (input, output, gradient) = (call.view("input")?, call.view("output")?, call.view("gradOutput")?);
        lp_pooling(call)?.backward(&input, &output, &gradient, call.tensor("gradInput"))
    });
}

fn lrn(call: &Call) -> Result<Lrn> {
    Ok(Lrn {
        size: call.count("size")?,
        alpha: call.number("alpha")?,
        beta: call.number("beta")?,
        k: call.number("k")?,
    })
}

fn register_lrn(registry: &mut Registry) {
    let (layer, settings) = ("SpatialCrossMapLRN", "#size #alpha #beta #k");
    add(registry, layer, "updateOutput", &format!("input output scale {settings}"), |call, _| {
        lrn(call)?.forward(&call.view("input")?, call.tensor("output"), call.tensor("scale"))
    });
    add(
        registry,
        layer,
        "updateGradInput",
        &format!("input gradOutput gradInput scale output {settings}"),
        |call, _| {
            let others = [&call.view("output")?, &call.view("scale")?, &call.view("gradOutput")?];
            lrn(call)?.backward(&call.view("input")?, others, call.tensor("gradInput"))
        },
    );
}
