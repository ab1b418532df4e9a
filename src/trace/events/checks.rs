//! What would make the cases of a log wrong or ambiguous, though each of its rows can be read.

use itertools::Itertools;

use super::Events;
use super::columns::Role;
use super::groups::Cases;
use crate::diagnostic::{Result, counted};
use crate::trace::sample::Sample;

const TOTALS: [&[u8]; 5] = [b"total", b"total:", b"totals", b"grand total", b"sum"];

/// Whether a spreadsheet has rounded a long number to something like `1.23457E+15`.
fn is_rounded(name: &[u8]) -> bool {
    matches!(name, [b'1'..=b'9', b'.' | b',', digits @ .., b'E', b'+', b'1'..=b'9', b'0'..=b'9']
        if digits.len() <= 5 && digits.iter().all(u8::is_ascii_digit))
}

impl Events<'_> {
    /// Refuses a column of cases that we guessed and that seems wrong.
    pub(super) fn check_cases(&self, cases: &Cases) -> Result<()> {
        const FEWEST_CASES: usize = 5;
        if self.options.case.is_some() || !self.has_column[Role::Case as usize] {
            return Ok(());
        }
        let refuse = |case, fault, remedy| {
            let help = format!("{remedy}, or name this column with --case to go on");
            Err(self.error_in_case(case, fault).help(help))
        };
        let (names, last) = (&self.cases.names, self.cases.places.len() - 1);
        let is_single = |events: &[u32]| events.len() == 1;
        let is_total = |name: &[u8]| TOTALS.iter().any(|word| name.eq_ignore_ascii_case(word));
        if let Some(case) = names.iter().position(is_rounded) {
            let fault = "has lost digits in a spreadsheet, so cases may have merged";
            refuse(case, fault, "export that column as text")
        } else if names.len() >= FEWEST_CASES && cases.iter().all(is_single) {
            let fault = "has a single event, as all others have";
            refuse(
                0,
                fault,
                "give each event a row and name the column that groups them",
            )
        } else if names.last().is_some_and(is_total) && cases.iter().last().is_some_and(is_single) {
            refuse(last, "seems to sum up the table", "remove that row")
        } else {
            Ok(())
        }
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
