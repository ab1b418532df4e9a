//! Which column says what.

use itertools::Itertools;

use super::date;
use super::lifecycle::are_stages;
use crate::diagnostic::{Error, Result};
use crate::ids::ModelKind;
use crate::trace::ReadOptions;
use crate::trace::reading::quoted;

/// What a column can say about an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Case,
    Activity,
    Time,
    /// The day, where the time is only the time of day.
    Date,
    Input,
    Stage,
}

pub(super) const ROLES: [Role; 6] = [
    Role::Case,
    Role::Activity,
    Role::Time,
    Role::Date,
    Role::Input,
    Role::Stage,
];

impl Role {
    /// The usual names, as [`plain`] spells them. An earlier group beats a later one, and two
    /// columns from one group are a question for the user.
    fn usual_names(self) -> &'static [&'static str] {
        match self {
            Self::Case => &[
                "caseconceptname",
                "caseid",
                "case casename casekey casenumber caseno casenr",
                "traceid trace",
                "sessionid session processinstanceid processinstance instanceid requestid reqid \
                 correlationid transactionid runid run episodeid episode sequenceid blockid \
                 jobid orderid ticketid incidentid patientid",
                "userid user customerid id",
            ],
            Self::Activity => &[
                "conceptname",
                "activity",
                "activityname",
                "event eventname",
                "output observation symbol",
                "eventtype eventaction activityid task taskname action operation",
                "state status",
            ],
            Self::Time => &[
                "timetimestamp",
                "completetimestamp completetime endtimestamp endtime",
                "timestamp",
                "datetime eventtime eventtimestamp",
                "time",
                "ts t times timems timeseconds timestampms timestamputc unixtime",
                "starttimestamp starttime",
                "date eventdate",
            ],
            Self::Date => &["date eventdate", "day"],
            Self::Input => &["input", "action"],
            Self::Stage => &[
                "lifecycletransition",
                "lifecycle",
                "transition eventtype type status state phase",
            ],
        }
    }

    /// The group of usual names that `name` is in.
    pub fn rank(self, name: &str) -> Option<usize> {
        let name = plain(name);
        self.usual_names()
            .iter()
            .position(|group| is_among(&name, group))
    }

    pub fn word(self) -> &'static str {
        ["case", "activity", "time", "date", "input", "lifecycle"][self as usize]
    }

    /// What the user said of this role.
    pub fn option(self, options: &ReadOptions) -> Option<&str> {
        match self {
            Self::Case => options.case.as_deref(),
            Self::Activity => options.activity.as_deref(),
            Self::Time => options.time.as_deref(),
            Self::Input => options.input.as_deref(),
            Self::Date | Self::Stage => None,
        }
    }
}

/// Columns of whole numbers that order the events of a log without times.
const COUNTS: &str = "step stepnumber seq seqno sequencenumber eventindex eventnumber";

/// Columns that may say how long an event took as well as when it happened.
const VAGUE_TIMES: &str = "time t times timems timeseconds";

/// The value of an option that says that there is no such column.
pub(super) const NONE: &str = "none";

impl ReadOptions {
    /// Whether the user speaks of columns, and so expects a table.
    pub(in crate::trace) fn names_columns(&self) -> bool {
        ROLES
            .iter()
            .any(|role| role.option(self).is_some_and(|name| name != NONE))
    }
}

fn is_among(name: &str, group: &str) -> bool {
    group.split(' ').contains(&name)
}

/// A name without letter case, spaces or punctuation.
fn plain(name: &str) -> String {
    name.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// The column that the user means by `wanted`, if that is a name.
pub(super) fn named(names: &[String], wanted: &str) -> Option<usize> {
    let loosely = || {
        let wanted = Some(plain(wanted)).filter(|wanted| !wanted.is_empty())?;
        names
            .iter()
            .positions(|name| plain(name) == wanted)
            .exactly_one()
            .ok()
    };
    names
        .iter()
        .position(|name| name == wanted)
        .or_else(loosely)
}

/// The position of the column in each role.
#[derive(Clone, Debug)]
pub(super) struct Columns {
    pub positions: [Option<usize>; ROLES.len()],
    /// The name of the column of times, if it was guessed from one of the [`VAGUE_TIMES`].
    pub doubtful_time: Option<String>,
}

impl Columns {
    /// Chooses among `names`, with a look at the first values of each column.
    pub fn choose(names: &[String], values: &[Vec<String>], options: &ReadOptions) -> Result<Self> {
        let mut chooser = Chooser {
            names,
            values,
            options,
            positions: [None; ROLES.len()],
        };
        for role in ROLES {
            if let Some(wanted) = role.option(options).filter(|&wanted| wanted != NONE) {
                chooser.positions[role as usize] = Some(chooser.asked_for(role, wanted)?);
            }
        }
        for role in ROLES {
            if role.option(options).is_none() {
                chooser.positions[role as usize] = chooser.guess(role)?;
            }
        }
        chooser.finish()
    }

    /// Such as `case "id", activity "event"`.
    pub fn describe(&self, names: &[String]) -> String {
        let describe = |role: &Role| {
            let position = self.positions[*role as usize]?;
            Some(format!("{} {}", role.word(), quoted(&names[position])))
        };
        ROLES.iter().filter_map(describe).join(", ")
    }
}

struct Chooser<'a> {
    names: &'a [String],
    /// The first values of each column that are not empty.
    values: &'a [Vec<String>],
    options: &'a ReadOptions,
    positions: [Option<usize>; ROLES.len()],
}

