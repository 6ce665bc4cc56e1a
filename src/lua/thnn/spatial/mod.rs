//! The Temporal, Spatial and Volumetric layers.

mod arguments;
mod convolutions;
mod patches;
mod pooling;
mod resampling;

use crate::lua::binding::Registry;

pub fn register(registry: &mut Registry) {
    convolutions::register(registry);
    patches::register(registry);
    pooling::register(registry);
    resampling::register(registry);
}
