//! An axis fitted to its data: where values go, and which get a tick.

use std::ops::Range;

use itertools::Itertools;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::{Axis, Spacing};
use crate::report::text::{number, shortened};

/// The share of the range that is added at each end, so that markers clear the frame.
const PADDING: f64 = 0.04;
const MAX_TICKS: usize = 8;
const MAX_CATEGORY_TICKS: usize = 30;
const CATEGORY_COLUMNS: usize = 24;
/// Larger values count as infinite, so that ranges can be computed without overflow.
const LARGEST: f64 = 1e300;

/// Plotters draws in *positions*: the values, or on a logarithmic axis their logarithms.
#[derive(Clone)]
pub(super) struct Scale {
    spacing: Spacing,
    range: Range<f64>,
}

impl Scale {
    pub fn fit(axis: &Axis, values: impl Iterator<Item = f64>) -> Self {
        let mut scale = Self {
            spacing: axis.spacing.clone(),
            range: 0.0..1.0,
        };
        let positions = values
            .chain(axis.included.iter().copied())
            .filter_map(|value| scale.position(value));
        let (low, high) = positions.minmax().into_option().unwrap_or((0.0, 1.0));
        let magnitude = low.abs().max(high.abs());
        scale.range = match &axis.spacing {
            Spacing::Categories(names) => {
                low.min(0.0) - 0.5..high.max(names.len() as f64 - 1.0) + 0.5
            }
            Spacing::Log if high - low < 1e-4 => low - 0.5..high + 0.5,
            _ if magnitude < 1.0 / LARGEST => -PADDING..1.0,
            _ if high - low < 1e-4 * magnitude => low - 0.1 * magnitude..high + 0.1 * magnitude,
            _ => low - PADDING * (high - low)..high + PADDING * (high - low),
        };
        scale
    }

    /// Where a value goes, if the axis can show it.
    pub fn position(&self, value: f64) -> Option<f64> {
        let position = if self.spacing == Spacing::Log {
            value.log10()
        } else {
            value
        };
        (position.abs() <= LARGEST).then_some(position)
    }

    /// Where the end of an error bar goes: to the edge, if the axis cannot show it.
    pub fn position_or_edge(&self, value: f64) -> Option<f64> {
        let edge = if value > 0.0 {
            self.range.end
        } else {
            self.range.start
        };
        (!value.is_nan()).then(|| self.position(value).unwrap_or(edge))
    }

    pub fn ticks(&self) -> Vec<f64> {
        let Range { start, end } = self.range;
        let even = |range: Range<f64>| {
            // Plotters' choice of ticks suits numbers of moderate size only.
            let unit = 10f64.powf((range.end - range.start).log10().floor());
            let ticks =
                RangedCoordf64::from(range.start / unit..range.end / unit).key_points(MAX_TICKS);
            ticks
                .into_iter()
                .map(move |tick| (tick * 1e3).round() / 1e3 * unit + 0.0)
        };
        let mut ticks: Vec<f64> = match &self.spacing {
            Spacing::Categories(names) => {
                let step = names.len().div_ceil(MAX_CATEGORY_TICKS).max(1);
                (0..names.len()).step_by(step).map(|at| at as f64).collect()
            }
            Spacing::Linear => even(start..end).collect(),
            Spacing::Log if end - start < 0.9 => even(10f64.powf(start)..10f64.powf(end))
                .map(f64::log10)
                .collect(),
            Spacing::Log => {
                let multiples: &[f64] = if end - start < 2.8 {
                    &[1.0, 2.0, 5.0]
                } else {
                    &[1.0]
                };
                let step = ((end - start) / MAX_TICKS as f64).ceil() as i32;
                let decades =
                    (start.floor() as i32..=end.ceil() as i32).filter(|decade| decade % step == 0);
                decades
                    .cartesian_product(multiples)
                    .map(|(decade, m)| f64::from(decade) + m.log10())
                    .collect()
            }
        };
        ticks.retain(|tick| (start..=end).contains(tick));
        ticks
    }

    pub fn tick_label(&self, position: f64) -> String {
        let value = match &self.spacing {
            Spacing::Categories(names) => {
                return shortened(&names[position as usize], CATEGORY_COLUMNS);
            }
            Spacing::Log => 10f64.powf(position),
            Spacing::Linear => position,
        };
        match value.abs() {
            9_999.5..999_999.5 => number(value / 1e3, 6) + "k",
            999_999.5..999_999_999.5 => number(value / 1e6, 6) + "M",
            _ => number(value, 6),
        }
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, position: &f64, (first, last): (i32, i32)) -> i32 {
        let share = (position - self.range.start) / (self.range.end - self.range.start);
        first + (share * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() {
            Vec::new()
        } else {
            self.ticks()
        }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, position: &f64) -> String {
        self.tick_label(*position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> String {
        let scale = Scale::fit(&axis, values.iter().copied());
        scale
            .ticks()
            .into_iter()
            .map(|tick| scale.tick_label(tick))
            .join(" ")
    }

    #[test]
    fn ticks_are_round_numbers() {
        assert_eq!(labels(Axis::linear(""), &[0.0, 1.0]), "0 0.2 0.4 0.6 0.8 1");
        assert_eq!(
            labels(Axis::linear(""), &[0.0, 3e-20]),
            "0 5e-21 1e-20 1.5e-20 2e-20 2.5e-20 3e-20"
        );
        assert_eq!(labels(Axis::log(""), &[1e3, 1e6]), "1000 10k 100k 1M");
        assert_eq!(
            labels(Axis::log(""), &[0.0, 1.0, 20.0, f64::INFINITY]),
            "1 2 5 10 20"
        );
    }
}