impl Chooser<'_> {
    /// The columns that have no role yet.
    fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(|&at| !self.positions.contains(&Some(at)))
    }

    fn first_value(&self, at: usize) -> &str {
        let values = self.values.get(at);
        values
            .and_then(|values| values.first())
            .map_or("", |value| value)
    }

    fn has_dates(&self, at: usize) -> bool {
        date::is_evident(self.first_value(at).as_bytes())
    }

    fn asked_for(&self, role: Role, wanted: &str) -> Result<usize> {
        let by_number = wanted
            .parse::<usize>()
            .ok()
            .and_then(|number| number.checked_sub(1));
        named(self.names, wanted)
            .or(by_number.filter(|&at| at < self.names.len()))
            .ok_or_else(|| self.fault(&format!("there is no column {}", quoted(wanted)), role, ""))
    }

    fn guess(&self, role: Role) -> Result<Option<usize>> {
        let mut best = self.by_name(role);
        if best.is_empty() {
            best = self.by_values(role);
        }
        match best[..] {
            [first, second, ..] if !matches!(role, Role::Date | Role::Stage) => {
                let [first, second] = [first, second].map(|at| quoted(&self.names[at]));
                let word = role.word();
                let fault = format!("both {first} and {second} could be the column of the {word}");
                Err(Error::new(fault).help(format!("choose with --{word}")))
            }
            _ => Ok(best.first().copied()),
        }
    }

    /// The first value in the column of times.
    fn first_time(&self) -> &str {
        self.positions[Role::Time as usize].map_or("", |at| self.first_value(at))
    }

    fn has_times_of_day(&self) -> bool {
        date::time_of_day(self.first_time().as_bytes()).is_some()
    }

    /// The free columns with the best of the role's usual names.
    fn by_name(&self, role: Role) -> Vec<usize> {
        let options = self.options;
        // Beside a column `date`, 0900 is a time of day.
        let time = self.first_time();
        let is_compact = (3..=6).contains(&time.len()) && time.parse::<u32>().is_ok();
        let is_wanted = |&(rank, at): &(usize, usize)| match role {
            Role::Input => options.wants_inputs() || (options.kind.is_none() && rank == 0),
            Role::Date => self.has_times_of_day() || (is_compact && self.has_dates(at)),
            Role::Stage => rank < 2 || self.values.get(at).is_some_and(|all| are_stages(all)),
            _ => true,
        };
        let may_be_input = |at: usize| {
            role == Role::Activity
                && options.wants_inputs()
                && Role::Input.rank(&self.names[at]).is_some()
        };
        let ranked = self
            .free()
            .filter_map(|at| Some((role.rank(&self.names[at])?, at)));
        let best = ranked
            .filter(is_wanted)
            .min_set_by_key(|&(rank, at)| (may_be_input(at), rank));
        best.into_iter().map(|(_, at)| at).collect()
    }

    /// The free columns whose values suit the role.
    fn by_values(&self, role: Role) -> Vec<usize> {
        let dated = self.free().filter(|&at| self.has_dates(at)).collect_vec();
        let gives_order = |&at: &usize| {
            let (name, value) = (plain(&self.names[at]), self.first_value(at));
            let is_count = self.options.kind != Some(ModelKind::Ctmc)
                && is_among(&name, COUNTS)
                && value.parse::<u64>().is_ok();
            let speaks_of_time =
                name.contains("time") || name.ends_with("at") || name.ends_with("ed");
            is_count || (speaks_of_time && date::holds_stamp(value))
        };
        match role {
            Role::Time if dated.is_empty() => self.free().filter(gives_order).collect(),
            Role::Time => dated,
            Role::Date if self.has_times_of_day() => dated,
            _ => Vec::new(),
        }
    }

    fn finish(self) -> Result<Columns> {
        let options = self.options;
        let is_all_used = self.free().all(|at| self.names[at].is_empty());
        let lacks = |role: Role| self.positions[role as usize].is_none();
        let needed = match options.kind {
            _ if lacks(Role::Activity) => Some((Role::Activity, "")),
            _ if lacks(Role::Case) && options.case.is_none() && !is_all_used => {
                Some((Role::Case, ", or say --case none if the table is one trace"))
            }
            Some(ModelKind::Ctmc) if lacks(Role::Time) => Some((Role::Time, "; a ctmc needs it")),
            Some(ModelKind::Mdp) if lacks(Role::Input) => Some((Role::Input, "; an mdp needs it")),
            _ => None,
        };
        if let Some((role, alternative)) = needed {
            let fault = format!("no column is known to hold the {}", role.word());
            return Err(self.fault(&fault, role, alternative));
        }
        let guessed_time = self.positions[Role::Time as usize].filter(|_| options.time.is_none());
        let time = guessed_time.map(|at| &self.names[at]);
        Ok(Columns {
            positions: self.positions,
            doubtful_time: time
                .filter(|name| is_among(&plain(name), VAGUE_TIMES))
                .cloned(),
        })
    }

    fn fault(&self, message: &str, role: Role, alternative: &str) -> Error {
        let names = self.names.iter().filter(|name| !name.is_empty());
        let list = names.take(40).map(quoted).join(", ");
        Error::new(format!("{message}; the columns are {list}"))
            .help(format!("name one with --{}{alternative}", role.word()))
    }
}
