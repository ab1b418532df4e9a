//! The results for one property, and the row of a table that shows them.

use super::Question;
use crate::check::Answer;
use crate::diagnostic::{Error, Result};
use crate::evaluate::Interval;
use crate::report::Cell;
use crate::syntax::{ExprKind, Quantity};

/// A property's value on a model and, where there is one, on the true model.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// What was asked.
    pub question: Question,
    /// The value on the true model.
    pub truth: Option<Result<Answer>>,
    /// The value on the model at hand, which is the learned one if there are two.
    pub value: Result<Answer>,
    /// The 95% interval around a learned value.
    pub interval: Option<Interval>,
}

/// The Kullback-Leibler distance from a true to a learned probability, in nats: equation 5 of Mao
/// et al. It is infinite where the learned model is wrongly certain.
pub fn kl_error(truth: f64, learned: f64) -> f64 {
    let term = |p: f64, q: f64| {
        if p > 0.0 {
            p * (p / q.max(0.0)).ln()
        } else {
            0.0
        }
    };
    (term(truth, learned) + term(1.0 - truth, 1.0 - learned)).max(0.0)
}

impl Outcome {
    /// One for each question, with no true value and no interval yet.
    pub fn all(questions: &[Question], values: Vec<Result<Answer>>) -> Vec<Self> {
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

    /// The [`kl_error`], if the property is a probability.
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
    pub fn cells(&self) -> Vec<(&'static str, Cell)> {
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
}
