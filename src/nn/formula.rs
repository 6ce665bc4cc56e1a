//! Element-wise formulas that are written once and compiled twice: to an [`Expr`], and to a loop over host numbers.
//!
//! The loop gives the same bits as the expression. It spares a small tensor the cost of building and interpreting that.

use std::cell::Cell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::cpu::{Cells, elementary, parallel, vectorised};
use crate::error::Result;
use crate::op::{Evaluator, Expr, Number, Primitive, WORK_OF_AN_ELEMENT};
use crate::tensor::{DType, View};

/// The numbers that a formula takes besides its tensors.
pub type Settings = [f64; 2];

macro_rules! methods {
    ($($method:ident($($other:ident),*) $primitive:ident),+) => {$(
        #[inline(always)]
        fn $method(self $(, $other: impl Into<Self>)*) -> Self {
            self.apply(Primitive::$primitive, [$($other.into()),*])
        }
    )+};
}

/// What a formula computes with: an expression, or one element.
pub trait Value: Clone + From<f64> + Add<Output = Self> + Mul<Output = Self> + Neg<Output = Self> {
    fn apply<const N: usize>(self, primitive: Primitive, others: [Self; N]) -> Self;

    #[inline(always)]
    fn square(self) -> Self {
        self.clone() * self
    }

    methods! {
        abs() Abs, sqrt() Sqrt, exp() Exp, log() Log, log1p() Log1p, tanh() Tanh, sigmoid() Sigmoid, min(b) Min,
        max(b) Max, less(b) Less, at_most(b) AtMost, greater(b) Greater, at_least(b) AtLeast, choose(b, c) Choose
    }
}

impl Value for Expr {
    fn apply<const N: usize>(self, primitive: Primitive, others: [Self; N]) -> Self {
        Expr::apply(self, primitive, others)
    }
}

/// One element on the host. It is not `Copy`, so that a formula's clones suit both kinds of value.
#[derive(Clone)]
pub struct Scalar<T>(T);

impl<T: Number> Value for Scalar<T> {
    #[inline(always)]
    fn apply<const N: usize>(mut self, primitive: Primitive, others: [Self; N]) -> Self {
        struct Once<'a, T>(&'a mut T, [T; 2]);
        impl<T: Copy> Evaluator<T> for Once<'_, T> {
            #[inline(always)]
            fn run(self, function: impl Fn(T, T, T) -> T) {
                *self.0 = function(*self.0, self.1[0], self.1[1]);
            }
        }
        let other = |at: usize| if at < N { others[at].0 } else { T::default() };
        match primitive {
            Primitive::Exp => self.0 = elementary::exp(self.0),
            Primitive::Sigmoid => self.0 = elementary::sigmoid(self.0),
            Primitive::Tanh => self.0 = elementary::tanh(self.0),
            _ => T::evaluate(primitive, Once(&mut self.0, [other(0), other(1)])),
        }
        self
    }
}

impl<T: Number> From<f64> for Scalar<T> {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self(T::from_real(value))
    }
}

macro_rules! operators {
    ($($Trait:ident $method:ident $primitive:ident;)+) => {$(
        impl<T: Number, Right: Into<Self>> $Trait<Right> for Scalar<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, right: Right) -> Self {
                self.apply(Primitive::$primitive, [right.into()])
            }
        }

        impl<T: Number> $Trait<Scalar<T>> for f64 {
            type Output = Scalar<T>;

            #[inline(always)]
            fn $method(self, right: Scalar<T>) -> Scalar<T> {
                Scalar::from(self).$method(right)
            }
        }
    )+};
}

operators! {
    Add add Plus;
    Sub sub Minus;
    Mul mul Times;
    Div div Over;
}

impl<T: Number> Neg for Scalar<T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.apply(Primitive::Negate, [])
    }
}

/// Fills a run of results from as many elements of each operand.
type Loop<T, const N: usize> = fn(&mut [T], [&[Cell<T>]; N], Settings);

/// A function of `N` tensors. Make one with [`formula`].
#[derive(Clone, Copy)]
pub struct Formula<const N: usize> {
    pub expr: fn([Expr; N], Settings) -> Expr,
    pub floats: Loop<f32, N>,
    pub doubles: Loop<f64, N>,
}

/// Takes a closure of an array of [`Value`]s and the [`Settings`].
macro_rules! formula {
    (|$operands:pat_param, $settings:pat_param| $value:expr) => {
        $crate::nn::formula::Formula {
            expr: |$operands, $settings| $value,
            floats: $crate::nn::formula::formula!(@loop |$operands, $settings| $value),
            doubles: $crate::nn::formula::formula!(@loop |$operands, $settings| $value),
        }
    };
    (@loop |$operands:pat_param, $settings:pat_param| $value:expr) => {
        |results, operands, settings| {
            $crate::nn::formula::fill(
                results,
                operands,
                settings,
                #[inline(always)]
                |$operands, $settings| $value,
            )
        }
    };
}
pub(super) use formula;

