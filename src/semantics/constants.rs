//! The values that `--const` gives to undefined constants.

use std::fmt;

use indexmap::IndexMap;
use itertools::Itertools;

use super::Scope;
use crate::diagnostic::{Error, Result, Source};
use crate::syntax::{Constant, Value, is_identifier, parse_expression};

/// The most combinations of values in one sweep.
const MAX_SWEEP: usize = 100_000;

/// A value for each of some constants, in the order given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Constants(IndexMap<String, Value>);

impl Constants {
    /// Every combination that texts such as `N=2:2:10,p=0.5` ask for. The last name varies fastest.
    ///
    /// As in PRISM, `low:high` and `low:step:high` include both ends. No texts give one
    /// combination, which is empty.
    pub fn sweep(texts: &[String]) -> Result<Vec<Self>> {
        let mut all = vec![Self::default()];
        let parts = texts.iter().flat_map(|text| text.split(',')).map(str::trim);
        for part in parts.filter(|part| !part.is_empty()) {
            let invalid = |problem: &str| {
                Error::new(format!("in `--const {part}`: {problem}"))
                    .help("write for example `--const N=4,p=0.5`, or `N=2:2:10` for a range")
            };
            let (name, text) = part
                .split_once('=')
                .ok_or_else(|| invalid("there is no `=`"))?;
            let name = name.trim();
            if !is_identifier(name) {
                return Err(invalid(&format!("`{name}` is no name for a constant")));
            }
            if all[0].get(name).is_some() {
                return Err(invalid(&format!("`{name}` has a value already")));
            }
            let values = values(text, MAX_SWEEP / all.len()).map_err(|it| invalid(it.message()))?;
            let extended = all.into_iter().cartesian_product(values);
            all = extended
                .update(|(it, value)| it.insert(name, *value))
                .map(|it| it.0)
                .collect();
        }
        Ok(all)
    }

    /// The value of `name`.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.0.get(name).copied()
    }

    /// Gives `name` a value.
    pub fn insert(&mut self, name: impl Into<String>, value: Value) {
        self.0.insert(name.into(), value);
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, Value)> {
        self.0.iter().map(|(name, &value)| (name.as_str(), value))
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Fails if some name here is not among the `declared` constants, as after a typing error.
    pub fn check_declared<'a>(
        &self,
        declared: impl IntoIterator<Item = &'a Constant>,
    ) -> Result<()> {
        let declared: Vec<_> = declared.into_iter().collect();
        let is_unknown = |name: &&String| declared.iter().all(|it| it.name.text != **name);
        let Some(unknown) = self.0.keys().find(is_unknown) else {
            return Ok(());
        };
        let error = Error::new(format!(
            "`--const` sets `{unknown}`, but there is no such constant"
        ));
        let open = declared
            .iter()
            .filter(|it| it.value.is_none())
            .map(|it| &it.name)
            .join(", ");
        Err(if open.is_empty() {
            error
        } else {
            error.help(format!("it can set {open}"))
        })
    }
}

impl std::str::FromStr for Constants {
    type Err = Error;

    /// Reads a text such as `N=4,p=0.5`.
    fn from_str(text: &str) -> Result<Self> {
        let only = Self::sweep(&[text.to_owned()])?.into_iter().exactly_one();
        only.map_err(|_| Error::new(format!("`{text}` has a range, and not one value each")))
    }
}

impl fmt::Display for Constants {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter()
            .map(|(name, value)| format!("{name}={value}"))
            .format(",")
            .fmt(f)
    }
}

/// One value, or those of a range if they are at most `room`.
fn values(text: &str, room: usize) -> Result<Vec<Value>> {
    let value = |text| Scope::default().constant(&parse_expression(&Source::new("--const", text))?);
    let (low, step, high) = match text.split(':').map(value).collect::<Result<Vec<_>>>()?[..] {
        [only] => return Ok(vec![only]),
        [low, high] => (low, Value::Int(1), high),
        [low, step, high] => (low, step, high),
        _ => return Err(Error::new("a range is `low:high` or `low:step:high`")),
    };
    let (Some(from), Some(by), Some(to)) = (low.number(), step.number(), high.number()) else {
        return Err(Error::new("a range needs numbers"));
    };
    // The slack keeps the last value of `0:0.1:0.3`, where the quotient falls just short of 3.
    let steps = ((to - from) / by + 1e-9).floor();
    if steps.is_nan() || steps < 0.0 || by == 0.0 {
        return Err(Error::new("the range has no values"));
    }
    if steps >= room as f64 {
        return Err(Error::new(format!(
            "the sweep has more than the limit of {MAX_SWEEP} runs"
        )));
    }
    let nth = |count: i64| match (low, step) {
        (Value::Int(low), Value::Int(step)) => {
            Value::Int(low.saturating_add(step.saturating_mul(count)))
        }
        _ => Value::Double(without_round_off(from + by * count as f64, by)),
    };
    Ok((0..=steps as i64).map(nth).collect())
}

/// Makes 0.30000000000000004 into 0.3: digits far below the `step` are noise.
fn without_round_off(value: f64, step: f64) -> f64 {
    let decimals = (12.0 - step.abs().log10().floor()).max(0.0) as usize;
    format!("{value:.decimals$}").parse().unwrap_or(value) + 0.0
}
