//! The list of all bound functions, each with its forms in the order in which they are tried.

use std::collections::HashMap;

use super::form::Form;
use super::{Call, Reply};
use crate::error::Result;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    /// `tensor:name(...)`
    Method,
    /// `torch.name(...)`
    Function,
    /// Both of those.
    Maths,
    /// `storage:name(...)`
    Storage,
    /// `cltorch.name(...)`
    Module,
    /// `tensor.THNN.name(...)`
    Thnn,
    /// `native.internal.name(...)`, for the Lua half of the packages.
    Internal,
    /// `native.keyed.name(key, ...)`: a random method. Lua supplies the key, so messages leave it out.
    Keyed,
}

impl Scope {
    /// How many of the first arguments are not the user's.
    pub(super) fn hidden_arguments(self) -> usize {
        usize::from(self == Self::Keyed)
    }
}

pub(super) type Body = dyn Fn(&Call) -> Result<Reply> + Send + Sync;

/// Remedies that the layers above add to the binding's messages.
#[derive(Clone, Copy)]
pub struct Advice {
    /// For tensors of which some are on the device and some on the host.
    pub on_mixed_places: &'static str,
    /// For a call that the function's body has refused.
    pub on_refusal: fn(Scope, &str, &Call) -> Option<&'static str>,
}

pub struct Function {
    pub advice: Advice,
    pub scope: Scope,
    pub name: String,
    pub forms: Vec<(Form, &'static Body)>,
}

impl Function {
    /// Each form's arguments, as text.
    pub fn signatures(&self, class: &str) -> impl Iterator<Item = String> {
        self.forms.iter().map(move |(form, _)| form.describe(class, self.scope.hidden_arguments()))
    }
}

pub struct Registry {
    functions: HashMap<(Scope, String), Function>,
    advice: Advice,
}

impl Registry {
    pub fn new(advice: Advice) -> Self {
        Self { functions: HashMap::new(), advice }
    }

    /// Adds a form (see [`super::form`]) to a function.
    pub fn add<R: Into<Reply>>(
        &mut self,
        scope: Scope,
        name: impl Into<String>,
        form: &str,
        body: impl Fn(&Call) -> Result<R> + Send + Sync + 'static,
    ) {
        self.insert(scope, name.into(), form, Box::leak(Box::new(move |call: &Call| body(call).map(Into::into))));
    }

    fn insert(&mut self, scope: Scope, name: String, form: &str, body: &'static Body) {
        if scope == Scope::Maths {
            self.insert(Scope::Method, name.clone(), form, body);
            return self.insert(Scope::Function, name, form, body);
        }
        let key = (scope, name.clone());
        let function =
            self.functions.entry(key).or_insert(Function { advice: self.advice, scope, name, forms: Vec::new() });
        function.forms.push((Form::parse(form, scope == Scope::Method), body));
    }

    pub(super) fn functions(&self, scope: Scope) -> impl Iterator<Item = &Function> {
        self.functions.values().filter(move |function| function.scope == scope)
    }
}
