//! Copies between places. Bytes move as they are, a piece at a time, and the host converts them.

use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::thread;

use parking_lot::Mutex;

use crate::cpu::{self, Cells, Cursor};
use crate::error::{Result, ensure};
use crate::runtime::device::Device;
use crate::runtime::device::list::device;
use crate::runtime::device::memory::{scratch, transfer_buffer};
use crate::runtime::device::queue::this_thread;
use crate::runtime::state::allocation::allocation;
use crate::runtime::state::capture;
use crate::runtime::state::mirror::{self, MIRRORED_ELEMENTS};
use crate::runtime::state::stats::{Counter, tally};
use crate::schedule::Operation;
use crate::tensor::{DType, Element, Layout, Place, View, zeroed};

/// A copy of any size takes no more host memory than a backlog of such pieces.
const PIECE_BYTES: usize = crate::opencl::PINNED_BYTES;

/// Copies in row-major order, between any types, shapes and places. Only a copy from a device waits for it.
pub fn copy(to: &View, from: &View) -> Result<()> {
    if to.place() == from.place() {
        return to.assign(from);
    }
    check_count(to, from.len())?;
    if to.is_empty() {
        return Ok(());
    }
    if to.place() == Place::Host {
        return receive(from, &mut Cursor::new(to)?);
    }
    if from.place() == Place::Host {
        let mut source = Cursor::new(from)?;
        return send(to, |_, piece| {
            match source.in_place(piece.len(), piece.dtype()) {
                // SAFETY: the piece is a new buffer, and nothing writes to a tensor while it is being copied.
                Some(values) => unsafe { copy_on_several_cores(piece.bytes_mut(), values.bytes()) },
                None => source.read(piece),
            }
            Ok(())
        });
    }
    let from = from.contiguous()?.reshape(&[from.len()])?;
    send(to, |start, piece| receive(&from.narrow(0, start, piece.len())?, &mut Cursor::over(piece)))
}

/// One core cannot copy as fast as a card's bus, so this many share the work.
fn copying_threads(bytes: usize, least_share: usize) -> usize {
    static SPARE_CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(0, usize::from) / 2);
    (bytes / least_share).min(*SPARE_CORES).max(1)
}

fn share_out<T>(threads: usize, parts: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    let parts = Mutex::new(parts);
    let take_parts = || std::iter::from_fn(|| parts.lock().next()).for_each(&work);
    thread::scope(|scope| {
        // What a thread that cannot be started would have done is left to the others.
        (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, take_parts)));
        take_parts();
    });
}

fn copy_on_several_cores(to: &mut [u8], from: &[u8]) {
    let threads = copying_threads(from.len(), 1 << 20);
    if threads == 1 {
        return to.copy_from_slice(from);
    }
    let share = from.len().div_ceil(threads);
    share_out(threads, to.chunks_mut(share).zip(from.chunks(share)), |(to, from)| to.copy_from_slice(from));
}

/// Each thread in turn has a piece sent to pinned memory, and copies it on while the others have theirs sent.
fn read_on_several_cores(device: &'static Device, threads: usize, view: &View, to: &mut [u8]) -> Result<()> {
    let read_piece = |piece: View, to: &mut [u8]| {
        // SAFETY: the elements are used only once the driver has written them all.
        let buffer = unsafe { transfer_buffer(device, piece.dtype(), piece.len()) }?;
        read(device, &piece, Cells::of(&buffer)?)?;
        // SAFETY: no other thread has the buffer.
        to.copy_from_slice(unsafe { Cells::of(&buffer)?.bytes() });
        Ok(())
    };
    let outcome = Mutex::new(Ok(()));
    share_out(threads, pieces(view).zip(to.chunks_mut(PIECE_BYTES)), |(piece, to)| {
        if let Err(error) = piece.and_then(|piece| read_piece(piece, to)) {
            let mut outcome = outcome.lock();
            *outcome = outcome.clone().and(Err(error));
        }
    });
    outcome.into_inner()
}

fn check_count(to: &View, count: usize) -> Result<()> {
    ensure!(
        to.len() == count,
        "inconsistent tensor size: cannot copy {count} elements into a tensor of size {}",
        to.shape()
    );
    Ok(())
}

/// Of a contiguous view.
fn pieces(view: &View) -> impl Iterator<Item = Result<View>> {
    let most = PIECE_BYTES / view.dtype().bytes();
    let piece = move |start: usize| view.with(Layout::dense(&[most.min(view.len() - start)], view.offset() + start)?);
    (0..view.len()).step_by(most).map(piece)
}

/// Sets the elements of a device's view. `fill` must set all of each piece, and is told the position of its first.
pub fn send(to: &View, mut fill: impl FnMut(usize, Cells) -> Result<()>) -> Result<()> {
    let device = device(to.place())?;
    let dense = if to.is_contiguous() { to.clone() } else { to.scratch(to.sizes())? };
    for piece in pieces(&dense) {
        let piece = piece?;
        // SAFETY: `fill` writes every element before the buffer goes anywhere else.
        let from = unsafe { transfer_buffer(device, piece.dtype(), piece.len()) }?;
        fill(piece.offset() - dense.offset(), Cells::of(&from)?)?;
        device.enqueue(Operation::Upload { to: piece, from });
    }
    to.assign(dense)
}

