//! What a tds container holds.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::sync::atomic::AtomicI64;
use std::sync::{Arc, Mutex};

use super::table::Table;

#[derive(Clone, Default)]
pub enum Element {
    #[default]
    Nil,
    Boolean(bool),
    Number(f64),
    String(Arc<[u8]>),
    Container(Arc<Container>),
    Object(Arc<Object>),
}

pub enum Container {
    Vec(Mutex<Vec<Element>>),
    Hash(Mutex<Table<Element>>),
    Counter(AtomicI64),
}

/// A tensor or a storage, of which one reference is owned.
pub struct Object {
    pub address: usize,
    pub class: Arc<[u8]>,
}

thread_local! {
    /// Objects that no container holds any longer. Only their class can release them, so Lua collects them from here.
    pub static ORPHANS: RefCell<Vec<(usize, Arc<[u8]>)>> = const { RefCell::new(Vec::new()) };
}

impl Drop for Object {
    fn drop(&mut self) {
        // A thread that is ending has no Lua state left to do it.
        let _ = ORPHANS.try_with(|orphans| orphans.borrow_mut().push((self.address, self.class.clone())));
    }
}

impl Element {
    /// What makes two keys the same: the value of a plain one, and the identity of any other.
    fn identity(&self) -> (u8, u64, &[u8]) {
        match self {
            Self::Nil => (0, 0, &[]),
            Self::Boolean(value) => (1, u64::from(*value), &[]),
            // The sum turns -0 into 0.
            Self::Number(value) => (2, (value + 0.0).to_bits(), &[]),
            Self::String(bytes) => (3, 0, bytes),
            Self::Container(container) => (4, Arc::as_ptr(container).addr() as u64, &[]),
            Self::Object(object) => (5, object.address as u64, &[]),
        }
    }
}

impl PartialEq for Element {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Element {}

impl Hash for Element {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
