//! The scalar functions from which element-wise expressions are built.
//!
//! A row gives the OpenCL C, over operands `a`, `b`, `c` of a scalar or vector type `T`, and the same function in
//! double precision. It yields a [`Primitive`] and a method of [`Expr`].

use super::Expr;

/// Runs of operands for [`Primitive::evaluate`]: the first is also the result.
type Runs<'a> = (&'a mut [f64], &'a [f64], &'a [f64]);

macro_rules! primitives {
    ($($cost:ident $Name:ident $method:ident($a:ident $(, $rest:ident)*) $code:literal => $value:expr;)+) => {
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

            pub fn code(self) -> &'static str {
                match self { $(Self::$Name => $code),+ }
            }

            /// Slow to compile and seldom used, so kept out of the general kernel that every program builds.
            pub fn is_rare(self) -> bool {
                match self { $(Self::$Name => stringify!($cost) == "rare"),+ }
            }

            pub fn evaluate(self, (first, second, third): Runs) {
                match self {
                    $(Self::$Name => for ((slot, &b), &c) in first.iter_mut().zip(second).zip(third) {
                        let [$a, $($rest,)* ..] = [*slot, b, c];
                        *slot = $value;
                    }),+
                }
            }
        }

        impl Expr {$(
            pub fn $method(self $(, $rest: impl Into<Expr>)*) -> Expr {
                self.apply(Primitive::$Name, [$($rest.into()),*])
            }
        )+}
    };
}

fn truth(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}

primitives! {
    common Plus plus(a, b) "a + b" => a + b;
    common Minus minus(a, b) "a - b" => a - b;
    common Times times(a, b) "a * b" => a * b;
    common Over over(a, b) "quotient(a, b)" => a / b;
    common Negate negate(a) "-a" => -a;
    common Abs abs(a) "fabs(a)" => a.abs();
    common Floor floor(a) "floor(a)" => a.floor();
    common Ceil ceil(a) "ceil(a)" => a.ceil();
    common Trunc trunc(a) "trunc(a)" => a.trunc();
    common Sqrt sqrt(a) "sqrt(a)" => a.sqrt();
    common Exp exp(a) "exp(a)" => a.exp();
    common Log log(a) "log(a)" => a.ln();
    common Tanh tanh(a) "tanh(a)" => a.tanh();
    common Sigmoid sigmoid(a) "1.0f / (1.0f + exp(-a))" => 1.0 / (1.0 + (-a).exp());
    common Min min(a, b) "a < b ? a : b" => if a < b { a } else { b };
    common Max max(a, b) "a > b ? a : b" => if a > b { a } else { b };
    common Less less(a, b) "a < b ? (T)1 : (T)0" => truth(a < b);
    common AtMost at_most(a, b) "a <= b ? (T)1 : (T)0" => truth(a <= b);
    common Greater greater(a, b) "a > b ? (T)1 : (T)0" => truth(a > b);
    common AtLeast at_least(a, b) "a >= b ? (T)1 : (T)0" => truth(a >= b);
    common Equal equal(a, b) "a == b ? (T)1 : (T)0" => truth(a == b);
    common Unequal unequal(a, b) "a != b ? (T)1 : (T)0" => truth(a != b);
    common Choose choose(a, b, c) "a != 0.0f ? b : c" => if a != 0.0 { b } else { c };
    rare Round round(a) "round(a)" => a.round();
    rare Exp2 exp2(a) "exp2(a)" => a.exp2();
    rare Log1p log1p(a) "log1p(a)" => a.ln_1p();
    rare Sin sin(a) "sin(a)" => a.sin();
    rare Cos cos(a) "cos(a)" => a.cos();
    rare Tan tan(a) "tan(a)" => a.tan();
    rare Asin asin(a) "asin(a)" => a.asin();
    rare Acos acos(a) "acos(a)" => a.acos();
    rare Atan atan(a) "atan(a)" => a.atan();
    rare Sinh sinh(a) "sinh(a)" => a.sinh();
    rare Cosh cosh(a) "cosh(a)" => a.cosh();
    rare Atan2 atan2(a, b) "atan2(a, b)" => a.atan2(b);
    rare Pow pow(a, b) "pow(a, b)" => a.powf(b);
    rare Fmod fmod(a, b) "fmod(a, b)" => a % b;
}
