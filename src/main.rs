//! The `layoutprobe` command.

mod cli;

/// Large reports are many small allocations, on which this halves the time that is spent in our own
/// code.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
