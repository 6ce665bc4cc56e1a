//! The optimisations. Each is a pass that merges units of the graph, or changes what is in them.

mod addends;
pub mod batches;
pub mod bundles;
pub mod channels;
mod dead_stores;
mod epilogues;
mod fusion;
mod lowering;
mod pairs;
pub mod rows;
mod slices;

use super::graph::Graph;
use crate::codegen::Profile;

pub fn run_all(graph: &mut Graph, profile: &Profile) {
    dead_stores::drop_overwritten_maps(graph);
    addends::fold_into_products(graph);
    pairs::join_kernels(graph);
    lowering::lower(graph, profile);
    fusion::fuse_dependent_maps(graph, profile);
    slices::fuse_across_slices(graph, profile);
    fusion::fuse_dependent_maps(graph, profile);
    dead_stores::keep_temporaries_in_registers(graph);
    rows::fuse_by_rows(graph, profile);
    epilogues::make_epilogues(graph, profile);
    channels::fuse_by_channels(graph, profile);
    bundles::bundle_small_products(graph, profile);
    batches::batch_alike_products(graph, profile);
    fusion::fuse_independent_maps(graph, profile);
    dead_stores::keep_temporaries_in_registers(graph);
}
