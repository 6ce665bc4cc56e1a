//! The two passes that lua/clnn/recurrent calls.

use super::binding::{Call, Registry, Scope::Internal};
use crate::error::Result;
use crate::nn::recurrent::{Gradients, Sequence};

/// Tensors of any class are taken, since Torch7's own are none of ours. A [`Sequence`] checks that they are alike.
const SEQUENCE: &str = "weights:operand h0:operand|nil c0:operand|nil gates:operand output:operand memory:operand";

fn sequence(call: &Call) -> Result<Sequence> {
    Ok(Sequence {
        weights: call.view("weights")?,
        h0: call.optional_view("h0")?,
        c0: call.optional_view("c0")?,
        gates: call.view("gates")?,
        output: call.view("output")?,
        memory: call.optional_view("memory")?,
    })
}

pub fn register(registry: &mut Registry) {
    registry.add(Internal, "recurrentForward", SEQUENCE, |call| sequence(call)?.forward());
    let form =
        format!("{SEQUENCE} gradOutput:operand gradGates:operand gradRecurrent:operand carry:operand hasCarry:bool");
    registry.add(Internal, "recurrentBackward", &form, |call| {
        sequence(call)?.backward(Gradients {
            output: call.view("gradOutput")?,
            gates: call.view("gradGates")?,
            recurrent: call.optional_view("gradRecurrent")?,
            carry: call.view("carry")?,
            has_carry: call.flag("hasCarry"),
        })
    });
}
