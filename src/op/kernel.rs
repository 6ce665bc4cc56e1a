//! A launch of a hand-written kernel: what every device operation other than a map comes down to.
//!
//! Sources are compiled behind kernels/prelude.cl, which has the macros for the parameters named here.

use std::borrow::Cow;
use std::hash::Hash;
use std::sync::Arc;

use smallvec::SmallVec;
use xxhash_rust::xxh3::Xxh3;

use super::{Program, Signature};
use crate::tensor::{DType, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Every element of the view is written, and none is read first.
    Write,
    Update,
}

/// Which type of the [`Signature`] a tensor parameter has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypeOf {
    Input,
    Output,
    Index,
    /// None of them: the kernel names the type itself.
    Itself,
}

/// A number for a kernel. One of a contraction's scales says which, since a plan binds those anew at each launch.
#[derive(Clone, Copy)]
pub struct Scalar {
    pub value: f64,
    pub scale: Option<usize>,
}

impl From<f64> for Scalar {
    fn from(value: f64) -> Self {
        Self { value, scale: None }
    }
}

impl Scalar {
    /// For the values of [`super::Contraction::scales`].
    pub fn scales(values: [f64; 2]) -> [Self; 2] {
        [0, 1].map(|which| Self { value: values[which], scale: Some(which) })
    }
}

#[derive(Clone)]
pub enum Argument {
    /// Two parameters, a pointer and an element offset. The kernel touches only the elements of the view.
    Tensor(View, Access, TypeOf),
    /// The two parameters of a tensor that this launch does not touch.
    Absent,
    /// A 32-bit number, or a struct of them.
    Words(SmallVec<[u32; 16]>),
    /// A `number`.
    Number(Scalar),
    /// Where bad indices are reported, and the name that the error will carry.
    Faults(&'static str),
}

#[derive(Clone, Copy, Hash)]
pub enum Grid {
    /// At least this many work-items in one dimension. The kernel goes by `get_global_id` alone, ignores those past
    /// the end, and has no barrier after that.
    Items(usize),
    /// Work-groups of a power of two up to `size`: the kernel must be right at each, as a driver may allow fewer.
    Groups { count: [usize; 3], size: usize },
    /// Work-groups of exactly this size.
    Exact { count: [usize; 3], size: [usize; 3] },
    /// Like `Exact`, in one dimension, for a kernel that goes by `GROUP_NUMBER`. A long launch of this or of `Items` is
    /// cut into pieces.
    Divisible { count: usize, size: usize },
}

/// Moving an element through memory takes about as long as this many multiply-adds, which are the unit of work.
pub const WORK_OF_AN_ELEMENT: f64 = 16.0;

/// A kernel that does the work of two others of its program, one after the other, and takes the parameters of both.
pub struct KernelPair {
    pub second: &'static str,
    pub entry: &'static str,
}

#[derive(Clone)]
pub struct Kernel {
    pub program: Arc<Program>,
    pub entry: Cow<'static, str>,
    pub grid: Grid,
    pub arguments: Vec<Argument>,
    /// An estimate, in multiply-adds.
    pub work: f64,
    /// It can run an epilogue: see kernels/map/no_epilogue.cl.
    pub takes_map: bool,
    /// It makes sums over each channel of its first tensor, and can then run a map over that tensor which uses them:
    /// see src/schedule/passes/channels.rs.
    pub maps_channels: bool,
    /// Its work-items keep so little in registers that an epilogue may be of any size.
    pub has_spare_registers: bool,
    /// What may replace it together with the launch after it, if that reads its first result. The pair runs on the
    /// grid of this launch, so the second kernel must be right on any grid.
    pair: Option<&'static KernelPair>,
    /// The types of the first input, output and index tensor.
    first_types: [Option<DType>; 3],
}

impl Kernel {
    /// The first tensor of each sort decides its type. The runtime converts the others.
    pub fn signature(&self) -> Signature {
        let [input, output, index] = self.first_types;
        let mut input = input.or(output).unwrap_or(DType::Float);
        let mut output = output.filter(|output| output.arithmetic() == input.arithmetic()).unwrap_or(input);
        if !self.program.takes_every_type {
            (input, output) = (input.widened(), input.widened());
        }
        let is_float = index.is_none_or(|index| index.widened() == DType::Float);
        Signature { input, output, index: if is_float { DType::Float } else { DType::Long } }
    }

    /// An upper bound, with each argument padded to eight bytes.
    pub fn argument_bytes(&self) -> usize {
        let bytes = |argument: &Argument| match argument {
            Argument::Words(words) => size_of_val(&words[..]).next_multiple_of(8),
            Argument::Number(_) => 8,
            Argument::Tensor(..) | Argument::Absent | Argument::Faults(_) => 16,
        };
        self.arguments.iter().map(bytes).sum()
    }
}

/// The methods add arguments in the order of the kernel's parameters. One for a tensor takes a `&View`, or an
/// `Option` of one.
impl Kernel {
    pub fn new(program: Arc<Program>, entry: impl Into<Cow<'static, str>>, grid: Grid) -> Self {
        let arguments = Vec::with_capacity(8);
        Self {
            program,
            entry: entry.into(),
            grid,
            arguments,
            work: 0.0,
            takes_map: false,
            maps_channels: false,
            has_spare_registers: matches!(grid, Grid::Items(_)),
            pair: None,
            first_types: [None; 3],
        }
    }

