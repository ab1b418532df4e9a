//! Pictures, plots and pages: read back as XML, and used in a real browser.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use quick_xml::events::Event;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};
use tracemark::ids::{Alphabet, Id, ModelKind, StateId};
use tracemark::model::{Counts, End, Initial, Inputs, Model, Outputs};
use tracemark::report::{Axis, Page, Picture, Plot, Series, Table};
use tracemark::sparse::Matrix;

const MARKUP: &str = "</script><script>a&\"'";

/// A learned chain in which each state leads to the next and to two at random.
fn chain(states: usize, seed: u64, symbols: &[&str]) -> Model {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut any = || random.random_range(0..states);
    let rows =
        (0..states).map(|state| [[((state + 1) % states, 0.7), (any(), 0.25), (any(), 0.05)]]);
    let matrix = Matrix::from_rows(rows);
    let of_entry = matrix
        .weights()
        .iter()
        .map(|weight| (weight * 100.0).round() as u64)
        .collect();
    let mut names = Alphabet::default();
    let of_state = symbols
        .iter()
        .cycle()
        .take(states)
        .map(|symbol| names.intern(symbol))
        .collect();
    Model {
        outputs: Some(Outputs {
            names,
            of_state,
            end: None,
        }),
        counts: Some(Counts {
            initial: vec![100],
            of_entry,
            time_in_state: Vec::new(),
        }),
        ..Model::new(
            ModelKind::Dtmc,
            matrix,
            Initial::Distribution(vec![(StateId(0), 1.0)]),
        )
    }
}

fn written(write: impl FnOnce(&mut dyn std::io::Write) -> tracemark::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn picture(model: &Model) -> String {
    written(|out| Picture::new(model).write_svg(out))
}

/// The text of each element with this name, as an XML parser reads it.
fn texts(svg: &str, element: &str) -> Vec<String> {
    assert!(!svg.contains(|c: char| c.is_control() && c != '\n'));
    let mut reader = quick_xml::Reader::from_str(svg);
    let mut found = Vec::new();
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag)
                if tag.name() == quick_xml::events::BytesStart::new(element).name() =>
            {
                let inside = reader.read_to_end(tag.name()).unwrap();
                let raw = &svg[inside.start as usize..inside.end as usize];
                assert!(!raw.contains('<'), "{raw}");
                found.push(
                    quick_xml::escape::unescape(raw.trim())
                        .unwrap()
                        .into_owned(),
                );
            }
            Event::Eof => return found,
            _ => {}
        }
    }
}

