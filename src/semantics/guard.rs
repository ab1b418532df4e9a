//! Finds the few guards, among many, that hold in a state.
//!
//! Each guard is filed under the values that it allows for one variable, so that a state looks only
//! at the guards filed under its own value. A crowded bucket is indexed again by another variable.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Scope;
use super::compile::Compiler;
use super::node::Node;
use super::packing::Test;
use crate::diagnostic::Result;
use crate::syntax::{Expr, Type};

/// Fewer guards than this are quicker to try than to look up.
const WORTH_INDEXING: usize = 4;
/// The most variables that are looked up one after another.
const MAX_LEVELS: usize = 4;
/// The most values of a range such as `x<3` under which a guard is filed.
const MAX_RANGE: u64 = 3;
/// The same, for a range that is a small part of its variable's.
const MAX_SLICE: u64 = 16;
/// How many nodes of a guard, beyond its own terms, are searched for values.
const SEARCH_DEPTH: usize = 3;

/// Conditions, compiled to be evaluated together.
#[derive(Debug, Default)]
pub(crate) struct Guards {
    /// Each as a test, and what remains to be evaluated if it passes.
    guards: Vec<(Test, Option<Node>)>,
    index: Index,
}

impl Guards {
    /// Compiles `conditions`, which are numbered in order.
    pub fn compile<'a>(
        scope: &'a Scope,
        conditions: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<Self> {
        let mut compiler = Compiler::new(scope);
        let nodes = conditions
            .into_iter()
            .map(|it| compiler.node(it, Type::Bool));
        Ok(Self::new(&nodes.collect::<Result<Vec<_>>>()?))
    }

    pub(super) fn new(conditions: &[Node]) -> Self {
        Self {
            guards: conditions.iter().map(split).collect(),
            index: Index::new(conditions),
        }
    }

    /// Lists the number of each guard that holds, in a fixed but unsorted order.
    #[inline]
    pub fn holding(&self, state: &[u64], found: &mut Vec<u32>) -> Result<()> {
        found.clear();
        self.evaluate(state, |number, holds| {
            // No jump depends on the verdict, which a random walk makes hard to predict.
            let kept = found.len() + usize::from(holds);
            found.push(number);
            found.truncate(kept);
        })
    }

    /// Hands over the number of each guard that may hold, and whether it does.
    #[inline]
    pub(super) fn evaluate(&self, state: &[u64], mut visit: impl FnMut(u32, bool)) -> Result<()> {
        let mut fault = None;
        self.index.candidates(state, &mut |numbers| {
            for &number in numbers {
                let (test, remainder) = &self.guards[number as usize];
                let mut holds = test.passes(state);
                if let Some(remainder) = remainder
                    && holds
                {
                    holds = remainder.holds(state).unwrap_or_else(|error| {
                        fault = Some(error);
                        false
                    });
                }
                visit(number, holds);
            }
        });
        fault.map_or(Ok(()), Err)
    }
}

fn split(condition: &Node) -> (Test, Option<Node>) {
    let terms = match condition {
        Node::Constant(1) => &[],
        Node::All(terms) => &terms[..],
        _ => std::slice::from_ref(condition),
    };
    let mut first = Test::ALWAYS;
    let mut remainder: Vec<Node> = Vec::new();
    let is_equality = |term: &&Node| matches!(term, Node::Test(test) if test.extent == 0);
    for term in terms.iter().sorted_by_key(|term| !is_equality(term)) {
        match term {
            Node::Test(test) if let Some(both) = first.and(*test) => first = both,
            _ => remainder.push(term.clone()),
        }
    }
    match remainder.len() {
        0 | 1 => (first, remainder.pop()),
        _ => (first, Some(Node::All(remainder.into()))),
    }
}

/// A variable, as its word and its mask.
type Key = (u32, u64);

/// The only bits that a condition allows for a variable.
type Allowed = (Key, SmallVec<[u64; 2]>);

/// What `condition` demands of single variables. It may demand more.
fn demands(condition: &Node, depth: usize) -> Vec<Allowed> {
    match condition {
        Node::Test(test) => {
            let shift = test.mask.trailing_zeros();
            let steps = test.extent >> shift;
            let bits = (0..=steps).map(|step| test.least + (step << shift));
            let most = ((test.mask >> shift) / MAX_SLICE).clamp(MAX_RANGE, MAX_SLICE);
            let is_narrow = steps < most && test.interval().is_some();
            Vec::from_iter(is_narrow.then(|| ((test.word, test.mask), bits.collect())))
        }
        Node::All(terms) if depth > 0 => terms
            .iter()
            .flat_map(|term| demands(term, depth - 1))
            .collect(),
        Node::Any(terms) | Node::AnyOfMany(terms, _) if depth > 0 => {
            let mut common = demands(&terms[0], depth - 1);
            for term in &terms[1..] {
                if common.is_empty() {
                    break;
                }
                let demanded = demands(term, depth - 1);
                common.retain_mut(|(key, bits)| {
                    let same = demanded.iter().find(|other| other.0 == *key);
                    same.map(|(_, more)| bits.extend_from_slice(more)).is_some()
                });
            }
            common
        }
        _ => Vec::new(),
    }
}

