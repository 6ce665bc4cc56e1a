//! The source of kernels/map/general.cl, and the steps that it interprets.

use std::sync::{Arc, OnceLock};

use super::source::{cast, converted, function_name, list_macro, preamble, scalar};
use super::{Fused, MOST_OPERANDS, MOST_VALUES, MOST_WORDS, Node, SEGMENT};
use crate::codegen::{GpuFamily, Profile, Style};
use crate::op::{Primitive, Program};
use crate::tensor::{Arithmetic, DType};

const CODES: &str = "enum { LOAD, LOAD_SCALAR, POSITION, DRAW, STORE, CAST, FIRST_PRIMITIVE };\n";

#[repr(u8)]
enum Code {
    Load,
    LoadScalar,
    Position,
    Draw,
    Store,
    Cast,
    FirstPrimitive,
}

/// Those of floats come first, so that the kernel for floats alone has a dense table.
fn function_number(primitive: Primitive, arithmetic: Arithmetic) -> u8 {
    primitive as u8 + Primitive::ALL.len() as u8 * [2, 0, 1][arithmetic as usize]
}

fn cast_number(from: Arithmetic, to: DType) -> u8 {
    from as u8 * DType::ALL.len() as u8 + to as u8
}

pub fn steps(fused: &Fused) -> impl Iterator<Item = u32> {
    let word_at = |word: u8| fused.scalar_word(word.into()) as u8;
    let dtype_of = |operand: u8| fused.dtypes[usize::from(operand)] as u8;
    let values = fused.values.iter().map(move |value| match *value {
        Node::Load { operand } => [Code::Load as u8, operand, 0, dtype_of(operand)],
        Node::Scalar { word, arithmetic } => {
            [Code::LoadScalar as u8, word_at(word), word_at(word + arithmetic.words() as u8 - 1), arithmetic as u8]
        }
        Node::Position { operand, arithmetic } => [Code::Position as u8, operand, 0, arithmetic as u8],
        Node::Random { operand, word } => [Code::Draw as u8, operand, word_at(word), 0],
        Node::Cast { from, to, input } => [Code::Cast as u8, input, 0, cast_number(from, to)],
        Node::Apply(primitive, arithmetic, [a, b, c]) => {
            [Code::FirstPrimitive as u8 + function_number(primitive, arithmetic), a, b, c]
        }
    });
    let stores =
        fused.stores.iter().map(move |&(operand, value)| [Code::Store as u8, operand, value, dtype_of(operand)]);
    values.chain(stores).map(u32::from_le_bytes)
}

/// The most that one general kernel can interpret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Capacity {
    pub operands: usize,
    pub words: usize,
    values: usize,
    rank: usize,
    /// Whether a work-group first copies its words to local memory.
    local_words: bool,
}

impl Capacity {
    const FULL: Self =
        Self { operands: MOST_OPERANDS, words: MOST_WORDS, values: MOST_VALUES, rank: 32, local_words: true };
    const NVIDIA: Self = Self { local_words: false, ..Self::FULL };
    /// Its arrays fit in registers. Larger ones go to scratch memory, which is slow on all GPUs but NVIDIA's.
    const SMALL: Self = Self { operands: 8, words: 64, values: 16, rank: 4, local_words: true };

    pub(super) fn choose(fused: &Fused, words: usize, profile: &Profile) -> Self {
        let fits = fused.strides.len() <= Self::SMALL.operands
            && words <= Self::SMALL.words
            && fused.values.len() <= Self::SMALL.values
            && fused.sizes.len() <= Self::SMALL.rank;
        match profile.style {
            Style::Gpu if profile.family == GpuFamily::Nvidia => Self::NVIDIA,
            Style::Gpu if fits => Self::SMALL,
            _ => Self::FULL,
        }
    }
}

/// The smallest program that can run the group: most processes never build one with more than floats.
pub fn program(fused: &Fused, capacity: Capacity) -> &'static Arc<Program> {
    static PROGRAMS: [OnceLock<Arc<Program>>; 18] = [const { OnceLock::new() }; 18];
    let (used, is_rare) = (fused.element_types(), fused.functions().iter().any(|function| function.0.is_rare()));
    let level = if used.contains(&DType::Double) { 2 } else { usize::from(used != [DType::Float]) };
    let is_known = |dtype: &DType| *dtype == DType::Float || level == 2 || (level == 1 && *dtype != DType::Double);
    let form = usize::from(capacity == Capacity::SMALL) + usize::from(capacity.local_words);
    PROGRAMS[6 * level + 3 * usize::from(is_rare) + form]
        .get_or_init(|| source(&DType::ALL.into_iter().filter(is_known).collect::<Vec<_>>(), is_rare, capacity))
}

