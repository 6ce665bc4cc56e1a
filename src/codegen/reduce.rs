//! Lowers reductions to kernels/reduce.cl.

use smallvec::SmallVec;

use super::{Lower, Profile, Style, Target};
use crate::error::{Result, ensure};
use crate::op::{Family, Grid, Kernel, Measure, Reduce};
use crate::tensor::{Dims, View};

static REDUCE: Family =
    Family::new("reduce", &[include_str!("../../kernels/lanes.cl"), include_str!("../../kernels/reduce.cl")]);

const RANK: usize = 3;
/// How many vectors a CPU's work-item takes at a time, and how many loads a GPU's has in flight.
const VECTORS: usize = 4;
const IN_FLIGHT: usize = 16;
/// With that many loads in flight, this many work-groups on each compute unit keep the memory busy.
const GROUPS_A_UNIT: usize = 3;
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
        let width = width.min(depth.div_ceil(4).next_power_of_two()).max(1);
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
    /// The positions that the elements of `x` stand for, when those are partial results.
    inherited: Option<&'a View>,
}

impl Pass<'_> {
    fn y(&self) -> Option<&View> {
        self.inherited.or(self.op.y.as_ref().map(|(_, y)| y))
    }

    /// The kept and the folded dimensions.
    fn spaces(&self) -> [Space; 2] {
        let (op, x) = (self.op, &self.op.x);
        let kept = Space::new([Some(x), self.y(), Some(self.out), self.positions], x, |dim| !op.folds(dim));
        [kept, Space::new([Some(x), self.y(), None, None], x, |dim| op.folds(dim))]
    }

    fn launch(&self, target: &dyn Target, [kept, folded]: &[Space; 2], spread: &Spread) -> Result<()> {
        let op = self.op;
        let parts = self.out.len() / op.out.len();
        let (alpha, beta) = if parts == 1 { (op.alpha, op.beta) } else { (1.0, 0.0) };
        let power = if let Measure::Power(power) = op.measure { Some(power) } else { None };
        let pairing = op.y.as_ref().map_or(0, |(pairing, _)| *pairing as usize + 1);
        let extent = [op.out.len(), op.depth(), spread.chunk, spread.across.into(), spread.width];
        let flags = [power.is_some(), op.positions.is_some(), self.inherited.is_some()].map(usize::from);
        let counts = kept.words().chain(folded.words()).chain(extent).chain([op.fold as usize, pairing]).chain(flags);
        let floats = [power.unwrap_or(1.0), alpha, beta].map(|value| (value as f32).to_bits());

        let grid = Grid::Groups { count: [spread.groups, parts, 1], size: spread.group_size };
        let program = REDUCE.with(&[("VECTORS", VECTORS as i64), ("IN_FLIGHT", IN_FLIGHT as i64)]);
        let kernel = Kernel::new(program, "reduce", grid).input(&op.x).input(self.y());
        let kernel = if beta == 0.0 { kernel.output(self.out) } else { kernel.update(self.out) };
        target.launch(kernel.output(self.positions).words(counts.map(|count| count as u32).chain(floats)))
    }
}

impl Lower for Reduce {
    fn lower(&self, target: &dyn Target) -> Result<()> {
        ensure!(
            self.positions.is_none() || self.depth() <= 1 << 24,
            "a ClTensor cannot hold indices past 2^24, and the dimension has {} elements",
            self.depth()
        );
        lower(self, None, target)
    }
}

fn lower(op: &Reduce, inherited: Option<&View>, target: &dyn Target) -> Result<()> {
    let whole = Pass { op, out: &op.out, positions: op.positions.as_ref(), inherited };
    let spaces = whole.spaces();
    if spaces.iter().any(|space| space.0.len() > RANK) {
        return through_matrices(op, target);
    }
    let mut spread = Spread::new(target.profile(), op, &spaces);
    spread.chunk = spread.chunk.max(op.depth().div_ceil(MOST_CHUNKS));
    let parts = op.depth().div_ceil(spread.chunk);
    if parts == 1 {
        return whole.launch(target, &spaces, &spread);
    }

    let sizes: Dims = [parts].iter().chain(op.out.sizes()).copied().collect();
    let values = target.scratch(&sizes)?;
    let places = op.positions.as_ref().map(|_| target.scratch(&sizes)).transpose()?;
    let first = Pass { op, out: &values, positions: places.as_ref(), inherited };
    let spaces = first.spaces();
    first.launch(target, &spaces, &Spread { chunk: spread.chunk, ..Spread::new(target.profile(), op, &spaces) })?;

    let mut rest = Reduce::new(op.fold, &op.out.unsqueeze(0)?, &values)?.scaled(op.alpha, op.beta);
    rest.positions = op.positions.as_ref().map(|positions| positions.unsqueeze(0)).transpose()?;
    lower(&rest, places.as_ref(), target)
}

/// For layouts too ragged for the kernel: copies the operands to dense matrices with a row for each result.
fn through_matrices(op: &Reduce, target: &dyn Target) -> Result<()> {
    let mut order: Dims = (0..op.x.rank()).collect();
    order.sort_by_key(|&dim| op.folds(dim));
    let matrix =
        |view: &View| target.contiguous(&view.permute(&order)?)?.reshape(&[op.out.len(), view.len() / op.out.len()]);
    let dense = Reduce {
        out: matrix(&op.out)?,
        x: matrix(&op.x)?,
        y: op.y.as_ref().map(|(pairing, y)| matrix(y).map(|y| (*pairing, y))).transpose()?,
        positions: op.positions.as_ref().map(matrix).transpose()?,
        ..*op
    };
    lower(&dense, None, target)?;
    target.assign(&op.out, dense.out.expr())?;
    op.positions.iter().zip(&dense.positions).try_for_each(|(positions, dense)| target.assign(positions, dense.expr()))
}
