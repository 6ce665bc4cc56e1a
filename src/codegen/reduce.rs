//! Lowers reductions to kernels/reduce.cl.

use smallvec::SmallVec;

use super::{Launches, Lower, Lowering, Profile, Style, Target};
use crate::error::Result;
use crate::op::{Contraction, Family, Grid, Kernel, Measure, Reduce, Scalar, index_type};
use crate::tensor::{DType, Dims, View};

static REDUCE: Family = Family::new(
    "reduce",
    &[
        include_str!("../../kernels/map/no_epilogue.cl"),
        include_str!("../../kernels/lanes.cl"),
        include_str!("../../kernels/outliers.cl"),
        include_str!("../../kernels/reduce.cl"),
    ],
);

const RANK: usize = 3;
/// How many vectors a CPU's work-item takes at a time, and how many loads a GPU's has in flight.
const VECTORS: usize = 4;
const IN_FLIGHT: usize = 16;
/// With that many loads in flight, this many work-groups on each compute unit keep the memory busy.
const GROUPS_A_UNIT: usize = 3;
/// Neighbouring work-items read at least this many elements together.
const CACHE_LINE: usize = 32;
/// Some devices allow no more work-groups in a grid's second dimension.
const MOST_CHUNKS: usize = 65535;

/// Merged dimensions, innermost first: a size, and the strides of `x`, `y`, `out` and `positions`.
struct Space(SmallVec<[(usize, [usize; 4]); RANK]>);

impl Space {
    fn new(operands: [Option<&View>; 4], x: &View, chosen: impl Fn(usize) -> bool) -> Self {
        let mut space = Self(SmallVec::new());
        for dim in (0..x.rank()).rev().filter(|&dim| x.size(dim) > 1 && chosen(dim)) {
            let strides = operands.map(|view| view.map_or(0, |view| view.stride(dim + view.rank() - x.rank())));
            match space.0.last_mut() {
                Some((size, inner)) if inner.map(|stride| stride * *size) == strides => *size *= x.size(dim),
                _ => space.0.push((x.size(dim), strides)),
            }
        }
        space
    }

    fn dim(&self, dim: usize) -> (usize, [usize; 4]) {
        self.0.get(dim).copied().unwrap_or((1, [0; 4]))
    }

    fn words(&self) -> impl Iterator<Item = usize> {
        let strides = (0..4).flat_map(move |of| (0..RANK).map(move |dim| self.dim(dim).1[of]));
        (0..RANK).map(|dim| self.dim(dim).0).chain(strides)
    }
}

/// How the work is spread over the device.
struct Spread {
    /// Neighbours in memory belong to different results.
    across: bool,
    /// How many work-items share a result.
    width: usize,
    groups: usize,
    group_size: usize,
    /// How many of a result's elements one work-group folds.
    chunk: usize,
}

impl Spread {
    fn new(profile: &Profile, op: &Reduce, [kept, folded]: &[Space; 2]) -> Self {
        let (results, depth) = (op.out.len(), op.depth());
        let (row, [row_stride, ..]) = kept.dim(0);
        let across = row > 1 && (depth == 1 || row_stride < folded.dim(0).1[0]);
        if profile.style == Style::Cpu {
            let groups = results / row * if across { row.div_ceil(VECTORS * profile.lanes()) } else { row };
            // Short chunks keep float sums accurate, and the rows that neighbouring results share in the cache.
            return Self { across, width: 1, groups, group_size: 1, chunk: if across { 128 } else { 16384 } };
        }
        let group_size = profile.group_limit;
        let width = if across { group_size / results.next_power_of_two().min(32) } else { group_size };
        let mut width = width.min(depth.div_ceil(4).next_power_of_two()).max(1);
        // Once the device is full, more work-items only make more rounds of work-groups that each wait for a few loads.
        let fills_device = |width: usize| results * width >= profile.compute_units * group_size;
        while !across && width > CACHE_LINE && depth < 2 * IN_FLIGHT * width && fills_device(width / 2) {
            width /= 2;
        }
        let groups = results.div_ceil(group_size / width);
        let to_fill = (GROUPS_A_UNIT * profile.compute_units).div_ceil(groups);
        let chunk = depth.div_ceil(to_fill).clamp(64 * width, 4096 * width).next_multiple_of(IN_FLIGHT * width);
        Self { across, width, groups, group_size, chunk }
    }
}

