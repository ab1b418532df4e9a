//! The figures that Mao et al. print, to set beside ours. No result is computed from them.

/// The slot machine's rounds r, with its states, and the exponent of the fit 550 (N/1000)^x to the
/// size of the tree.
pub(super) const SLOT_MODELS: [(u64, u64, f64); 2] = [(3, 103, 0.65), (5, 161, 0.8)];

/// The nodes of the tree at N = 1m, for each r.
pub(super) const SLOT_TREES: [u64; 2] = [47_564, 134_693];

/// The sample sizes N of Table 1.
pub(super) const SLOT_SIZES: [u64; 7] =
    [20_000, 40_000, 80_000, 160_000, 320_000, 640_000, 1_000_000];

/// Table 1, for each r: the infinite errors of the tree, as far as PRISM could check it.
pub(super) const INFINITE_OF_TREE: [&[u64]; 2] = [&[12, 9, 7, 6, 3, 2, 2], &[14, 11, 10, 6, 2]];

/// Table 1, for each r: the infinite errors of ALERGIA.
pub(super) const INFINITE_OF_ALERGIA: [&[u64]; 2] =
    [&[4, 0, 0, 0, 0, 0, 0], &[8, 0, 0, 0, 0, 0, 0]];

/// Table 2: states and mean KL error of the tree, then of epsilon 0.5 and 0.01, each without and
/// with aggregation.
pub(super) const TABLE_2: [(u64, f64); 5] = [
    (47_564, 0.012),
    (133, 0.0048),
    (706, 0.0062),
    (80, 0.013),
    (161, 0.0056),
];

/// Table 5: the true value of each property, for each r.
#[rustfmt::skip]
pub(super) const TABLE_5: [[f64; 2]; 61] = [
    [0.216, 0.404], [0.448, 0.74], [1.0, 1.0], [0.533, 0.458], [0.49, 0.56],
    [0.16, 0.132], [0.373, 0.308], [0.327, 0.392], [0.123, 0.0766], [0.25, 0.227],
    [0.286, 0.179], [0.0762, 0.165], [0.5, 0.5], [0.0, 0.0], [0.0, 0.0],
    [0.5, 1.0], [0.25, 0.5], [0.25, 0.5], [0.125, 0.25], [0.125, 0.25],
    [0.0625, 0.125], [0.0625, 0.125], [0.0313, 0.0625], [0.0313, 0.0625], [0.0525, 0.0918],
    [0.128, 0.192], [0.533, 0.458], [0.202, 0.305], [0.322, 0.443], [0.49, 0.56],
    [0.00863, 0.0133], [0.021, 0.0342], [0.16, 0.132], [0.0489, 0.0797], [0.119, 0.208],
    [0.373, 0.308], [0.104, 0.264], [0.25, 0.386], [0.327, 0.392], [0.0762, 0.165],
    [0.0, 0.158], [0.0, 0.119], [0.0, 0.0995], [0.25, 0.227], [0.0, 0.218],
    [0.0, 0.0231], [0.0, 0.0782], [0.286, 0.179], [0.0, 0.00387], [0.0, 0.00991],
    [0.123, 0.0766], [0.0, 0.0637], [0.0, 0.164], [0.0, 0.05], [0.0, 0.129],
    [0.0373, 0.0614], [0.0427, 0.095], [0.0119, 0.0249], [0.00559, 0.0125], [0.00489, 0.00957],
    [0.0023, 0.00488],
];

/// The sample sizes |S| of Table 4.
pub(super) const CLUSTER_SIZES: [u64; 4] = [1000, 4000, 10_000, 40_000];

/// One cluster: Table 3, and its rows of Table 4 for each sample size.
pub(super) struct Cluster {
    pub stations: u64,
    pub states: u64,
    pub transitions: u64,
    pub formulas: u64,
    pub baseline_error: f64,
    pub traces: [u64; 4],
    pub tree_nodes: [u64; 4],
    pub seconds: [f64; 4],
    pub learned_states: [u64; 4],
    pub error: [f64; 4],
    pub tree_error: [f64; 4],
}

pub(super) const CLUSTERS: [Cluster; 3] = [
    Cluster {
        stations: 4,
        states: 200,
        transitions: 1240,
        formulas: 677,
        baseline_error: 0.424,
        traces: [15, 45, 107, 402],
        tree_nodes: [478, 1889, 4659, 18429],
        seconds: [0.78, 1.44, 2.67, 9.16],
        learned_states: [125, 182, 197, 213],
        error: [0.0389, 0.0294, 0.0197, 0.0149],
        tree_error: [0.0612, 0.0568, 0.0447, 0.0374],
    },
    Cluster {
        stations: 8,
        states: 648,
        transitions: 4248,
        formulas: 637,
        baseline_error: 0.35,
        traces: [15, 45, 107, 402],
        tree_nodes: [473, 1878, 4622, 18208],
        seconds: [0.39, 1.31, 2.99, 11.72],
        learned_states: [179, 333, 458, 578],
        error: [0.0398, 0.0286, 0.0202, 0.0141],
        tree_error: [0.053, 0.07, 0.0489, 0.0454],
    },
    Cluster {
        stations: 10,
        states: 968,
        transitions: 6424,
        formulas: 635,
        baseline_error: 0.293,
        traces: [6, 30, 98, 406],
        tree_nodes: [493, 1916, 4632, 18128],
        seconds: [1.0, 1.56, 4.09, 15.77],
        learned_states: [196, 400, 584, 794],
        error: [0.1082, 0.0789, 0.0585, 0.0531],
        tree_error: [0.1786, 0.179, 0.1575, 0.1638],
    },
];
