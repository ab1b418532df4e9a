//! The formats with one trace a line, and PRISM's paths.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::ids::ModelKind;
use tracemark::trace::Format;

use super::{
    AWKWARD_SYMBOLS, as_saved, assert_fails, assert_notes, assert_reads, read, read_all, show,
};

#[test]
fn every_format_survives_the_ways_that_files_are_saved() {
    for (text, typed, expected) in [
        ("a,b,c\nb\nc,a\n", "", "a|b|c / b / c|a"),
        ("a,b,c,\nb,,,\n,,,\nc, a ,\n", "", "a|b|c / b / c|a"),
        ("a b  c\nb\nc\ta\n", "--separator space", "a|b|c / b / c|a"),
        ("5 22 5\n5\n22 5\n", "", "5|22|5 / 5 / 22|5"),
        ("a x\tb,1\tc\t\nb\n", "", "a x|b,1|c / b"),
        ("a;b;c\nb\n", "", "a|b|c / b"),
        ("# made today\na,b\n", "", "a|b"),
        (
            "#\n## a, b\na b\n# it's \"odd, this\n// b;c\nb\n",
            "",
            "a|b / b",
        ),
        ("a\u{A0}b,c\u{A0}\na b,c\n", "", "a b|c / a b|c"),
        ("#top,//host\n", "", "#top|//host"),
        ("a|b c|c\nb|a\n", "", "a|b c|c / b|a"),
        ("a,0.5,b,2,a\nb,1.5,a\n", "", "a(0.5)b(2)a / b(1.5)a"),
        ("sep=;\na,1;b,2,3\n", "", "a,1|b,2,3"),
        ("a,go,b,stay,b\na\n", "--kind mdp", "a<go>b<stay>b / a"),
        ("a,go/b,stay/b\na\n", "--kind mdp", "a<go>b<stay>b / a"),
        ("a,0.5,b,2e-3,a\n", "--kind ctmc", "a(0.5)b(0.002)a"),
        ("a;0,5;b\n", "--kind ctmc", "a(0.5)b"),
        (
            "go,b,stay,start\n",
            "--trace-format mealy",
            "start_<go>b<stay>start",
        ),
        ("2 3\n1 3 a b c\n1 1 b\n", "", "a|b|c / b"),
        ("2 3\n3 0 1 2\n1 1\n", "", "0|1|2 / 1"),
        ("3 2\n1 2 a empty\n1 0\n1 1 a\n", "", "a|empty / empty_ / a"),
        (
            "action step s d\n- 0 0 0\ndie 1 1 0\n",
            "",
            "s=0&d=0|s=1&d=0",
        ),
    ] {
        for saved in as_saved(text) {
            assert_reads("traces.txt", saved, typed, expected);
        }
    }
}

#[test]
fn awkward_symbols_stay_distinct() {
    for (name, separator) in [("t.txt", ","), ("t.csv", ","), ("t.tsv", "\t")] {
        let (traces, _) = read(name, AWKWARD_SYMBOLS.join(separator), "");
        assert_eq!(show(&traces), AWKWARD_SYMBOLS.join("|"));
    }
    assert_reads(
        "t",
        "\"a,b\", \"say \"\"hi\"\"\" ,5\" disk,\"x\ny\"",
        "",
        "a,b|say \"hi\"|5\" disk|x\ny",
    );
    assert_reads("t", "<b>,</b>\n", "", "<b>|</b>");
    assert_reads("t", "\"disk full\" ok \"a,b\"\n", "", "disk full|ok|a,b");
}

#[test]
fn a_slash_is_text_unless_the_lines_are_pairs() {
    assert_reads("t", "in,GET /a,GET /b\n", "", "in|GET /a|GET /b");
    assert_reads(
        "t",
        "home,GET /a,ok,GET /b,ok\n",
        "--kind mdp",
        "home<GET /a>ok<GET /b>ok",
    );
    assert_reads("t", "/a,GET /b,/b\n", "--kind mdp", "/a<GET /b>/b");
    assert_reads(
        "t",
        "a,i/b,j/c\n",
        "--kind mdp --trace-format lines",
        "a<i/b>j/c",
    );
    assert_fails("t", "a,i/b\na,i/b/c\n", "--kind mdp", &["t:2:", "i/b/c"]);
}

