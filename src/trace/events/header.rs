//! Whether a file is a table of events or lines of symbols, and where the table's header is.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::columns::{self, Columns, ROLES, Role};
use super::date;
use crate::diagnostic::{Error, Result};
use crate::trace::input::is_comment;
use crate::trace::rows::{Row, first_rows};
use crate::trace::{ReadOptions, Separator};

/// How far down a header may be, below titles and comments.
const MOST_ROWS_ABOVE: usize = 30;

/// The top of a table.
pub(in crate::trace) struct Header {
    /// The names of the columns. In a table without any they are numbers, and take no line.
    pub row: Row,
    pub(super) separator: Separator,
    pub(super) columns: Columns,
    /// Whether rows that start like comments are comments. Not if most rows do.
    pub(super) has_comments: bool,
}

impl Header {
    /// Whether the names are in the file, and not numbers that we gave.
    pub(super) fn is_written(&self) -> bool {
        self.row.last_line >= self.row.line
    }
}

/// Whether a row is one such as `---+---`, which Markdown and the shells of databases draw.
pub(super) fn is_rule(text: &[u8]) -> bool {
    text.iter().all(|byte| b"-+: \r".contains(byte)) && memchr::memmem::find(text, b"---").is_some()
}

/// The start of a file under one separator.
struct Grid {
    separator: Separator,
    rows: Vec<Row>,
}

fn grids(head: &[u8], given: Option<Separator>) -> Vec<Grid> {
    let all = <Separator as clap::ValueEnum>::value_variants()
        .iter()
        .copied();
    all.filter(|&separator| match given {
        Some(given) => separator == given,
        None => separator == Separator::Comma || head.contains(&(separator as u8)),
    })
    .map(|separator| Grid {
        separator,
        rows: first_rows(head, separator),
    })
    .collect()
}

impl Grid {
    /// How many roles the row has a name for. A name that the user gave counts more.
    fn roles_named(&self, at: usize, options: &ReadOptions) -> usize {
        let names = &self.rows[at].fields;
        let weight = |role: Role| match role
            .option(options)
            .filter(|wanted| wanted.parse::<usize>().is_err() && *wanted != columns::NONE)
            .and_then(|wanted| columns::named(names, wanted))
        {
            Some(_) => ROLES.len(),
            None => usize::from(
                !matches!(role, Role::Date | Role::Stage)
                    && names.iter().any(|name| role.rank(name).is_some()),
            ),
        };
        ROLES.into_iter().map(weight).sum()
    }

    /// The rows that could be a header.
    fn candidates(&self) -> impl Iterator<Item = usize> {
        const MOST_COLUMNS: usize = 2_000;
        (0..self.rows.len().min(MOST_ROWS_ABOVE))
            .filter(|&at| self.rows[at].fields.len() <= MOST_COLUMNS)
    }

    /// Whether the row has names that no trace would have as symbols.
    fn is_unmistakable(&self, at: usize) -> bool {
        let has = |role: Role, worst| {
            self.rows[at]
                .fields
                .iter()
                .any(|name| role.rank(name).is_some_and(|rank| rank <= worst))
        };
        (has(Role::Case, 3) && has(Role::Activity, 3)) || has(Role::Case, 1)
    }

    /// Whether the rows below are as wide as this one, and its words come nowhere else.
    fn stands_apart(&self, at: usize) -> bool {
        let names = &self.rows[at].fields;
        let words = || names.iter().filter(|name| !name.is_empty());
        let below = &self.rows[at + 1..];
        let as_wide = below
            .iter()
            .filter(|row| row.fields.len() == names.len())
            .count();
        let recurs = |name: &String| below.iter().any(|row| row.fields.contains(name));
        !below.is_empty()
            && as_wide * 2 >= below.len()
            && below.iter().all(|row| row.fields.len() <= names.len())
            && words()
                .all(|name| name.parse::<f64>().is_err() && date::parse(name.as_bytes()).is_none())
            && words().all_unique()
            && !words().any(recurs)
    }

