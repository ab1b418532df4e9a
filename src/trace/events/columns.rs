//! Which column says what.

use itertools::Itertools;

use super::{date, lifecycle};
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
            .position(|group| group.split(' ').contains(&&*name))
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

/// A name without letter case, spaces or punctuation.
pub(super) fn plain(name: &str) -> String {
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
    /// Whether the case was guessed from a name such as `id`, with other columns left over.
    pub is_case_doubtful: bool,
}

impl Columns {
    /// Chooses among `names`, with a look at the first values of each column.
    pub fn choose(names: &[String], values: &[Vec<String>], options: &ReadOptions) -> Result<Self> {
        let mut columns = Self {
            positions: [None; ROLES.len()],
            is_case_doubtful: false,
        };
        let fault = |message: String, role: Role, alternative: &str| {
            let list = names
                .iter()
                .filter(|name| !name.is_empty())
                .take(40)
                .map(quoted)
                .join(", ");
            Error::new(format!("{message}; the columns are {list}"))
                .help(format!("name one with --{}{alternative}", role.word()))
        };
        for role in ROLES {
            let Some(wanted) = role.option(options).filter(|&wanted| wanted != NONE) else {
                continue;
            };
            let by_number = || {
                wanted
                    .parse::<usize>()
                    .ok()?
                    .checked_sub(1)
                    .filter(|&at| at < names.len())
            };
            let missing = || fault(format!("there is no column {}", quoted(wanted)), role, "");
            columns.positions[role as usize] = Some(
                named(names, wanted)
                    .or_else(by_number)
                    .ok_or_else(missing)?,
            );
        }
        for role in ROLES
            .into_iter()
            .filter(|role| role.option(options).is_none())
        {
            columns.positions[role as usize] = columns.guess(role, names, values, options)?;
        }

        let is_all_used = (0..names.len()).all(|at| names[at].is_empty() || columns.uses(at));
        let case_rank =
            columns.positions[Role::Case as usize].and_then(|at| Role::Case.rank(&names[at]));
        columns.is_case_doubtful = options.case.is_none() && !is_all_used && case_rank > Some(2);
        let lacks = |role: Role| columns.positions[role as usize].is_none();
        let needed = match options.kind {
            _ if lacks(Role::Activity) => Some((Role::Activity, "")),
            _ if lacks(Role::Case) && options.case.is_none() && !is_all_used => {
                Some((Role::Case, ", or say --case none if the table is one trace"))
            }
            Some(ModelKind::Ctmc) if lacks(Role::Time) => Some((Role::Time, "; a ctmc needs it")),
            Some(ModelKind::Mdp) if lacks(Role::Input) => Some((Role::Input, "; an mdp needs it")),
            _ => None,
        };
        match needed {
            Some((role, alternative)) => Err(fault(
                format!("no column is known to hold the {}", role.word()),
                role,
                alternative,
            )),
            None => Ok(columns),
        }
    }

    fn uses(&self, position: usize) -> bool {
        self.positions.contains(&Some(position))
    }

    fn guess(
        &self,
        role: Role,
        names: &[String],
        values: &[Vec<String>],
        options: &ReadOptions,
    ) -> Result<Option<usize>> {
        let values = |at: usize| values.get(at).map_or(&[][..], Vec::as_slice);
        let first = |at: usize| values(at).first().map_or("", String::as_str);
        let has_date = |at: usize| date::is_evident(first(at).as_bytes());
        let time = self.positions[Role::Time as usize].map(first);
        let is_time_of_day = time.is_some_and(|time| date::time_of_day(time.as_bytes()).is_some());
        // Beside a column `date`, 0900 is a time of day.
        let is_compact =
            time.is_some_and(|time| matches!(time.len(), 4 | 6) && time.parse::<u32>().is_ok());
        let free = || (0..names.len()).filter(|&at| !self.uses(at));
        let is_wanted = |&(rank, at): &(usize, usize)| match role {
            Role::Input => options.wants_inputs() || (options.kind.is_none() && rank == 0),
            Role::Date => is_time_of_day || (is_compact && has_date(at)),
            Role::Stage => rank < 2 || lifecycle::are_stages(values(at)),
            _ => true,
        };
        let may_be_input = |at: usize| {
            role == Role::Activity
                && options.wants_inputs()
                && Role::Input.rank(&names[at]).is_some()
        };
        let mut best = free()
            .filter_map(|at| Some((role.rank(&names[at])?, at)))
            .filter(is_wanted)
            .min_set_by_key(|&(rank, at)| (may_be_input(at), rank))
            .into_iter()
            .map(|(_, at)| at)
            .collect_vec();
        if best.is_empty() && (role == Role::Time || (role == Role::Date && is_time_of_day)) {
            best.extend(free().filter(|&at| has_date(at)));
        }
        if best.is_empty() && role == Role::Time {
            let orders = |&at: &usize| {
                let name = plain(&names[at]);
                let is_count = options.kind != Some(ModelKind::Ctmc)
                    && COUNTS.split(' ').contains(&&*name)
                    && first(at).parse::<u64>().is_ok();
                let speaks_of_time =
                    name.contains("time") || name.ends_with("at") || name.ends_with("ed");
                is_count || (speaks_of_time && date::holds_stamp(first(at)))
            };
            best.extend(free().filter(orders));
        }
        match best[..] {
            [first, second, ..] if !matches!(role, Role::Date | Role::Stage) => {
                let (word, first, second) =
                    (role.word(), quoted(&names[first]), quoted(&names[second]));
                Err(Error::new(format!(
                    "both {first} and {second} could be the column of the {word}"
                ))
                .help(format!("choose with --{word}")))
            }
            _ => Ok(best.first().copied()),
        }
    }

    /// Whether each role has a column.
    pub fn present(&self) -> [bool; ROLES.len()] {
        self.positions.map(|position| position.is_some())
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
