//! Sets a compiler up for C++20 modules.

use super::compiler::Toolchain;
use crate::context::Workspace;
use crate::error::Result;

impl Toolchain {
    /// The flags that it still needs to compile a unit of a module.
    pub fn lacking_module_flags(&self) -> Vec<String> {
        let is_old = self.identity.number("__cplusplus") <= Some(201_703);
        let flags = is_old.then_some("-std=gnu++2a").into_iter();
        flags.chain(self.driver().modules_flag(&self.identity)).map(str::to_owned).collect()
    }

    /// Has it find the build's compiled modules, and write the one that the source `makes` into
    /// `workspace`.
    pub fn map_modules(&mut self, makes: Option<&str>, workspace: &Workspace) -> Result<()> {
        let built = self.sorted.modules.iter().map(|(name, file)| (name.as_str(), file.clone()));
        let lines: String = (built.filter(|(name, _)| Some(*name) != makes))
            .chain(makes.map(|name| (name, workspace.path("own.gcm"))))
            .map(|(name, file)| format!("{name} {}\n", file.display()))
            .collect();
        if let Some(flag) = self.abilities().module_mapper.filter(|_| !lines.is_empty()) {
            let mapper = workspace.write("modules.txt", lines)?;
            self.add_flags([format!("{flag}{}", mapper.display())]);
        }
        Ok(())
    }
}
