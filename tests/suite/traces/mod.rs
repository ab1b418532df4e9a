//! Reading, writing and scoring traces.

mod commands;
mod documents;
mod ends;
mod files;
mod grammar;
mod lines;
mod round_trips;
mod score;
mod tables;
mod times;

use std::fs;
use std::path::PathBuf;

use clap::Parser;
use itertools::Itertools;
use tracemark::Result;
use tracemark::progress::Silent;
use tracemark::trace::{self, ReadOptions, Reading, Traces};

#[derive(Parser)]
struct CommandLine {
    #[command(flatten)]
    options: ReadOptions,
    /// As `score` does. A random trace can look like a title.
    #[arg(long)]
    keep_odd_lines: bool,
}

/// Options as they are typed.
fn options(typed: &str) -> ReadOptions {
    let line = CommandLine::parse_from(["test"].into_iter().chain(typed.split_whitespace()));
    ReadOptions {
        keeps_odd_lines: line.keep_odd_lines,
        ..line.options
    }
}

/// Reads files with these names and contents.
fn read_all(files: &[(&str, &[u8])], typed: &str) -> Result<(Traces, Reading)> {
    let folder = tempfile::tempdir().unwrap();
    let save = |&(name, content): &(&str, &[u8])| -> PathBuf {
        let path = folder.path().join(name);
        fs::write(&path, content).unwrap();
        path
    };
    trace::read(
        &files.iter().map(save).collect_vec(),
        &options(typed),
        &Silent,
    )
}

#[track_caller]
fn read(name: &str, content: impl AsRef<[u8]>, typed: &str) -> (Traces, Reading) {
    match read_all(&[(name, content.as_ref())], typed) {
        Ok(read) => read,
        Err(error) => panic!(
            "{error}\nin {:?}",
            String::from_utf8_lossy(content.as_ref())
        ),
    }
}

/// Traces as text: `a|b / c` for chains, `a<go>b` for MDPs and `a(0.5)b` for CTMCs.
fn show(traces: &Traces) -> String {
    let show_one = |trace: trace::Trace<'_>| {
        let between = |step: usize| match (trace.inputs.get(step), trace.delays.get(step)) {
            (Some(&input), _) => format!("<{}>", traces.input_names.name(input)),
            (_, Some(delay)) => format!("({delay})"),
            _ => "|".to_owned(),
        };
        let outputs = trace
            .outputs
            .iter()
            .map(|&output| traces.output_names.name(output).to_owned());
        outputs
            .interleave((0..trace.outputs.len() - 1).map(between))
            .join("")
    };
    traces.iter().map(show_one).join(" / ")
}

#[track_caller]
fn assert_reads(name: &str, content: impl AsRef<[u8]>, typed: &str, expected: &str) {
    let text = String::from_utf8_lossy(content.as_ref()).into_owned();
    assert_eq!(
        show(&read(name, content, typed).0),
        expected,
        "{text:?} with `{typed}`"
    );
}

/// Checks that reading fails with an error that has all these parts.
#[track_caller]
fn assert_fails(name: &str, content: impl AsRef<[u8]>, typed: &str, parts: &[&str]) {
    let error = match read_all(&[(name, content.as_ref())], typed) {
        Ok((traces, _)) => panic!("read as {}", show(&traces)),
        Err(error) => error.to_string(),
    };
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
}

#[track_caller]
fn assert_notes(reading: &Reading, part: &str) {
    let notes = reading.notes.join("\n");
    assert!(notes.contains(part), "{notes}");
}

/// The same text as editors and spreadsheets save it.
fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{text}")
            .encode_utf16()
            .flat_map(order)
            .collect()
    };
    vec![
        text.into(),
        text.trim_end().into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.replacen('\n', "\r\n", 1).into(),
        text.replace('\n', " \n").into(),
        format!("\n{}\n\n", text.replace('\n', "\n\n  \n")).into(),
        format!("\u{FEFF}{text}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        zstd::encode_all(text.as_bytes(), 0).unwrap(),
    ]
}

const AWKWARD_SYMBOLS: [&str; 16] = [
    "disk full",
    "db.write",
    "db_write",
    "404",
    "a-b",
    "true",
    "max",
    "F",
    "init",
    "deadlock",
    "end",
    "größe",
    "GET /a",
    "a__b",
    "<b>",
    "=1+1",
];

fn dated(first: &str, second: &str) -> String {
    format!("case;activity;time\n1;a;{first}\n1;b;{second}\n")
}
