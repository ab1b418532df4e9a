//! The traces read so far, from all files.

use std::mem;

use super::reading::Place;
use super::symbols::{Symbols, Texts};
use super::{
    Ending, Ends, FileReading, Format, ReadOptions, Reading, Trace, Traces, ends, other_kind,
    similar, strays,
};
use crate::diagnostic::{Error, Result, counted};
use crate::ids::{InputId, ModelKind, OutputId};

/// Notes beyond these are only counted.
const MOST_NOTES: usize = 12;

/// Finished traces, and the one being built.
#[derive(Default)]
pub(super) struct Sample {
    pub output_symbols: Symbols<OutputId>,
    pub input_symbols: Symbols<InputId>,
    pub outputs: Vec<OutputId>,
    pub inputs: Vec<InputId>,
    pub delays: Vec<f64>,
    /// The files that are read to their end.
    pub files: Vec<FileReading>,
    pub case_names: Texts,
    /// Whether any traces are the cases of a log.
    pub has_cases: bool,
    traces: Option<Traces>,
    places: Vec<Place>,
    notes: Vec<String>,
    start: Option<OutputId>,
    empty: Option<(OutputId, usize)>,
}

impl Sample {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// Says what kind the next traces have.
    pub fn set_kind(&mut self, kind: ModelKind) -> Result<()> {
        let earlier = self.traces.get_or_insert_with(|| Traces::new(kind)).kind();
        if earlier == kind {
            return Ok(());
        }
        Err(Error::new(format!(
            "it holds traces of kind {kind}, and another file of kind {earlier}"
        ))
        .help("name the --kind for all of them"))
    }

    #[inline(always)]
    pub fn push_output(&mut self, spelling: &[u8]) -> Result<()> {
        self.outputs.push(self.output_symbols.intern(spelling)?);
        Ok(())
    }

    #[inline(always)]
    pub fn push_input(&mut self, spelling: &[u8]) -> Result<()> {
        self.inputs.push(self.input_symbols.intern(spelling)?);
        Ok(())
    }

    /// Adds the output that a Mealy machine lacks before its first input.
    pub fn push_start(&mut self) {
        let start = self
            .start
            .get_or_insert_with(|| self.output_symbols.made_up("start"));
        self.outputs.push(*start);
    }

    /// Ends a trace that began on this line of the file being read.
    #[inline]
    pub fn end_line(&mut self, line: u64) {
        self.end_trace(Place {
            line,
            file: self.files.len() as u32,
            case: None,
        });
    }

    /// Ends the trace being built. One with no events counts too, so it gets a symbol.
    #[inline]
    pub fn end_trace(&mut self, place: Place) {
        if self.outputs.is_empty() {
            let (symbol, count) = self
                .empty
                .get_or_insert_with(|| (self.output_symbols.made_up("empty"), 0));
            self.outputs.push(*symbol);
            *count += 1;
        }
        self.traces
            .as_mut()
            .expect("readers set the kind first")
            .push(Trace {
                outputs: &self.outputs,
                inputs: &self.inputs,
                delays: &self.delays,
                ending: Ending::Final,
            });
        self.places.push(place);
        self.outputs.clear();
        self.inputs.clear();
        self.delays.clear();
    }

    pub fn finish(mut self, options: &ReadOptions) -> Result<(Traces, Reading)> {
        let mut traces = self.traces.take().expect("every file holds a trace");
        traces.output_names = mem::take(&mut self.output_symbols).into_alphabet();
        traces.input_names = mem::take(&mut self.input_symbols).into_alphabet();
        let mut notes = mem::take(&mut self.notes);
        if notes.len() > MOST_NOTES {
            let rest = notes.drain(MOST_NOTES..).count();
            notes.push(format!("and {rest} more"));
        }
        notes.extend(self.check_lines(&traces, options)?);
        notes.extend(self.notes_on_names(&traces).into_iter().flatten());
        notes.extend(spread_ties(&mut traces));
        let (ends, ends_reason) = match options.ends {
            Ends::Final => (Ending::Final, "as asked"),
            Ends::Cut => (Ending::Cut, "as asked"),
            Ends::Auto if self.has_cases => (Ending::Final, "a case log"),
            Ends::Auto => ends::infer(&traces),
        };
        traces.set_endings(ends);
        let reading = Reading {
            files: self.files,
            kind: traces.kind(),
            traces: traces.len(),
            symbols: traces.symbol_count(),
            distinct_symbols: traces.output_names.len(),
            ends,
            ends_reason,
            notes,
            places: self.places,
            case_names: self.case_names,
        };
        Ok((traces, reading))
    }

    /// Any text passes for lines of symbols, so this refuses those that were likely misread.
    fn check_lines(&self, traces: &Traces, options: &ReadOptions) -> Result<Option<String>> {
        let is_lines = |file: &FileReading| file.format == Format::Lines;
        let all_are_lines = self.files.iter().all(is_lines);
        let in_first_file = |error: Error| error.in_file(&self.files[0].name);
        if options.trace_format.is_none() && !options.keeps_odd_lines {
            if let Some(error) = strays::badly_split(traces).filter(|_| all_are_lines) {
                return Err(in_first_file(error));
            }
            if let Some((trace, error)) = strays::find(traces, &self.places) {
                let Place { file, line, .. } = self.places[trace];
                let file = &self.files[file as usize];
                if is_lines(file) {
                    return Err(error.on_line(&file.name, line));
                }
            }
        }
        if all_are_lines && options.kind.is_none() && traces.kind() == ModelKind::Dtmc {
            return other_kind::check(traces).map_err(in_first_file);
        }
        Ok(None)
    }

    fn notes_on_names(&self, traces: &Traces) -> [Option<String>; 5] {
        let name = |symbol| traces.output_names.name(symbol);
        let start = |symbol| format!("before its first input, a trace shows {:?}", name(symbol));
        let empty = |(symbol, count)| {
            let (empty, name) = (counted(count, "trace"), name(symbol));
            format!("{empty} with no events got the single symbol {name:?}")
        };
        let cases = self.case_names.iter();
        [
            self.start.map(start),
            self.empty.map(empty),
            similar::note(traces.output_names.iter().map(|(_, name)| name), "symbols"),
            similar::note(traces.input_names.iter().map(|(_, name)| name), "inputs"),
            similar::note(
                cases.map(|name| str::from_utf8(name).unwrap_or_default()),
                "cases",
            ),
        ]
    }
}

/// A delay of 0 would give an infinite rate. The clock's tick is taken to be the shortest delay
/// above 0, and events with one stamp are spread evenly over one tick. Later events keep their
/// times.
fn spread_ties(traces: &mut Traces) -> Option<String> {
    let delays = || traces.iter().flat_map(|trace| trace.delays).copied();
    let ties = delays().filter(|&delay| delay == 0.0).count();
    if ties == 0 {
        return None;
    }
    let tick = delays()
        .filter(|&delay| delay > 0.0)
        .reduce(f64::min)
        .unwrap_or(1.0);
    for index in 0..traces.len() {
        for run in traces
            .delays_mut(index)
            .split_inclusive_mut(|&delay| delay > 0.0)
        {
            let tied = run.iter().filter(|&&delay| delay == 0.0).count();
            let share = tick / (tied + 1) as f64;
            run[..tied].fill(share);
            if let Some(next) = run.get_mut(tied) {
                *next -= share * tied as f64;
            }
        }
    }
    let tied = counted(ties, "event");
    let tick = tick as f32;
    Some(format!(
        "{tied} came after a delay of 0; ties are spread evenly over \
         {tick}, the shortest other delay"
    ))
}
