//! Decides under which conditions each target's assertions stand, so that none fails on another
//! target.

use rustc_hash::FxHashSet;

use crate::model::TargetReport;
use crate::report::words::fold;
use crate::words::distinct;

/// One target's assertions, and what tells that target from others.
pub struct Candidate<'a> {
    pub target: &'a TargetReport,
    /// The condition that holds on its triple, if one is known.
    pub platform: Option<String>,
    /// Further conditions, each used only if it parts targets that `platform` cannot.
    pub refinements: Vec<String>,
    /// The condition by which a build says that it is this target.
    pub opt_in: String,
    pub lines: Vec<String>,
}

/// Lines, and when they apply.
pub struct Block<'a> {
    pub targets: Vec<&'a TargetReport>,
    /// It applies if all the conditions of any one of these hold.
    pub guards: Vec<Vec<String>>,
    /// Whether it applies only in builds that ask for it.
    pub is_opt_in: bool,
    pub lines: Vec<String>,
}

/// The blocks for these targets. Where no condition parts two targets, what they agree on is
/// asserted for both, and the rest only in a build that names its target.
pub fn blocks(candidates: Vec<Candidate<'_>>) -> Vec<Block<'_>> {
    let guards: Vec<Option<Vec<String>>> =
        candidates.iter().map(|candidate| guard(candidate, &candidates)).collect();
    let mut parts = Vec::new();
    for (candidate, guard) in candidates.iter().zip(&guards) {
        let twins = candidates
            .iter()
            .zip(&guards)
            .filter(|(twin, other)| *other == guard && twin.lines != candidate.lines);
        let others: Vec<FxHashSet<&String>> =
            twins.map(|(twin, _)| twin.lines.iter().collect()).collect();
        let (shared, own): (Vec<String>, Vec<String>) = (candidate.lines.iter().cloned())
            .partition(|line| guard.is_some() && others.iter().all(|lines| lines.contains(line)));
        let guard = guard.clone().unwrap_or_default();
        let asked: Vec<String> = guard.iter().chain([&candidate.opt_in]).cloned().collect();
        parts.extend([
            ((candidate.target, guard), (false, shared)),
            ((candidate.target, asked), (true, own)),
        ]);
    }
    parts.retain(|(_, (_, lines))| lines.iter().any(|line| !line.is_empty()));
    let block = |(users, (is_opt_in, mut lines)): (Vec<_>, (bool, Vec<String>))| {
        let (targets, guards): (_, Vec<_>) = users.into_iter().unzip();
        lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
        Block { targets, guards: distinct(guards), is_opt_in, lines }
    };
    fold(parts).into_iter().map(block).collect()
}

fn guard(candidate: &Candidate<'_>, all: &[Candidate<'_>]) -> Option<Vec<String>> {
    let Some(platform) = &candidate.platform else {
        // Alone, a target that nothing identifies is better asserted everywhere than nowhere.
        return (all.len() == 1).then(Vec::new);
    };
    let mut rivals: Vec<&Candidate<'_>> =
        all.iter().filter(|other| other.platform == candidate.platform).collect();
    let mut conditions = vec![platform.clone()];
    for (at, refinement) in candidate.refinements.iter().enumerate() {
        let is_alike = |other: &&Candidate<'_>| other.refinements.get(at) == Some(refinement);
        if rivals.iter().any(|other| other.lines != candidate.lines) && !rivals.iter().all(is_alike)
        {
            conditions.push(refinement.clone());
            rivals.retain(is_alike);
        }
    }
    Some(conditions)
}