#[test]
fn accents_are_one_symbol_however_they_are_composed() {
    assert_eq!(
        read("t", "caf\u{e9},cafe\u{301}\n", "")
            .0
            .output_names
            .len(),
        1
    );
    let (traces, reading) = read("t", "Pay,pay\n", "");
    assert_eq!(traces.output_names.len(), 2);
    assert_notes(&reading, r#""Pay" and "pay" differ only"#);
}

#[test]
fn faults_name_their_line() {
    assert_fails(
        "t",
        "a,i,b\n\na,i\n",
        "--kind mdp",
        &["t:3:", "ends on an input"],
    );
    assert_fails(
        "t",
        "i,a\ni\n",
        "--trace-format mealy",
        &["t:2:", "ends on an input"],
    );
    assert_fails(
        "t",
        "a,1,b\na,1\n",
        "--kind ctmc",
        &["t:2:", "ends on a delay"],
    );
    for delay in ["-1", "soon", "inf", "NaN"] {
        assert_fails(
            "t",
            format!("a,1,b\r\na,{delay},b\r\n"),
            "--kind ctmc",
            &["t:2:", delay],
        );
    }
    assert_fails("t", "a,b\na,,b\n", "", &["t:2:", "field 2 is empty"]);
    assert_fails("t", "a,b\na,\"b\nc\n", "", &["t:2:", "never closed"]);
    assert_fails("t", "a,b\n\"a\"b,c\n", "", &["t:2:", "closing quote"]);
    assert_fails("t", "a,b\na\rb\n", "", &["t:2:", "carriage return"]);
    assert_fails("t", b"a,b\ngr\xF6n,gr\xFCn\n", "", &["t:2:", "not UTF-8"]);
    assert_fails("t", b"a\0,\0b\0\n\0", "", &["UTF-16"]);
    assert_fails(
        "t",
        "3 2\n1 1 a\n1 2 a\n1 1 b\n",
        "",
        &["t:3:", "length of 2"],
    );
    assert_fails(
        "t",
        "9 2\n1 1 a\n1 2 a b\n1 3 b b b\n",
        "",
        &["announces 9", "truncated"],
    );
    assert_fails("die.pm", "dtmc\n", "", &["die.pm", "a model"]);
    for empty in ["", "\n \n", "\u{FEFF}", ",,\n", "# nothing\n"] {
        assert_fails("empty.txt", empty, "", &["empty.txt", "no traces"]);
    }
}

#[test]
fn numbered_symbols_are_not_taken_for_abbadingo() {
    let (traces, reading) = read("t", "1 2\n".repeat(50), "");
    assert_eq!((traces.len(), reading.files[0].format), (50, Format::Lines));
}

#[test]
fn a_separator_may_first_show_far_down() {
    let (traces, _) = read("t", "a\n".repeat(100_000) + "a b\n", "");
    assert_eq!(traces.get(100_000).outputs.len(), 2);
    let spaced = |lines| "disk full\n".repeat(lines) + "disk full,err\n";
    assert_fails(
        "t",
        spaced(100_000),
        "",
        &["t:100001:", "--separator comma"],
    );
    assert_fails("t", spaced(100), "", &["--separator comma"]);
    assert_eq!(
        read("t", spaced(100), "--separator ,").0.output_names.len(),
        2
    );
}

#[test]
fn one_line_may_have_millions_of_symbols() {
    for separator in [",", " "] {
        let (traces, _) = read("t", ["a", "a", "b"].repeat(700_000).join(separator), "");
        assert_eq!((traces.len(), traces.symbol_count()), (1, 2_100_000));
    }
    let (traces, _) = read("t", format!("1 1\n1 50000{}\n", " a".repeat(50_000)), "");
    assert_eq!((traces.len(), traces.symbol_count()), (1, 50_000));
}

#[test]
fn lines_of_another_kind_are_pointed_out() {
    assert_notes(&read("t", "a,go,b,go,a\n".repeat(9), "").1, "--kind mdp");
    assert_notes(&read("t", "a,go/b,go/a\n".repeat(9), "").1, "--kind mdp");
    assert_notes(&read("t", "a,1,b,2,a\n".repeat(9), "").1, "--kind ctmc");
    assert!(
        read("t", "a,go,b,go,a\n".repeat(9), "--kind dtmc")
            .1
            .notes
            .is_empty()
    );
    assert!(read("t", "a,b,b,a,c\n".repeat(9), "").1.notes.is_empty());
    let measured = (1..30).map(|at| format!("a,0.{at:02}7,b\n")).join("");
    assert_eq!(read("t", &measured, "").0.kind(), ModelKind::Ctmc);
    assert_eq!(
        read("t", &measured, "--kind dtmc").0.kind(),
        ModelKind::Dtmc
    );
}

/// Walks from 2 to 0 or 6. `step` gives what stands before the next place, and that place.
fn walks(mut step: impl FnMut(i32, &mut Xoshiro256PlusPlus) -> (String, i32)) -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut line = |_| {
        let (mut line, mut at) = ("s2".to_owned(), 2);
        while (1..6).contains(&at) {
            let input;
            (input, at) = step(at, &mut random);
            line += &format!(",{input}s{at}");
        }
        line
    };
    (0..60).map(&mut line).join("\n")
}

