//! The text of a first manifest.

use std::path::Path;

use toml::Value;

use crate::config::Request;
use crate::config::compile_commands::paths;
use crate::error::{Error, Result};
use crate::model::Target;

const EXAMPLES: &str = r#"
# A target with its own compiler, flags, sysroot or runner. List its name in `targets`.
# [target.arm-time64]
# triple = "arm-linux-gnueabihf"
# flags = ["-D_TIME_BITS=64", "-D_FILE_OFFSET_BITS=64"]

# A rule that `layoutprobe table check` enforces: size, max_size, align, no_padding, same_layout
# or same_bytes.
# [[rule]]
# types = ["wire_*"]
# no_padding = true
# same_layout = true
"#;

/// A manifest for `request`, to be saved at `path`. Paths in the request count from the current
/// folder.
pub fn starter(request: &Request, database: Option<&Path>, path: &Path) -> Result<String> {
    let root = paths::folder_of(path)?;
    let here = paths::folder_of(Path::new("."))?;
    let portable = |path: &Path| -> String { paths::relative(&here.join(path), &root) };
    let mut text: String =
        "# `layoutprobe table update` writes tables of these layouts, and `layoutprobe table \
         check` guards them.\n"
            .into();
    let mut set = |key: &str, value: Option<Value>| {
        if let Some(value) =
            value.filter(|value| value.as_array().is_none_or(|list| !list.is_empty()))
        {
            text.push_str(&format!("{key} = {value}\n"));
        }
    };
    let mut files = Vec::new();
    for source in &request.sources {
        if source.contents.is_some() {
            return Err(Error::Input(
                "a manifest cannot name standard input: save it as a file".to_owned(),
            ));
        }
        source.path.metadata().map_err(Error::io("read", source.path.display()))?;
        files.push(portable(&source.path));
    }
    let header = |name: &String| {
        if Path::new(name).is_file() { portable(Path::new(name)) } else { name.clone() }
    };
    let flags = paths::map_flags(&request.flags, &here, portable);
    let targets: Vec<String> = request.targets_or_host().iter().map(spelling).collect();
    set("files", Some(files.into()));
    set("types", Some(request.types.clone().into()));
    set("all", request.all.then_some(true.into()));
    set("under", Some(Vec::from_iter(request.under.iter().map(|folder| portable(folder))).into()));
    set("exclude", Some(request.exclude.clone().into()));
    set("builtin", request.builtin.then_some(true.into()));
    set("includes", Some(request.includes.iter().map(header).collect::<Vec<String>>().into()));
    set("language", request.language.map(|language| language.name().into()));
    set("encoding", request.encoding.clone().map(Value::from));
    set("flags", Some(flags.into()));
    set("compile_commands", database.map(|path| portable(path).into()));
    set("targets", Some(targets.into()));
    set("allocators", Some(request.allocators.clone().into()));
    set("no_run", request.no_run.then_some(true.into()));
    Ok(text + EXAMPLES)
}

fn spelling(target: &Target) -> String {
    match shlex::try_join(target.compiler.iter().map(String::as_str)) {
        Ok(command) if !command.is_empty() => format!("{}@{command}", target.triple),
        _ => target.triple.clone(),
    }
}
