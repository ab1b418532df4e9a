//! Many records as one: the tidy table, and means over seeds.

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use super::record::cell_of;
use super::{Record, Settings, Spread};
use crate::diagnostic::{Error, Result};
use crate::report::{Cell, Table};

/// The fields of a record that are averaged over seeds.
const MEASURES: [&str; 4] = [
    "mean_abs_error",
    "mean_kl_error",
    "infinite_kl_errors",
    "learned_states",
];

/// Finished cells.
#[derive(Debug, Default)]
pub struct Study {
    /// One for each cell.
    pub records: Vec<Record>,
    /// How many of them were found finished, and not computed again.
    pub reused: usize,
}

impl Study {
    /// The cells in these folders and below them. Each folder must hold at least one. Also gives
    /// the folders below them whose cell was begun and not finished.
    pub fn gather(folders: &[PathBuf]) -> Result<(Self, Vec<PathBuf>)> {
        let (mut records, mut unfinished) = (Vec::new(), Vec::new());
        for folder in folders {
            let before = records.len();
            let mut pending = vec![folder.clone()];
            while let Some(folder) = pending.pop() {
                match Record::read(&folder)? {
                    Some(record) => records.push(record),
                    None if folder.join("learned.dot").exists() => unfinished.push(folder),
                    None => pending.extend(subfolders(&folder)?),
                }
            }
            if records.len() == before {
                let error = Error::new("there is no finished run here").in_file(folder);
                return Err(error.help("`tracemark run --out DIR` writes results.json last"));
            }
        }
        let order = |record: &Record| {
            let it = &record.settings;
            let constants = it.constants.values().map(Value::as_f64).collect_vec();
            let model = it.common.model.clone();
            (
                model,
                constants,
                it.symbols,
                it.traces,
                it.method.clone(),
                it.seed,
            )
        };
        records.sort_by(|a, b| order(a).partial_cmp(&order(b)).expect("JSON has no NaN"));
        let distinct = records.into_iter().unique_by(|it| key(&it.settings, &[]));
        let study = Self {
            records: distinct.collect(),
            reused: 0,
        };
        Ok((study, unfinished))
    }

    /// One row for each property of each cell, with all its settings.
    pub fn table(&self) -> Table {
        self.table_without(&[])
    }

    /// As [`Self::table`], for people: without the settings that all cells share.
    pub fn brief_table(&self) -> Table {
        let mut hidden = self.shared().into_keys().collect_vec();
        hidden.push("states".to_owned());
        self.table_without(&hidden)
    }

    fn table_without(&self, hidden: &[String]) -> Table {
        let mut table = Table::default();
        for record in &self.records {
            let mut leading = record.settings.columns();
            for size in ["states", "learned_states"] {
                leading.extend(record.fields.get(size).map(|it| (size.into(), cell_of(it))));
            }
            leading.retain(|(name, _)| !hidden.contains(name));
            for row in record.rows() {
                table.push(leading.iter().cloned().chain(row));
            }
        }
        table.without_empty_columns()
    }

    /// For each group of cells that differ only in their seed, and each measure: its spread.
    pub fn summary(&self) -> Table {
        let shared = self.shared();
        let (groups, mut table) = (self.groups(), Table::default());
        for (measure, group) in MEASURES.into_iter().cartesian_product(&groups) {
            let spread = Spread::of(group, measure);
            if spread.count == 0 {
                continue;
            }
            let mut row = vec![("measure".to_owned(), measure.into())];
            row.extend(group[0].settings.columns());
            row.retain(|(name, _)| name != "seed" && !shared.contains_key(name));
            let figures = [
                ("seeds", spread.count.into()),
                ("mean", spread.mean.into()),
                (
                    "deviation",
                    (spread.count > 1).then_some(spread.deviation).into(),
                ),
                ("least", spread.least.into()),
                ("most", spread.most.into()),
            ];
            row.extend(figures.map(|(name, cell)| (name.to_owned(), cell)));
            table.push(row);
        }
        table.without_empty_columns()
    }

    /// Each cell's record without its rows.
    pub fn cells(&self) -> Vec<Value> {
        let without_rows = |record: &Record| {
            let fields = record.fields.iter().filter(|(name, _)| *name != "results");
            fields
                .map(|(name, it)| (name.clone(), it.clone()))
                .collect()
        };
        self.records.iter().map(without_rows).collect()
    }

    /// The settings that have one value throughout.
    pub fn shared(&self) -> IndexMap<String, Cell> {
        let mut columns = self.records.iter().map(|it| it.settings.columns());
        let mut shared = columns.next().unwrap_or_default();
        columns.for_each(|other| shared.retain(|column| other.contains(column)));
        shared.into_iter().collect()
    }

    /// The cells, grouped so that only the seed varies within a group.
    pub(super) fn groups(&self) -> Vec<Vec<&Record>> {
        let mut groups: IndexMap<String, Vec<&Record>> = IndexMap::new();
        for record in &self.records {
            let key = key(&record.settings, &["seed"]);
            groups.entry(key).or_default().push(record);
        }
        groups.into_values().collect()
    }
}

/// Equal for settings that differ only in the `ignored` columns.
fn key(settings: &Settings, ignored: &[&str]) -> String {
    let mut columns = settings.columns();
    columns.retain(|(name, _)| !ignored.contains(&name.as_str()));
    columns.sort_by(|a, b| a.0.cmp(&b.0));
    format!("{columns:?}")
}

/// In reverse order of name. Links are not followed, as they may lead in a circle.
fn subfolders(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || {
        let mut found = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            found.extend(entry.file_type()?.is_dir().then(|| entry.path()));
        }
        found.sort_by(|a, b| b.cmp(a));
        Ok(found)
    };
    list().map_err(|error: Error| error.in_file(folder))
}
