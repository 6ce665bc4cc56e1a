//! Kernels that users write: the `apply_on_gpu` family, and the native half of lua/cltorch/kernel.lua.

use std::sync::Arc;

use crate::error::{Result, invalid};
use crate::lua::binding::Scope::{Internal, Method};
use crate::lua::binding::{Call, Registry, Reply, Value};
use crate::math::custom::{self, Parameter};
use crate::math::default_place;
use crate::op::Program;
use crate::runtime;
use crate::tensor::Class;

pub fn register(registry: &mut Registry) {
    let names = [("apply", 0), ("map", 1), ("apply2", 1), ("map2", 2), ("apply3", 2)];
    for (name, inputs) in names {
        let form = format!("tensor {}statement:string", "tensor ".repeat(inputs));
        registry.add(Method, format!("{name}_on_gpu"), &form, move |call| {
            let inputs = (1..=inputs).map(|slot| call.view(slot)).collect::<Result<Vec<_>>>()?;
            custom::apply(&call.view(0)?, &inputs, call.text("statement").unwrap_or_default())
        });
    }
    // Gives the reason if the kernel does not build.
    registry.add(Internal, "compileKernel", "name:string source:string", |call| {
        let program = program(call);
        let built = custom::compile(runtime::device(default_place(Class::CL_FLOAT)?)?, &program, &program.name);
        Ok(built.map_or_else(|error| Reply::Text(error.to_string()), |_| Reply::Usual))
    });
    let form = "name:string source:string table numWorkgroups:number|nil workgroupSize:number|nil";
    registry.add(Internal, "runKernel", form, |call| {
        let parameters = call.list("table").chunks(2).map(parameter).collect::<Result<Vec<_>>>()?;
        let count = |name| call.has(name).then(|| call.count(name)).transpose();
        custom::run(program(call), &parameters, count("numWorkgroups")?, count("workgroupSize")?)
    });
}

fn program(call: &Call) -> Arc<Program> {
    Program::new(call.text("name").unwrap_or_default(), call.text("source").unwrap_or_default().to_owned())
}

/// From a kind and a value.
fn parameter(pair: &[Value]) -> Result<Parameter> {
    let [Value::Text(kind), value] = pair else { return Err(invalid!("expected kinds and values in turn")) };
    match (kind.as_str(), value) {
        ("float", _) => value.as_number().map(Parameter::Float),
        ("int", _) => value.as_integer()?.try_into().map(Parameter::Int).map_err(|_| invalid!("{value} is no int")),
        ("input", Value::Tensor(tensor)) if tensor.class == Class::CL_FLOAT => Ok(Parameter::Input(tensor.clone())),
        (_, Value::Tensor(tensor)) if tensor.class == Class::CL_FLOAT => Ok(Parameter::Output(tensor.clone())),
        _ => Err(invalid!("expected a ClTensor, not {value}")),
    }
}
