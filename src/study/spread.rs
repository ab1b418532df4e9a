//! A number over several seeds.

use itertools::Itertools;
use statrs::statistics::Statistics;

use super::Record;
use crate::report::Series;

/// How a number varies over seeds. With no values, all its figures are NaN.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    /// The number of values.
    pub count: usize,
    /// Their mean.
    pub mean: f64,
    /// Their sample standard deviation, which is NaN for one value.
    pub deviation: f64,
    /// The least.
    pub least: f64,
    /// The greatest.
    pub most: f64,
}

impl FromIterator<f64> for Spread {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let values = values.into_iter().collect_vec();
        Self {
            count: values.len(),
            mean: values.iter().sum::<f64>() / values.len() as f64,
            deviation: Statistics::std_dev(&values),
            least: Statistics::min(&values),
            most: Statistics::max(&values),
        }
    }
}

impl Spread {
    /// Of a field, over the records that have it.
    pub fn of(records: &[&Record], field: &str) -> Self {
        records.iter().filter_map(|it| it.number(field)).collect()
    }

    /// A line through means, in a band from the least to the greatest value.
    pub fn curve(name: &str, points: impl IntoIterator<Item = (f64, Self)>) -> Series {
        let points = points.into_iter().collect_vec();
        Series::line(name, points.iter().map(|(x, it)| (*x, it.mean)))
            .spread(points.iter().map(|(_, it)| (it.least, it.most)))
    }
}
