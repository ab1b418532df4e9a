//! The finished cells of a case study, as its tables and figures read them.

use super::case::Instance;
use super::learners::{Learner, TRUE_LOOK};
use crate::learn::Method;
use crate::report::{Cell, Series, Table};
use crate::study::{Record, Spread, Study};

/// The cells of a table's row.
pub(super) type Row = Vec<(&'static str, Cell)>;

/// The finished cells of one instance.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub instance: &'a Instance<'a>,
    pub study: &'a Study,
    /// The sample sizes, as the paper counts them, in rising order.
    pub sizes: &'a [u64],
}

impl<'a> Cells<'a> {
    pub fn of_each(instances: &'a [Instance<'a>], study: &'a Study, sizes: &'a [u64]) -> Vec<Self> {
        let cells = |instance| Self {
            instance,
            study,
            sizes,
        };
        instances.iter().map(cells).collect()
    }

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

    /// A field, for each seed.
    pub fn each(&self, n: u64, method: Method, field: &str) -> Vec<f64> {
        let records = self.at(n, method).into_iter();
        records.filter_map(|record| record.number(field)).collect()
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

/// A table with one row for each instance and size, whose column is called `size_name`. `fill` gets
/// the size, and the positions of both in the paper's tables.
pub(super) fn by_size(
    all: &[Cells<'_>],
    size_name: &'static str,
    fill: impl Fn(Cells<'_>, u64, (usize, usize)) -> Row,
) -> Table {
    let mut table = Table::default();
    for (model, &cells) in all.iter().enumerate() {
        let Instance {
            constant, value, ..
        } = *cells.instance;
        for (size, &n) in cells.sizes.iter().enumerate() {
            let leading = [(constant, value.into()), (size_name, short(n).into())];
            table.push(leading.into_iter().chain(fill(cells, n, (model, size))));
        }
    }
    table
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
