//! What is written reads back the same, and no damage to a file makes a reader panic.

use std::path::Path;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::Result;
use tracemark::ids::ModelKind;
use tracemark::trace::{Encoder, Ending, Format, Separator, Trace, Traces, WriteOptions, Writer};

use super::{AWKWARD_SYMBOLS, assert_reads, read_all, show};

const KINDS: [ModelKind; 3] = [ModelKind::Dtmc, ModelKind::Mdp, ModelKind::Ctmc];

const HOSTILE_SYMBOLS: [&str; 17] = [
    "a,b",
    "a;b",
    "a\tb",
    "a|b",
    "\"",
    "\"a\"",
    " a ",
    "a\nb",
    "a\r\n",
    "# a",
    "'=1",
    "-a",
    "{\"a\":1}",
    "<?xml",
    "&amp;",
    "\\n",
    "minimum&left=3",
];

pub fn random_traces(random: &mut Xoshiro256PlusPlus, kind: ModelKind, symbols: &[&str]) -> Traces {
    let mut traces = Traces::new(kind);
    for _ in 0..random.random_range(1..6) {
        let steps = random.random_range(0..6);
        let steps_if = |wanted| 0..if kind == wanted { steps } else { 0 };
        let mut pick = || *symbols.choose(random).unwrap();
        let outputs = (0..=steps)
            .map(|_| traces.output_names.intern(pick()))
            .collect_vec();
        let inputs = steps_if(ModelKind::Mdp)
            .map(|_| traces.input_names.intern(pick()))
            .collect_vec();
        // Eighths add up exactly, in the formats that hold times and not delays.
        let delays = steps_if(ModelKind::Ctmc)
            .map(|_| f64::from(random.random_range(1..99)) / 8.0)
            .collect_vec();
        traces.push(Trace {
            outputs: &outputs,
            inputs: &inputs,
            delays: &delays,
            ending: Ending::Cut,
        });
    }
    traces
}

pub fn written(name: &str, options: WriteOptions, batches: &[Traces]) -> Result<Vec<u8>> {
    let encoder = Encoder::new(Path::new(name), &options, batches[0].kind())?;
    let (mut bytes, mut first) = (Vec::new(), 0);
    let mut writer = Writer::new(encoder, &mut bytes)?;
    for batch in batches {
        writer.push(&encoder.encode(batch, first)?)?;
        first += batch.len() as u64;
    }
    writer.finish()?;
    Ok(bytes)
}

fn files() -> impl Iterator<Item = (&'static str, ModelKind)> + Clone {
    let of_any_kind = ["t.txt", "t.csv", "t.TSV", "t.jsonl", "t.xes"]
        .into_iter()
        .cartesian_product(KINDS);
    of_any_kind.chain([
        ("t.abbadingo", ModelKind::Dtmc),
        ("t.pautomac", ModelKind::Dtmc),
    ])
}

#[test]
fn any_symbols_survive_every_format() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let symbols = [&AWKWARD_SYMBOLS[..], &HOSTILE_SYMBOLS].concat();
    for ((name, kind), _) in files().cartesian_product(0..30) {
        let batches = [(); 3].map(|()| random_traces(&mut random, kind, &symbols));
        let bytes = written(name, WriteOptions::default(), &batches).unwrap();
        assert_reads(
            name,
            bytes,
            &format!("--kind {kind} --keep-odd-lines"),
            &batches.iter().map(show).join(" / "),
        );
    }
}

#[test]
fn any_symbols_survive_every_separator() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let separators = [
        Separator::Semicolon,
        Separator::Tab,
        Separator::Pipe,
        Separator::Space,
    ];
    for ((separator, kind), _) in separators
        .into_iter()
        .cartesian_product(KINDS)
        .cartesian_product(0..10)
    {
        let traces = [random_traces(&mut random, kind, &HOSTILE_SYMBOLS)];
        let bytes = written(
            "-",
            WriteOptions {
                trace_format: None,
                separator: Some(separator),
            },
            &traces,
        )
        .unwrap();
        assert_reads(
            "t",
            bytes,
            &format!("--kind {kind} --separator {separator} --keep-odd-lines"),
            &show(&traces[0]),
        );
    }
}

