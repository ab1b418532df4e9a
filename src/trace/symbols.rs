//! From bytes in a file to numbered symbols.

use std::borrow::Cow;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::reading::quoted;
use crate::diagnostic::{Error, Result};
use crate::ids::{Alphabet, Id};

/// Byte strings, numbered from 0, with no allocation of their own.
#[derive(Clone, Debug, Default)]
pub(super) struct Texts {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Texts {
    #[inline]
    pub fn push(&mut self, text: &[u8]) -> u32 {
        self.bytes.extend_from_slice(text);
        self.ends.push(self.bytes.len());
        u32::try_from(self.len() - 1).expect("fewer texts than events, which are limited")
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[u8] {
        let number = number as usize;
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[number]]
    }

    #[inline]
    pub fn last(&self) -> Option<&[u8]> {
        Some(self.get(self.len().checked_sub(1)? as u32))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len() as u32).map(|number| self.get(number))
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }
}

/// The [`words`] of a text up to this length tell it from all others of its length.
const SHORT: usize = 16;

#[inline(always)]
pub(super) fn hash(text: &[u8]) -> u64 {
    if text.len() > SHORT {
        return FxBuildHasher.hash_one(text);
    }
    let [first, second] = words(text);
    let product =
        u128::from(first ^ 0x243f_6a88_85a3_08d3) * u128::from(second ^ 0x9e37_79b9_7f4a_7c15);
    (product as u64 ^ (product >> 64) as u64).wrapping_add(text.len() as u64)
}

/// The start and the end of a text, which overlap to cover a short one. No loop and no call.
#[inline(always)]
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
#[inline(always)]
pub(super) fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && words(a) == words(b) && (a.len() <= SHORT || a == b)
}

/// An alphabet that checks and normalises each spelling once.
#[derive(Debug)]
pub(super) struct Symbols<I> {
    /// The last short spelling with each hash. Most symbols are found here, with no call.
    recent: Box<[Option<Recent<I>>; RECENT]>,
    spellings: FxHashMap<Box<[u8]>, I>,
    pub names: Alphabet<I>,
}

const RECENT: usize = 1024;

/// The [`words`] and the length of a spelling, and its symbol.
type Recent<I> = (([u64; 2], usize), I);

impl<I: Id + Default> Default for Symbols<I> {
    fn default() -> Self {
        Self {
            recent: Box::new([None; RECENT]),
            spellings: FxHashMap::default(),
            names: Alphabet::default(),
        }
    }
}

/// Spreadsheets and web pages put it where a space was typed.
const NO_BREAK_SPACE: char = '\u{A0}';

/// Marks the symbols that we make up. No normalised text has the Angstrom sign.
const MADE_UP: char = '\u{212B}';

impl<I: Id + Default> Symbols<I> {
    /// The symbol that `spelling` stands for. Composed and decomposed accents are the same.
    #[inline(always)]
    pub fn intern(&mut self, spelling: &[u8]) -> Result<I> {
        if spelling.len() > SHORT {
            return self.look_up(spelling);
        }
        let (slot, key) = (
            hash(spelling) as usize % RECENT,
            (words(spelling), spelling.len()),
        );
        match self.recent[slot] {
            Some((known, symbol)) if known == key => Ok(symbol),
            _ => {
                let symbol = self.look_up(spelling)?;
                self.recent[slot] = Some((key, symbol));
                Ok(symbol)
            }
        }
    }

    #[inline(never)]
    fn look_up(&mut self, spelling: &[u8]) -> Result<I> {
        match self.spellings.get(spelling) {
            Some(&symbol) => Ok(symbol),
            None => self.add(spelling),
        }
    }

    #[cold]
    fn add(&mut self, spelling: &[u8]) -> Result<I> {
        let text = text(spelling)?;
        let mut name = Cow::from(text);
        if !is_nfc(text) {
            name = text.nfc().collect::<String>().into();
        }
        if name.contains(NO_BREAK_SPACE) && !name.trim().is_empty() {
            name = name.trim().replace(NO_BREAK_SPACE, " ").into();
        }
        let symbol = self.names.intern(&name);
        self.spellings.insert(spelling.into(), symbol);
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