    /// The first of the rows that are as wide as most.
    fn top(&self) -> Option<usize> {
        let width = |at: usize| self.rows[at].fields.len();
        let counts = (0..self.rows.len()).map(width).counts();
        let (usual, _) = counts
            .into_iter()
            .max_by_key(|&(width, count)| (count, width))?;
        self.candidates().find(|&at| width(at) >= usual)
    }

    /// Whether the rows from here have a column of times, as no lines of symbols would.
    fn has_times(&self, from: usize) -> bool {
        let rows = &self.rows[from..];
        let has_times = |at: usize| {
            let column = || {
                rows.iter()
                    .map(|row| row.fields.get(at).map_or("", |field| field))
            };
            column().all(|field| date::is_evident(field.as_bytes()))
                || (column().all(date::holds_stamp) && column().unique().count() >= 3)
        };
        rows.first()
            .is_some_and(|first| (0..first.fields.len()).any(has_times))
    }

    /// Whether the first column numbers cases or lines, and the others have the symbols.
    fn starts_with_names(&self) -> bool {
        const FEWEST_NAMES: usize = 12;
        let names: FxHashSet<_> = self.rows.iter().map(|row| &row.fields[0]).collect();
        let later: FxHashSet<_> = self.rows.iter().flat_map(|row| &row.fields[1..]).collect();
        // `x=1` is what a state shows, and `session=1` a case.
        let is_numbered = |name: &&String| {
            let key = name.split_once('=').map(|(key, _)| key);
            name.contains(|c: char| c.is_ascii_digit())
                && key.is_none_or(|key| Role::Case.rank(key).is_some())
        };
        let is_regular = self.rows.iter().map(|row| row.fields.len()).all_equal();
        // The rows of a table have one length. Each line of symbols has its own name.
        (is_regular || names.len() == self.rows.len())
            && names.len() >= FEWEST_NAMES.max(later.len())
            && later.len() > 1
            && names.iter().all(is_numbered)
            && names.is_disjoint(&later)
    }

    fn header(&self, at: usize, options: &ReadOptions) -> Result<Header> {
        let (mut row, mut below) = (self.rows[at].clone(), &self.rows[at + 1..]);
        if let Some(rule) = below
            .first()
            .filter(|row| is_rule(row.fields.concat().as_bytes()))
        {
            (row.last_line, below) = (rule.last_line, &below[1..]);
        }
        self.table(row, below, options)
    }

    /// A table whose first row is an event.
    fn without_header(&self, at: usize, options: &ReadOptions) -> Result<Header> {
        let widths = self.rows.iter().map(|row| row.fields.len());
        let numbers = 1..=widths.max().unwrap_or(0);
        let row = Row {
            line: self.rows[at].line,
            last_line: self.rows[at].line - 1,
            fields: numbers.map(|number| number.to_string()).collect(),
        };
        self.table(row, &self.rows[at..], options)
    }

    fn table(&self, row: Row, below: &[Row], options: &ReadOptions) -> Result<Header> {
        let (comments, events): (Vec<_>, Vec<_>) = below
            .iter()
            .partition(|row| is_comment(row.fields[0].as_bytes()));
        let values = |at: usize| {
            let values = events.iter().filter_map(|row| row.fields.get(at));
            values.filter(|value| !value.is_empty()).cloned().collect()
        };
        let values = (0..row.fields.len()).map(values).collect_vec();
        Ok(Header {
            columns: Columns::choose(&row.fields, &values, options)?,
            row,
            separator: self.separator,
            has_comments: comments.len() <= events.len(),
        })
    }
}

/// The first of the rows that name the most roles, among those that `is_fit` passes.
fn best_named<'a>(
    grids: &'a [Grid],
    options: &ReadOptions,
    is_fit: impl Fn(&Grid, usize, usize) -> bool,
) -> Option<(&'a Grid, usize)> {
    let rows = grids.iter().flat_map(|grid| {
        grid.candidates()
            .map(move |at| (grid, at, grid.roles_named(at, options)))
    });
    rows.filter(|&(grid, at, roles)| roles > 0 && is_fit(grid, at, roles))
        .min_by_key(|&(grid, at, roles)| {
            (
                grid.separator == Separator::Space,
                usize::MAX - roles,
                grid.rows[at].line,
            )
        })
        .map(|(grid, at, _)| (grid, at))
}

