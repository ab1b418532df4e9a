//! What the two case studies of Mao et al. share.

use std::path::Path;
use std::time::Instant;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::diagnostic::{Result, Source};
use crate::explore::ExploreOptions;
use crate::import::ModelFile;
use crate::learn::{Epsilon, Method, Sample};
use crate::model::Model;
use crate::pipeline::{Engine, Experiment, Outcome, Subject, Truth, trace_length};
use crate::progress::Silent;
use crate::report::{Cell, Series, Table};
use crate::semantics::Constants;
use crate::simulate::{Length, Sampling, Size};
use crate::study::{Common, Point, Record, Spread, Study};
use crate::syntax::{self, PropertyFile, parse_program, parse_properties};

pub(super) const SOURCE: &str = "Mao, Chen, Jaeger, Nielsen, Larsen and Nielsen, Learning \
    Deterministic Probabilistic Automata from a Model Checking Perspective";

/// The traces from which the mean length is taken.
const PILOT_TRACES: u64 = 20_000;

/// A method, with its name and its colour in every plot.
#[derive(Clone, Copy)]
pub(super) struct Learner {
    pub name: &'static str,
    pub method: Method,
    pub look: usize,
}

pub(super) const EVIDENCE: Learner = Learner::new("evidence", Method::Evidence, 0);
pub(super) const ALERGIA: Learner = Learner::new("alergia", alergia(0.5, false), 1);
pub(super) const TREE: Learner = Learner::new("tree", Method::Tree, 2);
/// The colour of true values.
pub(super) const TRUE_LOOK: usize = 4;

impl Learner {
    pub const fn new(name: &'static str, method: Method, look: usize) -> Self {
        Self { name, method, look }
    }
}

pub(super) const fn alergia(epsilon: f64, aggregate: bool) -> Method {
    Method::Alergia {
        epsilon: Epsilon::Fixed(epsilon),
        aggregate,
    }
}

/// A model with one open constant, and its properties.
pub(super) struct Case {
    name: &'static str,
    constant: &'static str,
    file: ModelFile,
    properties: PropertyFile,
    observe: Vec<String>,
    stop: Option<f64>,
    engine: Engine,
}

/// One instance of a [`Case`], ready for cells.
pub(super) struct Instance<'a> {
    /// The value of the constant.
    pub value: u64,
    pub experiment: Experiment<'a>,
    length: Length,
    /// The share of outputs among the symbols that the paper counts.
    output_share: f64,
}

impl Case {
    pub fn new(
        name: &'static str,
        constant: &'static str,
        model: &str,
        properties: &str,
    ) -> Result<Self> {
        Ok(Self {
            name,
            constant,
            file: ModelFile::Program(parse_program(&Source::new(name, model))?),
            properties: parse_properties(&Source::new("properties", properties))?,
            observe: Vec::new(),
            stop: None,
            engine: Engine::Builtin,
        })
    }

    /// Shows these variables, in traces that are cut with this chance.
    pub fn observing(mut self, variables: &[&str], stop: f64) -> Self {
        self.observe = variables.iter().map(ToString::to_string).collect();
        self.stop = Some(stop);
        self
    }

    /// The settings of its cells. `more` is whatever else is asked of each model.
    pub fn common(&self, checker: &str, more: &str) -> Result<Common> {
        let asked = format!("{}{more}", self.properties);
        Ok(Common {
            stop: self.stop,
            checker: checker.to_owned(),
            ..Common::new(self.name, &self.file, &asked, &self.observe)?
        })
    }

    pub fn instance(&self, value: u64) -> Result<Instance<'_>> {
        let mut constants = Constants::default();
        constants.insert(self.constant, syntax::Value::Int(value as _));
        let subject = Subject::new(Path::new(self.name), &self.file, &constants)?;
        let options = ExploreOptions::default();
        let truth = Truth::new(subject, &self.properties, &options, &self.engine, &Silent)?;
        let experiment = Experiment::new(truth, &self.observe)?;
        let simulator = experiment.simulator()?;
        let length = trace_length(&simulator, self.stop)?;
        let size = Size::Traces(PILOT_TRACES);
        let pilot = simulator.sample(
            &Sampling {
                size,
                length,
                seed: 0,
            },
            &Silent,
        )?;
        drop(simulator);
        let outputs = pilot.symbol_count() as f64;
        Ok(Instance {
            value,
            experiment,
            length,
            output_share: outputs / (2.0 * outputs - pilot.len() as f64),
        })
    }
}

