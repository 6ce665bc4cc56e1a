//! What the queue of a device holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use smallvec::SmallVec;

use crate::codegen::gemm::TileChoice;
use crate::error::Result;
use crate::op::{Access, Contraction, Kernel, Map, Term, WORK_OF_AN_ELEMENT};
use crate::tensor::{Arithmetic, View};

pub enum Task {
    /// Its operands have a common shape, and overlap its result only by being it.
    Map(Map),
    Contraction(Box<QueuedContraction>),
    /// Its tensors are of the types of its signature.
    Kernel(Kernel),
    /// Both are contiguous, and of one type. `from` covers a host block that nothing will write again.
    Upload {
        to: View,
        from: View,
    },
}

pub struct QueuedContraction {
    pub op: Contraction,
    /// A hash of all that its launches depend on.
    pub structure: u64,
    /// As they were when it was called.
    pub tiles: Arc<TileChoice>,
    /// The scratch memory that its launches will ask for, in order. It is reserved by the call, so that a lack of
    /// memory raises from there. Contractions run one after another, so they share it.
    pub scratch: SmallVec<[View; 1]>,
    /// If the first of those is not shared, but kept from one call of a convolution to the next.
    pub kept: Option<Arc<KeptFilters>>,
}

/// Memory that a convolution's first launch fills from its weights.
pub struct KeptFilters {
    pub memory: View,
    is_filled: AtomicBool,
}

impl KeptFilters {
    pub fn new(memory: View) -> Self {
        Self { memory, is_filled: false.into() }
    }
}

impl QueuedContraction {
    /// Calls `launch` for each of its kernels whose work has not been done already.
    pub fn launch_each<'a, K>(&self, kernels: &'a [K], mut launch: impl FnMut(&'a K) -> Result<()>) -> Result<()> {
        let (Some(kept), [first, rest @ ..]) = (&self.kept, kernels) else {
            return kernels.iter().try_for_each(launch);
        };
        if !kept.is_filled.load(Relaxed) {
            launch(first)?;
            kept.is_filled.store(true, Relaxed);
        }
        rest.iter().try_for_each(launch)
    }
}

impl Task {
    /// Calls `visit` for each operand on the device: those that are read come before a result that replaces them.
    pub fn each_operand<'a>(&'a self, mut visit: impl FnMut(&'a View, Access)) {
        match self {
            Self::Map(map) => {
                map.expr.loads().for_each(|view| visit(view, Access::Read));
                visit(&map.out, Access::Write);
            }
            Self::Contraction(queued) => queued.op.each_operand(visit),
            Self::Kernel(kernel) => kernel.tensors().for_each(|(view, access)| visit(view, access)),
            Self::Upload { to, .. } => visit(to, Access::Write),
        }
    }

    /// With a contraction's scratch memory at the end.
    pub fn operands(&self) -> SmallVec<[&View; 8]> {
        let mut operands = SmallVec::new();
        self.each_operand(|view, _| operands.push(view));
        if let Self::Contraction(queued) = self {
            operands.extend(&queued.scratch);
        }
        operands
    }

    /// An estimate, in multiply-adds.
    pub fn work(&self) -> f64 {
        match self {
            Self::Map(map) => WORK_OF_AN_ELEMENT * (map.out.len() * (1 + map.expr.terms().len() / 2)) as f64,
            Self::Contraction(queued) => match &queued.op {
                Contraction::Reduce(op) => WORK_OF_AN_ELEMENT * op.x.len() as f64,
                other => other.multiply_adds(),
            },
            Self::Kernel(kernel) => kernel.work,
            Self::Upload { .. } => 0.0,
        }
    }

    pub fn pairs_with(&self, second: &Kernel) -> bool {
        matches!(self, Self::Kernel(first) if first.pairs_with(second))
    }

    /// The host memory that it holds.
    pub fn host_bytes(&self) -> usize {
        if let Self::Upload { from, .. } = self { from.len() * from.dtype().bytes() } else { 0 }
    }
}

/// Where in a run of tasks a plan finds a view or a scalar: at a term of a map, or else at its result.
#[derive(Clone, Copy)]
pub struct Site {
    pub task: usize,
    pub term: Option<usize>,
}

impl Site {
    fn find(self, tasks: &[Task]) -> (&Map, Option<&Term>) {
        let Task::Map(map) = &tasks[self.task] else { unreachable!("a plan fits only tasks of its own structure") };
        (map, self.term.map(|term| &map.expr.terms()[term]))
    }

    pub fn view(self, tasks: &[Task]) -> &View {
        match self.find(tasks) {
            (_, Some(Term::Load(view))) => view,
            (map, _) => &map.out,
        }
    }

    /// The words that the kernel gets for a scalar in this arithmetic, or for a random key.
    pub fn words(self, tasks: &[Task], arithmetic: Arithmetic) -> impl Iterator<Item = u32> + use<> {
        match self.find(tasks).1 {
            Some(&Term::Scalar(value)) => arithmetic.encode(value).into_iter().take(arithmetic.words()),
            Some(&Term::Random(key)) => [key as u32, (key >> 32) as u32].into_iter().take(2),
            _ => unreachable!("a plan fits only tasks of its own structure"),
        }
    }
}