    fn argument(mut self, argument: Argument) -> Self {
        self.arguments.push(argument);
        self
    }

    pub fn tensor<'a>(mut self, view: impl Into<Option<&'a View>>, access: Access, sort: TypeOf) -> Self {
        let Some(view) = view.into().filter(|view| !view.is_empty()) else { return self.argument(Argument::Absent) };
        if let Some(first) = self.first_types.get_mut(sort as usize) {
            first.get_or_insert(view.dtype());
        }
        self.work += WORK_OF_AN_ELEMENT * view.len() as f64;
        self.argument(Argument::Tensor(view.clone(), access, sort))
    }

    /// For an `IN(name)` parameter.
    pub fn input<'a>(self, view: impl Into<Option<&'a View>>) -> Self {
        self.tensor(view, Access::Read, TypeOf::Input)
    }

    /// For an `OUT(name)` parameter of which every element is written.
    pub fn output<'a>(self, view: impl Into<Option<&'a View>>) -> Self {
        self.tensor(view, Access::Write, TypeOf::Output)
    }

    /// For an `OUT(name)` parameter that is also read, or written only in part.
    pub fn update<'a>(self, view: impl Into<Option<&'a View>>) -> Self {
        self.tensor(view, Access::Update, TypeOf::Output)
    }

    /// For an `INDICES_IN(name)` parameter.
    pub fn indices<'a>(self, view: impl Into<Option<&'a View>>) -> Self {
        self.tensor(view, Access::Read, TypeOf::Index)
    }

    /// For an `INDICES_OUT(name)` parameter of which every element is written.
    pub fn output_indices<'a>(self, view: impl Into<Option<&'a View>>) -> Self {
        self.tensor(view, Access::Write, TypeOf::Index)
    }

    /// For a `uint`. Sizes and strides fit, as device tensors have fewer than 2^31 elements.
    pub fn uint(self, value: usize) -> Self {
        self.words([value as u32])
    }

    pub fn int(self, value: i32) -> Self {
        self.words([value as u32])
    }

    /// For a `number`, which is a float, a double or a long, as the tensors are.
    pub fn number(self, value: impl Into<Scalar>) -> Self {
        self.argument(Argument::Number(value.into()))
    }

    /// For a struct of 32-bit fields, passed by value.
    pub fn words(self, words: impl IntoIterator<Item = u32>) -> Self {
        self.argument(Argument::Words(words.into_iter().collect()))
    }

    /// For the `FAULTS` parameter. `what` starts the message, as in "nn.LookupTable: index".
    /// `None` says that the indices are known to be good, which spares the next read a look at the flag.
    pub fn faults(self, what: impl Into<Option<&'static str>>) -> Self {
        self.argument(what.into().map_or(Argument::Absent, Argument::Faults))
    }

    /// Sets the estimate of its work, where the sizes of its tensors say too little.
    pub fn costing(self, work: f64) -> Self {
        Self { work, ..self }
    }

    pub fn taking_map(self, takes_map: bool) -> Self {
        Self { takes_map, ..self }
    }

    pub fn joining(self, pair: Option<&'static KernelPair>) -> Self {
        Self { pair, ..self }
    }

    pub fn awaits_partner(&self) -> bool {
        self.pair.is_some()
    }

    /// Whether this kernel's program has one that does the work of both.
    pub fn is_partner(&self, second: &Self) -> bool {
        let (own, other) = (self.signature(), second.signature());
        self.pair.is_some_and(|pair| pair.second == second.entry)
            && (own.input, own.output) == (other.input, other.output)
    }

    /// The one launch that replaces this one and its partner.
    pub fn joined_with(&self, second: &Self) -> Self {
        let mut both = self.clone();
        both.arguments.extend(second.arguments.iter().cloned());
        both.entry = both.pair.take().map_or(both.entry, |pair| pair.entry.into());
        both.work += second.work;
        both.first_types = [0, 1, 2].map(|sort| self.first_types[sort].or(second.first_types[sort]));
        both
    }

    /// Appends all that tells it from other launches, but for its tensors and the values of its numbers.
    pub fn describe(&self, words: &mut Vec<u32>) {
        let mut hasher = Xxh3::new();
        let may_fuse = (self.pair.is_some(), self.maps_channels);
        (self.program.key(self.signature()), &self.entry, self.grid, self.work.to_bits(), may_fuse).hash(&mut hasher);
        for argument in &self.arguments {
            std::mem::discriminant(argument).hash(&mut hasher);
            match argument {
                Argument::Words(own) => own.hash(&mut hasher),
                Argument::Faults(what) => what.hash(&mut hasher),
                _ => {}
            }
        }
        words.extend(bytemuck::cast::<u128, [u32; 4]>(hasher.digest128()));
    }

    pub fn tensors(&self) -> impl Iterator<Item = (&View, Access)> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Tensor(view, access, _) => Some((view, *access)),
            _ => None,
        })
    }
}

impl Signature {
    /// The type that a kernel needs for a tensor that now has type `own`.
    pub fn needed(self, sort: TypeOf, own: DType) -> DType {
        [self.input, self.output, self.index, own][sort as usize]
    }
}
