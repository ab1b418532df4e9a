//! A case study of Mao et al.: its true models, and how a cell of one is measured.

use std::path::Path;
use std::time::Instant;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::diagnostic::{Result, Source};
use crate::explore::ExploreOptions;
use crate::import::ModelFile;
use crate::learn::{Method, build_prefix_tree};
use crate::model::Model;
use crate::pipeline::{Engine, Experiment, Outcome, Subject, Truth, trace_length};
use crate::progress::{Progress, Silent};
use crate::report::Table;
use crate::semantics::Constants;
use crate::simulate::{Length, Sampling, Size};
use crate::study::{Common, Job, Point, Runner};
use crate::syntax::{self, PropertyFile, parse_program, parse_properties};

/// The fields of a cell's record.
pub(super) type Fields = Map<String, Value>;

/// The traces from which the mean length is taken.
const PILOT_TRACES: u64 = 20_000;

/// A model with one open constant, and its properties.
pub(super) struct Case {
    name: &'static str,
    constant: &'static str,
    file: ModelFile,
    properties: PropertyFile,
    observe: Vec<String>,
    stop: Option<f64>,
}

/// One instance of a [`Case`], ready for cells.
pub(super) struct Instance<'a> {
    /// The name of the constant, and its value.
    pub constant: &'static str,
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
        let truth = Truth::new(
            subject,
            &self.properties,
            &options,
            &Engine::Builtin,
            &Silent,
        )?;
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
            constant: self.constant,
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

    fn constants(&self) -> &Constants {
        self.experiment.truth.subject.constants()
    }

    /// The outputs in a sample of the paper's size `n`, which counts inputs and delays too.
    pub fn outputs(&self, n: u64) -> u64 {
        (n as f64 * self.output_share).round() as u64
    }

    /// The cells of these sizes, as the paper counts them.
    pub fn points(&self, sizes: &[u64], methods: &[Method], seeds: &[u64]) -> Vec<Point> {
        let sizes = sizes.iter().map(|&n| Size::Symbols(self.outputs(n)));
        Point::grid(&sizes.collect_vec(), methods, seeds)
    }

    /// Adds these cells to a study. `check` gets each learned model with its seed, and may add to
    /// the fields of the record.
    pub fn run(
        &self,
        runner: &mut Runner<'_>,
        points: &[Point],
        progress: &dyn Progress,
        check: impl Fn(&Model, u64, &mut Fields) -> Result<Vec<Outcome>> + Sync,
    ) -> Result<()> {
        let measure = |(): &(), Job { point, .. }: &Job| {
            self.measure(point, |learned, fields| check(learned, point.seed, fields))
        };
        runner.run(self.constants(), points, progress, || Ok(()), measure)
    }

    /// Simulates and learns one cell.
    pub fn measure(
        &self,
        &Point { size, method, seed }: &Point,
        check: impl FnOnce(&Model, &mut Fields) -> Result<Vec<Outcome>>,
    ) -> Result<Fields> {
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
            build_prefix_tree(&traces)?;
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
            if let Some(error) = outcome.error() {
                return Err(error.clone());
            }
            rows.push(outcome.cells());
        }
        fields.insert("results".to_owned(), rows.to_json());
        Ok(fields)
    }
}
