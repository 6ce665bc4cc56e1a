//! The OpenCL C that the general and the specialised kernels share, so that both give the same bits.

use super::super::types::{ENABLE_DOUBLES, access_macros, c_type};
use crate::op::Primitive;
use crate::tensor::{Arithmetic, DType};

/// `#define NAME(X) X(0) X(3) ...`
pub fn list_macro(name: &str, items: impl IntoIterator<Item = usize>) -> String {
    format!("#define {name}(X){}\n", items.into_iter().map(|item| format!(" X({item})")).collect::<String>())
}

/// All that a kernel needs for these element types, and these functions. Macros that take a `type` know each
/// element type by its name, such as `Half`, and `FloatLanes`, `DoubleLanes` and `IntegerLanes` hold values.
pub fn preamble(dtypes: &[DType], functions: &[(Primitive, Arithmetic)]) -> String {
    let uses = |arithmetic: &Arithmetic| {
        *arithmetic == Arithmetic::Float
            || dtypes.iter().any(|dtype| dtype.arithmetic() == *arithmetic)
            || functions.iter().any(|function| function.1 == *arithmetic)
    };
    let mut text = String::from(if uses(&Arithmetic::Double) { ENABLE_DOUBLES } else { "" });
    text += include_str!("../../../kernels/types.cl");
    text += include_str!("../../../kernels/lanes.cl");
    text += include_str!("../../../kernels/random.cl");
    for arithmetic in Arithmetic::ALL.iter().copied().filter(uses) {
        text += &format!("typedef VECTOR({}) {arithmetic:?}Lanes;\n", c_type(arithmetic.dtype()));
    }
    text += include_str!("../../../kernels/map/words.cl");
    if uses(&Arithmetic::Integer) {
        text += include_str!("../../../kernels/map/integers.cl");
    }
    if dtypes.contains(&DType::Half) {
        text += include_str!("../../../kernels/map/halves.cl");
    }
    for &dtype in dtypes {
        text += &format!("{}DEFINE_LOAD({dtype:?})\nDEFINE_STORE({dtype:?})\n", access_macros(dtype.name(), dtype));
    }
    for &(primitive, arithmetic) in functions {
        let parameters = ["T a", "T b", "T c"][..primitive.arity()].join(", ");
        let (name, code) = (function_name(primitive, arithmetic), primitive.code(arithmetic).unwrap_or("a"));
        let for_arithmetic = |code: String, name: &str| code.replace(name, &format!("{name}_{arithmetic:?}"));
        let code = ["QUOTIENT", "TANH"].into_iter().fold(code.to_owned(), for_arithmetic);
        let body = if goes_by_lane(primitive, arithmetic) {
            let second = if primitive.arity() == 1 { "a" } else { "b" };
            format!("RETURN_BY_LANE({}, a, {second}, {code})", c_type(arithmetic.dtype()))
        } else {
            format!("return {code}")
        };
        text +=
            &format!("#define T {arithmetic:?}Lanes\nT {name}({parameters}) {{ UNCONTRACTED {body}; }}\n#undef T\n");
    }
    text
}

/// Whether the driver's vector form is avoided: see `RETURN_BY_LANE` in kernels/lanes.cl.
fn goes_by_lane(primitive: Primitive, arithmetic: Arithmetic) -> bool {
    match primitive {
        Primitive::Sin | Primitive::Cos | Primitive::Tan | Primitive::Fmod => arithmetic != Arithmetic::Integer,
        Primitive::Pow => arithmetic == Arithmetic::Double,
        _ => false,
    }
}

pub fn function_name(primitive: Primitive, arithmetic: Arithmetic) -> String {
    format!("map_{}_{arithmetic:?}", primitive.name())
}

/// A scalar from its two words; a float takes only the first.
pub fn scalar(arithmetic: Arithmetic, [low, high]: [&str; 2]) -> String {
    match arithmetic {
        Arithmetic::Float => format!("(FloatLanes)as_float({low})"),
        _ => format!("({arithmetic:?}Lanes)as_{}(upsample({high}, {low}))", c_type(arithmetic.dtype())),
    }
}

pub fn converted(to: DType, value: &str) -> String {
    format!("CONVERT({})({value})", c_type(to))
}

/// The value that an element of type `to` would hold, in that type's arithmetic.
pub fn cast(from: Arithmetic, to: DType, value: &str) -> String {
    let widened = match to.arithmetic() {
        same if same == from => value.to_owned(),
        Arithmetic::Integer => format!("JOIN(CONVERT(long), _sat)({value})"),
        other => converted(other.dtype(), value),
    };
    match to {
        DType::Half => format!("round_to_half({widened})"),
        _ if to == to.widened() => widened,
        _ => converted(DType::Long, &converted(to, &widened)),
    }
}
