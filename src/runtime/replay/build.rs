//! Makes a [`Capture`] from the notes of some calls, if doing the same again is all that those calls would do.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::temporaries::{share_scratch, share_temporaries};
use super::{Capture, GivenStorage, Header, Layouts, Source};
use crate::codegen::gemm::TileChoice;
use crate::runtime::device::list::{current_device, device};
use crate::runtime::state::capture::{Notes, take_notes};
use crate::schedule::{Captured, Operation};
use crate::tensor::{Block, Layout, Place, Storage, Tensor};

/// A storage that the calls used, and the range of its elements that they used.
struct Usage {
    storage: Arc<Storage>,
    start: usize,
    end: usize,
    needs_alignment: bool,
}

#[derive(Default)]
struct Storages {
    list: Vec<Usage>,
    /// By the address of a storage's block.
    numbers: FxHashMap<*const Block, usize>,
}

impl Storages {
    /// The header of a tensor, with its offset as it is. A storage that has not been seen is added if `may_add` agrees.
    fn header(
        &mut self,
        storage: Option<&Arc<Storage>>,
        layout: &Layout,
        may_add: impl Fn(&Storage) -> bool,
    ) -> Option<Header> {
        let Some(storage) = storage else { return Some(Header { storage: None, layout: layout.clone() }) };
        let number = *self.numbers.entry(Arc::as_ptr(&storage.block())).or_insert(self.list.len());
        if number == self.list.len() && storage.is_ordinary() && may_add(storage) {
            self.list.push(Usage { storage: storage.clone(), start: usize::MAX, end: 0, needs_alignment: false });
        }
        self.list.get_mut(number).filter(|usage| Arc::ptr_eq(&usage.storage, storage))?.include(layout);
        Some(Header { storage: Some(number), layout: layout.clone() })
    }
}

impl Usage {
    fn include(&mut self, layout: &Layout) {
        self.start = self.start.min(layout.offset());
        self.end = self.end.max(layout.end()).max(layout.offset());
    }
}

impl Capture {
    /// Ends this thread's capture. `kept` are the tensors that the calls made and Lua still has, and `keys` the random
    /// keys that they drew.
    pub fn finish(kept: &[&Arc<Tensor>], keys: &[u64]) -> Option<Self> {
        let mut notes = take_notes()?;
        let (mut layouts, mut storages) = (Layouts::default(), Storages::default());
        describe_given_tensors(&notes, &mut layouts, &mut storages)?;
        let given_count = storages.list.len();
        describe_results(&notes, kept, &mut layouts, &mut storages)?;

        let current_device = current_device().ok()?;
        let stored_at = |usage: &Usage| usage.storage.block().place;
        let place = notes.place.or(storages.list.first().map(stored_at)).unwrap_or(Place::Device(current_device));
        if storages.list.iter().any(|usage| stored_at(usage) != place) {
            return None;
        }
        let captured = describe_operations(&mut notes, place, keys, &mut layouts, &mut storages)?;
        count_from_origins(&notes, given_count, &mut layouts, &storages)?;
        Some(Self {
            layouts,
            captured: Arc::new(captured),
            key_count: keys.len(),
            place,
            current_device,
            tiles: Arc::new(TileChoice::current(&device(place).ok()?.profile)),
            call_count: notes.call_count,
            functions: notes.functions.into_iter().collect(),
        })
    }
}

/// It fails if the calls resized a storage, as a network's first run does.
fn describe_given_tensors(notes: &Notes, layouts: &mut Layouts, storages: &mut Storages) -> Option<()> {
    for (number, given) in notes.given.iter().enumerate().filter(|(_, given)| given.uses > 0) {
        let mut header = None;
        if !given.is_overwritten {
            if let Some((storage, block, len)) = &given.storage {
                (Arc::ptr_eq(&storage.block(), block) && storage.len() == *len).then_some(())?;
            }
            header =
                Some(storages.header(given.storage.as_ref().map(|(storage, ..)| storage), &given.layout, |_| true)?);
        }
        layouts.resized.extend((given.is_resized && header.is_some()).then_some(layouts.used.len()));
        layouts.used.push((number, given.tensor.class, header));
    }
    Some(())
}

fn describe_results(
    notes: &Notes,
    kept: &[&Arc<Tensor>],
    layouts: &mut Layouts,
    storages: &mut Storages,
) -> Option<()> {
    let is_new = |storage: &Storage| {
        storage.inspect(|block, len| notes.new_blocks.contains_key(&Arc::as_ptr(block)) && block.len == len)
    };
    let mut header_of = |tensor: &Tensor| {
        let (storage, layout) = tensor.parts();
        storages.header(storage.as_ref(), &layout, is_new)
    };
    for (number, _, before) in &layouts.used {
        let after = header_of(&notes.given[*number].tensor)?;
        layouts.written.extend((before.as_ref() != Some(&after)).then_some((*number, after)));
    }
    for tensor in kept {
        layouts.made.push((tensor.class, header_of(tensor).filter(|_| notes.has_made(tensor))?));
    }
    Some(())
}

