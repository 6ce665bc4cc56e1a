//! One launch for several products that have the same sizes and layouts: see `BATCHED` in kernels/gemm/tiled.cl.

use std::sync::Arc;

use super::tile::Core;
use crate::codegen::{Launches, MOST_COUNTERS, Profile};
use crate::op::{Argument, Grid, Kernel, Program, Scalar};

/// As in kernels/gemm/tiled.cl.
pub const MOST_MEMBERS: usize = 4;
/// With more work-groups for each compute unit, a product keeps the device busy by itself.
const MOST_LOAD: usize = 4;
/// A product's kernel ends in four tensors and two scales, which are its own, and then in its sizes and layouts.
const OWN_ARGUMENTS: usize = 6;

/// Whether a tiled launch of this many work-groups gains by being a member of a batch.
pub fn pays(groups: usize, profile: &Profile) -> bool {
    groups <= MOST_LOAD * profile.compute_units && MOST_MEMBERS * groups <= MOST_COUNTERS
}

/// For the launches of a matrix product: its kernel, if it can be a member and gains by that.
pub fn member<'a>(launches: &'a Launches, profile: &Profile) -> Option<&'a Kernel> {
    let [kernel] = &launches.kernels[..] else { return None };
    let is_tiled = !matches!(launches.tile?.core, Core::Blocked | Core::General);
    (is_tiled && pays(groups(kernel), profile)).then_some(kernel)
}

/// Whether two members differ only in their tensors and scales.
pub fn are_alike(first: &Kernel, second: &Kernel) -> bool {
    let same_layouts = matches!(
        (first.arguments.last(), second.arguments.last()),
        (Some(Argument::Words(first)), Some(Argument::Words(second))) if first == second
    );
    let key = |kernel: &Kernel| (kernel.program.key(kernel.signature()), groups(kernel));
    same_layouts && key(first) == key(second)
}

fn groups(kernel: &Kernel) -> usize {
    if let Grid::Divisible { count, .. } = kernel.grid { count } else { 0 }
}

/// The launch for members that are alike. Its scales are numbered through all of them, two for each. If they are
/// split along k, all keep their partial sums in the scratch memory of the first, which has room for that.
pub fn kernel(members: &[&Kernel]) -> Kernel {
    let mut batch = members[0].clone().uint(groups(members[0]));
    for number in 1..MOST_MEMBERS {
        let Some(member) = members.get(number) else {
            batch.arguments.extend([const { Argument::Absent }; 4]);
            batch = batch.number(0.0).number(0.0);
            continue;
        };
        let own = &member.arguments[member.arguments.len() - 1 - OWN_ARGUMENTS..][..OWN_ARGUMENTS];
        batch.arguments.extend(own.iter().map(|argument| match argument {
            Argument::Number(Scalar { value, scale }) => {
                Argument::Number(Scalar { value: *value, scale: scale.map(|which| 2 * number + which) })
            }
            other => other.clone(),
        }));
        batch.work += member.work;
    }
    if let Grid::Divisible { count, .. } = &mut batch.grid {
        *count *= members.len();
    }
    batch
}

/// The program for that launch, from the members' own.
pub fn program(single: &Program) -> Arc<Program> {
    Program::new(format!("batch of {}", single.name), format!("#define BATCHED 1\n{}", single.text))
}