/// A function that runs the statement whose number is its first argument, `which`.
fn selector(head: &str, cases: Vec<(u8, String)>) -> String {
    let Some(((_, last), others)) = cases.split_last() else { return String::new() };
    let others: String = others.iter().map(|(number, statement)| format!("    case {number}: {statement}\n")).collect();
    format!("{head} {{\n  switch (which) {{\n{others}    default: {last}\n  }}\n}}\n")
}

fn source(dtypes: &[DType], with_rare: bool, capacity: Capacity) -> Arc<Program> {
    let arithmetics = || Arithmetic::ALL.into_iter().filter(|arithmetic| dtypes.contains(&arithmetic.dtype()));
    let functions: Vec<_> = arithmetics()
        .flat_map(|arithmetic| Primitive::ALL.iter().map(move |&primitive| (primitive, arithmetic)))
        .filter(|&(primitive, arithmetic)| primitive.code(arithmetic).is_some() && (with_rare || !primitive.is_rare()))
        .collect();
    let gives = |arithmetic: Arithmetic, value: String| format!("return PACK_{arithmetic:?}({value});");
    let unpacked = |arithmetic: Arithmetic, register: &str| format!("UNPACK_{arithmetic:?}({register})");
    let element = |dtype: DType| format!("{dtype:?}, (global {dtype:?}_t *)p + address, stride, n");

    let applications = functions.iter().map(|&(primitive, arithmetic)| {
        let operands = ["a", "b", "c"].map(|register| unpacked(arithmetic, register));
        let call = format!("{}({})", function_name(primitive, arithmetic), operands[..primitive.arity()].join(", "));
        (function_number(primitive, arithmetic), gives(arithmetic, call))
    });
    let casts = arithmetics().flat_map(|from| dtypes.iter().map(move |&to| (from, to)));
    let casts =
        casts.map(|(from, to)| (cast_number(from, to), gives(to.arithmetic(), cast(from, to, &unpacked(from, "a")))));
    let scalars =
        arithmetics().map(|arithmetic| (arithmetic as u8, gives(arithmetic, scalar(arithmetic, ["low", "high"]))));
    let positions = arithmetics().map(|to| (to as u8, gives(to, converted(to.dtype(), "position"))));
    let loads =
        dtypes.iter().map(|&dtype| (dtype as u8, gives(dtype.arithmetic(), format!("LOAD_LANES({})", element(dtype)))));
    let stores = dtypes.iter().map(|&dtype| {
        (dtype as u8, format!("STORE_LANES({}, {}); return;", element(dtype), unpacked(dtype.arithmetic(), "a")))
    });

    let is_mixed = dtypes.len() > 1;
    let memory = "uint which, global float *p, uint address, uint stride, uint n";
    let Capacity { operands, words, values, rank, local_words } = capacity;
    let text = [
        &format!("#define WORDS {words}\n#define MOST_VALUES {values}\n#define MOST_RANK {rank}\n"),
        &format!("#define SEGMENT {SEGMENT}u\n#define MIXED {}\n", u8::from(is_mixed)),
        &format!("#define LOCAL_WORDS {}\n", u8::from(local_words)),
        &list_macro("EACH_OPERAND", 0..operands),
        CODES,
        &preamble(dtypes, &functions),
        include_str!("../../../kernels/map/registers.cl"),
        &selector("Register apply(uint which, Register a, Register b, Register c)", applications.collect()),
        &selector("Register cast(uint which, Register a)", casts.collect()),
        &selector("Register scalar(uint which, uint low, uint high)", scalars.collect()),
        &selector("Register from_position(uint which, U position)", positions.collect()),
        &selector(&format!("Register load({memory})"), loads.collect()),
        &selector(&format!("void store({memory}, Register a)"), stores.collect()),
        include_str!("../../../kernels/map/general.cl"),
    ];
    Program::new(if is_mixed { "map (general, mixed types)" } else { "map (general)" }, text.concat())
}
