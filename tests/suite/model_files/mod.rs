//! Writing and reading models.

mod faults;
mod foreign;
mod round_trips;

use std::fs;
use std::path::Path;

use itertools::Itertools;
use tempfile::tempdir;
use tracemark::check::Answer;
use tracemark::export::{self};
use tracemark::ids::{Id, ModelKind, StateId};
use tracemark::import::{ModelFile, open_model};
use tracemark::model::{Initial, Label, Model};
use tracemark::sparse::Matrix;

use crate::properties::{answers, build, is_close};

const FORMATS: [&str; 5] = ["pm", "dot", "tra", "drn", "json"];

pub fn open(path: &Path) -> Model {
    match open_model(path) {
        Ok(ModelFile::Explicit(model)) => model,
        Ok(ModelFile::Program(_)) => panic!("{} was read as a program", path.display()),
        Err(error) => panic!("{error}"),
    }
}

fn through(model: &Model, name: &str) -> Model {
    let folder = tempdir().unwrap();
    export::write(model, &folder.path().join(name)).unwrap();
    open(&folder.path().join(name))
}

fn text_of(
    model: &Model,
    write: fn(&Model, &mut dyn std::io::Write) -> tracemark::Result<()>,
) -> String {
    let mut written = Vec::new();
    write(model, &mut written).unwrap();
    String::from_utf8(written).unwrap()
}

/// Opens the first of these files.
fn read(files: &[(&str, &str)]) -> tracemark::Result<Model> {
    let folder = tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    open_model(&folder.path().join(files[0].0)).map(|file| match file {
        ModelFile::Explicit(model) => model,
        ModelFile::Program(program) => build(&program.to_string(), ""),
    })
}

fn assert_value(model: &Model, property: &str, expected: f64) {
    let found = answers(model, property).remove(0).unwrap();
    assert!(
        matches!(found, Answer::Number(found) if is_close(found, expected, 1e-6)),
        "{property}: {found}"
    );
}

/// What every format keeps of a sample, to the last bit, with states in their original order.
fn essence(model: &Model, labels: &[&String]) -> Vec<String> {
    let variable = model.valuations.scope().variable("ma_");
    let number =
        |state: StateId| variable.map_or(state.0.into(), |at| model.valuations.value(state, at));
    let outputs = model.outputs.as_ref().unwrap();
    let end = outputs.end.as_ref().unwrap();
    let states = model
        .transitions
        .states()
        .sorted_by_key(|&state| number(state))
        .map(|state| {
            let rows = model.transitions.rows(state).map(|row| {
                let input = model
                    .inputs
                    .as_ref()
                    .and_then(|i| Some(i.names.name(i.of_row[row]?)));
                let entries = model
                    .transitions
                    .entries(row)
                    .map(|(target, weight)| (number(target), weight.to_bits()));
                (input, entries.sorted().collect_vec())
            });
            let output = outputs.names.name(outputs.of_state[state.index()]);
            format!(
                "{output:?} {} {:?}",
                end.states.contains(state.index()),
                rows.sorted().collect_vec()
            )
        });
    let labels = labels.iter().map(|&name| {
        let states = model.labelled(&model.labels[name]).unwrap();
        format!(
            "{name:?} {:?}",
            states.into_iter().map(number).sorted().collect_vec()
        )
    });
    let first = match &model.initial {
        Initial::Distribution(first) => first
            .iter()
            .map(|&(s, p)| (number(s), format!("{p:.15}")))
            .sorted()
            .collect(),
        Initial::States(states) => vec![(number(states[0]), format!("{:.15}", 1.0))],
    };
    states
        .chain(labels)
        .chain([format!(
            "{} {first:?} {}",
            model.kind,
            outputs.names.name(end.symbol)
        )])
        .collect()
}

/// A ring in which no two neighbours have the same labels.
fn ring(state_count: usize) -> Model {
    let rows = (0..state_count).map(|state| [[((state + 1) % state_count, 0.5), (state, 0.5)]]);
    let mut model = Model::new(
        ModelKind::Dtmc,
        Matrix::from_rows(rows),
        Initial::States(vec![StateId(0)]),
    );
    for bit in 0..16 {
        let states = (0..state_count)
            .filter(|state| state >> bit & 1 == 1)
            .map(StateId::new);
        model
            .labels
            .insert(format!("bit{bit}"), Label::States(states.collect()));
    }
    model
}
