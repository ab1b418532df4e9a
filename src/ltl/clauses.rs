//! Positive Boolean combinations of formulas, in a canonical disjunctive normal form.

use smallvec::SmallVec;

use super::formula::{Formula, Formulas};
use super::too_large;
use crate::diagnostic::Result;

/// The most comparisons of formulas that go into one automaton: a few seconds of work.
const MAX_WORK: usize = 1_000_000_000;

/// A conjunction of atoms and temporal formulas, sorted. None implies another.
type Clause = SmallVec<[Formula; 4]>;

/// A disjunction of clauses, sorted. None implies another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Clauses(Vec<Clause>);

impl Clauses {
    pub fn constant(value: bool) -> Self {
        Self(Vec::from_iter(value.then(Clause::new)))
    }

    pub fn single(formula: Formula) -> Self {
        Self(vec![Clause::from_slice(&[formula])])
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Formula]> {
        self.0.iter().map(|clause| &clause[..])
    }

    pub fn is_constant(&self, value: bool) -> bool {
        match &self.0[..] {
            [] => !value,
            [only] => value && only.is_empty(),
            _ => false,
        }
    }
}

/// Combines [`Clauses`], and counts the work.
#[derive(Debug, Default)]
pub(super) struct Combiner {
    work: usize,
}

impl Combiner {
    /// The conjunction of `a` and `b`, or else their disjunction.
    pub fn join(
        &mut self,
        conjunction: bool,
        a: Clauses,
        b: Clauses,
        formulas: &Formulas,
    ) -> Result<Clauses> {
        if a.is_constant(conjunction) || b.is_constant(!conjunction) {
            return Ok(b);
        } else if b.is_constant(conjunction) || a.is_constant(!conjunction) {
            return Ok(a);
        }
        let mut joined = Vec::new();
        if conjunction {
            for (first, second) in itertools::iproduct!(&a.0, &b.0) {
                let clause = conjoin(first, second, formulas);
                self.add(&mut joined, clause, formulas)?;
            }
        } else {
            joined = a.0;
            for clause in b.0 {
                self.add(&mut joined, clause, formulas)?;
            }
        }
        joined.sort_unstable();
        Ok(Clauses(joined))
    }

    fn add(&mut self, clauses: &mut Vec<Clause>, new: Clause, formulas: &Formulas) -> Result<()> {
        self.work += (clauses.len() + 1) * new.len().pow(2);
        if self.work > MAX_WORK {
            return Err(too_large("its automaton takes over 10^9 steps to build"));
        }
        let implies = |strong: &Clause, weak: &Clause| {
            (weak.iter()).all(|&b| strong.iter().any(|&a| formulas.plainly_implies(a, b)))
        };
        if !clauses.iter().any(|old| implies(&new, old)) {
            clauses.retain(|old| !implies(old, &new));
            clauses.push(new);
        }
        Ok(())
    }
}

fn conjoin(first: &Clause, second: &Clause, formulas: &Formulas) -> Clause {
    let mut clause = first.clone();
    for &new in second {
        if !clause.iter().any(|&old| formulas.plainly_implies(old, new)) {
            clause.retain(|old| !formulas.plainly_implies(new, *old));
            clause.push(new);
        }
    }
    clause.sort_unstable();
    clause
}
