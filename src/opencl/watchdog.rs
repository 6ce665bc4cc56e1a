//! Cuts a long launch into pieces, since a display driver resets a GPU that stays on one command for two seconds.
//!
//! A piece is a range of the launch's work-groups, which compute what they would have in any case.

use std::ops::Range;
use std::time::Instant;

use super::info::{DeviceInfo, DeviceKind};
use crate::environment::setting;
use crate::error::{Result, invalid};

/// It leaves room for a kernel that is several times slower on one shape than it was on another.
const LAUNCH_SECONDS: f64 = 0.25;

pub struct Watchdog {
    launch_seconds: f64,
    compute_units: usize,
}

impl Watchdog {
    pub fn new(info: &DeviceInfo) -> Result<Self> {
        let launch_seconds = match setting("CLTORCH_LAUNCH_SECONDS") {
            Some(text) => (text.to_string_lossy().trim().parse().ok().filter(|&seconds: &f64| seconds > 0.0))
                .ok_or_else(|| invalid!("CLTORCH_LAUNCH_SECONDS must be a positive number, not {text:?}"))?,
            None if info.kind == DeviceKind::Cpu || info.lacks_watchdog => f64::INFINITY,
            None => LAUNCH_SECONDS,
        };
        Ok(Self { launch_seconds, compute_units: info.compute_units })
    }

    /// `work` is in multiply-adds, and `rate` is how many the kernel does in a second.
    pub fn allows(&self, work: f64, rate: f64) -> bool {
        work <= self.launch_seconds * rate
    }

    /// Has `run` launch each range of work-groups and wait for it. The time of each sets `rate` for the next.
    pub fn run_in_pieces(
        &self,
        groups: usize,
        work: f64,
        rate: &mut f64,
        mut run: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (group_work, mut first) = (work / groups as f64, 0);
        while first < groups {
            let (count, start) = (self.piece(groups - first, group_work, *rate), Instant::now());
            run(first..first + count)?;
            *rate = count as f64 * group_work / start.elapsed().as_secs_f64().max(1e-6);
            first += count;
        }
        Ok(())
    }

    /// How many of the remaining groups go next: an even share, and as many for each compute unit.
    fn piece(&self, groups: usize, group_work: f64, rate: f64) -> usize {
        let pieces = (groups as f64 * group_work / (self.launch_seconds * rate)).ceil().max(1.0);
        groups.div_ceil(pieces as usize).next_multiple_of(self.compute_units).min(groups)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_last_about_as_long_as_is_allowed_and_fill_the_device() {
        let watchdog = Watchdog { launch_seconds: 0.25, compute_units: 24 };
        // 120 billion multiply-adds in 6,000 groups: 1.2 s at the first rate.
        for (rate, expected) in [(1e11, 1200), (3e11, 3000), (1e12, 6000), (1e6, 24)] {
            assert_eq!(watchdog.piece(6000, 2e7, rate), expected, "at {rate}");
        }
        assert_eq!(watchdog.piece(5, 2e7, 1e6), 5);
    }
}
