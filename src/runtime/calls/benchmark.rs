//! While benchmarking is on, times the methods for each new shape of a convolution or large product, and keeps the
//! quickest. Each is tried on tensors of its own, with the layouts of the real ones.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::dispatch::run;
use super::staging::launch;
use crate::codegen::gemm::{MathMode, TileChoice};
use crate::codegen::method::{Method, is_benchmarking, shape_key, winners};
use crate::codegen::{GpuFamily, Launches, Lowering};
use crate::error::{Result, ensure};
use crate::op::{Contraction, Expr, Fold, Grid, Kernel, Measure, Operands, Operation, Pairing, Reduce};
use crate::runtime::device::Device;
use crate::runtime::device::memory::scratch;
use crate::runtime::state::{capture, tuning_file};
use crate::tensor::{Block, DType, Layout, Memory, Place, View};

/// Less work than this, in multiply-adds for each compute unit, takes no longer than its launch.
const LEAST_WORK_A_UNIT: f64 = (1 << 17) as f64;
/// A method whose estimate is this many times the least is not tried.
const MOST_ESTIMATE: f32 = 2.0;
/// A method that takes this many times the best so far gets fewer rounds.
const HOPELESS: f64 = 1.3;
/// A method must take at most this share of the estimated one's time to replace it, since timings vary.
const CLEAR_GAIN: f64 = 0.98;
const ROUNDS: usize = 3;
/// So many of the quickest are timed again at the end, with the estimated one. A device may speed up as it gets busy.
const FINALISTS: usize = 3;
const LEAST_ROUND: Duration = Duration::from_micros(400);
const MOST_CALLS: u32 = 32;
/// The builds of this many methods start ahead of their turn.
const BUILDS_AHEAD: usize = 24;

const USUAL_TIME_A_SHAPE: Duration = Duration::from_secs(2);
/// On NVIDIA's cards the estimates are good, and the driver builds one program at a time. So once a process has
/// searched for this long there, it tries only the methods whose programs it has built already.
const TIME_FOR_BUILDS_ON_NVIDIA: Duration = Duration::from_secs(3);

/// What the program has asked for. It lifts the limit on NVIDIA's cards too.
static TIME_A_SHAPE: Mutex<Option<Duration>> = Mutex::new(None);
/// The time that all searches have taken. Each holds the lock, so that they do not disturb one another's timings.
static SEARCHED: Mutex<Duration> = Mutex::new(Duration::ZERO);

/// After this long on one shape, no further method is tried. `None` stands for the usual limits.
pub fn set_time_a_shape(time: Option<Duration>) {
    *TIME_A_SHAPE.lock() = time;
}

/// Call this before a contraction is queued. It may wait for the device, and then raises what a read would.
pub(in crate::runtime) fn search_if_new(device: &'static Device, op: &Contraction) -> Result<()> {
    let least_work = LEAST_WORK_A_UNIT * device.profile.compute_units as f64;
    let is_light = matches!(op, Contraction::Gemm(_)) && op.multiply_adds() <= least_work
        || op.multiply_adds() <= least_work / 16.0;
    if !is_benchmarking() || op.product().is_none() || is_light {
        return Ok(());
    }
    // A network that was being replayed when benchmarking was turned on meets its shapes in a capture.
    capture::unnoted(|| search_unless_known(device, op))
}

fn search_unless_known(device: &'static Device, op: &Contraction) -> Result<()> {
    let key = shape_key(op, MathMode::current());
    let is_known = || winners(&device.profile).is_some_and(|winners| winners.contains_key(&key));
    if is_known() {
        return Ok(());
    }
    let mut searched = SEARCHED.lock();
    // Another process may have timed it meanwhile.
    tuning_file::load_methods(&device.profile);
    if !is_known() {
        device.synchronize()?;
        let (start, limits) = (Instant::now(), Limits::new(device, *searched));
        let winner = Search::new(device, op).and_then(|search| search.quickest(&limits)).unwrap_or_else(|error| {
            log::warn!("{} is not timed: {error}", describe(op));
            Method::Estimated
        });
        *searched += start.elapsed();
        tuning_file::save_method(&device.profile, key, winner);
    }
    Ok(())
}

struct Limits {
    /// No method is tried after this.
    deadline: Instant,
    /// Nor after this is one whose programs are not built yet.
    last_build: Instant,
}

