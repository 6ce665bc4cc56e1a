//! The C functions that Lua calls: they match the arguments to a form, run its body, and raise errors as strings.

use std::cell::Cell;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Arc;

use mlua::{Lua, Table, ffi};
use smallvec::SmallVec;

use super::form::{Binding, Form, SlotType, Wanted};
use super::mixing::{self, StandIns};
use super::read::{CONTEXT, Stack, Values};
use super::registry::{Body, Function};
use super::{Call, Hook, Registry, Reply, Scope, Value, watch};
use crate::cpu::Cells;
use crate::error::{self, Result, ensure, invalid};
use crate::runtime;
use crate::tensor::{Class, DType, Layout, Place, Storage, Tensor, View};

const MOST_ARGUMENTS: c_int = 256;

thread_local! {
    /// The state that is inside a bound function on this thread.
    static CALLER: Cell<*mut ffi::lua_State> = const { Cell::new(ptr::null_mut()) };
}

/// The second upvalue of a bound function.
#[derive(Clone, Copy)]
pub struct Bound {
    function: &'static Function,
    /// `None` where the arguments decide.
    class: Option<Class>,
}

pub fn functions(
    lua: &Lua,
    context: &Table,
    registry: &'static Registry,
    scope: Scope,
    class: Option<Class>,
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
        Ok(Ok(reply)) => {
            if runtime::capture::is_on() {
                watch::reply(&reply);
            }
            return stack.push(reply);
        }
        Ok(Err(error)) if error.kind == error::Kind::Deferred => error.to_string(),
        Ok(Err(error)) => format!("{}: {error}", bound.name()),
        Err(_) => format!("{}: internal error; please report it", bound.name()),
    };
    // SAFETY: the state is running, and nothing that needs dropping is alive when the error unwinds this frame.
    unsafe {
        ffi::lua_settop(state, 0);
        ffi::lua_rawgeti_(state, CONTEXT, Hook::Position as c_int);
        if ffi::lua_pcall(state, 0, 1, 0) != 0 {
            ffi::luaL_where(state, 1);
        }
        stack.push(Reply::Text(message));
        ffi::lua_concat(state, 2);
        ffi::lua_error(state)
    }
}

/// A form that fits the arguments.
struct Match {
    form: &'static Form,
    body: &'static Body,
    class: Class,
}

impl Bound {
    fn name(self) -> String {
        let (class, name) = (self.class.unwrap_or(Class::CL_FLOAT).name(), &self.function.name);
        match self.function.scope {
            Scope::Method | Scope::Maths | Scope::Keyed => format!("{class}Tensor.{name}"),
            Scope::Storage => format!("{class}Storage.{name}"),
            Scope::Function => format!("torch.{name}"),
            Scope::Module | Scope::Internal => format!("cltorch.{name}"),
            Scope::Thnn => format!("nn.{name}"),
        }
    }

    /// The classes to try. A function that belongs to none takes that of a tensor which it is given: for a layer one
    /// of real numbers, and otherwise one on the device.
    fn classes(self, values: &[Value]) -> impl Iterator<Item = Class> {
        let is_layer = self.function.scope == Scope::Thnn;
        let of_value = move |value: &Value| match value {
            Value::Tensor(tensor) if is_layer => Some(tensor.class).filter(|class| !class.dtype().is_integer()),
            Value::Tensor(tensor) => Some(tensor.class).filter(|class| class.is_on_device()),
            _ => None,
        };
        let given = if self.class.is_some() { &[] } else { values };
        given.iter().filter_map(of_value).chain([self.class.unwrap_or(Class::CL_FLOAT)])
    }

    fn find_form(self, values: &[Value], wanted: Wanted, binding: &mut Binding) -> Option<Match> {
        let (form, body) = self.function.forms.iter().find(|(form, _)| form.bind(values, wanted, binding))?;
        Some(Match { form, body: *body, class: wanted.class })
    }

    fn find_exact(self, values: &[Value], binding: &mut Binding) -> Option<Match> {
        self.classes(values).find_map(|class| self.find_form(values, class.into(), binding))
    }

    /// Lets strings stand for numbers, and then integers for floats.
    #[cold]
    fn find_lenient(self, values: &mut [Value], binding: &mut Binding) -> Option<Match> {
        values.iter_mut().for_each(Value::read_numeral);
        self.find_exact(values, binding).or_else(|| {
            let wanted = Wanted { class: self.class.unwrap_or(Class::CL_FLOAT), mixes_types: true };
            let found = self.find_form(values, wanted, binding)?;
            let class = mixing::class_for(found.form, binding, values)?;
            let is_layer = self.function.scope == Scope::Thnn;
            Some(Match { class: if is_layer { Class::CL_FLOAT } else { class }, ..found })
        })
    }

