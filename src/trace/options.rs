//! What a user can say about files of traces. The command line takes these as they are.

use std::fmt;

use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::ids::ModelKind;

/// How to read traces. The defaults leave everything to the content of the files.
#[derive(Args, Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// Kind of model that the traces come from, where they do not say [default: dtmc]
    #[arg(long, help_heading = HEADING, ignore_case = true)]
    pub kind: Option<ModelKind>,

    /// Whether the end of a trace is an event
    #[arg(long, help_heading = HEADING, value_enum, default_value_t)]
    pub ends: Ends,

    /// Format of the traces [default: by content and extension]
    #[arg(long, help_heading = HEADING, value_name = "FORMAT")]
    pub trace_format: Option<Format>,

    /// What separates symbols or columns [default: by content]
    #[arg(long, help_heading = HEADING)]
    pub separator: Option<Separator>,

    /// Column that names the case, by name or number; `none` makes a table one trace
    #[arg(long, help_heading = EVENTS_HEADING, value_name = "COLUMN")]
    pub case: Option<String>,

    /// Column that holds the symbol, by name or number
    #[arg(long, help_heading = EVENTS_HEADING, value_name = "COLUMN")]
    pub activity: Option<String>,

    /// Column of time stamps, by name or number; `none` keeps the order of the file
    #[arg(long, help_heading = EVENTS_HEADING, value_name = "COLUMN")]
    pub time: Option<String>,

    /// Column of the input that led to each event, which makes the model an MDP
    #[arg(long, help_heading = EVENTS_HEADING, value_name = "COLUMN")]
    pub input: Option<String>,

    /// How to read dates such as 03/04/2020 [default: as the other dates show]
    #[arg(long, help_heading = EVENTS_HEADING, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,

    /// Unit of time of a CTMC that is learned from dates
    #[arg(long, help_heading = EVENTS_HEADING, value_name = "UNIT", value_enum, default_value_t)]
    pub time_unit: TimeUnit,

    /// Which events to take where activities both start and complete
    #[arg(long, help_heading = EVENTS_HEADING, value_name = "EVENTS", value_enum, default_value_t)]
    pub lifecycle: Lifecycle,

    /// What a case name in several tables means [default: one case, if it goes on in time]
    #[arg(long, help_heading = EVENTS_HEADING, value_name = "HOW")]
    pub shared_cases: Option<SharedCases>,

    /// Whether what looks like an MDP is one, as a property with `Pmax` or a `.nm` file suggests.
    #[arg(skip)]
    pub expects_choices: bool,

    /// Whether a line that looks like a title is a trace all the same, as an anomaly may be.
    #[arg(skip)]
    pub keeps_odd_lines: bool,
}

impl ReadOptions {
    pub(super) fn wants_inputs(&self) -> bool {
        self.kind
            .map_or(self.expects_choices, |kind| kind == ModelKind::Mdp)
    }
}

const HEADING: &str = "Reading traces";
const EVENTS_HEADING: &str = "Reading event tables and XES";

/// How to write traces.
#[derive(Args, Clone, Copy, Debug, Default, PartialEq)]
pub struct WriteOptions {
    /// Format of the traces [default: by extension, or else lines]
    #[arg(long, value_name = "FORMAT")]
    pub trace_format: Option<Format>,

    /// What separates symbols or columns [default: comma, or what the format prescribes]
    #[arg(long)]
    pub separator: Option<Separator>,
}

/// Whether the end of a trace is an event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Ends {
    /// Final for case logs; for lines, whichever explains the ends better
    #[default]
    Auto,
    /// The end is an event, and leads to an absorbing state labelled `end`
    Final,
    /// Recording merely stopped
    Cut,
}

/// The formats of traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// One trace a line: out,out or out,in,out or out,delay,out
    Lines,
    /// One trace of an MDP a line: out,in/out,in/out
    Pairs,
    /// One trace of a stochastic Mealy machine a line: in,out,in,out
    Mealy,
    /// A header, then `type length symbols...`, as FlexFringe reads
    Abbadingo,
    /// A header, then `length symbols...`
    Pautomac,
    /// An event table: one event a row
    Csv,
    /// An event table with tabs
    Tsv,
    /// One event a line, as a JSON object
    Jsonl,
    /// The XML format of process mining
    Xes,
    /// What PRISM's -simpath writes
    PrismPath,
}

impl Format {
    /// The format that an extension stands for. Any other stands for lines.
    pub(super) fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "abbadingo" | "abd" | "dat" => Self::Abbadingo,
            "pautomac" => Self::Pautomac,
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "jsonl" | "ndjson" | "json" => Self::Jsonl,
            "xes" | "xml" => Self::Xes,
            _ => return None,
        })
    }
}

/// What stands between two symbols or columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[repr(u8)]
pub enum Separator {
    /// `,`
    #[value(alias = ",")]
    Comma = b',',
    /// `;`
    #[value(alias = ";")]
    Semicolon = b';',
    /// A tab
    Tab = b'\t',
    /// `|`
    #[value(alias = "|")]
    Pipe = b'|',
    /// Spaces
    Space = b' ',
}

/// The order of the numbers in a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum DateOrder {
    /// Day, month, year
    #[value(alias = "day-first")]
    Dmy,
    /// Month, day, year
    #[value(alias = "month-first")]
    Mdy,
    /// Year, month, day
    Ymd,
}

/// The unit in which delays between dates are measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[allow(missing_docs)]
pub enum TimeUnit {
    #[value(alias = "ms")]
    Milliseconds,
    #[default]
    #[value(alias = "s")]
    Seconds,
    #[value(alias = "min")]
    Minutes,
    #[value(alias = "h")]
    Hours,
    #[value(alias = "d")]
    Days,
}

impl TimeUnit {
    pub(super) fn seconds(self) -> f64 {
        match self {
            Self::Milliseconds => 1e-3,
            Self::Seconds => 1.0,
            Self::Minutes => 60.0,
            Self::Hours => 3_600.0,
            Self::Days => 86_400.0,
        }
    }
}

/// Which events to take from a log that records the stages of each activity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Lifecycle {
    /// One for each run of an activity: its completion, or its start if it never completed
    #[default]
    Once,
    /// Only the completions
    Complete,
    /// Only the starts
    Start,
    /// All, as symbols such as `Pay+start`
    All,
    /// All, under the name of the activity
    Ignore,
}

/// What it means when several tables have a case of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum SharedCases {
    /// They are parts of one case
    Join,
    /// They are different cases
    Apart,
}

macro_rules! display_as_on_the_command_line {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
            }
        }
    )*};
}

display_as_on_the_command_line!(Format, Separator, DateOrder, TimeUnit, Lifecycle);
