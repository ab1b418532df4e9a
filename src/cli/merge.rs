//! `tracemark merge`

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;

use super::results::{Format, Results};
use super::{outputs, values};
use crate::diagnostic::{Error, Result};
use crate::files;
use crate::study::{RESULTS_FILE, Record, Study};

/// How many of the cells' notes a study repeats.
const SHOWN_NOTES: usize = 3;

/// Merge the folders of separate runs into one table, learning curves and a report
#[derive(Args)]
#[command(after_help = "\
Examples:
  tracemark merge cells/* --out study
  tracemark merge cells --format csv")]
pub(super) struct Arguments {
    /// Folders that `run --out` wrote, or folders that hold such folders
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// A folder for the results, the curves and a report
    #[arg(long, value_name = "DIR", value_parser = values::folder)]
    out: Option<PathBuf>,
}

impl Arguments {
    pub(super) fn execute(&self, format: Format) -> Result<Results> {
        protect_cell(self.out.as_deref())?;
        let (study, unfinished) = Study::gather(&self.folders)?;
        let mut results = Results::default();
        for folder in unfinished {
            results.note(format!("{} is unfinished, and left out", folder.display()));
        }
        present(&study, self.out.as_deref(), format, results)
    }
}

/// Fails if the files of a study would replace the results of a single run.
pub(super) fn protect_cell(out: Option<&Path>) -> Result<()> {
    match out {
        Some(folder) if Record::read(folder).is_ok_and(|cell| cell.is_some()) => {
            let error = Error::new("this folder holds a single run, so it is not written over");
            Err(error.in_file(folder).help("give the study another --out"))
        }
        _ => Ok(()),
    }
}

/// Adds a whole study to `results`, and writes its files to `out`.
pub(super) fn present(
    study: &Study,
    out: Option<&Path>,
    format: Format,
    mut results: Results,
) -> Result<Results> {
    results.cells(study);
    results.field("cells", study.cells());
    let summary = study.summary();
    let mut text = Vec::new();
    summary.write_text(&mut text)?;
    results.fact("over seeds", String::from_utf8_lossy(&text));
    results.field("summary", summary.to_json());
    let notes = study
        .records
        .iter()
        .flat_map(Record::notes)
        .unique()
        .collect_vec();
    notes
        .iter()
        .take(SHOWN_NOTES)
        .for_each(|note| results.note(note));
    if notes.len() > SHOWN_NOTES {
        results.note("`cells` in the JSON has the other notes");
    }
    for message in study.records.iter().flat_map(Record::errors) {
        results.fail(Error::new(message));
    }
    results.table = study.table();
    if let Some(folder) = out {
        study.dossier().write(folder)?;
        files::write(&folder.join(RESULTS_FILE), |out| {
            results.write(Format::Json, out)
        })?;
        outputs::mention(&[folder.to_owned()], &mut results);
    }
    if format == Format::Table {
        results.table = study.brief_table();
    }
    Ok(results)
}

impl Results {
    /// Records how many cells a study has, and how many of them were finished before.
    pub(super) fn cells(&mut self, study: &Study) {
        let (all, reused) = (study.records.len(), study.reused);
        match reused {
            0 => self.fact("cells", all),
            _ => self.fact(
                "cells",
                format!("{all}, of which {reused} finished earlier"),
            ),
        }
        self.field("reused_cells", reused);
    }
}
