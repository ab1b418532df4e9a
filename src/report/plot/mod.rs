//! Line and scatter plots, as SVG.

mod agreement;
mod draw;
mod scale;

use std::io::Write;

pub(crate) use agreement::true_against_learned;

use crate::diagnostic::{Error, Result};

/// A plot with its legend underneath. Points that an axis cannot show (infinite, undefined, or not
/// positive on a logarithmic axis) are left out, and a line under the legend counts them.
///
/// ```
/// use tracemark::report::{Axis, Plot, Series};
///
/// let errors = Series::line("evidence", [(1e3, 0.1), (1e4, 0.03)]).spread([(0.08, 0.13), (0.02, 0.04)]);
/// let mut plot = Plot::new("Learning curve", Axis::log("symbols"), Axis::linear("error").including(0.0));
/// plot.add(errors).write_svg(&mut Vec::new())?;
/// # Ok::<(), tracemark::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Plot {
    title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    /// Whether both axes cover the same range, and the line y = x is drawn.
    diagonal: bool,
}

/// One axis of a [`Plot`]. Its range follows the data.
#[derive(Clone, Debug)]
pub struct Axis {
    label: String,
    spacing: Spacing,
    included: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
enum Spacing {
    Linear,
    Log,
    Categories(Vec<String>),
}

/// Named points of a [`Plot`]. Series differ in both colour and marker.
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    stroke: Stroke,
    points: Vec<(f64, f64)>,
    spread: Vec<(f64, f64)>,
    look: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stroke {
    Solid,
    Dashed,
    None,
}

impl Plot {
    /// A plot with no series yet.
    pub fn new(title: &str, x: Axis, y: Axis) -> Self {
        Self {
            title: title.to_owned(),
            x,
            y,
            series: Vec::new(),
            diagonal: false,
        }
    }

    /// Adds a series. One without points is neither drawn nor listed, but uses up its colour.
    pub fn add(&mut self, mut series: Series) -> &mut Self {
        series.look.get_or_insert(self.series.len());
        self.series.push(series);
        self
    }

    /// The title.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Writes a standalone SVG file.
    pub fn write_svg(&self, out: &mut dyn Write) -> Result<()> {
        Ok(out.write_all(self.svg()?.as_bytes())?)
    }

    pub(super) fn svg(&self) -> Result<String> {
        draw::svg(self).map_err(|cause| Error::new(format!("cannot draw a plot: {cause}")))
    }
}

impl Axis {
    /// An evenly spaced axis.
    pub fn linear(label: &str) -> Self {
        Self::new(label, Spacing::Linear)
    }

    /// A logarithmic axis.
    pub fn log(label: &str) -> Self {
        Self::new(label, Spacing::Log)
    }

    /// An axis of names, which have the coordinates 0, 1, 2 and so on.
    pub fn categories(label: &str, names: impl IntoIterator<Item = impl ToString>) -> Self {
        Self::new(
            label,
            Spacing::Categories(names.into_iter().map(|name| name.to_string()).collect()),
        )
    }

    /// Makes the axis reach a value, such as 0, whatever the data.
    pub fn including(mut self, value: f64) -> Self {
        self.included.push(value);
        self
    }

    fn new(label: &str, spacing: Spacing) -> Self {
        Self {
            label: label.to_owned(),
            spacing,
            included: Vec::new(),
        }
    }
}

impl Series {
    /// Points `(x, y)` joined in the order given. A point that cannot be shown leaves a gap.
    pub fn line(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self {
            name: name.to_owned(),
            stroke: Stroke::Solid,
            points: points.into_iter().collect(),
            spread: Vec::new(),
            look: None,
        }
    }

    /// Points joined by a dashed line, with hollow markers.
    pub fn dashed(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self {
            stroke: Stroke::Dashed,
            ..Self::line(name, points)
        }
    }

    /// Points that are not joined.
    pub fn markers(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self {
            stroke: Stroke::None,
            ..Self::line(name, points)
        }
    }

    /// Gives each point a `(low, high)`: a band around a line, or error bars on markers.
    /// An end that the axis cannot show runs to its edge; NaN means that the point has none.
    pub fn spread(mut self, bounds: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.spread = bounds.into_iter().collect();
        self
    }

    /// Takes the colour and marker of the series at this position, to pair series or match plots.
    pub fn look(mut self, position: usize) -> Self {
        self.look = Some(position);
        self
    }
}
