//! The source of kernels/map/general.cl, and the steps that it interprets.

use std::sync::{Arc, LazyLock};

use super::{Fused, MOST_OPERANDS, MOST_VALUES, MOST_WORDS, SEGMENT, SHARED_SOURCE, Value, function, list_macro};
use crate::op::{Primitive, Program};

const CODES: &str = "enum { LOAD, LOAD_SCALAR, POSITION, DRAW, STORE, FIRST_PRIMITIVE };\n";

#[repr(u8)]
enum Code {
    Load,
    LoadScalar,
    Position,
    Draw,
    Store,
    FirstPrimitive,
}

pub fn steps(fused: &Fused) -> impl Iterator<Item = u32> {
    let word_at = |word: u8| fused.scalar_word(word.into()) as u8;
    let values = fused.values.iter().map(move |value| match *value {
        Value::Load { operand } => [Code::Load as u8, operand, 0, 0],
        Value::Scalar { word } => [Code::LoadScalar as u8, word_at(word), 0, 0],
        Value::Position { operand } => [Code::Position as u8, operand, 0, 0],
        Value::Random { operand, word } => [Code::Draw as u8, operand, word_at(word), 0],
        Value::Apply(primitive, [a, b, c]) => [Code::FirstPrimitive as u8 + primitive as u8, a, b, c],
    });
    let stores = fused.stores.iter().map(|&(operand, value)| [Code::Store as u8, operand, value, 0]);
    values.chain(stores).map(u32::from_le_bytes)
}

pub fn program(fused: &Fused) -> &'static Arc<Program> {
    static COMMON: LazyLock<Arc<Program>> = LazyLock::new(|| source(false));
    static COMPLETE: LazyLock<Arc<Program>> = LazyLock::new(|| source(true));
    let rare = fused.values.iter().any(|value| matches!(value, Value::Apply(primitive, _) if primitive.is_rare()));
    if rare { &COMPLETE } else { &COMMON }
}

fn source(with_rare: bool) -> Arc<Program> {
    let primitives = || Primitive::ALL.iter().copied().filter(|primitive| with_rare || !primitive.is_rare());
    let case = |primitive: Primitive| {
        let arguments = ["a", "b", "c"][..primitive.arity()].join(", ");
        format!("    case {}: return map_{}({arguments});\n", primitive as u8, primitive.name())
    };
    let text = [
        &format!("#define WORDS {MOST_WORDS}\n#define MOST_VALUES {MOST_VALUES}\n#define SEGMENT {SEGMENT}u\n"),
        &list_macro("EACH_OPERAND", 0..MOST_OPERANDS),
        CODES,
        SHARED_SOURCE,
        &primitives().map(function).collect::<String>(),
        "T apply(uint primitive, T a, T b, T c) {\n  switch (primitive) {\n",
        &primitives().map(case).collect::<String>(),
        "  }\n  return a;\n}\n",
        include_str!("../../../kernels/map/general.cl"),
    ];
    Program::new("map (general)", text.concat())
}
