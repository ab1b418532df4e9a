//! What would make the cases of a log wrong or ambiguous, though each of its rows can be read.

use itertools::Itertools;

use super::Events;
use super::groups::Cases;
use crate::diagnostic::{Error, Result, counted};
use crate::trace::sample::Sample;

/// Whether a spreadsheet has rounded a long number to something like `1.23457E+15`.
fn is_rounded(name: &[u8]) -> bool {
    matches!(name, [b'1'..=b'9', b'.' | b',', digits @ .., b'E', b'+', b'1'..=b'9', b'0'..=b'9']
        if digits.len() <= 5 && digits.iter().all(u8::is_ascii_digit))
}

impl Events<'_> {
    pub(super) fn check_cases(&self, cases: &Cases, sample: &mut Sample) -> Result<()> {
        const FEWEST_CASES: usize = 5;
        let count = self.cases.places.len();
        if let Some(case) = (0..count).find(|&case| is_rounded(self.cases.names.get(case as u32)))
            && self.options.case.is_none()
        {
            return Err(self
                .error_in_case(
                    case,
                    "has lost digits in a spreadsheet, so cases may have merged",
                )
                .help("export that column as text, or name it with --case to go on"));
        }
        if count > 1 && cases.iter().all(|events| events.len() == 1) {
            let fault = "every case has a single event";
            if self.is_case_doubtful && count >= FEWEST_CASES {
                let error = Error::new(format!(
                    "{fault}, so the column of cases seems to number the rows"
                ));
                return Err(self.error_at(
                    self.cases.places[0],
                    error.help("name the right column with --case"),
                ));
            }
            sample.note(format!(
                "{fault}; if the column of cases is wrong, name it with --case"
            ));
        }
        Ok(())
    }

    /// A name in several files is one case if each part follows the one before in time.
    pub(super) fn check_shared_cases(&self, cases: &Cases, sample: &mut Sample) -> Result<()> {
        if self.files.len() == 1 || self.options.shared_cases.is_some() {
            return Ok(());
        }
        let file_of = |event: u32| self.files.partition_point(|file| file.1 <= event as usize) - 1;
        let mut shared = 0;
        for (case, events) in cases.iter().enumerate() {
            let (Some(first), Some(last)) = (events.first(), events.last()) else {
                continue;
            };
            if file_of(*first) == file_of(*last) {
                continue;
            }
            let parts = events.chunk_by(|&a, &b| file_of(a) == file_of(b));
            if !self.follow_in_time(parts) {
                let fault = format!("is also in {}", self.files[file_of(*last)].0);
                return Err(self.error_in_case(case, &fault).help(
                    "say --shared-cases join if those are parts of one case, or --shared-cases apart",
                ));
            }
            shared += 1;
        }
        if shared > 0 {
            let shared = counted(shared, "case");
            sample.note(format!(
                "joined {shared} across files; --shared-cases apart keeps the parts separate"
            ));
        }
        Ok(())
    }

    /// Whether the parts have times, and in some order each ends before the next begins.
    fn follow_in_time<'e>(&self, parts: impl Iterator<Item = &'e [u32]>) -> bool {
        let span = |part: &[u32]| {
            let stamps = part.iter().map(|&event| Some(self.clock.get(event)?.key()));
            let (first, last) = stamps.minmax().into_option()?;
            first.zip(last)
        };
        parts
            .map(span)
            .collect::<Option<Vec<_>>>()
            .is_some_and(|mut spans| {
                spans.sort_unstable();
                spans.array_windows().all(|[a, b]| a != b && a.1 <= b.0)
            })
    }
}
