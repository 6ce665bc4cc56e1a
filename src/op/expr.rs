//! Element-wise expressions: `x.expr() * 2.0 + &y`.

use std::ops;

use super::Primitive;
use crate::error::{Result, ensure};
use crate::tensor::{DType, View};

#[derive(Clone)]
pub enum Term {
    Load(View),
    /// Bound at launch, never written into a kernel's text.
    Scalar(f64),
    /// The element's row-major position, from 0.
    Position,
    /// Uniform in [0, 1), decided by this key and the element's position.
    Random(u64),
    Apply(Primitive),
    /// The value that an element of this type would hold.
    Cast(DType),
}

impl Term {
    pub fn is_bound_at_launch(&self) -> bool {
        matches!(self, Self::Scalar(_) | Self::Random(_))
    }

    /// How many earlier values it takes.
    pub fn arity(&self) -> usize {
        match self {
            Self::Apply(primitive) => primitive.arity(),
            Self::Cast(_) => 1,
            _ => 0,
        }
    }
}

/// Terms in postfix order. Repeated loads and subexpressions are merged when a kernel is planned.
#[derive(Clone)]
pub struct Expr(Vec<Term>);

impl Expr {
    fn leaf(term: Term) -> Self {
        let mut terms = Vec::with_capacity(5);
        terms.push(term);
        Self(terms)
    }

    pub fn position() -> Self {
        Self::leaf(Term::Position)
    }

    pub fn random(key: u64) -> Self {
        Self::leaf(Term::Random(key))
    }

    pub fn apply<const N: usize>(mut self, primitive: Primitive, others: [Self; N]) -> Self {
        for other in others {
            self.0.extend(other.0);
        }
        self.0.push(Term::Apply(primitive));
        self
    }

    pub fn cast(mut self, dtype: DType) -> Self {
        self.0.push(Term::Cast(dtype));
        self
    }

    /// The type of its first load.
    pub fn dtype(&self) -> Option<DType> {
        self.loads().next().map(View::dtype)
    }

    pub fn square(self) -> Self {
        self.clone() * self
    }

    pub fn terms(&self) -> &[Term] {
        &self.0
    }

    /// The value, if the expression is just a number.
    pub fn as_scalar(&self) -> Option<f64> {
        if let [Term::Scalar(value)] = self.0[..] { Some(value) } else { None }
    }

    /// The view, if the expression is just a load.
    pub fn as_view(&self) -> Option<&View> {
        if let [Term::Load(view)] = &self.0[..] { Some(view) } else { None }
    }

    pub fn loads(&self) -> impl Iterator<Item = &View> {
        self.0.iter().filter_map(|term| if let Term::Load(view) = term { Some(view) } else { None })
    }

    pub fn loads_mut(&mut self) -> impl Iterator<Item = &mut View> {
        self.0.iter_mut().filter_map(|term| if let Term::Load(view) = term { Some(view) } else { None })
    }

    /// Replaces its scalars and random keys, in order, by the values that have these bits.
    pub fn set_scalars(&mut self, bits: impl Iterator<Item = u64>) {
        for (term, bits) in self.0.iter_mut().filter(|term| term.is_bound_at_launch()).zip(bits) {
            *term = if let Term::Random(_) = term { Term::Random(bits) } else { Term::Scalar(f64::from_bits(bits)) };
        }
    }

    /// `rest`, if the expression is `view + rest`.
    pub fn added_to(&self, view: &View) -> Option<Self> {
        let [Term::Load(first), rest @ .., Term::Apply(Primitive::Plus)] = &self.0[..] else { return None };
        let mut depth = 0usize;
        for term in rest {
            depth = depth.checked_sub(term.arity())? + 1;
        }
        first.is(view).then(|| Self(rest.to_vec()))
    }
}

impl View {
    pub fn expr(&self) -> Expr {
        self.into()
    }
}

impl From<View> for Expr {
    fn from(view: View) -> Self {
        Self::leaf(Term::Load(view))
    }
}

impl From<&View> for Expr {
    fn from(view: &View) -> Self {
        view.clone().into()
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        Self::leaf(Term::Scalar(value))
    }
}

macro_rules! operators {
    ($($Trait:ident $method:ident $primitive:ident;)+) => {$(
        impl<Right: Into<Expr>> ops::$Trait<Right> for Expr {
            type Output = Expr;

            fn $method(self, right: Right) -> Expr {
                self.$primitive(right)
            }
        }

        impl ops::$Trait<Expr> for f64 {
            type Output = Expr;

            fn $method(self, right: Expr) -> Expr {
                Expr::from(self).$primitive(right)
            }
        }
    )+};
}

operators! {
    Add add plus;
    Sub sub minus;
    Mul mul times;
    Div div over;
}

impl ops::Neg for Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        self.negate()
    }
}

/// `out = expr`. As in Torch, operands need only the same number of elements: each is walked in row-major order.
#[derive(Clone)]
pub struct Map {
    pub out: View,
    pub expr: Expr,
}

impl Map {
    pub fn new(out: View, expr: Expr) -> Result<Self> {
        for input in expr.loads() {
            ensure!(
                input.len() == out.len(),
                "inconsistent tensor size: {} and {} differ in their number of elements",
                out.shape(),
                input.shape()
            );
        }
        Ok(Self { out, expr })
    }
}
