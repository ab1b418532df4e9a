//! Which case each event belongs to.
//!
//! The names of a large log do not fit the processor's cache. So they wait to be looked up in
//! batches, where the waits for memory overlap.

use hashbrown::HashTable;

use crate::ids::widened;
use crate::trace::reading::Place;
use crate::trace::symbols::{Texts, hash, same};

const BATCH: usize = 256;

#[derive(Default)]
pub(super) struct CaseColumn {
    pub names: Texts,
    /// Where each case first appears.
    pub places: Vec<Place>,
    /// It lacks the waiting events.
    pub of_event: Vec<u32>,
    /// The number of the file being read.
    pub file: u32,
    index: HashTable<Entry>,
    /// The cases from here on are not in the index. Their names count upwards, as in a sorted log.
    unindexed: u32,
    /// The name of each run of rows that waits, and its first event and line.
    waiting_names: Texts,
    waiting: Vec<(usize, u64)>,
}

#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    case: u32,
}

fn short_hash(name: &[u8]) -> u32 {
    hash(name) as u32
}

impl CaseColumn {
    /// Says that this event, the next one, is in the case of this name.
    #[inline(always)]
    pub fn add_event(&mut self, name: &[u8], event: usize, line: u64) {
        if self
            .waiting_names
            .last()
            .is_some_and(|last| same(last, name))
        {
            return;
        }
        if self.waiting.len() == BATCH {
            self.settle(event);
        }
        self.waiting_names.push(name);
        self.waiting.push((event, line));
    }

    /// Gives the events before `end` that have no case yet a new one, which no others can join.
    pub fn add_case(&mut self, name: &[u8], end: usize, line: u64) {
        self.index_all();
        let case = self.push(name, line);
        self.unindexed += 1;
        self.of_event.resize(end, case);
    }

    /// From now on, every name is new.
    pub fn forget(&mut self) {
        (self.index, self.unindexed) = (HashTable::new(), self.names.len() as u32);
    }

    /// Gives the waiting events, which are those before `end`, their cases.
    #[inline(never)]
    pub fn settle(&mut self, end: usize) {
        let mut names = std::mem::take(&mut self.waiting_names);
        let mut found = [None; BATCH];
        if !self.index.is_empty() {
            let mut hashes = [0; BATCH];
            for (hash, name) in hashes.iter_mut().zip(names.iter()) {
                *hash = short_hash(name);
            }
            for (case, &hash) in found.iter_mut().zip(&hashes[..names.len()]) {
                let entry = self.index.find(widened(hash), |entry| entry.hash == hash);
                *case = entry.map(|entry| entry.case);
            }
            for (case, name) in found.iter_mut().zip(names.iter()) {
                *case = case.filter(|&case| same(self.names.get(case), name));
            }
        }
        for (run, name) in names.iter().enumerate() {
            let case = found[run].unwrap_or_else(|| self.intern(name, self.waiting[run].1));
            let next = self.waiting.get(run + 1).map_or(end, |&(event, _)| event);
            self.of_event.resize(next, case);
        }
        names.clear();
        self.waiting_names = names;
        self.waiting.clear();
    }

    fn intern(&mut self, name: &[u8], line: u64) -> u32 {
        let is_above = |last: &[u8]| (name.len(), name) > (last.len(), last);
        if self.index.is_empty() && self.names.last().is_none_or(is_above) {
            return self.push(name, line);
        }
        self.index_all();
        let hash = short_hash(name);
        let is_same = |entry: &Entry| entry.hash == hash && self.names.get(entry.case) == name;
        if let Some(entry) = self.index.find(widened(hash), is_same) {
            return entry.case;
        }
        let case = self.push(name, line);
        self.index_all();
        case
    }

    fn index_all(&mut self) {
        let end = self.names.len() as u32;
        for case in std::mem::replace(&mut self.unindexed, end)..end {
            let hash = short_hash(self.names.get(case));
            self.index
                .insert_unique(widened(hash), Entry { hash, case }, |entry| {
                    widened(entry.hash)
                });
        }
    }

    fn push(&mut self, name: &[u8], line: u64) -> u32 {
        let case = self.names.push(name);
        self.places.push(Place {
            line,
            file: self.file,
            case: Some(case),
        });
        case
    }
}
