//! The launches that sum over each channel for batch normalisation. There is one if a work-group can take a whole
//! channel, or if the work-groups of a channel can join their parts themselves. For a small tensor it can also run
//! the map that follows. Otherwise a second launch joins the parts.

use super::row_grid::{RowGrid, row_family};
use super::shapes::around;
use crate::codegen::gemm::MathMode;
use crate::codegen::{MOST_COUNTERS, Profile, Style, divisor};
use crate::error::Result;
use crate::op::{Access, Family, Grid, Kernel, TypeOf};
use crate::runtime;
use crate::tensor::View;

static IN_ROWS: Family = row_family!(new "batch normalisation": "batch_norm_results.cl", "batch_norm.cl");
static IN_PLANES: Family = Family::new(
    "batch normalisation",
    &[
        include_str!("../../kernels/map/no_epilogue.cl"),
        include_str!("../../kernels/divisor.cl"),
        include_str!("../../kernels/arrivals.cl"),
        include_str!("../../kernels/nn/batch_norm_results.cl"),
        include_str!("../../kernels/nn/batch_norm_planes.cl"),
    ],
);

/// How batch_norm.cl cuts each channel into parts: see the struct of this name there.
struct Planes {
    words: [u32; 10],
    parts: usize,
    rows: RowGrid,
}

impl Planes {
    /// Planes smaller than this are walked across the samples.
    const SMALL_PLANE: usize = 8;
    const LARGEST_PART: usize = 8192;
    const MEMBER_ELEMENTS: usize = 64;

    fn new(input: &View) -> Result<Self> {
        let [samples, channels, plane] = around(input, 1);
        let (of_samples, of_plane) = ((samples, channels * plane), (plane, 1));
        let ((lines, line_stride), (length, step), longest) = match plane < Self::SMALL_PLANE {
            true => (of_plane, of_samples, 64),
            false => (of_samples, of_plane, Self::LARGEST_PART),
        };
        let span = length.div_ceil(length.div_ceil(longest));
        let depth = (Self::LARGEST_PART / span).min(lines).clamp(1, 8);
        let parts = lines.div_ceil(depth) * length.div_ceil(span);
        // On a GPU, few work-items to a part spend little on barriers, and 32 still read whole cache lines.
        let width = (depth * span / Self::MEMBER_ELEMENTS).max(span.min(32));
        let rows = match step {
            1 => RowGrid::with_width(input, channels * parts, width)?,
            _ => RowGrid::new(input, channels * parts, span, step)?,
        };
        let words = [channels, plane, lines, line_stride, length, step, depth, span, parts, rows.width];
        Ok(Self { words: words.map(|word| word as u32), parts, rows })
    }
}

/// Into how many parts a GPU cuts each channel, of which it reads so many elements.
fn parts_for(profile: &Profile, channels: usize, elements: usize) -> usize {
    /// One work-group reads this many elements in the time that a second launch takes.
    const MOST_UNCUT: usize = 1 << 17;
    /// And this many in the time that the last work-group takes to join the parts.
    const MOST_UNCUT_WITH_ARRIVALS: usize = 1 << 15;
    const LEAST_PART: usize = 1 << 13;
    /// A work-item adds up no more elements than this, which keeps floats accurate.
    const MOST_FOR_A_WORK_ITEM: usize = 1 << 13;
    let most_uncut = if MathMode::current().allows_arrivals(profile) { MOST_UNCUT_WITH_ARRIVALS } else { MOST_UNCUT };
    let fills_device = 16 * channels >= 15 * profile.compute_units;
    let to_fill = (4 * profile.compute_units / channels).min(elements / LEAST_PART);
    let for_speed = if fills_device || elements <= most_uncut { 1 } else { to_fill };
    for_speed.max(elements.div_ceil(profile.group_limit * MOST_FOR_A_WORK_ITEM))
}

/// The parts for a launch that also runs the map, given a channel's elements, or `None` where that does not pay. It
/// pays for small tensors, whose time goes into starting and ending launches. Over large ones, work-groups that stop to
/// join their sums keep the memory less busy than two launches do.
fn parts_with_map(profile: &Profile, channels: usize, elements: usize) -> Option<usize> {
    const MOST_ELEMENTS_A_UNIT: usize = 1 << 15;
    const LEAST_PART: usize = 1 << 12;
    /// The longest channel that one work-group takes sooner than a map with a launch of its own.
    const MOST_UNCUT: usize = 1 << 14;
    /// The parts of a channel wait for one another, so all should run at once.
    const GROUPS_A_UNIT: usize = 2;
    if channels * elements > MOST_ELEMENTS_A_UNIT * profile.compute_units {
        return None;
    }
    if !MathMode::current().allows_arrivals(profile) {
        return (elements <= MOST_UNCUT).then_some(1);
    }
    let most = (GROUPS_A_UNIT * profile.compute_units / channels).min(profile.compute_units);
    Some((elements / LEAST_PART).min(most).min(profile.group_limit).max(1))
}

