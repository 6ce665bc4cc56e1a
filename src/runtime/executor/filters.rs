//! Keeps the filters that a convolution has transformed, until its weights change.
//!
//! They take four times the weights' memory. So they are kept only for weights that go forward time after time, and
//! never backward, while the device has memory to spare. They go with the weights, or when an allocation fails.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::runtime::state::allocation::{Allocation, Weights, allocation};
use crate::tensor::{Block, View};

/// A program often runs a network forward a few times before it starts to go backward.
const LEAST_USES: usize = 5;
const MOST_IN_A_BLOCK: usize = 512;

/// The blocks of weights for which filters are kept.
#[derive(Default)]
pub struct Filters(Mutex<Vec<Weak<Block>>>);

/// What to do about a convolution's transformed filters.
pub enum Advice {
    TransformAsUsual,
    TransformAndKeep,
    Reuse(View),
}

fn with_weights<R>(weights: &View, work: impl FnOnce(&mut Weights) -> R) -> Option<R> {
    let mut all = allocation(weights).weights.lock();
    allocation(weights).has_weights.store(true, Relaxed);
    let at = all.iter().position(|known| known.layout == *weights.layout()).unwrap_or(all.len());
    if at == all.len() && at < MOST_IN_A_BLOCK {
        all.push(Weights { layout: weights.layout().clone(), uses: Some(0), kept: None });
    }
    all.get_mut(at).map(work)
}

impl Filters {
    /// Notes a use of some weights. `transformed` has the sizes of their filters and the program that makes them, if
    /// keeping those would pay.
    pub fn note_use(&self, weights: &View, is_forward: bool, transformed: Option<&(View, u128)>) -> Advice {
        let advise = |known: &mut Weights| {
            known.uses = known.uses.filter(|_| is_forward).map(|uses| uses + 1);
            known.kept.take_if(|_| !is_forward);
            match (transformed, &known.kept) {
                (Some((wanted, program)), Some((kept, maker)))
                    if wanted.sizes() == kept.sizes() && program == maker =>
                {
                    Advice::Reuse(kept.clone())
                }
                (Some(_), None) if known.uses >= Some(LEAST_USES) => Advice::TransformAndKeep,
                _ => Advice::TransformAsUsual,
            }
        };
        with_weights(weights, advise).unwrap_or(Advice::TransformAsUsual)
    }

    pub fn keep(&self, weights: &View, filters: View, program: u128) {
        let mut holders = self.0.lock();
        holders.retain(|block| block.strong_count() > 0 && block.as_ptr() != Arc::as_ptr(weights.block()));
        holders.push(Arc::downgrade(weights.block()));
        with_weights(weights, |known| known.kept = Some((filters, program)));
    }

    /// Lets go of all that are kept, and says whether there may have been any.
    pub fn release(&self) -> bool {
        let holders = std::mem::take(&mut *self.0.lock());
        holders.iter().filter_map(Weak::upgrade).for_each(|block| Allocation::of(&block).weights.lock().clear());
        !holders.is_empty()
    }
}
