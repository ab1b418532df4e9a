//! Formulas, stored once each, with negation as a bit.

use std::ops::Not;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// A formula in a [`Formulas`]. Operands are numbered before the formulas that use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Formula(u32);

impl Formula {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    /// Whether this is the negation of its node: a disjunction, a release or a negated atom.
    pub(super) fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// This formula, negated if `other` is.
    pub(super) fn signed_as(self, other: Self) -> Self {
        Self(self.0 ^ (other.0 & 1))
    }

    fn index(self) -> usize {
        (self.0 >> 1) as usize
    }
}

impl Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// The steps at which an until may be met, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    pub first: u64,
    pub last: Option<u64>,
}

impl Window {
    pub const UNBOUNDED: Self = Self {
        first: 0,
        last: None,
    };

    pub fn exactly(step: u64) -> Self {
        Self {
            first: step,
            last: Some(step),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    True,
    Atom(usize),
    All(Box<[Formula]>),
    /// A window with no last step starts at 0.
    Until(Formula, Formula, Window),
}

/// How much of a run can decide a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fragment {
    /// Each run that satisfies it does so after finitely many steps.
    CoSafe,
    /// Each run that violates it does so after finitely many steps.
    Safe,
    /// Only the limit of a run may tell.
    General,
}

/// The store of formulas.
#[derive(Debug)]
pub(crate) struct Formulas {
    nodes: IndexSet<Node, FxBuildHasher>,
    depths: Vec<u32>,
    ignore_prefixes: Vec<bool>,
}

impl Default for Formulas {
    fn default() -> Self {
        Self {
            nodes: IndexSet::from_iter([Node::True]),
            depths: vec![0],
            ignore_prefixes: vec![false],
        }
    }
}

impl Formulas {
    /// The deepest formula that callers may build on, as the work on formulas is recursive.
    pub const MAX_DEPTH: u32 = 500;

    /// The atom with this number.
    pub fn atom(&mut self, number: usize) -> Formula {
        self.intern(Node::Atom(number))
    }

    /// The conjunction.
    pub fn all(&mut self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let mut parts = Vec::from_iter(parts.into_iter().filter(|&part| part != Formula::TRUE));
        parts.sort_unstable();
        parts.dedup();
        match parts[..] {
            [] => Formula::TRUE,
            [only] | [only @ Formula::FALSE, ..] => only,
            _ => self.intern(Node::All(parts.into())),
        }
    }

    /// The disjunction.
    pub fn any(&mut self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        !self.all(parts.into_iter().map(Not::not))
    }

    /// `condition ? then : otherwise`
    pub fn choose(&mut self, condition: Formula, then: Formula, otherwise: Formula) -> Formula {
        let cases = [
            self.all([condition, then]),
            self.all([!condition, otherwise]),
        ];
        self.any(cases)
    }

    /// `left U right`, where `right` must hold at a step of the window.
    pub fn until(&mut self, left: Formula, right: Formula, window: Window) -> Formula {
        let starts_now = window.first == 0;
        let is_timeless = right == Formula::TRUE || self.ignores_prefixes(right);
        let is_reached = starts_now || left == Formula::TRUE;
        if right == Formula::FALSE || window.last == Some(0) || (is_timeless && is_reached) {
            right
        } else if left == Formula::FALSE {
            if starts_now { right } else { Formula::FALSE }
        } else if window.last.is_none() && !starts_now {
            let later = self.until(left, right, Window::UNBOUNDED);
            self.until(left, later, Window::exactly(window.first))
        } else {
            self.intern(Node::Until(left, right, window))
        }
    }

    /// `F formula`
    pub(super) fn eventually(&mut self, formula: Formula) -> Formula {
        self.until(Formula::TRUE, formula, Window::UNBOUNDED)
    }

    /// The number of operators on the longest way down to an atom.
    pub fn depth(&self, formula: Formula) -> u32 {
        self.depths[formula.index()]
    }

    /// Whether this is a Boolean combination of formulas `F G a` and `G F a`, on which no finite
    /// part of a word has a bearing.
    pub(super) fn ignores_prefixes(&self, formula: Formula) -> bool {
        self.ignore_prefixes[formula.index()]
    }

    /// The fragment to which a formula belongs by its syntax.
    pub fn fragment(&self, formula: Formula) -> Fragment {
        let unbounded = self.unbounded_within([formula]);
        if unbounded.iter().all(|part| !part.is_negated()) {
            Fragment::CoSafe
        } else if unbounded.iter().all(|part| part.is_negated()) {
            Fragment::Safe
        } else {
            Fragment::General
        }
    }

