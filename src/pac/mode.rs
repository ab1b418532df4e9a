//! The guarantees on offer: which properties each covers, which is the default, and its wording.

use std::fmt;

use clap::ValueEnum;
use serde::Serialize;

use super::Request;
use super::claim::{Claim, Number};
use super::rule::Rule;
use super::visits::Visits;
use crate::diagnostic::{Error, Result};
use crate::ids::ModelKind;
use crate::model::Model;

/// Up to this many runs, a guarantee for all of CTL is cheap enough to give unasked.
const FEW_RUNS: f64 = 1e7;

/// What is guaranteed, and by which stopping rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Time-to-failure properties, by a rule that stops sooner on values near 0 or 1
    Failure,
    /// Time-to-failure properties, by the fixed number of runs of Bazille et al.
    FailureOkamoto,
    /// All of CTL at once, by expected visits
    Ctl,
    /// All of CTL at once, by the conditioning bound of Bazille et al.
    CtlStated,
    /// Any unnested properties of a chain or an MDP, by an interval model
    Intervals,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            self.to_possible_value()
                .expect("no mode is hidden")
                .get_name(),
        )
    }
}

impl Mode {
    /// The default. It rests on the support alone, so picking it uses up none of delta.
    pub(super) fn suited_to(claims: &[Result<Claim>], support: &Model, request: &Request) -> Self {
        let covers = |mode: Self| {
            let mut sound = claims.iter().flatten();
            mode.suits(support).is_ok() && sound.all(|claim| mode.covers(claim, support).is_ok())
        };
        // With cycles at the bottom, one rare state can put all of CTL out of reach.
        let is_cheap = || {
            let rule = Visits::new(support, request.epsilon, request.delta);
            rule.is_ok_and(|rule| rule.is_absorbing() && rule.fewest_events() <= FEW_RUNS)
        };
        match numbers(claims).count() {
            1 if covers(Self::Failure) => Self::Failure,
            0 if claims.is_empty() && covers(Self::Ctl) => Self::Ctl,
            1.. if covers(Self::Ctl) && is_cheap() => Self::Ctl,
            _ => Self::Intervals,
        }
    }

    /// Whether it covers all of CTL at once, and so needs no properties.
    pub(crate) fn is_ctl(self) -> bool {
        matches!(self, Self::Ctl | Self::CtlStated)
    }

    fn is_failure(self) -> bool {
        matches!(self, Self::Failure | Self::FailureOkamoto)
    }

    /// Whether the mode applies to such a model.
    pub(super) fn suits(self, support: &Model) -> Result<()> {
        let lacking = match self {
            Self::Intervals => return Ok(()),
            _ if support.kind == ModelKind::Mdp => "a chain, and this is an MDP",
            _ if self.is_failure() && support.initial.states().len() > 1 => "one initial state",
            _ => return Ok(()),
        };
        Err(Error::new(format!("--mode {self} needs {lacking}")).help("use --mode intervals"))
    }

    /// Whether the mode guarantees such a property.
    pub(super) fn covers(self, claim: &Claim, support: &Model) -> Result<()> {
        let covered = match (self, claim) {
            (Self::Intervals, _) => return Ok(()),
            (_, Claim::Number(number)) if self.is_failure() && number.race(support).is_some() => {
                return Ok(());
            }
            _ if self.is_failure() => "P=? of a U b, F b or X (a U b), with plain a and b",
            (_, Claim::Number(number)) if !number.is_ctl() => "P of one operator with no bound",
            _ => return Ok(()),
        };
        Err(
            Error::new(format!("--mode {self} guarantees only {covered}"))
                .help("use --mode intervals"),
        )
    }

    /// The guarantee in words, for so many numbers.
    pub(super) fn guarantee(self, request: &Request, numbers: usize) -> String {
        let Request { epsilon, delta, .. } = request;
        let claim = match self {
            Self::Failure | Self::FailureOkamoto if numbers > 1 => format!(
                "each learned value is within {epsilon} of the true one. Each comes from runs of \
                 its own, so the model, which pools them, carries no guarantee"
            ),
            Self::Failure | Self::FailureOkamoto => format!(
                "the learned model gives this property a value within {epsilon} of the true one. \
                 Nothing is claimed of other properties"
            ),
            Self::Ctl | Self::CtlStated => format!(
                "the learned model is within {epsilon} of the true one on all of CTL at once. That is P \
                 of X, U, F, G, W or R, with any CTL formulas as operands, in each initial state. \
                 No sample can do that for all of PCTL or LTL"
            ),
            Self::Intervals => format!(
                "every true transition probability lies in the interval model. Then each true value \
                 lies between its low and high, which are within {epsilon} of the learned value"
            ),
        };
        format!("Except with probability {delta}, {claim}.")
    }
}

/// The claims that the sample has to bear out.
pub(super) fn numbers<'a>(claims: &'a [Result<Claim>]) -> impl Iterator<Item = &'a Number<'a>> {
    claims.iter().filter_map(|claim| match claim {
        Ok(Claim::Number(number)) => Some(number),
        _ => None,
    })
}
