//! Folding, bit tests, guard indices and the search for initial states, against a plain reading
//! of random conditions in every state.

use itertools::{Itertools, iproduct};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::semantics::Successors;

use super::system;

/// `wide` pushes the later variables to the top of the first word, and into a second.
const VARIABLES: &str =
    "x : [-2..3]; wide : [0..72057594037927935]; y : [5..12]; b : bool; z : [0..1]; c : [4..4];";
const NAMES: [&str; 4] = ["x", "y", "z", "c"];

/// The values of x, y, z, c and b.
type State = [i64; 5];

/// A text, and its value in each state.
type Drawn = (String, Vec<i64>);

struct Drawer {
    random: Xoshiro256PlusPlus,
    states: Vec<State>,
}

type Operator = (&'static str, fn(i64, i64) -> i64);

const ARITHMETIC: [Operator; 3] = [
    ("+", |a, b| a + b),
    ("-", |a, b| a - b),
    ("*", |a, b| a * b),
];
const COMPARISONS: [Operator; 6] = [
    ("=", |a, b| (a == b).into()),
    ("!=", |a, b| (a != b).into()),
    ("<", |a, b| (a < b).into()),
    ("<=", |a, b| (a <= b).into()),
    (">", |a, b| (a > b).into()),
    (">=", |a, b| (a >= b).into()),
];
const CONNECTIVES: [Operator; 5] = [
    ("&", |a, b| a & b),
    ("|", |a, b| a | b),
    ("=>", |a, b| (1 - a) | b),
    ("<=>", |a, b| (a == b).into()),
    ("!=", |a, b| a ^ b),
];

fn joined((symbol, apply): Operator, left: Drawn, right: Drawn) -> Drawn {
    let values = left.1.iter().zip(&right.1).map(|(&a, &b)| apply(a, b));
    (
        format!("({}){symbol}({})", left.0, right.0),
        values.collect(),
    )
}

impl Drawer {
    fn leaf(&self, text: impl ToString, value: impl Fn(&State) -> i64) -> Drawn {
        (text.to_string(), self.states.iter().map(value).collect())
    }

    fn pick(&mut self, operators: &[Operator]) -> Operator {
        *operators.choose(&mut self.random).unwrap()
    }

    fn number(&mut self, depth: u32) -> Drawn {
        let (variable, constant) = (
            self.random.random_range(0..4),
            self.random.random_range(-3..14),
        );
        match self.random.random_range(0..if depth == 0 { 2 } else { 6 }) {
            0 => self.leaf(constant, |_| constant),
            1 | 2 => self.leaf(NAMES[variable], |state| state[variable]),
            3 => {
                let (text, values) = self.number(depth - 1);
                (
                    format!("floor(({text})/2)"),
                    values.iter().map(|it| it.div_euclid(2)).collect(),
                )
            }
            4 => {
                let (test, then, otherwise) = (self.condition(0), self.number(0), self.number(0));
                let value = |at| {
                    if test.1[at] == 1 {
                        then.1[at]
                    } else {
                        otherwise.1[at]
                    }
                };
                (
                    format!("{} ? {} : {}", test.0, then.0, otherwise.0),
                    (0..test.1.len()).map(value).collect(),
                )
            }
            _ => joined(
                self.pick(&ARITHMETIC),
                self.number(depth - 1),
                self.number(0),
            ),
        }
    }

    fn equality(&mut self) -> Drawn {
        let variable = self.random.random_range(0..3);
        let value = self.states.choose(&mut self.random).unwrap()[variable];
        self.leaf(format!("{}={value}", NAMES[variable]), |state| {
            (state[variable] == value).into()
        })
    }

    fn condition(&mut self, depth: u32) -> Drawn {
        match self.random.random_range(0..if depth == 0 { 4 } else { 12 }) {
            0 => self.leaf("b", |state| state[4]),
            1 => self.equality(),
            2..=4 => joined(self.pick(&COMPARISONS), self.number(depth), self.number(0)),
            5 => {
                let (text, values) = self.condition(depth - 1);
                (
                    format!("!({text})"),
                    values.iter().map(|it| 1 - it).collect(),
                )
            }
            9 => {
                let variable = self.random.random_range(0..2);
                let mut side = || {
                    let bound = self.states.choose(&mut self.random).unwrap()[variable];
                    let (name, bound) = (
                        self.leaf(NAMES[variable], |it| it[variable]),
                        self.leaf(bound, |_| bound),
                    );
                    joined(self.pick(&COMPARISONS), name, bound)
                };
                joined(CONNECTIVES[0], side(), side())
            }
            6 => (0..15).fold(self.leaf("false", |_| 0), |left, _| {
                let term = joined(CONNECTIVES[0], self.equality(), self.condition(0));
                let values = left.1.iter().zip(&term.1).map(|(a, b)| a | b);
                (format!("{} | {}", left.0, term.0), values.collect())
            }),
            7 | 8 => joined(CONNECTIVES[0], self.equality(), self.condition(depth - 1)),
            _ => joined(
                self.pick(&CONNECTIVES),
                self.condition(depth - 1),
                self.condition(depth - 1),
            ),
        }
    }
}

#[test]
fn guards_and_initial_conditions_hold_where_they_should() {
    let states = iproduct!(-2..=3, 5..=12, 0..=1, 0..=1).map(|(x, y, z, b)| [x, y, z, 4, b]);
    let mut drawer = Drawer {
        random: Xoshiro256PlusPlus::seed_from_u64(3),
        states: states.collect(),
    };
    let mut successors = Successors::default();
    for round in 0..120 {
        let guards = (0..=round % 60).map(|_| drawer.condition(3)).collect_vec();
        let start = joined(
            CONNECTIVES[1],
            drawer.condition(3),
            drawer.leaf("x=0 & y=5", |it| (it[..2] == [0, 5]).into()),
        );
        let commands = guards
            .iter()
            .map(|guard| format!("[] {} -> true;", guard.0))
            .join("\n");
        let text = format!(
            "module m {VARIABLES} {commands} endmodule init wide=9 & ({}) endinit",
            start.0
        );
        let system = system(&text, "").unwrap();
        let initial = system.initial_states().collect_vec();
        assert_eq!(
            initial.len() as i64,
            start.1.iter().sum::<i64>(),
            "{}",
            start.0
        );

        for (at, &[x, y, z, c, b]) in drawer.states.iter().enumerate() {
            let mut state = Vec::new();
            system.scope().pack(&[x, 9, y, b, z, c], &mut state);
            assert_eq!(
                initial.contains(&&state[..]),
                start.1[at] == 1,
                "{}",
                start.0
            );
            system.successors(&state, &mut successors).unwrap();
            let inputs =
                (0..successors.choice_count()).filter_map(|choice| successors.input(choice));
            let enabled = guards.iter().positions(|guard| guard.1[at] == 1);
            assert_eq!(
                inputs.map(|input| system.input_name(input)).collect_vec(),
                enabled
                    .map(|index| format!("m.{}", index + 1))
                    .collect_vec(),
                "{text}"
            );
        }
    }
}
