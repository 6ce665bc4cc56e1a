//! The table of items for kernels/gemm/bundle.cl, which runs several small operations in one launch.

use std::sync::Arc;

use super::matrix::{Addressing, Matrix};
use super::tile::{Core, Tile};
use super::tiling::{Sizes, TileChoice, Tiling};
use crate::codegen::Profile;
use crate::codegen::map::MapKernel;
use crate::op::{Gemm, Program};
use crate::tensor::{DType, View};

pub const ENTRY: &str = "bundle";
/// With these, the arguments stay within the 1,024 bytes that every device takes.
pub const MOST_ITEMS: usize = 14;
pub const MOST_BUFFERS: usize = 28;
pub const ITEM_WORDS: usize = 14;
/// Where in an item's words its alpha and beta are, and the start of each of a, b, c and out. Launches bind these.
pub const SCALE_WORDS: [usize; 2] = [4, 5];
pub const START_WORDS: [usize; 4] = [6, 8, 10, 12];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// `out = alpha * a @ transposed(b) + beta * c`
    Product,
    /// `out = alpha * (the sum of a's rows) + beta * c`
    ColumnSums,
    /// `out = a + b`
    Sum,
    /// `out = a`
    Copy,
    /// The map that is attached to the program.
    Epilogue,
}

/// The tile that a product would have alone, if that is the bundle's and takes one launch.
pub fn tile_for(gemm: &Gemm, profile: &Profile, tiles: &TileChoice) -> Option<Tile> {
    let [batches, m, n, k] = gemm.dimensions();
    let tiling = Tiling::choose(profile, tiles, Sizes { batches, m, n, k, dtype: DType::Float }, Addressing::Plain);
    (batches == 1 && tiling.tile.core == Core::General && tiling.depth >= k).then_some(tiling.tile)
}

/// The program of the products that [`tile_for`] accepts. It serves every layout, so any such product will do.
pub fn program(tile: Tile, any: &Gemm) -> Arc<Program> {
    tile.program([&Matrix::of(&any.a), &Matrix::of(&any.b)], 1, Addressing::Plain, false)
}

fn strides(matrix: &View) -> [usize; 2] {
    [0, 1].map(|dim| if matrix.size(dim) > 1 { matrix.stride(dim) } else { 0 })
}

/// Whether an item can describe this matrix.
pub fn fits(matrix: &View) -> bool {
    let is_short = |number: &usize| u16::try_from(*number).is_ok();
    matrix.dtype() == DType::Float && matrix.sizes().iter().chain(&strides(matrix)).all(is_short)
}

/// How many work-groups a result takes.
pub fn groups(tile: Tile, out: &View) -> usize {
    out.size(0).div_ceil(tile.m) * out.size(1).div_ceil(tile.n)
}

/// `operands` are a, b, c and out, each with the number of its buffer.
pub fn item_words(operation: Operation, first_group: usize, operands: [(&View, u8); 4]) -> [u32; ITEM_WORDS] {
    let pair = |[low, high]: [usize; 2]| (low | high << 16) as u32;
    let [(a, _), .., (out, _)] = operands;
    let depth = if operation == Operation::ColumnSums { a.size(0) } else { a.size(1) };
    let mut words = [0; ITEM_WORDS];
    words[..4].copy_from_slice(&[
        first_group as u32,
        pair([out.size(0), out.size(1)]),
        pair([depth, operation as usize]),
        u32::from_le_bytes(operands.map(|(_, buffer)| buffer)),
    ]);
    START_WORDS.iter().zip(operands).for_each(|(start, (view, _))| words[start + 1] = pair(strides(view)));
    words
}

/// A bundle with an epilogue has a smaller table, which leaves room for the map's arguments.
pub const JOINT_ITEMS: usize = 7;
pub const JOINT_BUFFERS: usize = 14;
const MOST_MAP_OPERANDS: usize = 18;
/// The columns of every tile that bundles use.
const TILE_COLUMNS: usize = 16;

/// How an epilogue sees the columns of a result: as so many slices, side by side.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slices {
    pub count: usize,
    pub width: usize,
}

impl Slices {
    /// For slices of this many elements, if a tile can take equal parts of each.
    pub fn new(result: &View, elements: usize) -> Option<Self> {
        let (count, columns) = (result.len() / elements, result.size(1));
        let fits = count == 1 || (matches!(count, 2 | 4) && columns.is_multiple_of(TILE_COLUMNS));
        (fits && count * elements == result.len()).then(|| Self { count, width: columns / count })
    }
}

pub fn has_room_for(map: &MapKernel, items: usize, buffers: usize) -> bool {
    let own_bytes = 8 * JOINT_BUFFERS + 4 * ITEM_WORDS * JOINT_ITEMS;
    items < JOINT_ITEMS && buffers <= JOINT_BUFFERS && map.fits_beside(own_bytes, MOST_MAP_OPERANDS)
}

/// The bundles' program with an epilogue.
pub fn joint_program(bundle: &Program, map: &MapKernel, slices: Slices) -> Arc<Program> {
    map.called_by(bundle, None, &[("COLUMN_SLICES", slices.count), ("SLICE_WIDTH", slices.width)])
}

/// Adds the epilogue to a table of `count` items, at the end of the chain of the given one.
pub fn add_epilogue(table: &mut [u32], count: usize, item: usize) {
    let (own, chain) = (count * ITEM_WORDS, item * ITEM_WORDS);
    table.copy_within(chain..chain + ITEM_WORDS, own);
    table[own + 2] = (Operation::Epilogue as u32) << 16;
}
