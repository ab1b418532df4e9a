//! What `--ends auto` makes of lines.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::trace::Ending;

use super::read;

fn ends(text: &str) -> Ending {
    read("t", text, "").1.ends
}

/// Lines of random symbols after a unique first one, which stop with a chance that may depend on
/// their length and last symbol.
fn random_lines(seed: u64, lines: usize, symbols: u32, stop: impl Fn(usize, u32) -> f64) -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut line = |_| {
        let mut line = vec![symbols];
        while !random.random_bool(stop(line.len(), line[line.len() - 1])) {
            line.push(random.random_range(0..symbols));
        }
        line.iter().map(|symbol| format!("s{symbol}")).join(",")
    };
    (0..lines).map(&mut line).join("\n")
}

#[test]
fn ends_that_the_last_symbol_explains_are_final() {
    for (short, long) in [(990, 10), (9_999, 1), (500, 500), (10, 990), (1, 1)] {
        assert_eq!(
            ends(&("s,a\n".repeat(short) + &"s,a,err\n".repeat(long))),
            Ending::Final
        );
    }
    for seed in 0..10 {
        let stop = |_, last| if last == 0 { 0.5 } else { 0.02 };
        assert_eq!(ends(&random_lines(seed, 200, 5, stop)), Ending::Final);
    }
}

#[test]
fn a_tie_is_final() {
    assert_eq!(
        ends(&("a,x\n".repeat(30) + &"b,y\n".repeat(70))),
        Ending::Final
    );
    assert_eq!(ends("a,a,a\na\na,a,a,a,a,a\n"), Ending::Final);
    assert_eq!(ends("s,a,a,a\ns,a\ns,a,a,a,a,a,a\n"), Ending::Final);
}

#[test]
fn fixed_and_geometric_lengths_are_cut() {
    for (seed, symbols) in (0..10).cartesian_product([3, 30, 3_000]) {
        let fixed = |length, _| f64::from(length == 12);
        assert_eq!(ends(&random_lines(seed, 300, symbols, fixed)), Ending::Cut);
        for shortest in [1, 2, 5] {
            let geometric = |length, _| if length < shortest { 0.0 } else { 0.05 };
            assert_eq!(
                ends(&random_lines(seed, 1_000, symbols, geometric)),
                Ending::Cut,
                "{seed} {symbols} {shortest}"
            );
        }
    }
}

#[test]
fn a_single_trace_is_cut_and_the_option_wins() {
    assert_eq!(ends("s,a,done\n"), Ending::Cut);
    let (traces, reading) = read("t", "s,a,done\n", "--ends final");
    assert_eq!(
        (traces.get(0).ending, reading.ends),
        (Ending::Final, Ending::Final)
    );
    assert_eq!(
        read("t.csv", "case,activity\n1,a\n", "--ends cut").1.ends,
        Ending::Cut
    );
}