#[inline(always)]
pub fn fill<T: Number, const N: usize>(
    results: &mut [T],
    operands: [&[Cell<T>]; N],
    settings: Settings,
    value: impl Fn([Scalar<T>; N], Settings) -> Scalar<T>,
) {
    vectorised(
        #[inline(always)]
        move || {
            let operands = operands.map(|operand| &operand[..results.len()]);
            for (at, result) in results.iter_mut().enumerate() {
                *result = value(std::array::from_fn(|which| Scalar(operands[which][at].get())), settings).0;
            }
        },
    );
}

/// A loop makes this many results at a time. They wait in a buffer, since they may replace an operand.
const RUN: usize = 128;
/// A large tensor is cut into pieces of this many elements, for the host's threads.
const PIECE: usize = 256 * RUN;

/// Whether a loop can take the operands, and they have the type and the length of `like`.
fn are_plain<const N: usize>(operands: [&View; N], like: &View) -> bool {
    let is_plain = |view: &View| {
        view.is_on_host() && view.dtype() == like.dtype() && view.len() == like.len() && view.is_contiguous()
    };
    matches!(like.dtype(), DType::Float | DType::Double) && is_plain(like) && operands.into_iter().all(is_plain)
}

/// Calls `take` with the position and the values of each run of results in a range.
#[inline]
fn for_each_run<T: Number, const N: usize>(
    fill: Loop<T, N>,
    operands: [&View; N],
    settings: Settings,
    range: std::ops::Range<usize>,
    mut take: impl FnMut(usize, &[T]),
) -> Result<()> {
    let (mut elements, mut buffer): ([&[Cell<T>]; N], _) = ([&[]; N], [T::default(); RUN]);
    for (elements, view) in elements.iter_mut().zip(operands) {
        *elements = &Cells::of(view)?.typed()[view.offset()..];
    }
    for start in range.clone().step_by(RUN) {
        let results = &mut buffer[..RUN.min(range.end - start)];
        fill(results, elements.map(|elements| &elements[start..]), settings);
        take(start, results);
    }
    Ok(())
}

impl<const N: usize> Formula<N> {
    pub fn of(&self, operands: [&View; N], settings: Settings) -> Expr {
        (self.expr)(operands.map(Expr::from), settings)
    }

    /// Sets `result` to the formula's values, each times `factor` if there is one.
    pub fn assign(&self, result: &View, operands: [&View; N], settings: Settings, factor: Option<f64>) -> Result<()> {
        let is_shifted = |operand: &View| operand.overlaps(result) && operand.offset() != result.offset();
        if !are_plain(operands, result) || operands.into_iter().any(is_shifted) {
            return result.assign(factor.into_iter().fold(self.of(operands, settings), |value, factor| value * factor));
        }
        match result.dtype() {
            DType::Float => store(self.floats, result, operands, settings, factor.unwrap_or(1.0) as f32),
            _ => store(self.doubles, result, operands, settings, factor.unwrap_or(1.0)),
        }
    }

    /// The sum of its values, if the operands are on the host and so small that one loop is the quickest way.
    pub fn quick_sum(&self, operands: [&View; N], settings: Settings) -> Result<Option<f64>> {
        let (len, mut sum) = (operands[0].len(), 0.0);
        if len > PIECE || !are_plain(operands, operands[0]) {
            return Ok(None);
        }
        if operands[0].dtype() == DType::Float {
            for_each_run(self.floats, operands, settings, 0..len, |_, run| {
                run.iter().for_each(|&value| sum += f64::from(value));
            })?;
        } else {
            for_each_run(self.doubles, operands, settings, 0..len, |_, run| run.iter().for_each(|value| sum += value))?;
        }
        Ok(Some(sum))
    }
}

fn store<T: Number + Mul<Output = T> + Sync, const N: usize>(
    fill: Loop<T, N>,
    result: &View,
    operands: [&View; N],
    settings: Settings,
    factor: T,
) -> Result<()> {
    let work = 2.0 * WORK_OF_AN_ELEMENT * result.len() as f64;
    parallel::try_for_each(parallel::ranges(result.len(), PIECE), work, |range| {
        let cells = &Cells::of(result)?.typed::<T>()[result.offset()..];
        for_each_run(fill, operands, settings, range, |start, run| {
            cells[start..].iter().zip(run).for_each(|(cell, &value)| cell.set(value * factor));
        })
    })
}
