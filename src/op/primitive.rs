//! The scalar functions from which element-wise expressions are built.
//!
//! A row gives the function for real numbers, for integers, or for both. Each is OpenCL C, over operands `a`, `b`, `c`
//! of a scalar or vector type `T`, and the same in Rust. A row yields a [`Primitive`] and a method of [`Expr`].

use super::Expr;
use crate::tensor::{Arithmetic, Element};

/// Is handed a primitive as a Rust function, so that it can inline that in its own loop.
pub trait Evaluator<T> {
    fn run(self, function: impl Fn(T, T, T) -> T);
}

/// The Rust type of an [`Arithmetic`].
pub trait Number: Element {
    /// # Panics
    /// If the primitive is not defined for this type.
    fn evaluate(primitive: Primitive, evaluator: impl Evaluator<Self>);
}

macro_rules! number {
    ($type:ty; $($Name:ident($($operand:ident),+) $($value:expr)?;)+) => {
        impl Number for $type {
            #[inline(always)]
            fn evaluate(primitive: Primitive, evaluator: impl Evaluator<Self>) {
                match primitive {
                    $(Primitive::$Name => number!(@run evaluator, [$($operand),+], $($value)?)),+
                }
            }
        }
    };
    (@run $evaluator:ident, [$($operand:ident),+], $value:expr) => {
        $evaluator.run(|a, b, c| {
            let [$($operand,)+ ..] = [a, b, c];
            $value
        })
    };
    (@run $evaluator:ident, [$($operand:ident),+],) => { unreachable!("typing picks an arithmetic that has it") };
}

macro_rules! primitives {
    ($($cost:ident $Name:ident $method:ident($a:ident $(, $rest:ident)*)
        $(: real $real_code:literal => $real:expr)? $(; integer $integer_code:literal => $integer:expr)?,)+
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Primitive {
            $($Name),+
        }

        impl Primitive {
            pub const ALL: &[Self] = &[$(Self::$Name),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$Name => stringify!($method)),+ }
            }

            pub fn arity(self) -> usize {
                match self { $(Self::$Name => [stringify!($a) $(, stringify!($rest))*].len()),+ }
            }

            /// `None` where it is not defined.
            pub fn code(self, arithmetic: Arithmetic) -> Option<&'static str> {
                let (real, integer): (&[&str], &[&str]) =
                    match self { $(Self::$Name => (&[$($real_code)?], &[$($integer_code)?])),+ };
                if arithmetic == Arithmetic::Integer { integer } else { real }.first().copied()
            }

            /// Slow to compile and seldom used, so kept out of the general kernel that every program builds.
            pub fn is_rare(self) -> bool {
                match self { $(Self::$Name => stringify!($cost) == "rare"),+ }
            }
        }

        number!(f32; $($Name($a $(, $rest)*) $($real)?;)+);
        number!(f64; $($Name($a $(, $rest)*) $($real)?;)+);
        number!(i64; $($Name($a $(, $rest)*) $($integer)?;)+);

        impl Expr {$(
            pub fn $method(self $(, $rest: impl Into<Expr>)*) -> Expr {
                self.apply(Primitive::$Name, [$($rest.into()),*])
            }
        )+}
    };
}

fn truth<T: From<u8>>(holds: bool) -> T {
    u8::from(holds).into()
}

/// A negative power is a fraction, which is dropped, unless the base is 1 or -1.
fn integer_power(mut base: i64, power: i64) -> i64 {
    let (mut result, mut rest) = (i64::from(power >= 0 || base.unsigned_abs() == 1), power.unsigned_abs());
    while rest > 0 {
        result = if rest % 2 == 1 { result.wrapping_mul(base) } else { result };
        (base, rest) = (base.wrapping_mul(base), rest / 2);
    }
    result
}

