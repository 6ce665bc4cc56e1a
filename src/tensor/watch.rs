//! One count of the changes to watched tensors and storages. While it stands still, none of them needs a look.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

static CHANGES: AtomicU64 = AtomicU64::new(0);

pub fn watched_changes() -> u64 {
    CHANGES.load(Ordering::SeqCst)
}

/// Part of an object, and used under its lock. Once started, it counts the object's next change, or its end.
#[derive(Default)]
pub(super) struct Watch(AtomicBool);

impl Watch {
    pub fn start(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_on(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn note_change(&self) {
        if self.is_on() {
            self.0.store(false, Ordering::Relaxed);
            CHANGES.fetch_add(1, Ordering::SeqCst);
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.note_change();
    }
}