/// The header of a file that is known to be a table.
pub(in crate::trace) fn demand_header(
    head: &[u8],
    given: Option<Separator>,
    options: &ReadOptions,
) -> Result<Header> {
    let grids = grids(head, given);
    let is_numbered = options
        .activity
        .as_ref()
        .is_some_and(|name| name.parse::<usize>().is_ok());
    let is_fit = |grid: &Grid, at: usize, roles: usize| {
        grid.rows[at].fields.len() > 1 && (roles > 1 || grid.stands_apart(at))
            || roles >= ROLES.len()
    };
    if let Some((grid, at)) = best_named(&grids, options, is_fit) {
        return grid.header(at, options);
    }
    let tops = grids.iter().filter_map(|grid| Some((grid, grid.top()?)));
    let narrowness = |&(grid, at): &(&Grid, usize)| {
        let width = grid.rows[at].fields.len();
        (
            width == 1,
            grid.separator == Separator::Space,
            usize::MAX - width,
        )
    };
    // The first symbol of a single column may well come nowhere else.
    let is_header = |grid: &Grid, at: usize| {
        let names = &grid.rows[at].fields;
        grid.stands_apart(at) && (names.len() > 1 || Role::Activity.rank(&names[0]).is_some())
    };
    match tops.min_by_key(narrowness) {
        Some((grid, at)) if is_numbered && !is_header(grid, at) => grid.without_header(at, options),
        Some((grid, at)) => grid.header(at, options),
        None => Err(Error::new(
            "it has no row that could be the header of a table",
        )),
    }
}

/// The header, if the file is a table. A table whose columns have unknown names is an error,
/// because its rows would pass for traces.
pub(in crate::trace) fn find_header(
    head: &[u8],
    given: Option<Separator>,
    is_spreadsheet: bool,
    options: &ReadOptions,
) -> Result<Option<Header>> {
    let grids = grids(head, given);
    let or_lines =
        |error: Error| error.append(" (if each line is a trace, say --trace-format lines)");
    let is_fit = |grid: &Grid, at: usize, roles: usize| {
        let is_wide = grid.rows[at].fields.len() > 1;
        let is_plausible = roles > 1
            || (is_spreadsheet && grid.top() == Some(at) && (is_wide || grids.len() == 1));
        (is_wide && grid.is_unmistakable(at)) || (is_plausible && grid.stands_apart(at))
    };
    if let Some((grid, at)) = best_named(&grids, options, is_fit) {
        return grid.header(at, options).map(Some).map_err(or_lines);
    }
    for grid in &grids {
        let Some(top) = grid.top().filter(|&top| grid.rows[top].fields.len() > 1) else {
            continue;
        };
        if grid.has_times(top) {
            return Err(or_lines(Error::new(
                "it has a column of times like a table of events, but no header",
            ))
            .help("number its columns, as in --case 1 --activity 2 --time 3"));
        }
        let is_regular = grid.rows[top..]
            .iter()
            .map(|row| row.fields.len())
            .all_equal()
            && grid.rows.len() > 3;
        let is_numbered = |row: &Row| row.fields[0].contains(|c: char| c.is_ascii_digit());
        let numbers_begin =
            !is_numbered(&grid.rows[top]) && grid.rows[top + 1..].iter().all(is_numbered);
        if grid.stands_apart(top)
            && (grid.has_times(top + 1) || (is_regular && (is_spreadsheet || numbers_begin)))
        {
            return grid.header(top, options).map(Some).map_err(or_lines);
        }
        if grid.starts_with_names() {
            let error = Error::new("its first column seems to name cases, but it has no header");
            return Err(or_lines(error).help(
                "for one event a row, say --case 1 --activity 2; for one trace a line, \
                 remove that column",
            ));
        }
    }
    Ok(None)
}
