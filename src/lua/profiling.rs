//! The switches and records of profiling; lua/cltorch/profiling.lua prints the tables.

use std::fs::File;
use std::io::BufWriter;

use super::binding::Scope::{Internal, Module};
use super::binding::{Registry, Reply};
use crate::error::{Result, invalid};
use crate::opencl::profiler::{self, Switch, Total, Track};
use crate::runtime;

/// The 2016 packages took numbers, and their manual showed booleans.
pub const SWITCH_FORMS: [&str; 2] = ["on:number", "on:bool"];

const SWITCHES: [(&str, Switch); 6] = [
    ("setProfiling", Switch::Profiling),
    ("setTiming", Switch::Timing),
    ("setEnableTiming", Switch::Timing),
    ("setDetailedTimings", Switch::DetailedTiming),
    ("setTrace", Switch::Trace),
    ("setAddFinish", Switch::Finish),
];

pub fn register(registry: &mut Registry) {
    for (name, switch) in SWITCHES {
        for form in SWITCH_FORMS {
            registry.add(Module, name, form, move |call| {
                // Calls that were queued before this one run as they would have then.
                submit();
                switch.set(call.flag(0));
                Ok(())
            });
        }
    }
    registry.add(Internal, "dumpProfiling", "", |_| synchronize().map(|()| rows(profiler::take_totals(true))));
    registry.add(Internal, "dumpTimings", "", |_| {
        submit();
        Ok(rows(profiler::take_totals(false)))
    });
    registry.add(Module, "saveTrace", "file:string", |call| {
        synchronize()?;
        let path = call.text(0).unwrap_or_default();
        let written = File::create(path).and_then(|file| profiler::export_timeline(BufWriter::new(file)));
        written.map_err(|error| invalid!("cannot write {path}: {error}"))
    });
}

fn submit() {
    runtime::open_devices().for_each(|device| device.submit());
}

fn synchronize() -> Result<()> {
    runtime::open_devices().try_for_each(|device| device.synchronize())
}

fn rows(totals: Vec<Total>) -> Reply {
    let row = |Total { track, name, calls, time }| {
        let device = if let Track::Device(index) = track { Some(index + 1) } else { None };
        Reply::Record(vec![
            ("name", Reply::Text(name.to_string())),
            ("device", device.into()),
            ("calls", calls.into()),
            ("seconds", time.as_secs_f64().into()),
        ])
    };
    totals.into_iter().map(row).collect()
}
