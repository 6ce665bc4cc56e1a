//! How an element passes between Lua and a container. lua/companions/tds/native.lua declares the same struct.

use std::sync::Arc;

use super::element::{Container, Element, Object};

const NIL: i32 = 0;
const BOOLEAN: i32 = 1;
const NUMBER: i32 = 2;
const STRING: i32 = 3;
const VEC: i32 = 4;
const HASH: i32 = 5;
const COUNTER: i32 = 6;
const OBJECT: i32 = 7;

#[repr(C)]
pub struct Slot {
    kind: i32,
    number: f64,
    /// A string, or the name of an object's class.
    text: *const u8,
    length: usize,
    address: usize,
    /// Keeps what was last given to Lua alive, whatever another thread does to its container. Lua leaves it alone.
    held: Element,
}

impl Slot {
    pub fn empty() -> Self {
        Self { kind: NIL, number: 0.0, text: std::ptr::null(), length: 0, address: 0, held: Element::Nil }
    }

    /// Takes over the reference to an object that Lua has retained for it.
    ///
    /// # Safety
    /// The text and the address must be those of live values of the slot's kind.
    pub unsafe fn read(&self) -> Element {
        // SAFETY: by this function's contract; a container's address is that of an `Arc`'s contents.
        unsafe {
            let text = || Arc::from(std::slice::from_raw_parts(self.text, self.length));
            match self.kind {
                BOOLEAN => Element::Boolean(self.number != 0.0),
                NUMBER => Element::Number(self.number),
                STRING => Element::String(text()),
                VEC | HASH | COUNTER => {
                    Arc::increment_strong_count(self.address as *const Container);
                    Element::Container(Arc::from_raw(self.address as *const Container))
                }
                OBJECT => Element::Object(Arc::new(Object { address: self.address, class: text() })),
                _ => Element::Nil,
            }
        }
    }

    pub fn write(&mut self, element: Element) {
        let mut text: &[u8] = &[];
        (self.kind, self.number, self.address) = match &element {
            Element::Nil => (NIL, 0.0, 0),
            Element::Boolean(value) => (BOOLEAN, f64::from(*value), 0),
            Element::Number(value) => (NUMBER, *value, 0),
            Element::String(bytes) => {
                text = bytes;
                (STRING, 0.0, 0)
            }
            Element::Container(container) => {
                let kind = match **container {
                    Container::Vec(_) => VEC,
                    Container::Hash(_) => HASH,
                    Container::Counter(_) => COUNTER,
                };
                (kind, 0.0, Arc::as_ptr(container) as usize)
            }
            Element::Object(object) => {
                text = &object.class;
                (OBJECT, 0.0, object.address)
            }
        };
        (self.text, self.length) = (text.as_ptr(), text.len());
        self.held = element;
    }

    /// Gives Lua the reference to an object, to release.
    pub fn write_orphan(&mut self, address: usize, class: Arc<[u8]>) {
        self.write(Element::String(class));
        self.address = address;
    }
}