/// One launch. Its results have the sizes of `op.out`, after a leading dimension if there are several chunks.
struct Pass<'a> {
    op: &'a Reduce,
    out: &'a View,
    positions: Option<&'a View>,
    /// The positions or the outliers that go with the elements of `x`, when those are partial results.
    inherited: Option<&'a View>,
}

impl<'a> Pass<'a> {
    fn whole(op: &'a Reduce, inherited: Option<&'a View>) -> Self {
        Self { op, out: &op.out, positions: op.positions.as_ref(), inherited }
    }

    fn y(&self) -> Option<&View> {
        self.inherited.or(self.op.y.as_ref().map(|(_, y)| y))
    }

    /// The kept and the folded dimensions.
    fn spaces(&self) -> [Space; 2] {
        let (op, x) = (self.op, &self.op.x);
        let kept = Space::new([Some(x), self.y(), Some(self.out), self.positions], x, |dim| !op.folds(dim));
        [kept, Space::new([Some(x), self.y(), None, None], x, |dim| op.folds(dim))]
    }

    fn kernel(&self, [kept, folded]: &[Space; 2], spread: &Spread) -> Kernel {
        let op = self.op;
        let parts = self.out.len() / op.out.len();
        let [alpha, beta] = if parts == 1 { Scalar::scales([op.alpha, op.beta]) } else { [1.0.into(), 0.0.into()] };
        let power = if let Measure::Power(power) = op.measure { Some(power) } else { None };
        let pairing = op.y.as_ref().map_or(0, |(pairing, _)| *pairing as usize + 1);
        let extent = [op.out.len(), op.depth(), spread.chunk, spread.across.into(), spread.width];
        let is_powered = power.is_some() && self.inherited.is_none();
        let flags = [is_powered, op.positions.is_some(), self.inherited.is_some()].map(usize::from);
        let counts = kept.words().chain(folded.words()).chain(extent).chain([op.fold as usize, pairing]).chain(flags);

        let grid = Grid::Groups { count: [spread.groups, parts, 1], size: spread.group_size };
        let program = REDUCE.with(&[
            ("VECTORS", VECTORS as i64),
            ("IN_FLIGHT", IN_FLIGHT as i64),
            ("OUTLIERS", op.has_outliers().into()),
            ("SQUARES", (op.has_outliers() && power == Some(2.0)).into()),
        ]);
        let kernel = Kernel::new(program, "reduce", grid).input(&op.x);
        let kernel = if self.inherited.is_some() { kernel.indices(self.inherited) } else { kernel.input(self.y()) };
        let kernel = if beta.value == 0.0 { kernel.output(self.out) } else { kernel.update(self.out) };
        let kernel = kernel.output_indices(self.positions).number(power.unwrap_or(1.0)).number(alpha).number(beta);
        kernel.words(counts.map(|count| count as u32))
    }
}

impl Lower for Reduce {
    fn lower(self, target: &dyn Target) -> Result<()> {
        let dtype = self.x.dtype();
        let has_kernel = self.out.dtype().arithmetic() == dtype.arithmetic()
            && self.y.as_ref().is_none_or(|(_, y)| y.dtype() == dtype)
            && self.positions.as_ref().is_none_or(|positions| matches!(positions.dtype(), DType::Float | DType::Long));
        if !has_kernel {
            return through_conversions(self, target);
        }
        // Most have too few dimensions to be ragged, and so are spared a look.
        if self.x.rank() > RANK && Pass::whole(&self, None).spaces().iter().any(|space| space.0.len() > RANK) {
            return through_matrices(&self, target);
        }
        target.contract(Contraction::Reduce(self))
    }
}

pub fn launches(op: &Reduce, lowering: &mut Lowering) -> Result<Launches> {
    let mut launches = Launches::default();
    add_passes(op, None, lowering, &mut launches.kernels)?;
    // A CPU's maps are quick only over runs of neighbours.
    let [_, folded] = Pass::whole(op, None).spaces();
    let (length, [stride, ..]) = folded.dim(0);
    let is_suited = lowering.profile.style == Style::Gpu || (stride == 1 && length >= 64);
    let needs_pow = matches!(op.measure, Measure::Power(power) if ![0.0, 1.0, 2.0].contains(&power));
    launches.kernels[0].takes_map = is_suited && !needs_pow;
    Ok(launches)
}

