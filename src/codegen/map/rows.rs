//! The source of a kernel in which each work-group takes one row through several products and groups of maps.

mod blocks;

use std::sync::Arc;

pub use self::blocks::ColumnSums;
use super::source::preamble;
use super::specialised::statements;
use super::{Fused, MOST_ARGUMENT_BYTES};
use crate::codegen::gemm::Tile;
use crate::codegen::{GpuFamily, Profile, Style};
use crate::op::{Gemm, Grid, Program};
use crate::tensor::{DType, View};

pub const ENTRY: &str = "rows";
/// A map with more elements in a row is quicker with a launch of its own.
pub const MOST_MAPPED_WIDTH: usize = 2048;
/// A compute unit reads about this many weights in the time of a launch.
const MOST_WEIGHTS: usize = 3 << 16;
/// A row of the left factor is kept in local memory, and the code is as long as a row of the result.
const MOST_TERMS: usize = 1024;
/// More take too long to build.
pub const MOST_STAGES: usize = 24;

/// Whether a kernel can be given this much.
pub fn fits(buffers: usize, words: usize) -> bool {
    8 * (buffers + 1) + 4 * words <= MOST_ARGUMENT_BYTES
}

/// Where the kernel finds the first element of an operand.
#[derive(Clone, Copy, Hash)]
pub struct Address {
    pub buffer: usize,
    pub offset_word: usize,
}

impl Address {
    fn pointer(self) -> String {
        format!("BUFFER(p{}) + w.at[{}]", self.buffer, self.offset_word)
    }
}

#[derive(Hash)]
pub enum Stage {
    Product(RowProduct),
    /// On CPUs only.
    ColumnSums(ColumnSums),
    Maps {
        fused: Fused,
        /// For each operand; `None` for the position.
        addresses: Vec<Option<Address>>,
        first_scalar: usize,
    },
}

/// A matrix: its first element, and the strides of its rows and its columns.
type Matrix = (Address, usize, usize);

#[derive(Hash)]
pub struct RowProduct {
    out: Matrix,
    a: Matrix,
    b: Matrix,
    c: Option<Matrix>,
    columns: usize,
    terms: usize,
    tile: Tile,
    reads_fours: bool,
    /// The word of alpha, which beta follows.
    first_scalar: usize,
}

impl RowProduct {
    /// Whether a product's layout and size suit a stage.
    pub fn suits(gemm: &Gemm, profile: &Profile) -> bool {
        if profile.style == Style::Cpu {
            return blocks::suits(gemm, profile);
        }
        let [_, rows, columns, terms] = gemm.dimensions();
        // Intel counts each of the 8 or 16 execution units that run a work-group together as a compute unit.
        let groups_at_once =
            if profile.family == GpuFamily::Intel { profile.compute_units / 16 } else { profile.compute_units };
        let is_dense_along = |view: &View, dim: usize| view.stride(dim) == 1 || view.size(dim) == 1;
        let weights_read_in_turn = rows.div_ceil(groups_at_once.max(1)) * columns * terms;
        let is_small = weights_read_in_turn <= MOST_WEIGHTS && columns.max(terms) <= MOST_TERMS;
        let has_dense_rows = is_dense_along(&gemm.a, 2) && is_dense_along(&gemm.out, 2);
        let has_dense_weights = gemm.b.stride(1) == 1 || gemm.b.stride(2) == 1;
        is_small && has_dense_rows && has_dense_weights
    }

    /// The terms of each sum are added up in the order of the tile of the product's own kernel.
    pub fn new<'a>(
        gemm: &'a Gemm,
        tile: Tile,
        first_scalar: usize,
        mut address: impl FnMut(&'a View) -> Address,
    ) -> Self {
        let [.., columns, terms] = gemm.dimensions();
        let b = &gemm.b;
        let (length, pitch) = if b.stride(1) == 1 { (terms, b.stride(2)) } else { (columns, b.stride(1)) };
        let reads_fours = [length, pitch, b.offset(), tile.slices].iter().all(|number| number.is_multiple_of(4));
        let mut matrix = |view: &'a View| (address(view), view.stride(1), view.stride(2));
        let (out, a, b, c) = (matrix(&gemm.out), matrix(&gemm.a), matrix(b), gemm.c.as_ref().map(&mut matrix));
        Self { out, a, b, c, columns, terms, tile, reads_fours, first_scalar }
    }

    fn text(&self) -> String {
        let Self { columns, terms, tile: Tile { slices, .. }, first_scalar, .. } = self;
        let row_of = |(address, pitch, _): Matrix| format!("{} + row * {pitch}", address.pointer());
        let (b, term_stride, column_stride) = self.b;
        let (c, beta) = match self.c {
            Some(c) => (c, format!("as_float(w.at[{}])", first_scalar + 1)),
            None => (self.out, "0".to_owned()),
        };
        format!(
            "  multiply_row({}, {}, {}, {}, as_float(w.at[{first_scalar}]), {beta},\n    \
             (RowShape){{{columns}, {terms}, {slices}, {term_stride}, {column_stride}, {}, {}}}, terms, parts);\n",
            row_of(self.out),
            row_of(self.a),
            b.pointer(),
            row_of(c),
            c.2,
            self.reads_fours
        )
    }
}

