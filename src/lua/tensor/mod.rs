//! The methods and functions of tensors and storages: Torch's argument forms, handed to src/math.

mod arrange;
mod construct;
mod custom;
mod indexing;
mod lifetime;
mod order;
mod points;
mod pointwise;
mod products;
mod queries;
mod random;
mod reductions;
mod selection;
mod storage;
mod views;

use super::binding::{Call, Registry, Reply};
use crate::error::Result;

/// What a function returns that works in place on its first argument.
const FIRST: Reply = Reply::Argument(0);

pub fn register(registry: &mut Registry) {
    arrange::register(registry);
    construct::register(registry);
    custom::register(registry);
    indexing::register(registry);
    lifetime::register(registry);
    order::register(registry);
    pointwise::register(registry);
    products::register(registry);
    queries::register(registry);
    random::register(registry);
    reductions::register(registry);
    selection::register(registry);
    storage::register(registry);
    views::register(registry);
    // Last, so that the usual forms of the same functions are tried first.
    points::register(registry);
}

impl Call<'_> {
    /// The optional slot named `dimension`, from 0.
    fn dimension(&self) -> Result<Option<usize>> {
        self.has("dimension").then(|| self.index("dimension")).transpose()
    }

    fn count_or(&self, name: &str, default: usize) -> Result<usize> {
        if self.has(name) { self.count(name) } else { Ok(default) }
    }
}
