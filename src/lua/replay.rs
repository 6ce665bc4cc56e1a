//! Recordings, for lua/clnn/replay. Lua knows each by a number, and says when it is done with it.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::binding::Scope::Internal;
use super::binding::{Call, Registry, Value};
use crate::error::Result;
use crate::runtime::{Recording, current_device, recorder};

static RECORDINGS: Mutex<FxHashMap<usize, Arc<Recording>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
static NEXT_NUMBER: AtomicUsize = AtomicUsize::new(1);

pub fn register(registry: &mut Registry) {
    registry.add(Internal, "startRecording", "", |_| {
        recorder::start();
        Ok(())
    });
    registry.add(Internal, "stopRecording", "", |_| {
        recorder::stop();
        Ok(())
    });
    registry.add(Internal, "finishRecording", "kept:table keys:table", |call| {
        let recording =
            recorder::finish(call.list(0).iter().filter_map(Value::as_tensor), keys(call)?, current_device()?);
        Ok(recording.map(|recording| {
            let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
            RECORDINGS.lock().insert(number, Arc::new(recording));
            number
        }))
    });
    registry.add(Internal, "replay", "recording:number keys:table", |call| {
        // Not under the lock: a replay may collect garbage, and so drop other recordings.
        let recording = RECORDINGS.lock().get(&call.count(0)?).cloned();
        recording.map_or(Ok(false), |recording| recording.replay(&keys(call)?))
    });
    registry.add(Internal, "dropRecording", "recording:number", |call| {
        RECORDINGS.lock().remove(&call.count(0)?);
        Ok(())
    });
    // A number that almost surely changes when the tensor comes to stand for other elements.
    registry.add(Internal, "viewHash", "operand", |call| {
        let (storage, layout) = call.tensor(0).parts();
        let block = storage.map(|storage| Arc::as_ptr(&storage.block()));
        Ok(FxBuildHasher.hash_one((block, layout.offset(), layout.sizes(), layout.strides())) >> 11)
    });
}

fn keys(call: &Call) -> Result<Vec<u64>> {
    call.list(1).iter().map(|key| key.as_integer().map(|key| key as u64)).collect()
}
