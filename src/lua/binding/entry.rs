//! The C functions that Lua calls: they match the arguments to a form, run its body, and raise errors as strings.

use std::cell::Cell;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Arc;

use mlua::{Lua, Table, ffi};
use smallvec::SmallVec;

use super::form::{Binding, Form, Kind};
use super::read::{Stack, Values};
use super::registry::Function;
use super::{Call, Hook, Registry, Reply, Scope, Value};
use crate::error::{self, Result, ensure, invalid};
use crate::runtime;
use crate::tensor::{Class, DType, Storage, Tensor};

const MOST_ARGUMENTS: c_int = 256;

thread_local! {
    /// The state that is inside a bound function on this thread.
    static CALLER: Cell<*mut ffi::lua_State> = const { Cell::new(ptr::null_mut()) };
}

/// The second upvalue of a bound function.
#[derive(Clone, Copy)]
pub struct Bound {
    function: &'static Function,
    class: Class,
}

pub fn functions(
    lua: &Lua,
    context: &Table,
    registry: &'static Registry,
    scope: Scope,
    class: Class,
) -> mlua::Result<Table> {
    let table = lua.create_table()?;
    for function in registry.functions(scope) {
        table.raw_set(function.name.as_str(), raw_function(lua, context, enter, Some(Bound { function, class }))?)?;
    }
    Ok(table)
}

pub fn raw_function(
    lua: &Lua,
    context: &Table,
    code: ffi::lua_CFunction,
    bound: Option<Bound>,
) -> mlua::Result<mlua::Function> {
    // SAFETY: the context is on the stack, the userdata has the size of what is written, and the closure takes both.
    unsafe {
        lua.exec_raw(context, |state| {
            ffi::lua_newuserdata(state, size_of::<Option<Bound>>()).cast::<Option<Bound>>().write(bound);
            ffi::lua_pushcclosure(state, code, 2);
        })
    }
}

unsafe extern "C-unwind" fn enter(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: `raw_function` made this closure, with such a userdata as its second upvalue.
    let bound = unsafe { *ffi::lua_touserdata(state, ffi::lua_upvalueindex(2)).cast::<Option<Bound>>() };
    let (stack, Some(bound)) = (Stack(state), bound) else { return 0 };
    let outer = CALLER.replace(state);
    let outcome = catch_unwind(AssertUnwindSafe(|| bound.run(stack)));
    CALLER.set(outer);
    let message = match outcome {
        Ok(Ok(reply)) => return stack.push(reply),
        Ok(Err(error)) if error.kind == error::Kind::Deferred => error.to_string(),
        Ok(Err(error)) => format!("{}: {error}", bound.name()),
        Err(_) => format!("{}: internal error; please report it", bound.name()),
    };
    // SAFETY: the state is running, and nothing that needs dropping is alive when the error unwinds this frame.
    unsafe {
        ffi::luaL_where(state, 1);
        stack.push(Reply::Text(message));
        ffi::lua_concat(state, 2);
        ffi::lua_error(state)
    }
}

impl Bound {
    fn name(self) -> String {
        let (class, name) = (self.class.name(), &self.function.name);
        match self.function.scope {
            Scope::Method | Scope::Maths => format!("{class}Tensor.{name}"),
            Scope::Storage => format!("{class}Storage.{name}"),
            Scope::Function => format!("torch.{name}"),
            Scope::Module | Scope::Internal => format!("cltorch.{name}"),
            Scope::Thnn => format!("nn.{name}"),
        }
    }

    fn run(self, stack: Stack) -> Result<Reply> {
        // SAFETY: the state is running.
        let given = unsafe { ffi::lua_gettop(stack.0) };
        ensure!(given <= MOST_ARGUMENTS, "too many arguments");
        let mut values = Values::new();
        for index in 1..=given {
            stack.read_onto(index, &mut values)?;
        }
        let listed =
            |values: &[Value]| values[..given as usize].iter().map(Value::to_string).collect::<Vec<_>>().join(", ");

        let mut binding = Binding::new();
        let forms = &self.function.forms;
        let mut find = |values: &[Value]| forms.iter().find(|(form, _)| form.bind(values, self.class, &mut binding));
        let found = find(&values).or_else(|| {
            values.iter_mut().for_each(Value::read_numeral);
            find(&values)
        });
        let Some((form, body)) = found else {
            let arguments = listed(&values);
            return Err(invalid!("invalid arguments ({arguments}); {}", self.remedy(&mut values)));
        };
        let passed = Binding::from_slice(&binding);
        self.supply_results(form, &mut values, &mut binding);
        let call = Call { class: self.class, form, values: &values, binding: &binding };
        match body(&call) {
            Ok(Reply::Usual) => self.usual_reply(stack, form, &values, &passed, &binding),
            Err(error) if error.kind == error::Kind::Argument && given > 0 => {
                let advice = if self.lacks_forward_pass(&call) { ": call forward before backward" } else { "" };
                Err(invalid!("{error}{advice} (arguments: {})", listed(&values)))
            }
            outcome => outcome,
        }
    }