// The integer functions that the OpenCL C calls are in kernels/map/integers.cl. Division by an integer 0 gives 0 here:
// src/math/mixed.rs raises the error.
primitives! {
    common Plus plus(a, b): real "a + b" => a + b; integer "WRAPPING(a, +, b)" => a.wrapping_add(b),
    common Minus minus(a, b): real "a - b" => a - b; integer "WRAPPING(a, -, b)" => a.wrapping_sub(b),
    common Times times(a, b): real "a * b" => a * b; integer "WRAPPING(a, *, b)" => a.wrapping_mul(b),
    common Over over(a, b): real "QUOTIENT(a, b)" => a / b;
        integer "integer_quotient(a, b)" => if b == 0 { 0 } else { a.wrapping_div(b) },
    common Negate negate(a): real "-a" => -a; integer "WRAPPING((T)0, -, a)" => a.wrapping_neg(),
    common Abs abs(a): real "fabs(a)" => a.abs(); integer "SIGNED(abs(a))" => a.wrapping_abs(),
    common Floor floor(a): real "floor(a)" => a.floor(); integer "a" => a,
    common Ceil ceil(a): real "ceil(a)" => a.ceil(); integer "a" => a,
    common Trunc trunc(a): real "trunc(a)" => a.trunc(); integer "a" => a,
    common Sqrt sqrt(a): real "sqrt(a)" => a.sqrt(),
    common Exp exp(a): real "exp(a)" => a.exp(),
    common Log log(a): real "log(a)" => a.ln(),
    common Tanh tanh(a): real "TANH(a)" => a.tanh(),
    common Sigmoid sigmoid(a): real "1.0f / (1.0f + exp(-a))" => 1.0 / (1.0 + (-a).exp()),
    common Min min(a, b): real "a < b ? a : b" => if a < b { a } else { b }; integer "min(a, b)" => a.min(b),
    common Max max(a, b): real "a > b ? a : b" => if a > b { a } else { b }; integer "max(a, b)" => a.max(b),
    common Less less(a, b): real "TRUTH(a < b)" => truth(a < b); integer "TRUTH(a < b)" => truth(a < b),
    common AtMost at_most(a, b): real "TRUTH(a <= b)" => truth(a <= b); integer "TRUTH(a <= b)" => truth(a <= b),
    common Greater greater(a, b): real "TRUTH(a > b)" => truth(a > b); integer "TRUTH(a > b)" => truth(a > b),
    common AtLeast at_least(a, b): real "TRUTH(a >= b)" => truth(a >= b); integer "TRUTH(a >= b)" => truth(a >= b),
    common Equal equal(a, b): real "TRUTH(a == b)" => truth(a == b); integer "TRUTH(a == b)" => truth(a == b),
    common Unequal unequal(a, b): real "TRUTH(a != b)" => truth(a != b); integer "TRUTH(a != b)" => truth(a != b),
    common NonZero non_zero(a): real "TRUTH(a != (T)0)" => truth(a != 0.0); integer "TRUTH(a != (T)0)" => truth(a != 0),
    common Choose choose(a, b, c): real "a != (T)0 ? b : c" => if a != 0.0 { b } else { c };
        integer "a != (T)0 ? b : c" => if a != 0 { b } else { c },
    common BitAnd bit_and(a, b); integer "a & b" => a & b,
    common BitOr bit_or(a, b); integer "a | b" => a | b,
    common BitXor bit_xor(a, b); integer "a ^ b" => a ^ b,
    common ShiftLeft shift_left(a, b); integer "WRAPPING(a, <<, b)" => a.wrapping_shl(b as u32),
    common ShiftRight shift_right(a, b); integer "WRAPPING(a, >>, b)" => (a as u64).wrapping_shr(b as u32) as i64,
    rare Round round(a): real "round(a)" => a.round(); integer "a" => a,
    rare Exp2 exp2(a): real "exp2(a)" => a.exp2(),
    rare Log1p log1p(a): real "log1p(a)" => a.ln_1p(),
    rare Sin sin(a): real "sin(a)" => a.sin(),
    rare Cos cos(a): real "cos(a)" => a.cos(),
    rare Tan tan(a): real "tan(a)" => a.tan(),
    rare Asin asin(a): real "asin(a)" => a.asin(),
    rare Acos acos(a): real "acos(a)" => a.acos(),
    rare Atan atan(a): real "atan(a)" => a.atan(),
    rare Sinh sinh(a): real "sinh(a)" => a.sinh(),
    rare Cosh cosh(a): real "cosh(a)" => a.cosh(),
    rare Atan2 atan2(a, b): real "atan2(a, b)" => a.atan2(b),
    rare Pow pow(a, b): real "pow(a, b)" => a.powf(b); integer "integer_power(a, b)" => integer_power(a, b),
    // With fmod alone, cutorch's test of a remainder by zero fails on NVIDIA's driver.
    rare Fmod fmod(a, b): real "b == 0 ? NAN : fmod(a, b)" => a % b;
        integer "integer_modulus(a, b)" => a.checked_rem(b).unwrap_or(0),
}
