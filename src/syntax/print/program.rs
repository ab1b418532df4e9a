//! Model files and property files as text.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::Quoted;
use super::expression::above;
use crate::syntax::expression::Precedence;
use crate::syntax::{
    Command, Composition, Constant, Declaration, Definition, Domain, Module, ModuleBody, Name,
    Program, PropertyFile, RewardDefinition, SystemDefinition, Update,
};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        lines(f, "", self.kind)?;
        constants_and_formulas(f, &self.constants, &self.formulas)?;
        lines(f, "global ", &self.globals)?;
        lines(f, "\n", &self.modules)?;
        lines(f, "\n", &self.systems)?;
        if let Some(initial) = &self.initial {
            writeln!(f, "\ninit {initial} endinit")?;
        }
        lines(f, "\n", &self.rewards)?;
        labels(f, &self.labels)
    }
}

impl Display for PropertyFile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        constants_and_formulas(f, &self.constants, &self.formulas)?;
        labels(f, &self.labels)?;
        self.properties
            .iter()
            .try_for_each(|property| writeln!(f, "{property};"))
    }
}

fn lines(
    f: &mut Formatter<'_>,
    prefix: &str,
    items: impl IntoIterator<Item = impl Display>,
) -> fmt::Result {
    items
        .into_iter()
        .try_for_each(|item| writeln!(f, "{prefix}{item}"))
}

fn constants_and_formulas(
    f: &mut Formatter<'_>,
    constants: &[Constant],
    formulas: &[Definition],
) -> fmt::Result {
    lines(f, "", constants)?;
    formulas
        .iter()
        .try_for_each(|Definition { name, body }| writeln!(f, "formula {name} = {body};"))
}

fn labels(f: &mut Formatter<'_>, labels: &[Definition]) -> fmt::Result {
    labels
        .iter()
        .try_for_each(|label| writeln!(f, "label {} = {};", Quoted(&label.name.text), label.body))
}

impl Display for Name {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "const {} {}", self.of_type, self.name)?;
        if let Some(value) = &self.value {
            write!(f, " = {value}")?;
        }
        f.write_str(";")
    }
}

impl Display for Declaration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.domain {
            Domain::Bool => write!(f, "{} : bool", self.name)?,
            Domain::Unbounded => write!(f, "{} : int", self.name)?,
            Domain::Range(low, high) => write!(f, "{} : [{low}..{high}]", self.name)?,
        }
        if let Some(initial) = &self.initial {
            write!(f, " init {initial}")?;
        }
        f.write_str(";")
    }
}

fn pairs<'a>(renames: &'a [(Name, Name)], arrow: &'a str) -> impl Display {
    renames
        .iter()
        .map(move |(old, new)| format!("{old}{arrow}{new}"))
        .format(", ")
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.body {
            ModuleBody::Renamed { base, renames } => {
                write!(
                    f,
                    "module {} = {base} [ {} ] ",
                    self.name,
                    pairs(renames, "=")
                )?;
            }
            ModuleBody::Written {
                variables,
                commands,
            } => {
                writeln!(f, "module {}", self.name)?;
                lines(f, "  ", variables)?;
                lines(f, "  ", commands)?;
            }
        }
        f.write_str("endmodule")
    }
}

impl Display for Command {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (action, updates) = (
            self.action.iter().format(""),
            self.updates.iter().format(" + "),
        );
        write!(f, "[{action}] {} -> {updates};", self.guard)
    }
}

impl Display for Update {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(weight) = &self.weight {
            write!(f, "{} : ", above(weight, Precedence::Sum))?;
        }
        if self.assignments.is_empty() {
            return f.write_str("true");
        }
        let assignments = self.assignments.iter().format_with(" & ", |set, show| {
            show(&format_args!("({}'={})", set.variable, set.value))
        });
        assignments.fmt(f)
    }
}

fn heading(f: &mut Formatter<'_>, keyword: &str, name: Option<&Name>) -> fmt::Result {
    match name {
        Some(name) => writeln!(f, "{keyword} {}", Quoted(&name.text)),
        None => writeln!(f, "{keyword}"),
    }
}

impl Display for RewardDefinition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        heading(f, "rewards", self.name.as_ref())?;
        for item in &self.items {
            f.write_str("  ")?;
            if let Some(action) = &item.action {
                write!(f, "[{}] ", action.iter().format(""))?;
            }
            writeln!(
                f,
                "{} : {};",
                above(&item.guard, Precedence::Conditional),
                item.value
            )?;
        }
        f.write_str("endrewards")
    }
}

impl Display for SystemDefinition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        heading(f, "system", self.name.as_ref())?;
        write!(f, "  {}\nendsystem", self.body)
    }
}

/// A composition, in parentheses if it has an infix operator.
struct Part<'a>(&'a Composition);

impl Display for Part<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Composition::Parallel(_)
            | Composition::Interleaved(_)
            | Composition::Restricted(..) => {
                write!(f, "({})", self.0)
            }
            _ => self.0.fmt(f),
        }
    }
}

impl Display for Composition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Module(name) => name.fmt(f),
            Self::Reference(name) => Quoted(&name.text).fmt(f),
            Self::Parallel(parts) => parts.iter().map(Part).format(" || ").fmt(f),
            Self::Interleaved(parts) => parts.iter().map(Part).format(" ||| ").fmt(f),
            Self::Restricted(sides, actions) => {
                let actions = actions.iter().format(", ");
                write!(f, "{} |[{actions}]| {}", Part(&sides[0]), Part(&sides[1]))
            }
            Self::Hidden(inner, actions) => {
                write!(f, "{} / {{{}}}", Part(inner), actions.iter().format(", "))
            }
            Self::Renamed(inner, renames) => {
                write!(f, "{} {{{}}}", Part(inner), pairs(renames, "<-"))
            }
        }
    }
}
