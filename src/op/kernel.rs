//! A launch of a hand-written kernel: what every device operation other than a map comes down to.
//!
//! Sources are compiled behind kernels/prelude.cl, which has the macros for the parameters named here.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use crate::tensor::View;

/// OpenCL C, identified by its text.
pub struct Program {
    pub name: String,
    pub text: String,
    pub id: u128,
}

impl Program {
    pub fn new(name: impl Into<String>, text: String) -> Arc<Self> {
        Arc::new(Self { name: name.into(), id: xxh3_128(text.as_bytes()), text })
    }
}

type Defines = Vec<(&'static str, i64)>;

/// Embedded sources that make one program for each set of `#define`s. Each program costs a build.
pub struct Family {
    name: &'static str,
    sources: &'static [&'static str],
    programs: Mutex<Vec<(Defines, Arc<Program>)>>,
}

impl Family {
    const REMEMBERED: usize = 256;

    pub const fn new(name: &'static str, sources: &'static [&'static str]) -> Self {
        Self { name, sources, programs: Mutex::new(Vec::new()) }
    }

    pub fn program(&self) -> Arc<Program> {
        self.with(&[])
    }

    pub fn with(&self, defines: &[(&'static str, i64)]) -> Arc<Program> {
        let mut programs = self.programs.lock();
        let same = |known: &Defines| known.iter().map(|d| d.1).eq(defines.iter().map(|d| d.1)) && known == defines;
        if let Some((_, program)) = programs.iter().rev().find(|(known, _)| same(known)) {
            return program.clone();
        }
        let mut text = String::new();
        for (name, value) in defines {
            let _ = writeln!(text, "#define {name} {value}");
        }
        let program = Program::new(self.name, text + &self.sources.join("\n"));
        if programs.len() == Self::REMEMBERED {
            programs.remove(0);
        }
        programs.push((defines.to_vec(), program.clone()));
        program
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Every element of the view is written, and none is read first.
    Write,
    Update,
}

pub enum Argument {
    /// Two parameters, a pointer and an element offset. The kernel touches only the elements of the view.
    Tensor(View, Access),
    /// The two parameters of a tensor that this launch does not touch.
    Absent,
    /// A 32-bit number, or a struct of them.
    Words(SmallVec<[u32; 16]>),
    /// Where bad indices are reported, and the name that the error will carry.
    Faults(&'static str),
}

#[derive(Clone, Copy)]
pub enum Grid {
    /// At least this many work-items in one dimension. The kernel ignores those past the end, and has no barrier.
    Items(usize),
    /// Work-groups of a power of two up to `size`: the kernel must be right at each, as a driver may allow fewer.
    Groups { count: [usize; 3], size: usize },
    /// Work-groups of exactly this size.
    Exact { count: [usize; 3], size: [usize; 3] },
}

pub struct Kernel {
    pub program: Arc<Program>,
    pub entry: Cow<'static, str>,
    pub grid: Grid,
    pub arguments: Vec<Argument>,
}

/// The methods add arguments in the order of the kernel's parameters.
impl Kernel {
    pub fn new(program: Arc<Program>, entry: impl Into<Cow<'static, str>>, grid: Grid) -> Self {
        Self { program, entry: entry.into(), grid, arguments: Vec::with_capacity(8) }
    }

    fn argument(mut self, argument: Argument) -> Self {
        self.arguments.push(argument);
        self
    }

    fn tensor(self, view: Option<&View>, access: Access) -> Self {
        let present = view.filter(|view| !view.is_empty());
        self.argument(present.map_or(Argument::Absent, |view| Argument::Tensor(view.clone(), access)))
    }

    /// For an `IN(name)` parameter; takes a `&View` or an `Option` of one.
    pub fn input<'a>(self, view: impl Into<Option<&'a View>>) -> Self {
        self.tensor(view.into(), Access::Read)
    }

    /// For an `OUT(name)` parameter of which every element is written.
    pub fn output<'a>(self, view: impl Into<Option<&'a View>>) -> Self {
        self.tensor(view.into(), Access::Write)
    }

    /// For an `OUT(name)` parameter that is also read, or written only in part.
    pub fn update<'a>(self, view: impl Into<Option<&'a View>>) -> Self {
        self.tensor(view.into(), Access::Update)
    }

    /// For a `uint`. Sizes and strides fit, as device tensors have fewer than 2^31 elements.
    pub fn uint(self, value: usize) -> Self {
        self.words([value as u32])
    }

    pub fn int(self, value: i32) -> Self {
        self.words([value as u32])
    }

    pub fn float(self, value: f64) -> Self {
        self.words([(value as f32).to_bits()])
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

    pub fn tensors(&self) -> impl Iterator<Item = (&View, Access)> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Tensor(view, access) => Some((view, *access)),
            _ => None,
        })
    }
}
