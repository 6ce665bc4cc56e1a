//! Padding, upsampling and sampling on a grid.

use super::arguments::{INPUT, OUTPUT, add, images, setting};
use crate::error::Result;
use crate::lua::binding::{Call, Registry};
use crate::nn::spatial::{Planes, Resampling, sampler};

/// A name, what follows the tensors, and the layer that this describes.
type Layer = (&'static str, &'static str, fn(&Call, usize) -> Result<Resampling>);

const SIDES: &str = "#left #right #top #bottom";

const LAYERS: &[Layer] = &[
    ("SpatialReflectionPadding", SIDES, |call, rank| padding(call, rank, true)),
    ("SpatialReplicationPadding", SIDES, |call, rank| padding(call, rank, false)),
    ("VolumetricReplicationPadding", "#left #right #top #bottom #front #back", |call, rank| padding(call, rank, false)),
    ("SpatialUpSamplingNearest", "#scale", nearest),
    ("VolumetricUpSamplingNearest", "#scale", nearest),
];

/// The name and the sizes of input and output, which these layers list in the order of the dimensions.
const LINEAR: [[&str; 3]; 2] = [
    ["SpatialUpSamplingBilinear", "#inputH #inputW", "#outputH #outputW"],
    ["VolumetricUpSamplingTrilinear", "#inputT #inputH #inputW", "#outputT #outputH #outputW"],
];

fn padding(call: &Call, rank: usize, reflects: bool) -> Result<Resampling> {
    let sides = [["front", "back"], ["top", "bottom"], ["left", "right"]];
    let margins = sides[3 - rank..].iter().map(|&[before, after]| Ok([call.integer(before)?, call.integer(after)?]));
    Resampling::padding(images(call, "input", rank)?, &margins.collect::<Result<Vec<_>>>()?, reflects)
}

fn nearest(call: &Call, rank: usize) -> Result<Resampling> {
    Resampling::nearest(images(call, "input", rank)?, call.count("scale")?)
}

pub fn register(registry: &mut Registry) {
    for &(layer, settings, resampling) in LAYERS {
        add(registry, layer, "updateOutput", &format!("input output {settings}"), move |call, rank| {
            resampling(call, rank)?.forward(&call.view("input")?, call.tensor("output"))
        });
        add(
            registry,
            layer,
            "updateGradInput",
            &format!("input gradOutput gradInput {settings}"),
            move |call, rank| resampling(call, rank)?.backward(&call.view("gradOutput")?, call.tensor("gradInput")),
        );
    }
    for [layer, input, output] in LINEAR {
        add(registry, layer, "updateOutput", &format!("input output {output}"), |call, rank| {
            let layer = Resampling::linear(images(call, "input", rank)?, &setting(call, rank, OUTPUT)?)?;
            layer.forward(&call.view("input")?, call.tensor("output"))
        });
        let form = format!("gradOutput gradInput #samples #planes {input} {output}");
        add(registry, layer, "updateGradInput", &form, |call, rank| {
            let sizes = [&[call.count("samples")?, call.count("planes")?], &setting(call, rank, INPUT)?[..]].concat();
            let layer = Resampling::linear(Planes::images(&sizes, rank)?, &setting(call, rank, OUTPUT)?)?;
            layer.backward(&call.view("gradOutput")?, call.tensor("gradInput"))
        });
    }

    let layer = "SpatialGridSamplerBilinear";
    add(registry, layer, "updateOutput", "input grid output", |call, _| {
        sampler::forward(&call.view("input")?, &call.view("grid")?, call.tensor("output"))
    });
    add(registry, layer, "updateGradInput", "input gradInput grid gradGrid gradOutput", |call, _| {
        let (input, grid, gradient) = (call.view("input")?, call.view("grid")?, call.view("gradOutput")?);
        sampler::backward(&input, &grid, &gradient, call.tensor("gradInput"), call.tensor("gradGrid"))
    });
}