/// For each state, a superset of the conditions that hold in it.
#[derive(Debug, Default)]
pub(super) struct Index {
    unfiled: SmallVec<[u32; 4]>,
    tables: Box<[Table]>,
}

/// Buckets by the value of one variable, or by its hash where the values are far apart.
#[derive(Debug)]
struct Table {
    key: Key,
    multiplier: u64,
    shift: u32,
    buckets: Vec<Index>,
}

/// The number of a condition, and its demands.
type Entry<'a> = (u32, &'a [Allowed]);

impl Index {
    pub fn new(conditions: &[Node]) -> Self {
        let demanded: Vec<_> = conditions
            .iter()
            .map(|it| demands(it, SEARCH_DEPTH))
            .collect();
        let possible = (0..).zip(demanded.iter().map(Vec::as_slice));
        let possible =
            possible.filter(|&(it, _)| !matches!(conditions[it as usize], Node::Constant(0)));
        Self::build(&possible.collect::<Vec<_>>(), &[])
    }

    fn build(entries: &[Entry<'_>], used: &[Key]) -> Self {
        if entries.len() < WORTH_INDEXING || used.len() == MAX_LEVELS {
            let unfiled = entries.iter().map(|entry| entry.0).collect();
            return Self {
                unfiled,
                tables: Box::default(),
            };
        }
        // Filing under several values at every level would multiply the entries.
        let is_open = |(key, bits): &&Allowed| {
            !used.contains(key) && (used.is_empty() || bits.len() as u64 <= MAX_RANGE)
        };
        let mut spread: FxHashMap<Key, (FxHashSet<u64>, usize)> = FxHashMap::default();
        for (key, bits) in entries.iter().flat_map(|entry| entry.1).filter(is_open) {
            let (distinct, users) = spread.entry(*key).or_default();
            distinct.extend(bits);
            *users += 1;
        }
        let mut unfiled = SmallVec::new();
        let mut filed: BTreeMap<Key, Vec<_>> = BTreeMap::new();
        for &entry in entries {
            let best = entry.1.iter().filter(is_open).max_by_key(|(key, bits)| {
                let (distinct, users) = &spread[key];
                (
                    *users >= WORTH_INDEXING,
                    distinct.len() / bits.len(),
                    *users,
                    Reverse(*key),
                )
            });
            match best {
                Some((key, bits)) => filed.entry(*key).or_default().push((entry, &bits[..])),
                None => unfiled.push(entry.0),
            }
        }
        let mut tables = Vec::new();
        for (key, members) in filed {
            if members.len() < WORTH_INDEXING {
                unfiled.extend(members.iter().map(|(entry, _)| entry.0));
            } else {
                tables.push(Table::build(key, &members, spread[&key].0.len(), used));
            }
        }
        Self {
            unfiled,
            tables: tables.into(),
        }
    }

    /// Passes the candidates to `visit`, some at a time and each once.
    #[inline]
    pub fn candidates(&self, state: &[u64], visit: &mut impl FnMut(&[u32])) {
        visit(&self.unfiled);
        for table in &self.tables {
            let (word, mask) = table.key;
            let bucket = &table.buckets[table.bucket(state[word as usize] & mask)];
            if bucket.tables.is_empty() {
                visit(&bucket.unfiled);
            } else {
                bucket.candidates(state, visit);
            }
        }
    }
}

impl Table {
    fn build(key: Key, members: &[(Entry<'_>, &[u64])], distinct: usize, used: &[Key]) -> Self {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let (width, ample) = (key.1.count_ones(), distinct.ilog2() + 3);
        let (multiplier, width) = if width <= ample {
            (1 << key.1.leading_zeros(), width)
        } else {
            (GOLDEN_RATIO, ample)
        };
        let mut table = Self {
            key,
            multiplier,
            shift: u64::BITS - width,
            buckets: Vec::new(),
        };
        let mut buckets: Vec<Vec<Entry<'_>>> = vec![Vec::new(); 1 << width];
        for &(entry, allowed) in members {
            for &bits in allowed {
                let bucket = &mut buckets[table.bucket(bits)];
                if bucket.last().is_none_or(|last| last.0 != entry.0) {
                    bucket.push(entry);
                }
            }
        }
        let used = [used, &[key]].concat();
        table.buckets = buckets
            .iter()
            .map(|bucket| Index::build(bucket, &used))
            .collect();
        table
    }

    #[inline]
    fn bucket(&self, bits: u64) -> usize {
        (bits.wrapping_mul(self.multiplier) >> self.shift) as usize
    }
}
