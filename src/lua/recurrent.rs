//! The two passes that lua/clnn/recurrent calls.

use super::binding::{Call, Registry, Scope::Internal};
use crate::error::Result;
use crate::nn::recurrent::{Gradients, Sequence};

const SEQUENCE: &str = "weights:tensor h0:tensor|nil c0:tensor|nil gates:tensor output:tensor memory:tensor";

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
    let form = format!("{SEQUENCE} gradOutput:tensor gradGates:tensor gradRecurrent:tensor carry:tensor hasCarry:bool");
    registry.add(Internal, "recurrentBackward", &form, |call| {
        sequence(call)?.backward(&Gradients {
            output: call.view("gradOutput")?,
            gates: call.view("gradGates")?,
            recurrent: call.optional_view("gradRecurrent")?,
            carry: call.view("carry")?,
            has_carry: call.flag("hasCarry"),
        })
    });
}
