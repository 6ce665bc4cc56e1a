//! Gives each term of a map its arithmetic, and makes every conversion explicit.
//!
//! A load has the arithmetic of its element type, and a function the widest of its operands'. Scalars and positions
//! take that of the function that uses them, or of the result.

use smallvec::SmallVec;

use super::{Map, Primitive, Term};
use crate::tensor::{Arithmetic, DType};

/// One step of a stack machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// Pushes the load, scalar, position or random number that is the term with this number.
    Push(usize, Arithmetic),
    /// Every operand is of this arithmetic, as is the result.
    Apply(Primitive, Arithmetic),
    /// Gives the value that an element of the type would hold, in that type's arithmetic.
    Cast(Arithmetic, DType),
}

pub type Instructions = SmallVec<[Instruction; 12]>;

#[derive(Clone, Copy, Default)]
struct Node {
    arithmetic: Option<Arithmetic>,
    /// The term that uses this one's value.
    user: Option<usize>,
    /// Only whether it is zero matters to its user.
    is_condition: bool,
}

impl Map {
    /// They leave one value, in the arithmetic of the result. `widest` serves for real functions of integers.
    pub fn instructions(&self, widest: Arithmetic) -> Instructions {
        let (terms, result) = (self.expr.terms(), self.out.dtype().arithmetic());
        let nodes = infer(terms, result, widest);
        let arithmetic_of = |node: &Node| node.arithmetic.unwrap_or(result);
        let mut instructions = Instructions::new();
        for (number, (term, node)) in terms.iter().zip(&nodes).enumerate() {
            let own = arithmetic_of(node);
            match term {
                Term::Apply(primitive) => instructions.push(Instruction::Apply(*primitive, own)),
                Term::Cast(dtype) if *dtype == own.dtype() => {}
                Term::Cast(dtype) => instructions.push(Instruction::Cast(own, *dtype)),
                _ => instructions.push(Instruction::Push(number, own)),
            }
            let wanted = node.user.map_or(result, |user| arithmetic_of(&nodes[user]));
            if own != wanted {
                instructions.extend(node.is_condition.then_some(Instruction::Apply(Primitive::NonZero, own)));
                instructions.push(Instruction::Cast(own, wanted.dtype()));
            }
        }
        instructions
    }
}

fn infer(terms: &[Term], result: Arithmetic, widest: Arithmetic) -> SmallVec<[Node; 12]> {
    let defined = |term: &Term, arithmetic: Arithmetic| match term {
        Term::Apply(primitive) if primitive.code(arithmetic).is_some() => arithmetic,
        Term::Apply(_) if arithmetic == Arithmetic::Integer => widest,
        Term::Apply(_) => Arithmetic::Integer,
        _ => arithmetic,
    };
    let (mut nodes, mut stack) = (SmallVec::<[Node; 12]>::new(), SmallVec::<[usize; 8]>::new());
    for (number, term) in terms.iter().enumerate() {
        let mut of_operands = None;
        for (place, operand) in stack.drain(stack.len() - term.arity()..).enumerate() {
            let node = &mut nodes[operand];
            node.user = Some(number);
            node.is_condition = place == 0 && matches!(term, Term::Apply(Primitive::Choose));
            if !node.is_condition {
                of_operands = of_operands.max(node.arithmetic);
            }
        }
        let arithmetic = match term {
            Term::Load(view) => Some(view.dtype().arithmetic()),
            Term::Cast(dtype) => Some(dtype.arithmetic()),
            Term::Random(_) => Some(Arithmetic::Float),
            _ => of_operands.map(|arithmetic| defined(term, arithmetic)),
        };
        nodes.push(Node { arithmetic, ..Node::default() });
        stack.push(number);
    }
    // A term's user comes after it, and so is settled first.
    for number in (0..terms.len()).rev() {
        let of_user = nodes[number].user.and_then(|user| nodes[user].arithmetic).unwrap_or(result);
        nodes[number].arithmetic.get_or_insert_with(|| defined(&terms[number], of_user));
    }
    nodes
}
