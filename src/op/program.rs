//! OpenCL C sources, and the element types that they are built for.

use std::fmt::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_128;

use crate::tensor::DType;

/// OpenCL C, identified by its text. It is built once for each [`Signature`] that it is launched with.
pub struct Program {
    pub name: String,
    pub text: String,
    pub id: u128,
    /// It goes through the access macros of kernels/types.cl, and so can take tensors of any type as they are.
    pub takes_every_type: bool,
}

impl Program {
    pub fn new(name: impl Into<String>, text: String) -> Arc<Self> {
        Arc::new(Self { name: name.into(), id: xxh3_128(text.as_bytes()), text, takes_every_type: true })
    }

    /// Identifies one build.
    pub fn key(&self, signature: Signature) -> u128 {
        let Signature { input, output, index } = signature;
        self.id ^ u128::from(u32::from_le_bytes([input as u8, output as u8, index as u8, 0]))
    }
}

/// The element types of a kernel's tensors. The inputs and the outputs have the same arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    pub input: DType,
    pub output: DType,
    /// Float or Long.
    pub index: DType,
}

impl Signature {
    pub const FLOATS: Self = Self { input: DType::Float, output: DType::Float, index: DType::Float };
}

type Defines = Vec<(&'static str, i64)>;

/// Embedded sources that make one program for each set of `#define`s. Each program costs a build.
pub struct Family {
    name: &'static str,
    sources: &'static [&'static str],
    takes_every_type: bool,
    programs: Mutex<Vec<(Defines, Arc<Program>)>>,
}

impl Family {
    const REMEMBERED: usize = 256;

    pub const fn new(name: &'static str, sources: &'static [&'static str]) -> Self {
        Self { name, sources, takes_every_type: true, programs: Mutex::new(Vec::new()) }
    }

    /// For kernels that index their tensors directly. They are given float copies of halves.
    pub const fn without_halves(name: &'static str, sources: &'static [&'static str]) -> Self {
        Self { name, sources, takes_every_type: false, programs: Mutex::new(Vec::new()) }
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
        let mut text = String::from(include_str!("../../kernels/types.cl"));
        for (name, value) in defines {
            let _ = writeln!(text, "#define {name} {value}");
        }
        text += &self.sources.join("\n");
        let (name, id) = (self.name.into(), xxh3_128(text.as_bytes()));
        let program = Arc::new(Program { name, text, id, takes_every_type: self.takes_every_type });
        if programs.len() == Self::REMEMBERED {
            programs.remove(0);
        }
        programs.push((defines.to_vec(), program.clone()));
        program
    }
}
