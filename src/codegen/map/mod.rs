//! Fused element-wise groups. Each can run on the general kernel, which interprets it, on one built for it, or
//! inside the kernel of a contraction.

mod epilogue;
mod general;
pub mod rows;
mod source;
mod specialised;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

pub use self::epilogue::Handover;
use self::general::Capacity;
use self::specialised::Traversal;
use super::{GpuFamily, Profile, Style};
use crate::op::{Grid, Primitive, Program, WORK_OF_AN_ELEMENT};
use crate::tensor::{Arithmetic, DType, Dims};

/// What OpenCL promises.
const MOST_ARGUMENT_BYTES: usize = 1024;
/// So many pointers and words fit in those.
const MOST_OPERANDS: usize = 32;
const MOST_WORDS: usize = 188;
const MOST_VALUES: usize = 128;
const HEADER_WORDS: usize = 4;
/// How many elements of a row one work-item of a CPU takes.
const SEGMENT: usize = 4096;

/// About how many times slower the general kernel is than a group's own, as measured on CPU drivers.
const INTERPRETING_COST: f64 = 16.0;

pub const ENTRY: &str = "map";

/// A step of a fused expression, which gives a value for each element. Fields number operands, scalar words and
/// earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Load { operand: u8 },
    Scalar { word: u8, arithmetic: Arithmetic },
    Position { operand: u8, arithmetic: Arithmetic },
    Random { operand: u8, word: u8 },
    Cast { from: Arithmetic, to: DType, input: u8 },
    Apply(Primitive, Arithmetic, [u8; 3]),
}

/// A fused group, without its buffers, offsets and scalars.
#[derive(Hash)]
pub struct Fused {
    /// Innermost first.
    pub sizes: Dims,
    /// For each operand.
    pub strides: Vec<Dims>,
    pub dtypes: Vec<DType>,
    pub scalar_words: usize,
    pub values: Vec<Node>,
    /// `(operand, value)`
    pub stores: Vec<(u8, u8)>,
}

/// Whether a group of this much can be launched.
pub fn fits(rank: usize, operands: usize, scalar_words: usize, values: usize, stores: usize) -> bool {
    let words = HEADER_WORDS + rank + operands * (rank + 1) + scalar_words + values + stores;
    operands <= MOST_OPERANDS && values <= MOST_VALUES && words <= MOST_WORDS
}

impl Fused {
    fn arithmetic_of(&self, value: &Node) -> Arithmetic {
        match *value {
            Node::Load { operand } => self.dtypes[usize::from(operand)].arithmetic(),
            Node::Scalar { arithmetic, .. } | Node::Position { arithmetic, .. } => arithmetic,
            Node::Apply(_, arithmetic, _) => arithmetic,
            Node::Random { .. } => Arithmetic::Float,
            Node::Cast { to, .. } => to.arithmetic(),
        }
    }

    /// Those that it stores, computes in or rounds to.
    pub fn element_types(&self) -> Vec<DType> {
        let dtype_of = |value: &Node| match *value {
            Node::Cast { to, .. } => to,
            _ => self.arithmetic_of(value).dtype(),
        };
        let is_used = |dtype: &DType| self.dtypes.contains(dtype) || self.values.iter().any(|v| dtype_of(v) == *dtype);
        DType::ALL.into_iter().filter(is_used).collect()
    }

    fn functions(&self) -> Vec<(Primitive, Arithmetic)> {
        let mut functions = Vec::new();
        for value in &self.values {
            if let Node::Apply(primitive, arithmetic, _) = *value {
                functions.push((primitive, arithmetic));
            }
        }
        functions.sort_by_key(|&(primitive, arithmetic)| (primitive as u8, arithmetic));
        functions.dedup();
        functions
    }

    pub fn offset_word(&self, operand: usize) -> usize {
        HEADER_WORDS + self.sizes.len() + operand * (self.sizes.len() + 1)
    }

    pub fn scalar_word(&self, word: usize) -> usize {
        self.offset_word(self.strides.len()) + word
    }

    fn elements(&self) -> usize {
        self.sizes.iter().product()
    }

