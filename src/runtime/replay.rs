//! Queues the operations of a [`Recording`] again.

use std::sync::atomic::Ordering::Relaxed;

use super::contractions::record_contraction;
use super::device::Device;
use super::devices::{current_device, device};
use super::memory::allocate;
use super::recording::{Call, Recording, Slot, TensorState};
use super::stats::{Counter, tally};
use crate::codegen::gemm::MathMode;
use crate::error::{Result, ensure};
use crate::schedule::Task;
use crate::tensor::watched_changes;

impl Recording {
    /// Queues the operations, with `keys` in place of the recorded random keys. If anything has changed, it does
    /// nothing and gives false.
    pub fn replay(&self, keys: &[u64]) -> Result<bool> {
        ensure!(keys.len() == self.keys.len(), "expected {} random keys, not {}", self.keys.len(), keys.len());
        let holds = current_device()? == self.current_device
            && MathMode::current() == self.math_mode
            && !crate::opencl::is_forked()
            && self.tensors_hold();
        if !holds {
            return Ok(false);
        }
        if let Some(place) = self.place {
            let device = device(place)?;
            let block_for = |slot: &Slot| match slot {
                Slot::Existing(block) => block.upgrade(),
                Slot::Temporary(dtype, len) => allocate(*dtype, place, *len).ok(),
            };
            // Plain reads fetch the blocks into the cache together, where taking references would wait for each.
            if self.slots.iter().any(|slot| matches!(slot, Slot::Existing(block) if block.strong_count() == 0)) {
                return Ok(false);
            }
            let Some(blocks) = self.slots.iter().map(block_for).collect::<Option<Vec<_>>>() else { return Ok(false) };
            self.calls.iter().try_for_each(|template| self.queue(device, template.bound_to(&blocks), keys))?;
        }
        tally(Counter::Replays);
        Ok(true)
    }

    fn tensors_hold(&self) -> bool {
        let changes = watched_changes();
        let holds = changes == self.checked_at.load(Relaxed) || self.tensors.iter().all(TensorState::holds);
        if holds {
            self.checked_at.store(changes, Relaxed);
        }
        holds
    }

    fn queue(&self, device: &'static Device, call: Call, keys: &[u64]) -> Result<()> {
        match call {
            Call::Map(mut map) => {
                for key in map.expr.keys_mut() {
                    *key = self.keys.iter().position(|old| old == key).map_or(*key, |number| keys[number]);
                }
                device.record(Task::Map(map));
            }
            Call::Contraction(op) => record_contraction(device, *op)?,
            Call::Kernel(kernel) => device.record(Task::Kernel(kernel)),
        }
        Ok(())
    }
}
