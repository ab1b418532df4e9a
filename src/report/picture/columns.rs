//! A quick layout for large pictures, after Sugiyama, Tagawa and Toda (1981): nodes in columns,
//! ordered by their neighbours' mean position. Unlike theirs it adds no nodes to route long arrows.

use graphlay::{Point, Size};

use super::curves::Area;
use super::traffic::{Arrow, Traffic};

const COLUMN_GAP: f64 = 96.0;
const ROW_GAP: f64 = 24.0;
/// The room above a node for its loop.
const LOOP_ROOM: f64 = 26.0;
const SWEEPS: usize = 4;
/// A picture continues in a band below once it is this many times wider than high...
const MAX_ASPECT: f64 = 6.0;
/// ...and wider than this.
const MIN_BAND_WIDTH: f64 = 8000.0;

/// Places the nodes from `first` on. Busy arrows pull hardest, so they come out straightest.
pub(super) fn in_columns(traffic: &Traffic, sizes: &[Size], first: usize) -> Vec<Area> {
    let shapes = |(at, arrow): &(usize, &Arrow)| {
        (*at < traffic.common || arrow.discovers) && arrow.from.min(arrow.to) >= first
    };
    let sizes = &sizes[first..];
    let mut heights: Vec<f64> = sizes.iter().map(|size| size.height + ROW_GAP).collect();
    let mut neighbours = vec![Vec::new(); sizes.len()];
    for (_, arrow) in traffic.arrows.iter().enumerate().filter(shapes) {
        let (from, to) = (arrow.from - first, arrow.to - first);
        if from == to {
            heights[from] += LOOP_ROOM;
        } else {
            let pull = arrow.traffic.max(1e-6);
            neighbours[from].push((to, pull));
            neighbours[to].push((from, pull));
        }
    }
    let pulls =
        |node: &Vec<(usize, f64)>| node.iter().map(|&(_, pull)| pull).sum::<f64>().max(1e-6);
    let weights: Vec<f64> = neighbours.iter().map(pulls).collect();

    let mut columns = columns(traffic, first);
    let mut levels = vec![0.0; sizes.len()];
    let there_and_back = (0..columns.len()).chain((0..columns.len()).rev());
    for at in there_and_back
        .cycle()
        .take((2 * SWEEPS + 1) * columns.len())
    {
        for &node in &columns[at] {
            let sum: f64 = neighbours[node]
                .iter()
                .map(|&(other, pull)| levels[other] * pull)
                .sum();
            levels[node] = sum / weights[node];
        }
        // Among equals, odd and even nodes go to opposite sides, which leaves the busiest between.
        let side = |node: usize| {
            if node.is_multiple_of(2) {
                node as isize
            } else {
                -(node as isize)
            }
        };
        columns[at].sort_by(|&a, &b| {
            levels[a]
                .round()
                .total_cmp(&levels[b].round())
                .then(side(a).cmp(&side(b)))
        });
        stack(&columns[at], &heights, &weights, &mut levels);
    }
    in_bands(&columns, sizes, &heights, &levels)
}

/// Each node goes one layer after the node that discovered it, or sooner if a common arrow
/// allows. Nodes with no way on go after all that commonly lead to them.
/// A layer that is too tall takes several columns.
fn columns(traffic: &Traffic, first: usize) -> Vec<Vec<usize>> {
    let count = traffic.states.len() + 1;
    let (mut successors, mut leads_on) = (vec![Vec::new(); count], vec![false; count]);
    for (at, arrow) in traffic.arrows.iter().enumerate() {
        leads_on[arrow.from] |= arrow.from != arrow.to;
        if at < traffic.common || arrow.discovers {
            successors[arrow.from].push(arrow.to);
        }
    }
    let mut depths = vec![0; count];
    let mut queue = std::collections::VecDeque::from([0]);
    while let Some(node) = queue.pop_front() {
        for &next in &successors[node] {
            if depths[next] == 0 {
                queue.push_back(next);
            }
            if depths[next] == 0 || (!leads_on[next] && next != node) {
                depths[next] = depths[node] + 1;
            }
        }
    }
    let mut nodes: Vec<usize> = (first..count).collect();
    nodes.sort_by_key(|&node| depths[node]);
    let tallest = 8 + 2 * nodes.len().isqrt();
    let layers = nodes.chunk_by(|&a, &b| depths[a] == depths[b]);
    let parts =
        layers.flat_map(|layer| layer.chunks(layer.len().div_ceil(layer.len().div_ceil(tallest))));
    parts
        .map(|part| part.iter().map(|node| node - first).collect())
        .collect()
}

/// Moves the nodes of a column apart, keeping their order, by the least weighted sum of squares:
/// neighbours that overlap are pooled into a block, which sits at the mean of their wishes.
fn stack(column: &[usize], heights: &[f64], weights: &[f64], levels: &mut [f64]) {
    struct Block {
        shift: f64,
        weight: f64,
        nodes: usize,
    }
    let mut blocks: Vec<Block> = Vec::new();
    let mut filled = 0.0;
    for &node in column {
        let offset = filled + heights[node] / 2.0;
        filled += heights[node];
        let mut block = Block {
            shift: levels[node] - offset,
            weight: weights[node],
            nodes: 1,
        };
        levels[node] = offset;
        while let Some(above) = blocks.pop_if(|above| above.shift > block.shift) {
            block.weight += above.weight;
            block.shift += (above.shift - block.shift) * above.weight / block.weight;
            block.nodes += above.nodes;
        }
        blocks.push(block);
    }
    let shifts = blocks
        .iter()
        .flat_map(|block| std::iter::repeat_n(block.shift, block.nodes));
    column
        .iter()
        .zip(shifts)
        .for_each(|(&node, shift)| levels[node] += shift);
}

/// Sets columns side by side, and folds a long row of them into bands.
fn in_bands(columns: &[Vec<usize>], sizes: &[Size], heights: &[f64], levels: &[f64]) -> Vec<Area> {
    let width = |column: &Vec<usize>| {
        COLUMN_GAP
            + column
                .iter()
                .map(|&node| sizes[node].width)
                .fold(0.0, f64::max)
    };
    let reach = |node: usize| levels[node].abs() + heights[node] / 2.0;
    let band_height = 2.0 * (0..levels.len()).map(reach).fold(0.0, f64::max) + COLUMN_GAP;
    let area = band_height * columns.iter().map(width).sum::<f64>();
    let band_width = (area * MAX_ASPECT).sqrt().max(MIN_BAND_WIDTH);
    let mut areas: Vec<_> = sizes
        .iter()
        .map(|&size| Area {
            centre: Point::new(0.0, 0.0),
            size,
        })
        .collect();
    let (mut x, mut y, mut direction) = (0.0, 0.0, 1.0);
    for column in columns {
        // Bands run in alternate directions, so that neighbouring columns stay close.
        if (direction > 0.0 && x > band_width) || (direction < 0.0 && x < 0.0) {
            (y, direction) = (y + band_height, -direction);
        }
        let step = direction * width(column);
        for &node in column {
            let below_loop = (heights[node] - ROW_GAP - sizes[node].height) / 2.0;
            areas[node].centre = Point::new(x + step / 2.0, y + levels[node] + below_loop);
        }
        x += step;
    }
    areas
}
