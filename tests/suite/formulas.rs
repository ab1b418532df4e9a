//! Random LTL formulas over the labels `a`, `b` and `c`, with their meaning spelt out.

use std::fmt;

use rand::{Rng, RngExt};

pub const LABELS: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Debug)]
pub enum Ltl {
    True,
    Label(usize),
    Not(Box<Ltl>),
    Next(Box<Ltl>),
    /// `&`, `|`, `=>` or `<=>`
    Boolean(&'static str, Box<Ltl>, Box<Ltl>),
    /// `F` and `G`, which ignore the left operand, `U`, `W` or `R`.
    Temporal(char, Box<Ltl>, Box<Ltl>, Steps),
}

/// The first and the last step at which an operator looks.
pub type Steps = (usize, Option<usize>);

const ALWAYS: Steps = (0, None);

fn not(formula: Ltl) -> Ltl {
    Ltl::Not(formula.into())
}

fn and(a: Ltl, b: Ltl) -> Ltl {
    Ltl::Boolean("&", a.into(), b.into())
}

fn or(a: Ltl, b: Ltl) -> Ltl {
    not(and(not(a), not(b)))
}

fn until(a: Ltl, b: Ltl, (first, last): Steps) -> Ltl {
    if (first, last) == ALWAYS {
        return Ltl::Temporal('U', a.into(), b.into(), ALWAYS);
    } else if last == Some(0) {
        return b;
    }
    let shifted = (first.saturating_sub(1), last.map(|last| last - 1));
    let later = and(a.clone(), Ltl::Next(until(a, b.clone(), shifted).into()));
    if first == 0 { or(b, later) } else { later }
}

impl Ltl {
    /// A formula with about `size` operators, of which a share `bounded` has step bounds.
    pub fn random(rng: &mut impl Rng, size: usize, bounded: f64) -> Self {
        if size == 0 {
            return Self::Label(rng.random_range(0..LABELS.len()));
        }
        let choice = rng.random_range(0..16);
        let split = if choice < 9 {
            0
        } else {
            rng.random_range(0..size)
        };
        let left = Self::random(rng, split, bounded).into();
        let right = Self::random(rng, size - 1 - split, bounded).into();
        let first = rng.random_range(0..3);
        let last = rng.random_bool(0.8).then(|| first + rng.random_range(0..3));
        let steps = if rng.random_bool(bounded) {
            (first, last)
        } else {
            ALWAYS
        };
        match choice {
            0 | 1 => Self::Not(right),
            2 => Self::Next(right),
            3..6 => Self::Temporal('F', left, right, steps),
            6..9 => Self::Temporal('G', left, right, steps),
            9..12 => Self::Temporal(['U', 'W', 'R'][choice - 9], left, right, steps),
            _ => Self::Boolean(["&", "|", "=>", "<=>"][choice - 12], left, right),
        }
    }

    /// The same formula with only `!`, `&`, `X` and unbounded `U`, by PRISM's definitions.
    pub fn basic(&self) -> Self {
        match self {
            Self::True | Self::Label(_) => self.clone(),
            Self::Not(operand) => not(operand.basic()),
            Self::Next(operand) => Self::Next(operand.basic().into()),
            Self::Boolean(op, a, b) => match (*op, a.basic(), b.basic()) {
                ("&", a, b) => and(a, b),
                ("|", a, b) => or(a, b),
                ("=>", a, b) => or(not(a), b),
                (_, a, b) => or(and(a.clone(), b.clone()), and(not(a), not(b))),
            },
            &Self::Temporal(op, ref a, ref b, steps) => match (op, a.basic(), b.basic()) {
                ('F', _, b) => until(Self::True, b, steps),
                ('G', _, b) => not(until(Self::True, not(b), steps)),
                ('U', a, b) => until(a, b, steps),
                ('R', a, b) => not(until(not(a), not(b), steps)),
                (_, a, b) => {
                    let neither = and(not(a.clone()), not(b.clone()));
                    not(until(and(a, not(b)), neither, steps))
                }
            },
        }
    }

    /// Whether a [`Ltl::basic`] formula holds from each position of a word on. Position `i`
    /// has the labels `word[i]`, and is followed by `next[i]`.
    pub fn holds(&self, word: &[[bool; 3]], next: &[usize]) -> Vec<bool> {
        let at_each = |test: &dyn Fn(usize) -> bool| (0..word.len()).map(test).collect();
        let of = |operand: &Self| operand.holds(word, next);
        match self {
            Self::True => at_each(&|_| true),
            Self::Label(label) => at_each(&|at| word[at][*label]),
            Self::Not(operand) => of(operand).iter().map(|holds| !holds).collect(),
            Self::Next(operand) => {
                let holds = of(operand);
                at_each(&|at| holds[next[at]])
            }
            Self::Boolean(_, a, b) => of(a).iter().zip(of(b)).map(|(a, b)| a & b).collect(),
            Self::Temporal(_, a, b, _) => {
                let (stay, goal) = (of(a), of(b));
                at_each(&|at| {
                    let path = std::iter::successors(Some(at), |&at| Some(next[at]));
                    let decided = path.take(word.len()).find(|&at| goal[at] || !stay[at]);
                    decided.is_some_and(|at| goal[at])
                })
            }
        }
    }
}

impl fmt::Display for Ltl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::True => write!(f, "true"),
            Self::Label(label) => write!(f, "\"{}\"", LABELS[*label]),
            Self::Not(operand) => write!(f, "!({operand})"),
            Self::Next(operand) => write!(f, "X ({operand})"),
            Self::Boolean(op, a, b) => write!(f, "({a}) {op} ({b})"),
            Self::Temporal(op, a, b, steps) => {
                if !matches!(op, 'F' | 'G') {
                    write!(f, "({a}) ")?;
                }
                match *steps {
                    ALWAYS => write!(f, "{op} ({b})"),
                    (0, Some(last)) => write!(f, "{op}<{} ({b})", last + 1),
                    (first, Some(last)) => write!(f, "{op}[{first},{last}] ({b})"),
                    (first, None) => write!(f, "{op}>={first} ({b})"),
                }
            }
        }
    }
}
