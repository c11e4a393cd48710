//! The pages, used in headless Chromium.
#![cfg(unix)]

mod common;

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use common::{Project, Ran, repo};
use serde_json::{Value, json};

/// What the scripts of the tests can call.
const TOOLS: &str = r#"
    const $ = (selector) => document.querySelector(selector);
    const $$ = (selector) => [...document.querySelectorAll(selector)];
    const names = () => $$('article:not([hidden])').map((card) => card.dataset.name);
    const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
    const enter = (id, value, event) => { $(id).value = value; $(id).dispatchEvent(new Event(event)); };
    const spilt = () => $$('.picture g').flatMap((shape) => [...shape.querySelectorAll('text')].filter((text) => {
        const inner = text.getBoundingClientRect();
        const holds = (outer) => outer.x <= inner.x && inner.x + inner.width <= outer.x + outer.width;
        return ![...shape.querySelectorAll('rect')].some((rect) => holds(rect.getBoundingClientRect()));
    })).map((text) => text.textContent);
"#;

/// The document of a file once Chromium has loaded it.
fn load(project: &Project, file: &str, flags: &[&str]) -> String {
    let mut command = Command::new("chromium");
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
    ]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--window-size=1400,900",
    ]);
    command.arg(format!("--user-data-dir={}", project.path("profile").display())).args(flags);
    // Chromium refuses to start its sandbox as root.
    if project.path(file).metadata().unwrap().uid() == 0 {
        command.arg("--no-sandbox");
    }
    Ran::of(command.arg(format!("file://{}", project.path(file).display()))).ok()
}

/// Opens the page that `arguments` make, and gives what `script` returns in it.
fn evaluate(project: &Project, arguments: &[&str], flags: &[&str], script: &str) -> Value {
    let page = project.run(&[arguments, &["--format", "html"]].concat()).ok();
    assert!(
        !page.contains("://") && !page.contains(" src="),
        "the page refers to something outside itself"
    );
    let watch = "<script>const faults = []; addEventListener('error', (event) => faults.push(event.message));</script>";
    let test = format!(
        "<script>{TOOLS} const answer = (() => {{ {script} }})();
         document.documentElement.dataset.answer = encodeURIComponent(JSON.stringify({{ answer, faults }}));</script>"
    );
    project.write("page.html", page.replacen("<body>", &format!("<body>{watch}"), 1) + &test);
    let document = load(project, "page.html", flags);
    let encoded = document
        .split_once("data-answer=\"")
        .expect("the script failed")
        .1
        .split('"')
        .next()
        .unwrap();
    let mut pieces = encoded.split('%');
    let mut decoded = pieces.next().unwrap().as_bytes().to_vec();
    pieces.for_each(|piece| {
        decoded.extend(hex::decode(&piece[..2]).unwrap().iter().chain(&piece.as_bytes()[2..]))
    });
    let result: Value = serde_json::from_slice(&decoded).unwrap();
    assert_eq!(result["faults"], json!([]));
    result["answer"].clone()
}

#[test]
#[ignore = "needs chromium"]
fn a_long_page_can_be_searched_sorted_and_walked_by_keyboard() {
    let mut source: String =
        (0..3000).map(|index| format!("struct s{index} {{ char a; int m{index}_; }};\n")).collect();
    source += "struct worst { char a; long double b; }; struct biggest { char c[999]; }; enum colour { red };";
    let script = "
        const drawnAtFirst = $$('.picture').length;
        press('/');
        const focused = document.activeElement.id;
        enter('#search', 'M2999_', 'input');
        const byMember = [names(), $('article:not([hidden]) .picture').getAttribute('aria-label'), $('.searched').hidden];
        enter('#search', 'colour', 'input');
        const inTable = [names(), $('.searched').hidden, $('#shown').value];
        enter('#search', '', 'input');
        const first = ['size', 'name', '', 'waste'].map((key) => (enter('#sort', key, 'change'), names()[0]));
        const walk = ['Enter', 'j', 'j', 'k'].map((key) => (press(key), document.activeElement.closest('article').dataset.name));
        return { lazy: drawnAtFirst > 0 && drawnAtFirst < 50, focused, byMember, inTable, first, walk };";
    let expected = json!({
        "lazy": true,
        "focused": "search",
        "byMember": [["s2999"], "struct s2999: 8 bytes", true],
        "inTable": [[], false, "1 found"],
        "first": ["biggest", "biggest", "s0", "worst"],
        "walk": ["worst", "s0", "s1", "s0"],
    });
    assert_eq!(evaluate(&Project::with("a.h", source), &["measure", "a.h"], &[], script), expected);
}

