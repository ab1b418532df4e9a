//! A page, used in a real browser.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tracemark::ids::StateId;
use tracemark::report::{Axis, Page, Plot, Series, Table};

use super::{MARKUP, chain, texts, written};

/// Chromium from `TRACEMARK_CHROMIUM` or the path. CI must provide it.
fn chromium() -> Option<PathBuf> {
    let on_path = || {
        ["chromium", "chromium-browser"]
            .into_iter()
            .find_map(|name| which::which(name).ok())
    };
    let found = std::env::var_os("TRACEMARK_CHROMIUM")
        .map(PathBuf::from)
        .or_else(on_path);
    assert!(
        found.is_some() || std::env::var_os("CI").is_none(),
        "install chromium"
    );
    found
}

/// Opens a page, lets `browser.js` use it, and returns what that saw.
fn browse(chromium: PathBuf, page: &Page) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("page.html");
    let script = format!("<head><script>{}</script>", include_str!("browser.js"));
    std::fs::write(
        &file,
        written(|out| page.write_html(out)).replacen("<head>", &script, 1),
    )
    .unwrap();
    let is_root = file.metadata().unwrap().uid() == 0;
    let run = assert_cmd::Command::new(chromium)
        .args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
        ])
        .args([
            "--disable-background-networking",
            "--disable-component-update",
        ])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!(
            "--user-data-dir={}",
            folder.path().join("profile").display()
        ))
        .args(["--window-size=1300,900", "--dump-dom"])
        .arg(&file)
        .timeout(Duration::from_secs(180))
        .assert()
        .success();
    let dom = String::from_utf8_lossy(&run.get_output().stdout).into_owned();
    let body = &dom[dom.find("<body>").unwrap()..dom.find("</html>").unwrap()];
    serde_json::from_str(&texts(body, "body")[0]).unwrap()
}

#[test]
fn the_page_works_in_a_browser() {
    let Some(chromium) = chromium() else { return };
    let model = chain(60, 1, &["first", MARKUP, "Disk Full"]);
    let mut table = Table::default();
    table.push([(MARKUP, MARKUP.into())]);
    let mut plot = Plot::new(MARKUP, Axis::linear("x"), Axis::log("y"));
    plot.add(Series::line(MARKUP, [(0.0, 1.0), (1.0, 2.0)]));
    let mut page = Page::new(MARKUP);
    page.fact(MARKUP, MARKUP)
        .note(MARKUP)
        .section(MARKUP)
        .text(MARKUP);
    page.model(&model).table(&table).plot(&plot);
    page.fact("lines", "one\ntwo");

    let seen = browse(chromium, &page);
    let arrows = model.transition_count() + 1;
    assert_eq!(seen["errors"], json!([]));
    assert_eq!(seen["scripts"], 2);
    assert_eq!(seen["lastFact"], "one\ntwo");
    assert_eq!(seen["texts"], json!(vec![MARKUP; 10]));
    assert!(seen["arrowsAtFirst"].as_u64().unwrap() < arrows as u64);
    assert_eq!(seen["arrowsBySlider"], json!([arrows, 1, 10]));
    assert_eq!(seen["brightBySearch"], json!([20, 20, 0, 1, 61]));
    assert_eq!(seen["tip"], "first\nstate 0, left 100 times");
    let matrix = &model.transitions;
    let touches_first = |&state: &StateId| {
        state.0 == 0
            || matrix.successors(state).contains(&StateId(0))
            || matrix.successors(StateId(0)).contains(&state)
    };
    assert_eq!(
        seen["brightByClick"],
        matrix.states().filter(touches_first).count() + 1
    );
    assert_eq!(seen["zoomed"], 1.5);
    assert_eq!(seen["dragged"], json!([40, 25]));
}
