//! One table type, written as aligned text, CSV or JSON.

use std::fmt;
use std::io::Write;

use itertools::Itertools;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::text::{number, visible};
use crate::diagnostic::Result;
use crate::files::spreadsheet_text;
use crate::syntax;

/// The significant digits that people see. CSV and JSON keep all of them.
const SHOWN_DIGITS: usize = 6;
/// The spaces between two columns of text.
const GAP: usize = 2;

/// One entry of a [`Table`]. `Display` rounds it for people.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cell {
    /// No value.
    #[default]
    Empty,
    /// Text, which stays text in every format.
    Text(String),
    /// A number, which may be infinite.
    Number(f64),
    /// A whole number.
    Count(u64),
    /// A truth value.
    Bool(bool),
    /// The least and the greatest of several numbers.
    Range(f64, f64),
}

/// Rows of cells under named columns. The names are also the keys in JSON.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    /// Adds a row of named cells. A new name adds a column, which is empty in the other rows.
    pub fn push<N: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = (N, Cell)>) {
        let mut row = vec![Cell::Empty; self.columns.len()];
        for (name, cell) in cells {
            match self.position(name.as_ref()) {
                Some(column) => row[column] = cell,
                None => {
                    self.columns.push(name.as_ref().to_owned());
                    self.rows
                        .iter_mut()
                        .for_each(|earlier| earlier.push(Cell::Empty));
                    row.push(cell);
                }
            }
        }
        self.rows.push(row);
    }

    /// The names of the columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The rows, each with one cell a column.
    pub fn rows(&self) -> &[Vec<Cell>] {
        &self.rows
    }

    /// The position of a column.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    /// The positions of the columns that are not empty throughout.
    pub(super) fn used_columns(&self) -> Vec<usize> {
        let is_used = |&column: &usize| self.rows.iter().any(|row| row[column] != Cell::Empty);
        (0..self.columns.len()).filter(is_used).collect()
    }

    /// Whether a column holds words, which are set to the left, and not only numbers.
    pub(super) fn has_words(&self, column: usize) -> bool {
        self.rows
            .iter()
            .any(|row| matches!(row[column], Cell::Text(_)))
    }

    /// The table without the columns that are empty throughout.
    pub fn without_empty_columns(&self) -> Self {
        let used = self.used_columns();
        let of_row = |row: &Vec<Cell>| used.iter().map(|&at| row[at].clone()).collect();
        Self {
            columns: used.iter().map(|&at| self.columns[at].clone()).collect(),
            rows: self.rows.iter().map(of_row).collect(),
        }
    }

    /// Writes aligned columns for a terminal, without the empty ones: a header, then one line a row.
    ///
    /// Cells are formatted twice, as `score` has millions of rows whose text need not be kept.
    pub fn write_text(&self, out: &mut dyn Write) -> Result<()> {
        let shown = |line: usize, column: usize| match line.checked_sub(1) {
            Some(row) => visible(&self.rows[row][column].to_string()),
            None => visible(&self.columns[column]),
        };
        let lines = 0..=self.rows.len();
        let layout = |column: usize| {
            let widths = lines.clone().map(|line| shown(line, column).width());
            (column, widths.max().unwrap_or(0), self.has_words(column))
        };
        let layout = self.used_columns().into_iter().map(layout).collect_vec();
        let mut text = String::new();
        for line in lines {
            text.clear();
            for &(column, width, has_words) in &layout {
                let cell = shown(line, column);
                let room = width - cell.width();
                let before = if has_words { 0 } else { room };
                text.extend(std::iter::repeat_n(' ', before));
                text += &cell;
                text.extend(std::iter::repeat_n(' ', room - before + GAP));
            }
            writeln!(out, "{}", text.trim_end())?;
        }
        Ok(())
    }

    /// Writes CSV with a header, with every digit.
    pub fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        self.write_csv_of(&(0..self.columns.len()).collect_vec(), out)
    }

    /// As [`Self::write_csv`], without the empty columns.
    pub(crate) fn write_used_csv(&self, out: &mut dyn Write) -> Result<()> {
        self.write_csv_of(&self.used_columns(), out)
    }

    fn write_csv_of(&self, columns: &[usize], out: &mut dyn Write) -> Result<()> {
        // In memory first, as the csv crate's errors would hide a closed pipe.
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(columns.iter().map(|&at| &self.columns[at]))
            .map_err(std::io::Error::from)?;
        for row in &self.rows {
            csv.write_record(columns.iter().map(|&at| row[at].to_csv()))
                .map_err(std::io::Error::from)?;
        }
        csv.flush()?;
        Ok(out.write_all(csv.get_ref())?)
    }

    /// A list with one object a row. Empty cells are left out.
    pub fn to_json(&self) -> Value {
        json!(self)
    }
}

