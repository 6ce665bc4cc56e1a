//! The THNN table: nn's argument lists, handed to src/nn.

mod activations;

use super::binding::Registry;

pub fn register(registry: &mut Registry) {
    activations::register(registry);
}