#[test]
fn lines_of_another_kind_are_refused_and_chains_that_alternate_are_not() {
    let steered = |mark: &'static str| {
        walks(move |at, random| {
            let (input, way) = [("left", -1), ("right", 1)][random.random_range(0..2)];
            let slips = random.random_bool(0.2);
            (
                format!("{input}{mark}"),
                at + if slips { -way } else { way },
            )
        })
    };
    let timed = walks(|at, random| {
        let delay = random.random_range(1..90);
        (format!("{delay},"), at + [-1, 1][random.random_range(0..2)])
    });
    for (text, kind) in [
        (steered(","), "mdp"),
        (steered("/"), "mdp"),
        (timed, "ctmc"),
    ] {
        let option = format!("--kind {kind}");
        assert_fails("t", &text, "", &[&option, "--kind dtmc"]);
        assert_eq!(read("t", &text, &option).0.kind().to_string(), kind);
        assert_eq!(read("t", &text, "--kind dtmc").0.kind(), ModelKind::Dtmc);
    }
    for chain in [
        walks(|at, random| (String::new(), at + [-1, 1][random.random_range(0..2)])),
        "open,review,fix,review,close\nopen,review,close\n".repeat(30),
        "s,a,m,c,x\ns,b,n,c,y\n".repeat(30),
        "home,GET /a,GET /b\nhome,POST /a\n".repeat(30),
    ] {
        assert_eq!(read("t", &chain, "").0.kind(), ModelKind::Dtmc);
    }
}

#[test]
fn a_column_of_symbols_is_one_trace_or_many_as_the_user_says() {
    let column = format!("boot\n{}", "a\nb\n".repeat(6));
    assert_fails("t", &column, "", &["--activity 1 --case none"]);
    let one = column.trim().replace('\n', "|");
    assert_reads("t", &column, "--activity 1 --case none", &one);
    assert_reads(
        "t",
        format!("event\n{column}"),
        "--activity 1 --case none",
        &one,
    );
    assert_eq!(read("t", &column, "--trace-format lines").0.len(), 13);
}

#[test]
fn a_line_that_is_no_trace_stops_reading() {
    let body = "s,a,b\ns,b\ns,a,a,b\n".repeat(3);
    for (text, place, what) in [
        (format!("My traces\n{body}"), "t:1:", "title"),
        (format!("Run 5, today\nBy me\n\n{body}"), "t:1:", "title"),
        ("Report\ns,a\ns,b\n".into(), "t:1:", "title"),
        (format!("traces\n{body}"), "t:1:", "title"),
        (format!("first,second\n{body}"), "t:1:", "title"),
        (
            format!("b traces\n{}", body.replace(',', " ")),
            "t:1:",
            "title",
        ),
        (format!("Run 5\n{}", "5 22 5\n".repeat(9)), "t:1:", "title"),
        (format!("My traces\n{body}x,y\n{body}"), "t:1:", "title"),
        (format!("step1,step2,step3\n{body}"), "t:1:", "header"),
        (format!("0,1,2,3\n{body}"), "t:1:", "header"),
        (
            format!("Blocks of 5\n{}", "5 22 5\n".repeat(9)),
            "t:1:",
            "title",
        ),
        (format!("{body}Total: 9\n"), "t:10:", "footer"),
        (format!("{body}#s,a\n{body}"), "t:10:", "comment"),
    ] {
        assert_fails("t", &text, "", &[place, what, "--trace-format lines"]);
        let lines = text.lines().filter(|line| !line.is_empty()).count();
        assert_eq!(read("t", &text, "--trace-format lines").0.len(), lines);
    }
    let titled = format!("My traces\n{body}");
    assert!(read_all(&[("a", titled.as_bytes()), ("b", titled.as_bytes())], "").is_err());
    for rare in [
        format!("x,a,b\n{body}"),
        format!("x,y\n{body}z,w\n{body}"),
        format!("{body}x,y\n"),
        format!("{body}Disk full\n"),
        format!("s,Disk full\n{body}"),
    ] {
        assert_eq!(read("t", &rare, "").0.len(), rare.lines().count());
    }
}

