//! The table of Torch's element-wise functions. A row yields the method, the `torch.*` function, the fused kernel, the
//! host version and the test.
//!
//! A row has a name, a form (see src/lua/binding/form.rs) and an expression with a parameter for each slot after the
//! result. An optional number that is left out is 1. The result takes the sizes of the first tensor.

use crate::op::Expr;

pub struct Row {
    pub name: &'static str,
    pub form: &'static str,
    pub build: fn(&mut dyn FnMut() -> Expr) -> Expr,
}

macro_rules! rows {
    ($($name:literal $form:literal |$($input:ident),+| $value:expr;)+) => {
        &[$(Row {
            name: $name,
            form: $form,
            build: |next| {
                $(let $input = next();)+
                $value
            },
        }),+]
    };
}

pub const ROWS: &[Row] = rows! {
    "add" "out src number" |x, value| x + value;
    "add" "out src tensor" |x, y| x + y;
    "add" "out src number tensor" |x, scale, y| x + y * scale;
    "csub" "out src number" |x, value| x - value;
    "csub" "out src tensor" |x, y| x - y;
    "csub" "out src number tensor" |x, scale, y| x - y * scale;
    "mul" "out src number" |x, value| x * value;
    "div" "out src number" |x, value| x / value;
    "cmul" "out src tensor" |x, y| x * y;
    "cdiv" "out src tensor" |x, y| x / y;
    "addcmul" "out src number? tensor tensor" |x, scale, y, z| x + y * scale * z;
    "addcdiv" "out src number? tensor tensor" |x, scale, y, z| x + y * scale / z;
    "clamp" "out src number number" |x, low, high| high.min(low.max(x));
    "pow" "out src number" |x, power| raised(x, power);
    "neg" "out src" |x| -x;
    "abs" "out src" |x| x.abs();
    "sqrt" "out src" |x| x.sqrt();
    "exp" "out src" |x| x.exp();
    "log" "out src" |x| x.log();
    "tanh" "out src" |x| x.tanh();
    "sigmoid" "out src" |x| x.sigmoid();
    "lt" "mask tensor number" |x, y| x.less(y);
    "lt" "mask tensor tensor" |x, y| x.less(y);
    "gt" "mask tensor number" |x, y| x.greater(y);
    "gt" "mask tensor tensor" |x, y| x.greater(y);
};

/// The common powers are exact, and many times cheaper than `pow`.
pub fn raised(x: Expr, power: Expr) -> Expr {
    match power.as_scalar() {
        Some(1.0) => x,
        Some(2.0) => x.square(),
        Some(0.5) => x.sqrt(),
        Some(-1.0) => 1.0 / x,
        _ => x.pow(power),
    }
}
