//! Where the library's own objects live.
//!
//! A call follows pointers from a tensor to its storage and block, and what it queues is freed by another thread. The
//! system's allocator is slow at that and scatters the objects, so small ones come from mimalloc. So do small tensors,
//! whose pages the system would give up after each collection and fault in again. Large arrays stay with the
//! system, which refuses a size that the machine cannot back, and takes freed ones back at once.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const LARGEST_OBJECT: usize = 256 << 10;

struct BySize;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

// SAFETY: every call goes to a sound allocator under the caller's own promises. Memory is freed with the size that it
// was asked for with, and so by the allocator that gave it.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { if layout.size() <= LARGEST_OBJECT { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe {
            if layout.size() <= LARGEST_OBJECT { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe {
            if layout.size() <= LARGEST_OBJECT {
                MiMalloc.dealloc(start, layout)
            } else {
                System.dealloc(start, layout)
            }
        }
    }
}
