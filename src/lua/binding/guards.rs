//! Checks that Lua's tables hold what they are expected to, for lua/clcore/Guards.lua, which writes the instructions.
//!
//! A replay checks about a thousand fields, in tables that have left the cache since the network last ran. So they are
//! visited breadth first, and each is asked for well before its turn.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::sync::Arc;

use mlua::ffi;
use rustc_hash::FxHashSet;

use super::heap::{Table, Word};
use super::read::share;
use crate::prefetch::prefetch_shared;
use crate::tensor::Tensor;

/// The arguments of [`guards_hold`].
const INSTRUCTIONS: c_int = 1;
const CONSTANTS: c_int = 2;
const TABLES: c_int = 3;
const TENSORS: c_int = 4;
const HATCH: c_int = 5;

/// How many tables ahead of the one that is being checked are fetched.
const LOOKAHEAD: usize = 12;

// What an instruction does. Objects are counted in the order in which they are found, the roots first.
/// Adds the table of this `number` in Lua's list to the tables that are found.
const ROOT: u8 = 0;
/// The next table becomes the holder. Its metatable must be the constant of this `number`, unless that is negative.
const HOLD_NEXT: u8 = 1;
const HOLD_CONSTANT: u8 = 2;
const HAS_ENTRIES: u8 = 3;
/// The holder's field is a table or a userdata, which is added to those that are found.
const FIND_TABLE: u8 = 4;
const FIND_TENSOR: u8 = 5;
/// The holder's field is the table, the tensor or the constant of this `number`. Constant 0 is nil.
const IS_TABLE: u8 = 6;
const IS_TENSOR: u8 = 7;
const IS_CONSTANT: u8 = 8;
/// The userdata counted by `key` has the constant of this `number` as its metatable, which is a class of our tensors.
/// It is the next of the tensors that [`take_found_tensors`] gives.
const KEEP_TENSOR: u8 = 9;
/// The table counted by `key` has been found only once.
const IS_DISTINCT: u8 = 10;
/// The object counted by `key` goes into Lua's list at this `number`. These come last.
const GIVE_TABLE: u8 = 11;
const GIVE_TENSOR: u8 = 12;

// What the `key` of a field is: an index of the holder, the number of a constant string, or else the count of a table.
const INDEX_KEY: u8 = 0;
const STRING_KEY: u8 = 1;

#[repr(C)]
struct Instruction {
    code: u8,
    key_kind: u8,
    /// For a key that is a table, the slot of the holder in which it was last found.
    hint: u16,
    key: c_int,
    number: c_int,
}

struct Found<const GC64: bool> {
    tables: Vec<Word<GC64>>,
    tensors: Vec<Word<GC64>>,
    kept: Vec<*const c_void>,
}

thread_local! {
    static FOUND_TENSORS: RefCell<Vec<Arc<Tensor>>> = const { RefCell::new(Vec::new()) };
}

/// The tensors of the last guards that held on this thread and had any. Most of them need never pass through Lua.
pub fn take_found_tensors() -> Vec<Arc<Tensor>> {
    FOUND_TENSORS.take()
}

/// `guardsHold(instructions, constants, tables, tensors, hatch, count, isGc64)`: whether so many instructions, which
/// are in an array of the FFI, all hold. The next four arguments are lists, and `hatch` has room for one item.
pub unsafe extern "C-unwind" fn guards_hold(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: the state is running, and the lists' types are checked. The only caller passes an array of that many
    // instructions, lists that have room for what they are given, and the truth about its LuaJIT.
    unsafe {
        (CONSTANTS..=HATCH).for_each(|list| ffi::luaL_checktype(state, list, ffi::LUA_TTABLE));
        let start = ffi::lua_topointer(state, INSTRUCTIONS).cast::<Instruction>().cast_mut();
        let instructions = std::slice::from_raw_parts_mut(start, ffi::luaL_checknumber(state, HATCH + 1) as usize);
        let run = if ffi::lua_toboolean(state, HATCH + 2) != 0 { run::<true> } else { run::<false> };
        let holds = run(state, instructions);
        ffi::lua_pushboolean(state, holds.into());
    }
    1
}

