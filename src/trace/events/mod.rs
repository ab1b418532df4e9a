//! Logs with one event a row or element: tables, JSON Lines and XES.

mod assemble;
mod cases;
mod checks;
mod clock;
mod columns;
mod date;
mod date_text;
mod durations;
mod groups;
mod header;
mod inputs;
mod json;
mod json_keys;
mod json_stream;
mod lifecycle;
mod table;
mod times;
mod xes;

pub(super) use header::{Header, demand_header, find_header};
pub(super) use json::read as read_json_lines;
pub(super) use table::read as read_table;
pub(super) use xes::read as read_xes;

use super::reading::{Place, quoted};
use super::symbols::Symbols;
use super::{Lifecycle, ReadOptions, Separator, SharedCases};
use crate::diagnostic::{Error, Result};
use crate::ids::{InputId, ModelKind, OutputId};
use cases::CaseColumn;
use clock::Clock;
use columns::{Columns, ROLES, Role};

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
    cases: CaseColumn,
    /// The first line of the file being read, if that is a table with no column of cases.
    lone_case: Option<u64>,
    /// Whether any file tells cases apart.
    has_cases: bool,
    /// Whether the table being read has a column for each role.
    has_column: [bool; ROLES.len()],
    /// The name of a column of times that could as well hold durations.
    doubtful_time: Option<String>,
    activity_names: Symbols<OutputId>,
    input_names: Symbols<InputId>,
    stage_names: Symbols<OutputId>,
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
            cases: CaseColumn::default(),
            lone_case: None,
            has_cases: false,
            has_column: [false; ROLES.len()],
            doubtful_time: None,
            activity_names: Symbols::default(),
            input_names: Symbols::default(),
            stage_names: Symbols::default(),
            activities: Vec::new(),
            inputs: Optional::default(),
            stages: Optional::default(),
            clock: Clock::new(options.date_order),
            untimed: None,
        })
    }

    /// Grows with each event and each case.
    pub fn len(&self) -> usize {
        self.activities.len() + self.cases.places.len()
    }

    pub fn begin_file(&mut self, name: &str) {
        self.cases.file = self.files.len() as u32;
        self.files.push((name.to_owned(), self.activities.len()));
        if self.options.shared_cases == Some(SharedCases::Apart) {
            self.cases.forget();
        }
    }

    pub fn end_file(&mut self) {
        self.cases.settle(self.activities.len());
        if let Some(line) = self.lone_case.take() {
            self.end_case(b"", line);
        }
    }

    /// Says which columns the next rows have.
    fn use_columns(&mut self, columns: &Columns) {
        self.has_column = columns.positions.map(|position| position.is_some());
        self.doubtful_time = self.doubtful_time.take().or(columns.doubtful_time.clone());
    }

    /// Makes a case of the events that have none yet.
    fn end_case(&mut self, name: &[u8], line: u64) {
        self.cases.add_case(name, self.activities.len(), line);
    }

    fn place(&self, line: u64) -> Place {
        Place {
            line,
            file: self.cases.file,
            case: None,
        }
    }

    fn error_at(&self, place: Place, error: Error) -> Error {
        error.on_line(&self.files[place.file as usize].0, place.line)
    }

    fn error_in_case(&self, case: usize, fault: &str) -> Error {
        let name = quoted(self.cases.names.get(case as u32));
        self.error_at(
            self.cases.places[case],
            Error::new(format!("the case {name}, which begins here, {fault}")),
        )
    }

    /// Adds the event of a row. If its table has no column of cases, the table is one case.
    #[inline(always)]
    fn add_row(&mut self, cells: &Cells<'_>, line: u64, separator: Separator) -> Result<()> {
        let name = cells[Role::Case as usize];
        if !self.has_column[Role::Case as usize] {
            self.lone_case.get_or_insert(line);
        } else if name.is_empty() {
            return Err(Error::new("the event has no case"));
        } else {
            self.has_cases = true;
            self.cases.add_event(name, self.activities.len(), line);
        }
        if self.has_column[Role::Time as usize] && cells[Role::Time as usize].is_empty() {
            self.untimed = self.untimed.or(Some(self.place(line)));
        }
        self.add(cells, line, separator)
    }

    /// Adds all of an event but its case.
    #[inline(always)]
    fn add(&mut self, cells: &Cells<'_>, line: u64, separator: Separator) -> Result<()> {
        let [_, activity, time, date, input, stage] = *cells;
        let event = self.activities.len();
        if event == MOST_EVENTS {
            return Err(Error::new(format!(
                "the log is over the limit of {MOST_EVENTS} events"
            )));
        }
        if activity.is_empty() {
            return Err(Error::new("the event has no activity"));
        }
        self.activities.push(self.activity_names.intern(activity)?);
        if !time.is_empty() {
            let place = self.place(line);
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
