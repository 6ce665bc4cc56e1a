//! Notes what one thread's calls queue, and the tensors that they touch, while it captures them for a replay.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::schedule::Operation;
use crate::tensor::{Block, Layout, Memory, Place, Storage, Tensor, View};

/// Objects are found by address. The references to them keep those addresses from being used again.
#[derive(Default)]
pub(in crate::runtime) struct Notes {
    pub place: Option<Place>,
    /// Their views are of stand-ins, so that temporaries are freed as usual.
    pub operations: Vec<Operation>,
    pub stand_ins: FxHashMap<*const Block, (Weak<Block>, Arc<Block>)>,
    /// The tensors that the calls may use, as they were at the start.
    pub given: Vec<Given>,
    pub new_blocks: FxHashMap<*const Block, Weak<Block>>,
    /// The storages that Lua has had in its hands, so that it may know their sizes and the offsets in them.
    pub exposed: FxHashSet<*const Storage>,
    /// The names of the native functions that were called.
    pub functions: FxHashSet<&'static str>,
    pub call_count: usize,
    numbers: FxHashMap<*const Tensor, usize>,
    new_tensors: FxHashMap<*const Tensor, Weak<Tensor>>,
}

pub(in crate::runtime) struct Given {
    pub tensor: Arc<Tensor>,
    /// With its block and its length.
    pub storage: Option<(Arc<Storage>, Arc<Block>, usize)>,
    pub layout: Layout,
    /// How often it has been an argument.
    pub uses: usize,
    /// Its first use was to point it at other elements, so what it stood for did not matter.
    pub is_overwritten: bool,
    /// Its first use was to resize it, so its sizes did not matter. `layout` is the one that it was given then.
    pub is_resized: bool,
}

thread_local! {
    static IS_ON: Cell<bool> = const { Cell::new(false) };
    /// `None` once the calls have done something that cannot be replayed.
    static NOTES: RefCell<Option<Notes>> = const { RefCell::new(None) };
}

/// `tensors` are all that the calls may use, other than those that they make.
pub fn start<'a>(tensors: impl Iterator<Item = &'a Arc<Tensor>>, may_be_used: impl Fn(usize) -> bool) {
    let mut notes = Notes::default();
    let mut are_distinct = true;
    for (number, tensor) in tensors.enumerate() {
        let (storage, layout) = tensor.parts();
        let storage = storage.map(|storage| (storage.clone(), storage.block(), storage.len()));
        tensor.is_seen.store(false, Relaxed);
        let (uses, is_overwritten, is_resized) = Default::default();
        notes.given.push(Given { tensor: tensor.clone(), storage, layout, uses, is_overwritten, is_resized });
        are_distinct &= !may_be_used(number) || notes.numbers.insert(Arc::as_ptr(tensor), number).is_none();
    }
    NOTES.set(are_distinct.then_some(notes));
    IS_ON.set(true);
}

pub fn stop() {
    IS_ON.set(false);
}

/// Does work that is no part of a capture, and that changes none of its tensors.
pub fn unnoted<R>(work: impl FnOnce() -> R) -> R {
    let was_on = IS_ON.replace(false);
    let outcome = work();
    IS_ON.set(was_on);
    outcome
}

pub fn abandon() {
    take_notes();
}

pub(in crate::runtime) fn take_notes() -> Option<Notes> {
    stop();
    NOTES.take()
}

#[inline]
pub fn is_on() -> bool {
    IS_ON.get()
}

/// Lets `note` see the notes, during a capture. `None` from it gives the capture up.
#[inline]
fn with(note: impl FnOnce(&mut Notes) -> Option<()>) {
    if is_on() {
        NOTES.with_borrow_mut(|notes| _ = notes.take_if(|notes| note(notes).is_none()));
    }
}

/// For a call whose effect is more than what it queues, such as a read.
pub fn give_up() {
    with(|_| None);
}

pub fn note_call(name: &'static str) {
    with(|notes| {
        notes.functions.insert(name);
        notes.call_count += 1;
        Some(())
    });
}

pub fn note_argument(tensor: &Arc<Tensor>) {
    with(|notes| {
        let address = Arc::as_ptr(tensor);
        match notes.numbers.get(&address) {
            Some(&number) => notes.given[number].uses += 1,
            None => _ = notes.new_tensors.get(&address)?,
        }
        Some(())
    });
}

/// For an argument that the call points at other elements, without a look at those that it has.
pub fn note_overwrite(tensor: &Arc<Tensor>) {
    with(|notes| {
        if let Some(&number) = notes.numbers.get(&Arc::as_ptr(tensor)) {
            notes.given[number].is_overwritten |= notes.given[number].uses == 1;
        }
        Some(())
    });
}

/// For an argument that the call resizes. Call it before any look at the layout.
pub fn note_resize(tensor: &Tensor, sizes: &[usize]) {
    with(|notes| {
        let Some(&number) = notes.numbers.get(&std::ptr::from_ref(tensor)) else { return Some(()) };
        let given = &mut notes.given[number];
        let resized = Layout::dense(sizes, given.layout.offset()).ok()?;
        if !tensor.is_seen.load(Relaxed) && given.layout.is_resized_to(&resized) {
            (given.layout, given.is_resized) = (resized, true);
        }
        Some(())
    });
}

pub fn note_storage(storage: &Arc<Storage>) {
    with(|notes| {
        notes.exposed.insert(Arc::as_ptr(storage));
        Some(())
    });
}

pub fn note_result(tensor: &Arc<Tensor>) {
    with(|notes| {
        if !notes.numbers.contains_key(&Arc::as_ptr(tensor)) {
            notes.new_tensors.insert(Arc::as_ptr(tensor), Arc::downgrade(tensor));
        }
        Some(())
    });
}

pub(in crate::runtime) fn note_allocation(block: &Arc<Block>) {
    with(|notes| {
        notes.new_blocks.insert(Arc::as_ptr(block), Arc::downgrade(block));
        Some(())
    });
}

pub(in crate::runtime) fn note_operation(place: Place, operation: &Operation) {
    with(|notes| {
        if *notes.place.get_or_insert(place) != place || matches!(operation, Operation::Upload { .. }) {
            return None;
        }
        let mut operation = operation.clone();
        operation.change_operands(|view| *view = notes.stand_in(view));
        operation.scratch_mut().iter_mut().for_each(|view| *view = notes.stand_in(view));
        notes.operations.push(operation);
        Some(())
    });
}

impl Notes {
    pub fn has_made(&self, tensor: &Arc<Tensor>) -> bool {
        self.new_tensors.contains_key(&Arc::as_ptr(tensor))
    }

    fn stand_in(&mut self, view: &View) -> View {
        let block = view.block();
        let make = || (Arc::downgrade(block), Block::new(block.dtype, block.place, block.len, Memory::None));
        let (_, stand_in) = self.stand_ins.entry(Arc::as_ptr(block)).or_insert_with(make);
        view.relocated(stand_in.clone(), view.offset())
    }
}
