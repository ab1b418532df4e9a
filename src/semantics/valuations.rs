//! The values of a model's variables in each of its states.

/// A state variable. A Boolean ranges over 0 and 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Whether it was declared `bool`.
    pub is_bool: bool,
    /// Its least value.
    pub low: i64,
    /// Its greatest value.
    pub high: i64,
}

/// The packed states of a model, with the names that give them meaning. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Valuations {}
