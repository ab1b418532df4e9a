//! The shapes of arrows, and free places for their labels.

use std::fmt::Write;

use graphlay::{Point, Size};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// Lines stop this far before their target, to leave room for the head.
const HEAD: f64 = 8.0;
const CORNER: f64 = 14.0;
/// The side of the squares in which taken space is recorded.
const CELL: f64 = 8.0;

/// A rectangle around a centre.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub centre: Point,
    pub size: Size,
}

impl Area {
    /// A point given in half widths and half heights from the centre.
    pub fn at(self, across: f64, down: f64) -> Point {
        moved(
            self.centre,
            across * self.size.width / 2.0,
            down * self.size.height / 2.0,
        )
    }

    /// Whether a line through `points` passes through the area, or close by.
    pub fn is_beside(self, points: &[Point]) -> bool {
        let (first, last) = (
            moved(self.at(-1.0, -1.0), -CELL, -CELL),
            moved(self.at(1.0, 1.0), CELL, CELL),
        );
        // The segments of a route are level or upright.
        points.iter().tuple_windows().any(|(a, b)| {
            a.x.max(b.x) >= first.x
                && a.x.min(b.x) <= last.x
                && a.y.max(b.y) >= first.y
                && a.y.min(b.y) <= last.y
        })
    }

    fn cells(self) -> impl Iterator<Item = (i32, i32)> {
        let (first, last) = (self.at(-1.0, -1.0), self.at(1.0, 1.0));
        let cell = |coordinate: f64| (coordinate / CELL).floor() as i32;
        (cell(first.x)..=cell(last.x)).cartesian_product(cell(first.y)..=cell(last.y))
    }
}

/// The space that nodes and labels have taken.
#[derive(Default)]
pub(super) struct Taken(FxHashSet<(i32, i32)>);

impl Taken {
    pub fn add(&mut self, area: Area) {
        self.0.extend(area.cells());
    }

    pub fn is_free(&self, area: Area) -> bool {
        !area.cells().any(|cell| self.0.contains(&cell))
    }
}

/// A cubic Bézier curve.
pub(super) struct Curve([Point; 4]);

impl Curve {
    /// A loop on top of a node.
    pub fn around(node: Area) -> Self {
        let top = node.at(0.0, -1.0);
        Self(
            [(-9.0, 0.0), (-26.0, -30.0), (22.0, -34.0), (11.0, -HEAD)]
                .map(|(x, y)| moved(top, x, y)),
        )
    }

    /// A curve between the facing sides of two nodes. Those that run leftwards hang lower, so that
    /// the two directions between a pair of nodes stay apart.
    pub fn between(from: Area, to: Area) -> Self {
        let (across, down) = (to.centre.x - from.centre.x, to.centre.y - from.centre.y);
        let gap = across.abs() - (from.size.width + to.size.width) / 2.0;
        if gap < 2.0 * HEAD {
            let side = down.signum();
            let bulge = side * (28.0 + down.abs() / 8.0).min(90.0);
            let (first, last) = (
                from.at(side, side * 0.5),
                moved(to.at(side, -side * 0.5), side * HEAD, 0.0),
            );
            return Self([
                first,
                moved(first, bulge, 0.0),
                moved(last, bulge, 0.0),
                last,
            ]);
        }
        let side = across.signum();
        let (level, sag) = if side > 0.0 {
            (0.0, 0.0)
        } else {
            (0.6, (14.0 + gap / 12.0).min(120.0))
        };
        // A level arrow that skips columns would run straight through the nodes between.
        let lift = if side > 0.0 && gap > 200.0 && down.abs() < 40.0 {
            (gap / 8.0).min(90.0)
        } else {
            0.0
        };
        let (first, last) = (
            from.at(side, level),
            moved(to.at(-side, level), -side * HEAD, 0.0),
        );
        let pull = side * (gap * 0.45).min(240.0);
        Self([
            first,
            moved(first, pull, sag - lift),
            moved(last, -pull, sag - lift),
            last,
        ])
    }

    /// The point a share `t` of the way along.
    pub fn at(&self, t: f64) -> Point {
        let [a, b, c, d] = self.0;
        let quadratic = |a, b, c| mix(mix(a, b, t), mix(b, c, t), t);
        mix(quadratic(a, b, c), quadratic(b, c, d), t)
    }

    /// SVG path data.
    pub fn path(&self) -> String {
        let [a, b, c, d] = self
            .0
            .map(|point| (point.x.round() as i32, point.y.round() as i32));
        format!(
            "M{} {}C{} {} {} {} {} {}",
            a.0, a.1, b.0, b.1, c.0, c.1, d.0, d.1
        )
    }
}

/// The point a share of the way along the longest segment of a line through `points`.
pub(super) fn along(points: &[Point], share: f64) -> Point {
    let length = |segment: &[Point]| distance(segment[0], segment[1]);
    let longest = points
        .windows(2)
        .max_by(|a, b| length(a).total_cmp(&length(b)));
    longest.map_or(Point::new(0.0, 0.0), |segment| {
        mix(segment[0], segment[1], share)
    })
}

/// SVG path data for a line through `points`, with round corners.
pub(super) fn rounded_path(points: &[Point]) -> String {
    let mut points = points.to_vec();
    if let [.., before, last] = &mut points[..] {
        *last = towards(*last, *before, HEAD, 0.9);
    }
    let mut path = String::new();
    let mut add = |command: char, point: Point| {
        write!(path, "{command}{:.1} {:.1}", point.x, point.y).expect("a string accepts any text");
    };
    points
        .first()
        .into_iter()
        .for_each(|&first| add('M', first));
    for corner in points.windows(3) {
        add('L', towards(corner[1], corner[0], CORNER, 0.5));
        add('Q', corner[1]);
        add(' ', towards(corner[1], corner[2], CORNER, 0.5));
    }
    points.last().into_iter().for_each(|&last| add('L', last));
    path
}

/// The point `step` from `from` towards `to`, but at most a share `most` of the way.
fn towards(from: Point, to: Point, step: f64, most: f64) -> Point {
    mix(from, to, (step / distance(from, to)).min(most))
}

fn distance(from: Point, to: Point) -> f64 {
    (to.x - from.x).hypot(to.y - from.y)
}

fn mix(from: Point, to: Point, share: f64) -> Point {
    moved(from, (to.x - from.x) * share, (to.y - from.y) * share)
}

fn moved(point: Point, across: f64, down: f64) -> Point {
    Point::new(point.x + across, point.y + down)
}
