//! Where the nodes go. Small pictures get graphlay's layered layout, which routes arrows around
//! nodes. It is too slow for large ones, whose nodes go in columns by distance from the start.

use graphlay::{
    CycleStrategy, Edge, EdgeRoute, Effort, Graph, LayoutOptions, Node, NodeId, Point,
    RankConstraint, Size,
};

use super::traffic::{Arrow, START, Traffic};

/// The most arrows that graphlay routes: it then takes some milliseconds.
const MAX_ROUTED: usize = 90;
const COLUMN_GAP: f64 = 96.0;
const ROW_GAP: f64 = 26.0;
/// The room above a node for its loop.
const LOOP_ROOM: f64 = 26.0;
const SWEEPS: usize = 4;
/// A picture in columns continues in a band below once it is this many times wider than high...
const MAX_ASPECT: f64 = 6.0;
/// ...and wider than this.
const MIN_BAND_WIDTH: f64 = 6000.0;

/// What the layout needs to know.
pub(super) struct Sketch<'a> {
    pub traffic: &'a Traffic,
    /// The size of each node.
    pub nodes: &'a [Size],
    /// The size of each arrow's label, if it has one.
    pub labels: &'a [Option<Size>],
}

pub(super) struct Layout {
    pub centres: Vec<Point>,
    /// For each arrow: its route, unless it is left to find its own way.
    pub routes: Vec<Option<EdgeRoute>>,
}

impl Sketch<'_> {
    pub fn lay_out(&self) -> Layout {
        let arrows = &self.traffic.arrows;
        let shaping: Vec<usize> = (0..arrows.len())
            .filter(|&at| at < self.traffic.common || arrows[at].discovers)
            .collect();
        let routed = (shaping.len() <= MAX_ROUTED).then(|| self.routed(&shaping));
        routed.flatten().unwrap_or_else(|| Layout {
            centres: self.in_columns(&shaping.iter().map(|&at| &arrows[at]).collect::<Vec<_>>()),
            routes: vec![None; arrows.len()],
        })
    }

    fn routed(&self, shaping: &[usize]) -> Option<Layout> {
        let arrows = &self.traffic.arrows;
        let busiest = arrows
            .iter()
            .map(|arrow| arrow.traffic)
            .fold(f64::MIN_POSITIVE, f64::max);
        let edge = |&at: &usize| Edge {
            weight: 1.0 + 9.0 * arrows[at].traffic / busiest,
            label_size: self.labels[at],
            ..Edge::new(NodeId(arrows[at].from as u32), NodeId(arrows[at].to as u32))
        };
        let mut graph = Graph::new();
        graph.nodes.extend(self.nodes.iter().map(|&size| Node {
            size,
            ..Node::default()
        }));
        graph.nodes[START].rank = RankConstraint::First;
        graph.edges.extend(shaping.iter().map(edge));

        let mut options = LayoutOptions::layered_default();
        options.effort = Effort::Fast;
        options.cycles.strategy = CycleStrategy::FollowFlow;
        options.spacing.layer_gap = 44.0;
        options.spacing.node_gap = 34.0;
        options.spacing.dummy_gap = 24.0;
        options.spacing.edge_label_margin = 16.0;
        let drawing = graphlay::layout(&graph, &options).ok()?;

        let mut routes = vec![None; arrows.len()];
        for (&at, route) in shaping.iter().zip(drawing.edges) {
            routes[at] = Some(route);
        }
        Some(Layout {
            centres: drawing.nodes.iter().map(|node| node.center).collect(),
            routes,
        })
    }

    /// The barycentre method of Sugiyama, Tagawa and Toda (1981), without dummy nodes: each column
    /// in turn moves as close to its neighbours as the sizes of its nodes allow.
    fn in_columns(&self, shaping: &[&Arrow]) -> Vec<Point> {
        let count = self.nodes.len();
        let mut heights: Vec<f64> = self
            .nodes
            .iter()
            .map(|size| size.height + ROW_GAP)
            .collect();
        let (mut successors, mut neighbours) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for arrow in shaping {
            if arrow.from == arrow.to {
                heights[arrow.from] += LOOP_ROOM;
            } else {
                successors[arrow.from].push(arrow.to);
                neighbours[arrow.from].push(arrow.to);
                neighbours[arrow.to].push(arrow.from);
            }
        }
        let mut columns = columns(&successors);
        let mut levels = vec![0.0; count];
        for column in &columns {
            stack(column, &heights, &mut levels);
        }
        let there_and_back = (0..columns.len()).chain((0..columns.len()).rev());
        for at in there_and_back.cycle().take(2 * SWEEPS * columns.len()) {
            for &node in &columns[at] {
                let sum: f64 = neighbours[node].iter().map(|&other| levels[other]).sum();
                levels[node] = sum / neighbours[node].len().max(1) as f64;
            }
            columns[at].sort_by(|&a, &b| levels[a].total_cmp(&levels[b]));
            stack(&columns[at], &heights, &mut levels);
        }
        self.in_bands(&columns, &heights, &levels)
    }

    /// Sets columns side by side, and breaks a long row of them as text is broken into lines.
    fn in_bands(&self, columns: &[Vec<usize>], heights: &[f64], levels: &[f64]) -> Vec<Point> {
        let width = |column: &Vec<usize>| {
            COLUMN_GAP
                + column
                    .iter()
                    .map(|&node| self.nodes[node].width)
                    .fold(0.0, f64::max)
        };
        let reach = |node: usize| levels[node].abs() + heights[node] / 2.0;
        let band_height = 2.0 * (0..levels.len()).map(reach).fold(0.0, f64::max) + COLUMN_GAP;
        let area = band_height * columns.iter().map(width).sum::<f64>();
        let band_width = (area * MAX_ASPECT).sqrt().max(MIN_BAND_WIDTH);
        let mut centres = vec![Point::new(0.0, 0.0); levels.len()];
        let (mut x, mut y, mut direction) = (0.0, 0.0, 1.0);
        for column in columns {
            // Bands run in alternate directions, so that neighbouring columns stay close.
            if (direction > 0.0 && x > band_width) || (direction < 0.0 && x < 0.0) {
                (y, direction) = (y + band_height, -direction);
            }
            let step = direction * width(column);
            for &node in column {
                let below_loop = (heights[node] - ROW_GAP - self.nodes[node].height) / 2.0;
                centres[node] = Point::new(x + step / 2.0, y + levels[node] + below_loop);
            }
            x += step;
        }
        centres
    }
}