impl Limits {
    fn new(device: &Device, searched: Duration) -> Self {
        let (now, asked) = (Instant::now(), *TIME_A_SHAPE.lock());
        let deadline = now + asked.unwrap_or(USUAL_TIME_A_SHAPE);
        let is_sparing = asked.is_none() && device.profile.family == GpuFamily::Nvidia;
        let last_build = if is_sparing { now + TIME_FOR_BUILDS_ON_NVIDIA.saturating_sub(searched) } else { deadline };
        Self { deadline, last_build }
    }
}

fn describe(op: &Contraction) -> String {
    match op {
        Contraction::Convolution(op) => {
            let (input, weight, output) = (op.input.shape(), op.weight.shape(), op.output.shape());
            format!("{:?} of {input} by {weight} to {output}", op.pass)
        }
        Contraction::Gemm(op) => format!("the product of {} by {}", op.a.shape(), op.b.shape()),
        Contraction::Reduce(_) => "a reduction".into(),
    }
}

/// The result comes first.
fn operands(op: &mut Contraction) -> Operands<'_> {
    match op {
        Contraction::Reduce(op) => op.operands(),
        Contraction::Gemm(op) => op.operands(),
        Contraction::Convolution(op) => op.operands(),
    }
}

struct Search {
    device: &'static Device,
    tiles: TileChoice,
    /// The contraction, on random tensors.
    op: Contraction,
    /// All the memory of its result.
    result: View,
}

impl Search {
    fn new(device: &'static Device, op: &Contraction) -> Result<Self> {
        let (mut op, mut blocks) = (op.clone(), Vec::new());
        for (key, (_, view)) in (0..).zip(operands(&mut op)) {
            let (start, span) = (view.offset() % 4, view.end() - view.offset());
            let block = scratch(view.dtype(), device.place(), &[start + span])?;
            block.assign(Expr::random(key) * 2.0 - 1.0)?;
            *view = block.with(view.starting_at(start))?;
            blocks.push(block);
        }
        let tiles = TileChoice::current(&device.profile).refusing(&device.tiles.refused());
        Ok(Self { device, tiles, op, result: blocks.swap_remove(0) })
    }

    fn lower(&self, method: Method, scratch: &mut dyn FnMut(DType, &[usize]) -> Result<View>) -> Result<Launches> {
        Lowering { profile: &self.device.profile, tiles: &self.tiles, scratch }.launches_by(method, &self.op)
    }

    /// The methods that differ from one another and may be quick, with launches that have no scratch memory. The
    /// estimated one is first, and the others follow in the order of their estimates.
    fn candidates(&self) -> Vec<(Method, Launches)> {
        let imagine = &mut |dtype: DType, sizes: &[usize]| {
            let layout = Layout::dense(sizes, 0)?;
            View::new(Block::new(dtype, Place::Host, layout.len(), Memory::None), layout)
        };
        let identity = |kernel: &Kernel| match kernel.grid {
            Grid::Divisible { count, .. } => (kernel.program.id, count),
            _ => (kernel.program.id, 0),
        };
        let mut seen = FxHashSet::<Vec<_>>::default();
        let lowered = Method::all(&self.device.profile)
            .filter(|method| method.may_take(&self.op, &self.device.profile))
            .filter_map(|method| Some((method, self.lower(method, imagine).ok()?)));
        let mut all: Vec<_> =
            lowered.filter(|(_, own)| seen.insert(own.kernels.iter().map(identity).collect())).collect();
        let least = all.iter().map(|(_, launches)| launches.time).fold(f32::MAX, f32::min);
        all.retain(|(method, launches)| *method == Method::Estimated || launches.time <= MOST_ESTIMATE * least);
        all.sort_by(|a, b| {
            (a.0 != Method::Estimated).cmp(&(b.0 != Method::Estimated)).then(a.1.time.total_cmp(&b.1.time))
        });
        all
    }

    fn kernels(&self, method: Method) -> Result<Vec<Kernel>> {
        Ok(self.lower(method, &mut |dtype, sizes| scratch(dtype, self.device.place(), sizes))?.kernels)
    }

    /// Runs the kernels so many times, and gives the seconds for each time.
    fn round(&self, kernels: &[Kernel], calls: u32) -> Result<f64> {
        let start = Instant::now();
        let launched = (0..calls).flat_map(|_| kernels).try_for_each(|kernel| launch(kernel.clone()));
        self.device.synchronize().and(launched)?;
        Ok(start.elapsed().as_secs_f64() / f64::from(calls))
    }

