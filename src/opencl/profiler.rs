//! Measures what the devices and the driver spend time on, when asked to. One profile serves the whole process.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde_json::json;
use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// The timeline keeps the latest spans.
const MOST_SPANS: usize = 500_000;
/// Further names are counted together.
const MOST_NAMES: usize = 4096;

#[derive(Clone, Copy)]
pub enum Switch {
    /// Time each command on the device, and keep a timeline.
    Profiling = 1,
    /// Time the host's calls to the driver.
    Timing = 2,
    /// Count those calls by kernel, and not by kind alone.
    DetailedTiming = 4,
    /// Print each allocation and each copy between host and device.
    Trace = 8,
    /// Wait for each kernel.
    Finish = 16,
}

static SWITCHES: AtomicU8 = AtomicU8::new(0);

impl Switch {
    pub fn set(self, on: bool) {
        LazyLock::force(&ORIGIN);
        if on {
            SWITCHES.fetch_or(self as u8, Ordering::Relaxed);
        } else {
            SWITCHES.fetch_and(!(self as u8), Ordering::Relaxed);
        }
    }

    pub fn is_on(self) -> bool {
        SWITCHES.load(Ordering::Relaxed) & self as u8 != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Track {
    Host,
    /// Builds, which go on beside the host's other calls.
    Compiler,
    Device(usize),
}

impl Track {
    fn title(self) -> String {
        match self {
            Self::Host => "host".into(),
            Self::Compiler => "compiler".into(),
            Self::Device(index) => {
                format!("device {}: {}", index + 1, super::info(index).map_or("", |info| &info.name))
            }
        }
    }
}

#[derive(Clone)]
pub struct Total {
    pub track: Track,
    pub name: Arc<str>,
    pub calls: u64,
    pub time: Duration,
}

struct Span {
    track: Track,
    name: Arc<str>,
    start: Duration,
    time: Duration,
}

#[derive(Default)]
struct Profile {
    totals: FxHashMap<(Track, Arc<str>), Total>,
    timeline: VecDeque<Span>,
}

static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
static PROFILE: LazyLock<Mutex<Profile>> = LazyLock::new(Mutex::default);

/// The timeline's clock.
pub(super) fn now() -> Duration {
    ORIGIN.elapsed()
}

impl Profile {
    /// Gives the name's shared copy.
    fn count(&mut self, track: Track, name: &str, time: Duration) -> Arc<str> {
        let mut key = (track, Arc::from(name));
        if self.totals.len() >= MOST_NAMES && !self.totals.contains_key(&key) {
            key.1 = "others".into();
        }
        let first = |key: &(Track, Arc<str>)| Total { track, name: key.1.clone(), calls: 0, time: Duration::ZERO };
        let total = self.totals.entry(key).or_insert_with_key(first);
        total.calls += 1;
        total.time += time;
        total.name.clone()
    }

    fn place(&mut self, span: Span) {
        if self.timeline.len() == MOST_SPANS {
            self.timeline.pop_front();
        }
        self.timeline.push_back(span);
    }
}

pub(super) fn add_command(device: usize, name: &str, start: Duration, time: Duration) {
    let (mut profile, track) = (PROFILE.lock(), Track::Device(device));
    let name = profile.count(track, name, time);
    profile.place(Span { track, name, start, time });
}

/// Runs a call to the driver, and notes its time if that is wanted. `detail` names its kernel, or is empty.
#[inline]
pub(super) fn timed<T>(track: Track, kind: &str, detail: &str, call: impl FnOnce() -> T) -> T {
    if !Switch::Timing.is_on() && !Switch::Profiling.is_on() {
        return call();
    }
    let start = now();
    let result = call();
    add_call(track, kind, detail, start, now() - start);
    result
}

fn add_call(track: Track, kind: &str, detail: &str, start: Duration, time: Duration) {
    let name = format!("{kind} {detail}");
    let mut profile = PROFILE.lock();
    if Switch::Timing.is_on() {
        profile.count(track, if Switch::DetailedTiming.is_on() { name.trim_end() } else { kind }, time);
    }
    if Switch::Profiling.is_on() {
        profile.place(Span { track, name: name.trim_end().into(), start, time });
    }
}

pub(super) fn trace(device: usize, action: &str, bytes: usize) {
    if Switch::Trace.is_on() {
        let line = format!("cltorch: device {}: {action} {bytes} bytes\0", device + 1);
        // Through C, whose buffer Lua's `print` uses too, so that the lines keep their order in a file.
        // SAFETY: the text ends in a zero.
        unsafe { libc::puts(line.as_ptr().cast()) };
    }
}

/// Removes the totals of the devices, or else of the host, and gives them longest first.
pub fn take_totals(of_devices: bool) -> Vec<Total> {
    let mut profile = PROFILE.lock();
    let wanted = profile.totals.extract_if(|(track, _), _| matches!(track, Track::Device(_)) == of_devices);
    let mut totals: Vec<Total> = wanted.map(|(_, total)| total).collect();
    totals.sort_by(|a, b| b.time.cmp(&a.time).then_with(|| a.name.cmp(&b.name)));
    totals
}

/// Writes the timeline in the Trace Event format, which Perfetto opens, and then starts a new one. Gives its length.
pub fn export_timeline(mut out: impl Write) -> io::Result<usize> {
    let timeline = &mut PROFILE.lock().timeline;
    timeline.make_contiguous().sort_by_key(|span| (span.track, span.start));
    let process = json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "cltorch"}});
    write!(out, "{{\"traceEvents\": [\n{process}")?;
    // Spans that overlap, as those of several threads do, must lie on different rows.
    let mut rows: Vec<(Track, Duration)> = Vec::new();
    for &Span { track, ref name, start, time } in timeline.iter() {
        let row = rows.iter().position(|&(owner, end)| owner == track && end <= start).unwrap_or(rows.len());
        let tid = row + 2;
        if row == rows.len() {
            rows.push((track, start));
            let title = json!({"name": track.title()});
            write!(out, ",\n{}", json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": title}))?;
        }
        rows[row].1 = start + time;
        let [start, time] = [start, time].map(|duration| duration.as_nanos() as f64 / 1e3);
        write!(out, ",\n{}", json!({"ph": "X", "name": **name, "pid": 1, "tid": tid, "ts": start, "dur": time}))?;
    }
    writeln!(out, "\n]}}")?;
    out.flush()?;
    Ok(std::mem::take(timeline).len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_is_bounded_and_loses_no_time() {
        let mut profile = Profile::default();
        let (track, time) = (Track::Host, Duration::from_micros(1));
        for number in 0..2 * MOST_NAMES {
            profile.count(track, &number.to_string(), time);
        }
        assert_eq!(profile.totals.len(), MOST_NAMES + 1);
        assert_eq!(profile.totals.values().map(|total| total.time).sum::<Duration>(), time * 2 * MOST_NAMES as u32);

        let name: Arc<str> = "span".into();
        for number in 0..MOST_SPANS as u32 + 5 {
            profile.place(Span { track, name: name.clone(), start: time * number, time });
        }
        assert_eq!((profile.timeline.len(), profile.timeline[0].start), (MOST_SPANS, time * 5));
    }
}
