//! The learners, on systems whose truth is known and on small logs with known answers.

mod alergia;
mod evidence;
#[path = "../../../benches/accuracy/generate.rs"]
mod generate;
mod logs;
#[path = "../../../benches/accuracy/system.rs"]
mod system;

use tracemark::ids::{Id, ModelKind, StateId};
use tracemark::learn::{Epsilon, Method, learn};
use tracemark::model::Model;
use tracemark::progress::Silent;
use tracemark::trace::{Ending, Trace, Traces};

const METHODS: [Method; 4] = [
    Method::Evidence,
    alergia(0.5, false),
    alergia(0.05, true),
    Method::Tree,
];

const fn alergia(epsilon: f64, aggregate: bool) -> Method {
    Method::Alergia {
        epsilon: Epsilon::Fixed(epsilon),
        aggregate,
    }
}

fn learned(traces: &Traces, method: Method) -> Model {
    learn(traces, &method, &Silent).unwrap()
}

/// Each line is repeated so often, and has inputs or delays between its outputs if the kind has.
fn log(kind: ModelKind, lines: &[(usize, &str, Ending)]) -> Traces {
    let mut traces = Traces::new(kind);
    for &(copies, line, ending) in lines {
        let (mut outputs, mut inputs, mut delays) = (Vec::new(), Vec::new(), Vec::new());
        for (position, word) in line.split(' ').enumerate() {
            match kind {
                ModelKind::Mdp if position % 2 == 1 => inputs.push(traces.input_names.intern(word)),
                ModelKind::Ctmc if position % 2 == 1 => delays.push(word.parse().unwrap()),
                _ => outputs.push(traces.output_names.intern(word)),
            }
        }
        for _ in 0..copies {
            traces.push(Trace {
                outputs: &outputs,
                inputs: &inputs,
                delays: &delays,
                ending,
            });
        }
    }
    traces
}

fn shown(model: &Model, state: StateId) -> &str {
    let outputs = model.outputs.as_ref().unwrap();
    outputs.names.name(outputs.of_state[state.index()])
}

fn system_named(name: &str) -> system::System {
    let mut suite = generate::suite(1).into_iter();
    suite.find(|(other, _)| *other == name).unwrap().1
}
