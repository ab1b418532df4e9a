//! Pictures of models, read back as XML.

mod browser;
mod plots;

use std::collections::HashSet;

use itertools::Itertools;
use quick_xml::events::Event;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::ids::{Alphabet, Id, ModelKind, StateId};
use tracemark::model::{Counts, End, Initial, Inputs, Model, Outputs};
use tracemark::report::Picture;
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
