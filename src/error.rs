//! The one error type. Its text reaches Lua as a string, behind the name of the function that was called.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The caller's arguments are wrong.
    Argument,
    /// An earlier call was given a bad index, which the device has only now found.
    Deferred,
    /// Memory ran out; freeing some and trying again may help.
    Memory,
    /// The driver is missing, or refused a call.
    Driver,
    /// The driver failed when part of a launch may have run, so that it cannot be tried again.
    Incomplete,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: Kind,
    message: Box<str>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into().into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// An argument error, formatted.
macro_rules! invalid {
    ($($message:tt)+) => { $crate::error::Error::new($crate::error::Kind::Argument, format!($($message)+)) };
}

/// Returns an argument error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($message)+));
        }
    };
}

pub(crate) use {ensure, invalid};
