//! Builds LuaJIT as Torch7's was built, and exports all of it to the C rocks that `th` loads.

use std::path::PathBuf;
use std::{env, fs};

use embed_manifest::manifest::ActiveCodePage;

/// LuaJIT gives a string its place in tables by a serial number that starts at random, so `pairs` has another order in
/// each run. Torch7's went by the string's bytes, and seeded programs count on that to repeat.
const SERIAL_NUMBER: &str = "s->sid = g->str.id++;";
/// The sparse hash reads every byte of a short string only. With it alone, long keys such as the names of a folder's
/// files would collide.
const CONTENT_HASH: &str = "s->sid = len <= 12 ? hash_sparse(0, str, len) : hash_dense(0, len, str, len);";

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").expect("cargo sets OUT_DIR").into()
}

/// Compiles LuaJIT's strings again with that change, and puts them into its library.
fn order_keys_by_content(luajit: &luajit_src::Artifacts) {
    let sources = out_dir().join("luajit-build/src");
    let file = sources.join("lj_str.c");
    let text = fs::read_to_string(&file).expect("luajit-src leaves its sources in OUT_DIR");
    assert!(text.contains(SERIAL_NUMBER), "LuaJIT numbers its strings in a new way");
    fs::write(&file, text.replace(SERIAL_NUMBER, CONTENT_HASH)).expect("OUT_DIR can be written");

    let mut build = cc::Build::new();
    build.opt_level(2).pic(true).warnings(false);
    build.define("LUAJIT_ENABLE_LUA52COMPAT", None).define("LUAJIT_SECURITY_STRID", "0");
    let mut compile = build.get_compiler().to_command();
    compile.args(["-c", "lj_str.c", "-o", "lj_str.o"]);
    let mut replace = build.get_archiver();
    replace.arg("rs").arg(luajit.lib_dir().join(format!("lib{}.a", luajit.libs()[0]))).arg("lj_str.o");
    for mut command in [compile, replace] {
        assert!(command.current_dir(&sources).status().is_ok_and(|status| status.success()), "{command:?} failed");
    }
}

/// Lua's functions are part of the executable, which exports them.
fn link_for_unix(luajit: &luajit_src::Artifacts) {
    println!("cargo::rustc-link-search=native={}", luajit.lib_dir().display());
    for library in luajit.libs() {
        println!("cargo::rustc-link-lib=static:+whole-archive={library}");
    }
    println!("cargo::rustc-link-arg=-rdynamic");
}

/// Modules import Lua's functions from lua51.dll, so th does too. The library is put where cargo puts th.exe.
fn link_for_windows(luajit: &luajit_src::Artifacts) {
    let mut link = cc::Build::new().get_compiler().to_command();
    link.args(["-shared", "-s", "-static-libgcc", "-Wl,--export-all-symbols,--whole-archive"]);
    link.arg(luajit.lib_dir().join("libluajit.a")).arg("-Wl,--no-whole-archive");
    link.arg("-o").arg(out_dir().join("../../../lua51.dll"));
    assert!(link.status().is_ok_and(|status| status.success()), "{link:?} failed");

    // As much as a Unix program gets.
    println!("cargo::rustc-link-arg=-Wl,--stack,{}", 8 << 20);
    // Lua's strings are bytes. This has Windows read them as UTF-8 in names of files, commands and variables.
    let manifest = embed_manifest::new_manifest("cltorch.th").active_code_page(ActiveCodePage::Utf8);
    embed_manifest::embed_manifest(manifest).expect("OUT_DIR can be written");
}

fn main() {
    let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|name| name == "msvc");
    assert!(!is_msvc, "on Windows, th is built with MinGW: use the target x86_64-pc-windows-gnu");
    println!("cargo::rerun-if-changed=build.rs");
    if let Some(flags) = env::var_os("CARGO_MAKEFLAGS") {
        // SAFETY: this program has one thread. The flags let LuaJIT's `make` use cargo's idle cores.
        unsafe { env::set_var("MAKEFLAGS", flags) };
    }
    let luajit = luajit_src::Build::new().lua52compat(true).debug(false).build();
    order_keys_by_content(&luajit);
    if env::var_os("CARGO_CFG_WINDOWS").is_some() { link_for_windows(&luajit) } else { link_for_unix(&luajit) }
}
