//! Storm's direct encoding, DRN.

use std::io::{self, Write};

use itertools::Itertools;

use super::Exact;
use super::portable::{Portable, state_reward};
use crate::diagnostic::Result;
use crate::ids::{Id, ModelKind};
use crate::model::{Model, Rewards};

/// Writes a model in Storm's DRN format, which has no variables, and no labels that hold nowhere.
pub(super) fn write(model: &Model, out: &mut dyn Write) -> Result<()> {
    let portable = Portable::new(model, None)?;
    portable.legend.write("//", out)?;
    let kind = model.kind.to_string().to_uppercase();
    writeln!(out, "@type: {kind}\n@value_type: double\n@parameters\n")?;
    let names = portable.known_rewards().map(|(name, _)| name).join(" ");
    writeln!(out, "@reward_models\n{names}")?;
    writeln!(out, "@nr_states\n{}", portable.state_count())?;
    writeln!(out, "@nr_choices\n{}\n@model", portable.size().0)?;

    let built_in = portable.built_in_labels();
    let labels = portable.labels.keys().collect_vec();
    for (state, carried) in portable.states().zip(portable.labels_by_state()) {
        write!(out, "state {}", state.index())?;
        if model.kind == ModelKind::Ctmc {
            let rates = portable.choices(state).flat_map(|choice| choice.weights);
            write!(out, " !{}", Exact(rates.sum()))?;
        }
        write_rewards(&portable, |rewards| state_reward(rewards, state), out)?;
        for (label, states) in &built_in {
            if states.contains(state.index()) {
                write!(out, " {label}")?;
            }
        }
        for position in carried {
            write!(out, " {}", labels[position])?;
        }
        for choice in portable.choices(state) {
            write!(out, "\n\taction {}", choice.action.unwrap_or("__NOLABEL__"))?;
            write_rewards(&portable, |rewards| choice.reward(rewards), out)?;
            for (target, weight) in choice.entries().sorted_by_key(|&(target, _)| target) {
                write!(out, "\n\t\t{} : {}", target.index(), Exact(weight))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_rewards(
    portable: &Portable,
    value: impl Fn(&Rewards) -> f64,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut values = portable
        .known_rewards()
        .map(|(_, r)| Exact(value(r)))
        .peekable();
    match values.peek() {
        Some(_) => write!(out, " [{}]", values.format(",")),
        None => Ok(()),
    }
}
