//! ALERGIA: Algorithms 2 to 4 of Mao et al.
//!
//! "Lexicographically minimal" is read as shortest prefix first, then alphabetical. The paper has no
//! trace ends; here the end is tested like any other outcome.

use std::fmt;
use std::str::FromStr;

use super::fold::{Branch, Graph, Link};
use super::red_blue::{Blue, Judge, red_blue};
use super::sample::{Sample, Stay};
use super::structure::Structure;
use crate::diagnostic::{Error, Result};
use crate::progress::Progress;
use crate::stats::{f_test, hoeffding_margin, hoeffding_scale};

/// The significance of ALERGIA's tests. It parses from `0.05` or `10000/N`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Epsilon {
    /// This number, in (0, 2].
    Fixed(f64),
    /// This number over the paper's N, which counts outputs, inputs and delays; at most 2.
    OverSize(f64),
}

impl Default for Epsilon {
    fn default() -> Self {
        Self::Fixed(0.5)
    }
}

impl FromStr for Epsilon {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let positive = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|&x: &f64| x > 0.0 && x.is_finite())
        };
        match text.split_once('/') {
            None => positive(text).filter(|&x| x <= 2.0).map(Self::Fixed),
            Some((above, below)) if below.trim().eq_ignore_ascii_case("n") => positive(above).map(Self::OverSize),
            Some(_) => None,
        }
        .ok_or_else(|| Error::new(format!(
            "epsilon must be a number above 0 and at most 2, or a positive number over N such as 10000/N, not `{text}`"
        )))
    }
}

impl fmt::Display for Epsilon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(value) if *value < 1e-4 => write!(f, "{value:e}"),
            Self::Fixed(value) => write!(f, "{value}"),
            Self::OverSize(factor) => write!(f, "{factor}/N"),
        }
    }
}

/// Pairs of nodes that may be compared, in all and for each node of the tree. An epsilon near 2 keeps
/// nearly every node and compares each with all the others.
const COMPARISONS: (u64, u64) = (500_000_000, 200);

pub(super) fn merge(
    sample: &Sample,
    epsilon: Epsilon,
    aggregate: bool,
    progress: &dyn Progress,
) -> Result<Structure> {
    let epsilon = match epsilon {
        Epsilon::Fixed(value) => value,
        Epsilon::OverSize(factor) => (factor / sample.paper_size as f64).min(2.0),
    };
    let mut depths = vec![0; sample.tree.len()];
    sample.tree.descend(0, |above, node, _| {
        depths[node as usize] = above + 1;
        above + 1
    });
    let test = Test {
        epsilon,
        scale: hoeffding_scale(epsilon),
        aggregate,
        comparisons: 0,
        pending: Vec::new(),
        branches: Vec::new(),
    };
    let judge = Alergia {
        test,
        original: Graph::new(sample),
        reds: vec![Vec::new(); sample.events.class_count()],
        depths,
    };
    red_blue(sample, judge, progress)
}

#[derive(Clone, Copy)]
struct Red {
    priority: u64,
    node: u32,
    /// The node whose counts are tested: itself, or its copy in the original tree.
    tested: u32,
}

struct Alergia<'a> {
    test: Test,
    /// The paper's T, which is never folded.
    original: Graph<'a>,
    /// For each class, in the order in which they are tried.
    reds: Vec<Vec<Red>>,
    depths: Vec<u32>,
}

impl Judge for Alergia<'_> {
    fn priority(&self, graph: &Graph<'_>, branch: Branch) -> u64 {
        // Among nodes of one depth, preorder is alphabetical order.
        let origin = graph.origin(branch.child);
        !(u64::from(self.depths[origin as usize]) << 32 | u64::from(origin))
    }

    fn choose(&mut self, graph: &mut Graph<'_>, blue: Blue) -> Result<Option<u32>> {
        if self.test.comparisons > COMPARISONS.0 + COMPARISONS.1 * self.depths.len() as u64 {
            return Err(Error::new(format!(
                "ALERGIA with epsilon {} keeps too many states apart to finish; use a smaller epsilon, or the tree method",
                self.test.epsilon
            )));
        }
        let origin = Link::subtree(graph.origin(blue.branch.child));
        let found = self.reds[blue.class.index()].iter().find(|red| {
            if self.test.aggregate {
                self.test.compatible(graph, red.tested, blue.branch.child)
            } else {
                self.test.compatible(&mut self.original, red.tested, origin)
            }
        });
        Ok(found.map(|red| red.node))
    }

    fn promoted(&mut self, graph: &Graph<'_>, blue: Blue, node: u32) {
        let priority = self.priority(graph, blue.branch);
        let tested = if self.test.aggregate {
            node
        } else {
            self.original.copy(graph.node(node).origin)
        };
        let reds = &mut self.reds[blue.class.index()];
        let position = reds.partition_point(|red| red.priority > priority);
        reds.insert(
            position,
            Red {
                priority,
                node,
                tested,
            },
        );
    }
}

