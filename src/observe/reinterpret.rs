//! From the symbols of a learned model back to the observation that gave them.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::choose::{declared_labels, expression, split_outside_parentheses};
use super::observer::JOINER;
use super::{Feature, Observation};
use crate::diagnostic::{Error, Result, Source};
use crate::model::Model;
use crate::syntax::parse_expression;

/// The observation of `truth` that gave these symbols. None if they are just names of their own.
///
/// Traces do not say which labels were observed but never held, so the default is tried first.
pub fn reinterpret(truth: &Model, symbols: &[&str]) -> Result<Option<Observation>> {
    let seen = if truth.outputs.is_some() {
        vec![Feature::Output]
    } else {
        features_in_order(truth, symbols)
    };
    let mut with_all_labels = Observation {
        features: declared_labels(truth).collect(),
    };
    seen.iter()
        .filter(|feature| !matches!(feature, Feature::Label(name) if name != "deadlock"))
        .for_each(|feature| with_all_labels.add(feature.clone()));
    let candidates = [with_all_labels, Observation { features: seen }];

    let mut stranger = "";
    for observation in candidates.into_iter().skip(truth.outputs.is_some().into()) {
        let known = observation.outputs(truth)?.names;
        match symbols.iter().find(|symbol| known.find(symbol).is_none()) {
            Some(symbol) => stranger = symbol,
            None => return Ok(Some(observation)),
        }
    }
    // Taken as plain names, such symbols would leave the true model's labels false throughout.
    let is_composed = |symbol: &&str| {
        !truth.labels.contains_key(*symbol)
            && parts(symbol).all(|part| feature_of(truth, part).is_some())
    };
    if symbols.iter().any(is_composed) {
        let error = Error::new(format!(
            "no state of the true model shows the learned symbol `{stranger}`"
        ));
        return Err(
            error.help("give the model and the constants that the traces were simulated from")
        );
    }
    Ok(None)
}

/// The parts of a symbol, without the values of variables.
fn parts(symbol: &str) -> impl Iterator<Item = &str> {
    split_outside_parentheses(symbol, JOINER)
        .filter_map(|part| split_outside_parentheses(part, '=').next())
}

/// The features that the symbols name, in an order that agrees with each of them.
fn features_in_order(truth: &Model, symbols: &[&str]) -> Vec<Feature> {
    let mut earlier = IndexMap::<&str, BTreeSet<&str>>::new();
    for &symbol in symbols {
        let mut previous = None;
        for part in split_outside_parentheses(symbol, JOINER) {
            // A variable keeps its `=`, which tells it from a label of the same name.
            let name = parts(part).next().unwrap_or_default();
            let name = part.get(..=name.len()).unwrap_or(name);
            earlier
                .entry(name)
                .or_default()
                .extend(previous.replace(name));
        }
    }
    let mut order = Vec::new();
    while let Some(next) = earlier
        .values()
        .position(|before| before.iter().all(|name| !earlier.contains_key(name)))
    {
        order.extend(earlier.swap_remove_index(next).map(|(name, _)| name));
    }
    order
        .into_iter()
        .filter_map(|name| feature_of(truth, name))
        .collect()
}

fn feature_of(truth: &Model, name: &str) -> Option<Feature> {
    if truth.labels.contains_key(name) {
        return Some(Feature::Label(name.to_owned()));
    }
    let expr = parse_expression(&Source::new("", name.trim_end_matches('='))).ok()?;
    let feature = expression(truth.valuations.scope(), &expr).ok()?;
    truth
        .valuations
        .scope()
        .constant(&expr)
        .is_err()
        .then_some(feature)
}
