//! The geometry in THNN's argument lists, where one number is named for each dimension: `kT, kW, kH`.

use smallvec::smallvec;

use crate::error::Result;
use crate::lua::binding::{Call, Registry, Scope};
use crate::nn::spatial::{Planes, Sliding};
use crate::tensor::Dims;

/// The slots of a setting, in the order of a tensor's dimensions.
pub type Setting = [&'static str; 3];

pub const KERNEL: Setting = ["kT", "kH", "kW"];
pub const STRIDE: Setting = ["dT", "dH", "dW"];
pub const PADDING: Setting = ["padT", "padH", "padW"];
pub const DILATION: Setting = ["dilationT", "dilationH", "dilationW"];
pub const ADJUSTMENT: Setting = ["adjT", "adjH", "adjW"];
pub const INPUT: Setting = ["inputT", "inputH", "inputW"];
pub const OUTPUT: Setting = ["outputT", "outputH", "outputW"];

/// The number of spatial dimensions, which a layer's name tells.
pub fn rank_of(layer: &str) -> usize {
    match layer {
        _ if layer.starts_with("Temporal") => 1,
        _ if layer.starts_with("Volumetric") => 3,
        _ => 2,
    }
}

/// Adds `layer_phase`, whose body is told the rank. In the form, `k*` stands for the numbers `kW`, `kW kH` or
/// `kT kW kH`; `#name` for one number; and a bare name for a tensor.
pub fn add(
    registry: &mut Registry,
    layer: &str,
    phase: &str,
    form: &str,
    body: impl Fn(&Call, usize) -> Result<()> + Send + Sync + 'static,
) {
    let rank = rank_of(layer);
    let slots = |word: &str| match (word.strip_suffix('*'), word.strip_prefix('#')) {
        (Some(stem), _) => ["W", "WH", "TWH"][rank - 1].chars().map(|axis| format!("{stem}{axis}:number")).collect(),
        (_, Some(name)) => vec![format!("{name}:number")],
        _ if word.contains(':') => vec![word.to_owned()],
        _ => vec![format!("{word}:tensor")],
    };
    let form: Vec<String> = form.split_whitespace().flat_map(slots).collect();
    registry.add(Scope::Thnn, format!("{layer}_{phase}"), &form.join(" "), move |call| body(call, rank));
}

pub fn setting(call: &Call, rank: usize, names: Setting) -> Result<Dims> {
    names[3 - rank..].iter().map(|&name| call.count(name)).collect()
}

pub fn setting_or(call: &Call, rank: usize, names: Setting, default: usize) -> Result<Dims> {
    if call.has(names[2]) { setting(call, rank, names) } else { Ok(smallvec![default; rank]) }
}

pub fn sliding(call: &Call, rank: usize) -> Result<Sliding> {
    Ok(Sliding {
        sizes: setting_or(call, rank, KERNEL, 1)?,
        strides: setting(call, rank, STRIDE)?,
        padding: setting_or(call, rank, PADDING, 0)?,
        dilation: setting_or(call, rank, DILATION, 1)?,
    })
}

pub fn images(call: &Call, slot: &str, rank: usize) -> Result<Planes> {
    Planes::images(call.view(slot)?.sizes(), rank)
}
