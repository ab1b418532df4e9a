//! PRISM's explicit files: transitions, with labels, states and rewards beside them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Exact;
use super::portable::{Choice, Portable, state_reward};
use crate::diagnostic::Result;
use crate::files;
use crate::ids::{Id, ModelKind};
use crate::model::{Model, Rewards};

/// The comment in our `.tra`, which must not be read without its `.lab`.
pub(crate) const NEEDS_LABELS: &str = "# The initial states and the labels are in the .lab file.";

/// The file beside `path` whose name ends in `ending` where that of `path` has its format:
/// `m.lab.gz` for `m.tra.gz` and `.lab`.
pub(crate) fn beside(path: &Path, ending: &str) -> PathBuf {
    let plain = uncompressed(path);
    let mut name = plain.with_extension("").into_os_string();
    name.push(ending);
    let compression = path.extension().filter(|_| plain != path);
    PathBuf::from(name).with_added_extension(compression.unwrap_or_default())
}

/// `path` without its compression suffix.
pub(super) fn uncompressed(path: &Path) -> PathBuf {
    match files::is_compressed(path) {
        true => path.with_extension(""),
        false => path.to_owned(),
    }
}

/// The ending of a reward file. As in PRISM, several structures are numbered from 1.
pub(crate) fn reward_ending(index: usize, count: usize, extension: &str) -> String {
    match count {
        1 => format!(".{extension}"),
        _ => format!("{}.{extension}", index + 1),
    }
}

/// Writes the `.tra` file at `path`, and the `.lab`, `.sta`, `.srew` and `.trew` files beside it.
pub(super) fn write(model: &Model, path: &Path) -> Result<()> {
    let portable = &Portable::new(model, None)?;
    let write = |ending: &str, fill: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
        files::write(&beside(path, ending), |out| Ok(fill(out)?))
    };
    files::write(path, |out| {
        writeln!(
            out,
            "# Transitions ({})",
            model.kind.to_string().to_uppercase()
        )?;
        writeln!(out, "{NEEDS_LABELS}")?;
        write_matrix(portable, true, |_, weight| weight, out)?;
        // The others are written before this one is put in place, and only if it is complete.
        out.flush()?;
        write(".lab", &|out| write_labels(portable, out))?;
        write(".sta", &|out| write_states(portable, out))?;
        let count = portable.known_rewards().count();
        for (index, (name, rewards)) in portable.known_rewards().enumerate() {
            write(&reward_ending(index, count, "srew"), &|out| {
                writeln!(out, "# Reward structure \"{name}\"\n# State rewards")?;
                write_state_rewards(portable, rewards, out)
            })?;
            write(&reward_ending(index, count, "trew"), &|out| {
                writeln!(out, "# Reward structure \"{name}\"\n# Transition rewards")?;
                write_matrix(portable, false, |choice, _| choice.reward(rewards), out)
            })?;
        }
        Ok(())
    })
}

/// The sizes, then a line for each transition whose `value` is not zero.
fn write_matrix(
    portable: &Portable,
    with_actions: bool,
    value: impl Fn(&Choice, f64) -> f64,
    out: &mut dyn Write,
) -> io::Result<()> {
    let is_mdp = portable.model.kind == ModelKind::Mdp;
    let choices = portable.states().flat_map(|state| portable.choices(state));
    let nonzero = |c: Choice| c.weights.iter().filter(|&&w| value(&c, w) != 0.0).count();
    write!(out, "{}", portable.state_count())?;
    if is_mdp {
        write!(out, " {}", portable.size().0)?;
    }
    writeln!(out, " {}", choices.map(nonzero).sum::<usize>())?;
    for state in portable.states() {
        for (number, choice) in portable.choices(state).enumerate() {
            for (target, weight) in choice.entries() {
                let value = value(&choice, weight);
                if value == 0.0 {
                    continue;
                }
                write!(out, "{}", state.index())?;
                if is_mdp {
                    write!(out, " {number}")?;
                }
                write!(out, " {} {}", target.index(), Exact(value))?;
                if let Some(action) = choice.action.filter(|_| with_actions) {
                    write!(out, " {action}")?;
                }
                writeln!(out)?;
            }
        }
    }
    Ok(())
}

fn write_labels(portable: &Portable, out: &mut dyn Write) -> io::Result<()> {
    // PRISM reads a `.tra` as CSV, where quotes in a comment are an error.
    portable.legend.write("#", out)?;
    let built_in = portable.built_in_labels();
    let names = built_in.iter().map(|&(name, _)| name);
    let names = names.chain(portable.labels.keys().map(String::as_str));
    let declarations = (0..)
        .zip(names)
        .map(|(at, name)| format!("{at}=\"{name}\""));
    writeln!(out, "{}", declarations.format(" "))?;
    for (state, carried) in portable.labels_by_state().into_iter().enumerate() {
        let own = carried
            .into_iter()
            .map(|position| position + built_in.len());
        let holding = built_in
            .iter()
            .positions(|(_, states)| states.contains(state));
        let numbers = holding.chain(own).join(" ");
        if !numbers.is_empty() {
            writeln!(out, "{state}: {numbers}")?;
        }
    }
    Ok(())
}

/// The first variable is the state's number, which makes the states distinct and sorted.
fn write_states(portable: &Portable, out: &mut dyn Write) -> io::Result<()> {
    let valuations = &portable.model.valuations;
    write!(out, "({}", portable.location)?;
    for variable in valuations.variables() {
        write!(out, ",{}", portable.names[variable.name.as_str()])?;
    }
    writeln!(out, ")")?;
    for state in portable.states() {
        write!(out, "{0}:({0}", state.index())?;
        for variable in 0..valuations.variables().len() {
            write!(out, ",{}", portable.value(state, variable))?;
        }
        writeln!(out, ")")?;
    }
    Ok(())
}

fn write_state_rewards(
    portable: &Portable,
    rewards: &Rewards,
    out: &mut dyn Write,
) -> io::Result<()> {
    let values = portable
        .states()
        .map(|state| (state, state_reward(rewards, state)));
    let nonzero = values.filter(|&(_, value)| value != 0.0).collect_vec();
    writeln!(out, "{} {}", portable.state_count(), nonzero.len())?;
    for (state, value) in nonzero {
        writeln!(out, "{} {}", state.index(), Exact(value))?;
    }
    Ok(())
}