#[test]
fn files_look_as_other_tools_expect() {
    let text = |name, trace_format, lines: &str, typed| {
        let traces = [super::read("t", lines, typed).0];
        written(
            name,
            WriteOptions {
                trace_format,
                separator: None,
            },
            &traces,
        )
        .map(|bytes| String::from_utf8(bytes).unwrap())
    };
    let (chain, mdp) = ("a,=1+1\nb\n", "a,i,b,j,c\n");
    assert_eq!(text("-", None, chain, "").unwrap(), chain);
    assert_eq!(
        text("t.csv.gz", None, chain, "").unwrap(),
        "case,activity\n1,a\n1,'=1+1\n2,b\n"
    );
    assert_eq!(
        text("t.dat", None, chain, "").unwrap(),
        "2 3\n1 2 a =1+1\n1 1 b\n"
    );
    assert_eq!(
        text("-", Some(Format::Pairs), mdp, "--kind mdp").unwrap(),
        "a,i/b,j/c\n"
    );
    assert_eq!(
        text("-", Some(Format::Mealy), mdp, "--kind mdp").unwrap(),
        "i,b,j,c\n"
    );
    assert!(text("t.dat", None, mdp, "--kind mdp").is_err());
    assert!(text("-", Some(Format::Pairs), "a,GET /,b\n", "--kind mdp").is_err());
}

/// `TRACEMARK_FUZZ_SECONDS` makes this a long run.
#[test]
fn damaged_files_give_traces_or_an_error() {
    const SPLINTERS: [&str; 26] = [
        ",",
        ";",
        "\t",
        " ",
        "\n",
        "\r",
        "\"",
        "/",
        "0",
        "-1",
        "1e308",
        "99999999999999999999",
        "9223372036854775807",
        "\0",
        "\u{FEFF}",
        "é",
        "{",
        "}",
        "<event>",
        "</trace>",
        "<trace/>",
        "03/04/20 ",
        "12:30",
        "start",
        "# ",
        "sep=;\n",
    ];
    const OPTIONS: [&str; 12] = [
        "",
        "",
        "--kind mdp",
        "--kind ctmc",
        "--case 1 --activity 2",
        "--trace-format mealy",
        "--trace-format abbadingo",
        "--trace-format csv",
        "--separator space",
        "--input input",
        "--lifecycle start --kind ctmc",
        "--case none",
    ];
    let seconds = std::env::var("TRACEMARK_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seconds);
    let seed = |(name, kind)| {
        (
            name,
            written(
                name,
                WriteOptions::default(),
                &[random_traces(&mut random, kind, &AWKWARD_SYMBOLS)],
            )
            .unwrap(),
        )
    };
    let mut seeds = files().map(seed).collect_vec();
    seeds.extend([
        ("t", "action step time s\n- 0 0.0 1\n[a] 1 0.5 2\nm 3 0.7 1\n".into()),
        ("t", "step time s\n0 0.0 1\n0 0.5 2\n".into()),
        ("t", "a,i/b,j/c\n".into()),
        ("t.csv", "case;activity;date;time;lifecycle\n1;a;3/4/20;9:00 PM;start\n1;a;4/3/20;9:00;complete\n".into()),
        ("t.csv", "id,event,when\n1,a,Wed Mar 4 15:06:07 +0000 2020\n1,b,20200304T150607Z\n".into()),
    ]);
    let (began, mut runs, mut accepted) = (std::time::Instant::now(), 0, 0);
    while runs < 3_000 || began.elapsed().as_secs() < seconds {
        let (name, original) = seeds.choose(&mut random).unwrap();
        let mut bytes = original.clone();
        for _ in 0..random.random_range(1..5) {
            let from = random.random_range(0..=bytes.len());
            let to = (from + random.random_range(0..4_usize).pow(2)).min(bytes.len());
            let splinter = match random.random_range(0..8) {
                0 => vec![random.random()],
                1 => Vec::new(),
                2 => original[random.random_range(0..original.len())..].to_vec(),
                _ => SPLINTERS.choose(&mut random).unwrap().as_bytes().to_vec(),
            };
            bytes.splice(from..to, splinter);
        }
        let typed = OPTIONS.choose(&mut random).unwrap();
        let files = [(*name, &bytes[..]), ("other", original)];
        let files = &files[..random.random_range(1..=2)];
        let case = || format!("{name} `{typed}` {:?}", bytes.escape_ascii().to_string());
        match std::panic::catch_unwind(|| read_all(files, typed))
            .unwrap_or_else(|_| panic!("{}", case()))
        {
            Ok((traces, _)) => {
                let mut delays = traces.iter().flat_map(|trace| trace.delays);
                assert!(
                    delays.all(|&delay| delay > 0.0 && delay.is_finite()),
                    "{}",
                    case()
                );
                accepted += 1;
            }
            Err(error) => assert!(
                files
                    .iter()
                    .any(|file| error.to_string().contains(&format!("/{}:", file.0))),
                "{error}: {}",
                case()
            ),
        }
        runs += 1;
    }
    println!("{runs} runs, {accepted} read");
    assert!(accepted > runs / 20);
}
