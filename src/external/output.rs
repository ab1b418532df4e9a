//! What PRISM and Storm print. A result counts only under the heading of its own property.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::Tool;
use crate::check::Answer;
use crate::diagnostic::{Error, Result};

/// The name of a question, before its number.
pub(super) const NAME: &str = "tracemark_";

static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = [
        &format!(r#"Model checking(?: property|:) (?:"{NAME}(?<heading>\d+)"|(?<other>.))"#),
        r"Result(?: \(for .* states\))?: (?<result>.*)",
        r"(?:Error:|ERROR(?: \([^)]*\))?:|WARN .*Cannot handle property:) *(?<error>.*)",
        r"States:\s*(?<states>\d+)",
        r"Transitions:\s*(?<transitions>\d+)",
    ];
    Regex::new(&format!("^(?:{})", pattern.join("|"))).expect("the pattern is fixed")
});

/// What one run printed.
#[derive(Debug, Default)]
pub(super) struct Printed {
    /// By the number in the question's name.
    pub answers: FxHashMap<usize, Result<Answer>>,
    /// The first error outside any property.
    pub complaint: Option<String>,
    pub states: Option<usize>,
    pub transitions: Option<usize>,
}

impl Printed {
    pub fn read(tool: Tool, text: &str) -> Self {
        let mut printed = Self::default();
        let mut current = None;
        // A last line with no end was cut off, perhaps in the middle of a number.
        let lines = text
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'));
        for found in lines.filter_map(|line| LINE.captures(line.trim())) {
            let group = |name| found.name(name).map(|group| group.as_str());
            let number = |name| group(name).and_then(|digits| digits.parse().ok());
            printed.states = printed.states.or(number("states"));
            printed.transitions = printed.transitions.or(number("transitions"));
            if group("heading").or(group("other")).is_some() {
                current = number("heading");
            }
            let answer = match (group("result"), group("error"), current) {
                (Some(value), _, Some(_)) => {
                    answer(value).ok_or(format!("cannot read the result `{value}`"))
                }
                (_, Some(error), Some(_)) => Err(error.to_owned()),
                (_, Some(error), None) => {
                    printed.complaint.get_or_insert_with(|| error.to_owned());
                    continue;
                }
                _ => continue,
            };
            // The first word on a property stands, so a number after an error does not count.
            if let Some(question) = current.take() {
                let answer = answer.map_err(|message| Error::new(format!("{tool}: {message}")));
                printed.answers.insert(question, answer);
            }
        }
        printed
    }

    pub fn has_value(&self) -> bool {
        self.answers.values().any(Result::is_ok)
    }
}

/// A value, or a set or range of values, without the remarks in parentheses.
fn answer(text: &str) -> Option<Answer> {
    static REMARK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[-\d/]+ \(approx\. ([^)]*)\)| \([^)]*\)").expect("the pattern is fixed")
    });
    let text = REMARK.replace_all(text, "$1");
    let values = text
        .trim_matches(['{', '}', '[', ']', ' '])
        .split(',')
        .map(str::trim);
    if let Ok(truths) = values
        .clone()
        .map(str::parse)
        .collect::<Result<Vec<bool>, _>>()
    {
        return Some(Answer::Bool(!truths.contains(&false)));
    }
    let number = |value: &str| value.parse().ok().filter(|number: &f64| !number.is_nan());
    let numbers: Vec<f64> = values.map(number).collect::<Option<_>>()?;
    let (low, high) = (
        numbers.iter().copied().reduce(f64::min)?,
        numbers.into_iter().reduce(f64::max)?,
    );
    Some(if low < high {
        Answer::Range(low, high)
    } else {
        Answer::Number(low)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_in_each_spelling() {
        for (text, value) in [
            ("0.25 (exact floating point)", Answer::Number(0.25)),
            (
                "4.2E-4 (+/- 1e-7 estimated; rel err 1e-6)",
                Answer::Number(4.2e-4),
            ),
            ("1/125000 (approx. 8e-06)", Answer::Number(8e-6)),
            ("Infinity", Answer::Number(f64::INFINITY)),
            ("inf", Answer::Number(f64::INFINITY)),
            ("true", Answer::Bool(true)),
            ("{true, false}", Answer::Bool(false)),
            ("{0.5, 0.25, 0.5}", Answer::Range(0.25, 0.5)),
            ("{0.5, 0.5}", Answer::Number(0.5)),
            (
                "[0.1,Infinity] (range of values over initial states)",
                Answer::Range(0.1, f64::INFINITY),
            ),
        ] {
            assert_eq!(answer(text), Some(value), "{text}");
        }
        for text in ["", "nan", "NaN", "(x+1)/2", "Error: 3"] {
            assert_eq!(answer(text), None, "{text}");
        }
    }

    #[test]
    fn only_a_whole_result_under_its_own_heading_counts() {
        let printed = Printed::read(
            Tool::Storm,
            "States: \t26\nResult (for initial states): 0.1\n\
             Model checking property \"tracemark_4\": P=? [F \"a\"] ...\n\
             Result (for '(x = 1)' states): 0.5\n\
             Model checking property \"tracemark_2\": ...\n\
             ERROR (numerical.cpp:1): underflow\nResult (for initial states): 0.2\n\
             Model checking property \"tracemark_3\": ...\n\
             Result till abort (for initial states): 0.3\n\
             Model checking property \"other\": ...\nResult (for initial states): 0.4\n\
             Model checking property \"tracemark_5\": ...\nResult (for initial states): 1.5",
        );
        assert_eq!(printed.states, Some(26));
        assert_eq!(printed.answers.len(), 2);
        assert_eq!(
            printed.answers[&4].as_ref().ok(),
            Some(&Answer::Number(0.5))
        );
        assert_eq!(
            printed.answers[&2].as_ref().unwrap_err().message(),
            "storm: underflow"
        );
    }
}
