//! Holds what a compiler builds for against the target that was asked for.

use super::compiler::Toolchain;
use super::identity::System;
use super::platforms::PLATFORMS;
use super::triples::{architecture, essentials};
use super::{flags, locate};
use crate::context::quote;
use crate::error::{Error, Result, did_you_mean};
use crate::model::{Family, Target};

impl Toolchain {
    pub(super) fn prove(&mut self, target: &Target) -> Result<()> {
        let (found, built_for) = (self.identity.platform(), self.identity.triple());
        let found_triple = found.map_or(&*built_for, |platform| platform.triple).to_owned();
        let takes_any = target.triple.is_empty() || (self.is_host && self.platform.is_none());
        let is_musl_host = target.triple == "host"
            && found.zip(self.platform).is_some_and(|(a, b)| a.condition == b.condition);
        if takes_any || is_musl_host {
            self.is_host = found == self.platform || is_musl_host;
            (self.platform, self.triple) = (found, found_triple);
            self.condition = found.map_or("1", |platform| platform.condition).to_owned();
            return Ok(());
        }
        let is_named = |triple: &str| essentials(triple) == essentials(&built_for);
        let is_right = match (self.platform, self.family()) {
            (Some(platform), _) => self.identity.builds_for(platform),
            (None, Family::Clang) if self.identity.defines("LAYOUTPROBE_IS_WANTED") => {
                is_named(&self.triple)
                    || is_named(&self.recipe.triple)
                    || (self.system() != System::Linux
                        && architecture(&built_for) == architecture(&self.recipe.triple))
            }
            // clang repeats the words that it does not know.
            (None, Family::Clang) if !self.identity.is_zig() => {
                let is_repeated = |word| self.identity.machine.split('-').any(|part| part == word);
                if self.recipe.triple.split('-').skip(1).all(is_repeated) {
                    return Err(unknown_target(target));
                }
                false
            }
            (None, _) => {
                self.condition = "1".to_owned();
                is_named(&self.triple) || is_named(&self.recipe.triple)
            }
        };
        if is_right { Ok(()) } else { Err(self.wrong_target(target, &found_triple)) }
    }

    fn wrong_target(&self, target: &Target, found: &str) -> Error {
        let (wanted, picking) = (&self.triple, flags::for_abi(&self.given_flags));
        let words = [self.shown_command(), picking.clone()].concat().join(" ");
        let other = Target { name: None, triple: found.to_owned(), ..target.clone() };
        let mut advice = format!("pass --target {}", quote(other.to_string()));
        if self.is_host && target.compiler.is_empty() {
            advice += ", or --target @COMPILER for whatever a compiler builds for";
        } else if picking.is_empty() {
            let packages = locate::packages(self.platform, self.is_host);
            advice += &format!(", or use a compiler for {wanted}, from {packages}");
        }
        Error::Toolchain(format!("`{words}` builds for {found}, not for {wanted}: {advice}"))
    }
}

pub(super) fn near_names(target: &Target) -> String {
    did_you_mean(&target.triple, PLATFORMS.iter().map(|platform| platform.triple).chain(["host"]))
}

pub(super) fn unknown_target(target: &Target) -> Error {
    let (triple, near) = (&target.triple, near_names(target));
    Error::Input(format!(
        "unknown target `{triple}`{near}: `layoutprobe targets` lists the built-in ones, and \
         TRIPLE@COMPILER names a compiler that knows another"
    ))
}
