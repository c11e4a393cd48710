//! Records the host triple.

fn main() {
    println!("cargo::rustc-env=LAYOUTPROBE_HOST={}", std::env::var("TARGET").unwrap_or_default());
    println!("cargo::rerun-if-changed=build.rs");
}
