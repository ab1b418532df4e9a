//! Learning with a proved guarantee: sample until, except with probability delta, the learned
//! values are within epsilon of the true ones.
//!
//! It follows Bazille, Genest, Jégourel and Sun, "Learning Stochastic Systems with Global PAC
//! Bounds". The whole state is observed, and the support is known. `docs/pac.md` has the proofs.
//!
//! ```
//! use tracemark::pac::{Request, certify};
//! use tracemark::{Constants, Silent};
//!
//! let truth = tracemark::read_model("prism-models/retry.pm", &Constants::default())?;
//! let asked = tracemark::properties(&truth, r#"P=? [ F "failed" ]"#)?;
//! let certificate = certify(&truth, &asked, &Request::new(0.01, 0.05), &Silent)?;
//! let bounds = certificate.estimates[0].clone()?.bounds.unwrap();
//! assert!(bounds.contains(6.0 / 64.0) && bounds.high - bounds.low < 0.021);
//! # Ok::<(), tracemark::Error>(())
//! ```

mod claim;
mod conditioning;
mod confidence;
mod curiosity;
mod failure;
mod findings;
mod intervals;
mod mode;
mod robust;
mod rule;
mod sampler;
mod visits;

#[doc(no_inline)]
pub use crate::interval::Interval;
pub(crate) use conditioning::stated_forecast;
pub(crate) use confidence::divergence;
pub use intervals::IntervalModel;
pub use mode::Mode;

use self::claim::{Claim, Number, threshold};
use self::findings::{Bounded, Findings};
use self::sampler::{Sampler, support_of};
use crate::check::{Answer, check};
use crate::diagnostic::{Error, Result};
use crate::graph::{all_states, reachable, set_of};
use crate::model::{Initial, Model};
use crate::progress::{Progress, Silent};
use crate::syntax::Property;

/// The guarantee that is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    /// The absolute error allowed, above 0.
    pub epsilon: f64,
    /// The chance allowed that any part of the guarantee fails, between 0 and 1.
    pub delta: f64,
    /// `None` picks one from the properties.
    pub mode: Option<Mode>,
    /// It alone fixes the sample.
    pub seed: u64,
    /// A guarantee that needs more transitions of the system is refused.
    pub max_events: u64,
}

/// A learned model, and what is proved of it.
#[derive(Clone, Debug)]
pub struct Certificate {
    /// The mode that was used.
    pub mode: Mode,
    /// What is guaranteed, in words.
    pub guarantee: String,
    /// The transitions that were observed.
    pub events: u64,
    /// The runs that they came in.
    pub runs: u64,
    /// What was added to each count of the support: 0 for the frequency estimate.
    pub smoothing: f64,
    /// It has the states, variables, labels and rewards of the true model.
    pub model: Model,
    /// Present in [`Mode::Intervals`].
    pub intervals: Option<IntervalModel>,
    /// For each property, its learned value or the reason why it has no guarantee.
    pub estimates: Vec<Result<Estimate>>,
}

/// What is known of one property.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// Its learned value.
    pub learned: Answer,
    /// Bounds on its true value or, where it has a threshold, on the number that is compared.
    /// There are none where the support decides the property, which is then exact.
    pub bounds: Option<Interval>,
    /// Whether a threshold lies within those bounds, so that the verdict could be wrong.
    pub is_undecided: bool,
}

impl Certificate {
    /// The states that the model can reach. The frequency estimate also lists those that no run
    /// came to.
    pub fn reachable_states(&self) -> usize {
        let matrix = &self.model.transitions;
        let starts = set_of(matrix, &self.model.initial.states());
        reachable(matrix, &starts, &all_states(matrix)).count_ones(..)
    }
}

impl Request {
    /// The default limit: a minute or two of sampling.
    pub const MAX_EVENTS: u64 = 10_000_000_000;

    /// A request in the default mode, with seed 0.
    pub fn new(epsilon: f64, delta: f64) -> Self {
        Self {
            epsilon,
            delta,
            mode: None,
            seed: 0,
            max_events: Self::MAX_EVENTS,
        }
    }

    /// The events after which a forecast is believed, and a single run is given up.
    fn pilot_events(&self) -> u64 {
        (self.max_events / 100).max(self.max_events.min(10_000_000))
    }
}

/// Samples `truth` until the guarantee holds, jointly, for the
/// [`properties`](crate::properties) that have one.
pub fn certify(
    truth: &Model,
    properties: &[Property],
    request: &Request,
    progress: &dyn Progress,
) -> Result<Certificate> {
    let Request { epsilon, delta, .. } = *request;
    if !(0.0 < epsilon && epsilon.is_finite() && 0.0 < delta && delta < 1.0) {
        return Err(Error::new(
            "epsilon must be above 0, and delta between 0 and 1",
        ));
    }
    if matches!(&truth.initial, Initial::Distribution(first) if first.len() > 1) {
        return Err(
            Error::new("there is no guarantee for a model whose first state is random")
                .help("let one initial state draw it"),
        );
    }
    let support = &support_of(truth);
    let (mode, claims) = claims(properties, support, request)?;
    let numbers: Vec<&Number> = mode::numbers(&claims).collect();
    let mut sampler = Sampler::new(truth, support, request.seed, request.pilot_events());
    let findings = Findings::of(mode, &numbers, &mut sampler, request, progress)?;
    let model = sampler.learned(findings.smoothing);

    let mut bounded = findings.numbers.into_iter();
    let estimate = |(claim, learned): (&Result<Claim>, Result<Answer>)| {
        let Claim::Number(number) = claim.as_ref().map_err(Error::clone)? else {
            return Ok(Estimate {
                learned: learned?,
                bounds: None,
                is_undecided: false,
            });
        };
        let found = bounded.next().expect("each number has its bounds");
        let Bounded { bounds, share } = found.map_err(|error| error.or_at(number.span))?;
        Ok(Estimate {
            learned: share.map_or(learned, |share| Ok(Answer::Number(share)))?,
            bounds: Some(bounds),
            is_undecided: threshold(number.query, support).is_some_and(|at| bounds.contains(at)),
        })
    };
    let learned = claims.iter().zip(check(&model, properties, progress));
    Ok(Certificate {
        mode,
        guarantee: mode.guarantee(request, numbers.len()),
        events: sampler.sample.events,
        runs: sampler.sample.runs,
        estimates: learned.map(estimate).collect(),
        smoothing: findings.smoothing,
        intervals: findings.intervals,
        model,
    })
}

/// The mode to use, and what it can claim of each property.
fn claims<'a>(
    properties: &'a [Property],
    support: &Model,
    request: &Request,
) -> Result<(Mode, Vec<Result<Claim<'a>>>)> {
    let claim = |(property, checked): (_, Result<_>)| {
        Claim::of(property, support).and_then(|claim| checked.map(|_| claim))
    };
    let on_support = check(support, properties, &Silent);
    let mut claims: Vec<_> = properties.iter().zip(on_support).map(claim).collect();
    let mode = request
        .mode
        .unwrap_or_else(|| Mode::suited_to(&claims, support, request));
    mode.suits(support)?;
    for (claim, property) in claims.iter_mut().zip(properties) {
        if let Ok(Err(uncovered)) = claim.as_ref().map(|claim| mode.covers(claim, support)) {
            *claim = Err(uncovered.or_at(&property.expr.span));
        }
    }
    Ok((mode, claims))
}
