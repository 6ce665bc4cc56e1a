//! The methods and functions of tensors and storages: Torch's argument forms, handed to src/math.

mod construct;
mod indexing;
mod lifetime;
mod pointwise;
mod products;
mod queries;
mod reductions;
mod storage;
mod views;

use super::binding::Registry;

pub fn register(registry: &mut Registry) {
    construct::register(registry);
    indexing::register(registry);
    lifetime::register(registry);
    pointwise::register(registry);
    products::register(registry);
    queries::register(registry);
    reductions::register(registry);
    storage::register(registry);
    views::register(registry);
}
