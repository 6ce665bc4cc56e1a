//! Maps that are being fused into one kernel.
//!
//! A work-item computes one position of every map. That is right as long as any two operands that overlap, one of
//! them written, are the same elements in the same order; a value then passes between maps in a register.

use super::task::{Site, Task};
use crate::codegen::map::{self, Fused, Node};
use crate::op::{Access, Instruction, Map, Term};
use crate::tensor::{Arithmetic, CommonShape, DType, View};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hazard {
    None,
    /// The task must follow the group, and a map may do so inside it.
    SamePosition,
    /// The task must wait until the whole group has run.
    AcrossPositions,
}

#[derive(Clone)]
struct Operand<'a> {
    /// `None` stands for the position itself.
    view: Option<(&'a View, Site)>,
    /// The last value that the group has written to it.
    stored: Option<u8>,
}

#[derive(Clone)]
pub struct Group<'a> {
    shape: CommonShape,
    operands: Vec<Operand<'a>>,
    values: Vec<Node>,
    scalar_words: usize,
    pub scalars: Vec<(Site, Arithmetic)>,
    pub tasks: Vec<usize>,
}

impl<'a> Group<'a> {
    pub fn new(elements: usize) -> Self {
        let shape = CommonShape::new(elements);
        Self { shape, operands: vec![], values: vec![], scalar_words: 0, scalars: vec![], tasks: vec![] }
    }

    pub fn elements(&self) -> usize {
        self.shape.elements()
    }

    pub fn hazard(&self, task: &Task) -> Hazard {
        let mut hazard = Hazard::None;
        task.each_operand(|view, access| {
            for operand in self.operands.iter().filter(|operand| operand.stored.is_some() || access != Access::Read) {
                if let Some((own, _)) = operand.view.filter(|(own, _)| own.overlaps(view)) {
                    hazard =
                        hazard.max(if own.same_walk(view) { Hazard::SamePosition } else { Hazard::AcrossPositions });
                }
            }
        });
        hazard
    }

    /// The group with one more map, if a kernel can still take it. Hazards are the caller's business.
    pub fn with(&self, task: usize, map: &'a Map, instructions: &[Instruction]) -> Option<Self> {
        let mut group = self.clone();
        if !map.expr.loads().chain([&map.out]).all(|view| group.shape.admit(view)) {
            return None;
        }
        let mut stack: Vec<u8> = Vec::new();
        for instruction in instructions {
            let value = match *instruction {
                Instruction::Push(term, arithmetic) => {
                    group.leaf(&map.expr.terms()[term], arithmetic, Site { task, term: Some(term) })
                }
                Instruction::Cast(from, to) => group.value(Node::Cast { from, to, input: stack.pop()? }),
                Instruction::Apply(primitive, arithmetic) => {
                    let (mut inputs, operands) = ([0; 3], stack.drain(stack.len() - primitive.arity()..));
                    inputs.iter_mut().zip(operands).for_each(|(to, from)| *to = from);
                    group.value(Node::Apply(primitive, arithmetic, inputs))
                }
            };
            stack.push(value?);
        }
        let result = group.operand(Some((&map.out, Site { task, term: None })))?;
        group.operands[usize::from(result)].stored = stack.pop();
        group.tasks.push(task);

        let stores = group.operands.iter().filter(|operand| operand.stored.is_some()).count();
        map::fits(group.shape.rank(), group.operands.len(), group.scalar_words, group.values.len(), stores)
            .then_some(group)
    }

    fn operand(&mut self, view: Option<(&'a View, Site)>) -> Option<u8> {
        let same = |known: &Operand| match (known.view, view) {
            (Some((known, _)), Some((view, _))) => known.is(view),
            (known, view) => known.is_none() && view.is_none(),
        };
        let number = self.operands.iter().position(same).unwrap_or_else(|| {
            self.operands.push(Operand { view, stored: None });
            self.operands.len() - 1
        });
        number.try_into().ok()
    }

    fn leaf(&mut self, term: &'a Term, arithmetic: Arithmetic, site: Site) -> Option<u8> {
        let value = match term {
            Term::Load(view) => return self.load(view, site),
            Term::Position => Node::Position { operand: self.operand(None)?, arithmetic },
            Term::Random(_) => Node::Random { operand: self.operand(None)?, word: self.scalar(site, arithmetic, 2)? },
            _ => Node::Scalar { word: self.scalar(site, arithmetic, arithmetic.words())?, arithmetic },
        };
        self.value(value)
    }

    fn load(&mut self, view: &'a View, site: Site) -> Option<u8> {
        let (operand, dtype) = (self.operand(Some((view, site)))?, view.dtype());
        match self.operands[usize::from(operand)].stored {
            None => self.value(Node::Load { operand }),
            Some(value) if dtype == dtype.widened() => Some(value),
            // It must be what it would have been had it gone through memory.
            Some(input) => self.value(Node::Cast { from: dtype.arithmetic(), to: dtype, input }),
        }
    }

    fn scalar(&mut self, site: Site, arithmetic: Arithmetic, words: usize) -> Option<u8> {
        self.scalars.push((site, arithmetic));
        self.scalar_words += words;
        (self.scalar_words - words).try_into().ok()
    }

    fn value(&mut self, value: Node) -> Option<u8> {
        let number = self.values.iter().position(|&known| known == value).unwrap_or_else(|| {
            self.values.push(value);
            self.values.len() - 1
        });
        number.try_into().ok()
    }

    pub fn sites(&self) -> Vec<Option<Site>> {
        self.operands.iter().map(|operand| operand.view.map(|(_, site)| site)).collect()
    }

    /// Only the last value of each result is stored, and not even that if `is_unobserved`.
    pub fn fused(&self, is_unobserved: impl Fn(&View) -> bool) -> Fused {
        let store = |(number, operand): (usize, &Operand)| {
            let value = operand.stored?;
            (!is_unobserved(operand.view?.0)).then_some((number as u8, value))
        };
        let strides = |operand: &Operand| self.shape.strides(operand.view.map(|(view, _)| view.layout()));
        Fused {
            sizes: self.shape.sizes(),
            strides: self.operands.iter().map(strides).collect(),
            dtypes: self
                .operands
                .iter()
                .map(|operand| operand.view.map_or(DType::Float, |(view, _)| view.dtype()))
                .collect(),
            scalar_words: self.scalar_words,
            values: self.values.clone(),
            stores: self.operands.iter().enumerate().filter_map(store).collect(),
        }
    }
}
