//! What to tell a user who has made one of the usual mistakes with nn.

use super::binding::{Advice, Call, Scope};

pub const ADVICE: Advice =
    Advice { on_mixed_places: "call :cl() on those, or on the module or criterion that holds them", on_refusal };

/// Notices a layer's backward pass that was given an empty tensor where its forward pass leaves something.
fn on_refusal(scope: Scope, function: &str, call: &Call) -> Option<&'static str> {
    let is_empty = |name| call.value(name).as_tensor().is_some_and(|tensor| tensor.layout().is_empty());
    let is_backward = scope == Scope::Thnn && !function.ends_with("updateOutput");
    let lacks_forward_pass = is_backward && ["output", "indices", "save_mean"].into_iter().any(is_empty);
    lacks_forward_pass.then_some("call forward before backward")
}
