//! Typed 32-bit indices, the alphabets that name them, and the kinds of model.

use std::fmt;
use std::hash::BuildHasher;
use std::marker::PhantomData;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// What all typed indices share.
pub trait Id: Copy {
    /// The index with this position. Panics past `u32::MAX`: callers refuse such sizes earlier.
    fn new(index: usize) -> Self;
    /// The position, for indexing.
    fn index(self) -> usize;
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("sizes are limited to 32 bits on the way in"))
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

id!(
    /// A state of an explicit model.
    StateId
);
id!(
    /// An output symbol: what a trace shows of a state.
    OutputId
);
id!(
    /// An input symbol: the name of a choice in an MDP.
    InputId
);

/// A set of states, as one bit a state.
pub type StateSet = fixedbitset::FixedBitSet;

/// Distinct texts, numbered in order of arrival.
#[derive(Clone, Debug, Default)]
pub struct Alphabet<I> {
    /// All texts, one after another. A large model has a new symbol at nearly every step, and an
    /// allocation for each would cost more than the step.
    text: String,
    ends: Vec<usize>,
    /// Each symbol with its [`short_hash`].
    table: HashTable<(u32, u32)>,
    id: PhantomData<I>,
}

impl<I: Id> Alphabet<I> {
    /// The index of `name`, which is added if it is new.
    pub fn intern(&mut self, name: &str) -> I {
        let hash = short_hash(name);
        self.find_hashed(name, hash).unwrap_or_else(|| {
            let id = I::new(self.len());
            self.text.push_str(name);
            self.ends.push(self.text.len());
            let entry = (id.index() as u32, hash);
            self.table
                .insert_unique(widened(hash), entry, |entry| widened(entry.1));
            id
        })
    }

    /// The index of `name`, if it is present.
    pub fn find(&self, name: &str) -> Option<I> {
        self.find_hashed(name, short_hash(name))
    }

    #[inline]
    fn find_hashed(&self, name: &str, hash: u32) -> Option<I> {
        let id = |entry: &(u32, u32)| I::new(entry.0 as usize);
        let is_it = |entry: &(u32, u32)| entry.1 == hash && self.name(id(entry)) == name;
        self.table.find(widened(hash), is_it).map(id)
    }

    /// The text of a symbol.
    #[inline]
    pub fn name(&self, id: I) -> &str {
        let before = id.index().checked_sub(1);
        &self.text[before.map_or(0, |before| self.ends[before])..self.ends[id.index()]]
    }

    /// The number of symbols.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no symbols.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Each symbol with its text, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (I, &str)> {
        (0..self.len()).map(I::new).map(|id| (id, self.name(id)))
    }
}

#[inline]
fn short_hash(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

/// A 32-bit hash for a [`HashTable`], which reads both ends of one.
#[inline]
pub(crate) fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<I> PartialEq for Alphabet<I> {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, &self.ends) == (&other.text, &other.ends)
    }
}

/// The three kinds of model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ModelKind {
    /// Discrete-time Markov chain
    Dtmc,
    /// Markov decision process
    Mdp,
    /// Continuous-time Markov chain
    Ctmc,
}

impl fmt::Display for ModelKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dtmc => "dtmc",
            Self::Mdp => "mdp",
            Self::Ctmc => "ctmc",
        })
    }
}
