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
    table: HashTable<(u64, u32)>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

/// Texts up to this length are their own key, which saves comparing them.
const SHORT: usize = 7;

#[inline]
fn key(text: &[u8]) -> u64 {
    if text.len() <= SHORT {
        text.iter().fold(1, |key, &byte| key << 8 | u64::from(byte))
    } else {
        FxBuildHasher.hash_one(text) | 1 << 63
    }
}

#[inline]
fn hash(key: u64) -> u64 {
    let product = u128::from(key) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

impl Interner {
    /// The number of `text`, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> u32 {
        let key = key(text);
        let is_same = |&(other, number): &(u64, u32)| {
            other == key && (text.len() <= SHORT || self.get(number) == text)
        };
        if let Some(&(_, number)) = self.table.find(hash(key), is_same) {
            return number;
        }
        let number = self.push(text);
        self.table
            .insert_unique(hash(key), (key, number), |&(key, _)| hash(key));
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
        self.table = HashTable::new();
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
