//! The table of items for kernels/gemm/bundle.cl, which runs several small operations in one launch.

use std::sync::Arc;

use super::matrix::{Addressing, Matrix};
use super::tile::{Core, Tile};
use super::tiling::{Sizes, TileChoice, Tiling};
use crate::codegen::Profile;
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
}

/// The tile that a product would have alone, if that is the bundle's and takes one launch.
pub fn tile_for(gemm: &Gemm, profile: &Profile, tiles: &TileChoice) -> Option<Tile> {
    let [batches, m, n, k] = gemm.dimensions();
    let tiling = Tiling::choose(profile, tiles, Sizes { batches, m, n, k, dtype: DType::Float }, Addressing::Plain);
    (batches == 1 && tiling.tile.core == Core::General && tiling.depth >= k).then_some(tiling.tile)
}

/// The program of the products that [`tile_for`] accepts. It serves every layout, so any such product will do.
pub fn program(tile: Tile, any: &Gemm) -> Arc<Program> {
    tile.program(&Matrix::of(&any.a), &Matrix::of(&any.b), 1, Addressing::Plain)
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
