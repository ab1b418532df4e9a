//! The parts of the tree that only properties use.

use super::expression::{BinaryOp, Expr, spellings};
use super::program::{Constant, Definition};

/// A property file, or the properties of a command line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PropertyFile {
    /// `const double T;`
    pub constants: Vec<Constant>,
    /// `formula f = ...;`, which Storm reads here and PRISM does not.
    pub formulas: Vec<Definition>,
    /// `label "name" = ...;`
    pub labels: Vec<Definition>,
    /// The properties, in order.
    pub properties: Vec<Property>,
}

impl PropertyFile {
    /// Adds all of `later` after what is here.
    pub fn append(&mut self, later: PropertyFile) {
        self.constants.extend(later.constants);
        self.formulas.extend(later.formulas);
        self.labels.extend(later.labels);
        self.properties.extend(later.properties);
    }
}

/// One property of a property file or of the command line.
#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    /// The name in `"name": ...`.
    pub name: Option<String>,
    /// What is asked.
    pub expr: Expr,
}

/// An operator that gives each state a number, or a truth value where there is a threshold.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// What is measured.
    pub quantity: Quantity,
    /// The `min` or `max` that was written.
    pub optimum: Option<Optimum>,
    /// `>=0.5`; `None` stands for `=?`, and for `E` and `A`.
    pub threshold: Option<Threshold>,
}

/// What a [`Query`] measures.
#[derive(Clone, Debug, PartialEq)]
pub enum Quantity {
    /// `P [ path ]`
    Probability(Expr),
    /// `S [ states ]`
    LongRun(Expr),
    /// `R{name} [ ... ]`
    Reward(RewardName, RewardQuery),
    /// `E [ path ]`
    Exists(Expr),
    /// `A [ path ]`
    ForAll(Expr),
}

/// How the choices of an MDP are resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Optimum {
    /// The least value over all schedulers.
    Min,
    /// The greatest value over all schedulers.
    Max,
}

impl Optimum {
    /// `Max` for `Min`, and `Min` for `Max`.
    pub(crate) fn opposite(self) -> Self {
        match self {
            Self::Min => Self::Max,
            Self::Max => Self::Min,
        }
    }
}

/// The `>=0.5` of `P>=0.5 [ ... ]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Threshold {
    /// One of `<`, `<=`, `>` and `>=`.
    pub comparison: BinaryOp,
    /// A constant expression.
    pub value: Expr,
}

/// Which reward structure an `R` operator uses.
#[derive(Clone, Debug, PartialEq)]
pub enum RewardName {
    /// `R`
    First,
    /// `R{"name"}`
    Named(String),
    /// `R{2}`, counted from 1.
    Numbered(Expr),
}

/// What an `R` operator asks.
#[derive(Clone, Debug, PartialEq)]
pub enum RewardQuery {
    /// `F goal`, or any other co-safe path formula.
    Until(Expr),
    /// `C<=t`
    Cumulative(Expr),
    /// `C`
    Total,
    /// `I=t`
    Instantaneous(Expr),
    /// `S`
    LongRun,
}

/// A temporal operator with its operands. Where it has both bounds, neither is strict.
#[derive(Clone, Debug, PartialEq)]
pub struct Temporal {
    /// The operator.
    pub op: TemporalOp,
    /// The left operand of `U`, `W` and `R`.
    pub left: Option<Expr>,
    /// The right operand, or the only one.
    pub right: Expr,
    /// From `>=`, `>`, `[a,b]` or `=`.
    pub lower: Option<TimeBound>,
    /// From `<=`, `<`, `[a,b]` or `=`.
    pub upper: Option<TimeBound>,
}

/// `X`, `U`, `F`, `G`, `W` and `R`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum TemporalOp {
    Next,
    Until,
    Eventually,
    Always,
    WeakUntil,
    Release,
}

/// One end of the steps or times at which a temporal operator looks.
#[derive(Clone, Debug, PartialEq)]
pub struct TimeBound {
    /// A constant expression.
    pub value: Expr,
    /// Whether the value itself is left out.
    pub strict: bool,
}

/// `filter(op, value, states)`
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    /// How the values are combined.
    pub op: FilterOp,
    /// The property that is filtered.
    pub value: Expr,
    /// The states to look at; all of them if absent.
    pub states: Option<Expr>,
}

/// The operators of a [`Filter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FilterOp {
    Min,
    Max,
    ArgMin,
    ArgMax,
    Count,
    Sum,
    Average,
    First,
    Range,
    ForAll,
    Exists,
    State,
    Print,
    PrintAll,
}

spellings!(Optimum { Min = "min", Max = "max" });
spellings!(TemporalOp {
    Next = "X", Until = "U", Eventually = "F", Always = "G", WeakUntil = "W", Release = "R",
});
spellings!(FilterOp {
    Min = "min", Max = "max", ArgMin = "argmin", ArgMax = "argmax", Count = "count",
    Sum = "sum" | "+", Average = "avg", First = "first", Range = "range",
    ForAll = "forall" | "&", Exists = "exists" | "|", State = "state",
    Print = "print", PrintAll = "printall",
});
