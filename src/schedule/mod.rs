//! Turns a run of recorded tasks into launches. The result is always that of running the tasks in order.

mod cache;
mod group;
mod plan;
mod task;

pub use cache::PlanCache;
pub use plan::{FusedStep, Plan, Step};
pub use task::Task;
