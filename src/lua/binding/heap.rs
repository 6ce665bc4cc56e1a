//! Reads LuaJIT 2.1's tables where they lie in memory. Through Lua's C interface each field takes ten times as long.
//!
//! It knows where a table keeps its array, its hash part and its metatable, and how a value's type is tagged. A string
//! carries its hash with it. How other keys are hashed differs between versions, so for those it looks through the
//! slots. lua/clcore/Guards.lua tries it on tables of its own before anything depends on it.

use std::ffi::c_void;

use crate::prefetch::prefetch;

/// A value of Lua's, as its eight bytes. `GC64` says that references have 64 bits and not 32.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Word<const GC64: bool>(u64);

const TRUE_TAG: u32 = !2;
const TABLE_TAG: u32 = !11;
const USERDATA_TAG: u32 = !12;

const CACHE_LINE: usize = 64;
const MOST_PREFETCHED_BYTES: usize = 16 * size_of::<Slot>();

/// A slot of a hash part.
#[repr(C)]
struct Slot {
    value: u64,
    key: u64,
    next: u64,
}

impl<const GC64: bool> Word<GC64> {
    pub const NIL: Self = Self(u64::MAX);
    const TAG_SHIFT: u32 = if GC64 { 47 } else { 32 };
    /// Offsets in a table's header. A userdata has its metatable at the same place.
    const ARRAY: usize = if GC64 { 16 } else { 8 };
    const METATABLE: usize = if GC64 { 32 } else { 16 };
    const SLOTS: usize = if GC64 { 40 } else { 20 };
    const ARRAY_LENGTH: usize = if GC64 { 48 } else { 24 };
    const SLOT_MASK: usize = Self::ARRAY_LENGTH + 4;
    /// The offset of the hash in a string's header.
    const STRING_HASH: usize = if GC64 { 12 } else { 8 };
    /// Offsets in a userdata.
    const CONTENT_LENGTH: usize = if GC64 { 24 } else { 12 };
    const CONTENTS: usize = if GC64 { 48 } else { 24 };

    /// Without GC64, half of a nil or a boolean is left as it was.
    #[inline]
    fn of(bits: u64) -> Self {
        Self(if !GC64 && Self(bits).tag() >= TRUE_TAG { bits | u64::from(u32::MAX) } else { bits })
    }

    /// For what `lua_topointer` gives of a table.
    pub fn of_table(address: *const c_void) -> Self {
        Self(u64::from(TABLE_TAG) << Self::TAG_SHIFT | address.expose_provenance() as u64)
    }

    fn tag(self) -> u32 {
        (self.0 as i64 >> Self::TAG_SHIFT) as u32
    }

    pub fn is_table(self) -> bool {
        self.tag() == TABLE_TAG
    }

    pub fn is_userdata(self) -> bool {
        self.tag() == USERDATA_TAG
    }

    fn address(self) -> usize {
        (self.0 & ((1 << Self::TAG_SHIFT) - 1)) as usize
    }

    /// # Safety
    /// The word is a live object that has such a field at this offset.
    unsafe fn field<T: Copy>(self, offset: usize) -> T {
        // SAFETY: by this function's contract.
        unsafe { *std::ptr::with_exposed_provenance(self.address() + offset) }
    }

    /// # Safety
    /// As for [`Self::field`].
    unsafe fn reference(self, offset: usize) -> usize {
        // SAFETY: by this function's contract.
        unsafe { if GC64 { self.field::<u64>(offset) as usize } else { self.field::<u32>(offset) as usize } }
    }

    /// Nil if it has none.
    ///
    /// # Safety
    /// The word is a live table or userdata.
    pub unsafe fn metatable(self) -> Self {
        // SAFETY: by this function's contract.
        match unsafe { self.reference(Self::METATABLE) } {
            0 => Self::NIL,
            address => Self::of_table(std::ptr::with_exposed_provenance(address)),
        }
    }

    /// The pointer in a userdata, if that is all that it holds and it is not null.
    ///
    /// # Safety
    /// The word is a live userdata.
    pub unsafe fn pointer_inside(self) -> Option<*const c_void> {
        // SAFETY: by this function's contract, and the length is checked.
        unsafe {
            let is_pointer = self.field::<u32>(Self::CONTENT_LENGTH) as usize == size_of::<*const c_void>();
            is_pointer.then(|| self.field::<*const c_void>(Self::CONTENTS)).filter(|pointer| !pointer.is_null())
        }
    }

