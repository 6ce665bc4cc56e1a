//! What passes between Lua and a bound function.

use std::fmt;
use std::sync::Arc;

use crate::error::{Result, ensure, invalid};
use crate::tensor::{Dims, Storage, Tensor};

pub enum Value {
    Nil,
    Bool(bool),
    Number(f64),
    Text(String),
    Tensor(Arc<Tensor>),
    /// A CPU tensor of Torch7, whose memory is borrowed until the call returns.
    Foreign(Arc<Tensor>),
    /// One of ours, or of Torch7 and borrowed likewise.
    Storage(Arc<Storage>),
    /// The array part of a table.
    List(Vec<Value>),
    /// Anything else, by the name of its type.
    Other(&'static str),
}

impl Value {
    pub fn as_tensor(&self) -> Option<&Arc<Tensor>> {
        if let Self::Tensor(tensor) | Self::Foreign(tensor) = self { Some(tensor) } else { None }
    }

    /// As in Lua and Torch, a string that spells a number will do: a field of a CSV file, say.
    pub fn as_number(&self) -> Result<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Text(text) => text.trim().parse().ok(),
            _ => None,
        }
        .ok_or_else(|| invalid!("expected a number, not {self}"))
    }

    /// Turns a string that spells a number into that number.
    pub(super) fn read_numeral(&mut self) {
        if let (Self::Text(_), Ok(number)) = (&*self, self.as_number()) {
            *self = Self::Number(number);
        }
    }

    /// Like Torch, it drops a fraction.
    pub fn as_integer(&self) -> Result<i64> {
        let number = self.as_number()?;
        ensure!(number.abs() < (1u64 << 53) as f64, "expected an integer, not {number:e}");
        Ok(number as i64)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nil => f.write_str("nil"),
            Self::Bool(value) => value.fmt(f),
            Self::Number(value) if value.abs() < 1e15 && value.fract() == 0.0 => value.fmt(f),
            Self::Number(value) if value.abs() < 1e15 => write!(f, "{}", *value as f32),
            Self::Number(value) => write!(f, "{value:e}"),
            Self::Text(text) => write!(f, "'{text:.40}'"),
            Self::Tensor(tensor) | Self::Foreign(tensor) => {
                write!(f, "{}Tensor {}", tensor.class.name(), tensor.layout().shape())
            }
            Self::Storage(storage) => write!(f, "{}Storage of {}", storage.class.name(), storage.len()),
            Self::List(items) => write!(f, "table of {}", items.len()),
            Self::Other(name) => f.write_str(name),
        }
    }
}

pub enum Reply {
    /// The form's results if it has any, else the object of a method, else nothing. `()` converts to this.
    Usual,
    Nil,
    Bool(bool),
    Number(f64),
    Text(String),
    /// The very object that was passed at this position, from 0.
    Argument(usize),
    Tensor(Arc<Tensor>),
    Storage(Arc<Storage>),
    /// A LongStorage.
    Sizes(Dims),
    List(Vec<Reply>),
    /// Nested tables of these sizes, with these numbers in row-major order.
    Numbers(Dims, Vec<f64>),
    Record(Vec<(&'static str, Reply)>),
    /// Several return values.
    Many(Vec<Reply>),
}

macro_rules! replies {
    ($($type:ty: $value:pat => $reply:expr;)+) => {$(
        impl From<$type> for Reply {
            fn from($value: $type) -> Self {
                $reply
            }
        }
    )+};
}

replies! {
    (): () => Self::Usual;
    bool: value => Self::Bool(value);
    f64: value => Self::Number(value);
    usize: value => Self::Number(value as f64);
    u64: value => Self::Number(value as f64);
    String: value => Self::Text(value);
    &str: value => Self::Text(value.to_owned());
    Arc<Tensor>: value => Self::Tensor(value);
    Arc<Storage>: value => Self::Storage(value);
}

impl<T: Into<Reply>> From<Option<T>> for Reply {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nil, Into::into)
    }
}

impl<T: Into<Reply>> FromIterator<T> for Reply {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
