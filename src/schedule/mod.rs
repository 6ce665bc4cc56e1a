//! The planner. It turns a run of queued tasks into launches, and needs no device. The result is always that of doing
//! the tasks in order.
//!
//!     tasks -> binding -> nodes -> dependency graph -> passes -> plan
//!
//! A plan holds no buffer, offset or scalar, so it is cached, and serves every run of the same structure.

mod binding;
mod cache;
mod dependencies;
mod graph;
mod group;
mod launch;
mod merging;
mod operation;
mod passes;
mod plan;
mod slot;
mod special;
mod task;
#[cfg(test)]
mod tests;

pub use cache::PlanCache;
pub use launch::{Launch, Parameter};
pub use merging::{Merger, Rewritten};
pub use operation::{Operation, QueuedContraction, ScratchNeeds, describe_operand, scratch_needs};
pub use plan::{FilterUse, Plan, Step, Work};
pub use slot::{Bindings, Node, Slot, SlotUse};
pub use special::{Purpose, Special};
pub use task::{Captured, Replay, Task};
