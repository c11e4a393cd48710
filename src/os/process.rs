//! Process groups and private folders.

use std::io;
use std::process::Command;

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
    let mut builder: tempfile::Builder<'_, '_> = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir()
}