impl Instance<'_> {
    pub fn truth(&self) -> &Model {
        &self.experiment.truth.model
    }

    pub fn constants(&self) -> &Constants {
        self.experiment.truth.subject.constants()
    }

    /// The outputs in a sample of the paper's size `n`, which counts inputs and delays too.
    fn outputs(&self, n: u64) -> u64 {
        (n as f64 * self.output_share).round() as u64
    }

    /// The cells of these sizes, as the paper counts them.
    pub fn points(&self, sizes: &[u64], methods: &[Method], seeds: &[u64]) -> Vec<Point> {
        let sizes = sizes.iter().map(|&n| Size::Symbols(self.outputs(n)));
        Point::grid(&sizes.collect_vec(), methods, seeds)
    }

    /// Simulates and learns. `check` gets the model, and may add to the fields of the record.
    pub fn measure(
        &self,
        &Point { size, method, seed }: &Point,
        check: impl FnOnce(&Model, &mut Map<String, Value>) -> Result<Vec<Outcome>>,
    ) -> Result<Map<String, Value>> {
        let sampling = Sampling {
            size,
            length: self.length,
            seed,
        };
        let traces = self.experiment.simulator()?.sample(&sampling, &Silent)?;
        let started = Instant::now();
        let learned = self.experiment.learn(&traces, &method, &Silent)?;
        let mut fields = Map::new();
        let mut field = |name: &str, value: Value| fields.insert(name.to_owned(), value);
        field("learning_seconds", json!(started.elapsed().as_secs_f64()));
        if method == Method::Tree {
            let started = Instant::now();
            Sample::new(&traces)?;
            field("tree_seconds", json!(started.elapsed().as_secs_f64()));
        }
        field("traces", json!(traces.len()));
        field(
            "paper_symbols",
            json!(2 * traces.symbol_count() - traces.len()),
        );
        field("states", json!(self.truth().state_count()));
        field("learned_states", json!(learned.state_count()));
        let mut rows = Table::default();
        for outcome in check(&learned, &mut fields)? {
            outcome.error().cloned().map_or(Ok(()), Err)?;
            rows.push(outcome.cells());
        }
        fields.insert("results".to_owned(), rows.to_json());
        Ok(fields)
    }
}

/// The finished cells of one instance.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub instance: &'a Instance<'a>,
    pub study: &'a Study,
    /// The sample sizes, as the paper counts them, in rising order.
    pub sizes: &'a [u64],
}

impl<'a> Cells<'a> {
    /// Those of one size and method, in order of seed.
    pub fn at(&self, n: u64, method: Method) -> Vec<&'a Record> {
        let (symbols, method) = (Some(self.instance.outputs(n)), method.to_string());
        let is_wanted = |record: &&Record| {
            let it = &record.settings;
            it.symbols == symbols
                && it.method == method
                && it
                    .constants
                    .values()
                    .all(|value| *value == self.instance.value)
        };
        self.study.records.iter().filter(is_wanted).collect()
    }

    pub fn largest(&self) -> u64 {
        self.sizes[self.sizes.len() - 1]
    }

    pub fn spread(&self, n: u64, method: Method, field: &str) -> Spread {
        Spread::of(&self.at(n, method), field)
    }

    /// The mean of a field, for a table.
    pub fn mean(&self, n: u64, method: Method, field: &str) -> Cell {
        self.spread(n, method, field).mean.into()
    }

    /// The mean of a field that counts something, to the nearest whole number.
    pub fn count(&self, n: u64, method: Method, field: &str) -> Cell {
        (self.spread(n, method, field).mean.round() as u64).into()
    }

    /// The spread of one property's learned value.
    pub fn learned(&self, n: u64, method: Method, property: usize) -> Spread {
        let records = self.at(n, method);
        records
            .iter()
            .filter_map(|it| it.column("learned")[property])
            .collect()
    }

    /// The true value of each property.
    pub fn true_values(&self) -> Vec<f64> {
        let any = self.at(self.largest(), Method::Evidence)[0];
        any.column("true").into_iter().flatten().collect()
    }

    /// A learner's line over the sample sizes.
    pub fn curve(&self, learner: Learner, spread: impl Fn(u64) -> Spread) -> Series {
        let points = self.sizes.iter().map(|&n| (n as f64, spread(n)));
        Spread::curve(learner.name, points).look(learner.look)
    }

    /// One value over all sample sizes.
    pub fn level(&self, name: &str, value: f64) -> Series {
        let ends = [self.sizes[0], self.largest()];
        Series::dashed(name, ends.map(|n| (n as f64, value))).look(TRUE_LOOK)
    }
}

/// Sets the default learner's errors beside ALERGIA's on the same samples: their ratio, and the
/// mean difference in units of its standard error.
pub(super) fn against_alergia(evidence: &[f64], alergia: &[f64]) -> [(&'static str, Cell); 2] {
    let gain: Spread = evidence.iter().zip(alergia).map(|(a, b)| a - b).collect();
    let ratio = evidence.iter().sum::<f64>() / alergia.iter().sum::<f64>();
    let standard_error = gain.deviation / (gain.count as f64).sqrt();
    [
        ("evidence / alergia", ratio),
        ("t", gain.mean / standard_error),
    ]
    .map(|(name, value)| (name, value.is_finite().then_some(value).into()))
}

/// `20k` or `1m`.
pub(super) fn short(n: u64) -> String {
    match n {
        1_000_000.. => format!("{}m", n as f64 / 1e6),
        _ => format!("{}k", n as f64 / 1e3),
    }
}
