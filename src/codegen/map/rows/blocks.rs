//! The form of the kernel for CPUs, in which each core takes a share of the rows: see kernels/map/row_blocks.cl.

use std::sync::Arc;

use super::{Address, Fused, Matrix, RowKernel, RowProduct, Stage, preamble, statements};
use crate::codegen::Profile;
use crate::op::{Fold, Gemm, Measure, Program, Reduce};
use crate::tensor::{DType, View};

/// Each share copies all the weights, which takes as long as this many rows do.
const PACKING: usize = 4;
/// What a launch costs, in one core's multiply-adds. Most of that is waking the driver's threads.
const LAUNCH: usize = 1 << 21;
/// With more multiply-adds for each core, a launch is too small a part of the time to be worth a program.
const MOST_WORK: usize = 16 * LAUNCH;

/// How many work-groups share out the rows.
pub fn shares(rows: usize, profile: &Profile) -> usize {
    profile.compute_units.min(rows.div_ceil(2 * PACKING))
}

/// Whether a product is quicker as a stage than in a launch of its own, where the cores share out the weights too.
pub fn suits(gemm: &Gemm, profile: &Profile) -> bool {
    let [batches, rows, columns, terms] = gemm.dimensions();
    let as_a_stage = (rows.div_ceil(shares(rows, profile)) + PACKING) * columns * terms;
    let by_itself = LAUNCH + (rows + PACKING) * columns * terms / profile.compute_units;
    let are_floats = [&gemm.out, &gemm.a, &gemm.b].iter().all(|view| view.dtype() == DType::Float);
    batches == 1 && are_floats && gemm.out.stride(2) == 1 && as_a_stage <= by_itself.min(MOST_WORK)
}

/// The sums of a matrix's columns, as for a bias's gradient. Each sum counts as a row, so they can share a launch with the
/// product for the weights' gradient.
#[derive(Hash)]
pub struct ColumnSums {
    out: Address,
    x: Address,
    pitch: usize,
    depth: usize,
    /// The word of alpha, which beta follows.
    first_scalar: usize,
}

impl ColumnSums {
    /// For a reduction that takes one launch, which adds up each column from top to bottom.
    pub fn suits(op: &Reduce, rows: usize) -> bool {
        let is_plain = op.fold == Fold::Sum && op.y.is_none() && op.positions.is_none() && op.measure == Measure::Value;
        let is_dense = |view: &View| view.dtype() == DType::Float && view.stride(1) == 1;
        let has_columns = rows > 1 && op.out.sizes() == [1, rows] && op.x.rank() == 2;
        is_plain && has_columns && is_dense(&op.out) && is_dense(&op.x) && op.x.stride(0) > 1
    }

    pub fn new<'a>(op: &'a Reduce, first_scalar: usize, mut address: impl FnMut(&'a View) -> Address) -> Self {
        Self { out: address(&op.out), x: address(&op.x), pitch: op.x.stride(0), depth: op.x.size(0), first_scalar }
    }

    fn text(&self) -> String {
        let Self { out, x, pitch, depth, first_scalar } = self;
        let scales = format!("as_float(w.at[{first_scalar}]), as_float(w.at[{}])", first_scalar + 1);
        format!("  sum_columns({}, {}, {scales}, first_row, end_row, {pitch}, {depth});\n", out.pointer(), x.pointer())
    }
}