    /// For any word.
    pub fn prefetch_header(self) {
        prefetch(std::ptr::without_provenance::<u8>(self.address() + Self::ARRAY));
        prefetch(std::ptr::without_provenance::<u8>(self.address() + Self::SLOT_MASK));
    }

    /// # Safety
    /// The word is a live table, and Lua does not run, allocate or write to it while the result is in use.
    pub unsafe fn table<'a>(self) -> Table<'a, GC64> {
        // SAFETY: by this function's contract. A table has at least one slot, and an empty array may be null.
        unsafe {
            let (length, mask) = (self.field::<u32>(Self::ARRAY_LENGTH), self.field::<u32>(Self::SLOT_MASK));
            let items = std::ptr::with_exposed_provenance(self.reference(Self::ARRAY));
            let slots = std::ptr::with_exposed_provenance(self.reference(Self::SLOTS));
            Table {
                array: if length == 0 { &[] } else { std::slice::from_raw_parts(items, length as usize) },
                slots: std::slice::from_raw_parts(slots, mask as usize + 1),
            }
        }
    }

    /// Writes an item of a table's array, behind the back of the collector. It gives false if the array is too short.
    ///
    /// # Safety
    /// The word is a live table, and the item is nil again before Lua next allocates.
    pub unsafe fn set_item(self, index: usize, value: Self) -> bool {
        // SAFETY: by this function's contract, and the index is checked.
        unsafe {
            let fits = index < self.field::<u32>(Self::ARRAY_LENGTH) as usize;
            if fits {
                *std::ptr::with_exposed_provenance_mut::<u64>(self.reference(Self::ARRAY)).add(index) = value.0;
            }
            fits
        }
    }
}

pub struct Table<'a, const GC64: bool> {
    /// From index 0.
    array: &'a [u64],
    slots: &'a [Slot],
}

impl<const GC64: bool> Table<'_, GC64> {
    /// # Safety
    /// The key is a live string.
    #[inline(always)]
    pub unsafe fn field(&self, key: Word<GC64>) -> Word<GC64> {
        // SAFETY: by this function's contract. The number of slots is a power of two, and a slot's `next` is null or
        // another slot of its table.
        unsafe {
            let hash = key.field::<u32>(Word::<GC64>::STRING_HASH) as usize;
            let mut slot = self.slots.get_unchecked(hash & (self.slots.len() - 1));
            while slot.key != key.0 {
                match if GC64 { slot.next as usize } else { slot.next as u32 as usize } {
                    0 => return Word::NIL,
                    next => slot = &*std::ptr::with_exposed_provenance(next),
                }
            }
            Word::of(slot.value)
        }
    }

    /// `hint` is the slot to try first, and becomes the one where the key was found. The key is no whole number.
    #[inline]
    pub fn get(&self, key: Word<GC64>, hint: &mut u16) -> Word<GC64> {
        // A slot whose value is nil may still have an old key.
        let holds_key = |slot: &Slot| slot.key == key.0 && Word::<GC64>::of(slot.value) != Word::NIL;
        if !self.slots.get(usize::from(*hint)).is_some_and(holds_key) {
            let Some(found) = self.slots.iter().position(holds_key) else { return Word::NIL };
            *hint = found as u16;
            return Word::of(self.slots[found].value);
        }
        Word::of(self.slots[usize::from(*hint)].value)
    }

    #[inline(always)]
    pub fn item(&self, index: i32) -> Word<GC64> {
        match self.array.get(index as usize) {
            Some(&bits) => Word::of(bits),
            None => self.item_in_slots(index),
        }
    }

    #[inline(never)]
    fn item_in_slots(&self, index: i32) -> Word<GC64> {
        self.get(Word(f64::from(index).to_bits()), &mut 0)
    }

    pub fn entry_count(&self) -> usize {
        let values = self.array.iter().copied().chain(self.slots.iter().map(|slot| slot.value));
        values.filter(|&bits| Word::<GC64>::of(bits) != Word::NIL).count()
    }

    pub fn prefetch(&self) {
        prefetch(self.array.as_ptr());
        let bytes = size_of_val(self.slots).min(MOST_PREFETCHED_BYTES);
        (0..bytes + CACHE_LINE).step_by(CACHE_LINE).for_each(|at| prefetch(self.slots.as_ptr().wrapping_byte_add(at)));
    }
}
