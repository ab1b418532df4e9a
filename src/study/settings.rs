//! All that fixes the result of a cell.

use flate2::{Crc, CrcWriter};
use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::record::cell_of;
use crate::diagnostic::Result;
use crate::export::write_json;
use crate::import::ModelFile;
use crate::learn::Method;
use crate::pipeline::Outcome;
use crate::report::Cell;
use crate::semantics::Constants;
use crate::simulate::Size;

/// The settings that all cells of one command share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Common {
    /// The name of the model's file, without its folder.
    pub model: String,
    /// A checksum of the model.
    pub model_digest: String,
    /// A checksum of the properties.
    pub properties_digest: String,
    /// What traces show, if not the default.
    pub observe: Option<String>,
    /// The chance of a cut, if not the default.
    pub stop: Option<f64>,
    /// Who checks.
    pub checker: String,
    /// Whether values get intervals.
    pub intervals: bool,
}

impl Common {
    /// For the built-in checker, with the default trace length and no intervals. `properties` is
    /// the text of all that is asked.
    pub fn new(name: &str, file: &ModelFile, properties: &str, observe: &[String]) -> Result<Self> {
        Ok(Self {
            model: name.to_owned(),
            model_digest: digest_of_model(file)?,
            properties_digest: digest_of_text(properties),
            observe: (!observe.is_empty()).then(|| observe.join(",")),
            stop: None,
            checker: "builtin".to_owned(),
            intervals: false,
        })
    }
}

/// What tells the cells of one true model apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// How much is simulated.
    pub size: Size,
    /// The learner.
    pub method: Method,
    /// The seed of the sample.
    pub seed: u64,
}

impl Point {
    /// Every combination. The seed varies fastest.
    pub fn grid(sizes: &[Size], methods: &[Method], seeds: &[u64]) -> Vec<Self> {
        iproduct!(sizes, methods, seeds)
            .map(|(&size, &method, &seed)| Self { size, method, seed })
            .collect()
    }
}

/// The settings of one cell, as its results record them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The value of each constant.
    pub constants: Map<String, Value>,
    /// The outputs that were asked for.
    pub symbols: Option<u64>,
    /// Or else the traces.
    pub traces: Option<u64>,
    /// The learner with its options.
    pub method: String,
    /// The seed of the sample.
    pub seed: u64,
    /// The rest.
    #[serde(flatten)]
    pub common: Common,
    /// The version of this program.
    pub version: String,
}

/// The columns of a study's tables that are no setting, constant or part of an outcome.
const OWN_COLUMNS: [&str; 8] = [
    "states",
    "learned_states",
    "seeds",
    "measure",
    "mean",
    "deviation",
    "least",
    "most",
];

impl Settings {
    /// The settings of a cell that this program is to compute.
    pub fn new(common: &Common, constants: &Constants, point: &Point) -> Self {
        let (symbols, traces) = match point.size {
            Size::Symbols(symbols) => (Some(symbols), None),
            Size::Traces(traces) => (None, Some(traces)),
        };
        Self {
            constants: constants
                .iter()
                .map(|(name, value)| (name.to_owned(), Cell::from(value).to_json()))
                .collect(),
            symbols,
            traces,
            method: point.method.to_string(),
            seed: point.seed,
            common: common.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
        }
    }

    /// One column for each constant and each other setting.
    pub(super) fn columns(&self) -> Vec<(String, Cell)> {
        let Ok(Value::Object(mut others)) = serde_json::to_value(self) else {
            unreachable!("settings are plain data")
        };
        others.shift_remove("constants");
        let constants = self.constants.iter().map(|(name, value)| {
            let mut taken = Outcome::COLUMNS.iter().chain(&OWN_COLUMNS);
            let is_taken = others.contains_key(name) || taken.any(|taken| taken == name);
            let prefix = if is_taken { "const " } else { "" };
            (format!("{prefix}{name}"), cell_of(value))
        });
        let rest = others
            .iter()
            .map(|(name, value)| (name.clone(), cell_of(value)));
        constants.chain(rest).collect()
    }

    /// The name of its folder, such as `r=3_symbols=20000_alergia-epsilon-0.5_seed=1`.
    pub(super) fn folder_name(&self) -> String {
        let constants = self
            .constants
            .iter()
            .map(|(name, value)| format!("{name}={}", value.to_string().trim_matches('"')));
        let sizes = [("symbols", self.symbols), ("traces", self.traces)];
        let size = sizes
            .into_iter()
            .filter_map(|(unit, size)| Some(format!("{unit}={}", size?)));
        let method = self
            .method
            .replace('/', " over ")
            .replace(['(', ')', ','], "")
            .replace(' ', "-");
        constants
            .chain(size)
            .chain([method, format!("seed={}", self.seed)])
            .join("_")
    }
}

/// A checksum that changes with the text.
fn digest_of_text(text: &str) -> String {
    let mut sum = Crc::new();
    sum.update(text.as_bytes());
    spell(&sum)
}

/// A checksum that changes with the model, but not with its comments or layout.
fn digest_of_model(file: &ModelFile) -> Result<String> {
    match file {
        ModelFile::Program(program) => Ok(digest_of_text(&program.to_string())),
        ModelFile::Explicit(model) => {
            let mut sink = CrcWriter::new(std::io::sink());
            write_json(model, &mut sink)?;
            Ok(spell(sink.crc()))
        }
    }
}

/// The prefix keeps a spreadsheet from reading `12e45678` as a number.
fn spell(sum: &Crc) -> String {
    format!("crc-{:08x}", sum.sum())
}