#[derive(Hash)]
pub struct RowKernel {
    stages: Vec<Stage>,
    buffers: usize,
    words: usize,
    style: Style,
    threads: usize,
    /// How many columns of a product have their partial sums in local memory at once.
    chunk: usize,
}

impl RowKernel {
    pub fn new(mut stages: Vec<Stage>, rows: usize, buffers: usize, words: usize, profile: &Profile) -> Self {
        for stage in &mut stages {
            if let Stage::Maps { fused, .. } = stage {
                // The kernel needs only the elements in a row, not the outermost size. So it serves any batch size.
                let width = fused.elements() / rows;
                fused.sizes.last_mut().into_iter().for_each(|outermost| *outermost = width);
            }
        }
        // Elsewhere than on NVIDIA's GPUs, a work-group shares its compute unit's local memory with the others there.
        let chunk = match profile.nvidia {
            Some(_) => 512,
            None if profile.local_memory >= 48 << 10 => 256,
            None => 128,
        };
        // NVIDIA's GPUs all take larger work-groups than other kernels ask for.
        let threads = if profile.nvidia.is_some() && profile.group_limit == 256 { 512 } else { profile.group_limit };
        Self { stages, buffers, words, style: profile.style, threads, chunk }
    }

    pub fn grid(&self, rows: usize, profile: &Profile) -> Grid {
        match self.style {
            Style::Cpu => Grid::Exact { count: [blocks::shares(rows, profile), 1, 1], size: [1; 3] },
            Style::Gpu => Grid::Exact { count: [rows, 1, 1], size: [self.threads, 1, 1] },
        }
    }

    pub fn program(&self) -> Arc<Program> {
        if self.style == Style::Cpu {
            return blocks::program(self);
        }
        let (mut body, mut functions, mut products) = (String::new(), Vec::new(), Vec::new());
        for stage in &self.stages {
            match stage {
                Stage::Product(product) => {
                    body += &product.text();
                    products.push(product);
                }
                Stage::ColumnSums(_) => unreachable!("a GPU adds up columns in a bundle"),
                Stage::Maps { fused, addresses, first_scalar } => {
                    body += &maps_text(fused, addresses, *first_scalar);
                    functions.extend(fused.functions());
                }
            }
        }
        functions.sort_by_key(|&(primitive, arithmetic)| (primitive as u8, arithmetic));
        functions.dedup();
        let most = |size: fn(&RowProduct) -> usize| products.iter().map(|product| size(product)).max().unwrap_or(1);
        let constants = [
            ("WORDS", self.words),
            ("THREADS", self.threads),
            ("CHUNK", most(|product| product.columns.next_multiple_of(4)).min(self.chunk)),
            ("MOST_TERMS", most(|product| product.terms)),
            ("MOST_SLICES", most(|product| product.tile.slices)),
        ];
        let buffers: String = (0..self.buffers).map(|number| format!("global float *p{number}, ")).collect();
        let text = [
            constants.map(|(name, value)| format!("#define {name} {value}\n")).concat(),
            format!(
                "#define MAP_PARAMETERS global float *common, {buffers}const Words w\n#define STAGES \\\n{}\n",
                body.replace('\n', " \\\n")
            ),
            preamble(&[DType::Float], &functions),
            include_str!("../../../kernels/map/rows.cl").to_owned(),
        ];
        let maps = self.stages.len() - products.len();
        Program::new(format!("rows ({} products, {maps} groups of maps)", products.len()), text.concat())
    }
}

/// The last of the group's sizes is the number of elements in a row.
fn maps_text(fused: &Fused, addresses: &[Option<Address>], first_scalar: usize) -> String {
    let (width, inner_sizes) = fused.sizes.split_last().expect("a group has a dimension");
    let mut text = format!("  FOR_EACH_POSITION({width}) {{\n    uint rest = position;\n");
    for (dim, size) in inner_sizes.iter().enumerate() {
        text += &format!("    const uint c{dim} = rest % {size}; rest /= {size};\n");
    }
    text += &format!("    const uint c{} = rest;\n", inner_sizes.len());
    for (number, (address, strides)) in addresses.iter().zip(&fused.strides).enumerate() {
        if let Some(address) = address {
            let steps: String =
                strides.iter().enumerate().map(|(dim, stride)| format!(" + c{dim} * {stride}")).collect();
            text += &format!("    global float *element_{number} = {}{steps};\n", address.pointer());
        }
    }
    text.extend(statements(fused, first_scalar).map(|statement| format!("    {statement}\n")));
    text.extend(fused.stores.iter().map(|(number, _)| format!("    *element_{number} = result_{number};\n")));
    text + "  }\n  barrier(CLK_GLOBAL_MEM_FENCE);\n"
}
