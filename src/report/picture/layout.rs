//! Where the nodes go. Graphlay's layered layout routes arrows around nodes, but is too slow for
//! large pictures: it gets the common part if that is small, and the rest goes in columns.

use graphlay::{
    CycleStrategy, Edge, EdgeRoute, Effort, Graph, LayoutOptions, Node, NodeId, RankConstraint,
    Size,
};

use super::columns::in_columns;
use super::curves::Area;
use super::traffic::{MAX_CORE, START, Traffic};

/// With up to this many rare states, they are routed along with the common ones.
const FEW_STATES: usize = 8;
/// The height of a node for each arrow that meets it, so that their heads stay apart.
const PORT_ROOM: f64 = 7.0;
/// The gap between the routed part and the columns under it.
const PART_GAP: f64 = 90.0;

/// What the layout needs to know.
pub(super) struct Sketch<'a> {
    pub traffic: &'a Traffic,
    /// The least size of each node.
    pub nodes: &'a [Size],
    /// The size of each arrow's label, if it has one.
    pub labels: &'a [Option<Size>],
}

pub(super) struct Layout {
    pub nodes: Vec<Area>,
    /// For each arrow: its route, unless it is left to find its own way.
    pub routes: Vec<Option<EdgeRoute>>,
}

impl Sketch<'_> {
    pub fn lay_out(&self) -> Layout {
        let Traffic { arrows, common, .. } = self.traffic;
        let mut routed: Vec<usize> = (0..*common).collect();
        let to_rare_states = (*common..arrows.len()).filter(|&at| arrows[at].discovers);
        if to_rare_states.clone().count() <= FEW_STATES {
            routed.extend(to_rare_states);
        }
        let drawn = (*common <= MAX_CORE).then(|| self.route(&routed));
        let mut layout = drawn.flatten().unwrap_or_else(|| Layout {
            nodes: Vec::new(),
            routes: vec![None; arrows.len()],
        });

        // Nodes are numbered in order of discovery, so those still to be placed come last.
        let mut rest = in_columns(self.traffic, self.nodes, layout.nodes.len());
        let routes = layout
            .routes
            .iter()
            .flatten()
            .flat_map(|route| route.points.iter().copied());
        let corners = layout
            .nodes
            .iter()
            .map(|node| node.at(1.0, 1.0))
            .chain(routes);
        let bottom = corners.map(|point| point.y).fold(0.0, f64::max);
        let top = rest
            .iter()
            .map(|node| node.at(0.0, -1.0).y)
            .fold(f64::MAX, f64::min);
        rest.iter_mut()
            .for_each(|node| node.centre.y += bottom + PART_GAP - top);
        layout.nodes.append(&mut rest);
        layout
    }

    /// Lays out some arrows and the nodes that they reach.
    fn route(&self, chosen: &[usize]) -> Option<Layout> {
        let arrows = &self.traffic.arrows;
        let mut ports = vec![0.0; 1 + chosen.iter().map(|&at| arrows[at].to).max()?];
        let mut graph = Graph::new();
        for &at in chosen {
            let ends = [arrows[at].from, arrows[at].to];
            ends.iter()
                .filter(|&&node| node != START)
                .for_each(|&node| ports[node] += PORT_ROOM);
            let [from, to] = ends.map(|node| NodeId(node as u32));
            graph.edges.push(Edge {
                weight: 1.0 + 9.0 * arrows[at].traffic,
                label_size: self.labels[at],
                ..Edge::new(from, to)
            });
        }
        let node = |(size, ports): (&Size, f64)| Node {
            size: Size::new(size.width, size.height.max(ports)),
            ..Node::default()
        };
        graph.nodes.extend(self.nodes.iter().zip(ports).map(node));
        graph.nodes[START].rank = RankConstraint::First;

        let mut options = LayoutOptions::layered_default();
        options.effort = Effort::Fast;
        options.cycles.strategy = CycleStrategy::FollowFlow;
        options.spacing.layer_gap = 44.0;
        options.spacing.node_gap = 34.0;
        options.spacing.port_gap = 14.0;
        options.spacing.dummy_gap = 20.0;
        options.spacing.edge_label_margin = 34.0;
        options.labels.reservation = graphlay::LabelReservation::Always;
        let drawing = graphlay::layout(&graph, &options).ok()?;

        let mut routes = vec![None; arrows.len()];
        for (&at, route) in chosen.iter().zip(drawing.edges) {
            routes[at] = Some(route);
        }
        let nodes = drawing.nodes.iter().map(|node| Area {
            centre: node.center,
            size: node.size,
        });
        Some(Layout {
            nodes: nodes.collect(),
            routes,
        })
    }
}
