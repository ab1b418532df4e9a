//! A model as a picture: boxes for states, and arrows as thick as they are busy.

mod columns;
mod curves;
mod layout;
mod traffic;
mod wording;

use std::io::Write;

use askama::Template;
use graphlay::{EdgeRoute, Point, Size};

use self::curves::{Area, Curve, Taken, along, rounded_path};
use self::layout::Sketch;
use self::traffic::{Arrow, START, Traffic, is_end};
use self::wording::{Wording, Words};
use super::text::width;
use crate::diagnostic::Result;
use crate::ids::{Id, ModelKind};
use crate::model::Model;

/// Font sizes and the distances between lines. `templates/model.svg` uses the same sizes.
const NAME_FONT: Font = Font {
    size: 13.0,
    line: 16.0,
};
const LABEL_FONT: Font = Font {
    size: 11.0,
    line: 13.0,
};
const MARGIN: f64 = 16.0;
/// The number of fill colours in `templates/model.svg`.
const TINTS: usize = 8;
/// Where along its arrow a label is tried, in order.
const LABEL_PLACES: [f64; 5] = [0.5, 0.68, 0.32, 0.82, 0.18];

/// A picture of a model. Of a model with more than 2,500 states it shows the most visited part,
/// and says so.
#[derive(Template)]
#[template(path = "model.svg", whitespace = "suppress")]
pub struct Picture {
    frame: Frame,
    nodes: Vec<DrawnNode>,
    arrows: Vec<DrawnArrow>,
    /// The arrows from this position on are rare.
    common: usize,
    /// What the picture leaves out.
    omissions: Option<String>,
    kind: ModelKind,
}

/// A rectangle in whole pixels.
struct Frame {
    x: i32,
    y: i32,
    width: i32,
    height: i32,
}

struct DrawnNode {
    frame: Frame,
    class: String,
    text: Text,
}

struct DrawnArrow {
    from: usize,
    to: usize,
    path: String,
    thickness: f64,
    /// Whether its label found no free place.
    crowded: bool,
    text: Text,
}

/// Centred lines, each with its baseline.
struct Text {
    x: i32,
    lines: Vec<(i32, String)>,
    tip: String,
}

struct Font {
    size: f64,
    line: f64,
}

impl Picture {
    /// Lays out a model.
    pub fn new(model: &Model) -> Self {
        let traffic = Traffic::of(model);
        let wording = Wording::new(model, &traffic);
        let names: Vec<Words> = (0..=traffic.states.len())
            .map(|node| wording.node(node))
            .collect();
        let labels: Vec<Words> = traffic
            .arrows
            .iter()
            .map(|arrow| wording.arrow(arrow))
            .collect();
        let node_sizes: Vec<Size> = names.iter().map(node_size).collect();
        let label_sizes: Vec<_> = labels
            .iter()
            .map(|words| LABEL_FONT.measure(words))
            .collect();
        let layout = Sketch {
            traffic: &traffic,
            nodes: &node_sizes,
            labels: &label_sizes,
        }
        .lay_out();

        let mut canvas = Canvas::new(layout.nodes);
        let routed = traffic
            .arrows
            .iter()
            .zip(&layout.routes)
            .zip(labels)
            .enumerate();
        let arrows = routed
            .map(|(at, ((arrow, route), words))| {
                canvas.arrow(arrow, route.as_ref(), words, at < traffic.common)
            })
            .collect();
        let node = |(node, words): (usize, Words)| DrawnNode {
            frame: Frame::around(
                [
                    canvas.nodes[node].at(-1.0, -1.0),
                    canvas.nodes[node].at(1.0, 1.0),
                ],
                0.0,
            ),
            class: node_class(model, &traffic, node),
            text: NAME_FONT.set(words, canvas.nodes[node].centre),
        };
        let nodes = names.into_iter().enumerate().map(node).collect();
        let omissions = omissions(model, &traffic);
        let mut frame = Frame::around(canvas.extremes, MARGIN);
        if let Some(caption) = &omissions {
            (frame.y, frame.height) = (frame.y - 32, frame.height + 32);
            frame.width = frame
                .width
                .max((width(caption, NAME_FONT.size) + 2.0 * MARGIN) as i32);
        }
        Self {
            frame,
            nodes,
            arrows,
            common: traffic.common,
            omissions,
            kind: model.kind,
        }
    }

    /// Writes a standalone SVG file. Rare arrows are faint and have no label.
    pub fn write_svg(&self, out: &mut dyn Write) -> Result<()> {
        Ok(writeln!(out, "{self}")?)
    }

    /// How to read the picture, and what it leaves out.
    pub(super) fn key(&self) -> String {
        let numbers = match self.kind {
            ModelKind::Dtmc => "probabilities (none means 1)",
            ModelKind::Mdp => "inputs and probabilities (none means 1)",
            ModelKind::Ctmc => "rates",
        };
        let omissions = self.omissions.as_deref().unwrap_or_default();
        format!(
            "Runs begin at the dot; a dark box is the end. Arrows show {numbers}, and busier ones are thicker. {omissions}"
        )
    }
}

