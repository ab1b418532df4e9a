//! Traces in memory: flat arrays, so that a symbol costs four bytes.

use crate::ids::{Alphabet, InputId, ModelKind, OutputId};

/// What the end of a trace means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// Recording stopped; the system went on.
    Cut,
    /// The end is an event of its own.
    Final,
    /// The system stays in its last observation for ever.
    Absorbed,
}

/// One trace: at least one output, and between each two an input (MDP) or a delay (CTMC).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trace<'a> {
    /// What was observed, from step 0.
    pub outputs: &'a [OutputId],
    /// `inputs[i]` leads from `outputs[i]` to `outputs[i + 1]`. Empty unless this is an MDP.
    pub inputs: &'a [InputId],
    /// `delays[i]` is the time spent in `outputs[i]`. Empty unless this is a CTMC.
    pub delays: &'a [f64],
    /// What its end means.
    pub ending: Ending,
}

/// A sample of traces of one kind of model.
#[derive(Clone, Debug, PartialEq)]
pub struct Traces {
    /// The text of each output.
    pub output_names: Alphabet<OutputId>,
    /// The text of each input.
    pub input_names: Alphabet<InputId>,
    kind: ModelKind,
    starts: Vec<usize>,
    outputs: Vec<OutputId>,
    inputs: Vec<InputId>,
    delays: Vec<f64>,
    endings: Vec<Ending>,
}

impl Traces {
    /// An empty sample.
    pub fn new(kind: ModelKind) -> Self {
        Self {
            output_names: Alphabet::default(),
            input_names: Alphabet::default(),
            kind,
            starts: vec![0],
            outputs: Vec::new(),
            inputs: Vec::new(),
            delays: Vec::new(),
            endings: Vec::new(),
        }
    }

    /// Adds a trace. Panics if it is empty, or its inputs or delays do not suit the kind.
    pub fn push(&mut self, trace: Trace<'_>) {
        assert!(!trace.outputs.is_empty(), "a trace has a first output");
        let steps_if = |kind| {
            if self.kind == kind {
                trace.outputs.len() - 1
            } else {
                0
            }
        };
        assert_eq!(
            trace.inputs.len(),
            steps_if(ModelKind::Mdp),
            "one input a step"
        );
        assert_eq!(
            trace.delays.len(),
            steps_if(ModelKind::Ctmc),
            "one delay a step"
        );
        self.outputs.extend_from_slice(trace.outputs);
        self.inputs.extend_from_slice(trace.inputs);
        self.delays.extend_from_slice(trace.delays);
        self.starts.push(self.outputs.len());
        self.endings.push(trace.ending);
    }

    /// Adds the traces of a sample of the same kind, whose symbols may be numbered differently.
    pub fn append(&mut self, later: &Traces) {
        assert_eq!(self.kind, later.kind, "samples of one kind");
        let outputs: Vec<_> = later
            .output_names
            .iter()
            .map(|(_, name)| self.output_names.intern(name))
            .collect();
        let inputs: Vec<_> = later
            .input_names
            .iter()
            .map(|(_, name)| self.input_names.intern(name))
            .collect();
        let offset = self.outputs.len();
        self.starts
            .extend(later.starts[1..].iter().map(|start| offset + start));
        self.outputs.extend(
            later
                .outputs
                .iter()
                .map(|output| outputs[output.0 as usize]),
        );
        self.inputs
            .extend(later.inputs.iter().map(|input| inputs[input.0 as usize]));
        self.delays.extend_from_slice(&later.delays);
        self.endings.extend_from_slice(&later.endings);
    }

    /// The kind of model that the traces come from.
    pub fn kind(&self) -> ModelKind {
        self.kind
    }

    /// The number of traces.
    pub fn len(&self) -> usize {
        self.endings.len()
    }

    /// Whether there are no traces.
    pub fn is_empty(&self) -> bool {
        self.endings.is_empty()
    }

    /// The number of outputs in all traces.
    pub fn symbol_count(&self) -> usize {
        self.outputs.len()
    }

    /// The trace at this position.
    #[inline]
    pub fn get(&self, index: usize) -> Trace<'_> {
        let steps = self.steps(index);
        Trace {
            outputs: &self.outputs[self.starts[index]..self.starts[index + 1]],
            inputs: self.inputs.get(steps.clone()).unwrap_or_default(),
            delays: self.delays.get(steps).unwrap_or_default(),
            ending: self.endings[index],
        }
    }

    /// Where the inputs or delays of a trace are. It has one step fewer than it has outputs.
    #[inline]
    fn steps(&self, index: usize) -> std::ops::Range<usize> {
        self.starts[index] - index..self.starts[index + 1] - index - 1
    }

    pub(super) fn delays_mut(&mut self, index: usize) -> &mut [f64] {
        let steps = self.steps(index);
        self.delays.get_mut(steps).unwrap_or_default()
    }

    /// All traces, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Trace<'_>> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(crate) fn endings(&self) -> &[Ending] {
        &self.endings
    }

    /// Gives every trace the same ending.
    pub fn set_endings(&mut self, ending: Ending) {
        self.endings.fill(ending);
    }
}
