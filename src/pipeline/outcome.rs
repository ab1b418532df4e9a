//! The results for one property, and the row of a table that shows them.

use super::Question;
use crate::check::Answer;
use crate::diagnostic::{Error, Result};
use crate::interval::Interval;
use crate::pac::divergence;
use crate::report::Cell;
use crate::syntax::{ExprKind, Quantity};

/// A probability this close to 1 is 1.
const ROUNDING: f64 = 1e-13;

/// A property's value on a model and, where there is one, on the true model.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// What was asked.
    pub question: Question,
    /// The value on the true model.
    pub truth: Option<Result<Answer>>,
    /// The value on the model at hand, which is the learned one if there are two.
    pub value: Result<Answer>,
    /// The 95% interval around a learned value. For a Boolean, whether it surely and possibly holds.
    pub interval: Option<Interval<Answer>>,
}

/// The Kullback-Leibler distance from a true to a learned probability, in nats: equation 5 of Mao
/// et al. It is infinite where the learned model is wrongly certain.
fn kl_error(truth: f64, learned: f64) -> f64 {
    // A certainty that is a sum can fall short of 1, and that must not decide what is infinite.
    let rounded = |chance: f64| if chance > 1.0 - ROUNDING { 1.0 } else { chance };
    divergence(rounded(truth), rounded(learned)).max(0.0)
}

impl Outcome {
    /// The names of all the columns that [`Self::cells`] can have.
    pub(crate) const COLUMNS: [&str; 10] = [
        "property",
        "value",
        "true",
        "learned",
        "low",
        "high",
        "abs_error",
        "kl_error",
        "name",
        "error",
    ];

    /// One for each question, with no true value and no interval yet.
    pub(crate) fn all(questions: &[Question], values: Vec<Result<Answer>>) -> Vec<Self> {
        let outcome = |(question, value): (&Question, _)| Self {
            question: question.clone(),
            truth: None,
            value,
            interval: None,
        };
        questions.iter().zip(values).map(outcome).collect()
    }

    /// Why the property failed, on either model.
    pub fn error(&self) -> Option<&Error> {
        self.truth
            .iter()
            .chain([&self.value])
            .find_map(|answer| answer.as_ref().err())
    }

    /// The distance between the true and the learned number. Of ranges, that of the worse end.
    pub fn absolute_error(&self) -> Option<f64> {
        let ends = |answer: &Result<Answer>| answer.as_ref().ok()?.ends();
        let (truth, learned) = (ends(self.truth.as_ref()?)?, ends(&self.value)?);
        let distance = |a: f64, b: f64| if a == b { 0.0 } else { (a - b).abs() };
        Some(distance(truth.0, learned.0).max(distance(truth.1, learned.1)))
    }

    /// The Kullback-Leibler distance from the true to the learned value, if it is a probability.
    pub fn kl_error(&self) -> Option<f64> {
        let ExprKind::Query(query) = &self.question.property.as_ref().ok()?.expr.kind else {
            return None;
        };
        match (&query.quantity, self.truth.as_ref()?, &self.value) {
            (
                Quantity::Probability(_) | Quantity::LongRun(_),
                Ok(Answer::Number(truth)),
                Ok(Answer::Number(learned)),
            ) => Some(kl_error(*truth, *learned)),
            _ => None,
        }
    }

    /// The cells of its row. Which columns there are depends only on whether there is a true model.
    pub(crate) fn cells(&self) -> Vec<(&'static str, Cell)> {
        let error = self.error();
        let shown = |answer: &Result<Answer>| {
            answer
                .as_ref()
                .ok()
                .filter(|_| error.is_none())
                .copied()
                .into()
        };
        let mut cells = vec![("property", self.question.text.as_str().into())];
        match &self.truth {
            Some(truth) => cells.extend([("true", shown(truth)), ("learned", shown(&self.value))]),
            None => cells.push(("value", shown(&self.value))),
        }
        let (low, high) = self
            .interval
            .filter(|_| error.is_none())
            .map(|it| (it.low, it.high))
            .unzip();
        cells.extend([("low", low.into()), ("high", high.into())]);
        if self.truth.is_some() {
            cells.extend([
                ("abs_error", self.absolute_error().into()),
                ("kl_error", self.kl_error().into()),
            ]);
        }
        cells.push(("name", self.question.name.clone().into()));
        cells.push(("error", error.map(Error::to_string).into()));
        cells
    }
}

/// The mean errors of the learned values that are probabilities.
pub(crate) struct MeanErrors {
    /// How many there are.
    pub count: usize,
    pub absolute: f64,
    /// Over the finite errors, if there are any.
    pub kl: Option<f64>,
    /// How many KL errors are infinite.
    pub infinite: usize,
}

impl MeanErrors {
    pub fn of(outcomes: &[Outcome]) -> Option<Self> {
        let errors = |it: &Outcome| it.absolute_error().zip(it.kl_error());
        let (absolute, mut kl): (Vec<f64>, Vec<f64>) = outcomes.iter().filter_map(errors).unzip();
        kl.retain(|error| error.is_finite());
        let mean = |values: &[f64]| {
            (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
        };
        Some(Self {
            count: absolute.len(),
            absolute: mean(&absolute)?,
            kl: mean(&kl),
            infinite: absolute.len() - kl.len(),
        })
    }
}

impl From<Answer> for Cell {
    fn from(answer: Answer) -> Self {
        match answer {
            Answer::Number(number) => Self::Number(number),
            Answer::Bool(holds) => Self::Bool(holds),
            Answer::Range(low, high) => Self::Range(low, high),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::kl_error;

    #[test]
    fn only_wrong_certainty_has_an_infinite_kl_error() {
        assert!((kl_error(0.5, 0.25) - 0.5 * (4.0_f64 / 3.0).ln()).abs() < 1e-15);
        assert!((kl_error(0.0, 0.5) - 2.0_f64.ln()).abs() < 1e-15);
        assert_eq!([kl_error(0.0, 0.0), kl_error(1.0, 1.0)], [0.0; 2]);
        assert_eq!([kl_error(0.1, 0.0), kl_error(0.1, 1.0)], [f64::INFINITY; 2]);
    }

    #[test]
    fn rounding_does_not_decide_what_is_certain() {
        let sum: f64 = [0.1; 10].iter().sum();
        assert!(sum < 1.0);
        assert_eq!(
            [kl_error(sum, 1.0), kl_error(0.9, sum)],
            [0.0, f64::INFINITY]
        );
    }
}