struct Test {
    epsilon: f64,
    scale: f64,
    aggregate: bool,
    comparisons: u64,
    pending: Vec<(u32, Link)>,
    branches: Vec<Branch>,
}

impl Test {
    /// Algorithm 2.
    fn compatible(&mut self, graph: &mut Graph<'_>, red: u32, blue: Link) -> bool {
        self.pending.clear();
        self.pending.push((red, blue));
        while let Some((red, blue)) = self.pending.pop() {
            self.comparisons += 1;
            self.branches.clear();
            self.branches.extend(graph.branches(blue));
            if !self.rows_agree(graph, red) || !self.stays_agree(graph, red, blue) {
                return false;
            }
            for branch in &self.branches {
                if let Ok(at) = graph.node(red).position(branch.event)
                    && self.can_fail(graph, graph.node(red).branches[at].count, branch.count)
                {
                    self.pending.push((graph.open(red, at), branch.child));
                }
            }
        }
        true
    }

    /// Whether any test can fail in two subtrees with these counts. Counts fall along a tree.
    fn can_fail(&self, graph: &Graph<'_>, red: u32, blue: u32) -> bool {
        let red = if self.aggregate {
            f64::INFINITY
        } else {
            red.into()
        };
        hoeffding_margin(red, blue.into(), self.scale) <= 1.0
            || (graph.sample.stay == Stay::Timed && red > 1.0 && blue > 2)
    }

    /// Algorithm 3, for every input and outcome.
    fn rows_agree(&self, graph: &Graph<'_>, red: u32) -> bool {
        let (events, red) = (&graph.sample.events, graph.node(red));
        self.branches
            .chunk_by(|a, b| events.row(a.event) == events.row(b.event))
            .all(|blue| {
                let id = events.row(blue[0].event);
                let row = red.row(id);
                if row.total == 0 {
                    return true;
                }
                let tries = f64::from(blue.iter().map(|branch| branch.count).sum::<u32>());
                let margin = hoeffding_margin(row.total.into(), tries, self.scale);
                let close = |red: u32, blue: u32| {
                    (f64::from(red) / f64::from(row.total) - f64::from(blue) / tries).abs() < margin
                };
                let in_blue = |event| {
                    blue.binary_search_by_key(&event, |branch| branch.event)
                        .is_ok()
                };
                let start = red
                    .branches
                    .partition_point(|branch| events.row(branch.event) < id);
                let mut reds = red.branches[start..]
                    .iter()
                    .take_while(|branch| events.row(branch.event) == id);
                blue.iter()
                    .all(|branch| close(red.count(branch.event), branch.count))
                    && (close(row.peak, 0)
                        || reds.all(|branch| close(branch.count, 0) || in_blue(branch.event)))
            })
    }

    /// Algorithm 4 on delays, or Algorithm 3 on the ends of an MDP's traces.
    fn stays_agree(&self, graph: &Graph<'_>, red: u32, blue: Link) -> bool {
        let sums = || {
            let steps: u32 = self.branches.iter().map(|branch| branch.count).sum();
            let red = graph.node(red);
            (
                (f64::from(red.steps), red.mass),
                (f64::from(steps), graph.mass(blue)),
            )
        };
        match graph.sample.stay {
            Stay::Plain => true,
            Stay::Timed => {
                let (red, blue) = sums();
                f_test(red, blue, self.epsilon)
            }
            Stay::Stopping => {
                let ((red, red_ends), (blue, blue_ends)) = sums();
                red * blue == 0.0
                    || (red_ends / red - blue_ends / blue).abs()
                        < hoeffding_margin(red, blue, self.scale)
            }
        }
    }
}
