//! Explicit files in PRISM's dialect and in Storm's: a `.tra`, and the files beside it.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::restore::restore;
use super::rows::{self, Row, TOLERANCE};
use super::text::Text;
use crate::diagnostic::{Error, Result, Source};
use crate::export::{Legend, NEEDS_LABELS, Role, beside, reward_ending};
use crate::files;
use crate::ids::{Id, ModelKind, StateId};
use crate::model::{Model, RewardStructure, Rewards};
use crate::semantics::{Scope, Valuations, Variable};

pub(super) fn read(source: &Arc<Source>, path: &Path) -> Result<Model> {
    let neighbour = |ending: &str| {
        let path = beside(path, ending);
        path.exists().then(|| files::read_source(&path)).transpose()
    };
    let labels = neighbour(".lab")?;
    let legend = labels
        .as_ref()
        .and_then(|file| Legend::read("#", &file.text));
    let mut model = read_transitions(Text(source))?;
    match labels {
        Some(labels) => read_labels(Text(&labels), &mut model)?,
        None if header(Text(source), NEEDS_LABELS).is_some() => {
            let message = format!(
                "its labels are missing: {} is not there",
                beside(path, ".lab").display()
            );
            return Err(Error::new(message));
        }
        None => {}
    }
    if let Some(states) = neighbour(".sta")? {
        model.valuations =
            read_states(Text(&states), model.state_count()).map_err(|e| e.in_file(&states.name))?;
    }

    // Files of an earlier export may lie beside ours, so its legend says which belong to it.
    let listed = legend.as_ref().map(|legend| {
        legend
            .of(Role::Rewards)
            .skip(legend.of(Role::Unknown).count())
            .count()
    });
    let is_single = [".srew", ".trew"]
        .iter()
        .any(|ending| beside(path, ending).exists());
    let count = listed.unwrap_or(if is_single { 1 } else { usize::MAX });
    for index in 0..count {
        let of_states = neighbour(&reward_ending(index, count, "srew"))?;
        let of_rows = neighbour(&reward_ending(index, count, "trew"))?;
        let Some(named) = of_states.as_ref().or(of_rows.as_ref()) else {
            break;
        };
        let name =
            header(Text(named), "# Reward structure").and_then(|rest| rest.split('"').nth(1));
        let values = Rewards {
            of_state: of_states.as_ref().map_or(Ok(Vec::new()), |file| {
                read_state_rewards(Text(file), &model)
            })?,
            of_row: of_rows
                .as_ref()
                .map_or(Ok(Vec::new()), |file| read_row_rewards(Text(file), &model))?,
        };
        model.rewards.push(RewardStructure {
            name: name.map(str::to_owned),
            values: Ok(values),
        });
    }
    match legend {
        Some(legend) => restore(model, &legend),
        None => Ok(model),
    }
}

/// What follows `opening` in the comments at the top.
fn header<'a>(text: Text<'a>, opening: &str) -> Option<&'a str> {
    let lines = text.whole().split(['\n', '\r']).map(str::trim);
    lines
        .take_while(|line| line.is_empty() || line.starts_with('#'))
        .find_map(|line| line.strip_prefix(opening))
}

fn words(line: &str) -> SmallVec<[&str; 5]> {
    line.split_whitespace().collect()
}

fn read_transitions(text: Text) -> Result<Model> {
    let mut lines = text.lines("#");
    let first = lines
        .next()
        .ok_or_else(|| text.ends_early("the numbers of states and transitions"))?;
    let sizes = words(first);
    let stated = header(text, "# Transitions (").map(|rest| rest.trim_end_matches(')'));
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
        let (state, choice, target, weight, action) = transition(text, line, is_mdp, limit)?;
        let empty = || Row {
            state,
            action,
            entries: Vec::new(),
            place: line,
        };
        rows.entry((state, choice))
            .or_insert_with(empty)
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
    match rows::build(
        text,
        kind,
        state_count,
        rows.into_values().collect(),
        |_| TOLERANCE,
    ) {
        Ok((model, _)) => Ok(model),
        Err(error) if stated.is_none() && kind == ModelKind::Dtmc => {
            Err(error
                .help("if these are rates, begin the file with the line `# Transitions (CTMC)`"))
        }
        Err(error) => Err(error),
    }
}

/// `source [choice] target value [action]`
fn transition<'a>(
    text: Text,
    line: &'a str,
    is_mdp: bool,
    state_count: usize,
) -> Result<(StateId, usize, StateId, f64, Option<&'a str>)> {
    let words = words(line);
    let (state, choice, target, value, action) = match (is_mdp, &words[..]) {
        (true, [state, choice, target, value, action @ ..]) if action.len() < 2 => {
            (state, *choice, target, value, action)
        }
        (false, [state, target, value, action @ ..]) if action.len() < 2 => {
            (state, "0", target, value, action)
        }
        (true, _) => {
            return Err(text.error(line, "expected a state, a choice, a target and a value"));
        }
        (false, _) => return Err(text.error(line, "expected a state, a target and a value")),
    };
    let (state, target) = (
        text.state(state, state_count)?,
        text.state(target, state_count)?,
    );
    Ok((
        state,
        text.count(choice)?,
        target,
        text.number(value)?,
        action.first().copied(),
    ))
}

/// PRISM numbers the labels on the first line. Storm lists their names after `#DECLARATION`.
fn read_labels(text: Text, model: &mut Model) -> Result<()> {
    let is_storms = header(text, "#DECLARATION").is_some();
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

fn read_states(text: Text, state_count: usize) -> Result<Valuations> {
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
        let (state, choice, target, value, _) =
            transition(text, line, is_mdp, model.state_count())?;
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