/// It fails if an operation uses memory that is neither a tensor's nor new, or a random key that was not drawn for it.
fn describe_operations(
    notes: &mut Notes,
    place: Place,
    keys: &[u64],
    layouts: &mut Layouts,
    storages: &mut Storages,
) -> Option<Captured> {
    let mut operations = std::mem::take(&mut notes.operations);
    let originals: FxHashMap<_, _> = notes.stand_ins.iter().map(|(real, (_, own))| (Arc::as_ptr(own), *real)).collect();
    let storage_of = |block: &Arc<Block>| storages.numbers.get(originals.get(&Arc::as_ptr(block))?).copied();
    let is_new = |block: &Arc<Block>| notes.new_blocks.contains_key(&originals[&Arc::as_ptr(block)]);
    let temporaries = share_temporaries(&mut operations, place, |block| storage_of(block).is_none() && is_new(block));
    let scratch = share_scratch(&mut operations, place);
    for operation in &operations {
        for (view, _) in operation.operands() {
            if let Some(number) = storage_of(view.block()) {
                storages.list[number].include(view);
                storages.list[number].needs_alignment |= operation.depends_on_alignment();
            }
        }
    }
    describe_scalars(&operations, keys, layouts)?;

    let position = |blocks: &[Arc<Block>], block: &Arc<Block>| blocks.iter().position(|own| Arc::ptr_eq(own, block));
    let (captured, bindings) = Captured::new(operations, |block| position(&temporaries, block).is_some());
    for slot in &bindings.slots {
        let source = storage_of(&slot.block).map(Source::Storage);
        let source = source.or_else(|| position(&temporaries, &slot.block).map(Source::Temporary));
        let source = source.or_else(|| position(&scratch, &slot.block).map(Source::Scratch));
        layouts.slots.push((source?, slot.base));
    }
    let sizes = |blocks: &[Arc<Block>]| blocks.iter().map(|block| (block.dtype, block.len)).collect();
    (layouts.temporaries, layouts.scratch) = (sizes(&temporaries), sizes(&scratch));
    Some(captured)
}

fn describe_scalars(operations: &[Operation], keys: &[u64], layouts: &mut Layouts) -> Option<()> {
    let mut scalars = Vec::new();
    operations.iter().for_each(|operation| operation.each_scalar(|bits, is_key| scalars.push((bits, is_key))));
    for (number, (bits, is_key)) in scalars.into_iter().enumerate() {
        layouts.scalars.push(if is_key { 0 } else { bits });
        if is_key {
            layouts.keys.push((number, keys.iter().position(|&key| key == bits)?));
        }
    }
    // A key that no operation has as such has gone into a kernel's arguments, where it cannot be replaced.
    (0..keys.len()).all(|draw| layouts.keys.iter().any(|&(_, own)| own == draw)).then_some(())
}

/// Describes the storages, and makes the offsets in each given one count from the first element that was used.
fn count_from_origins(notes: &Notes, given_count: usize, layouts: &mut Layouts, storages: &Storages) -> Option<()> {
    let (given, made) = storages.list.split_at(given_count);
    for Usage { storage, start, end, needs_alignment } in given {
        let exact = notes.exposed.contains(&Arc::as_ptr(storage)).then_some((*start, storage.len()));
        let alignment = needs_alignment.then_some(start % 4);
        layouts.given_storages.push(GivenStorage { extent: end - start, alignment, exact });
        (*end <= storage.len()).then_some(())?;
    }
    layouts.made_storages = made.iter().map(|usage| (usage.storage.class.dtype(), usage.storage.len())).collect();

    let origin = |storage: usize| given.get(storage).map_or(0, |usage| usage.start);
    let used = layouts.used.iter_mut().filter_map(|(.., header)| header.as_mut());
    let written = layouts.written.iter_mut().map(|(_, header)| header);
    for Header { storage, layout } in used.chain(written).chain(layouts.made.iter_mut().map(|(_, header)| header)) {
        *layout = layout.starting_at(layout.offset() - storage.map_or(0, origin));
    }
    for (source, base) in &mut layouts.slots {
        if let Source::Storage(number) = source {
            *base -= origin(*number);
        }
    }
    Some(())
}
