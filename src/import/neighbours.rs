//! The files beside a `.tra`: labels, states and rewards.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::explicit::{Transition, words};
use super::rows;
use super::text::Text;
use crate::diagnostic::{Error, Result, Source};
use crate::export::{Legend, Role, beside, reward_ending};
use crate::files;
use crate::ids::{Id, ModelKind, StateId};
use crate::model::{Model, RewardStructure, Rewards};
use crate::semantics::{Scope, Valuations, Variable};

/// The file with this ending beside `path`, if there is one.
pub(super) fn open(path: &Path, ending: &str) -> Result<Option<Arc<Source>>> {
    let path = beside(path, ending);
    path.exists().then(|| files::read_source(&path)).transpose()
}

/// PRISM numbers the labels on the first line. Storm lists their names after `#DECLARATION`.
pub(super) fn read_labels(text: Text, model: &mut Model) -> Result<()> {
    let is_storms = text.remark("#DECLARATION").is_some();
    let declaring = |line: &&str| match is_storms {
        true => !line.starts_with(|c: char| c.is_ascii_digit()),
        false => line.contains('='),
    };
    let mut labels: IndexMap<&str, (&str, Vec<StateId>), FxBuildHasher> = IndexMap::default();
    let mut lines = text.lines("#").peekable();
    for declaration in lines
        .peeking_take_while(declaring)
        .flat_map(str::split_whitespace)
    {
        let (key, name) = declaration
            .split_once('=')
            .unwrap_or((declaration, declaration));
        labels.insert(key, (name.trim_matches('"'), Vec::new()));
    }
    for line in lines {
        let mut words = line.split([':', ' ', '\t']).filter(|word| !word.is_empty());
        let state = text.state(words.next().unwrap_or(line), model.state_count())?;
        for key in words {
            let label = labels
                .get_mut(key)
                .ok_or_else(|| text.error(key, "this label is not declared"))?;
            label.1.push(state);
        }
    }
    if !labels
        .values()
        .any(|(name, states)| *name == "init" && !states.is_empty())
    {
        return Err(Error::new("no state has the label init").in_file(&text.0.name));
    }
    rows::add_labels(model, labels.into_values());
    Ok(())
}

pub(super) fn read_states(text: Text, state_count: usize) -> Result<Valuations> {
    fn tuple<'a>(text: Text, piece: &'a str) -> Result<Vec<&'a str>> {
        let inside = piece
            .trim()
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'));
        let inside = inside.ok_or_else(|| text.error(piece, "expected a list in parentheses"))?;
        Ok(inside.split_terminator(',').map(str::trim).collect())
    }
    let mut lines = text.lines("#");
    let names = lines
        .next()
        .ok_or_else(|| text.ends_early("the names of the variables"))?;
    let variable = |name: &str| Variable {
        name: name.to_owned(),
        is_bool: true,
        low: i64::MAX,
        high: i64::MIN,
    };
    let mut variables = tuple(text, names)?.into_iter().map(variable).collect_vec();
    let mut rows = Vec::with_capacity(state_count);
    for line in lines {
        let (state, values) = line.split_once(':').unwrap_or((line, line));
        let values = tuple(text, values)?;
        if text.state(state, state_count)?.index() != rows.len() || values.len() != variables.len()
        {
            return Err(text.error(
                line,
                format!(
                    "expected state {}, with {} values",
                    rows.len(),
                    variables.len()
                ),
            ));
        }
        let row = values
            .into_iter()
            .zip(&mut variables)
            .map(|(written, variable)| {
                let truth = written.to_ascii_lowercase().parse::<bool>().ok();
                let value = truth.map(i64::from).or_else(|| written.parse().ok());
                let value = value
                    .ok_or_else(|| text.error(written, "expected a whole number, true or false"))?;
                variable.is_bool &= truth.is_some();
                (variable.low, variable.high) = (variable.low.min(value), variable.high.max(value));
                Ok(value)
            });
        rows.push(row.collect::<Result<Vec<i64>>>()?);
    }
    if rows.len() < state_count {
        return Err(text.ends_early(&format!("state {}", rows.len())));
    }
    for variable in variables.iter_mut().filter(|variable| variable.is_bool) {
        (variable.low, variable.high) = (0, 1);
    }
    Ok(Valuations::from_rows(Scope::new(variables, [], [])?, rows))
}

