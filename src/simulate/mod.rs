//! Traces from a model, in parallel and without building its state space.
//!
//! Each trace has a random stream of its own, so the seed alone fixes the sample.

mod dynamics;
mod length;
mod survey;
mod walker;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, TryRecvError};

use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

pub use length::Length;
pub use survey::survey;

use self::dynamics::{Dynamics, ListedDynamics, ProgramDynamics};
use self::walker::Walker;
use crate::diagnostic::{Error, Result};
use crate::ids::ModelKind;
use crate::model::{Model, Outputs};
use crate::observe::Observation;
use crate::progress::Progress;
use crate::semantics::System;
use crate::trace::Traces;

/// The symbols that one thread simulates at a time: enough to hide the cost of handing them on.
const BATCH_SYMBOLS: u64 = 1 << 14;
/// The batches under way for each thread but the first. Few enough to keep memory in use again.
const BATCHES_A_THREAD: usize = 4;
/// The longest trace where the sample size does not limit it.
const LONGEST_TRACE: u64 = 100_000_000;

/// How much to simulate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    /// This many outputs. Where traces are not cut at random, the last one is completed.
    Symbols(u64),
    /// This many traces.
    Traces(u64),
}

/// All that fixes a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// How much to simulate.
    pub size: Size,
    /// When a trace is cut.
    pub length: Length,
    /// The seed of the random numbers.
    pub seed: u64,
}

/// A model that is ready to give traces. In an MDP, each input of a state is equally likely.
pub struct Simulator<'a> {
    dynamics: Box<dyn Dynamics + 'a>,
}

impl<'a> Simulator<'a> {
    /// For a compiled PRISM program, of any size.
    pub fn of_program(system: &'a System, observation: &'a Observation) -> Result<Self> {
        Ok(Self {
            dynamics: Box::new(ProgramDynamics::new(system, observation)?),
        })
    }

    /// For a model whose states are listed, and show these outputs.
    pub fn of_model(model: &'a Model, outputs: &'a Outputs) -> Self {
        Self {
            dynamics: Box::new(ListedDynamics::new(model, outputs)),
        }
    }

    /// The kind of model.
    pub fn kind(&self) -> ModelKind {
        self.dynamics.kind()
    }

    /// A length that suits the model, from a few trial runs. It does not depend on the seed.
    pub fn suitable_length(&self) -> Result<Length> {
        length::suitable(&*self.dynamics)
    }

    /// The whole sample, in memory.
    pub fn sample(&self, sampling: &Sampling, progress: &dyn Progress) -> Result<Traces> {
        let mut sample = Traces::new(self.kind());
        self.stream(
            sampling,
            progress,
            |batch, _| Ok(batch),
            |batch| {
                sample.append(&batch);
                Ok(())
            },
        )?;
        Ok(sample)
    }

    /// Simulates the sample in batches. `prepare` gets each with the number of its first trace, on
    /// any thread, and `take` gets the results in order.
    pub fn stream<T: Send>(
        &self,
        sampling: &Sampling,
        progress: &dyn Progress,
        prepare: impl Fn(Traces, u64) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let (Size::Symbols(total) | Size::Traces(total)) = sampling.size;
        progress.stage("simulating", Some(total));
        let walkers = Mutex::new(Vec::new());
        let simulate = |numbers: Range<u64>, done: Done| -> Result<(Done, T)> {
            let idle = walkers.lock().expect("no panic while locked").pop();
            let mut walker = idle.unwrap_or_else(|| Walker::new(&*self.dynamics));
            let batch = sampling.batch(&mut walker, numbers.clone(), done);
            walkers.lock().expect("no panic while locked").push(walker);
            let batch = batch?;
            let size = Done {
                traces: batch.len() as u64,
                symbols: batch.symbol_count() as u64,
            };
            Ok((size, prepare(batch, numbers.start)?))
        };

        let window = 1 + BATCHES_A_THREAD * (rayon::current_num_threads() - 1);
        rayon::in_place_scope_fifo(|scope| {
            let (mut done, mut planned) = (Done::default(), 0);
            let mut under_way = VecDeque::new();
            while sampling.remaining(done) > 0 {
                while under_way.len() < window
                    && let Some(numbers) = sampling.next_batch(done, planned)
                {
                    planned = numbers.end;
                    let (sender, receiver) = mpsc::sync_channel(1);
                    under_way.push_back((numbers.clone(), done, receiver));
                    let simulate = &simulate;
                    scope.spawn_fifo(move |_| _ = sender.send(simulate(numbers, done)));
                }
                let (numbers, done_before, receiver) = under_way
                    .pop_front()
                    .expect("a batch is planned while symbols remain");
                let remaining = sampling.remaining(done);
                let (size, prepared) = match work_until(&receiver) {
                    Ok((size, prepared)) if sampling.measure(size) <= remaining => (size, prepared),
                    result if done == done_before => result?,
                    // The batch could not know where the sample ends; a fault may lie past that.
                    _ => simulate(numbers, done)?,
                };
                progress.advance(sampling.measure(size));
                done = Done {
                    traces: done.traces + size.traces,
                    symbols: done.symbols + size.symbols,
                };
                take(prepared)?;
            }
            Ok(())
        })
    }
}

