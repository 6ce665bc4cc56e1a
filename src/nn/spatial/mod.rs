//! Layers with a geometry, over one to three spatial dimensions. Lists of sizes, strides and so on are outermost first.
//!
//! Each function checks every shape and number before it resizes a result or launches anything.

mod connections;
mod convolution;
mod host;
mod lp_pooling;
mod lrn;
mod patches;
mod planes;
mod pooling;
mod resampling;
pub mod sampler;
mod subsampling;
pub mod unpooling;
mod windows;

pub use connections::Connections;
pub use convolution::{Convolver, Filters};
pub use lp_pooling::LpPooling;
pub use lrn::Lrn;
pub use patches::Patches;
pub use planes::Planes;
pub use pooling::Divisor;
pub use resampling::Resampling;
pub use subsampling::Subsampling;
pub use windows::{Sliding, Windows};
