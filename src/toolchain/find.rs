//! Takes the first compiler that serves a target, and sets it up.

use super::compiler::Toolchain;
use super::flags::Sorted;
use super::identity::{self, Identity};
use super::locate;
use super::platforms::Platform;
use super::proof::{near_names, unknown_target};
use super::recipe::Recipe;
use crate::config::command;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::{Language, Target};

impl Toolchain {
    /// Finds the compiler for `target` and checks that, under `flags`, it builds for that target.
    pub fn find(
        target: &Target,
        language: Language,
        flags: &[String],
        context: &Context,
    ) -> Result<Toolchain> {
        let key = format!("{:?}", (target, language, flags));
        Ok(Toolchain::clone(
            &*context.once(key, || Toolchain::set_up(target, language, flags, context))?,
        ))
    }

    fn set_up(
        target: &Target,
        language: Language,
        flags: &[String],
        context: &Context,
    ) -> Result<Toolchain> {
        let names_triple = !["host", "native", ""].contains(&target.triple.as_str());
        let platform =
            if names_triple { Platform::named(&target.triple) } else { Platform::host() };
        let is_host = !names_triple || (platform.is_some() && platform == Platform::host());
        let triple = platform.map_or(&*target.triple, |platform| platform.triple);
        let recipe = Recipe::of(triple);
        let condition = match platform {
            Some(platform) => platform.condition.to_owned(),
            None if is_host => "1".to_owned(),
            None => {
                identity::clang_condition(&recipe.triple).ok_or_else(|| unknown_target(target))?
            }
        };
        let gcc_prefix = match platform.and_then(|platform| platform.gcc) {
            _ if is_host => String::new(),
            Some((prefix, _)) => prefix.to_owned(),
            None => recipe.gcc_prefix.map_or_else(|| format!("{triple}-"), str::to_owned),
        };
        let sysroot = target.sysroot.iter().map(|folder| format!("--sysroot={}", folder.display()));
        if let Some(folder) = target.sysroot.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::Input(format!("the sysroot {} is not a folder", folder.display())));
        }
        let given_flags: Vec<String> = sysroot.chain(flags.iter().cloned()).collect();
        let mut refusal = None;
        for commands in locate::commands(target, &gcc_prefix, language, context)? {
            let (compile, own_flags) = command::split(&commands.compile);
            let sorted = Sorted::new(own_flags, &given_flags, language, &context.folder)?;
            let mut toolchain = Toolchain {
                label: String::new(),
                triple: triple.to_owned(),
                platform,
                is_host,
                language,
                identity: Identity::default(),
                condition: condition.clone(),
                hidden_macros: Vec::new(),
                lacks_library: false,
                recipe: recipe.clone(),
                command: compile.to_vec(),
                link_command: command::split(&commands.link).0.to_vec(),
                own_flags: own_flags.to_vec(),
                given_flags: given_flags.clone(),
                flags: sorted.source.clone(),
                sorted,
            };
            toolchain.aim(target, context)?;
            if let Some(outdated) = toolchain.outdated() {
                refusal.get_or_insert(outdated);
                continue;
            }
            toolchain.prove(target)?;
            toolchain.note_hidden_macros(context)?;
            toolchain.keep_signs_of_instrumentation(context)?;
            toolchain.label =
                Target { triple: toolchain.triple.clone(), ..target.clone() }.to_string();
            return Ok(toolchain);
        }
        Err(refusal.unwrap_or_else(|| {
            if platform.is_none() && !is_host && !near_names(target).is_empty() {
                return unknown_target(target);
            }
            let packages = locate::packages(platform, is_host);
            Error::Toolchain(format!("no compiler for {target} is installed: install {packages}"))
        }))
    }
}