/// Does the pool's work until a result arrives. Once there is none to do, its sender is running.
fn work_until<T>(receiver: &Receiver<T>) -> T {
    loop {
        match receiver.try_recv() {
            Ok(result) => return result,
            Err(TryRecvError::Empty) if rayon::yield_now() == Some(rayon::Yield::Executed) => {}
            Err(_) => return receiver.recv().expect("simulating does not panic"),
        }
    }
}

/// An amount of simulation.
#[derive(Clone, Copy, Default, PartialEq)]
struct Done {
    traces: u64,
    symbols: u64,
}

impl Sampling {
    fn measure(&self, done: Done) -> u64 {
        match self.size {
            Size::Symbols(_) => done.symbols,
            Size::Traces(_) => done.traces,
        }
    }

    fn remaining(&self, done: Done) -> u64 {
        let (Size::Symbols(total) | Size::Traces(total)) = self.size;
        total.saturating_sub(self.measure(done))
    }

    /// The trace numbers of a batch after the `planned` ones, if the mean length so far asks for one.
    fn next_batch(&self, done: Done, planned: u64) -> Option<Range<u64>> {
        let mean_length = (done.symbols as f64 / done.traces.max(1) as f64).max(1.0);
        let needed = match self.size {
            Size::Symbols(_) => (self.remaining(done) as f64 / mean_length).ceil() as u64,
            Size::Traces(_) => self.remaining(done),
        };
        let batch = (BATCH_SYMBOLS as f64 / mean_length).ceil() as u64;
        // The first batches are small, as the mean of a few traces says little.
        let end = done.traces + needed.min(1 + 16 * done.traces);
        (planned < end).then(|| planned..end.min(planned + batch))
    }

    /// The traces with these numbers, as far as they fit into the sample after `done`.
    fn batch(&self, walker: &mut Walker<'_>, numbers: Range<u64>, done: Done) -> Result<Traces> {
        let mut batch = walker.start_batch();
        for number in numbers {
            let room = match self.size {
                Size::Symbols(total) => match self
                    .remaining(done)
                    .saturating_sub(batch.symbol_count() as u64)
                {
                    0 => break,
                    room if self.length.stop > 0.0 => room,
                    _ => total,
                },
                Size::Traces(_) => LONGEST_TRACE,
            };
            let mut rng = stream(self.seed, number);
            let length = self.length.draw(rng.random());
            walker.walk(&mut rng, length.min(room), &mut batch, |_| ())?;
            let walked = batch.get(batch.len() - 1).outputs.len() as u64;
            if walked == LONGEST_TRACE && matches!(self.size, Size::Traces(_)) {
                let error = Error::new(format!(
                    "a trace has not ended after {LONGEST_TRACE} symbols"
                ));
                return Err(error.help("give a larger --stop, or --symbols in place of --traces"));
            }
        }
        Ok(batch)
    }
}

/// The random numbers of one trace.
fn stream(seed: u64, trace: u64) -> Xoshiro256PlusPlus {
    // Hashing the seed first keeps the traces of neighbouring seeds apart.
    Xoshiro256PlusPlus::seed_from_u64(
        SplitMix64::seed_from_u64(seed)
            .next_u64()
            .wrapping_add(trace),
    )
}
