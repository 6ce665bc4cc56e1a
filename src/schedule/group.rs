//! Maps that are being fused into one kernel.
//!
//! A work-item computes one position of every map. That is right as long as any two operands that overlap, one of
//! them written, are the same elements in the same order; a value then passes between maps in a register.

use super::task::{Site, Task};
use crate::codegen::map::{self, Fused, Value};
use crate::op::{Access, Map, Term};
use crate::tensor::{CommonShape, View};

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
    /// What a load would give at this point in the group.
    value: Option<u8>,
    written: bool,
}

#[derive(Clone)]
pub struct Group<'a> {
    shape: CommonShape,
    operands: Vec<Operand<'a>>,
    values: Vec<Value>,
    scalar_words: usize,
    pub scalars: Vec<Site>,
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
            for operand in self.operands.iter().filter(|operand| operand.written || access != Access::Read) {
                if let Some((own, _)) = operand.view.filter(|(own, _)| own.overlaps(view)) {
                    hazard =
                        hazard.max(if own.same_walk(view) { Hazard::SamePosition } else { Hazard::AcrossPositions });
                }
            }
        });
        hazard
    }

    /// The group with one more map, if a kernel can still take it. Hazards are the caller's business.
    pub fn with(&self, task: usize, map: &'a Map) -> Option<Self> {
        let mut group = self.clone();
        if !map.expr.loads().chain([&map.out]).all(|view| group.shape.admit(view)) {
            return None;
        }
        let mut stack: Vec<u8> = Vec::new();
        for (number, term) in map.expr.terms().iter().enumerate() {
            let site = Site { task, term: Some(number) };
            let value = match term {
                Term::Load(view) => group.load(view, site),
                Term::Scalar(_) => group.scalar(site, 1).and_then(|word| group.value(Value::Scalar { word })),
                Term::Position => group.operand(None).and_then(|operand| group.value(Value::Position { operand })),
                Term::Random(_) => {
                    let (operand, word) = (group.operand(None)?, group.scalar(site, 2)?);
                    group.value(Value::Random { operand, word })
                }
                Term::Apply(primitive) => {
                    let mut inputs = [0; 3];
                    inputs
                        .iter_mut()
                        .zip(stack.drain(stack.len() - primitive.arity()..))
                        .for_each(|(to, from)| *to = from);
                    group.value(Value::Apply(*primitive, inputs))
                }
            };
            stack.push(value?);
        }
        let result = group.operand(Some((&map.out, Site { task, term: None })))?;
        let result = &mut group.operands[usize::from(result)];
        (result.value, result.written) = (stack.pop(), true);
        group.tasks.push(task);

        let stores = group.operands.iter().filter(|operand| operand.written).count();
        map::fits(group.shape.rank(), group.operands.len(), group.scalar_words, group.values.len(), stores)
            .then_some(group)
    }

    fn operand(&mut self, view: Option<(&'a View, Site)>) -> Option<u8> {
        let same = |known: &Operand| match (known.view, view) {
            (Some((known, _)), Some((view, _))) => known.is(view),
            (known, view) => known.is_none() && view.is_none(),
        };
        let number = self.operands.iter().position(same).unwrap_or_else(|| {
            self.operands.push(Operand { view, value: None, written: false });
            self.operands.len() - 1
        });
        number.try_into().ok()
    }

    fn load(&mut self, view: &'a View, site: Site) -> Option<u8> {
        let operand = self.operand(Some((view, site)))?;
        let value = self.operands[usize::from(operand)].value.or_else(|| self.value(Value::Load { operand }));
        self.operands[usize::from(operand)].value = value;
        value
    }

    fn scalar(&mut self, site: Site, words: usize) -> Option<u8> {
        self.scalars.push(site);
        self.scalar_words += words;
        (self.scalar_words - words).try_into().ok()
    }

    fn value(&mut self, value: Value) -> Option<u8> {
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
            let needed = operand.written && !is_unobserved(operand.view?.0);
            needed.then_some((number as u8, operand.value?))
        };
        let strides = |operand: &Operand| self.shape.strides(operand.view.map(|(view, _)| view.layout()));
        Fused {
            sizes: self.shape.sizes(),
            strides: self.operands.iter().map(strides).collect(),
            scalar_words: self.scalar_words,
            values: self.values.clone(),
            stores: self.operands.iter().enumerate().filter_map(store).collect(),
        }
    }
}
