//! From bytes in a file to numbered symbols.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::reading::quoted;
use crate::diagnostic::{Error, Result};
use crate::ids::{Alphabet, Id};

/// Byte strings, numbered in order of arrival, with no allocation of their own.
#[derive(Clone, Debug, Default)]
pub(super) struct Interner {
    table: HashTable<Entry>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// So many first texts came in ascending order, and are not in the table yet.
    ascending: u32,
}

/// Texts up to this length are held by their entries, which saves a look at `bytes`.
const SHORT: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Entry {
    /// The [`words`] of a short text; the hash of a long one, and its start in `bytes`.
    key: [u64; 2],
    /// No more than `u32::MAX`.
    length: u32,
    number: u32,
}

impl Entry {
    #[inline]
    fn new(text: &[u8], start: usize) -> Self {
        let key = match text.len() {
            ..=SHORT => words(text),
            _ => [FxBuildHasher.hash_one(text), start as u64],
        };
        Self {
            key,
            length: text.len().try_into().unwrap_or(u32::MAX),
            number: 0,
        }
    }

    #[inline]
    fn hash(&self) -> u64 {
        let [first, second] = self.key;
        if self.length as usize > SHORT {
            return first;
        }
        let product =
            u128::from(first ^ 0x243f_6a88_85a3_08d3) * u128::from(second ^ 0x9e37_79b9_7f4a_7c15);
        (product as u64 ^ (product >> 64) as u64).wrapping_add(self.length.into())
    }
}

/// The start and the end of a text, which overlap to cover a short one. No loop and no call.
#[inline]
fn words(text: &[u8]) -> [u64; 2] {
    if let (Some(&start), Some(&end)) = (text.first_chunk(), text.last_chunk()) {
        [start, end].map(u64::from_le_bytes)
    } else if let (Some(&start), Some(&end)) = (text.first_chunk(), text.last_chunk()) {
        [
            u32::from_le_bytes(start).into(),
            u32::from_le_bytes(end).into(),
        ]
    } else if let (Some(&start), Some(&end)) = (text.first(), text.last()) {
        [
            u64::from(start) << 8 | u64::from(end),
            text[text.len() / 2].into(),
        ]
    } else {
        [0; 2]
    }
}

/// `a == b`, but quicker for the short texts that rows have.
#[inline]
pub(super) fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && words(a) == words(b) && (a.len() <= SHORT || a == b)
}

impl Interner {
    /// The number of `text`, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> u32 {
        let (entry, is_short) = (Entry::new(text, self.bytes.len()), text.len() <= SHORT);
        let is_same = |other: &Entry| {
            let [first, second] = other.key;
            (first, other.length) == (entry.key[0], entry.length)
                && if is_short {
                    second == entry.key[1]
                } else {
                    self.bytes[second as usize..].starts_with(text)
                }
        };
        match self.table.find(entry.hash(), is_same) {
            Some(known) => known.number,
            None => self.insert(entry, text),
        }
    }

    /// As [`Self::intern`], which it must not be mixed with. While the texts count upwards, as the
    /// cases of a sorted log do, each must be new, and the table is not needed.
    pub fn intern_mostly_ascending(&mut self, text: &[u8]) -> u32 {
        let is_above = |last| (text.len(), text) > (self.get(last).len(), self.get(last));
        if self.ascending as usize == self.len()
            && self.ascending.checked_sub(1).is_none_or(is_above)
        {
            self.ascending += 1;
            return self.push(text);
        }
        if self.ascending > 0 {
            self.table.reserve(self.ascending as usize, Entry::hash);
            for number in 0..std::mem::take(&mut self.ascending) {
                let known = self.get(number);
                let entry = Entry::new(known, self.ends[number as usize] - known.len());
                self.table
                    .insert_unique(entry.hash(), Entry { number, ..entry }, Entry::hash);
            }
        }
        self.intern(text)
    }

    #[inline(never)]
    fn insert(&mut self, entry: Entry, text: &[u8]) -> u32 {
        let number = self.push(text);
        self.table
            .insert_unique(entry.hash(), Entry { number, ..entry }, Entry::hash);
        number
    }

    /// A new number for `text`, even if it has one, which [`Self::intern`] will not find.
    pub fn push(&mut self, text: &[u8]) -> u32 {
        self.bytes.extend_from_slice(text);
        self.ends.push(self.bytes.len());
        u32::try_from(self.len() - 1).expect("fewer texts than events, which are limited")
    }

    /// From now on, every text is new. The old ones keep their numbers.
    pub fn forget(&mut self) {
        (self.table, self.ascending) = (HashTable::new(), 0);
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[u8] {
        let number = number as usize;
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[number]]
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }
}

/// An alphabet that checks and normalises each spelling once.
#[derive(Debug, Default)]
pub(super) struct Symbols<I> {
    spellings: Interner,
    of_spelling: Vec<I>,
    pub names: Alphabet<I>,
}

/// Marks the symbols that we make up. No normalised text has the Angstrom sign.
const MADE_UP: char = '\u{212B}';

impl<I: Id + Default> Symbols<I> {
    /// The symbol that `spelling` stands for. Composed and decomposed accents are the same.
    #[inline]
    pub fn intern(&mut self, spelling: &[u8]) -> Result<I> {
        let number = self.spellings.intern(spelling);
        match self.of_spelling.get(number as usize) {
            Some(&symbol) => Ok(symbol),
            None => self.add(spelling),
        }
    }

    #[cold]
    fn add(&mut self, spelling: &[u8]) -> Result<I> {
        let text = text(spelling)?;
        let symbol = if is_nfc(text) {
            self.names.intern(text)
        } else {
            self.names.intern(&text.nfc().collect::<String>())
        };
        self.of_spelling.push(symbol);
        Ok(symbol)
    }

    /// A symbol of our own, which gets underscores at the end if the traces use its name.
    pub fn made_up(&mut self, name: &str) -> I {
        self.names.intern(&format!("{MADE_UP}{name}"))
    }

    pub fn into_alphabet(self) -> Alphabet<I> {
        if !self.names.iter().any(|(_, name)| name.starts_with(MADE_UP)) {
            return self.names;
        }
        let mut names = Alphabet::<I>::default();
        for (_, name) in self.names.iter() {
            let mut own = name.trim_start_matches(MADE_UP).to_owned();
            while own != name && self.names.find(&own).is_some() {
                own.push('_');
            }
            names.intern(&own);
        }
        names
    }
}

/// `bytes` as text. To replace what is not UTF-8 would make different symbols the same.
pub(super) fn text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| {
        Error::new(format!("{} is not UTF-8 text", quoted(bytes)))
            .help("save the file as UTF-8, or convert it with iconv")
    })
}