/// The nodes by their distance from the start. A layer that is too tall takes several columns.
fn columns(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let tallest = 8 + 2 * successors.len().isqrt();
    let mut seen = vec![false; successors.len()];
    let (mut columns, mut layer) = (Vec::new(), vec![START]);
    while !layer.is_empty() {
        let parts = layer.len().div_ceil(tallest);
        columns.extend(
            (0..parts).map(|part| layer.iter().copied().skip(part).step_by(parts).collect()),
        );
        let next = layer.iter().flat_map(|&node| &successors[node]).copied();
        layer = next
            .filter(|&node| !std::mem::replace(&mut seen[node], true))
            .collect();
    }
    columns
}

/// Moves the nodes of a column apart, keeping their order, by the least sum of squares:
/// neighbours that overlap are pooled into a block, which sits at the mean of their wishes.
fn stack(column: &[usize], heights: &[f64], levels: &mut [f64]) {
    let mut blocks: Vec<(f64, usize)> = Vec::new();
    let mut offsets = Vec::with_capacity(column.len());
    let mut filled = 0.0;
    for &node in column {
        let offset = filled + heights[node] / 2.0;
        offsets.push(offset);
        filled += heights[node];
        let (mut sum, mut size) = (levels[node] - offset, 1);
        while let Some(above) = blocks.pop_if(|above| above.0 / above.1 as f64 > sum / size as f64)
        {
            (sum, size) = (sum + above.0, size + above.1);
        }
        blocks.push((sum, size));
    }
    let shifts = blocks
        .iter()
        .flat_map(|&(sum, size)| std::iter::repeat_n(sum / size as f64, size));
    for ((&node, offset), shift) in column.iter().zip(offsets).zip(shifts) {
        levels[node] = offset + shift;
    }
}