#[test]
fn other_files_do_not_pass_for_lines() {
    let rows = |row: fn(usize) -> String| (0..60).map(row).join("\n");
    for (text, cause) in [
        (rows(|at| format!("{},e{}", at / 3, at % 3)), "name cases"),
        (
            rows(|at| format!("blk_{at},s{}", ",a".repeat(at % 3))),
            "name cases",
        ),
        (rows(|at| format!("x,a,{}", 1_600_000_000 + at)), "times"),
        (rows(|at| format!("Jan 4 10:00:{at:02} host up")), "times"),
        (
            rows(|at| format!("t=2024-01-01T10:00:{at:02}Z event=a")),
            "times",
        ),
        ("wer;was\n1;a\n1;b\n2;a\n".into(), "--activity"),
        (
            rows(|at| format!("u{at}: s{}", " a".repeat(at % 3))),
            "name cases",
        ),
        (rows(|at| format!("{at}f,s,e{}", at % 3)), "name cases"),
        (
            rows(|at| format!("session={} e={}", at / 3, at % 3)),
            "name cases",
        ),
        ("['a', 'b']\n".into(), "brackets"),
        ("[1, 2]\n[3]\n".into(), "brackets"),
        ("<a,b>\n<a,c,d>\n".into(), "brackets"),
        ("a -> b -> c\na -> c\n".repeat(5), "\"->\" stands between"),
        ("a->b->c\na->c\n".repeat(5), "more than one symbol"),
        ("Blocks, by size\n5 22\n5 5\n5 22 5\n".into(), "--separator"),
        ("<!DOCTYPE html>\n".into(), "web page"),
    ] {
        assert_fails("t", text, "", &[cause]);
    }
}

#[test]
fn prism_paths_of_each_kind() {
    let timed = "action probability step time s up state_reward transition_reward\n\
                 - - 0 0.0 1 true 0.0 1.0\n[go] 200.0 1 0.5 2 true 0.0 1.0\nm 0.5 4 2.0 2 false 0.0 ?\n";
    assert_reads(
        "p",
        timed,
        "",
        "s=1&up=true(0.5)s=2&up=true(1.5)s=2&up=false",
    );
    let path = "action,step,time\n-,0,0\n[go],1,1\nm,2,1\n";
    assert_reads("p", path, "--kind mdp", "time=0<go>time=1<m>time=1");
    assert_reads(
        "p",
        path.repeat(2),
        "",
        &["time=0|time=1|time=1"; 2].join(" / "),
    );
    assert_reads(
        "p",
        "step time s\n0 0.0 1\n0 0.5 1\n9 1.0 2\n",
        "",
        "s=1|s=1|s=2",
    );
    assert_fails("p", "action step s t\n- 0 0\n", "", &["header"]);
    let changes = "action step s\n- 0 0\nm 3 1\n";
    assert_reads("p", changes, "", "s=0|s=0|s=0|s=1");
    assert_fails("p", changes, "--kind mdp", &["p:3:", "changes=false"]);
    assert_reads(
        "p",
        format!("PRISM\n=====\n\n{changes}\nGenerated path: 3 steps\n"),
        "",
        "s=0|s=0|s=0|s=1",
    );
    assert_fails("p", format!("{changes}m 4\n"), "", &["p:4:"]);
}

#[test]
fn several_files_make_one_sample() {
    let files: [(&str, &[u8]); 3] = [
        ("a.txt", b"a,b\n"),
        ("b.csv", b"case,activity\nx,b\n"),
        ("c.txt", b"\nb c\n"),
    ];
    let (traces, reading) = read_all(&files, "").unwrap();
    assert_eq!(show(&traces), "a|b / b|c / b");
    let origins = (0..3).map(|trace| reading.origin(trace));
    let origins = origins
        .map(|from| (&from.file[from.file.len() - 5..], from.line, from.case))
        .collect_vec();
    assert_eq!(
        origins,
        [
            ("a.txt", 1, None),
            ("c.txt", 2, None),
            ("b.csv", 2, Some("x".into()))
        ]
    );
}