/// Draws arrows between placed nodes, and records the space that they take.
struct Canvas {
    nodes: Vec<Area>,
    taken: Taken,
    /// Points that the frame must hold.
    extremes: Vec<Point>,
}

impl Canvas {
    fn new(nodes: Vec<Area>) -> Self {
        let mut canvas = Self {
            nodes: Vec::new(),
            taken: Taken::default(),
            extremes: Vec::new(),
        };
        nodes.iter().for_each(|&node| canvas.take(node));
        Self { nodes, ..canvas }
    }

    fn take(&mut self, area: Area) {
        self.taken.add(area);
        self.extremes
            .extend([area.at(-1.0, -1.0), area.at(1.0, 1.0)]);
    }

    fn arrow(
        &mut self,
        arrow: &Arrow,
        route: Option<&EdgeRoute>,
        words: Words,
        is_common: bool,
    ) -> DrawnArrow {
        let size = LABEL_FONT.measure(&words);
        let (from, to) = (self.nodes[arrow.from], self.nodes[arrow.to]);
        let (path, places) = match route {
            Some(route) => {
                self.extremes.extend(&route.points);
                (
                    rounded_path(&route.points),
                    LABEL_PLACES.map(|share| along(&route.points, share)),
                )
            }
            None => {
                let curve = if arrow.from == arrow.to {
                    Curve::around(from)
                } else {
                    Curve::between(from, to)
                };
                (curve.path(), LABEL_PLACES.map(|share| curve.at(share)))
            }
        };
        self.extremes.extend(places);
        let free_place = size.and_then(|size| {
            // Short of room, graphlay sets a label so far off that it seems to be another arrow's.
            let anchor = route.and_then(|route| {
                route
                    .label_anchor
                    .filter(|&centre| Area { centre, size }.is_beside(&route.points))
            });
            let is_free = |&centre: &Point| is_common && self.taken.is_free(Area { centre, size });
            anchor.or_else(|| places.into_iter().find(is_free))
        });
        if let (Some(centre), Some(size)) = (free_place, size) {
            self.take(Area { centre, size });
        }
        DrawnArrow {
            from: arrow.from,
            to: arrow.to,
            path,
            thickness: (9.0 + 36.0 * arrow.traffic.sqrt()).round() / 10.0,
            crowded: free_place.is_none(),
            text: LABEL_FONT.set(words, free_place.unwrap_or(places[0])),
        }
    }
}

impl Frame {
    fn around(points: impl IntoIterator<Item = Point>, margin: f64) -> Self {
        let (mut left, mut top, mut right, mut bottom) = (f64::MAX, f64::MAX, f64::MIN, f64::MIN);
        for point in points {
            (left, right) = (left.min(point.x), right.max(point.x));
            (top, bottom) = (top.min(point.y), bottom.max(point.y));
        }
        let [x, y, width, height] = [
            left - margin,
            top - margin,
            right - left + 2.0 * margin,
            bottom - top + 2.0 * margin,
        ]
        .map(|pixels| pixels.round() as i32);
        Self {
            x,
            y,
            width,
            height,
        }
    }
}

impl Font {
    fn measure(&self, words: &Words) -> Option<Size> {
        let widest = words
            .lines
            .iter()
            .map(|line| width(line, self.size))
            .reduce(f64::max)?;
        Some(Size::new(widest, self.line * words.lines.len() as f64))
    }

    fn set(&self, words: Words, centre: Point) -> Text {
        let first =
            centre.y + 0.35 * self.size - self.line * (words.lines.len() as f64 - 1.0) / 2.0;
        let baselines = (0..).map(|line: i32| (first + self.line * f64::from(line)).round() as i32);
        Text {
            x: centre.x.round() as i32,
            lines: baselines.zip(words.lines).collect(),
            tip: words.tip,
        }
    }
}

fn node_size(words: &Words) -> Size {
    match NAME_FONT.measure(words) {
        Some(text) => Size::new((text.width + 22.0).max(40.0).round(), text.height + 18.0),
        None => Size::new(14.0, 14.0),
    }
}

/// States that show the same symbol have the same tint.
fn node_class(model: &Model, traffic: &Traffic, node: usize) -> String {
    match &model.outputs {
        _ if node == START => "start".to_owned(),
        _ if is_end(model, traffic.state(node)) => "end".to_owned(),
        Some(outputs) => format!(
            "tint{}",
            outputs.of_state[traffic.state(node).index()].index() % TINTS
        ),
        None => "tint0".to_owned(),
    }
}

fn omissions(model: &Model, traffic: &Traffic) -> Option<String> {
    let (drawn, all) = (traffic.states.len(), model.state_count());
    let states = (drawn < all)
        .then(|| format!("Only the most visited part is drawn: {drawn} of {all} states."));
    let arrows = traffic
        .lacks_arrows
        .then(|| "The rarest transitions are left out.".to_owned());
    [states, arrows]
        .into_iter()
        .flatten()
        .reduce(|first, second| first + " " + &second)
}