/// Writes the elements of a device's view through `to`. It waits for the device unless the values are mirrored.
fn receive(from: &View, to: &mut Cursor) -> Result<()> {
    let device = device(from.place())?;
    capture::give_up();
    if from.block().len <= MIRRORED_ELEMENTS {
        to.copy_from(&mut Cursor::new(&mirrored(from)?)?, from.len());
        return Ok(());
    }
    let dense = from.contiguous()?;
    if let Some(destination) = to.in_place(dense.len(), dense.dtype()) {
        let (info, bytes) = (device.driver.info(), dense.len() * dense.dtype().bytes());
        let threads = if info.integrated { 1 } else { copying_threads(bytes, 2 * PIECE_BYTES) };
        if threads == 1 {
            return read(device, &dense, destination);
        }
        // The first element comes alone, so that an error of earlier work leaves the destination as it was.
        dense.first()?;
        // SAFETY: nothing else uses a tensor while it is being copied to.
        return read_on_several_cores(device, threads, &dense, unsafe { destination.bytes_mut() });
    }
    pieces(&dense).try_for_each(|piece| {
        let piece = piece?;
        // SAFETY: the elements are used only once the driver has written them all.
        let buffer = unsafe { transfer_buffer(device, piece.dtype(), piece.len()) }?;
        read(device, &piece, Cells::of(&buffer)?)?;
        to.write(Cells::of(&buffer)?);
        Ok(())
    })
}

/// Copies the bytes of a contiguous view to as many on the host. It waits for little more than what writes them.
fn read(device: &'static Device, view: &View, to: Cells) -> Result<()> {
    let read_early = || {
        let (buffer, offset) = (&allocation(view).buffer, view.offset() * view.dtype().bytes());
        // SAFETY: this thread does nothing else until the read has ended, and other threads order their own accesses
        // to a tensor that they share.
        let has_read = device.driver.read_early(mirror::version(view), buffer, offset, unsafe { to.bytes_mut() });
        has_read.then(|| tally(Counter::Readbacks))
    };
    if read_early().is_some() {
        return Ok(());
    }
    // Submitting may place the milestone that is needed.
    let mut executor = device.submit_all();
    if read_early().is_some() {
        let _ = device.driver.flush();
        return Ok(());
    }
    executor.read(device, this_thread(), Some((view, to)))
}

/// The same elements in a host copy of a small block.
fn mirrored(view: &View) -> Result<View> {
    let device = device(view.place())?;
    if let Some(copy) = mirror::current(view).filter(|_| !allocation(view).is_lost.load(Ordering::Relaxed)) {
        return Ok(copy);
    }
    let (version, whole) = (mirror::version(view), view.with(Layout::dense(&[view.block().len], 0)?)?);
    // SAFETY: the elements are used only once the driver has written them all.
    let copy = unsafe { transfer_buffer(device, view.dtype(), whole.len()) }?;
    read(device, &whole, Cells::of(&copy)?)?;
    mirror::remember(view, version, &copy);
    copy.with(view.layout().clone())
}

/// Sets the elements of a view anywhere, in row-major order, without waiting.
pub fn upload<V: Element>(to: &View, mut values: Vec<V>) -> Result<()> {
    check_count(to, values.len())?;
    if to.is_empty() || to.place() == Place::Host {
        return cpu::write(to, values);
    }
    send(to, |start, piece| {
        piece.copy_from(Cells::over(&mut values[start..]));
        Ok(())
    })
}

/// The elements of a view anywhere, in row-major order.
pub fn download<V: Element>(from: &View) -> Result<Vec<V>> {
    if from.is_empty() || from.place() == Place::Host {
        return if from.is_empty() { Ok(Vec::new()) } else { cpu::read(from) };
    }
    let mut values = zeroed(from.len())?;
    receive(from, &mut Cursor::over(Cells::over(&mut values))).map(|()| values)
}

impl View {
    /// Whether the host knows every element without waiting for a device, and `holds` accepts each. A capture must
    /// serve for any values on the device, so during one they count as unknown.
    pub fn is_known_to(&self, holds: impl Fn(f64) -> bool) -> bool {
        if capture::is_on() && self.place() != Place::Host {
            return false;
        }
        let known =
            if self.place() == Place::Host || self.is_empty() { Some(self.clone()) } else { mirror::current(self) };
        known.is_some_and(|known| {
            Cells::of(&known).is_ok_and(|cells| cpu::offsets(&known).all(|at| holds(cells.get(at))))
        })
    }

    /// The first element, wherever it is.
    pub fn first(&self) -> Result<f64> {
        ensure!(!self.is_empty(), "the tensor is empty");
        if self.place() == Place::Host {
            return Ok(Cells::of(self)?.get(self.offset()));
        }
        let mut value = [0.0];
        receive(&self.with(Layout::dense(&[1], self.offset())?)?, &mut Cursor::over(Cells::over(&mut value)))?;
        Ok(value[0])
    }

    /// The view itself if it has this type and place, and otherwise a copy that has. Repeats stay repeats.
    pub fn moved(&self, dtype: DType, place: Place) -> Result<View> {
        if self.dtype() == dtype && self.place() == place {
            return Ok(self.clone());
        }
        let once = self.without_repeats()?;
        let moved = scratch(dtype, place, once.sizes())?;
        copy(&moved, &once)?;
        if once.len() == self.len() { Ok(moved) } else { moved.expand(self.sizes()) }
    }

    /// As [`Self::moved`], in the same place.
    pub fn converted(&self, dtype: DType) -> Result<View> {
        self.moved(dtype, self.place())
    }
}
