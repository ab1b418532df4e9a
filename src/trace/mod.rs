//! The trace store and the formats that traces come in.

mod dependence;
mod detect;
mod ends;
mod events;
mod fields;
mod input;
mod lines;
mod options;
mod other_kind;
mod prism_path;
mod reading;
mod rows;
mod sample;
mod shape;
mod similar;
mod store;
mod strays;
mod symbols;
mod write;

use std::path::PathBuf;

#[doc(hidden)]
pub use options::WriteOptions;
pub use options::{
    DateOrder, Ends, Format, Lifecycle, ReadOptions, Separator, SharedCases, TimeUnit,
};
pub use reading::{FileReading, Origin, Reading};
pub use store::{Ending, Trace, Traces};
#[doc(hidden)]
pub use write::{Batch, Encoder, Writer};

use crate::diagnostic::{Error, Result, counted};
use crate::progress::Progress;
use detect::Layout;
use events::Events;
use input::Input;
use sample::Sample;

/// Reads files of traces, in any mix of formats, as one sample. `-` is standard input.
pub fn read(
    paths: &[PathBuf],
    options: &ReadOptions,
    progress: &dyn Progress,
) -> Result<(Traces, Reading)> {
    if paths.is_empty() {
        return Err(Error::new("no file of traces was given"));
    }
    progress.stage("reading", input::total_size(paths));
    let mut sample = Sample::default();
    let mut events = Events::new(options)?;
    for path in paths {
        let mut input = Input::open(path, progress)?;
        let name = input.name.clone();
        let before = sample.len() + events.len();
        events.begin_file(&name);
        let (format, details) = read_file(&mut input, options, &mut sample, &mut events)
            .map_err(|error| error.in_file(&name))?;
        events.end_file();
        if input.comments > 0 {
            let comments = counted(input.comments, "comment line");
            sample.note(format!("{name}: skipped {comments} among the data"));
        }
        if sample.len() + events.len() == before {
            return Err(Error::new("it holds no traces").in_file(name));
        }
        sample.files.push(FileReading {
            name,
            format,
            details,
        });
    }
    events.assemble(&mut sample)?;
    sample.finish(options)
}

/// Returns the file's format, and how it was read in words.
fn read_file(
    input: &mut Input<'_>,
    options: &ReadOptions,
    sample: &mut Sample,
    events: &mut Events<'_>,
) -> Result<(Format, String)> {
    let (layout, preamble) = detect::layout(input, options)?;
    if preamble > 0 {
        let skipped = counted(preamble as usize, "line");
        sample.note(format!("{}: skipped {skipped} above the data", input.name));
    }
    input.skip_to_line(preamble)?;
    match layout {
        Layout::Lines(shape) => lines::read(input, shape, sample),
        Layout::Counted { typed } => lines::read_counted(input, typed, options, sample),
        Layout::PrismPath(header) => prism_path::read(input, &header, options, sample),
        Layout::Table(header) => events::read_table(input, &header, events, sample),
        Layout::JsonLines => events::read_json_lines(input, events),
        Layout::Xes => events::read_xes(input, events),
    }
}
