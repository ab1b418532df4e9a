//! What a command has to say: a summary, a table, and the errors of single properties.

use std::fmt::Display;
use std::io::{self, Write};

use clap::ValueEnum;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value};

use super::complain;
use crate::diagnostic::{Error, Result};
use crate::files;
use crate::model::Model;
use crate::pipeline::Outcome;
use crate::report::{Cell, Page, Table, true_against_learned, visible};
use crate::semantics::Constants;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(super) enum Format {
    /// Aligned columns, rounded to six digits
    #[default]
    Table,
    /// With a header and every digit
    Csv,
    /// One object, which holds the summary too
    Json,
}

#[derive(Default)]
pub(super) struct Results {
    /// The summary for people.
    facts: Vec<(&'static str, String)>,
    notes: Vec<String>,
    /// The summary for programs.
    fields: Map<String, Value>,
    pub table: Table,
    errors: Vec<Error>,
    /// Whether a file went to standard output, so that the table must go to standard error.
    pub has_used_stdout: bool,
}

impl Results {
    pub(super) fn fact(&mut self, name: &'static str, value: impl Display) {
        self.facts.push((name, value.to_string()));
    }

    pub(super) fn note(&mut self, note: impl Display) {
        self.notes.push(note.to_string());
    }

    pub(super) fn field(&mut self, name: &str, value: impl Serialize) {
        self.fields.insert(
            name.to_owned(),
            serde_json::to_value(value).expect("fields are plain data"),
        );
    }

    /// Records the error of a single property.
    pub(super) fn fail(&mut self, error: Error) {
        self.errors.push(error);
    }

    /// Adds a row for each outcome, which starts with the `leading` cells.
    pub(super) fn add(&mut self, leading: &[(String, Cell)], outcomes: &[Outcome]) {
        for outcome in outcomes {
            let cells = outcome
                .cells()
                .into_iter()
                .map(|(name, cell)| (name.to_owned(), cell));
            self.table.push(leading.iter().cloned().chain(cells));
            self.errors.extend(outcome.error().cloned());
        }
    }

    /// The summary, the results and a model as one page.
    pub(super) fn write_page(&self, title: &str, model: &Model, out: &mut dyn Write) -> Result<()> {
        let mut page = Page::new(title);
        for (name, value) in &self.facts {
            page.fact(name, value);
        }
        for note in &self.notes {
            page.note(note);
        }
        page.section("Model").model(model);
        if !self.table.rows().is_empty() {
            page.section("Results");
            for plot in true_against_learned(&self.table) {
                page.plot(&plot);
            }
            page.table(&self.table);
        }
        page.write_html(out)
    }

    /// The one object of `--format json`.
    fn object(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Object<'a> {
            #[serde(flatten)]
            fields: &'a Map<String, Value>,
            version: &'static str,
            notes: &'a [String],
            results: &'a Table,
        }
        Object {
            fields: &self.fields,
            version: env!("CARGO_PKG_VERSION"),
            notes: &self.notes,
            results: &self.table,
        }
    }

    pub(super) fn to_json(&self) -> Map<String, Value> {
        match serde_json::to_value(self.object()) {
            Ok(Value::Object(object)) => object,
            _ => unreachable!("results are plain data"),
        }
    }

    pub(super) fn write(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        match format {
            Format::Json => {
                serde_json::to_writer_pretty(&mut *out, &self.object()).map_err(io::Error::from)?;
                Ok(writeln!(out)?)
            }
            _ if self.table.rows().is_empty() => Ok(()),
            Format::Table => self.table.write_text(out),
            Format::Csv => self.table.write_used_csv(out),
        }
    }

    /// Prints everything. Gives whether every property got a value.
    pub(super) fn print(&self, format: Format, quiet: bool) -> Result<bool> {
        if !quiet {
            // The results matter more than a summary that nobody reads.
            _ = io::stderr().write_all(self.summary().as_bytes());
        }
        match self.has_used_stdout {
            true => self.write(format, &mut io::stderr())?,
            false => files::write("-".as_ref(), |out| self.write(format, out))?,
        }
        self.errors
            .iter()
            .unique_by(|error| error.to_string())
            .for_each(complain);
        Ok(self.errors.is_empty())
    }

    fn summary(&self) -> String {
        let width = self
            .facts
            .iter()
            .map(|(name, _)| name.len())
            .max()
            .unwrap_or_default();
        let mut text = String::new();
        for (name, value) in &self.facts {
            let names = std::iter::once(*name).chain(std::iter::repeat(""));
            text.extend(
                names
                    .zip(value.lines())
                    .map(|(name, line)| format!("{name:width$}  {}\n", visible(line))),
            );
        }
        text.extend(
            self.notes
                .iter()
                .map(|note| format!("note: {}\n", visible(note))),
        );
        if !text.is_empty() && !self.table.rows().is_empty() {
            text.push('\n');
        }
        text
    }
}

/// A column for each constant that varies in a sweep.
pub(super) fn swept_cells(sweep: &[Constants], constants: &Constants) -> Vec<(String, Cell)> {
    let is_taken =
        |name: &str| Outcome::COLUMNS.contains(&name) || ["states", "transitions"].contains(&name);
    // Each range runs from its one end in the first combination to its other end in the last.
    let varies = |&(name, _): &(&str, _)| sweep[0].get(name) != sweep[sweep.len() - 1].get(name);
    let cell = |(name, value): (&str, crate::syntax::Value)| {
        let column = if is_taken(name) {
            format!("const {name}")
        } else {
            name.to_owned()
        };
        (column, value.into())
    };
    constants.iter().filter(varies).map(cell).collect()
}
