//! Logs with one event a row or element: tables, JSON Lines and XES.

mod assemble;
mod clock;
mod columns;
mod date;
mod date_text;
mod header;
mod json;
mod lifecycle;
mod table;
mod xes;

pub(super) use header::{Header, demand_header, find_header};
pub(super) use json::read as read_json_lines;
pub(super) use table::read as read_table;
pub(super) use xes::read as read_xes;

use super::reading::Place;
use super::symbols::{Interner, Symbols, same};
use super::{Lifecycle, ReadOptions, Separator, SharedCases};
use crate::diagnostic::{Error, Result};
use crate::ids::{InputId, ModelKind, OutputId};
use clock::Clock;
use columns::{ROLES, Role};

/// Events are numbered in 32 bits.
const MOST_EVENTS: usize = u32::MAX as usize;

/// What one event says in each [`Role`]. What it does not say is empty.
type Cells<'a> = [&'a [u8]; ROLES.len()];

/// Something that only some logs say of an event. It takes no memory in the others.
#[derive(Default)]
struct Optional(Vec<u32>);

impl Optional {
    const NONE: u32 = u32::MAX;

    fn set(&mut self, event: usize, value: u32) {
        self.0.resize(event, Self::NONE);
        self.0.push(value);
    }

    fn get(&self, event: u32) -> Option<u32> {
        self.0
            .get(event as usize)
            .copied()
            .filter(|&value| value != Self::NONE)
    }
}

/// The events of all files, in the order read.
pub(super) struct Events<'a> {
    options: &'a ReadOptions,
    /// The name of each file, with the number of events before it.
    files: Vec<(String, usize)>,
    case_names: Interner,
    /// Where each case first appears.
    places: Vec<Place>,
    /// Whether any file tells cases apart.
    has_cases: bool,
    activity_names: Symbols<OutputId>,
    input_names: Symbols<InputId>,
    stage_names: Symbols<OutputId>,
    cases: Vec<u32>,
    activities: Vec<OutputId>,
    inputs: Optional,
    stages: Optional,
    clock: Clock,
    /// The first row of a table whose time is empty.
    untimed: Option<Place>,
}

impl<'a> Events<'a> {
    pub fn new(options: &'a ReadOptions) -> Result<Self> {
        if let (Some(_), Some(kind @ (ModelKind::Dtmc | ModelKind::Ctmc))) =
            (&options.input, options.kind)
        {
            return Err(Error::new(format!(
                "--input makes an mdp, but the kind is {kind}"
            )));
        }
        Ok(Self {
            options,
            files: Vec::new(),
            case_names: Interner::default(),
            places: Vec::new(),
            has_cases: false,
            activity_names: Symbols::default(),
            input_names: Symbols::default(),
            stage_names: Symbols::default(),
            cases: Vec::new(),
            activities: Vec::new(),
            inputs: Optional::default(),
            stages: Optional::default(),
            clock: Clock::new(options.date_order),
            untimed: None,
        })
    }

    /// Grows with each event and each case.
    pub fn len(&self) -> usize {
        self.cases.len() + self.places.len()
    }

    pub fn begin_file(&mut self, name: &str) {
        self.files.push((name.to_owned(), self.cases.len()));
        if self.options.shared_cases == Some(SharedCases::Apart) {
            self.case_names.forget();
        }
    }

    fn place(&self, line: u64, case: u32) -> Place {
        Place {
            line,
            file: self.files.len() as u32 - 1,
            case: Some(case),
        }
    }

    fn error_at(&self, place: Place, error: Error) -> Error {
        error.on_line(&self.files[place.file as usize].0, place.line)
    }

    /// Adds a case that no other event or file can refer to.
    fn add_case(&mut self, name: &[u8], line: u64) -> u32 {
        let case = self.case_names.push(name);
        self.places.push(self.place(line, case));
        case
    }

    /// Adds the event of a row. If its table has no column of cases, the table is one case.
    #[inline]
    fn add_row(
        &mut self,
        cells: &Cells<'_>,
        present: &[bool; ROLES.len()],
        line: u64,
        separator: Separator,
    ) -> Result<()> {
        let name = cells[Role::Case as usize];
        let file_start = self.files.last().map_or(0, |file| file.1);
        let previous = self.cases[file_start..].last().copied();
        let case = if !present[Role::Case as usize] {
            previous.unwrap_or_else(|| self.add_case(name, line))
        } else if name.is_empty() {
            return Err(Error::new("the event has no case"));
        } else {
            self.has_cases = true;
            let goes_on = previous.filter(|&case| same(self.case_names.get(case), name));
            goes_on.unwrap_or_else(|| self.case_names.intern_mostly_ascending(name))
        };
        if case as usize == self.places.len() {
            self.places.push(self.place(line, case));
        }
        if present[Role::Time as usize] && cells[Role::Time as usize].is_empty() {
            self.untimed = self.untimed.or(Some(self.place(line, case)));
        }
        self.add(case, cells, line, separator)
    }

    #[inline]
    fn add(&mut self, case: u32, cells: &Cells<'_>, line: u64, separator: Separator) -> Result<()> {
        let [_, activity, time, date, input, stage] = *cells;
        let event = self.cases.len();
        if event == MOST_EVENTS {
            return Err(Error::new(format!(
                "the log is over the limit of {MOST_EVENTS} events"
            )));
        }
        if activity.is_empty() {
            return Err(Error::new("the event has no activity"));
        }
        self.activities.push(self.activity_names.intern(activity)?);
        self.cases.push(case);
        if !time.is_empty() {
            let place = self.place(line, case);
            self.clock.add(event, date, time, separator, place)?;
        }
        if !input.is_empty() {
            self.inputs.set(event, self.input_names.intern(input)?.0);
        }
        if !stage.is_empty() && self.options.lifecycle != Lifecycle::Ignore {
            self.stages.set(event, self.stage_names.intern(stage)?.0);
        }
        Ok(())
    }
}
