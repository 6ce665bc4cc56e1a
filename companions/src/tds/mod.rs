//! Containers outside Lua's heap, which any number of threads may use at once.
//!
//! Lua calls these functions through LuaJIT's FFI, so that loops over containers compile. It passes only live
//! containers and slots, which is the safety contract of them all. None panics: what cannot be done returns false.

mod element;
mod slot;
mod table;

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use mlua::{LightUserData, Lua, Table};

use self::element::{Container, Element, ORPHANS};
use self::slot::Slot;
use crate::locked;

extern "C" fn new_slot() -> Box<Slot> {
    Box::new(Slot::empty())
}

extern "C" fn clear_slot(slot: &mut Slot) {
    slot.write(Element::Nil);
}

extern "C" fn take_orphan(slot: &mut Slot) -> bool {
    ORPHANS.with_borrow_mut(Vec::pop).map(|(address, class)| slot.write_orphan(address, class)).is_some()
}

extern "C" fn new_vec() -> *const Container {
    Arc::into_raw(Arc::new(Container::Vec(Default::default())))
}

extern "C" fn new_hash() -> *const Container {
    Arc::into_raw(Arc::new(Container::Hash(Default::default())))
}

extern "C" fn new_counter() -> *const Container {
    Arc::into_raw(Arc::new(Container::Counter(AtomicI64::new(0))))
}

unsafe extern "C" fn retain(container: *const Container) {
    // SAFETY: a live container is the contents of an `Arc`.
    unsafe { Arc::increment_strong_count(container) }
}

unsafe extern "C" fn release(container: *const Container) {
    // SAFETY: the caller gives up a reference that it owns.
    unsafe { Arc::decrement_strong_count(container) }
}

/// The number of elements, or a counter's value.
extern "C" fn size(container: &Container) -> f64 {
    match container {
        Container::Vec(elements) => locked(elements).len() as f64,
        Container::Hash(table) => locked(table).count() as f64,
        Container::Counter(count) => count.load(Ordering::SeqCst) as f64,
    }
}

fn with_vec(container: &Container, action: impl FnOnce(&mut Vec<Element>) -> bool) -> bool {
    matches!(container, Container::Vec(elements) if action(&mut locked(elements)))
}

fn grow(elements: &mut Vec<Element>, length: usize) -> bool {
    let fits = elements.try_reserve(length.saturating_sub(elements.len())).is_ok();
    if fits && length > elements.len() {
        elements.resize(length, Element::Nil);
    }
    fits
}

extern "C" fn vec_resize(container: &Container, length: usize) -> bool {
    with_vec(container, |elements| {
        elements.truncate(length);
        grow(elements, length)
    })
}

extern "C" fn vec_get(container: &Container, index: usize, value: &mut Slot) -> bool {
    with_vec(container, |elements| elements.get(index).map(|element| value.write(element.clone())).is_some())
}

unsafe extern "C" fn vec_set(container: &Container, index: usize, value: &Slot) -> bool {
    // SAFETY: by the module's contract.
    let value = unsafe { value.read() };
    with_vec(container, |elements| {
        let fits = grow(elements, index.saturating_add(1));
        if fits {
            elements[index] = value;
        }
        fits
    })
}

/// A negative index means the end, wherever other threads have moved that.
unsafe extern "C" fn vec_insert(container: &Container, index: isize, value: &Slot) -> bool {
    // SAFETY: by the module's contract.
    let value = unsafe { value.read() };
    with_vec(container, |elements| {
        let index = usize::try_from(index).unwrap_or(elements.len());
        let fits = grow(elements, index) && elements.try_reserve(1).is_ok();
        if fits {
            elements.insert(index, value);
        }
        fits
    })
}

/// A negative index means the last.
extern "C" fn vec_remove(container: &Container, index: isize, removed: &mut Slot) -> bool {
    with_vec(container, |elements| {
        let index = usize::try_from(index).unwrap_or(elements.len().saturating_sub(1));
        (index < elements.len()).then(|| removed.write(elements.remove(index))).is_some()
    })
}

unsafe extern "C" fn hash_get(container: &Container, key: &Slot, value: &mut Slot) -> bool {
    // SAFETY: by the module's contract.
    let key = unsafe { key.read() };
    matches!(container, Container::Hash(table) if locked(table).get(&key).map(|found| value.write(found)).is_some())
}

unsafe extern "C" fn hash_set(container: &Container, key: &Slot, value: &Slot) {
    if let Container::Hash(table) = container {
        // SAFETY: by the module's contract.
        let (key, value) = unsafe { (key.read(), value.read()) };
        match value {
            Element::Nil => locked(table).remove(&key),
            value => locked(table).insert(key, value),
        }
    }
}

/// Gives the position from which to go on, or 0 after the last entry.
extern "C" fn hash_next(container: &Container, start: usize, key: &mut Slot, value: &mut Slot) -> f64 {
    let Container::Hash(table) = container else { return 0.0 };
    let Some((position, entry)) = locked(table).next(start) else { return 0.0 };
    key.write(entry.0);
    value.write(entry.1);
    position as f64
}

/// Gives the value from before.
extern "C" fn counter_add(container: &Container, amount: i64) -> f64 {
    let Container::Counter(count) = container else { return 0.0 };
    count.fetch_add(amount, Ordering::SeqCst) as f64
}

extern "C" fn counter_set(container: &Container, value: i64) {
    if let Container::Counter(count) = container {
        count.store(value, Ordering::SeqCst);
    }
}

/// The table that Lua knows as `native.tds`: the address of each function, by its name.
pub fn functions(lua: &Lua) -> mlua::Result<Table> {
    macro_rules! addresses {
        ($($name:ident)+) => { [$((stringify!($name), LightUserData($name as *mut c_void))),+] };
    }
    lua.create_table_from(addresses!(
        new_slot clear_slot take_orphan new_vec new_hash new_counter retain release size
        vec_resize vec_get vec_set vec_insert vec_remove hash_get hash_set hash_next counter_add counter_set
    ))
}
