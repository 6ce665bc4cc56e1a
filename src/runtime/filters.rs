//! Keeps the filters that a convolution has transformed, until its weights change.
//!
//! They take four times the weights' memory. So they are kept only for weights that go forward time after time, and
//! never backward, while the device has memory to spare. They go with the weights, or when an allocation fails.

use std::sync::Arc;

use super::allocation::{Weights, allocation};
use super::device::Device;
use super::memory::scratch;
use super::mirror::version;
use crate::op::{Convolution, Pass};
use crate::schedule::KeptFilters;
use crate::tensor::{DType, View};

/// A program often runs a network forward a few times before it starts to go backward.
const LEAST_USES: usize = 5;
/// Nothing more is kept once the device's memory is this full.
const MOST_FULL: f64 = 0.25;
const MOST_IN_A_BLOCK: usize = 512;

fn with_weights<R>(weight: &View, work: impl FnOnce(&mut Weights) -> R) -> Option<R> {
    let (mut all, version) = (allocation(weight).weights.lock(), version(weight));
    all.retain(|known| known.version == version);
    let at = all.iter().position(|known| known.layout == *weight.layout()).unwrap_or(all.len());
    if at == all.len() && at < MOST_IN_A_BLOCK {
        all.push(Weights { layout: weight.layout().clone(), version, uses: Some(0), kept: None });
    }
    all.get_mut(at).map(work)
}

/// Notes a use of a convolution's weights, and gives the memory that is kept for them. `sizes` are those of that
/// memory, if keeping it would pay.
pub fn kept_for(device: &'static Device, op: &Convolution, sizes: Option<&[usize]>) -> Option<Arc<KeptFilters>> {
    if matches!(op.pass, Pass::GradWeight(_)) {
        return None;
    }
    device.finish_merging(Some(&op.weight));
    let (uses, kept) = with_weights(&op.weight, |weights| {
        weights.uses = weights.uses.filter(|_| op.pass == Pass::Forward).map(|uses| uses + 1);
        weights.kept.take_if(|_| weights.uses.is_none());
        (weights.uses, weights.kept.clone())
    })?;
    let sizes = sizes.filter(|_| uses >= Some(LEAST_USES))?;
    if kept.is_some() {
        return kept;
    }
    let wanted = device.driver.memory().in_use + 4 * sizes.iter().product::<usize>() as u64;
    let has_room = wanted as f64 <= MOST_FULL * device.driver.info().global_memory as f64;
    let memory = has_room.then(|| scratch(DType::Float, device.place(), sizes).ok())??;
    let mut holders = device.filter_holders.lock();
    holders.retain(|block| block.strong_count() > 0 && block.as_ptr() != Arc::as_ptr(op.weight.block()));
    holders.push(Arc::downgrade(op.weight.block()));
    with_weights(&op.weight, |weights| weights.kept.insert(Arc::new(KeptFilters::new(memory))).clone())
}