/// # Safety
/// As for [`guards_hold`].
unsafe fn run<const GC64: bool>(state: *mut ffi::lua_State, instructions: &mut [Instruction]) -> bool {
    let room = instructions.len() / 3;
    let mut found =
        Found::<GC64> { tables: Vec::with_capacity(room), tensors: Vec::with_capacity(room), kept: Vec::new() };
    // SAFETY: the arguments are live tables, and so is all that is found in them. Nothing allocates in Lua meanwhile.
    // A userdata of a class of our tensors owns a reference to a tensor.
    unsafe {
        let [constants, roots, hatch] =
            [CONSTANTS, TABLES, HATCH].map(|list| Word::of_table(ffi::lua_topointer(state, list)));
        let Some(checked) = found.check(instructions, constants, roots) else { return false };
        if !found.kept.is_empty() {
            FOUND_TENSORS.set(found.kept.iter().map(|&tensor| share(tensor)).collect());
        }
        // A value enters Lua's own interface by way of the hatch, so that the collector hears of it.
        instructions[checked..].iter().all(|&Instruction { code, key, number, .. }| {
            let (objects, list) = if code == GIVE_TABLE { (&found.tables, TABLES) } else { (&found.tensors, TENSORS) };
            let is_placed = objects.get(key as usize).is_some_and(|&object| hatch.set_item(1, object));
            ffi::lua_rawgeti_(state, HATCH, 1);
            hatch.set_item(1, Word::NIL);
            ffi::lua_rawseti_(state, list, number);
            is_placed
        })
    }
}

impl<const GC64: bool> Found<GC64> {
    /// Follows the instructions before the first that gives an object. If they all hold, it gives their number.
    ///
    /// # Safety
    /// The words are live tables, the instructions fit the constants, and Lua does not run meanwhile.
    unsafe fn check(
        &mut self,
        instructions: &mut [Instruction],
        constants: Word<GC64>,
        roots: Word<GC64>,
    ) -> Option<usize> {
        let (mut distinct, mut held, mut checked) = (Vec::new(), 0, 0);
        // SAFETY: by this function's contract. Every other word is read from a live table, and its type is checked.
        unsafe {
            let (mut holder, constants, roots) = (roots.table(), constants.table(), roots.table());
            for instruction in instructions {
                let Instruction { code, key, number, .. } = *instruction;
                let holds = match code {
                    IS_CONSTANT => self.field(&holder, instruction, &constants)? == constants.item(number),
                    IS_TABLE => self.field(&holder, instruction, &constants)? == *self.tables.get(number as usize)?,
                    IS_TENSOR => self.field(&holder, instruction, &constants)? == *self.tensors.get(number as usize)?,
                    FIND_TABLE => {
                        add_if(self.field(&holder, instruction, &constants)?, Word::is_table, &mut self.tables)
                    }
                    FIND_TENSOR => {
                        add_if(self.field(&holder, instruction, &constants)?, Word::is_userdata, &mut self.tensors)
                    }
                    ROOT => add_if(roots.item(number), Word::is_table, &mut self.tables),
                    HOLD_NEXT => {
                        let table = *self.tables.get(held)?;
                        if let Some(later) = self.tables.get(held + LOOKAHEAD) {
                            later.table().prefetch();
                        }
                        (holder, held) = (table.table(), held + 1);
                        number < 0 || table.metatable() == constants.item(number)
                    }
                    HOLD_CONSTANT => {
                        holder = Some(constants.item(number)).filter(|table| table.is_table())?.table();
                        true
                    }
                    HAS_ENTRIES => holder.entry_count() == number as usize,
                    KEEP_TENSOR => {
                        let userdata = *self.tensors.get(key as usize)?;
                        let tensor = userdata.pointer_inside()?;
                        prefetch_shared(tensor.cast::<Tensor>());
                        self.kept.push(tensor);
                        userdata.metatable() == constants.item(number)
                    }
                    IS_DISTINCT => add_if(*self.tables.get(key as usize)?, Word::is_table, &mut distinct),
                    GIVE_TABLE | GIVE_TENSOR => break,
                    _ => false,
                };
                if !holds {
                    return None;
                }
                checked += 1;
            }
        }
        self.are_found_once(&distinct).then_some(checked)
    }

    /// The field of the holder that an instruction names.
    ///
    /// # Safety
    /// The constant that a `STRING_KEY` names is a string.
    #[inline(always)]
    unsafe fn field(
        &self,
        holder: &Table<GC64>,
        instruction: &mut Instruction,
        constants: &Table<GC64>,
    ) -> Option<Word<GC64>> {
        Some(match instruction.key_kind {
            // SAFETY: by this function's contract.
            STRING_KEY => unsafe { holder.field(constants.item(instruction.key)) },
            INDEX_KEY => holder.item(instruction.key),
            _ => holder.get(*self.tables.get(instruction.key as usize)?, &mut instruction.hint),
        })
    }

    fn are_found_once(&self, chosen: &[Word<GC64>]) -> bool {
        let set: FxHashSet<_> = chosen.iter().collect();
        set.is_empty()
            || (set.len() == chosen.len()
                && self.tables.iter().filter(|table| set.contains(table)).count() == set.len())
    }
}

#[inline(always)]
fn add_if<const GC64: bool>(word: Word<GC64>, is_of_type: fn(Word<GC64>) -> bool, list: &mut Vec<Word<GC64>>) -> bool {
    word.prefetch_header();
    list.push(word);
    is_of_type(word)
}
