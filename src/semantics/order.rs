//! Orders definitions that refer to one another.

use crate::diagnostic::Error;
use crate::syntax::Name;

/// The definitions `0..count`, each after those that it `needs`; or a cycle among them.
pub(super) fn needed_first(
    count: usize,
    needs: impl Fn(usize) -> Vec<usize>,
) -> Result<Vec<usize>, Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        New,
        Open,
        Done,
    }
    let mut marks = vec![Mark::New; count];
    let mut order = Vec::with_capacity(count);
    let mut path: Vec<(usize, std::vec::IntoIter<usize>)> = Vec::new();
    let mut roots = 0..count;
    loop {
        let next = match path.last_mut() {
            Some((_, needed)) => needed.next(),
            None => roots.next(),
        };
        match next.map(|next| (next, marks[next])) {
            Some((next, Mark::New)) => {
                marks[next] = Mark::Open;
                path.push((next, needs(next).into_iter()));
            }
            Some((next, Mark::Open)) => {
                return Err(path
                    .iter()
                    .map(|step| step.0)
                    .skip_while(|&it| it != next)
                    .collect());
            }
            Some((_, Mark::Done)) => {}
            None => {
                let Some((finished, _)) = path.pop() else {
                    return Ok(order);
                };
                marks[finished] = Mark::Done;
                order.push(finished);
            }
        }
    }
}

/// The error for a `cycle` that [`needed_first`] found.
pub(super) fn circular<'a>(cycle: &[usize], name: impl Fn(usize) -> &'a Name) -> Error {
    const SHOWN: usize = 8;
    let first = name(cycle[0]);
    let mut steps: Vec<&str> = cycle
        .iter()
        .take(SHOWN)
        .map(|&it| &*name(it).text)
        .collect();
    steps.extend((cycle.len() > SHOWN).then_some("..."));
    let steps = steps.join(" -> ");
    Error::at(
        &first.span,
        format!("the definition of `{first}` is circular: {steps} -> {first}"),
    )
}

/// Fails on the first of `names` that repeats an earlier one.
pub(super) fn distinct<'a>(
    what: &str,
    names: impl IntoIterator<Item = &'a Name>,
) -> Result<(), Error> {
    let mut seen = rustc_hash::FxHashMap::default();
    for name in names {
        if let Some(earlier) = seen.insert(name.text.as_str(), name) {
            let error = Error::at(&name.span, format!("{what} `{name}` is used twice"));
            return Err(match earlier.span.line() {
                Some(line) => error.append(format!(": here and on line {line}")),
                None => error,
            });
        }
    }
    Ok(())
}