/// The reward structures beside `path`. Files of an earlier export may lie beside one of ours, so
/// its legend says how many belong to it.
pub(super) fn read_rewards(
    path: &Path,
    model: &Model,
    legend: Option<&Legend>,
) -> Result<Vec<RewardStructure>> {
    let most = match legend {
        Some(legend) => legend
            .of(Role::Rewards)
            .skip(legend.of(Role::Unknown).count())
            .count(),
        None if beside(path, ".srew").exists() || beside(path, ".trew").exists() => 1,
        None => usize::MAX,
    };
    let mut structures = Vec::new();
    for index in 0..most {
        let of_states = open(path, &reward_ending(index, most, "srew"))?;
        let of_rows = open(path, &reward_ending(index, most, "trew"))?;
        let Some(file) = of_states.as_ref().or(of_rows.as_ref()) else {
            break;
        };
        let title = Text(file).remark("# Reward structure");
        let name = title
            .and_then(|rest| rest.split('"').nth(1))
            .map(str::to_owned);
        let mut values = Rewards::default();
        if let Some(file) = &of_states {
            values.of_state = read_state_rewards(Text(file), model)?;
        }
        if let Some(file) = &of_rows {
            values.of_row = read_row_rewards(Text(file), model)?;
        }
        let values = Ok(values);
        structures.push(RewardStructure { name, values });
    }
    Ok(structures)
}

/// The lines of a reward file after its sizes, which PRISM writes and Storm does not.
fn reward_lines<'a>(text: Text<'a>, model: &Model) -> Result<Vec<&'a str>> {
    let mut lines = text.lines("#").peekable();
    let has_sizes = |line: &&str| words(line)[0].parse() == Ok(model.state_count());
    if let Some(sizes) = lines.next_if(has_sizes).map(words) {
        text.expect_count(sizes[sizes.len() - 1], lines.clone().count(), "rewards")?;
    }
    Ok(lines.collect())
}

fn read_state_rewards(text: Text, model: &Model) -> Result<Vec<f64>> {
    let mut rewards = vec![0.0; model.state_count()];
    for line in reward_lines(text, model)? {
        let [state, value] = words(line)[..] else {
            return Err(text.error(line, "expected a state and a value"));
        };
        rewards[text.state(state, model.state_count())?.index()] = text.number(value)?;
    }
    Ok(rewards)
}

/// The mean reward of each row's transitions.
fn read_row_rewards(text: Text, model: &Model) -> Result<Vec<f64>> {
    let matrix = &model.transitions;
    let mut of_entry = vec![0.0; matrix.entry_count()];
    for line in reward_lines(text, model)? {
        let is_mdp = model.kind == ModelKind::Mdp;
        let Transition {
            state,
            choice,
            target,
            value,
            ..
        } = Transition::read(text, line, is_mdp, model.state_count())?;
        let position = matrix.rows(state).nth(choice).and_then(|row| {
            let positions = matrix.positions(row);
            Some(positions.start + matrix.targets()[positions].binary_search(&target).ok()?)
        });
        of_entry[position.ok_or_else(|| text.error(line, "the model has no such transition"))?] =
            value;
    }
    let mean = |row| {
        let (values, weights) = (
            &of_entry[matrix.positions(row)],
            &matrix.weights()[matrix.positions(row)],
        );
        let weighted = || {
            values.iter().zip(weights).map(|(v, w)| v * w).sum::<f64>()
                / weights.iter().sum::<f64>()
        };
        values
            .iter()
            .copied()
            .all_equal_value()
            .unwrap_or_else(|_| weighted())
    };
    Ok((0..matrix.row_count()).map(mean).collect())
}
