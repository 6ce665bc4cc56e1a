//! The two types in which the host adds up: doubles, and for integers 64 bits that wrap.

use crate::op::Fold;
use crate::tensor::Element;

pub trait Accumulator: Element + Send + Sync {
    const LOWEST: Self;
    const HIGHEST: Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn magnitude(self) -> Self;
    fn is_nan(self) -> bool;

    /// What a fold starts from.
    fn identity(fold: Fold) -> Self {
        match fold {
            Fold::Sum => Self::from_integer(0),
            Fold::Product => Self::from_integer(1),
            Fold::Max => Self::LOWEST,
            Fold::Min => Self::HIGHEST,
        }
    }

    /// Whether this takes the place of the extreme so far. The first NaN beats every number.
    #[inline(always)]
    fn beats(self, held: Self, is_max: bool) -> bool {
        let is_no_better = if is_max { self <= held } else { self >= held };
        !is_no_better && !held.is_nan()
    }

    #[inline(always)]
    fn folded(self, fold: Fold, next: Self) -> Self {
        match fold {
            Fold::Sum => self.plus(next),
            Fold::Product => self.times(next),
            _ if next.beats(self, fold == Fold::Max) => next,
            _ => self,
        }
    }
}

macro_rules! accumulator {
    ($type:ty, $range:expr; $($name:ident($($operand:ident),+) -> $result:ty = $value:expr;)+) => {
        impl Accumulator for $type {
            const LOWEST: Self = $range.0;
            const HIGHEST: Self = $range.1;
            $(accumulator!(@method $name($($operand),+) -> $result = $value);)+
        }
    };
    (@method $name:ident($a:ident $(, $b:ident)?) -> $result:ty = $value:expr) => {
        #[inline(always)]
        fn $name(self $(, $b: Self)?) -> $result {
            let $a = self;
            $value
        }
    };
}

accumulator! { f64, (f64::NEG_INFINITY, f64::INFINITY);
    plus(a, b) -> Self = a + b;
    minus(a, b) -> Self = a - b;
    times(a, b) -> Self = a * b;
    magnitude(a) -> Self = a.abs();
    is_nan(a) -> bool = f64::is_nan(a);
}

accumulator! { i64, (i64::MIN, i64::MAX);
    plus(a, b) -> Self = a.wrapping_add(b);
    minus(a, b) -> Self = a.wrapping_sub(b);
    times(a, b) -> Self = a.wrapping_mul(b);
    magnitude(a) -> Self = a.wrapping_abs();
    is_nan(_a) -> bool = false;
}

/// Evaluates `$body` with `$A` naming the accumulator for integers if `$is_integer`, and otherwise for real numbers.
macro_rules! with_accumulator {
    ($is_integer:expr, $A:ident => $body:expr) => {
        if $is_integer {
            type $A = i64;
            $body
        } else {
            type $A = f64;
            $body
        }
    };
}
pub(super) use with_accumulator;
