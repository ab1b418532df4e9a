//! Explicit files in PRISM's dialect and in Storm's: a `.tra`, and the files beside it.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::neighbours;
use super::restore::restore;
use super::rows::{self, Row, TOLERANCE};
use super::text::Text;
use crate::diagnostic::{Error, Result, Source};
use crate::export::{Legend, NEEDS_LABELS, beside};
use crate::ids::{Id, ModelKind, StateId};
use crate::model::Model;

pub(super) fn read(source: &Arc<Source>, path: &Path) -> Result<Model> {
    let text = Text(source);
    let mut model = read_transitions(text)?;
    let labels = neighbours::open(path, ".lab")?;
    match &labels {
        Some(labels) => neighbours::read_labels(Text(labels), &mut model)?,
        None if text.remark(NEEDS_LABELS).is_some() => {
            let missing = beside(path, ".lab");
            let message = format!("its labels are missing: {} is not there", missing.display());
            return Err(Error::new(message));
        }
        None => {}
    }
    if let Some(states) = neighbours::open(path, ".sta")? {
        model.valuations = neighbours::read_states(Text(&states), model.state_count())
            .map_err(|error| error.in_file(&states.name))?;
    }
    let legend = labels.and_then(|file| Legend::read("#", &file.text));
    model.rewards = neighbours::read_rewards(path, &model, legend.as_ref())?;
    match legend {
        Some(legend) => restore(model, &legend),
        None => Ok(model),
    }
}

pub(super) fn words(line: &str) -> SmallVec<[&str; 6]> {
    line.split_whitespace().collect()
}

fn read_transitions(text: Text) -> Result<Model> {
    let mut lines = text.lines("#");
    let first = lines
        .next()
        .ok_or_else(|| text.ends_early("the numbers of states and transitions"))?;
    let sizes = words(first);
    let stated = text
        .remark("# Transitions (")
        .map(|rest| rest.trim_end_matches(')'));
    let stated = match sizes[..] {
        // Storm's dialect names the kind instead of the sizes.
        [kind] => Some(text.kind(kind)?),
        [_, _] | [_, _, _] => stated.map(|kind| text.kind(kind)).transpose()?,
        _ => {
            return Err(text.error(
                first,
                "expected the numbers of states, choices (in an MDP) and transitions",
            ));
        }
    };
    let is_mdp = stated.map_or(sizes.len() == 3, |kind| kind == ModelKind::Mdp);
    let declared = (sizes.len() > 1)
        .then(|| text.state_count(sizes[0]))
        .transpose()?;
    let limit = declared.unwrap_or(text.whole().len());

    let mut rows: IndexMap<(StateId, usize), Row, FxBuildHasher> = IndexMap::default();
    let (mut entry_count, mut last) = (0, StateId(0));
    for line in lines {
        let Transition {
            state,
            choice,
            target,
            value: weight,
            action,
        } = Transition::read(text, line, is_mdp, limit)?;
        rows.entry((state, choice))
            .or_insert_with(|| Row::new(state, action, line))
            .entries
            .push((target, weight));
        (entry_count, last) = (entry_count + 1, last.max(state).max(target));
    }
    if let [_, choices @ .., transitions] = &sizes[..] {
        text.expect_count(transitions, entry_count, "transitions")?;
        choices
            .iter()
            .try_for_each(|choices| text.expect_count(choices, rows.len(), "choices"))?;
    }
    rows.sort_keys();
    let exceeds_one = rows
        .values()
        .flat_map(|row| &row.entries)
        .any(|&(_, weight)| weight > 1.0 + TOLERANCE);
    let kind = stated.unwrap_or(match (is_mdp, exceeds_one) {
        (true, _) => ModelKind::Mdp,
        (false, true) => ModelKind::Ctmc,
        (false, false) => ModelKind::Dtmc,
    });
    let state_count = declared.unwrap_or(last.index() + 1);
    let rows = rows.into_values().collect();
    match rows::build(text, kind, state_count, rows, |_| TOLERANCE) {
        Ok((model, _)) => Ok(model),
        Err(error) if stated.is_none() && kind == ModelKind::Dtmc => {
            Err(error
                .help("if these are rates, begin the file with the line `# Transitions (CTMC)`"))
        }
        Err(error) => Err(error),
    }
}

/// A line `state [choice] target value [action]`.
pub(super) struct Transition<'a> {
    pub state: StateId,
    pub choice: usize,
    pub target: StateId,
    pub value: f64,
    pub action: Option<&'a str>,
}

impl<'a> Transition<'a> {
    pub fn read(text: Text, line: &'a str, is_mdp: bool, state_count: usize) -> Result<Self> {
        let mut words = words(line);
        if !is_mdp {
            words.insert(1, "0");
        }
        let ([state, choice, target, value] | [state, choice, target, value, _]) = words[..] else {
            let choice = if is_mdp { " a choice," } else { "" };
            return Err(text.error(
                line,
                format!("expected a state,{choice} a target and a value"),
            ));
        };
        Ok(Self {
            state: text.state(state, state_count)?,
            choice: text.count(choice)?,
            target: text.state(target, state_count)?,
            value: text.number(value)?,
            action: words.get(4).copied(),
        })
    }
}
