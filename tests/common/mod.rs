//! What the integration tests share.
#![allow(dead_code)] // Each test binary uses its own part.

use std::path::{Path, PathBuf};
use std::process::Command;

use layoutprobe::Report;

/// Targets whose probes run here, given the packages that `tests/run` installs.
pub const RUN_TARGETS: &[&str] = &[
    "x86_64-linux-gnu",
    "x86_64-linux-gnu@clang-19",
    "i686-linux-gnu",
    "i686-linux-gnu@clang-19",
    "x86_64-linux-musl",
    "aarch64-linux-gnu",
    "arm-linux-gnueabihf",
    "riscv64-linux-gnu",
    "s390x-linux-gnu",
    "powerpc64le-linux-gnu",
    "sparc64-linux-gnu",
    "m68k-linux-gnu",
    "x86_64-w64-mingw32",
    "x86_64-pc-windows-msvc",
];

/// Targets that are read from the object file.
pub const OBJECT_TARGETS: &[&str] = &[
    "i686-pc-windows-msvc",
    "aarch64-pc-windows-msvc",
    "arm64-apple-ios",
    "arm64-apple-macos",
    "x86_64-apple-macos",
    "wasm32-unknown-unknown",
    "thumbv7em-none-eabi",
    "avr",
];

/// A path in the repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A scratch folder in which the command runs.
pub struct Project(tempfile::TempDir);

impl Project {
    pub fn new() -> Project {
        Project(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Project {
        let project = Project::new();
        project.write(name, contents);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The command, with a cache that all tests share so that they make only one wine prefix.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_layoutprobe"));
        command.args(arguments).current_dir(self.0.path()).env_remove("CC").env_remove("CXX");
        if std::env::var_os("LAYOUTPROBE_CACHE_DIR").is_none() {
            command
                .env("LAYOUTPROBE_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// Runs `measure --format json`, which must succeed.
    pub fn measure(&self, arguments: &[&str]) -> Report {
        self.run(&[&["measure", "--format", "json"], arguments].concat()).report()
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// The output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn report(self) -> Report {
        Report::from_json(&self.ok(), "the output").unwrap()
    }

    /// Requires exit status 2, no result, and each of `words` in the message.
    #[track_caller]
    pub fn refused(self, words: &[&str]) -> String {
        assert_eq!((self.status, self.stdout.as_str()), (Some(2), ""), "{}", self.stderr);
        words.iter().for_each(|word| {
            assert!(self.stderr.contains(word), "no `{word}` in: {}", self.stderr)
        });
        self.stderr
    }
}

/// `--target` before each name.
pub fn target_arguments<'a>(targets: &[&'a str]) -> Vec<&'a str> {
    targets.iter().flat_map(|target| ["--target", target]).collect()
}
