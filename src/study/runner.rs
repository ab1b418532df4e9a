//! Computing the cells that are not finished yet.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use serde_json::{Map, Value};

use super::{Common, Point, RESULTS_FILE, Record, Settings, Study};
use crate::diagnostic::{Error, Result};
use crate::progress::Progress;
use crate::semantics::Constants;

/// One cell to compute.
pub struct Job {
    /// Its size, method and seed.
    pub point: Point,
    /// All its settings.
    pub settings: Settings,
    /// Its own folder, if the study has one.
    pub folder: Option<PathBuf>,
}

impl Job {
    /// The cell of one true model at one point.
    pub fn new(
        common: &Common,
        constants: &Constants,
        point: Point,
        folder: Option<PathBuf>,
    ) -> Self {
        Self {
            settings: Settings::new(common, constants, &point),
            point,
            folder,
        }
    }

    /// The cell in its folder, if that is finished and has these very settings.
    pub fn finished(&self) -> Option<Record> {
        let record = Record::read(self.folder.as_ref()?).ok()??;
        (record.settings == self.settings).then_some(record)
    }

    /// Call this before writing to its folder: earlier results must not vouch for new files.
    pub fn mark_unfinished(&self) -> Result<()> {
        let marker = self.folder.as_ref().map(|it| it.join(RESULTS_FILE));
        match marker.filter(|marker| marker.is_file()) {
            Some(marker) => fs::remove_file(&marker).map_err(|it| Error::from(it).in_file(&marker)),
            None => Ok(()),
        }
    }

    /// Makes the record of these fields, and writes it to the folder.
    pub fn finish(&self, fields: Map<String, Value>) -> Result<Record> {
        let record = Record::new(self.settings.clone(), fields);
        if let Some(folder) = &self.folder {
            record.write(folder)?;
        }
        Ok(record)
    }
}

/// A study in the making.
pub struct Runner<'a> {
    common: Common,
    folder: Option<&'a Path>,
    study: Study,
}

impl<'a> Runner<'a> {
    /// Cells go to `cells/` in the folder, if there is one.
    pub fn new(common: Common, folder: Option<&'a Path>) -> Self {
        Self {
            common,
            folder,
            study: Study::default(),
        }
    }

    /// Adds the cells of one true model, one a thread at a time. What `prepare` makes is shared by
    /// them, and is not made if all are finished.
    pub fn run<Shared: Sync>(
        &mut self,
        constants: &Constants,
        points: &[Point],
        progress: &dyn Progress,
        prepare: impl FnOnce() -> Result<Shared>,
        measure: impl Fn(&Shared, &Job) -> Result<Map<String, Value>> + Sync,
    ) -> Result<()> {
        let job = |&point: &Point| {
            let mut job = Job::new(&self.common, constants, point, None);
            let name = job.settings.folder_name();
            job.folder = self.folder.map(|folder| folder.join("cells").join(name));
            job
        };
        let jobs = points
            .iter()
            .map(job)
            .unique_by(|job| job.settings.folder_name())
            .collect_vec();
        let mut records = jobs.iter().map(Job::finished).collect_vec();
        let pending = records.iter().positions(Option::is_none).collect_vec();
        self.study.reused += jobs.len() - pending.len();
        if !pending.is_empty() {
            let shared = prepare()?;
            let stage = format!("cells {constants}");
            progress.stage(stage.trim_end(), Some(pending.len() as u64));
            let computed = in_turn(&pending, |&index| {
                let job = &jobs[index];
                let record = measure(&shared, job).and_then(|fields| job.finish(fields));
                progress.advance(1);
                record.map_err(|it| it.append(format!(" (cell {})", job.settings.folder_name())))
            })?;
            for (index, record) in pending.into_iter().zip(computed) {
                records[index] = Some(record);
            }
        }
        self.study.records.extend(records.into_iter().flatten());
        Ok(())
    }

    /// All cells, in the order in which they were asked for.
    pub fn finish(self) -> Study {
        self.study
    }
}

/// Maps in parallel, and starts nothing after an error.
///
/// With a parallel iterator, a thread that waits inside one cell would start on another, and the
/// samples in memory would have no bound.
fn in_turn<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let done = rayon::broadcast(|_| {
        let take = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let result = work(items.get(index)?);
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
            Some((index, result))
        };
        std::iter::from_fn(take).collect_vec()
    });
    let in_order = done.into_iter().flatten().sorted_by_key(|it| it.0);
    in_order.map(|(_, result)| result).collect()
}
