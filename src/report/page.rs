//! One HTML page that holds everything it needs, and so works offline.

use std::fmt::Display;
use std::io::Write;

use askama::Template;
use itertools::Itertools;

use super::text::visible;
use super::{Picture, Plot, Table};
use crate::diagnostic::Result;
use crate::model::Model;

/// A report: a title, facts and notes, then sections in the order in which they were added.
///
/// ```
/// use tracemark::report::{Page, Table};
///
/// let mut results = Table::default();
/// results.push([("property", "P=? [ F \"err\" ]".into()), ("value", 0.01.into())]);
/// let mut page = Page::new("requests.csv");
/// page.fact("Traces", 1000).section("Results").table(&results);
/// page.write_html(&mut Vec::new())?;
/// # Ok::<(), tracemark::Error>(())
/// ```
#[derive(Template)]
#[template(path = "page.html")]
pub struct Page {
    title: String,
    facts: Vec<(String, String)>,
    notes: Vec<String>,
    blocks: Vec<Block>,
}

enum Block {
    Heading(String),
    Text(String),
    Table(ShownTable),
    /// Plots that follow one another share rows.
    Plots(Vec<Plot>),
    Model(Picture),
}

/// Cells as text, each with whether its column holds words and not numbers.
struct ShownTable {
    header: Vec<(String, bool)>,
    rows: Vec<Vec<(String, bool)>>,
}

impl Page {
    /// An empty page.
    pub fn new(title: &str) -> Self {
        Self {
            title: visible(title),
            facts: Vec::new(),
            notes: Vec::new(),
            blocks: Vec::new(),
        }
    }

    /// Adds a name and a value to the summary under the title.
    pub fn fact(&mut self, name: &str, value: impl Display) -> &mut Self {
        self.facts
            .push((visible(name), visible_lines(&value.to_string())));
        self
    }

    /// Adds a remark under the summary.
    pub fn note(&mut self, text: impl Display) -> &mut Self {
        self.notes.push(visible_lines(&text.to_string()));
        self
    }

    /// Begins a section.
    pub fn section(&mut self, title: &str) -> &mut Self {
        self.add(Block::Heading(visible(title)))
    }

    /// Adds a paragraph of plain text.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.add(Block::Text(visible_lines(text)))
    }

    /// Adds a table, without its empty columns.
    pub fn table(&mut self, table: &Table) -> &mut Self {
        let columns = table.used_columns().into_iter();
        let columns = columns.map(|at| (at, table.has_words(at))).collect_vec();
        let rows = table.rows().iter().map(|row| shown_row(row, &columns));
        self.add(Block::Table(ShownTable {
            header: shown_row(table.columns(), &columns),
            rows: rows.collect(),
        }))
    }

    /// Adds a plot, beside the one before it where there is room.
    pub fn plot(&mut self, plot: &Plot) -> &mut Self {
        if let Some(Block::Plots(plots)) = self.blocks.last_mut() {
            plots.push(plot.clone());
            return self;
        }
        self.add(Block::Plots(vec![plot.clone()]))
    }

    /// Adds a [`Picture`] of a model, with pan, zoom, search and a slider that hides rare arrows.
    pub fn model(&mut self, model: &Model) -> &mut Self {
        self.add(Block::Model(Picture::new(model)))
    }

    /// Writes the page.
    pub fn write_html(&self, out: &mut dyn Write) -> Result<()> {
        Ok(writeln!(out, "{self}")?)
    }

    fn add(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }
}

fn visible_lines(text: &str) -> String {
    text.lines().map(visible).join("\n")
}

/// The cells in these columns, each of which comes with whether it holds words.
fn shown_row(cells: &[impl Display], columns: &[(usize, bool)]) -> Vec<(String, bool)> {
    let shown = |&(at, has_words): &(usize, bool)| (visible(&cells[at].to_string()), has_words);
    columns.iter().map(shown).collect()
}