fn numbers<const N: usize>(svg: &str, pattern: &str) -> Vec<[i64; N]> {
    let pattern = regex::Regex::new(&pattern.replace('#', r#""(-?\d+)""#)).unwrap();
    pattern
        .captures_iter(svg)
        .map(|found| found.extract().1.map(|text| text.parse().unwrap()))
        .collect()
}

#[test]
fn every_state_and_transition_is_drawn_and_no_boxes_overlap() {
    for (seed, states) in (0..).zip([1, 2, 3, 7, 16, 30, 60, 200, 900]) {
        let model = chain(
            states,
            seed,
            &["a", "a much longer symbol that takes several lines", "bb"],
        );
        let svg = picture(&model);
        let boxes = numbers(&svg, "<rect x=# y=# width=# height=# rx");
        assert_eq!(boxes.len(), states + 1);
        for (at, [x, y, width, height]) in boxes.iter().enumerate() {
            let apart = |[u, v, w, h]: &[i64; 4]| {
                x + width < *u || u + w < *x || y + height < *v || v + h < *y
            };
            assert!(boxes[..at].iter().all(apart), "{states} states");
        }
        let state = |tip: &String| {
            Some(
                tip.split_once("\nstate ")?
                    .1
                    .split(',')
                    .next()?
                    .parse()
                    .unwrap(),
            )
        };
        let state_of: Vec<usize> = texts(&svg, "title").iter().filter_map(state).collect();
        let arrows = numbers(&svg, "data-from=# data-to=#")
            .into_iter()
            .filter(|[from, _]| *from > 0);
        let drawn: HashSet<_> = arrows
            .map(|ends| ends.map(|node| state_of[node as usize - 1]))
            .collect();
        let matrix = &model.transitions;
        let pairs = matrix.states().flat_map(|from| {
            matrix
                .successors(from)
                .iter()
                .map(move |to| [from.index(), to.index()])
        });
        assert_eq!(drawn, pairs.collect());
    }
}

#[test]
fn a_huge_model_shows_its_most_visited_part_and_says_so() {
    // A long path is taken 9 times in 10, and a longer one otherwise.
    let next = |state: usize| match state {
        0 => vec![(1, 0.1), (120_000, 0.9)],
        119_999 | 120_099 => vec![(state, 1.0)],
        _ => vec![(state + 1, 1.0)],
    };
    let matrix = Matrix::from_rows((0..120_100).map(|state| [next(state)]));
    let svg = picture(&Model::new(
        ModelKind::Dtmc,
        matrix,
        Initial::States(vec![StateId(0)]),
    ));
    let shown = texts(&svg, "text");
    assert!(shown[0].contains("2500 of 120100 states"), "{}", shown[0]);
    assert!(shown.contains(&"120099".to_owned()) && !shown.contains(&"119999".to_owned()));
}

#[test]
fn symbols_stay_text() {
    let long = "x".repeat(100_000);
    let svg = picture(&chain(4, 0, &["<b>&\"'", "a\0\u{1b}\n", "]]>", &long]));
    let shown = texts(&svg, "text");
    for symbol in ["<b>&\"'", "a\\u{0}\\u{1b}\\n", "]]>"] {
        assert!(shown.contains(&symbol.to_owned()), "{shown:?}");
    }
    assert!(svg.len() < 20_000);
}

#[test]
fn an_mdp_shows_inputs_and_counts_its_ends_once() {
    let rows = [vec![vec![(0, 0.8), (1, 0.2)]; 2], vec![vec![(1, 1.0)]]];
    let (mut inputs, mut outputs) = (Alphabet::default(), Alphabet::default());
    let of_row = vec![Some(inputs.intern("go")), Some(inputs.intern("stay")), None];
    let of_state = vec![outputs.intern("s"), outputs.intern("end")];
    let end = Some(End {
        symbol: of_state[1],
        states: [1].into_iter().collect(),
    });
    let model = Model {
        inputs: Some(Inputs {
            names: inputs,
            of_row,
        }),
        outputs: Some(Outputs {
            names: outputs,
            of_state,
            end,
        }),
        counts: Some(Counts {
            initial: vec![2],
            of_entry: vec![5, 2, 3, 2, 0],
            time_in_state: Vec::new(),
        }),
        ..Model::new(
            ModelKind::Mdp,
            Matrix::from_rows(rows),
            Initial::Distribution(vec![(StateId(0), 1.0)]),
        )
    };
    let svg = picture(&model);
    let shown = texts(&svg, "text").into_iter().sorted().collect_vec();
    assert_eq!(shown, ["0.2", "end", "go, stay: 0.8", "s"]);
    let tips = texts(&svg, "title");
    assert!(
        tips.contains(&"s\nstate 0, left 10 times".to_owned()),
        "{tips:?}"
    );
    assert!(
        tips.contains(&"s → end\nprobability 0.2, taken 2 times".to_owned()),
        "{tips:?}"
    );
}

#[test]
fn plots_keep_awkward_numbers_on_the_sheet_and_count_those_left_out() {
    let awkward = [
        0.0,
        -1.0,
        1.0,
        1.0 + 1e-15,
        5e-324,
        1e-200,
        1e299,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let axes = [
        Axis::linear(MARKUP),
        Axis::log("log"),
        Axis::categories("names", ["a\0", MARKUP]),
    ];
    for ((axis, a), b) in axes
        .iter()
        .cartesian_product(awkward)
        .cartesian_product(awkward)
    {
        let mut plot = Plot::new(MARKUP, axis.clone(), axis.clone());
        plot.add(Series::line("empty", []))
            .add(Series::dashed(MARKUP, [(a, a), (b, b)]).spread([(a, b), (b, a)]));
        let svg = written(|out| plot.write_svg(out));
        for [x, y] in numbers(&svg, "cx=# cy=#")
            .into_iter()
            .chain(numbers(&svg, "x1=# y1=#"))
        {
            assert!((0..600).contains(&x) && (0..460).contains(&y), "{plot:?}");
        }
        let shown = texts(&svg, "text");
        assert!(shown.contains(&MARKUP.to_owned()) && !shown.contains(&"empty".to_owned()));
        let is_log = shown.contains(&"log".to_owned());
        let lost = [a, b]
            .iter()
            .filter(|v| {
                if is_log {
                    **v <= 0.0 || !v.is_finite()
                } else {
                    v.is_nan() || **v > 1e300
                }
            })
            .count();
        let remark = shown
            .iter()
            .find(|text| text.starts_with("Points not shown"));
        assert_eq!(
            remark.map_or(0, |text| text[text.len() - 1..].parse().unwrap()),
            lost,
            "{plot:?}"
        );
    }
}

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
