//! True against learned values.

use super::{Axis, Plot, Series};
use crate::report::{Cell, Table};

/// Up to this many properties of a plot are named in its legend.
const MAX_NAMED: usize = 8;
/// The axes are logarithmic if half the values are this many times below the largest.
const LOG_RATIO: f64 = 30.0;

struct Pair {
    property: String,
    truth: f64,
    learned: f64,
    bounds: (f64, f64),
}

/// Plots the columns `true` and `learned` of a results table against each other, with error bars
/// from `low` and `high`: one plot for probabilities, and one for other numbers, if there are any.
pub(crate) fn true_against_learned(results: &Table) -> Vec<Plot> {
    let pair = |row: &Vec<Cell>| {
        let cell = |name: &str| results.position(name).map(|column| &row[column]);
        let number = |name: &str| match cell(name) {
            Some(&Cell::Number(number)) => Some(number),
            _ => None,
        };
        Some(Pair {
            property: cell("property").map(Cell::to_string).unwrap_or_default(),
            truth: number("true")?,
            learned: number("learned")?,
            bounds: (
                number("low").unwrap_or(f64::NAN),
                number("high").unwrap_or(f64::NAN),
            ),
        })
    };
    let (probabilities, others): (Vec<_>, Vec<_>) = results
        .rows()
        .iter()
        .filter_map(pair)
        .partition(Pair::is_probability);
    [
        ("Probabilities", probabilities),
        ("Rewards and other values", others),
    ]
    .iter()
    .filter(|(_, pairs)| {
        pairs
            .iter()
            .any(|pair| pair.truth.is_finite() && pair.learned.is_finite())
    })
    .map(|(title, pairs)| plot(title, pairs))
    .collect()
}

impl Pair {
    fn is_probability(&self) -> bool {
        let unnamed = self
            .property
            .split_once("\":")
            .map_or(&*self.property, |(_, rest)| rest);
        let in_range = |value: f64| (0.0..=1.0).contains(&value);
        !unnamed.trim_start().starts_with('R') && in_range(self.truth) && in_range(self.learned)
    }
}

fn plot(title: &str, pairs: &[Pair]) -> Plot {
    let values = pairs.iter().flat_map(|pair| [pair.truth, pair.learned]);
    let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    values.sort_by(f64::total_cmp);
    let (least, middle, greatest) = (
        values[0],
        values[(values.len() - 1) / 2],
        values[values.len() - 1],
    );
    let axis = |label: &str| match least > 0.0 && middle * LOG_RATIO < greatest {
        true => Axis::log(label),
        false => Axis::linear(label).including(0.0),
    };
    let mut plot = Plot {
        diagonal: true,
        ..Plot::new(title, axis("true value"), axis("learned value"))
    };
    let named = pairs.len() <= MAX_NAMED;
    for group in pairs.chunks(if named { 1 } else { pairs.len() }) {
        let name = if named { &group[0].property } else { "" };
        let points = group.iter().map(|pair| (pair.truth, pair.learned));
        plot.add(Series::markers(name, points).spread(group.iter().map(|pair| pair.bounds)));
    }
    plot
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::plot::Spacing;

    #[test]
    fn probabilities_and_rewards_get_their_own_scales() {
        let mut results = Table::default();
        for (property, value) in [
            ("P=? [ F a ]", 0.5),
            ("\"cost\": R=? [ S ]", 0.2),
            ("R=? [ F a ]", 9e3),
        ] {
            results.push([
                ("property", property.into()),
                ("true", value.into()),
                ("learned", value.into()),
            ]);
        }
        results.push([
            ("property", "P>0 [ F a ]".into()),
            ("true", Cell::Bool(true)),
        ]);
        let plots = true_against_learned(&results);
        let shapes: Vec<_> = plots
            .iter()
            .map(|plot| (plot.series.len(), &plot.x.spacing))
            .collect();
        assert_eq!(shapes, [(1, &Spacing::Linear), (2, &Spacing::Log)]);
    }
}
