//! Random formulas, and the errors that a learned model and the baseline make on them.

use itertools::{Itertools, izip};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

use super::battery::{Battery, numbers};
use super::grammar::Grammar;
use crate::check::Answer;
use crate::diagnostic::{Error, Result, Source};
use crate::ids::StateId;
use crate::model::{Model, Outputs};
use crate::pipeline::Outcome;
use crate::reproduce::case::{Fields, Instance};
use crate::sparse::Matrix;
use crate::study::Spread;
use crate::syntax::{Property, parse_properties};

/// Values that are this close agree: it is the precision of the checker.
const AGREEMENT: f64 = 1e-6;

/// The text of so many formulas. They are the same whatever the seeds of the samples.
pub(super) fn draw(grammar: &Grammar, count: usize) -> Result<Vec<String>> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let formula = |_| Ok(format!("P=? [ {} ]", grammar.sentence(&mut rng)?));
    (0..count).map(formula).collect()
}

/// The random formulas on one true model.
pub(super) struct Formulas<'a> {
    instance: &'a Instance<'a>,
    /// The random formulas, and then the properties of Figure 14.
    battery: Battery,
    paths: u32,
    symbols: Outputs,
    pub truth: Vec<f64>,
    pub baseline: Vec<f64>,
}

impl<'a> Formulas<'a> {
    pub fn new(instance: &'a Instance<'a>, texts: &[String], paths: u32) -> Result<Self> {
        let (experiment, model) = (&instance.experiment, instance.truth());
        let resolve = |text: &String| {
            let file = parse_properties(&Source::new(text, text))?;
            let question = experiment
                .truth
                .subject
                .questions(&file)?
                .into_iter()
                .exactly_one();
            question
                .map_err(|_| Error::new("this is not one formula").in_file(text))?
                .property
        };
        let mut properties: Vec<Property> = texts.iter().map(resolve).try_collect()?;
        let truth = numbers(model, &properties)?;
        for question in &experiment.truth.questions {
            properties.push(question.property.clone()?);
        }
        let battery = Battery::new(model, &properties);
        let itself = model.transitions.states().collect_vec();
        let mut baseline = battery.values(&baseline(model), &itself, paths, 0)?;
        baseline.truncate(truth.len());
        Ok(Self {
            instance,
            battery,
            paths,
            symbols: experiment.chosen.observation.outputs(model)?,
            truth,
            baseline,
        })
    }

    /// Records the mean errors on the random formulas, and gives the outcomes of Figure 14.
    pub fn check(&self, learned: &Model, seed: u64, fields: &mut Fields) -> Result<Vec<Outcome>> {
        let values = self.values(learned, seed)?;
        let (random, fixed) = values.split_at(self.truth.len());
        let (errors, of_baseline): (Vec<_>, Vec<_>) = izip!(&self.truth, random, &self.baseline)
            .map(|(truth, learned, baseline)| ((truth - learned).abs(), (truth - baseline).abs()))
            .filter(|(learned, baseline)| learned.max(*baseline) > AGREEMENT)
            .unzip();
        fields.insert("formulas".to_owned(), json!(errors.len()));
        for (name, errors) in [("formula_error", errors), ("baseline_error", of_baseline)] {
            // With no formula left, the mean is NaN, and no model is wrong on any.
            let mean = Spread::from_iter(errors).mean.max(0.0);
            fields.insert(name.to_owned(), json!(mean));
        }
        let answers = fixed.iter().map(|&value| Ok(Answer::Number(value)));
        let truth = &self.instance.experiment.truth;
        Ok(truth.outcomes(&truth.questions, answers.collect()))
    }

    fn values(&self, learned: &Model, seed: u64) -> Result<Vec<f64>> {
        let outputs = learned
            .outputs
            .as_ref()
            .expect("a learned model has outputs");
        let states = self.symbols.states();
        let true_state = |&output| -> StateId {
            let symbol = self.symbols.names.find(outputs.names.name(output));
            states[symbol.expect("traces show true states").0 as usize][0]
        };
        let shown = outputs.of_state.iter().map(true_state).collect_vec();
        self.battery.values(learned, &shown, self.paths, seed)
    }
}

/// One state for each symbol, which it leaves at rate 1 for any state with equal chance.
fn baseline(truth: &Model) -> Model {
    let count = truth.state_count();
    let row = || (0..count).map(|target| (target, 1.0 / count as f64));
    Model {
        transitions: Matrix::from_rows((0..count).map(|_| [row()])),
        rewards: Vec::new(),
        ..truth.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reproduce::case::Case;
    use crate::reproduce::cluster::{GRAMMAR, MODEL, ORACLE, VARIABLES};
    use crate::reproduce::learners::TREE;
    use crate::simulate::Size;
    use crate::study::Point;

    #[test]
    fn simulated_values_agree_with_the_checker_and_the_oracle_has_one_state_a_symbol() {
        let case = Case::new("cluster.sm", "N", MODEL, r#"P=? [ X "premium" ]"#).unwrap();
        let case = case.observing(&VARIABLES, 0.05);
        let instance = case.instance(2).unwrap();
        let grammar = Grammar::parse(&Source::new("g", GRAMMAR)).unwrap();
        let texts = draw(&grammar, 80).unwrap();
        let formulas = Formulas::new(&instance, &texts, 40_000).unwrap();
        let all = format!(r#"{}; P=? [ X "premium" ]"#, texts.join(";"));
        let file = parse_properties(&Source::new("all", all)).unwrap();
        let questions = instance.experiment.truth.subject.questions(&file).unwrap();
        let properties = crate::pipeline::Question::askable(&questions);
        let assert_close = |simulated: &[f64], model: &Model| {
            let exact = numbers(model, &properties).unwrap();
            assert!(exact.iter().filter(|it| (0.05..0.95).contains(*it)).count() > 10);
            for (simulated, exact) in simulated.iter().zip(exact) {
                assert!(
                    (simulated - exact).abs() < 0.01,
                    "{simulated} against {exact}"
                );
            }
        };
        assert_close(&formulas.baseline, &baseline(instance.truth()));
        for learner in [TREE, ORACLE] {
            let point = Point {
                size: Size::Symbols(300),
                method: learner.method,
                seed: 1,
            };
            let check = |learned: &Model, _: &mut _| {
                assert_close(&formulas.values(learned, 1)?, learned);
                let shown = &learned.outputs.as_ref().unwrap().of_state;
                assert_eq!(shown.iter().all_unique(), learner.name == ORACLE.name);
                Ok(Vec::new())
            };
            instance.measure(&point, check).unwrap();
        }
    }
}
