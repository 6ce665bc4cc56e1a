//! Watches what one thread's calls queue, and the tensors that they touch, to make a [`Recording`] of them.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Weak};

use rustc_hash::{FxHashMap, FxHashSet};

use super::recording::{Call, Recording, Slot, Template, TensorState};
use crate::codegen::gemm::MathMode;
use crate::schedule::Task;
use crate::tensor::{Block, Place, Storage, Tensor, View};

/// A replay allocates all its temporaries before it queues anything, so they must be few.
const MOST_TEMPORARY_BYTES: usize = 8 << 20;

/// Objects are found by address. The weak references keep those addresses from being used again.
#[derive(Default)]
struct Recorder {
    place: Option<Place>,
    calls: Vec<Template>,
    /// The blocks that the calls use, in the order of their slots.
    blocks: Vec<Weak<Block>>,
    slots: FxHashMap<*const Block, usize>,
    /// The tensors that existed before, as they were when first seen.
    old_tensors: FxHashMap<*const Tensor, TensorState>,
    new_tensors: FxHashMap<*const Tensor, Weak<Tensor>>,
    new_blocks: FxHashMap<*const Block, (Weak<Block>, Slot)>,
}

thread_local! {
    static IS_ON: Cell<bool> = const { Cell::new(false) };
    /// `None` once the calls have done something that cannot be replayed.
    static RECORDER: RefCell<Option<Recorder>> = const { RefCell::new(None) };
}

pub fn start() {
    RECORDER.set(Some(Recorder::default()));
    IS_ON.set(true);
}

pub fn stop() {
    IS_ON.set(false);
}

#[inline]
pub fn is_on() -> bool {
    IS_ON.get()
}

/// Lets `note` see the recorder, if it is on. `None` from it gives the recording up.
#[inline]
fn with(note: impl FnOnce(&mut Recorder) -> Option<()>) {
    if is_on() {
        RECORDER.with_borrow_mut(|recorder| _ = recorder.take_if(|recorder| note(recorder).is_none()));
    }
}

/// For a call whose effect is more than what it queues, such as a read.
pub fn give_up() {
    with(|_| None);
}

pub fn note_argument(tensor: &Arc<Tensor>) {
    with(|recorder| {
        let address = Arc::as_ptr(tensor);
        if !recorder.new_tensors.contains_key(&address) {
            recorder.old_tensors.entry(address).or_insert_with(|| TensorState::of(tensor));
        }
        Some(())
    });
}

/// A storage is checked only by way of a tensor that has it.
pub fn note_storage(storage: &Arc<Storage>) {
    with(|recorder| recorder.old_tensors.values().any(|state| state.has_storage(storage)).then_some(()));
}

pub fn note_result(tensor: &Arc<Tensor>) {
    with(|recorder| {
        if !recorder.old_tensors.contains_key(&Arc::as_ptr(tensor)) {
            recorder.new_tensors.insert(Arc::as_ptr(tensor), Arc::downgrade(tensor));
        }
        Some(())
    });
}

pub(super) fn note_allocation(block: &Arc<Block>) {
    with(|recorder| {
        let slot = Slot::Temporary(block.dtype, block.len);
        recorder.new_blocks.insert(Arc::as_ptr(block), (Arc::downgrade(block), slot));
        Some(())
    });
}

pub(super) fn note_task(place: Place, task: &Task) {
    with(|recorder| {
        if *recorder.place.get_or_insert(place) != place {
            return None;
        }
        let call = match task {
            Task::Map(map) => Call::Map(map.clone()),
            Task::Contraction(queued) => Call::Contraction(queued.op.clone().into()),
            Task::Kernel(kernel) => Call::Kernel(kernel.clone()),
            Task::Upload { .. } => return None,
        };
        let template = Template::new(call, |view| recorder.slot_of(view));
        recorder.calls.push(template);
        Some(())
    });
}

/// Runs `retract`, which may take the device's latest task back, unless that task is from before the recording.
pub(super) fn retracting<T>(place: Place, retract: impl FnOnce() -> Option<T>) -> Option<T> {
    let mut is_allowed = true;
    with(|recorder| {
        is_allowed = !recorder.calls.is_empty() && recorder.place == Some(place);
        Some(())
    });
    let task = if is_allowed { retract()? } else { return None };
    with(|recorder| recorder.calls.pop().map(drop));
    Some(task)
}

/// The recording, if doing it again is all that the same calls would do. `kept` are the tensors that Lua can still
/// reach, and `keys` the random keys that were drawn.
pub fn finish<'a>(
    kept: impl Iterator<Item = &'a Arc<Tensor>>,
    keys: Vec<u64>,
    current_device: usize,
) -> Option<Recording> {
    stop();
    let Recorder { place, calls, blocks, old_tensors, new_tensors, new_blocks, .. } = RECORDER.take()?;
    let mut tensors: Vec<_> = old_tensors.into_values().collect();
    tensors.extend(kept.filter(|tensor| new_tensors.contains_key(&Arc::as_ptr(tensor))).map(TensorState::of));
    let owned: FxHashSet<_> = tensors.iter().filter_map(TensorState::block).collect();
    if !tensors.iter().all(TensorState::holds) || owned.iter().any(|block| new_blocks.contains_key(block)) {
        return None;
    }

    let slot_of = |block: &Weak<Block>| match new_blocks.get(&block.as_ptr()) {
        Some((_, temporary)) => Some(temporary.clone()),
        None => owned.contains(&block.as_ptr()).then(|| Slot::Existing(block.clone())),
    };
    let slots: Vec<_> = blocks.iter().map(slot_of).collect::<Option<_>>()?;
    let used_keys = || calls.iter().flat_map(Template::keys);
    let can_rebind =
        used_keys().all(|key| keys.contains(&key)) && keys.iter().all(|&key| used_keys().any(|used| used == key));
    let is_light = slots.iter().map(Slot::temporary_bytes).sum::<usize>() <= MOST_TEMPORARY_BYTES;
    let math_mode = MathMode::current();
    (can_rebind && is_light).then_some(Recording {
        place,
        current_device,
        math_mode,
        tensors,
        checked_at: u64::MAX.into(),
        slots,
        keys,
        calls,
    })
}

impl Recorder {
    fn slot_of(&mut self, view: &View) -> usize {
        *self.slots.entry(Arc::as_ptr(view.block())).or_insert_with(|| {
            self.blocks.push(Arc::downgrade(view.block()));
            self.blocks.len() - 1
        })
    }
}