    /// What to do about arguments that fit no form. The usual mistake is a tensor that was left on the host.
    #[cold]
    fn remedy(self, values: &mut [Value]) -> String {
        let forms = || self.function.forms.iter().map(|(form, _)| form);
        let is_on_device = |value: &Value| value.as_tensor().is_some_and(|tensor| tensor.class == Class::Cl);
        if values.iter().any(is_on_device) {
            let mut has_moved = false;
            for value in values.iter_mut().filter(|value| !is_on_device(value)) {
                // On its way from Torch7's nn to THNN, a CPU tensor is a cdata.
                if value.as_tensor().is_some() || matches!(value, Value::Other("cdata")) {
                    (*value, has_moved) = (Value::Tensor(Tensor::empty(Class::Cl)), true);
                }
            }
            if has_moved && forms().any(|form| form.bind(values, Class::Cl, &mut Binding::new())) {
                return "some tensors are on the device and some on the host: \
                        call :cl() on those, or on the module or criterion that holds them"
                    .to_owned();
            }
        }
        forms().fold("expected".to_owned(), |text, form| format!("{text}\n  ({})", form.describe(self.class)))
    }

    /// Whether a layer's backward pass was given an empty tensor where its forward pass leaves something.
    #[cold]
    fn lacks_forward_pass(self, call: &Call) -> bool {
        let is_empty = |name| call.value(name).as_tensor().is_some_and(|tensor| tensor.layout().is_empty());
        let is_backward = self.function.scope == Scope::Thnn && !self.function.name.ends_with("updateOutput");
        is_backward && ["output", "indices", "save_mean"].into_iter().any(is_empty)
    }

    /// Makes the results that were left out, and stand-ins for those that the operation cannot write itself.
    fn supply_results(self, form: &Form, values: &mut Values, binding: &mut Binding) {
        for (number, slot) in form.0.iter().enumerate() {
            if slot.kind == Kind::Src && binding[number].is_none() {
                binding[number] = binding[0];
            }
            let is_on_our_side = |position: u16| match &values[usize::from(position)] {
                Value::Tensor(tensor) => (tensor.class == Class::Cl) == (self.class == Class::Cl),
                _ => false,
            };
            if slot.kind.is_result() && !binding[number].is_some_and(is_on_our_side) {
                binding[number] = Some(values.len() as u16);
                values.push(Value::Tensor(Tensor::empty(match (self.class, slot.kind) {
                    (Class::Host(_), Kind::Indices) => Class::Host(DType::Long),
                    (Class::Host(_), Kind::Mask) => Class::Host(DType::Byte),
                    (class, _) => class,
                })));
            }
        }
    }

    fn usual_reply(
        self,
        stack: Stack,
        form: &Form,
        values: &[Value],
        passed: &Binding,
        used: &Binding,
    ) -> Result<Reply> {
        let tensor = |position: Option<u16>| values[usize::from(position?)].as_tensor();
        let mut results = SmallVec::<[Reply; 2]>::new();
        for slot in (0..used.len()).filter(|&slot| form.0[slot].kind.is_result()) {
            let (Some(position), Some(result)) = (passed[slot].map(usize::from), tensor(used[slot])) else {
                results.push(tensor(used[slot]).cloned().into());
                continue;
            };
            if passed[slot] != used[slot] {
                deliver(stack, position, &values[position], result)?;
            }
            results.push(Reply::Argument(position));
        }
        Ok(match results.len() {
            0 if matches!(self.function.scope, Scope::Method | Scope::Storage) => Reply::Argument(0),
            0 => Reply::Usual,
            1 => results.remove(0),
            _ => Reply::Many(results.into_vec()),
        })
    }
}

/// Copies a stand-in to the result that the caller passed.
fn deliver(stack: Stack, position: usize, passed: &Value, stand_in: &Tensor) -> Result<()> {
    let (index, values) = (position as c_int + 1, stand_in.view()?);
    match passed {
        Value::Tensor(tensor) => tensor.resize(values.sizes())?,
        _ => _ = stack.hook(Hook::Resize, index, values.sizes())?,
    }
    let resized = stack.read(index)?;
    resized.as_tensor().map_or(Ok(()), |tensor| runtime::copy(&tensor.view()?, &values))
}

/// The finaliser of tensors and storages.
pub unsafe extern "C-unwind" fn release(state: *mut ffi::lua_State) -> c_int {
    if let Some((tag, word)) = Stack(state).object(1) {
        // SAFETY: the word is null or owns a reference of the type that the tag says, and is left null.
        let _ = catch_unwind(AssertUnwindSafe(|| unsafe {
            match word.replace(ptr::null()) {
                pointer if pointer.is_null() => {}
                pointer if tag.is_storage => drop(Arc::from_raw(pointer.cast::<Storage>())),
                pointer => drop(Arc::from_raw(pointer.cast::<Tensor>())),
            }
        }));
    }
    0
}

/// The word of a tensor or storage, as a number.
pub unsafe extern "C-unwind" fn pointer(state: *mut ffi::lua_State) -> c_int {
    let stack = Stack(state);
    // SAFETY: a userdata of our classes is one word.
    stack.push(stack.object(1).map(|(_, word)| unsafe { *word }.addr()).into())
}

/// Runs a full collection in the Lua state that is calling on this thread, if one is.
pub fn collect_garbage() {
    unsafe extern "C-unwind" fn collect(state: *mut ffi::lua_State) -> c_int {
        // SAFETY: this runs under `lua_cpcall`. The second pass frees what only finalised objects held.
        (0..2).for_each(|_| _ = unsafe { ffi::lua_gc(state, ffi::LUA_GCCOLLECT, 0) });
        0
    }

    let state = CALLER.get();
    // SAFETY: a state in `CALLER` is inside `enter`, further up this thread's stack. The call is protected, and the
    // error that a finaliser may leave is popped.
    unsafe {
        if !state.is_null() && ffi::lua_cpcall(state, collect, ptr::null_mut()) != 0 {
            ffi::lua_pop(state, 1);
        }
    }
}
