//! Storm's direct encoding, DRN, as Storm, PRISM and we write it.

use std::iter;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::restore::restore;
use super::rows::{self, Row, TOLERANCE};
use super::text::Text;
use crate::diagnostic::{Error, Result, Source};
use crate::export::{Legend, Role};
use crate::ids::{Id, StateId};
use crate::model::{Model, RewardStructure, Rewards};

/// The sections before `@model`, each with its lines.
struct Header<'a> {
    text: Text<'a>,
    sections: FxHashMap<&'a str, Vec<&'a str>>,
    placeholders: FxHashMap<&'a str, &'a str>,
}

/// What the lines after `@model` say.
#[derive(Default)]
struct Body<'a> {
    rows: Vec<Row<'a>>,
    labels: IndexMap<&'a str, Vec<StateId>, FxBuildHasher>,
    /// For each state read so far, and for each row: a value for each reward structure, or none.
    state_rewards: Vec<Vec<f64>>,
    row_rewards: Vec<Vec<f64>>,
}

pub(super) fn read(source: &Arc<Source>) -> Result<Model> {
    let text = Text(source);
    let mut lines = text.lines("//");
    let header = Header::read(text, &mut lines)?;
    let kind = text.kind(header.required("@type")?)?;
    if let Some(parameters) = header.first("@parameters") {
        return Err(text.error(parameters, "models with parameters are not supported"));
    }
    let declared_states = header.required("@nr_states")?;
    let state_count = text.state_count(declared_states)?;
    let mut body = Body::default();
    for line in lines {
        body.read_line(&header, line, state_count)?;
    }
    text.expect_count(declared_states, body.state_rewards.len(), "states")?;
    if let Some(declared) = header.first("@nr_choices") {
        text.expect_count(declared, body.rows.len(), "choices")?;
    }
    if !body.labels.contains_key("init") {
        return Err(Error::new("no state has the label init"));
    }

    let rows = std::mem::take(&mut body.rows);
    let (mut model, origins) = rows::build(text, kind, state_count, rows, |_| TOLERANCE)?;
    model.rewards = body.rewards(&header, &origins);
    rows::add_labels(&mut model, body.labels);
    let Some(legend) = Legend::read("//", text.whole()) else {
        return Ok(model);
    };
    // DRN cannot declare a label that holds nowhere.
    let listed = [Role::Symbol, Role::Output, Role::Label]
        .into_iter()
        .flat_map(|role| legend.of(role));
    rows::add_labels(
        &mut model,
        listed.map(|(identifier, _)| (identifier, Vec::new())),
    );
    restore(model, &legend)
}

impl<'a> Header<'a> {
    fn read(text: Text<'a>, lines: &mut impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut sections: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut current = None;
        loop {
            let line = lines.next().ok_or_else(|| text.ends_early("@model"))?;
            let value = match line {
                "@model" => break,
                _ if line.starts_with('@') => {
                    let (name, value) = line.split_once(':').unwrap_or((line, ""));
                    current = Some(name.trim());
                    value.trim()
                }
                _ => line,
            };
            let name = current
                .ok_or_else(|| text.error(line, "expected a section such as `@type: DTMC`"))?;
            sections
                .entry(name)
                .or_default()
                .extend(Some(value).filter(|value| !value.is_empty()));
        }
        let definitions = sections.get("@placeholders").into_iter().flatten();
        let definitions = definitions.filter_map(|line| line.split_once(':'));
        let placeholders = definitions
            .map(|(name, value)| (name.trim(), value))
            .collect();
        Ok(Self {
            text,
            sections,
            placeholders,
        })
    }