pub fn program(kernel: &RowKernel) -> Arc<Program> {
    let (mut body, mut functions, mut tiles) = (String::new(), Vec::new(), Vec::new());
    for (number, stage) in kernel.stages.iter().enumerate() {
        body += &format!("  STAGE({number})\n");
        match stage {
            Stage::Product(product) => {
                body += &product_text(product);
                tiles.push(product.tile);
            }
            Stage::ColumnSums(sums) => body += &sums.text(),
            Stage::Maps { fused, addresses, first_scalar } => {
                body += &maps_text(fused, addresses, *first_scalar);
                functions.extend(fused.functions());
            }
        }
    }
    functions.sort_by_key(|&(primitive, arithmetic)| (primitive as u8, arithmetic));
    functions.dedup();
    let tile = tiles.iter().max_by_key(|tile| tile.k).expect("a sequence starts from a product");
    let constants = [
        ("WORDS", kernel.words),
        ("STAGE_COUNT", kernel.stages.len()),
        ("TILE_M", tile.m),
        ("TILE_K", tile.k),
        ("PART_M", tile.part.0),
        ("WINDOWED", 0),
    ];
    let buffers: String = (0..kernel.buffers).map(|number| format!("global float *p{number}, ")).collect();
    let text = [
        &constants.map(|(name, value)| format!("#define {name} {value}\n")).concat(),
        &format!("#define BUFFERS {buffers}\n#define STAGES \\\n{}\n", body.replace('\n', " \\\n")),
        include_str!("../../../../kernels/map/no_epilogue.cl"),
        &preamble(&[DType::Float], &functions),
        include_str!("../../../../kernels/prefetch.cl"),
        include_str!("../../../../kernels/gemm/matrix.cl"),
        include_str!("../../../../kernels/gemm/blocked.cl"),
        include_str!("../../../../kernels/map/row_blocks.cl"),
    ];
    let maps = kernel.stages.iter().filter(|stage| matches!(stage, Stage::Maps { .. })).count();
    Program::new(format!("rows ({} products, {maps} groups of maps)", tiles.len()), text.concat())
}

fn product_text(product: &RowProduct) -> String {
    let RowProduct { out, a, b, columns, terms, tile, first_scalar, .. } = *product;
    let (c, beta) = match product.c {
        Some(c) => (c, format!("as_float(w.at[{}])", first_scalar + 1)),
        None => (out, "0".to_owned()),
    };
    let pointers = [out, a, b, c].map(|(address, ..)| address.pointer()).join(", ");
    // The kernel takes the transpose of b.
    let matrices: [Matrix; 4] = [a, (b.0, b.2, b.1), c, out];
    let strides = matrices.map(|(_, down, across)| format!("{down}, {across}")).join(", ");
    let alpha = format!("as_float(w.at[{first_scalar}])");
    format!("  MULTIPLY({pointers}, {alpha}, {beta}, {columns}, {terms}, {}, ((uint8)({strides})))\n", tile.k)
}

/// The last of the group's sizes is the number of elements in a row.
fn maps_text(fused: &Fused, addresses: &[Option<Address>], first_scalar: usize) -> String {
    let (width, inner_sizes) = fused.sizes.split_last().expect("a group has a dimension");
    let mut text = format!("  FOR_EACH_LINE({width}) {{\n    uint rest = position;\n");
    for (dim, size) in inner_sizes.iter().enumerate() {
        text += &format!("    const uint c{dim} = rest % {size}; rest /= {size};\n");
    }
    text += &format!("    const uint c{} = rest;\n", inner_sizes.len());
    if let Some(size) = inner_sizes.first() {
        text += &format!("    length = min(length, {size} - c0);\n");
    }
    for (number, (address, strides)) in addresses.iter().zip(&fused.strides).enumerate() {
        let Some(address) = address else { continue };
        let steps: String = strides.iter().enumerate().map(|(dim, stride)| format!(" + c{dim} * {stride}")).collect();
        text += &format!("    global float *line_{number} = {}{steps};\n", address.pointer());
        text += &format!("    const uint step_{number} = {};\n", strides[0]);
    }
    text += "    FOR_EACH_VECTOR_OF_LINE {\n";
    let numbers = || addresses.iter().enumerate().filter(|(_, address)| address.is_some()).map(|(number, _)| number);
    text.extend(numbers().map(|number| format!("      FETCH_AHEAD({number});\n")));
    text.extend(statements(fused, first_scalar).map(|statement| format!("      {statement}\n")));
    text.extend(fused.stores.iter().map(|(number, _)| format!("      STORE({number});\n")));
    text + "    }\n  }\n"
}
