//! Process groups, preloading and private files.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

/// Makes the program lead a new process group, so that all it starts can be killed with it.
pub fn give_own_group(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// Kills the group that a child leads.
pub fn kill_group(leader: u32) {
    #[cfg(unix)]
    // SAFETY: killpg takes no pointers, and the group is one that we made.
    unsafe {
        libc::killpg(leader as libc::pid_t, libc::SIGKILL);
    }
    #[cfg(not(unix))]
    let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output();
}

/// A scratch folder that only this user can open.
pub fn private_temp_folder(prefix: &str) -> io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir()
}

/// The variable that loads a library before all others.
pub const PRELOAD_VARIABLE: &str =
    if cfg!(target_os = "macos") { "DYLD_INSERT_LIBRARIES" } else { "LD_PRELOAD" };

/// Where results and the wine prefix are kept.
pub fn cache_folder() -> Option<PathBuf> {
    match std::env::var_os("LAYOUTPROBE_CACHE_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => std::path::absolute(folder).ok(),
        None => Some(dirs::cache_dir()?.join("layoutprobe")),
    }
}

/// Makes a folder, and any above it, that only this user can open.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Whether a file belongs to this user and nobody else can write to it.
pub fn is_private(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        // SAFETY: geteuid takes no arguments and cannot fail.
        metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0
    }
    #[cfg(not(unix))]
    true
}

/// When a file's contents or name last changed. On Unix no program can set this back.
pub fn changed_at(metadata: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = std::time::Duration::new(
            metadata.ctime().try_into().ok()?,
            metadata.ctime_nsec() as u32,
        );
        SystemTime::UNIX_EPOCH.checked_add(since_epoch)
    }
    #[cfg(not(unix))]
    metadata.modified().ok()
}

/// The path by which a program can open its own standard input.
pub const STANDARD_INPUT: Option<&str> = if cfg!(unix) { Some("/dev/stdin") } else { None };

/// Lets everyone who can read a script run it.
pub fn make_executable(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

/// Lets only this user read or write a file.
pub fn make_private(file: &std::fs::File) -> io::Result<()> {
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(())
}

/// What tells two files of one size and age apart, where the system has such a number.
pub fn file_number(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    0
}

/// A file for what a program prints. On Linux it lies in memory, so that a full disk cannot swallow
/// the message that tells of it.
pub fn nameless_file(folder: &Path) -> io::Result<std::fs::File> {
    #[cfg(target_os = "linux")]
    // SAFETY: the name is a C string, and a descriptor that memfd_create gives has no other owner.
    unsafe {
        if let descriptor @ 0.. = libc::memfd_create(c"output".as_ptr(), libc::MFD_CLOEXEC) {
            return Ok(std::os::fd::FromRawFd::from_raw_fd(descriptor));
        }
    }
    tempfile::tempfile_in(folder)
}
