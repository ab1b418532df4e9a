//! Typed 32-bit indices, the alphabets that name them, and the kinds of model.

use std::fmt;
use std::marker::PhantomData;

use indexmap::IndexSet;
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
    names: IndexSet<Box<str>, FxBuildHasher>,
    id: PhantomData<I>,
}

impl<I: Id> Alphabet<I> {
    /// The index of `name`, which is added if it is new.
    pub fn intern(&mut self, name: &str) -> I {
        self.find(name)
            .unwrap_or_else(|| I::new(self.names.insert_full(name.into()).0))
    }

    /// The index of `name`, if it is present.
    pub fn find(&self, name: &str) -> Option<I> {
        self.names.get_index_of(name).map(I::new)
    }

    /// The text of a symbol.
    pub fn name(&self, id: I) -> &str {
        &self.names[id.index()]
    }

    /// The number of symbols.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there are no symbols.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Each symbol with its text, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (I, &str)> {
        self.names
            .iter()
            .enumerate()
            .map(|(index, name)| (I::new(index), &**name))
    }
}

impl<I> PartialEq for Alphabet<I> {
    fn eq(&self, other: &Self) -> bool {
        self.names.iter().eq(&other.names)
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
