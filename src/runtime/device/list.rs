//! The open devices, and which of them is current on each thread.

use std::cell::Cell;
use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::error::{Result, ensure, invalid};
use crate::opencl;
use crate::runtime::device::Device;
use crate::runtime::executor::{Context, compiling_thread};
use crate::runtime::state::settings::Settings;
use crate::tensor::Place;

const MOST_DEVICES: usize = 128;
static DEVICES: [OnceLock<&'static Device>; MOST_DEVICES] = [const { OnceLock::new() }; MOST_DEVICES];

thread_local! {
    static CURRENT: Cell<Option<usize>> = const { Cell::new(None) };
    static SETTLE: SettleAtExit = const { SettleAtExit };
}

pub fn device(place: Place) -> Result<&'static Device> {
    let Place::Device(index) = place else { return Err(invalid!("expected a ClTensor, not a tensor on the host")) };
    opencl::check_not_forked()?;
    match DEVICES.get(index).and_then(OnceLock::get) {
        Some(device) => Ok(device),
        None => open(index),
    }
}

/// A child of `fork` has none.
pub fn open_devices() -> impl Iterator<Item = &'static Device> {
    DEVICES.iter().filter_map(|slot| slot.get().copied()).filter(|_| !opencl::is_forked())
}

/// Where new tensors go. The error says why there is no device.
pub fn current_device() -> Result<usize> {
    if CURRENT.get().is_none() {
        set_current_device(opencl::default_device()?)?;
    }
    Ok(CURRENT.get().unwrap_or_default())
}

pub fn set_current_device(index: usize) -> Result<()> {
    check_exists(index)?;
    SETTLE.with(|_| CURRENT.set(Some(index)));
    Ok(())
}

fn check_exists(index: usize) -> Result<()> {
    opencl::info(index)?;
    ensure!(index < MOST_DEVICES, "only the first {MOST_DEVICES} devices can be used");
    Ok(())
}

#[cold]
fn open(index: usize) -> Result<&'static Device> {
    open_with(index, Settings::from_environment()?, index)
}

/// Opens the driver's device `index` as `Place::Device(slot)`.
pub(in crate::runtime) fn open_with(index: usize, settings: Settings, slot: usize) -> Result<&'static Device> {
    static OPENING: Mutex<()> = Mutex::new(());
    check_exists(index)?;
    let _one_at_a_time = OPENING.lock();
    if let Some(device) = DEVICES[slot].get() {
        return Ok(device);
    }
    let device = Device::new(Context::new(slot, opencl::Device::open(index)?, settings))?;
    SETTLE.with(|_| Ok(*DEVICES[slot].get_or_init(|| Box::leak(Box::new(device)))))
}

/// A driver that is still compiling or running while the process takes its libraries down crashes. A thread's
/// destructors run before that, even after `os.exit`, so this is where background work is waited for.
struct SettleAtExit;

impl Drop for SettleAtExit {
    fn drop(&mut self) {
        // Windows has already ended the other threads by now.
        if cfg!(windows) || opencl::is_forked() {
            return;
        }
        // On a fresh thread, since the driver's own thread-local state may be gone from this one.
        let settling = compiling_thread("cltorch settle").spawn(|| open_devices().for_each(Device::settle));
        let _ = settling.map(|thread| thread.join());
    }
}
