//! Model files.

use nom::Parser;
use nom::combinator::opt;
use nom::multi::many_till;
use nom::sequence::{delimited, preceded, separated_pair, terminated};

use super::composition::system;
use super::expression::plain;
use super::input::{
    Parsed, Problem, Tokens, after, fail, is_name, list, located, name, one, quoted, token,
    unsupported,
};
use super::property;
use crate::diagnostic::Error;
use crate::ids::ModelKind;
use crate::syntax::{
    Assignment, Command, Constant, Declaration, Definition, Domain, Module, ModuleBody, Name,
    Program, RewardDefinition, RewardItem, Type, Update,
};

const TIMED: &str = "probabilistic timed automata (PTAs)";

pub(super) fn program(mut input: Tokens<'_>) -> Parsed<'_, Program> {
    let mut program = Program {
        span: input.span(),
        ..Program::default()
    };
    loop {
        let twice = |what| {
            fail(Error::at(
                &input.span(),
                format!("the model has {what} already"),
            ))
        };
        if let Some(kind) = kind(input.peek()) {
            if program.kind.replace(kind).is_some() {
                return Err(twice("a kind"));
            }
            input = input.skip(1);
            continue;
        }
        let next = input.skip(1);
        (input, ()) = match input.peek() {
            "" => return Ok((input, program)),
            "const" | "rate" | "prob" => constant.map(|it| program.constants.push(it)).parse(input),
            "formula" => formula.map(|it| program.formulas.push(it)).parse(input),
            "label" => label.map(|it| program.labels.push(it)).parse(input),
            "global" => declaration.map(|it| program.globals.push(it)).parse(next),
            "module" => module.map(|it| program.modules.push(it)).parse(next),
            "rewards" => rewards.map(|it| program.rewards.push(it)).parse(next),
            "system" => system.map(|it| program.systems.push(it)).parse(input),
            "init" if program.initial.is_some() => Err(twice("an `init ... endinit`")),
            "init" => terminated(plain, token("endinit"))
                .map(|it| program.initial = Some(it))
                .parse(next),
            _ => Err(out_of_place(input)),
        }?;
    }
}

pub(super) fn kind(word: &str) -> Option<ModelKind> {
    match word {
        "dtmc" | "probabilistic" => Some(ModelKind::Dtmc),
        "mdp" | "nondeterministic" => Some(ModelKind::Mdp),
        "ctmc" | "stochastic" => Some(ModelKind::Ctmc),
        _ => None,
    }
}

fn out_of_place(input: Tokens<'_>) -> nom::Err<Problem> {
    let word = input.peek();
    let other_kind = match word {
        "pta" => TIMED,
        "pomdp" | "observable" | "observables" => "partially observable MDPs (POMDPs)",
        "popta" => "partially observable timed automata (POPTAs)",
        "smg" | "stpg" | "csg" | "tsg" | "tptg" | "player" => "stochastic games (SMGs and CSGs)",
        "ma" | "ctmdp" => "Markov automata and CTMDPs",
        "lts" => "labelled transition systems (LTSs)",
        "idtmc" | "imdp" => "interval models (IDTMCs and IMDPs)",
        "{" => "JSON models, such as JANI files,",
        _ if property::starts(input) || input.peek().starts_with('"') => {
            return fail(Error::at(
                &input.span(),
                "this looks like a property, not like a model",
            ));
        }
        _ if kind(&word.to_lowercase()).is_some() => {
            let error = Error::at(&input.span(), format!("`{word}` is no kind of model"));
            return fail(error.help(format!("write `{}`", word.to_lowercase())));
        }
        _ => {
            return input
                .expected("a model kind, `module`, `const`, `formula`, `label` or `rewards`");
        }
    };
    let error = crate::syntax::unsupported(other_kind, &input.span());
    fail(error.help("a model is a `dtmc`, an `mdp` or a `ctmc` in the PRISM language"))
}

/// `const int N = 3;`, or the older `rate r = 3;` and `prob p = 0.5;`.
pub(super) fn constant(input: Tokens<'_>) -> Parsed<'_, Constant> {
    let (rest, of_type) = match input.peek() {
        "const" => opt(one("a type", Type::spelled)).parse(input.skip(1))?,
        _ => (input.skip(1), Some(Type::Double)),
    };
    let (rest, (name, value, ())) = (name, after("=", plain), token(";")).parse(rest)?;
    let of_type = of_type.unwrap_or(Type::Int);
    Ok((
        rest,
        Constant {
            name,
            of_type,
            value,
        },
    ))
}

pub(super) fn formula(input: Tokens<'_>) -> Parsed<'_, Definition> {
    definition(name(input.skip(1))?)
}

pub(super) fn label(input: Tokens<'_>) -> Parsed<'_, Definition> {
    definition(quoted(input.skip(1))?)
}

fn definition((input, name): (Tokens<'_>, Name)) -> Parsed<'_, Definition> {
    let (rest, body) = delimited(token("="), plain, token(";")).parse(input)?;
    Ok((rest, Definition { name, body }))
}

fn declaration(input: Tokens<'_>) -> Parsed<'_, Declaration> {
    (name, token(":"), domain, after("init", plain), token(";"))
        .map(|(name, (), domain, initial, ())| Declaration {
            name,
            domain,
            initial,
        })
        .parse(input)
}

fn domain(input: Tokens<'_>) -> Parsed<'_, Domain> {
    match input.peek() {
        "bool" => Ok((input.skip(1), Domain::Bool)),
        "int" => Ok((input.skip(1), Domain::Unbounded)),
        "clock" => Err(unsupported(input, TIMED)),
        "[" => terminated(separated_pair(plain, token(".."), plain), token("]"))
            .map(|(low, high)| Domain::Range(low, high))
            .parse(input.skip(1)),
        _ => Err(input.expected("`bool`, `int` or a range such as `[0..3]`")),
    }
}

fn module(input: Tokens<'_>) -> Parsed<'_, Module> {
    let (rest, name) = name(input)?;
    let (rest, body) = match rest.peek() {
        "=" => renaming(rest.skip(1))?,
        _ => written(rest)?,
    };
    Ok((rest, Module { name, body }))
}

fn renaming(input: Tokens<'_>) -> Parsed<'_, ModuleBody> {
    // Functions can be renamed too, and two of them are keywords.
    let side = |input| {
        located(input, "a name", |text| {
            (is_name(text) || matches!(text, "min" | "max")).then(|| text.to_owned())
        })
    };
    let renames = list(",", separated_pair(side, token("="), side));
    (
        name,
        delimited(token("["), renames, token("]")),
        token("endmodule"),
    )
        .map(|(base, renames, ())| ModuleBody::Renamed { base, renames })
        .parse(input)
}

fn written(mut input: Tokens<'_>) -> Parsed<'_, ModuleBody> {
    let (mut variables, mut commands) = (Vec::new(), Vec::new());
    loop {
        (input, ()) = match input.peek() {
            "endmodule" => {
                return Ok((
                    input.skip(1),
                    ModuleBody::Written {
                        variables,
                        commands,
                    },
                ));
            }
            "[" => command.map(|it| commands.push(it)).parse(input),
            "invariant" => Err(unsupported(input, TIMED)),
            _ if input.skip(1).peek() == ":" => {
                declaration.map(|it| variables.push(it)).parse(input)
            }
            _ => Err(input.expected("a variable, a command or `endmodule`")),
        }?;
    }
}

/// What follows the opening bracket of `[action]` or `[]`.
fn action(input: Tokens<'_>) -> Parsed<'_, Option<Name>> {
    match input.peek() {
        "]" => Ok((input.skip(1), None)),
        _ => terminated(name.map(Some), token("]")).parse(input),
    }
}

fn command(input: Tokens<'_>) -> Parsed<'_, Command> {
    let body = delimited(token("->"), updates, token(";"));
    let (rest, (action, guard, updates)) = (action, plain, body).parse(input.skip(1))?;
    let span = input.span_to(rest);
    Ok((
        rest,
        Command {
            action,
            guard,
            updates,
            span,
        },
    ))
}

fn updates(input: Tokens<'_>) -> Parsed<'_, Vec<Update>> {
    let is_certain = match input.peek() {
        "true" => input.skip(1).peek() == ";",
        "(" => input.skip(2).peek() == "'",
        _ => false,
    };
    if is_certain {
        let (rest, assignments) = assignments(input)?;
        return Ok((
            rest,
            vec![Update {
                weight: None,
                assignments,
            }],
        ));
    }
    list("+", weighted).parse(input)
}

fn weighted(input: Tokens<'_>) -> Parsed<'_, Update> {
    if input.peek() == "[" {
        return Err(unsupported(input, "interval models (IDTMCs and IMDPs)"));
    }
    separated_pair(plain.map(Some), token(":"), assignments)
        .map(|(weight, assignments)| Update {
            weight,
            assignments,
        })
        .parse(input)
}

fn assignments(input: Tokens<'_>) -> Parsed<'_, Vec<Assignment>> {
    let assignment = separated_pair(name, preceded(token("'"), token("=")), plain)
        .map(|(variable, value)| Assignment { variable, value });
    match input.peek() {
        "true" => Ok((input.skip(1), Vec::new())),
        "(" => list("&", delimited(token("("), assignment, token(")"))).parse(input),
        _ => Err(input.expected("an update such as `(x'=1)`, or `true`")),
    }
}

fn rewards(input: Tokens<'_>) -> Parsed<'_, RewardDefinition> {
    let item = (
        after("[", action),
        plain,
        delimited(token(":"), plain, token(";")),
    )
        .map(|(action, guard, value)| RewardItem {
            action,
            guard,
            value,
        });
    (opt(quoted), many_till(item, token("endrewards")))
        .map(|(name, (items, ()))| RewardDefinition { name, items })
        .parse(input)
}