/// Who joins the parts of a channel.
enum Joining {
    /// There is one part.
    Nobody,
    /// The work-groups of this many parts.
    OwnLaunch(usize),
    SecondLaunch(usize),
}

/// The first launch over these tensors. `entries` name the kernels for whole channels and for parts.
fn first_launch(entries: [&'static str; 2], tensors: &[&View]) -> Result<(Kernel, Joining)> {
    let ([samples, channels, plane], profile) = (around(tensors[0], 1), &runtime::device(tensors[0].place())?.profile);
    let with_tensors = |kernel: Kernel| tensors.iter().fold(kernel, |kernel, tensor| kernel.input(*tensor));
    if profile.style == Style::Cpu || plane < Planes::SMALL_PLANE {
        let planes = Planes::new(tensors[0])?;
        let kernel = with_tensors(Kernel::new(IN_ROWS.program(), entries[1], planes.rows.grid));
        return Ok((kernel.words(planes.words), Joining::SecondLaunch(planes.parts)));
    }

    let is_aligned = plane.is_multiple_of(4) && tensors.iter().all(|tensor| tensor.offset().is_multiple_of(4));
    let piece = if is_aligned { 4 } else { 1 };
    let pieces = samples * plane / piece;
    let with_map = parts_with_map(profile, channels, samples * plane);
    let parts = with_map.unwrap_or_else(|| parts_for(profile, channels, tensors.len() * samples * plane));
    let part_length = pieces.div_ceil(parts);
    let (parts, size) =
        (pieces.div_ceil(part_length), (part_length / 4).next_power_of_two().max(32).min(profile.group_limit));
    // A single part takes the program for several too, if it fills a work-group, so that a network needs fewer builds.
    let may_finish = MathMode::current().allows_arrivals(profile) && channels <= MOST_COUNTERS;
    let finishes = may_finish && parts <= profile.group_limit && (parts > 1 || size == profile.group_limit);
    let (joining, entry) = match parts {
        _ if finishes => (Joining::OwnLaunch(parts), entries[0]),
        1 => (Joining::Nobody, entries[0]),
        _ => (Joining::SecondLaunch(parts), entries[1]),
    };
    let program = IN_PLANES.with(&[("PIECE", piece as i64), ("FINISHES", finishes.into())]);
    let count = [channels * parts, 1, 1];
    let grid =
        if finishes { Grid::Exact { count, size: [profile.group_limit, 1, 1] } } else { Grid::Groups { count, size } };
    let mut kernel = Kernel::new(program, entry, grid);
    kernel.maps_channels = entry == entries[0] && with_map.is_some();
    kernel.has_spare_registers = true;
    let words = [channels, pieces, part_length, (channels - 1) * plane].map(|word| word as u32);
    let words = words.into_iter().chain(divisor(plane / piece)).chain(divisor(parts));
    Ok((with_tensors(kernel).words(words), joining))
}

/// Gives the last launch, given a first one that makes so many `sums` for each part. `entry` is the kernel that joins.
fn last_launch(first: Kernel, joining: Joining, entry: &'static str, input: &View, sums: usize) -> Result<Kernel> {
    let channels = input.size(1);
    let partials = |parts: usize| input.accumulators(&[sums, channels, parts]);
    match joining {
        Joining::Nobody => Ok(first),
        Joining::OwnLaunch(1) => Ok(first.output(None)),
        Joining::OwnLaunch(parts) => Ok(first.tensor(&partials(parts)?, Access::Write, TypeOf::Itself)),
        Joining::SecondLaunch(parts) => {
            let (partials, rows) = (partials(parts)?, RowGrid::new(input, channels, parts, 1)?);
            runtime::launch(first.output(&partials))?;
            let words = [channels, parts, input.len() / channels, rows.width].map(|word| word as u32);
            Ok(Kernel::new(IN_ROWS.program(), entry, rows.grid).input(&partials).words(words))
        }
    }
}

/// Gives the last launch for the means and variances, which has still to be given its `MOMENT_PARAMETERS`.
pub fn moments(input: &View) -> Result<Kernel> {
    let (first, joining) = first_launch(["whole_moments", "part_moments"], &[input])?;
    last_launch(first, joining, "channel_moments", input, 3)
}

/// Likewise for the sums of the backward pass, and their `PROJECTION_PARAMETERS`.
pub fn projections(input: &View, gradient: &View, mean: &View) -> Result<Kernel> {
    let (first, joining) = first_launch(["whole_projections", "part_projections"], &[input, gradient])?;
    last_launch(first.input(mean), joining, "channel_projections", input, 2)
}