    fn run(self, stack: Stack) -> Result<Reply> {
        // SAFETY: the state is running.
        let given = unsafe { ffi::lua_gettop(stack.0) };
        ensure!(given <= MOST_ARGUMENTS, "too many arguments");
        let mut values = Values::new();
        for index in 1..=given {
            stack.read_onto(index, &mut values)?;
        }
        if runtime::capture::is_on() {
            watch::arguments(&self.function.name, &values);
        }
        let listed = |values: &[Value]| {
            let shown = values[..given as usize].iter().skip(self.function.scope.hidden_arguments());
            shown.map(Value::to_string).collect::<Vec<_>>().join(", ")
        };

        let (mut binding, mut stand_ins) = (Binding::new(), StandIns::default());
        let Match { form, body, class } = match self.find_exact(&values, &mut binding) {
            Some(found) => found,
            None => {
                let Some(found) = self.find_lenient(&mut values, &mut binding) else {
                    let arguments = listed(&values);
                    return Err(invalid!("invalid arguments ({arguments}); {}", self.remedy(&mut values)));
                };
                stand_ins = StandIns::new(found.class.dtype(), found.form, &binding, &mut values)?;
                found
            }
        };
        let passed = Binding::from_slice(&binding);
        supply_results(stack, class, form, &mut values, &mut binding);
        let call = Call { class, form, values: &values, binding: &binding };
        match body(&call).and_then(|reply| stand_ins.copy_back().map(|()| reply)) {
            Ok(Reply::Usual) => self.usual_reply(stack, form, &values, &passed, &binding),
            Ok(Reply::Sizes(sizes)) if stack.has_host_classes() => long_storage(&sizes).map(Reply::Storage),
            Err(error) if error.kind == error::Kind::Argument && given > 0 => {
                let advice = (self.function.advice.on_refusal)(self.function.scope, &self.function.name, &call);
                let advice = advice.map_or(String::new(), |advice| format!(": {advice}"));
                Err(invalid!("{error}{advice} (arguments: {})", listed(&values)))
            }
            outcome => outcome,
        }
    }

    /// What to do about arguments that fit no form. The usual mistake is a tensor that was left on the host.
    #[cold]
    fn remedy(self, values: &mut [Value]) -> String {
        let class = self.classes(values).next().unwrap_or(Class::CL_FLOAT);
        let any_type = Wanted { class: Class::CL_FLOAT, mixes_types: true };
        let fits = |values: &[Value]| self.find_form(values, any_type, &mut Binding::new()).is_some();
        let is_on_device = |value: &Value| value.as_tensor().is_some_and(|tensor| tensor.class.is_on_device());
        let is_split = values.iter().any(is_on_device) && !fits(values);
        let is_mixed = values.iter().filter_map(Value::as_tensor).any(|tensor| tensor.class != class);
        for value in values.iter_mut().filter(|value| !is_on_device(value)) {
            // On its way from Torch7's nn to THNN, a CPU tensor is a cdata.
            if value.as_tensor().is_some() || matches!(value, Value::Other("cdata")) {
                *value = Value::Tensor(Tensor::empty(Class::CL_FLOAT));
            }
        }
        if is_split && fits(values) {
            let advice = self.function.advice.on_mixed_places;
            return format!("some tensors are on the device and some on the host: {advice}");
        }
        if is_mixed && fits(values) {
            return "the tensors have different element types: convert them to one, as with :typeAs()".to_owned();
        }
        self.function.signatures(class.name()).fold("expected".to_owned(), |text, form| format!("{text}\n  ({form})"))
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
        for slot in (0..used.len()).filter(|&slot| form.slots[slot].kind.is_result()) {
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

fn long_storage(numbers: &[usize]) -> Result<Arc<Storage>> {
    let block = runtime::allocate(DType::Long, Place::Host, numbers.len())?;
    let view = View::new(block.clone(), Layout::default())?;
    Cells::of(&view)?.typed::<i64>().iter().zip(numbers).for_each(|(cell, &number)| cell.set(number as i64));
    Ok(Storage::new(block))
}

/// Makes the results that were left out, and stand-ins for those that the operation cannot write itself.
fn supply_results(stack: Stack, class: Class, form: &Form, values: &mut Values, binding: &mut Binding) {
    for (number, slot) in form.slots.iter().enumerate() {
        if slot.kind == SlotType::Src && binding[number].is_none() {
            binding[number] = binding[0];
        }
        let is_on_our_side = |position: u16| match &values[usize::from(position)] {
            Value::Tensor(tensor) => tensor.class.is_on_device() == class.is_on_device(),
            _ => false,
        };
        if slot.kind.is_result() && !binding[number].is_some_and(is_on_our_side) {
            binding[number] = Some(values.len() as u16);
            values.push(Value::Tensor(Tensor::empty(match (class, slot.kind) {
                (_, SlotType::Out) => class,
                (Class::Cl(_), _) if !stack.has_cutorch_types() => Class::CL_FLOAT,
                (Class::Cl(_), SlotType::Mask) => Class::Cl(DType::Byte),
                (Class::Cl(_), _) => Class::Cl(DType::Long),
                (Class::Host(_), SlotType::Mask) => Class::Host(DType::Byte),
                (Class::Host(_), _) => Class::Host(DType::Long),
            })));
        }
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
        // SAFETY: this runs under `lua_cpcall`.
        unsafe { ffi::lua_gc(state, ffi::LUA_GCCOLLECT, 0) };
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

/// The size of the heap of the Lua state that is calling on this thread, or 0.
pub fn heap_bytes() -> u64 {
    let state = CALLER.get();
    // SAFETY: a state in `CALLER` is inside `enter`, further up this thread's stack. Counting cannot raise an error.
    if state.is_null() { 0 } else { 1024 * unsafe { ffi::lua_gc(state, ffi::LUA_GCCOUNT, 0) } as u64 }
}
