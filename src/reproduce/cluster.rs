//! The workstation cluster: section 5.2 of Mao et al.

use std::sync::Arc;

use itertools::{Itertools, izip};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Map, Value, json};

use super::battery::{Battery, numbers};
use super::case::{ALERGIA, Case, Cells, EVIDENCE, Instance, Learner, SOURCE, TREE, alergia};
use super::grammar::Grammar;
use super::printed::{CLUSTER_SIZES, CLUSTERS};
use super::{Options, Reproduction, cluster_report as report};
use crate::check::Answer;
use crate::diagnostic::{Error, Result, Source};
use crate::ids::StateId;
use crate::model::{Model, Outputs};
use crate::progress::Progress;
use crate::sparse::Matrix;
use crate::study::{Job, Runner, Spread};
use crate::syntax::{Property, parse_properties};

const VARIABLES: [&str; 5] = ["left", "right", "left_switch", "right_switch", "backbone"];
const MEAN_LENGTH: f64 = 50.0;
/// Values that are this close agree: it is the precision of the checker.
const AGREEMENT: f64 = 1e-6;

/// The whole state is observed, so the true structure has one state a symbol. ALERGIA gives that
/// where no test can fail.
pub(super) const ORACLE: Learner = Learner::new("oracle", alergia(1e-60, false), 3);
pub(super) const LEARNERS: [Learner; 4] = [TREE, ORACLE, ALERGIA, EVIDENCE];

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

/// Tables 3 and 4, and Figures 14 and 15. `grammar` replaces the one of the random formulas.
pub fn cluster(
    options: Options<'_>,
    grammar: Option<Arc<Source>>,
    progress: &dyn Progress,
) -> Result<Reproduction> {
    let (count, paths, sizes, clusters) = match options.quick {
        true => (100, 2500, &CLUSTER_SIZES[..2], &CLUSTERS[..1]),
        false => (1000, 40_000, &CLUSTER_SIZES[..], &CLUSTERS[..]),
    };
    let built_in = || {
        Source::new(
            "formulas.grammar",
            include_str!("../../grammars/formulas.grammar"),
        )
    };
    let source = grammar.unwrap_or_else(built_in);
    let grammar = Grammar::parse(&source)?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let draw = |_| Ok(format!("P=? [ {} ]", grammar.sentence(&mut rng)?));
    let texts = (0..count).map(draw).collect::<Result<Vec<_>>>()?;

    let model = include_str!("../../prism-models/cluster.sm");
    let properties = include_str!("../../prism-models/cluster.props");
    let case =
        Case::new("cluster.sm", "N", model, properties)?.observing(&VARIABLES, 1.0 / MEAN_LENGTH);
    let instances: Vec<_> = clusters
        .iter()
        .map(|it| case.instance(it.stations))
        .try_collect()?;
    let common = case.common(&format!("{paths} simulated paths"), &texts.join("\n"))?;
    let (seeds, mut runner) = (options.seeds(), Runner::new(common, options.folder));
    let mut all_formulas = Vec::new();
    for instance in &instances {
        progress.stage("checking the random formulas", None);
        let formulas = Formulas::new(instance, &texts, paths).map_err(|error| {
            let message = format!("the grammar gave a formula that cannot be checked: {error}");
            Error::at(grammar.start(), message)
        })?;
        let points = instance.points(sizes, &LEARNERS.map(|it| it.method), &seeds);
        let measure = |formulas: &&Formulas<'_>, job: &Job| formulas.measure(job);
        runner.run(
            instance.constants(),
            &points,
            progress,
            || Ok(&formulas),
            measure,
        )?;
        all_formulas.push(formulas);
    }
    let study = runner.finish();

    let cells = |instance| Cells {
        instance,
        study: &study,
        sizes,
    };
    let all = instances.iter().map(cells).collect_vec();
    let mut dossier = options.dossier("The workstation cluster", SOURCE);
    dossier.page.fact("seeds", format!("1 to {}", seeds.len()));
    dossier
        .page
        .fact("formulas", format!("{count}, from {}", source.name));
    dossier.page.note(
        "|S| counts outputs and delays, as in the paper. \"alergia\" has epsilon 0.5, \"evidence\" is \
         the default learner, \"tree\" is the unmerged prefix tree, and \"oracle\" has the true \
         structure. Figures are means over the seeds, and bands run from the least value to the greatest.",
    );
    dossier.page.note(format!(
        "True values come from the checker. On the other models, F<=t, G<=t and U<=t come from \
         {paths} simulated paths, with a standard error of at most {}.",
        0.5 / f64::from(paths).sqrt()
    ));
    report::models(&mut dossier, &all);
    report::quality_of_service(&mut dossier, &all);
    report::sizes(&mut dossier, &all);
    let headline = report::errors(&mut dossier, &all);
    report::formulas(&mut dossier, &all, &texts, &all_formulas);
    dossier.file("results", study.table());
    Ok(Reproduction {
        dossier,
        headline,
        study,
    })
}

impl<'a> Formulas<'a> {
    fn new(instance: &'a Instance<'a>, texts: &[String], paths: u32) -> Result<Self> {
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

    fn measure(&self, job: &Job) -> Result<Map<String, Value>> {
        self.instance.measure(&job.point, |learned, fields| {
            let values = self.values(learned, job.point.seed)?;
            let (random, fixed) = values.split_at(self.truth.len());
            let telling = izip!(&self.truth, random, &self.baseline)
                .map(|(truth, learned, baseline)| {
                    ((truth - learned).abs(), (truth - baseline).abs())
                })
                .filter(|(learned, baseline)| learned.max(*baseline) > AGREEMENT);
            let (errors, of_baseline): (Vec<_>, Vec<_>) = telling.unzip();
            fields.insert("formulas".to_owned(), json!(errors.len()));
            for (name, errors) in [("formula_error", errors), ("baseline_error", of_baseline)] {
                // With no formula left, no model is wrong on any.
                fields.insert(
                    name.to_owned(),
                    json!(Spread::from_iter(errors).mean.max(0.0)),
                );
            }
            let answers = fixed.iter().map(|&value| Ok(Answer::Number(value)));
            let truth = &self.instance.experiment.truth;
            Ok(truth.outcomes(&truth.questions, answers.collect()))
        })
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
    use crate::simulate::Size;
    use crate::study::Point;

    #[test]
    fn simulated_values_agree_with_the_checker_and_the_oracle_has_one_state_a_symbol() {
        let model = include_str!("../../prism-models/cluster.sm");
        let case = Case::new("cluster.sm", "N", model, r#"P=? [ X "premium" ]"#).unwrap();
        let case = case.observing(&VARIABLES, 0.05);
        let instance = case.instance(2).unwrap();
        let text = include_str!("../../grammars/formulas.grammar");
        let grammar = Grammar::parse(&Source::new("g", text)).unwrap();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(7);
        let draw = |_| format!("P=? [ {} ]", grammar.sentence(&mut rng).unwrap());
        let texts = (0..80).map(draw).collect_vec();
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
