//! What both Lua modules, `cltorch_native` and `cltorch_companions`, need of the operating system.

mod file_name;
mod pin;
mod replace;

pub use file_name::FileName;
pub use pin::pin_library;
pub use replace::replace_file;
