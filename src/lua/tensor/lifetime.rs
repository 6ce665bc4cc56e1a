//! `retain` and `free`. With them and `torch.pushudata`, the threads package passes an object to another Lua state.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::error::Result;
use crate::lua::binding::Registry;
use crate::lua::binding::Scope::{Method, Storage};
use crate::tensor::Layout;

pub fn register(registry: &mut Registry) {
    registry.add(Method, "retain", "tensor", |call| retain(call.tensor(0), &call.tensor(0).retained));
    registry.add(Storage, "retain", "storage", |call| retain(call.storage(0), &call.storage(0).retained));

    // With nothing retained, Torch would leave a dangling object. Ours gives up its memory and stays valid.
    registry.add(Method, "free", "tensor", |call| {
        if !let_go(call.tensor(0), &call.tensor(0).retained) {
            call.tensor(0).set(None, Layout::default());
        }
        Ok(())
    });
    registry.add(Storage, "free", "storage", |call| {
        let storage = call.storage(0);
        if let_go(storage, &storage.retained) || !storage.is_resizable() { Ok(()) } else { storage.resize(0) }
    });
}

fn retain<T>(object: &Arc<T>, retained: &AtomicU32) -> Result<()> {
    std::mem::forget(object.clone());
    retained.fetch_add(1, Ordering::Release);
    Ok(())
}

/// Undoes a `retain`, if there is one to undo.
fn let_go<T>(object: &Arc<T>, retained: &AtomicU32) -> bool {
    let was_retained =
        retained.fetch_update(Ordering::Acquire, Ordering::Acquire, |count| count.checked_sub(1)).is_ok();
    if was_retained {
        // SAFETY: `retain` leaked one reference for each count. As in Torch, a program that has handed that reference
        // to `torch.pushudata` must not also free it.
        unsafe { Arc::decrement_strong_count(Arc::as_ptr(object)) };
    }
    was_retained
}
