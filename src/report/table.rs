//! One table type, written as aligned text, CSV or JSON.

use std::fmt;
use std::io::Write;

use comfy_table::CellAlignment;
use serde_json::{Map, Value, json};

use super::visible;
use crate::diagnostic::Result;
use crate::files::spreadsheet_text;
use crate::syntax;

/// The significant digits that people see. CSV and JSON keep all of them.
const SHOWN_DIGITS: usize = 6;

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

    /// The table without the columns that are empty throughout.
    pub fn without_empty_columns(&self) -> Self {
        let used = |column: usize| self.rows.iter().any(|row| row[column] != Cell::Empty);
        let kept: Vec<usize> = (0..self.columns.len())
            .filter(|&column| used(column))
            .collect();
        Self {
            columns: kept
                .iter()
                .map(|&column| self.columns[column].clone())
                .collect(),
            rows: self
                .rows
                .iter()
                .map(|row| kept.iter().map(|&at| row[at].clone()).collect())
                .collect(),
        }
    }

    /// Writes aligned columns for a terminal: a header, then one line a row.
    pub fn write_text(&self, out: &mut dyn Write) -> Result<()> {
        let shown = self.without_empty_columns();
        let mut text = comfy_table::Table::new();
        text.load_style(comfy_table::presets::NOTHING)
            .set_header(&shown.columns);
        for row in &shown.rows {
            text.add_row(row.iter().map(|cell| visible(&cell.to_string())));
        }
        for (position, column) in text.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if !shown
                .rows
                .iter()
                .any(|row| matches!(row[position], Cell::Text(_)))
            {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        Ok(writeln!(out, "{}", text.trim_fmt())?)
    }

    /// Writes CSV with a header, with every digit.
    pub fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(&self.columns)
            .map_err(std::io::Error::from)?;
        for row in &self.rows {
            csv.write_record(row.iter().map(Cell::to_csv))
                .map_err(std::io::Error::from)?;
        }
        csv.flush()?;
        Ok(out.write_all(csv.get_ref())?)
    }

    /// A list with one object a row. Empty cells are left out.
    pub fn to_json(&self) -> Value {
        let object = |row: &Vec<Cell>| -> Map<String, Value> {
            let filled = self
                .columns
                .iter()
                .zip(row)
                .filter(|(_, cell)| **cell != Cell::Empty);
            filled
                .map(|(name, cell)| (name.clone(), cell.to_json()))
                .collect()
        };
        self.rows.iter().map(object).collect()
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

fn rounded(number: f64) -> String {
    let short: f64 = format!("{number:.*e}", SHOWN_DIGITS - 1)
        .parse()
        .unwrap_or(number);
    if short == 0.0 || !short.is_finite() || (1e-4..1e9).contains(&short.abs()) {
        short.to_string()
    } else {
        format!("{short:e}")
    }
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
