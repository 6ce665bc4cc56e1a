//! One launch in a plan: a kernel, and where its arguments come from.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::group::Group;
use super::slot::{Bindings, Slot};
use crate::codegen::map::MapKernel;
use crate::op::{Argument, Grid, Kernel, Program, Signature};
use crate::tensor::{Arithmetic, View};

pub struct Launch {
    /// `None` for the special program of its step.
    pub program: Option<Arc<Program>>,
    pub signature: Signature,
    pub entry: Cow<'static, str>,
    pub grid: Grid,
    /// An estimate, in multiply-adds.
    pub work: f64,
    pub parameters: Vec<Parameter>,
    /// All that is passed by value, with gaps for what is bound.
    words: Vec<u32>,
    gaps: Vec<(usize, Gap)>,
}

pub enum Parameter {
    /// The buffer of this slot.
    Buffer(usize),
    /// The buffer that most of the launch's slots lie in. It comes first, and the kernel takes null for it later on.
    Common,
    /// A pointer that the kernel may compute with, but does not follow.
    Spare,
    /// A pointer that the kernel ignores.
    Unused,
    /// The flag that a kernel sets when it meets a bad index.
    Faults,
    Words(Range<usize>),
}

enum Gap {
    /// The word holds a distance from the base of this slot.
    Offset(usize),
    Scalar(usize, Arithmetic),
    Key(usize),
    /// The number under which a kernel reports a fault of this description.
    FaultSite(&'static str),
}

impl Launch {
    pub fn new(program: Option<Arc<Program>>, entry: &'static str, grid: Grid, work: f64) -> Self {
        let (parameters, words, gaps) = Default::default();
        Self { program, signature: Signature::FLOATS, entry: entry.into(), grid, work, parameters, words, gaps }
    }

    /// For a kernel on placeholders. `scalars` says where in the bindings its numbers are: a contraction's two scales,
    /// or else all the numbers of a hand-written kernel.
    pub fn of_kernel(kernel: &Kernel, scalars: &[usize], is_contraction: bool) -> Self {
        let mut launch = Self::new(Some(kernel.program.clone()), "", kernel.grid, kernel.work);
        (launch.signature, launch.entry) = (kernel.signature(), kernel.entry.clone());
        let (arithmetic, mut in_order) = (launch.signature.input.arithmetic(), scalars.iter().copied());
        for argument in &kernel.arguments {
            match argument {
                Argument::Tensor(view, ..) => {
                    launch.add_buffer(Some(view));
                    let at = launch.add_words(&[0]);
                    launch.bind_offset(at, view);
                }
                Argument::Absent => {
                    launch.add_buffer(None);
                    launch.add_words(&[0]);
                }
                Argument::Faults(what) => {
                    launch.parameters.push(Parameter::Faults);
                    let at = launch.add_words(&[0]);
                    launch.gaps.push((at, Gap::FaultSite(what)));
                }
                Argument::Number(number) => {
                    let at = launch.add_words(&arithmetic.encode(number.value)[..arithmetic.words()]);
                    let source =
                        if is_contraction { number.scale.map(|which| scalars[which]) } else { in_order.next() };
                    source.into_iter().for_each(|source| launch.bind_scalar(at, source, arithmetic));
                }
                Argument::Words(words) => _ = launch.add_words(words),
            }
        }
        launch
    }

    pub fn add_buffer(&mut self, view: Option<&View>) {
        self.parameters.push(view.map_or(Parameter::Spare, |view| Parameter::Buffer(Slot::locate(view).0)));
    }

    /// Adds unused pointers until there are this many parameters.
    pub fn pad_buffers(&mut self, count: usize) {
        self.parameters.resize_with(count, || Parameter::Unused);
    }

    /// Adds a parameter that is passed by value, and gives the place of its first word.
    pub fn add_words(&mut self, words: &[u32]) -> usize {
        let start = self.words.len();
        self.words.extend(words);
        self.parameters.push(Parameter::Words(start..self.words.len()));
        start
    }

    pub fn bind_offset(&mut self, at: usize, view: &View) {
        let (slot, distance) = Slot::locate(view);
        self.words[at] = distance as u32;
        self.gaps.push((at, Gap::Offset(slot)));
    }

    pub fn bind_scalar(&mut self, at: usize, source: usize, arithmetic: Arithmetic) {
        self.gaps.push((at, Gap::Scalar(source, arithmetic)));
    }

    /// Binds the scalars of a group, whose words start at `first`.
    pub fn bind_scalars_of(&mut self, group: &Group, first: usize) {
        for scalar in &group.scalars {
            let gap = scalar.arithmetic.map_or(Gap::Key(scalar.source), |kind| Gap::Scalar(scalar.source, kind));
            self.gaps.push((first + scalar.word, gap));
        }
    }

    /// Adds the parameters of a group's kernel: so many buffers, and so many words.
    pub fn add_group(&mut self, group: &Group, kernel: &MapKernel, buffers: usize, words: usize) {
        let end_of_buffers = self.parameters.len() + buffers;
        group.operands.iter().for_each(|operand| self.add_buffer(operand.view.as_ref()));
        self.pad_buffers(end_of_buffers);
        let start = self.add_words(&kernel.words(words));
        for (number, (view, _)) in group.tensors() {
            self.bind_offset(start + kernel.fused().offset_word(number), view);
        }
        self.bind_scalars_of(group, start + kernel.fused().scalar_word(0));
    }

    /// Sets `words` to what is passed by value. `base_of` gives the offset of a slot's base from the pointer that the
    /// kernel gets, and `fault_site` the number for a fault's description.
    pub fn bind(
        &self,
        bindings: &Bindings,
        words: &mut Vec<u32>,
        base_of: impl Fn(usize) -> usize,
        mut fault_site: impl FnMut(&'static str) -> u32,
    ) {
        words.clone_from(&self.words);
        for (at, gap) in &self.gaps {
            let rest = &mut words[*at..];
            match *gap {
                Gap::Offset(slot) => rest[0] = rest[0].wrapping_add(base_of(slot) as u32),
                Gap::Scalar(source, arithmetic) => {
                    let (encoded, count) =
                        (arithmetic.encode(f64::from_bits(bindings.scalars[source])), arithmetic.words());
                    rest[..count].copy_from_slice(&encoded[..count]);
                }
                Gap::Key(source) => {
                    let key = bindings.scalars[source];
                    rest[..2].copy_from_slice(&[key as u32, (key >> 32) as u32]);
                }
                Gap::FaultSite(what) => rest[0] = fault_site(what),
            }
        }
    }
}