    fn first(&self, section: &str) -> Option<&'a str> {
        self.sections.get(section)?.first().copied()
    }

    fn required(&self, section: &str) -> Result<&'a str> {
        self.first(section)
            .ok_or_else(|| Error::new(format!("{section} is missing before @model")))
    }

    /// The names of at least `count` reward structures. One with no name shows only as a space.
    fn reward_names(&self, count: usize) -> Vec<&'a str> {
        let listed = self.first("@reward_models").unwrap_or_default();
        let names = listed.split_whitespace().collect_vec();
        if names.len() >= count {
            return names;
        }
        let unnamed = iter::repeat("");
        let leading = unnamed.clone().take(self.text.indent(listed));
        leading
            .chain(listed.split(' '))
            .chain(unnamed)
            .take(count)
            .collect()
    }

    fn number(&self, piece: &str) -> Result<f64> {
        self.text
            .number(self.placeholders.get(piece.trim()).unwrap_or(&piece))
    }

    /// The values of a leading `[1, 2]`, if there is one, and what follows.
    fn rewards(&self, rest: &'a str) -> Result<(Vec<f64>, &'a str)> {
        let Some(opened) = rest.strip_prefix('[') else {
            return Ok((Vec::new(), rest));
        };
        let (list, after) = opened
            .split_once(']')
            .ok_or_else(|| self.text.error(rest, "expected `]`"))?;
        Ok((
            list.split(',')
                .map(|value| self.number(value))
                .try_collect()?,
            after,
        ))
    }
}

impl<'a> Body<'a> {
    /// `origins` is as [`rows::build`] gives it.
    fn rewards(&self, header: &Header, origins: &[Option<usize>]) -> Vec<RewardStructure> {
        let lengths = self
            .state_rewards
            .iter()
            .chain(&self.row_rewards)
            .map(Vec::len);
        let names = header.reward_names(lengths.max().unwrap_or(0));
        let structure = |(at, name): (usize, &str)| {
            let value = |values: &Vec<f64>| values.get(at).copied().unwrap_or(0.0);
            let of_row = |row: &Option<usize>| row.map_or(0.0, |row| value(&self.row_rewards[row]));
            RewardStructure {
                name: (!name.is_empty()).then(|| name.to_owned()),
                values: Ok(Rewards {
                    of_state: self.state_rewards.iter().map(value).collect(),
                    of_row: origins.iter().map(of_row).collect(),
                }),
            }
        };
        let mut structures = names.into_iter().enumerate().map(structure).collect_vec();
        // PRISM lists them last first.
        if header.text.remark("// Exported by prism").is_some() {
            structures.reverse();
        }
        structures
    }

    fn read_line(&mut self, header: &Header<'a>, line: &'a str, state_count: usize) -> Result<()> {
        let text = header.text;
        let current = self.state_rewards.len().checked_sub(1).map(StateId::new);
        match (first_word(line), current) {
            (("state", rest), _) => {
                let (number, mut rest) = first_word(rest);
                let (state, next) = (text.state(number, state_count)?, self.state_rewards.len());
                if state.index() != next {
                    return Err(text.error(number, format!("expected state {next}")));
                }
                // The exit rate follows from the rates.
                if rest.starts_with('!') {
                    rest = first_word(rest).1;
                }
                let (rewards, labels) = header.rewards(rest)?;
                self.state_rewards.push(rewards);
                for (at, stretch) in labels.split('"').enumerate() {
                    let is_quoted = at % 2 == 1;
                    for label in stretch
                        .split(|c: char| !is_quoted && c.is_whitespace())
                        .filter(|l| !l.is_empty())
                    {
                        self.labels.entry(label).or_default().push(state);
                    }
                }
            }
            (("action", rest), Some(state)) => {
                let (name, rest) = first_word(rest);
                // Storm and PRISM number the choices that have no name.
                let action = Some(name)
                    .filter(|&name| name != "__NOLABEL__" && name.parse::<u32>().is_err());
                self.rows.push(Row::new(state, action, line));
                self.row_rewards.push(header.rewards(rest)?.0);
            }
            _ => {
                let row = self
                    .rows
                    .last_mut()
                    .filter(|row| Some(row.state) == current);
                let Some((row, (target, weight))) = row.zip(line.split_once(':')) else {
                    return Err(text.error(
                        line,
                        "expected `state`, then `action`, then `target : value`",
                    ));
                };
                row.entries
                    .push((text.state(target, state_count)?, header.number(weight)?));
            }
        }
        Ok(())
    }
}

fn first_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
    (word, rest.trim_start())
}