    fn seconds(&self, method: Method, best: f64) -> Result<f64> {
        let kernels = self.kernels(method)?;
        self.round(&kernels, 1)?;
        let once = self.round(&kernels, 1)?;
        let calls = ((LEAST_ROUND.as_secs_f64() / once) as u32).clamp(1, MOST_CALLS);
        let first = if calls > 1 { self.round(&kernels, calls)? } else { once };
        let rounds = if first.min(once) > HOPELESS * best { 2 } else { ROUNDS };
        (1..rounds).try_fold(first, |least, _| Ok(least.min(self.round(&kernels, calls)?)))
    }

    fn is_built(&self, launches: &Launches) -> bool {
        launches.kernels.iter().all(|kernel| self.device.builds.has_ended(kernel.program.key(kernel.signature())))
    }

    fn quickest(&self, limits: &Limits) -> Result<Method> {
        let (mut candidates, name) = (self.candidates(), describe(&self.op));
        let may_try = |method: &Method, launches: &Launches| {
            *method == Method::Estimated || Instant::now() < limits.last_build || self.is_built(launches)
        };
        candidates.retain(|(method, launches)| may_try(method, launches));
        let (mut timed, mut best) = (Vec::new(), f64::MAX);
        for (at, (method, launches)) in candidates.iter().enumerate() {
            if candidates.len() == 1 || Instant::now() > limits.deadline {
                break;
            }
            if !may_try(method, launches) {
                continue;
            }
            let ahead = candidates[at..].iter().take(BUILDS_AHEAD).filter(|(method, own)| may_try(method, own));
            for kernel in ahead.flat_map(|(_, launches)| &launches.kernels) {
                self.device.prepare(&kernel.program, kernel.signature());
            }
            match self.seconds(*method, best) {
                Ok(seconds) => {
                    log::info!("{name}: {method} takes {:.1} us, estimated {:.1}", 1e6 * seconds, 1e-3 * launches.time);
                    timed.push((*method, seconds));
                    best = best.min(seconds);
                }
                Err(error) => log::warn!("{name}: {method} is left out: {error}"),
            }
        }
        timed.sort_by(|a, b| a.1.total_cmp(&b.1));
        timed.truncate(FINALISTS);
        if timed.iter().any(|(method, _)| *method != Method::Estimated) {
            timed.retain(|(method, _)| *method != Method::Estimated);
            timed.push((Method::Estimated, f64::MAX));
            for (method, seconds) in &mut timed {
                *seconds = self.seconds(*method, f64::MAX)?;
                log::info!("{name}: {method} takes {:.1} us in the final round", 1e6 * *seconds);
                *seconds *= if *method == Method::Estimated { CLEAR_GAIN } else { 1.0 };
            }
            timed.sort_by(|a, b| a.1.total_cmp(&b.1));
        }
        let is_right = |method: &Method| {
            let checked = if *method == Method::Estimated { Ok(()) } else { self.check(*method) };
            checked.inspect_err(|error| log::warn!("{name}: {method} is left out: {error}")).is_ok()
        };
        Ok(timed.into_iter().map(|(method, _)| method).find(is_right).unwrap_or(Method::Estimated))
    }

    /// Fails unless a method gives what the estimated one does. This driver may never have built its kernels before.
    fn check(&self, method: Method) -> Result<()> {
        let compute = |method| self.result.fill(0.0).and_then(|()| self.round(&self.kernels(method)?, 1));
        compute(Method::Estimated)?;
        let expected = self.result.duplicate()?;
        compute(method)?;
        let squares = scratch(expected.dtype().widened(), expected.place(), &[1])?;
        let sum = || Reduce::new(Fold::Sum, &squares, &expected).map(|sum| sum.measured(Measure::Power(2.0)));
        let size = run(sum()?).and_then(|()| squares.first())?;
        let difference = run(sum()?.paired(Pairing::Minus, &self.result)?).and_then(|()| squares.first())?;
        let is_rough = expected.dtype() == DType::Half || MathMode::current() == MathMode::Tf32;
        let error = (difference / size.max(f64::MIN_POSITIVE)).sqrt();
        ensure!(error <= if is_rough { 3e-3 } else { 3e-5 }, "its results differ by {error:.1e}");
        Ok(())
    }
}