#[test]
#[ignore = "needs chromium"]
fn the_page_follows_the_system_theme_and_its_button() {
    let script = "
        const isDark = (colour) => Number(colour.match(/\\d+/)[0]) < 128;
        const look = () => [getComputedStyle(document.body).backgroundColor, getComputedStyle($('.label')).fill].map(isDark);
        const before = look();
        $('#theme').click();
        return [before, look()];";
    let project = Project::with("a.h", "struct s { int x; };");
    let (light, dark) = ([false, true], [true, false]);
    for (scheme, expected) in [(1, [light, dark]), (0, [dark, light])] {
        let flag = format!("--blink-settings=preferredColorScheme={scheme}");
        assert_eq!(evaluate(&project, &["measure", "a.h"], &[&flag], script), json!(expected));
    }
}

#[test]
#[ignore = "needs chromium and the i686 cross compiler"]
fn targets_stand_side_by_side_and_labels_stay_in_their_cells() {
    let (packet, shapes) = (repo("examples/packet.h"), repo("examples/shapes.hpp"));
    let files = [packet.to_str().unwrap(), shapes.to_str().unwrap()];
    let arguments =
        [&["measure"], &files[..], &["--target", "x86_64-linux-gnu", "--target", "i686-linux-gnu"]]
            .concat();
    let script = "
        const [left, right] = $$('#t1 .picture').map((picture) => picture.getBoundingClientRect());
        $('#t1 tr[data-row=\"2\"]').dispatchEvent(new Event('pointerover', { bubbles: true }));
        return {
            beside: left.top === right.top && left.right < right.left,
            sizes: $$('#t1 .picture').map((picture) => picture.getAttribute('aria-label')),
            lit: $('g.lit .label').textContent,
            slot: $$('.slot').some((slot) => slot.textContent.includes('app::Tile::draw() const')),
            spilt: spilt(),
            overflows: document.documentElement.scrollWidth > innerWidth,
        };";
    let sizes = ["struct packet: 88 bytes", "struct packet: 76 bytes"];
    let expected = json!({ "beside": true, "sizes": sizes, "lit": "sent_at", "slot": true, "spilt": [], "overflows": false });
    assert_eq!(evaluate(&Project::new(), &arguments, &[], script), expected);
}

#[test]
#[ignore = "needs chromium"]
fn markup_in_names_is_shown_and_not_obeyed() {
    let file = "\"><img onerror=alert(1)>.hpp";
    let project =
        Project::with(file, "struct marquee {}; template <class> struct T { T<marquee> *next; };");
    let arguments = ["measure", file, "--type", "T<marquee>"];
    let script = "return [$$('marquee, img').length, $('article h2 a').textContent, $('article small').textContent];";
    assert_eq!(
        evaluate(&project, &arguments, &[], script),
        json!([0, "struct T<marquee>", format!("{file}:1")])
    );

    project.run(&[&arguments[..], &["--format", "svg", "-o", "a.svg"]].concat()).ok();
    let document = load(&project, "a.svg", &[]);
    assert!(
        !document.contains("parsererror") && document.contains("T&lt;marquee&gt;"),
        "{document}"
    );
}

#[test]
#[ignore = "needs chromium and the i686 cross compiler"]
fn a_cause_leads_to_its_types() {
    let source = "struct a { long x; }; struct b { char c; double d; }; struct c { struct a a; }; struct same { int i; };";
    let arguments =
        ["compare", "a.h", "--target", "x86_64-linux-gnu", "--target", "i686-linux-gnu"];
    let script = "
        const every = names();
        $$('.causes button').find((button) => button.textContent.includes('double')).click();
        return [every, names(), $$('article:not([hidden]) .picture').map((picture) => picture.getAttribute('aria-label'))];";
    let expected = json!([["a", "b", "c"], ["b"], ["struct b: 16 bytes", "struct b: 12 bytes"]]);
    assert_eq!(evaluate(&Project::with("a.h", source), &arguments, &[], script), expected);
}

#[test]
#[ignore = "needs chromium and jemalloc"]
fn each_allocator_has_a_chart() {
    let script = "return $$('figure').map((chart) =>
        [chart.querySelector('figcaption').firstChild.data, chart.querySelector('.class text').textContent,
         chart.querySelector('.teeth').getBBox().width > 1000]);";
    let expected = json!([["glibc", "32", true], ["jemalloc", "8", true]]);
    assert_eq!(
        evaluate(&Project::new(), &["heap", "--allocator", "jemalloc"], &[], script),
        expected
    );
}

#[test]
#[ignore = "needs chromium"]
fn the_heat_map_has_every_offset_of_a_line_and_the_end_of_the_page() {
    let script = "return $$('.heat').map((map) => {
        const tips = [...map.querySelectorAll('title')].map((title) => title.textContent);
        const has = (offset) => tips.some((tip) => tip.startsWith(`8 bytes at offset ${offset}:`));
        return [0, 1, 63].every(has) && tips.some((tip) => tip.endsWith('the median of 7'));
    });";
    assert_eq!(evaluate(&Project::new(), &["bench"], &[], script), json!([true, true, true, true]));
}
