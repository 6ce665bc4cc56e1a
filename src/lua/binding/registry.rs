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
}

pub(super) type Body = dyn Fn(&Call) -> Result<Reply> + Send + Sync;

pub struct Function {
    pub scope: Scope,
    pub name: String,
    pub forms: Vec<(Form, &'static Body)>,
}

#[derive(Default)]
pub struct Registry(HashMap<(Scope, String), Function>);

impl Registry {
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
        let function = self.0.entry((scope, name.clone())).or_insert(Function { scope, name, forms: Vec::new() });
        function.forms.push((Form::parse(form, scope == Scope::Method), body));
    }

    pub(super) fn functions(&self, scope: Scope) -> impl Iterator<Item = &Function> {
        self.0.values().filter(move |function| function.scope == scope)
    }
}
