//! On a GPU, lets small products and column sums that do not depend on one another share a launch, as the gradients
//! of a network's weights and biases do. A launch takes longer than any of them.

use crate::codegen::gemm::Tile;
use crate::codegen::gemm::bundle::{self, ITEM_WORDS, Item, MOST_BUFFERS, MOST_ITEMS, SCALE_WORDS, START_WORDS};
use crate::codegen::{Profile, Style};
use crate::op::{Contraction, Grid, Signature};
use crate::schedule::graph::{Graph, Lowered, Unit, UnitId};
use crate::schedule::launch::Launch;
use crate::schedule::special::{Purpose, Special};
use crate::tensor::{Arithmetic, View};

/// How many earlier bundles are tried for an item.
const MOST_CANDIDATES: usize = 4;

pub fn bundle_small_products(graph: &mut Graph, profile: &Profile) {
    let mut bundles: Vec<(UnitId, Tile)> = Vec::new();
    for id in graph.order() {
        let Some(Unit::Contraction(lowered)) = graph.unit(id) else { continue };
        let Some((_, tile)) = item(lowered, profile) else { continue };
        let can_take = |&&(bundle, own_tile): &&(UnitId, Tile)| {
            let Some(Unit::Bundle(items)) = graph.unit(bundle) else { return false };
            let has_room = items.len() < MOST_ITEMS && buffers(items.iter().chain([lowered])).len() <= MOST_BUFFERS;
            own_tile == tile && has_room && graph.are_independent(bundle, id)
        };
        let found = bundles.iter().rev().take(MOST_CANDIDATES).find(can_take).map(|&(bundle, _)| bundle);
        let items = found.into_iter().chain([id]).flat_map(|unit| graph.take(unit).into_contractions()).collect();
        if let Some(bundle) = found {
            graph.merge(id, bundle, Unit::Bundle(items));
        } else {
            graph.put(id, Unit::Bundle(items));
            bundles.push((id, tile));
        }
    }
    for (id, _) in bundles {
        let unit = match graph.take(id) {
            Unit::Bundle(mut items) if items.len() == 1 && !is_column_sums(&items[0], profile) => {
                Unit::Contraction(items.remove(0))
            }
            bundle => bundle,
        };
        graph.put(id, unit);
    }
}

/// A bundle adds up columns in another order than a reduction does. So such sums run in a bundle even when they are
/// alone, and their bits do not depend on what was queued beside them.
pub fn is_column_sums(lowered: &Lowered, profile: &Profile) -> bool {
    matches!(lowered.op(), Contraction::Reduce(_)) && item(lowered, profile).is_some()
}

fn item(lowered: &Lowered, profile: &Profile) -> Option<(Item, Tile)> {
    let queued = lowered.node.as_contraction().filter(|_| profile.style == Style::Gpu)?;
    match &queued.op {
        Contraction::Gemm(gemm) => Item::product(gemm).zip(bundle::small_tile(gemm, &lowered.launches)),
        Contraction::Reduce(reduce) => Item::column_sums(reduce).zip(bundle::tile_for_sums(profile, &queued.tiles)),
        Contraction::Convolution(_) => None,
    }
}

/// One view of each block that the items use.
fn buffers<'a>(items: impl IntoIterator<Item = &'a Lowered>) -> Vec<&'a View> {
    let mut buffers: Vec<&View> = Vec::new();
    for (view, _) in items.into_iter().flat_map(|item| item.node.operation.operands()) {
        if !buffers.iter().any(|known| known.same_block(view)) {
            buffers.push(view);
        }
    }
    buffers
}

pub fn special(lowered: &[Lowered], profile: &Profile) -> Special {
    let (items, tiles): (Vec<Item>, Vec<Tile>) = lowered.iter().filter_map(|each| item(each, profile)).unzip();
    let (tile, buffers) = (tiles[0], buffers(lowered));
    let buffer_of = |view: &View| buffers.iter().position(|known| known.same_block(view)).unwrap_or_default();
    let (mut table, mut groups) = ([0; MOST_ITEMS * ITEM_WORDS], 0);
    for (item, words) in items.iter().zip(table.chunks_mut(ITEM_WORDS)) {
        words.copy_from_slice(&item.words(groups, buffer_of));
        groups += item.groups(tile);
    }

    let grid = Grid::Exact { count: [groups, 1, 1], size: [tile.threads(), 1, 1] };
    let work = lowered.iter().map(|each| each.node.operation.work()).sum();
    let mut launch = Launch::new(None, bundle::ENTRY, grid, work);
    buffers.iter().for_each(|view| launch.add_buffer(Some(view)));
    launch.pad_buffers(MOST_BUFFERS);
    let starts = (launch.add_words(&table)..).step_by(ITEM_WORDS);
    for ((item, Lowered { node, .. }), start) in items.iter().zip(lowered).zip(starts) {
        START_WORDS.iter().zip(&item.matrices).for_each(|(at, view)| launch.bind_offset(start + at, view));
        let scales = SCALE_WORDS.iter().zip(&node.scalars).take(if item.has_addend { 2 } else { 1 });
        scales.for_each(|(at, &source)| launch.bind_scalar(start + at, source, Arithmetic::Float));
    }
    let program = items[0].program(tile);
    Special {
        id: program.id,
        signature: Signature::FLOATS,
        purpose: Purpose::Bundle,
        elements: 0,
        program: Box::new(move || program.clone()),
        launches: vec![launch],
    }
}
