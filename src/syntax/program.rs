//! The tree of a model file.

use super::expression::{Expr, Type};
use crate::diagnostic::Span;
use crate::ids::ModelKind;

/// A model file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// The kind that it declares. Without one it is an MDP.
    pub kind: Option<ModelKind>,
    /// `const int N = 3;`
    pub constants: Vec<Constant>,
    /// `formula f = ...;`
    pub formulas: Vec<Definition>,
    /// `label "name" = ...;`
    pub labels: Vec<Definition>,
    /// `global x : [0..3];`
    pub globals: Vec<Declaration>,
    /// `module ... endmodule`
    pub modules: Vec<Module>,
    /// `rewards ... endrewards`
    pub rewards: Vec<RewardDefinition>,
    /// `init ... endinit`
    pub initial: Option<Expr>,
    /// `system ... endsystem`. The unnamed one, or else the first, is the model.
    pub systems: Vec<SystemDefinition>,
    /// The start of the file, for errors that concern all of it.
    pub span: Span,
}

/// A name and where it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    /// The name, without quotes.
    pub text: String,
    /// Where it was written.
    pub span: Span,
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            span: Span::default(),
        }
    }
}

/// `const double p = 0.5;`
#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    /// Its name.
    pub name: Name,
    /// Its type.
    pub of_type: Type,
    /// Absent where `--const` is to give it.
    pub value: Option<Expr>,
}

/// A formula or a label.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// Its name.
    pub name: Name,
    /// What the name stands for.
    pub body: Expr,
}

/// `x : [0..3] init 1;`
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    /// The variable.
    pub name: Name,
    /// The values that it may take.
    pub domain: Domain,
    /// What follows `init`.
    pub initial: Option<Expr>,
}

/// The values of a variable.
#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    /// `bool`
    Bool,
    /// `[low..high]`
    Range(Expr, Expr),
    /// `int`
    Unbounded,
}

/// `module name ... endmodule`
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    /// Its name.
    pub name: Name,
    /// What it holds.
    pub body: ModuleBody,
}

/// The two ways to define a module.
#[derive(Clone, Debug, PartialEq)]
pub enum ModuleBody {
    /// Written out.
    Written {
        /// Its local variables.
        variables: Vec<Declaration>,
        /// Its commands.
        commands: Vec<Command>,
    },
    /// `= base [ old=new, ... ]`
    Renamed {
        /// The module that is copied.
        base: Name,
        /// Each old name with its new one.
        renames: Vec<(Name, Name)>,
    },
}

/// `[action] guard -> updates;`
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    /// The name in brackets.
    pub action: Option<Name>,
    /// Where it is enabled.
    pub guard: Expr,
    /// What may happen. There is at least one.
    pub updates: Vec<Update>,
    /// Where it was written.
    pub span: Span,
}

/// `0.5 : (x'=1) & (y'=2)`
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    /// The probability or rate. A command's only update may leave it out, for 1.
    pub weight: Option<Expr>,
    /// Empty for `true`.
    pub assignments: Vec<Assignment>,
}

/// `(x'=x+1)`
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// What is set.
    pub variable: Name,
    /// Its next value.
    pub value: Expr,
}

/// `rewards "name" ... endrewards`
#[derive(Clone, Debug, PartialEq)]
pub struct RewardDefinition {
    /// Its name, if it has one.
    pub name: Option<Name>,
    /// Its lines, whose rewards add up.
    pub items: Vec<RewardItem>,
}

/// `guard : value;` or `[action] guard : value;`
#[derive(Clone, Debug, PartialEq)]
pub struct RewardItem {
    /// `None` rewards states, `Some(None)` is `[]`, and `Some(Some(a))` is `[a]`.
    pub action: Option<Option<Name>>,
    /// The states in which it applies.
    pub guard: Expr,
    /// The reward.
    pub value: Expr,
}

/// `system "name" ... endsystem`
#[derive(Clone, Debug, PartialEq)]
pub struct SystemDefinition {
    /// Its name, if it has one.
    pub name: Option<Name>,
    /// How its modules are composed.
    pub body: Composition,
    /// The keyword `system`.
    pub span: Span,
}

/// How modules run together.
#[derive(Clone, Debug, PartialEq)]
pub enum Composition {
    /// One module.
    Module(Name),
    /// `"name"`: another `system ... endsystem`.
    Reference(Name),
    /// `a || b`, which synchronise on the actions that they share.
    Parallel(Vec<Composition>),
    /// `a ||| b`, which never synchronise.
    Interleaved(Vec<Composition>),
    /// `a |[x,y]| b`, which synchronise on those actions.
    Restricted(Box<[Composition; 2]>, Vec<Name>),
    /// `a / {x,y}`
    Hidden(Box<Composition>, Vec<Name>),
    /// `a {old<-new}`
    Renamed(Box<Composition>, Vec<(Name, Name)>),
}
