//! The THNN table: nn's argument lists, handed to src/nn.

mod activations;
mod classifiers;
mod criteria;
mod dense;
mod sparse;
mod spatial;

use super::binding::Registry;

pub fn register(registry: &mut Registry) {
    activations::register(registry);
    classifiers::register(registry);
    spatial::register(registry);
    criteria::register(registry);
    dense::register(registry);
    sparse::register(registry);
}
