//! Link flags for a Lua module, which takes Lua's symbols from the program that loads it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Other Unix linkers allow that by default, and on Windows mlua imports the symbols from lua51.dll.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "macos") {
        println!("cargo::rustc-link-arg=-Wl,-undefined,dynamic_lookup");
    }
}
