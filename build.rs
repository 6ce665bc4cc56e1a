//! Link flags for a Lua module, which takes Lua's symbols from the program that loads it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let flag = match std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default().as_str() {
        "macos" => "-Wl,-undefined,dynamic_lookup",
        // mlua imports the symbols from lua51.dll.
        "windows" => return,
        // A Lua state unloads its modules when it closes, but devices and tensors are shared with other states.
        _ => "-Wl,-z,nodelete",
    };
    println!("cargo::rustc-link-arg={flag}");
}