    /// The unbounded untils and releases in these formulas, inner ones first.
    pub(super) fn unbounded_within(
        &self,
        formulas: impl IntoIterator<Item = Formula>,
    ) -> Vec<Formula> {
        let mut seen = FxHashSet::default();
        let mut pending = Vec::from_iter(formulas);
        while let Some(formula) = pending.pop() {
            if seen.insert(formula) {
                let operands = self.node(formula).operands();
                pending.extend(operands.map(|operand| operand.signed_as(formula)));
            }
        }
        let mut found = Vec::from_iter(seen);
        found.retain(|&part| matches!(self.node(part), Node::Until(_, _, Window::UNBOUNDED)));
        found.sort_unstable();
        found
    }

    /// The safe formula in which each unbounded until is weak if `keep` says so, and else false:
    /// the paper's `formula[X]ν`. Its `formula[Y]μ` is the same between two negations.
    pub(super) fn weaken(
        &mut self,
        formula: Formula,
        keep: &impl Fn(Formula) -> bool,
        done: &mut FxHashMap<Formula, Formula>,
    ) -> Formula {
        if let Some(&weakened) = done.get(&formula) {
            return weakened;
        }
        let node = self.node(formula).clone();
        let mut weaken = |operand: Formula| {
            let weakened = self.weaken(operand.signed_as(formula), keep, done);
            weakened.signed_as(formula)
        };
        let operands = Vec::from_iter(node.operands().map(&mut weaken));
        let weakened = match node {
            Node::True | Node::Atom(_) => formula,
            Node::All(_) => self.all(operands).signed_as(formula),
            Node::Until(_, _, window) if formula.is_negated() || window.last.is_some() => {
                let until = self.until(operands[0], operands[1], window);
                until.signed_as(formula)
            }
            // From some point on, `F G a` is the same as `G a`, which needs no guess.
            Node::Until(..) if self.ignores_prefixes(formula) => operands[1],
            Node::Until(..) if keep(formula) => {
                let neither = self.all([!operands[0], !operands[1]]);
                !self.until(!operands[1], neither, Window::UNBOUNDED)
            }
            Node::Until(..) => Formula::FALSE,
        };
        done.insert(formula, weakened);
        weakened
    }

    /// Whether `a` is `b`, or the same bounded operator with a window that makes it stronger.
    ///
    /// This keeps one deadline of `G (request => F<=k reply)` in a state, and not a set of them.
    pub(super) fn plainly_implies(&self, a: Formula, b: Formula) -> bool {
        if a == b || a.is_negated() != b.is_negated() {
            return a == b;
        }
        let (strong, weak) = if a.is_negated() { (b, a) } else { (a, b) };
        match (self.node(strong), self.node(weak)) {
            (Node::Until(left, right, narrow), Node::Until(other_left, other_right, wide)) => {
                (left, right) == (other_left, other_right)
                    && wide.first <= narrow.first
                    && narrow.last.is_some()
                    && narrow.last <= wide.last
            }
            _ => false,
        }
    }

    /// The node of a formula, to be read as negated if the formula is.
    pub(super) fn node(&self, formula: Formula) -> &Node {
        &self.nodes[formula.index()]
    }

    fn intern(&mut self, node: Node) -> Formula {
        let depth = node.operands().map(|operand| self.depth(operand) + 1).max();
        let ignores_prefixes = match node {
            Node::All(ref parts) => parts.iter().all(|&part| self.ignores_prefixes(part)),
            Node::Until(Formula::TRUE, right, Window::UNBOUNDED) if right.is_negated() => {
                matches!(
                    self.node(right),
                    Node::Until(Formula::TRUE, _, Window::UNBOUNDED)
                )
            }
            _ => false,
        };
        let (index, is_new) = self.nodes.insert_full(node);
        if is_new {
            self.depths.push(depth.unwrap_or(0));
            self.ignore_prefixes.push(ignores_prefixes);
        }
        Formula(u32::try_from(index << 1).expect("the automaton's limits come first"))
    }
}

impl Node {
    pub(super) fn operands(&self) -> impl Iterator<Item = Formula> {
        let (many, two) = match self {
            Self::True | Self::Atom(_) => (&[][..], None),
            Self::All(parts) => (&parts[..], None),
            Self::Until(left, right, _) => (&[][..], Some([*left, *right])),
        };
        many.iter().copied().chain(two.into_iter().flatten())
    }
}
