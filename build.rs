//! Compiles the kernels of the access benchmark, and records the host triple.

use std::env;

fn main() {
    println!("cargo::rustc-env=LAYOUTPROBE_HOST={}", std::env::var("TARGET").unwrap_or_default());
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=probes/access");

    let mut build = cc::Build::new();
    let target =
        |key: &str| -> String { env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default() };
    let takes_assembly = !build.get_compiler().is_like_msvc() && target("POINTER_WIDTH") == "64";
    let kernels = match target("ARCH").as_str() {
        "x86_64" if takes_assembly => "probes/access/x86_64.c",
        "aarch64" if takes_assembly => "probes/access/aarch64.c",
        _ => "probes/access/portable.c",
    };
    // A debug build must time the same code as a release build.
    build.opt_level(2).files([kernels, "probes/access/common.c"]).compile("layoutprobe_access");
}
