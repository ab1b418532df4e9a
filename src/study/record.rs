//! A finished cell: the JSON object of its `results.json`.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Settings;
use crate::diagnostic::{Error, Result};
use crate::files;
use crate::report::Cell;

/// The file that a cell writes last, and that so marks it as finished.
pub const RESULTS_FILE: &str = "results.json";

const VALUE_COLUMNS: [&str; 6] = ["true", "learned", "low", "high", "abs_error", "kl_error"];

/// The results of one cell, with the settings that made them.
#[derive(Clone, Debug)]
pub struct Record {
    /// What made it.
    pub settings: Settings,
    /// The whole object, with `settings` and `results`.
    pub fields: Map<String, Value>,
}

impl Record {
    /// `fields` has `results`, a list with one object a property.
    pub fn new(settings: Settings, mut fields: Map<String, Value>) -> Self {
        let recorded = serde_json::to_value(&settings).expect("settings are plain data");
        fields.insert("settings".to_owned(), recorded);
        Self { settings, fields }
    }

    /// The cell in a folder. There is none if it is unfinished, or holds a whole study.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(RESULTS_FILE);
        if !path.exists() {
            return Ok(None);
        }
        let invalid = |cause: serde_json::Error| {
            let error = Error::new(format!("these are not the results of a run: {cause}"));
            error.in_file(&path)
        };
        let fields: Map<String, Value> =
            serde_json::from_str(&files::read_source(&path)?.text).map_err(invalid)?;
        if fields.contains_key("cells") {
            return Ok(None);
        }
        #[derive(Deserialize)]
        struct Required {
            settings: Settings,
            #[serde(rename = "results")]
            _results: Vec<Map<String, Value>>,
        }
        let Required { settings, .. } = Required::deserialize(&fields).map_err(invalid)?;
        Ok(Some(Self { settings, fields }))
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        let object = Value::Object(self.fields.clone());
        files::write(&folder.join(RESULTS_FILE), |out| {
            Ok(writeln!(out, "{object:#}")?)
        })
    }

    /// A field that is a number, such as `learned_states`.
    pub fn number(&self, field: &str) -> Option<f64> {
        number_of(self.fields.get(field)?)
    }

    /// For each property, its number in a column such as `learned` or `kl_error`.
    pub fn column(&self, column: &str) -> Vec<Option<f64>> {
        self.results()
            .map(|row| number_of(row.get(column)?))
            .collect()
    }

    /// The row of each property.
    pub fn rows(&self) -> impl Iterator<Item = Vec<(String, Cell)>> {
        self.results().map(|row| {
            let text = |name: &str| (name.to_owned(), cell_of(&row[name]));
            let value = |name: &str| {
                let cell = match &row[name] {
                    spelt @ Value::String(_) => number_of(spelt).into(),
                    other => cell_of(other),
                };
                (name.to_owned(), cell)
            };
            std::iter::once(text("property"))
                .chain(VALUE_COLUMNS.map(value))
                .chain(["name", "error"].map(text))
                .collect()
        })
    }

    /// The messages of the properties that failed.
    pub fn errors(&self) -> impl Iterator<Item = &str> {
        self.results().filter_map(|row| row["error"].as_str())
    }

    /// The remarks of its summary.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.list("notes").filter_map(Value::as_str)
    }

    fn results(&self) -> impl Iterator<Item = &Value> {
        self.list("results")
    }

    fn list(&self, field: &'static str) -> impl Iterator<Item = &Value> {
        let items = self.fields.get(field).and_then(Value::as_array);
        items.into_iter().flatten()
    }
}

/// JSON has no infinity, so that is the text `"inf"`.
fn number_of(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

/// The inverse of [`Cell::to_json`], but all text stays text.
pub(super) fn cell_of(value: &Value) -> Cell {
    match value {
        Value::Bool(truth) => Cell::Bool(*truth),
        Value::String(text) => text.as_str().into(),
        Value::Number(number) => number
            .as_u64()
            .map_or_else(|| number.as_f64().into(), Cell::Count),
        Value::Array(ends) => match ends.iter().map(number_of).collect::<Vec<_>>()[..] {
            [Some(low), Some(high)] => Cell::Range(low, high),
            _ => Cell::Empty,
        },
        Value::Null | Value::Object(_) => Cell::Empty,
    }
}
