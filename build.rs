use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(split_wasm)");
    let is_wasm = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32");
    // `PROFILE` is also "release" for `site`, which inherits from it.
    let is_release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    if is_wasm && is_release {
        println!("cargo::rustc-cfg=split_wasm");
        // The splitter follows relocations to compute which code each chunk can reach.
        println!("cargo::rustc-link-arg-bins=--emit-relocs");
    }
}
