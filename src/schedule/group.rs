//! Maps that are fused into one kernel.
//!
//! A work-item computes one position of every map, and a value passes from map to map in a register.

use super::dependencies::{Operand, can_share_a_position};
use super::slot::Node;
use crate::codegen::Profile;
use crate::codegen::map::{self, Fused, Node as Value};
use crate::op::{Access, Instruction, Term};
use crate::tensor::{Arithmetic, CommonShape, DType, View};

#[derive(Clone)]
pub struct GroupOperand {
    /// `None` stands for the position itself.
    pub view: Option<View>,
    /// The last value that the group has written to it.
    stored: Option<u8>,
    /// Nothing outside the group reads that value, so it need not reach memory.
    is_private: bool,
}

/// A number that a group's kernel is given at launch.
#[derive(Clone, Copy)]
pub struct GroupScalar {
    /// Where it is in the bindings.
    pub source: usize,
    /// Its first word among the group's scalars.
    pub word: usize,
    /// `None` for a random key.
    pub arithmetic: Option<Arithmetic>,
}

#[derive(Clone)]
pub struct Group {
    pub maps: Vec<Node>,
    pub operands: Vec<GroupOperand>,
    pub scalars: Vec<GroupScalar>,
    shape: CommonShape,
    values: Vec<Value>,
    scalar_words: usize,
}

impl Group {
    /// The group of these maps, in this order, if one kernel can take them.
    pub fn of(maps: &[Node], profile: &Profile) -> Option<Self> {
        let shape = CommonShape::new(maps.first()?.as_map()?.out.len());
        let empty = Self { maps: vec![], operands: vec![], scalars: vec![], shape, values: vec![], scalar_words: 0 };
        empty.followed_by(maps, profile)
    }

    /// This group with more maps at its end, if one kernel can still take them all.
    pub fn followed_by(&self, maps: &[Node], profile: &Profile) -> Option<Self> {
        if maps.first()?.as_map()?.out.len() != self.elements() {
            return None;
        }
        let mut group = self.clone();
        maps.iter().try_for_each(|node| group.push(node, profile))?;
        Some(group)
    }

    pub fn elements(&self) -> usize {
        self.shape.elements()
    }

    /// Its tensors, each with its number among the operands.
    pub fn tensors(&self) -> impl Iterator<Item = (usize, Operand<'_>)> {
        self.operands.iter().enumerate().filter_map(|(number, operand)| {
            let access = if operand.stored.is_some() { Access::Update } else { Access::Read };
            Some((number, (operand.view.as_ref()?, access)))
        })
    }

    pub fn keep_in_registers(&mut self, is_private: impl Fn(&View) -> bool) {
        for operand in &mut self.operands {
            operand.is_private = operand.view.as_ref().is_some_and(&is_private);
        }
    }

    fn push(&mut self, node: &Node, profile: &Profile) -> Option<()> {
        let map = node.as_map()?;
        for operand in node.operation.operands() {
            if !self.tensors().all(|(_, own)| can_share_a_position(own, operand)) || !self.shape.admit(operand.0) {
                return None;
            }
        }
        let mut stack: Vec<u8> = Vec::new();
        for instruction in map.instructions(profile.widest_arithmetic()) {
            let value = match instruction {
                Instruction::Push(term, arithmetic) => self.leaf(node, &map.expr.terms()[..=term], arithmetic),
                Instruction::Cast(from, to) => self.value(Value::Cast { from, to, input: stack.pop()? }),
                Instruction::Apply(primitive, arithmetic) => {
                    let (mut inputs, operands) = ([0; 3], stack.drain(stack.len() - primitive.arity()..));
                    inputs.iter_mut().zip(operands).for_each(|(to, from)| *to = from);
                    self.value(Value::Apply(primitive, arithmetic, inputs))
                }
            };
            stack.push(value?);
        }
        let result = self.operand(Some(&map.out))?;
        self.operands[usize::from(result)].stored = stack.pop();
        self.maps.push(node.clone());

        let stores = self.operands.iter().filter(|operand| operand.stored.is_some()).count();
        map::fits(self.shape.rank(), self.operands.len(), self.scalar_words, self.values.len(), stores).then_some(())
    }

    fn operand(&mut self, view: Option<&View>) -> Option<u8> {
        let same = |known: &GroupOperand| match (&known.view, view) {
            (Some(known), Some(view)) => known.is(view),
            (known, view) => known.is_none() && view.is_none(),
        };
        let number = self.operands.iter().position(same).unwrap_or_else(|| {
            self.operands.push(GroupOperand { view: view.cloned(), stored: None, is_private: false });
            self.operands.len() - 1
        });
        number.try_into().ok()
    }

    /// The value of the last of `terms`, with which the node's expression starts.
    fn leaf(&mut self, node: &Node, terms: &[Term], arithmetic: Arithmetic) -> Option<u8> {
        let (term, before) = terms.split_last()?;
        let source = || node.scalars[before.iter().filter(|term| term.is_bound_at_launch()).count()];
        let value = match term {
            Term::Load(view) => return self.load(view),
            Term::Position => Value::Position { operand: self.operand(None)?, arithmetic },
            Term::Random(_) => Value::Random { operand: self.operand(None)?, word: self.scalar(source(), None)? },
            _ => Value::Scalar { word: self.scalar(source(), Some(arithmetic))?, arithmetic },
        };
        self.value(value)
    }

    fn load(&mut self, view: &View) -> Option<u8> {
        let (operand, dtype) = (self.operand(Some(view))?, view.dtype());
        match self.operands[usize::from(operand)].stored {
            None => self.value(Value::Load { operand }),
            Some(value) if dtype == dtype.widened() => Some(value),
            // It must be what it would have been had it gone through memory.
            Some(input) => self.value(Value::Cast { from: dtype.arithmetic(), to: dtype, input }),
        }
    }

    fn scalar(&mut self, source: usize, arithmetic: Option<Arithmetic>) -> Option<u8> {
        let word = self.scalar_words;
        self.scalars.push(GroupScalar { source, word, arithmetic });
        self.scalar_words += arithmetic.map_or(2, Arithmetic::words);
        word.try_into().ok()
    }

    fn value(&mut self, value: Value) -> Option<u8> {
        let number = self.values.iter().position(|&known| known == value).unwrap_or_else(|| {
            self.values.push(value);
            self.values.len() - 1
        });
        number.try_into().ok()
    }

    /// Only the last value of each result is stored, and not even that if it is private.
    pub fn fused(&self) -> Fused {
        let store = |(number, operand): (usize, &GroupOperand)| {
            operand.stored.filter(|_| !operand.is_private).map(|value| (number as u8, value))
        };
        let views = || self.operands.iter().map(|operand| operand.view.as_ref());
        Fused {
            sizes: self.shape.sizes(),
            strides: views().map(|view| self.shape.strides(view.map(View::layout))).collect(),
            dtypes: views().map(|view| view.map_or(DType::Float, View::dtype)).collect(),
            scalar_words: self.scalar_words,
            values: self.values.clone(),
            stores: self.operands.iter().enumerate().filter_map(store).collect(),
        }
    }
}
