//! The OpenCL C with which kernels read and write each element type.

use crate::op::Signature;
use crate::tensor::{Arithmetic, DType};

pub const ENABLE_DOUBLES: &str = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";

pub fn c_type(dtype: DType) -> &'static str {
    ["uchar", "char", "short", "int", "long", "float", "double", "half"][dtype as usize]
}

/// Defines `<prefix>_t` as the stored type and `<prefix>_number` as its arithmetic, and macros that take a pointer to
/// the one and give or take the other: `_get`, `_put`, and for vectors `_get_n`, `_put_n` and their aligned forms.
/// Halves need no extension, since they are only converted.
pub fn access_macros(prefix: &str, dtype: DType) -> String {
    let (stored, number) = (c_type(dtype), c_type(dtype.widened()));
    let convert = |to: &str, width: &str| if stored == number { String::new() } else { format!("convert_{to}{width}") };
    let bodies = if dtype == DType::Half {
        [
            "vload_half(0, p)",
            "vstore_half(v, 0, p)",
            "cltorch_get_halves_##n(p)",
            "cltorch_put_halves_##n(p, v)",
            "vloada_half4(0, p)",
            "vstorea_half4(v, 0, p)",
        ]
        .map(String::from)
    } else {
        [
            format!("(({number})*(p))"),
            format!("(*(p) = ({stored})(v))"),
            format!("{}(CLTORCH_LOAD({stored}, n, p))", convert(number, "##n")),
            format!("CLTORCH_STORE({stored}, n, p, {}(v))", convert(stored, "##n")),
            format!("{}(*(global const {stored}4 *)(p))", convert(number, "4")),
            format!("(*(global {stored}4 *)(p) = {}(v))", convert(stored, "4")),
        ]
    };
    let heads = ["get(p)", "put(p, v)", "get_n(n, p)", "put_n(n, p, v)", "get_aligned_4(p)", "put_aligned_4(p, v)"];
    let macros = heads.iter().zip(bodies).map(|(head, body)| format!("#define {prefix}_{head} {body}\n"));
    let functions = if dtype == DType::Half { include_str!("../../kernels/halves.cl") } else { "" };
    format!("{functions}#define {prefix}_t {stored}\n#define {prefix}_number {number}\n{}", macros.collect::<String>())
}

/// What kernels/prelude.cl and kernels/types.cl need.
pub fn definitions(Signature { input, output, index }: Signature) -> String {
    let arithmetic = input.arithmetic();
    let flags = [
        ("INTEGERS", arithmetic == Arithmetic::Integer),
        ("FLOATS", input == DType::Float && output == DType::Float),
        ("WIDE_NUMBERS", arithmetic != Arithmetic::Float),
        ("LONG_INDICES", index == DType::Long),
    ];
    [
        if arithmetic == Arithmetic::Double { ENABLE_DOUBLES } else { "" },
        &flags.map(|(name, holds)| format!("#define CLTORCH_{name} {}\n", u8::from(holds))).concat(),
        &access_macros("cltorch_input", input),
        &access_macros("cltorch_output", output),
        &format!("#define cltorch_index_t {}\n", c_type(index)),
    ]
    .concat()
}
