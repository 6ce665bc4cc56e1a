//! Copies between places.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::device;
use super::memory::allocation;
use super::mirror::{self, MIRRORED_ELEMENTS};
use crate::cpu;
use crate::error::{Result, ensure};
use crate::schedule::Task;
use crate::tensor::{Layout, Place, View, zeroed};

/// Copies in row-major order, between any types, shapes and places.
pub fn copy(to: &View, from: &View) -> Result<()> {
    if to.place() == from.place() {
        return to.assign(from);
    }
    check_count(to, from.len())?;
    upload(to, download(from)?)
}

fn check_count(to: &View, count: usize) -> Result<()> {
    ensure!(
        to.len() == count,
        "inconsistent tensor size: cannot copy {count} elements into a tensor of size {}",
        to.shape()
    );
    Ok(())
}

/// Sets the elements of a view anywhere, in row-major order, without waiting.
pub fn upload(to: &View, values: Vec<f32>) -> Result<()> {
    check_count(to, values.len())?;
    if to.is_empty() {
        return Ok(());
    }
    if to.place() == Place::Host {
        return cpu::write(to, &values);
    }
    let dense = if to.is_contiguous() { to.clone() } else { to.scratch(to.sizes())? };
    let device = device(to.place())?;
    // A map just before would only be overwritten.
    device.retract(|map| map.out.is(&dense));
    device.record(Task::Upload(dense.clone(), values));
    to.assign(dense)
}

/// The elements of a view anywhere, in row-major order. It waits for the device unless the values are mirrored.
pub fn download(from: &View) -> Result<Vec<f32>> {
    if from.is_empty() {
        return Ok(Vec::new());
    }
    if from.place() == Place::Host {
        return cpu::read(from);
    }
    let mut values = zeroed(from.len())?;
    if from.block().len <= MIRRORED_ELEMENTS {
        let whole = whole_block(from)?;
        values.iter_mut().zip(cpu::offsets(from)).for_each(|(value, index)| *value = whole[index]);
    } else {
        let (device, dense) = (device(from.place())?, from.contiguous()?);
        device.submit_all().read(device, Some((&dense, dense.offset(), &mut values)))?;
    }
    Ok(values)
}

/// All the values of a small block.
fn whole_block(view: &View) -> Result<Arc<[f32]>> {
    if let Some(values) = mirror::current(view).filter(|_| !allocation(view).is_lost.load(Ordering::Relaxed)) {
        return Ok(values);
    }
    let (device, version, mut values) = (device(view.place())?, mirror::version(view), vec![0.0; view.block().len]);
    device.submit_all().read(device, Some((view, 0, &mut values)))?;
    let values: Arc<[f32]> = values.into();
    mirror::remember(view, version, values.clone());
    Ok(values)
}

impl View {
    /// Whether the host already knows every element of this device view, and `holds` accepts each.
    pub fn is_known_to(&self, holds: impl Fn(f32) -> bool) -> bool {
        let known = (self.place() != Place::Host && !self.is_empty()).then(|| mirror::current(self)).flatten();
        known.is_some_and(|values| cpu::offsets(self).all(|index| holds(values[index])))
    }

    /// The first element, wherever it is.
    pub fn first(&self) -> Result<f64> {
        ensure!(!self.is_empty(), "the tensor is empty");
        if self.place() == Place::Host {
            return Ok(cpu::Cells::of(self)?.get(self.offset()));
        }
        Ok(download(&self.with(Layout::dense(&[1], self.offset())?)?)?[0].into())
    }
}