/// As [`Table::to_json`], one row at a time.
impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Row<'a>(&'a [String], &'a [Cell]);
        impl Serialize for Row<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let filled = self.0.iter().zip(self.1).filter(|it| *it.1 != Cell::Empty);
                serializer.collect_map(filled.map(|(name, cell)| (name, cell.to_json())))
            }
        }
        serializer.collect_seq(self.rows.iter().map(|row| Row(&self.columns, row)))
    }
}

impl Cell {
    /// The value as JSON, which has no infinity: that is the text `"inf"`.
    pub fn to_json(&self) -> Value {
        match *self {
            Self::Empty => Value::Null,
            Self::Text(ref text) => json!(text),
            Self::Number(number) if number.is_finite() => json!(number),
            Self::Number(number) => json!(number.to_string()),
            Self::Count(count) => json!(count),
            Self::Bool(truth) => json!(truth),
            Self::Range(low, high) => {
                json!([Self::Number(low).to_json(), Self::Number(high).to_json()])
            }
        }
    }

    fn to_csv(&self) -> String {
        match self {
            Self::Text(text) => spreadsheet_text(text).into_owned(),
            Self::Number(number) => format!("{number:?}"),
            Self::Range(low, high) => format!("[{low:?}, {high:?}]"),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Empty => Ok(()),
            Self::Text(ref text) => f.write_str(text),
            Self::Number(number) => f.write_str(&rounded(number)),
            Self::Count(count) => write!(f, "{count}"),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Range(low, high) => write!(f, "[{}, {}]", rounded(low), rounded(high)),
        }
    }
}

impl From<syntax::Value> for Cell {
    fn from(value: syntax::Value) -> Self {
        match value {
            syntax::Value::Bool(truth) => Self::Bool(truth),
            syntax::Value::Int(whole) => {
                u64::try_from(whole).map_or(Self::Number(whole as f64), Self::Count)
            }
            syntax::Value::Double(number) => Self::Number(number),
        }
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl From<u64> for Cell {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

fn rounded(value: f64) -> String {
    number(value, SHOWN_DIGITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Table {
        let mut table = Table::default();
        table.push([
            ("property", "a\nb".into()),
            ("value", (1.0 / 3.0).into()),
            ("low", Cell::Empty),
        ]);
        table.push([
            ("property", "c".into()),
            ("value", f64::INFINITY.into()),
            ("error", "no".into()),
        ]);
        table
    }

    #[test]
    fn text_is_aligned_and_rounded() {
        let mut text = Vec::new();
        sample().write_text(&mut text).unwrap();
        let expected = "property     value  error\na\\nb      0.333333\nc              inf  no\n";
        assert_eq!(String::from_utf8(text).unwrap(), expected);
    }

    #[test]
    fn wide_letters_take_two_columns() {
        let (mut table, mut text) = (Table::default(), Vec::new());
        table.push([("s", "支払".into()), ("n", Cell::Count(1))]);
        table.write_text(&mut text).unwrap();
        assert_eq!(String::from_utf8(text).unwrap(), "s     n\n支払  1\n");
    }

    #[test]
    fn json_keeps_digits_and_leaves_out_empty_cells() {
        let expected = json!([
            {"property": "a\nb", "value": 1.0 / 3.0},
            {"property": "c", "value": "inf", "error": "no"},
        ]);
        assert_eq!(sample().to_json(), expected);
    }

    #[test]
    fn numbers_far_from_one_get_an_exponent() {
        let shown = [7.2574327e-7, 227297.02, 0.25, 1.5e12].map(rounded);
        assert_eq!(shown, ["7.25743e-7", "227297", "0.25", "1.5e12"]);
    }
}
