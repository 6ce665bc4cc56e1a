//! What the queue of a device holds.

use crate::op::{Access, Kernel, Map, Term};
use crate::tensor::View;

pub enum Task {
    /// Its operands have a common shape, and overlap its result only by being it.
    Map(Map),
    Kernel(Kernel),
    /// Into a contiguous view.
    Upload(View, Vec<f32>),
}

impl Task {
    /// Calls `visit` for each operand: those that are read come before a result that replaces them.
    pub fn each_operand<'a>(&'a self, mut visit: impl FnMut(&'a View, Access)) {
        match self {
            Self::Map(map) => {
                map.expr.loads().for_each(|view| visit(view, Access::Read));
                visit(&map.out, Access::Write);
            }
            Self::Kernel(kernel) => kernel.tensors().for_each(|(view, access)| visit(view, access)),
            Self::Upload(view, _) => visit(view, Access::Write),
        }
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

    /// The words that the kernel gets for a scalar or a random key.
    pub fn words(self, tasks: &[Task]) -> impl Iterator<Item = u32> + use<> {
        match self.find(tasks).1 {
            Some(&Term::Scalar(value)) => [(value as f32).to_bits(), 0].into_iter().take(1),
            Some(&Term::Random(key)) => [key as u32, (key >> 32) as u32].into_iter().take(2),
            _ => unreachable!("a plan fits only tasks of its own structure"),
        }
    }
}