fn add_passes(op: &Reduce, inherited: Option<&View>, lowering: &mut Lowering, kernels: &mut Vec<Kernel>) -> Result<()> {
    let whole = Pass::whole(op, inherited);
    let spaces = whole.spaces();
    let mut spread = Spread::new(lowering.profile, op, &spaces);
    spread.chunk = spread.chunk.max(op.depth().div_ceil(MOST_CHUNKS));
    let parts = op.depth().div_ceil(spread.chunk);
    if parts == 1 {
        kernels.push(whole.kernel(&spaces, &spread));
        return Ok(());
    }

    let sizes: Dims = [parts].iter().chain(op.out.sizes()).copied().collect();
    let values = (lowering.scratch)(op.x.dtype().widened(), &sizes)?;
    let places = op.positions.as_ref().map(|positions| (lowering.scratch)(positions.dtype(), &sizes)).transpose()?;
    let first = Pass { op, out: &values, positions: places.as_ref(), inherited };
    let spaces = first.spaces();
    kernels.push(first.kernel(&spaces, &Spread { chunk: spread.chunk, ..Spread::new(lowering.profile, op, &spaces) }));

    let mut rest = Reduce::new(op.fold, &op.out.unsqueeze(0)?, &values)?.scaled(op.alpha, op.beta);
    rest.positions = op.positions.as_ref().map(|positions| positions.unsqueeze(0)).transpose()?;
    if op.has_outliers() {
        // The power is for joining the outliers. The partial sums are added as they are.
        rest.measure = op.measure;
    }
    add_passes(&rest, places.as_ref(), lowering, kernels)
}

/// Runs `stand_in`, and copies its results to those of `op`.
fn deliver(op: &Reduce, stand_in: Reduce, target: &dyn Target) -> Result<()> {
    let (out, positions) = (stand_in.out.clone(), stand_in.positions.clone());
    stand_in.lower(target)?;
    target.assign(&op.out, out.into())?;
    op.positions.iter().zip(positions).try_for_each(|(wanted, found)| target.assign(wanted, found.into()))
}

/// For operands of several types: works on copies in the widest arithmetic among them.
fn through_conversions(op: Reduce, target: &dyn Target) -> Result<()> {
    let y = op.y.as_ref().map_or(&op.x, |(_, y)| y);
    let arithmetic = op.x.dtype().arithmetic().max(y.dtype().arithmetic()).max(op.out.dtype().arithmetic());
    let keeps_inputs = op.x.dtype() == y.dtype() && op.x.dtype().arithmetic() == arithmetic;
    let input_type = if keeps_inputs { op.x.dtype() } else { arithmetic.dtype() };
    let converted = |view: &View, dtype: DType| {
        if view.dtype() == dtype {
            Ok(view.clone())
        } else {
            target.copy(&view.without_repeats()?, dtype)?.expand(view.sizes())
        }
    };
    let index_type = if op.has_outliers() { DType::Float } else { index_type(op.x.place(), op.depth()) };
    let stand_in = Reduce {
        out: converted(&op.out, arithmetic.dtype())?,
        x: converted(&op.x, input_type)?,
        y: op.y.as_ref().map(|(pairing, y)| converted(y, input_type).map(|y| (*pairing, y))).transpose()?,
        positions: op.positions.as_ref().map(|positions| target.scratch(index_type, positions.sizes())).transpose()?,
        ..op
    };
    deliver(&op, stand_in, target)
}

/// For layouts too ragged for the kernel: copies the operands to dense matrices with a row for each result.
fn through_matrices(op: &Reduce, target: &dyn Target) -> Result<()> {
    let mut order: Dims = (0..op.x.rank()).collect();
    order.sort_by_key(|&dim| op.folds(dim));
    let matrix =
        |view: &View| target.contiguous(&view.permute(&order)?)?.reshape(&[op.out.len(), view.len() / op.out.len()]);
    deliver(op, op.rearranged(matrix)?, target)
}