    fn work(&self) -> f64 {
        WORK_OF_AN_ELEMENT * (self.elements() * (self.strides.len() + self.values.len() / 4)) as f64
    }

    fn reorder(&mut self, order: &[usize]) {
        for dims in self.strides.iter_mut().chain([&mut self.sizes]) {
            *dims = order.iter().map(|&dim| dims[dim]).collect();
        }
    }

    /// Walks in the memory order of the first result, with as few dimensions as that allows.
    fn simplify(&mut self) {
        let lead = self.stores.first().map_or(0, |&(operand, _)| operand as usize);
        let mut order: Dims = (0..self.sizes.len()).collect();
        order.sort_by_key(|&dim| self.strides[lead][dim]);
        self.reorder(&order);
        for dim in (1..self.sizes.len()).rev() {
            if self.strides.iter().all(|strides| strides[dim] == strides[dim - 1] * self.sizes[dim - 1]) {
                self.sizes[dim - 1] *= self.sizes[dim];
                self.strides.iter_mut().chain([&mut self.sizes]).for_each(|dims| _ = dims.remove(dim));
            }
        }
    }

    fn cpu_grid(&self) -> Grid {
        let count = self.elements() / self.sizes[0] * self.sizes[0].div_ceil(SEGMENT);
        Grid::Groups { count: [count, 1, 1], size: 1 }
    }
}

/// A group's launch of the general kernel.
pub struct General {
    pub program: &'static Arc<Program>,
    /// How many buffers and words it takes.
    pub capacity: Capacity,
    pub grid: Grid,
    /// An estimate, in multiply-adds.
    pub work: f64,
}

/// A fused group made ready for one device.
pub struct MapKernel {
    fused: Fused,
    traversal: Traversal,
    words: Vec<u32>,
    pub general: General,
    /// Equal for groups that share a specialised kernel.
    pub id: u128,
}

impl MapKernel {
    pub fn new(mut fused: Fused, profile: &Profile) -> Self {
        fused.simplify();
        let traversal = Traversal::choose(&mut fused, profile);
        let mut hasher = Xxh3::new();
        (&traversal, &fused.values, &fused.stores, &fused.dtypes).hash(&mut hasher);
        hasher.write_usize(fused.sizes.len());

        let first_step = fused.scalar_word(fused.scalar_words);
        let end = first_step + fused.values.len() + fused.stores.len();
        let header = [fused.elements(), fused.sizes.len(), first_step, end];
        let operands = fused.strides.iter().flat_map(|strides| [0].iter().chain(strides));
        let mut words: Vec<u32> = header.iter().chain(&fused.sizes).chain(operands).map(|&word| word as u32).collect();
        words.resize(first_step, 0);
        words.extend(general::steps(&fused));
        let capacity = Capacity::choose(&fused, words.len(), profile);
        let general = General {
            program: general::program(&fused, capacity),
            capacity,
            grid: if profile.style == Style::Cpu { fused.cpu_grid() } else { Grid::Items(fused.elements()) },
            work: fused.work() * if profile.family == GpuFamily::Nvidia { 1.0 } else { INTERPRETING_COST },
        };
        Self { general, fused, traversal, words, id: hasher.digest128() }
    }

    pub fn fused(&self) -> &Fused {
        &self.fused
    }

    pub fn elements(&self) -> usize {
        self.fused.elements()
    }

    /// An estimate, in multiply-adds.
    pub fn work(&self) -> f64 {
        self.fused.work()
    }

    /// The first `count` words of the argument that follows the buffers. Offsets and scalars are left as zeros.
    pub fn words(&self, count: usize) -> Vec<u32> {
        self.words.iter().copied().chain(std::iter::repeat(0)).take(count).collect()
    }

    /// It takes a buffer for each operand, and the first [`Self::specialised_words`] words.
    pub fn specialised(&self) -> Arc<Program> {
        specialised::program(&self.fused, &self.traversal)
    }

    pub fn specialised_grid(&self) -> Grid {
        self.traversal.grid(&self.fused)
    }

    pub fn specialised_words(&self) -> usize {
        self.fused.scalar_word(self.fused.scalar_words)
    }
}
