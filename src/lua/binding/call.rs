//! The arguments of one call, matched to a form.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Value;
use super::form::{Binding, Form, SlotType};
use crate::cpu::Cells;
use crate::error::{Result, ensure, invalid};
use crate::tensor::{Class, DType, Dims, Place, Storage, Tensor, View};

/// A slot's position in the form, or its name.
pub trait Key: Copy {
    fn find(self, form: &Form) -> Option<usize>;
}

impl Key for usize {
    fn find(self, form: &Form) -> Option<usize> {
        (self < form.slots.len()).then_some(self)
    }
}

impl Key for &str {
    fn find(self, form: &Form) -> Option<usize> {
        form.slots.iter().position(|slot| slot.name == self)
    }
}

/// A slot that was left out, or that this form does not have, holds nil; so one body can serve several forms.
pub struct Call<'a> {
    pub class: Class,
    pub(super) form: &'a Form,
    pub(super) values: &'a [Value],
    pub(super) binding: &'a Binding,
}

impl<'a> Call<'a> {
    pub fn slots(&self) -> usize {
        self.binding.len()
    }

    fn position(&self, key: impl Key) -> Option<usize> {
        self.binding[key.find(self.form)?].map(usize::from)
    }

    pub fn value(&self, key: impl Key) -> &'a Value {
        self.position(key).map_or(&Value::Nil, |position| &self.values[position])
    }

    pub fn has(&self, key: impl Key) -> bool {
        self.position(key).is_some()
    }

    /// Puts the slot's name before an error about its value.
    fn named<T>(&self, key: impl Key, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| match key.find(self.form).map(|slot| &self.form.slots[slot]) {
            Some(slot) if slot.name != "number" && slot.kind != SlotType::Sizes => invalid!("{}: {error}", slot.name),
            _ => error,
        })
    }

    /// # Panics
    /// Unless the form guarantees a tensor there.
    pub fn tensor(&self, key: impl Key) -> &'a Arc<Tensor> {
        self.value(key).as_tensor().expect("the form has a tensor in this slot")
    }

    /// # Panics
    /// Unless the form guarantees a storage there.
    pub fn storage(&self, key: impl Key) -> &'a Arc<Storage> {
        if let Value::Storage(storage) = self.value(key) {
            storage
        } else {
            panic!("the form has a storage in this slot")
        }
    }

    pub fn view(&self, key: impl Key) -> Result<View> {
        self.tensor(key).view()
    }

    /// `None` for nil, and for an empty tensor.
    pub fn optional_view(&self, key: impl Key) -> Result<Option<View>> {
        Ok(self.value(key).as_tensor().map(|tensor| tensor.view()).transpose()?.filter(|view| !view.is_empty()))
    }

    /// A `peer`, in the function's own element type.
    pub fn converted(&self, key: impl Key) -> Result<View> {
        self.view(key)?.converted(self.class.dtype())
    }

    /// An index, mask or target of any class, brought to the place of `input` if it is on the other side. It goes to a
    /// device as floats where those hold it, so that a program of floats needs no kernels for other types.
    pub fn operand(&self, key: impl Key, input: &View) -> Result<View> {
        let view = self.view(key)?;
        if (view.place() == Place::Host) == (input.place() == Place::Host) {
            return Ok(view);
        }
        if input.place() == Place::Host {
            return view.moved(view.dtype(), Place::Host);
        }
        let fits_float = |value: f64| value.abs() < DType::Float.largest_index() as f64 || !value.is_finite();
        let dtype = match view.dtype() {
            // These keep their type, which says from where on an index may have been rounded.
            DType::Float | DType::Half => view.dtype(),
            narrow if narrow.bytes() < 4 || view.is_known_to(fits_float) => DType::Float,
            _ => DType::Long,
        };
        view.moved(dtype, input.place())
    }

    pub fn number(&self, key: impl Key) -> Result<f64> {
        self.named(key, self.value(key).as_number())
    }

    pub fn number_or(&self, key: impl Key, default: f64) -> f64 {
        if let Value::Number(number) = self.value(key) { *number } else { default }
    }

    pub fn integer(&self, key: impl Key) -> Result<i64> {
        self.named(key, self.value(key).as_integer())
    }

    /// An integer from 0 up.
    pub fn count(&self, key: impl Key) -> Result<usize> {
        let count = self.integer(key)?;
        self.named(key, count.try_into().map_err(|_| invalid!("{count} must not be negative")))
    }

    /// A dimension or an index, which counts from 1 in Lua and from 0 here.
    pub fn index(&self, key: impl Key) -> Result<usize> {
        let index = self.integer(key)?;
        self.named(key, (index - 1).try_into().map_err(|_| invalid!("{index} is out of range: counting starts at 1")))
    }

    /// False for nil, false and 0.
    pub fn flag(&self, key: impl Key) -> bool {
        !matches!(self.value(key), Value::Nil | Value::Bool(false) | Value::Number(0.0))
    }

    pub fn text(&self, key: impl Key) -> Option<&'a str> {
        if let Value::Text(text) = self.value(key) { Some(text) } else { None }
    }

    pub fn list(&self, key: impl Key) -> &'a [Value] {
        if let Value::List(items) = self.value(key) { items } else { &[] }
    }

    /// The numbers of a `sizes` or `longs` slot.
    pub fn integers(&self, key: impl Key) -> Result<SmallVec<[i64; 4]>> {
        if let Value::Storage(storage) = self.value(key) {
            let whole = storage.whole()?;
            ensure!(whole.len() <= 1024, "a LongStorage of {} elements is too long to hold sizes", whole.len());
            let cells = Cells::of(&whole)?;
            return Ok((0..whole.len()).map(|at| cells.get(whole.offset() + at) as i64).collect());
        }
        let from = self.position(key).map_or(&[][..], |position| &self.values[position..]);
        from.iter().take_while(|value| matches!(value, Value::Number(_))).map(Value::as_integer).collect()
    }

    pub fn sizes(&self, key: impl Key) -> Result<Dims> {
        let size = |size: i64| size.try_into().map_err(|_| invalid!("a size must not be negative, as {size} is"));
        self.integers(key)?.into_iter().map(size).collect()
    }
}
