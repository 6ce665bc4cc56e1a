//! A merge sort of a few launches, and binary search.

use super::{CELLS, as_lines, over, write_lines};
use crate::codegen::{Lower, Style, Target};
use crate::error::Result;
use crate::op::{Family, Grid, Kernel, Search, Sort};
use crate::tensor::{Arithmetic, View};

static SORT: Family = Family::new("sort", &[CELLS, include_str!("../../../kernels/lines/sort.cl")]);

/// How many results of a merge a CPU's work-item produces.
const CPU_CHUNK: usize = 256;
/// For this many results or fewer, a GPU's first round picks the best of each `SELECTED_FROM` elements.
const MOST_SELECTED: usize = 16;
const SELECTED_FROM: usize = 128;
/// How many floats a work-group sorts in local memory, and the bytes that this takes. Of wider numbers, half as many.
const TILE: usize = 7 * 256;
const TILE_BYTES: usize = 12 * TILE;

impl Lower for Sort {
    fn lower(self, target: &dyn Target) -> Result<()> {
        let x = as_lines(target, &self.x, self.dim)?;
        write_lines(target, &self.out, self.dim, |out| {
            write_lines(target, &self.positions, self.dim, |positions| {
                sort(target, [out, positions], &x, self.descending)
            })
        })
    }
}

/// Sorts three-dimensional lines into values and positions. If the results are shorter, each merge drops what lies past
/// their length in its runs, so the work shrinks from one round to the next.
pub fn sort(target: &dyn Target, results: [&View; 2], x: &View, descending: bool) -> Result<()> {
    let (mut run, mut values, mut origin) = (1, x.clone(), None);
    let (profile, tile) = (target.profile(), if x.dtype().arithmetic() == Arithmetic::Float { TILE } else { TILE / 2 });
    let has_tiles = profile.style == Style::Gpu && profile.local_memory > TILE_BYTES;
    let keeps_all = results[0].size(1) == x.size(1);
    let by_tiles = has_tiles && x.len() > 1 << 16 && x.size(1) >= tile / 2 && x.size(2) == 1 && keeps_all;
    loop {
        let is_large = values.len() > 1 << 16;
        let selects =
            target.profile().style == Style::Gpu && is_large && origin.is_none() && results[0].size(1) <= MOST_SELECTED;
        // Merging many runs at once costs comparisons and saves launches, which pays while a GPU is not full.
        let ways = match (target.profile().style, is_large, origin.is_none()) {
            _ if selects => SELECTED_FROM,
            (_, _, true) if by_tiles => tile,
            _ if by_tiles => 2,
            (Style::Cpu, ..) => 2,
            (Style::Gpu, false, true) => 64,
            (Style::Gpu, false, false) => 8,
            (Style::Gpu, true, true) => 16,
            (Style::Gpu, true, false) => 4,
        };
        let (length, merged) = (values.size(1), run * ways);
        let kept = merged.min(results[0].size(1));
        let sizes = [x.size(0), length / merged * kept + (length % merged).min(kept), x.size(2)];
        let is_last = merged >= length;
        let [out, positions] =
            results.map(|result| if is_last { Ok(result.clone()) } else { target.scratch(result.dtype(), &sizes) });
        let (out, positions) = (out?, positions?);
        let (grid, share) = match target.profile().style {
            Style::Gpu if selects => ([sizes[0], length.div_ceil(ways), sizes[2]], ways),
            Style::Gpu => ([sizes[0], length, sizes[2]], ways),
            Style::Cpu => ([sizes[0], sizes[1].div_ceil(CPU_CHUNK), sizes[2]], CPU_CHUNK),
        };
        let job = [length, run, kept, sizes[1], share, descending.into(), origin.is_some().into()];
        let kernel = if by_tiles {
            let tiles = [sizes[0], length.div_ceil(tile), 1];
            let groups = Grid::Groups { count: [tiles[0] * tiles[1], 1, 1], size: profile.group_limit };
            Kernel::new(SORT.program(), "merge_tiles", groups).words(tiles.map(|count| count as u32))
        } else {
            over(target, &SORT, if selects { "select_first" } else { "merge" }, &grid)
        };
        let kernel = kernel.lines_out(&out).index_lines_out(&positions);
        target.launch(kernel.lines_in(&values).index_lines_in(&origin).words(job.map(|word| word as u32)))?;
        if is_last {
            return Ok(());
        }
        (run, values, origin) = (kept, out, Some(positions));
    }
}

impl Lower for Search {
    fn lower(self, target: &dyn Target) -> Result<()> {
        let (sorted, bounds) = (as_lines(target, &self.sorted, self.dim)?, as_lines(target, &self.bounds, self.dim)?);
        write_lines(target, &self.out, self.dim, |out| {
            let kernel =
                over(target, &SORT, "search", out.sizes()).index_lines_out(out).lines_in(&sorted).lines_in(&bounds);
            target.launch(kernel.uint(sorted.size(1)).uint(self.inclusive.into()))
        })
    }
}
