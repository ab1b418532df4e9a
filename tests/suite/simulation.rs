//! The simulator against closed forms.

use itertools::Itertools;

use crate::support::Folder;

const RACE: &str = "ctmc module m s : [0..2];
    [] s=0 -> 1 : (s'=1) + 3 : (s'=2); endmodule";

/// 10^18 states.
const HUGE: &str = "dtmc
    module a x : [0..999999]; [] true -> 0.5 : (x'=min(x+1,999999)) + 0.5 : (x'=max(x-1,0)); endmodule
    module b = a [x=y] endmodule
    module c = a [x=z] endmodule
    label \"far\" = x>20;";

fn share(lines: &[Vec<&str>], test: impl Fn(&[&str]) -> bool) -> f64 {
    lines.iter().filter(|line| test(line)).count() as f64 / lines.len() as f64
}

fn fields(text: &str) -> Vec<Vec<&str>> {
    text.lines().map(|line| line.split(',').collect()).collect()
}

#[test]
fn a_race_has_its_rates_and_ends_in_a_deadlock() {
    let text = Folder::with(&[("race.sm", RACE)]).stdout("simulate race.sm --traces 20k");
    let lines = fields(&text);
    assert!(lines.len() == 20_000 && lines.iter().all(|line| line.len() == 3));
    assert!((share(&lines, |line| line[2] == "s=2") - 0.75).abs() < 0.01);
    let outlasts = share(&lines, |line| line[1].parse::<f64>().unwrap() > 0.25);
    assert!((outlasts - (-1.0_f64).exp()).abs() < 0.01);
}

#[test]
fn inputs_are_uniform_and_finite_runs_are_complete() {
    let text = Folder::with(&[]).stdout("simulate slot.nm --const r=3 --symbols 100k");
    let lines = fields(&text);
    assert!(lines.iter().all(|line| line.last() == Some(&"End")));
    assert!((share(&lines, |line| line[1] == "stop") - 0.25).abs() < 0.01);
    assert!((share(&lines, |line| line[2] == "r200") - 0.25 * 0.7).abs() < 0.01);
}

#[test]
fn cut_traces_have_geometric_lengths_and_the_exact_size() {
    let folder = Folder::with(&[("huge.pm", HUGE)]);
    let text = folder.stdout("simulate huge.pm --symbols 100k --stop 0.1");
    let lines = fields(&text);
    assert_eq!(lines.iter().map(Vec::len).sum::<usize>(), 100_000);
    assert!((share(&lines, |line| line.len() == 2) - 0.1).abs() < 0.01);
    assert!((share(&lines, |line| line.len() > 11) - 0.9_f64.powi(10)).abs() < 0.015);
}

#[test]
fn a_walk_stays_whole_when_the_cache_starts_afresh() {
    let text = Folder::with(&[("huge.pm", HUGE)])
        .stdout("simulate huge.pm --observe x,y,z --symbols 300k --stop 0");
    let sum = |symbol: &str| -> i64 {
        symbol
            .split('&')
            .map(|part| part[2..].parse::<i64>().unwrap())
            .sum()
    };
    let sums = text.trim_end().split(',').map(sum).collect_vec();
    assert_eq!(sums.len(), 300_000);
    assert!(
        sums.array_windows()
            .all(|[before, after]| (before - after).abs() <= 1)
    );
}

/// Each state has 2^16 successors, and a run stops after 30 steps.
#[test]
fn a_model_that_roams_is_drawn_step_by_step() {
    let coin = |n| {
        format!(
            "module m{n} b{n} : bool; [flip] true -> 0.45 : (b{n}'=true) + 0.55 : (b{n}'=false); endmodule "
        )
    };
    let clock = "module timer t : [0..30]; [flip] t<30 -> (t'=t+1); endmodule ";
    let model = format!("dtmc {clock}{}", (0..16).map(coin).join(""));
    let folder = Folder::with(&[("coins.pm", &model)]);
    let simulate = |threads| {
        folder.stdout(&format!(
            "simulate coins.pm --observe b7,deadlock --traces 2k --threads {threads}"
        ))
    };
    let text = simulate(1);
    let lines = fields(&text);
    assert!(
        lines
            .iter()
            .all(|line| line.len() == 31 && line[30].ends_with("deadlock"))
    );
    assert!((share(&lines, |line| line[9] == "b7=true") - 0.45).abs() < 0.03);
    assert_eq!(text, simulate(2));
}

#[test]
fn a_learned_model_gives_traces_like_its_own() {
    let folder = Folder::with(&[("log.txt", &("a,x\n".repeat(30) + &"b,y,z\n".repeat(70)))]);
    folder.stdout("learn log.txt -o model.pm");
    let text = folder.stdout("simulate model.pm --traces 10k");
    assert_eq!(
        text.lines().unique().sorted().collect_vec(),
        ["a,x", "b,y,z"]
    );
    assert!((share(&fields(&text), |line| line[0] == "a") - 0.3).abs() < 0.015);
}
