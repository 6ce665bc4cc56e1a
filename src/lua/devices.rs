//! The functions of the `cltorch` table that concern devices.

use super::binding::{Registry, Reply, Scope::Module};
use crate::opencl;
use crate::runtime::{self, Counter};

pub fn register(registry: &mut Registry) {
    registry.add(Module, "getDeviceCount", "", |_| Ok(opencl::devices().len()));
    registry.add(Module, "getDevice", "", |_| Ok(runtime::current_device()? + 1));
    registry.add(Module, "setDevice", "device:number", |call| runtime::set_current_device(call.index(0)?));
    for name in ["synchronize", "finish", "synchronizeAll"] {
        registry.add(Module, name, "", |_| runtime::open_devices().try_for_each(|device| device.synchronize()));
    }
    registry.add(Module, "stats", "", |_| {
        runtime::open_devices().for_each(|device| device.submit());
        let counters = [
            ("launches", Counter::Launches),
            ("uploads", Counter::Uploads),
            ("readbacks", Counter::Readbacks),
            ("compiled", Counter::Compiled),
        ];
        Ok(Reply::Record(counters.map(|(name, counter)| (name, runtime::count(counter).into())).into()))
    });
}
