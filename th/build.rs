//! Builds LuaJIT as Torch7's was built, and exports all of it to the C rocks that `th` loads.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Some(flags) = env::var_os("CARGO_MAKEFLAGS") {
        // SAFETY: this program has one thread. The flags let LuaJIT's `make` use cargo's idle cores.
        unsafe { env::set_var("MAKEFLAGS", flags) };
    }
    let luajit = luajit_src::Build::new().lua52compat(true).debug(false).build();

    println!("cargo::rustc-link-search=native={}", luajit.lib_dir().display());
    for library in luajit.libs() {
        println!("cargo::rustc-link-lib=static:+whole-archive={library}");
    }
    println!("cargo::rustc-link-arg=-rdynamic");
}
