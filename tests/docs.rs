//! The docs say what the command does.

mod common;

use common::{Project, repo};

#[test]
#[ignore = "needs the cross toolchains, jemalloc and libclang"]
fn transcripts_are_true() {
    trycmd::TestCases::new().case("README.md").case("docs/*.md");
}

#[test]
fn the_json_schema_is_current() {
    let stored = std::fs::read_to_string(repo("docs/report.schema.json")).unwrap();
    assert!(
        stored == Project::new().run(&["schema"]).ok(),
        "run `layoutprobe schema > docs/report.schema.json`"
    );
}

#[test]
fn links_lead_to_files_and_headings() {
    let pages = std::fs::read_dir(repo("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([repo("README.md")]);
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(['\'', '`', ',', '.'], "")
                    .replace(' ', "-")
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(anchor.is_empty() || has_heading(), "{}: {link}", page.display());
        }
    }
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let project = Project::new();
    for shell in ["bash", "zsh", "fish"] {
        assert!(project.run(&["completions", shell]).ok().contains("no-run"), "{shell}");
    }
    assert!(project.run(&["man"]).ok().contains("layoutprobe\\-reorder"));
    project.run(&["man", "-o", "man1"]).ok();
    assert!(project.read("man1/layoutprobe-measure.1").contains("allocator"));
}
