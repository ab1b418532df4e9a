//! Event tables, JSON Lines and XES.

use itertools::Itertools;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::trace::Ending;

use super::{as_saved, assert_fails, assert_notes, assert_reads, read, read_all, show};

const TABLE: &str = "case,activity,timestamp\n\
                     NA,pay,2020-03-14 10:00:00\n\
                     2,open,2020-03-13 09:00:00\n\
                     NA,open,2020-03-13 23:00:00\n\
                     NA,ship,2020-03-14 10:00:00\n\
                     2,drop,2020-04-01 09:00:00\n";
const CASES: &str = "open|pay|ship / open|drop";

fn each_row(change: impl Fn(Vec<&str>) -> String) -> String {
    TABLE
        .lines()
        .map(|row| change(row.split(',').collect()) + "\n")
        .collect()
}

#[test]
fn interleaved_cases_are_grouped_and_sorted_however_the_table_is_saved() {
    let rows = TABLE.split_once('\n').unwrap().1;
    let mut tables = [",", ";", "\t", "|", ", "]
        .map(|mark| TABLE.replace(',', mark))
        .to_vec();
    tables.extend([
        each_row(|row| format!("\"{}\"", row.join("\",\""))),
        each_row(|row| format!("\"{}\"", row.join("\", \""))),
        each_row(|row| row.iter().rev().join(",")),
        each_row(|row| format!(",{},,", row.join(","))),
        format!("Orders in March,,\n,,\n{TABLE},,\n"),
        format!("# Exported: 2020-05-01\n# Source: shop\n{TABLE}"),
        format!("{TABLE}# it's \"done, at last\n# a,b,c\n"),
        format!("case,activity,time\n----,--------,----\n{rows}"),
        each_row(|row| format!("| {} |", row.join(" | "))).replacen('\n', "\n|---|:--|---|\n", 1),
        each_row(|row| format!("{},\"So\" said {}", row.join(","), row[1])),
        format!("{}(5 rows)\n", TABLE.replace(',', " | ")),
        format!(
            "+---+\n{}+---+\n",
            each_row(|row| format!("| {} |", row.join(" | ")))
        ),
        format!("sep=,\n{TABLE}"),
        format!("{TABLE}\u{FEFF}case,activity,timestamp\n"),
        format!("{TABLE}\u{FEFF}\"case\",\"activity\",\"timestamp\"\n"),
        each_row(|row| format!("  {}   {} \"{}\"", row[0], row[1], row[2])),
        format!("case:concept:name,concept:name,time:timestamp\n{rows}"),
        format!("CASE ID ,ACTIVITY ,COMPLETE TIMESTAMP \n{rows}"),
        format!("session_id,eventType,created\n{rows}"),
    ]);
    for saved in tables.iter().flat_map(|table| as_saved(table)) {
        assert_reads("log.CSV", &saved, "", CASES);
        assert_reads("log", &saved, "", CASES);
    }
    assert_eq!(read("log.csv", TABLE, "").1.ends, Ending::Final);
}

#[test]
fn without_times_the_order_of_the_file_stands() {
    assert_reads("t.csv", "case,activity\n1,b\n2,c\n1,a\n", "", "b|a / c");
    assert_reads(
        "t.csv",
        "case,activity\n9,a\n10,b\n11,c\n9,d\n12,e\n11,f\n",
        "",
        "a|d / b / c|f / e",
    );
    assert_reads("t.csv", TABLE, "--time none", "pay|open|ship / open|drop");
    assert_reads("t.csv", "case,activity,time\n1,b,\n1,a,\n", "", "b|a");
}

#[test]
fn columns_can_be_named_or_numbered() {
    let rows = TABLE.split_once('\n').unwrap().1;
    let unknown = format!("Vorgang,Schritt,Wann\n{rows}");
    assert_reads(
        "t.csv",
        &unknown,
        "--case vorgang --activity Schritt",
        CASES,
    );
    assert_reads("t.csv", &unknown, "--case 1 --activity 2", CASES);
    assert_reads("t.csv", rows, "--case 1 --activity 2 --time 3", CASES);
    assert_reads("t.csv", "1,2\n1,3\n", "--case 1 --activity 2", "2|3");
    assert_reads(
        "t.csv",
        "case,activity,version\n1,a,2.1.3\n1,b,1.1.3\n",
        "",
        "a|b",
    );
    assert_reads("t.csv", "time,event\n2,b\n1,a\n", "", "a|b");
    assert_reads("t.csv", TABLE, "--case none", "open|open|pay|ship|drop");
    assert_fails("t.txt", &unknown, "", &["Schritt", "--activity"]);
    assert_fails("t.txt", rows, "", &["no header", "--case 1"]);
    assert_fails(
        "t.csv",
        "wer,was\n1,a\n1,b\n2,a\n",
        "",
        &["--activity", "--trace-format lines"],
    );
    assert_fails("t.csv", "activity,wer\na,1\nb,1\n", "", &["--case"]);
    assert_fails(
        "t.csv",
        "order_id,session,activity\n1,1,a\n",
        "",
        &["both", "--case"],
    );
    assert_fails(
        "t.csv",
        TABLE,
        "--activity step",
        &["no column \"step\"", "\"timestamp\""],
    );
    assert_fails("t.csv", "case,activity\n1,a\n", "--kind ctmc", &["--time"]);
    assert_fails("t.csv", TABLE, "--kind mdp", &["--input"]);
}

#[test]
fn a_csv_file_may_hold_lines() {
    for text in [
        "a,x\nb,y\n",
        "s,a\ns,a,err\n",
        "run,task\nrun,task\nrun,wait\n",
        "user,action,done\nuser,done\n",
    ] {
        assert_reads(
            "t.csv",
            text,
            "",
            &text.trim().replace(',', "|").replace('\n', " / "),
        );
    }
}

#[test]
fn faulty_rows_name_their_line() {
    for end in ["\n", "\r\n", "\r"] {
        for (row, fault) in [
            (",a,1", "no case"),
            ("1,,1", "no activity"),
            ("Total", "no activity"),
            ("1,a,", "no time"),
            ("1,a,n/a", "n/a"),
            ("1,a,2020-01-01", "plain number"),
            ("1,a,b,1", "4 fields"),
            ("1,\"5 inch,1\n2,\"6 inch,2", "closing quote"),
            ("1,a,\"1\n2,a,2", "never closed"),
            ("1,\"cut of", "never closed"),
            ("1, \"a, b\",", "after a space"),
        ] {
            let table = format!("title\ncase,activity,time\n1,\"a\nb\",0\n\n{row}\n");
            assert_fails("t.csv", table.replace('\n', end), "", &["t.csv:6:", fault]);
        }
    }
    assert_fails(
        "t.csv",
        b"case,activity\n1,gr\xF6n\n",
        "",
        &["t.csv:2:", "UTF-8"],
    );
    assert_fails("t.csv", "case,activity\n", "", &["t.csv", "no traces"]);
}

#[test]
fn a_large_table_is_grouped_as_a_map_would_group_it() {
    // Names of every length, which differ in one place only.
    let name = |number: usize| {
        let mut letters = vec!['x'; number % 40 + 1];
        letters[number / 40 % (number % 40 + 1)] = 'y';
        String::from_iter(letters)
    };
    let rows = (0..40_000)
        .map(|row| (name(row * 7 % 1_600), name(row % 1_599), row * 31 % 1_000))
        .collect_vec();
    let mut cases = indexmap::IndexMap::<_, Vec<_>>::new();
    for (case, activity, time) in &rows {
        cases.entry(case).or_default().push((time, activity));
    }
    let trace = |events: &Vec<(&usize, &String)>| {
        events
            .iter()
            .sorted_by_key(|event| event.0)
            .map(|event| event.1)
            .join("|")
    };
    let lines = rows
        .iter()
        .map(|(case, activity, time)| format!("{case},{activity},{time}\n"));
    let table = format!("case,activity,timestamp\n{}", lines.collect::<String>());
    assert!(show(&read("t.csv", &table, "").0) == cases.values().map(trace).join(" / "));
    assert_fails("t.csv", table + "1,,1\n1,a,1,1\n", "", &["t.csv:40002:"]);
}

#[test]
fn any_quoted_text_is_read_and_its_lines_are_counted() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for style in [csv::QuoteStyle::Necessary, csv::QuoteStyle::Always] {
        let pieces = [
            "a",
            "b",
            "a",
            "long text",
            "é",
            ",",
            "\"",
            "\n",
            "\r\n",
            " ",
        ];
        let mut text = || {
            let size = random.random_range(0..4);
            let inner = (0..size)
                .map(|_| pieces.choose(&mut random).unwrap())
                .join("");
            format!("x{inner}y")
        };
        let rows = (0..9_000)
            .map(|_| ["1".to_owned(), text(), text()])
            .collect_vec();
        let mut writer = csv::WriterBuilder::new()
            .quote_style(style)
            .from_writer(b"case,note,activity\n".to_vec());
        rows.iter()
            .for_each(|row| writer.write_record(row).unwrap());
        let table = writer.into_inner().unwrap();
        assert!(show(&read("t.csv", &table, "").0) == rows.iter().map(|row| &row[2]).join("|"));
        let last = format!("t.csv:{}:", table.split(|&byte| byte == b'\n').count());
        assert_fails("t.csv", [&table[..], b"1,,"].concat(), "", &[&last]);
    }
}

#[test]
fn columns_with_vague_names_are_known_by_their_values() {
    for table in [
        "case,step,activity\n1,2,b\n1,1,a\n",
        "case,activity,created_at\n1,b,1600000002\n1,a,1600000001\n",
        "case,activity,date,time\n1,b,2020-01-02,0900\n1,a,2020-01-01,1700\n",
        "case,activity,status\n1,a,start\n1,a,complete\n1,b,start\n1,b,complete\n",
        "case,activity,status,step\n1,a,start,z\n1,b,failed,y\n",
    ] {
        assert_reads("t.csv", table, "", "a|b");
    }
    assert_reads(
        "t.csv",
        "case,action,state\n1,,a\n1,go,b\n",
        "--kind mdp",
        "a<go>b",
    );
}

#[test]
fn damaged_and_misleading_columns_are_refused() {
    let numbered = "id,order,event\n1,7,a\n2,7,b\n3,8,a\n4,8,b\n5,8,c\n";
    assert_fails("t.csv", numbered, "", &["single event", "--case"]);
    assert_reads("t.csv", numbered, "--case order", "a|b / a|b|c");
    assert_fails(
        "t.csv",
        "case,activity\n1.23457E+15,a\n",
        "",
        &["t.csv:2:", "lost digits"],
    );
    let summed = "case,activity\n1,a\n1,b\nTotal,2\n";
    assert_fails("t.csv", summed, "", &["t.csv:4:", "sum up", "--case"]);
    assert_reads("t.csv", summed, "--case case", "a|b / 2");
    assert_fails("t.csv", dated("10:01.5", "10:02.5"), "", &["10:01.5"]);
    assert_fails(
        "t.csv",
        "case,activity\n1,a\nactivity,case\nb,2\n",
        "",
        &["t.csv:3:", "second header"],
    );
}

/// A log in which each case opens, tries a few times and closes, with `time(case, step)` on each row.
fn timed_rows(mut time: impl FnMut(usize, usize) -> String) -> Vec<String> {
    let activities = |case| {
        ["open"]
            .into_iter()
            .chain(["try", "wait"].repeat(case % 3 + 1))
            .chain(["close"])
    };
    let events = (0..20).flat_map(|case| activities(case).enumerate().map(move |at| (case, at)));
    events
        .map(|(case, (step, activity))| format!("{case},{activity},{}\n", time(case, step)))
        .collect()
}

#[test]
fn durations_are_told_from_times_that_are_out_of_order() {
    let table = |name: &str, rows: &[String]| format!("case,activity,{name}\n{}", rows.concat());
    let cases = |text: String, typed| {
        let shown = show(&read("t.csv", text, typed).0);
        shown.split(" / ").sorted().join(" / ")
    };
    let expected = cases(table("time", &timed_rows(|_, step| step.to_string())), "");
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for durations in [
        timed_rows(|_, _| random.random_range(0.0..9.0).to_string()),
        timed_rows(|_, _| random.random_range(100..120).to_string()),
        timed_rows(|_, _| format!("00:00:{}", random.random_range(10..60))),
        timed_rows(|_, step| [0, 50, 3][step % 3].to_string()),
    ] {
        for name in ["time", "Time (ms)"] {
            let parts = ["t.csv:2:", "durations", name, "--time none"];
            assert_fails("t.csv", table(name, &durations), "", &parts);
        }
        assert_eq!(cases(table("time", &durations), "--time none"), expected);
        assert_ne!(cases(table("time", &durations), "--time time"), expected);
    }
    let small = "case,activity,time\n1,a,5\n1,b,90\n1,c,2\n2,a,7\n2,b,80\n2,c,3\n";
    assert_fails("t.csv", small, "", &["durations"]);
    for (per_case, per_step) in [(0, 1), (1, 7), (100, 2)] {
        let mut rows = timed_rows(|case, step| (case * per_case + step * per_step).to_string());
        rows.reverse();
        assert_eq!(cases(table("time", &rows), ""), expected);
        for _ in 0..10 {
            rows.shuffle(&mut random);
            assert_eq!(cases(table("time", &rows), ""), expected);
        }
    }
    let mut by_activity = timed_rows(|case, step| (case * 100 + step).to_string());
    by_activity.sort_by_key(|row| row.split(',').nth(1).map(str::to_owned));
    assert_eq!(cases(table("time", &by_activity), ""), expected);
}

#[test]
fn a_time_of_day_that_lost_its_zeros_is_refused() {
    for times in [["930", "1700"], ["1700", "15"]] {
        let rows = times.map(|time| format!("1,a,2020-01-01,{time}\n"));
        let table = format!("case,activity,date,time\n{}", rows.concat());
        assert_fails("t.csv", table, "", &["not a time of day"]);
    }
}

fn dated(first: &str, second: &str) -> String {
    format!("case;activity;time\n1;a;{first}\n1;b;{second}\n")
}

#[test]
fn dates_are_ambiguous_only_if_the_order_matters() {
    let crossed = dated("03/04/2020", "04/03/2020");
    assert_fails(
        "t.csv",
        &crossed,
        "",
        &["t.csv:2:", "03/04/2020", "ambiguous", "--date-order dmy"],
    );
    assert_reads("t.csv", &crossed, "--date-order dmy", "b|a");
    assert_reads("t.csv", &crossed, "--date-order mdy", "a|b");
    assert_reads("t.csv", crossed.replace('/', "."), "", "b|a");
    assert_reads("t.csv", format!("{crossed}2;c;13/04/2020\n"), "", "b|a / c");
    assert_reads("t.csv", format!("{crossed}2;c;04/13/2020\n"), "", "a|b / c");
    let parallel = dated("03/05/2020", "03/04/2020");
    assert_reads("t.csv", &parallel, "", "b|a");
    assert_fails("t.csv", &parallel, "--kind ctmc", &["--date-order"]);
    assert_reads(
        "t.csv",
        dated("03/04/2020 10:00", "03/04/2020 10:01"),
        "--kind ctmc",
        "a(60)b",
    );
    assert_fails(
        "t.csv",
        dated("13/04/2020", "04/13/2020"),
        "",
        &["t.csv:3:", "order dmy"],
    );
    assert_fails(
        "t.csv",
        dated("17/06/09", "16/06/10"),
        "",
        &["--date-order ymd"],
    );
}

#[test]
fn stamps_give_delays() {
    for (first, second, typed, delay) in [
        (
            "2020-03-04T10:00:00+01:00",
            "2020-03-04T09:00:01.5Z",
            "",
            "1.5",
        ),
        ("2020-02-28", "2020-03-01", "--time-unit days", "2"),
        ("20200228", "20200301", "--time-unit h", "48"),
        ("9:59:00", "10:00:00", "--time-unit minutes", "1"),
        ("1700000000", "1700000002.25", "", "2.25"),
        ("1700000000000", "1700000002250", "", "2.25"),
        (
            "1700000000000000001",
            "1700000000000000002",
            "",
            "0.000000001",
        ),
        ("-0,5", "1e1", "", "10.5"),
    ] {
        assert_reads(
            "t.csv",
            dated(first, second),
            &format!("--kind ctmc {typed}"),
            &format!("a({delay})b"),
        );
    }
    let split = "case,activity,date,time\n1,b,2020-01-02,00:00:01\n1,a,2020-01-01,23:59:59\n";
    assert_reads("t.csv", split, "--kind ctmc", "a(2)b");
    assert_fails("t.csv", dated("23:59:59", "00:00:01"), "", &["midnight"]);
}

#[test]
fn tied_stamps_share_the_shortest_delay() {
    let table = "case,activity,time\n1,a,0\n1,b,0\n1,c,0\n1,d,10\n1,e,13\n1,f,13\n";
    let (traces, reading) = read("t.csv", table, "--kind ctmc");
    assert_eq!(show(&traces), "a(1)b(1)c(8)d(3)e(1.5)f");
    assert_notes(&reading, "3 events");
    assert_reads("t.csv", dated("7", "7"), "--kind ctmc", "a(0.5)b");
}

#[test]
fn a_column_of_inputs_makes_an_mdp() {
    let table = |inputs: [&str; 3]| {
        format!(
            "case,cmd,output\n1,{},a\n1,{},b\n1,{},c\n",
            inputs[0], inputs[1], inputs[2]
        )
    };
    assert_reads("t.csv", table(["", "x", "y"]), "--input cmd", "a<x>b<y>c");
    assert_reads("t.csv", table(["-", "x", "y"]), "--input cmd", "a<x>b<y>c");
    assert_reads("t.csv", table(["x", "y", ""]), "--input cmd", "a<x>b<y>c");
    assert_reads(
        "t.csv",
        table(["x", "x", "y"]),
        "--input cmd",
        "start<x>a<x>b<y>c",
    );
    assert_reads(
        "t.csv",
        table(["", "x", "y"]).replace("cmd", "input"),
        "",
        "a<x>b<y>c",
    );
    assert_reads(
        "t.csv",
        table(["x", "", "y"]).replace("cmd", "input"),
        "",
        "a|b|c",
    );
    assert_fails(
        "t.csv",
        table(["", "", "y"]),
        "--input cmd",
        &["t.csv:2:", "no input"],
    );
}

#[test]
fn each_run_of_an_activity_counts_once() {
    let rows = [
        "a,schedule",
        "a,start",
        "b,START",
        "b,COMPLETE",
        "a,complete",
        "a,start",
        "a,ate_abort",
        "c,",
    ];
    let table = format!(
        "case,activity,lifecycle:transition\n1,{}\n",
        rows.join("\n1,")
    );
    assert_reads("t.csv", &table, "", "b|a|a|a+ate_abort|c");
    assert_notes(&read("t.csv", &table, "").1, "left out 3 events");
    assert_reads("t.csv", &table, "--lifecycle complete", "b|a|c");
    assert_reads("t.csv", &table, "--lifecycle start", "a|b|a");
    assert_reads("t.csv", &table, "--lifecycle ignore", "a|a|b|b|a|a|a|c");
    let all = "a+schedule|a+start|b+start|b+complete|a+complete|a+start|a+ate_abort|c";
    assert_reads("t.csv", &table, "--lifecycle all", all);
}

#[test]
fn a_case_goes_on_in_another_file_only_if_its_times_do() {
    let (early, late) = (dated("1", "2"), dated("3", "4"));
    let both = |second: &str, typed| {
        read_all(
            &[("1.csv", early.as_bytes()), ("2.csv", second.as_bytes())],
            typed,
        )
        .map(|read| show(&read.0))
    };
    assert_eq!(both(&late, "").unwrap(), "a|b|a|b");
    assert_eq!(both(&late, "--shared-cases apart").unwrap(), "a|b / a|b");
    assert_eq!(both(&early, "--shared-cases join").unwrap(), "a|a|b|b");
    assert!(
        both(&early, "")
            .unwrap_err()
            .to_string()
            .contains("--shared-cases")
    );
}

#[test]
fn json_lines() {
    let text = r#"{"case": 1, "activity": "b", "ts": 2.5, "more": [{"activity": "x"}]}
{"ts": 1, "activity": "\u00e9", "case": "1", "http": {"status": 404}}
{"case": 2, "activity": "c", "ts": 0, "http": {"status": null}}
"#;
    for saved in as_saved(text) {
        assert_reads("log", saved, "", "é|b / c");
    }
    assert_reads(
        "t.jsonl",
        text.lines().nth(1).unwrap(),
        "--activity http.status",
        "404",
    );
    assert_fails(
        "t.jsonl",
        format!("{text}{{\"case\": 1,}}"),
        "",
        &["t.jsonl:4:", "invalid JSON"],
    );
    assert_fails(
        "t.jsonl",
        format!("{text}{{\"case\": 1}}"),
        "",
        &["t.jsonl:4:", "no activity"],
    );
    let objects = || {
        text.lines()
            .map(|line| line.parse::<serde_json::Value>().unwrap())
    };
    let array: serde_json::Value = objects().collect();
    let indented = objects().map(|object| format!("{object:#}\n")).join("");
    for text in [format!("{array}\n"), format!("{array:#}\n"), indented] {
        for saved in as_saved(&text) {
            assert_reads("log", saved, "", "é|b / c");
        }
    }
    let long = text.replacen('{', &format!("{{\"body\": \"{}\", ", "x".repeat(99_000)), 1);
    assert_reads("t.jsonl", long, "", "é|b / c");
    let open = "[\n{\"case\": 1,\n\"activity\": \"a\"},\n";
    assert_fails("t", open, "", &["truncated"]);
    assert_fails(
        "t",
        format!("{open}{{\"case\": 1}}]"),
        "",
        &["t:4:", "no activity"],
    );
    assert_fails(
        "t",
        format!("{open}{{\"case\"]"),
        "",
        &["t:4:", "invalid JSON"],
    );
    assert_fails("t", format!("{{\"events\": {array}}}"), "", &["jq"]);
    assert_fails(
        "t",
        r#"{"case": 123456789012345678901234, "activity": "a"}"#,
        "",
        &["digits"],
    );
}

const XES: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1.0">
  <global scope="event"><string key="concept:name" value="__INVALID__"/></global>
  <trace>
    <event>
      <string key="concept:name" value="b &amp; c"><string key="concept:name" value="inner"/></string>
      <date key="time:timestamp" value="2020-03-04T10:00:02.000+00:00"/>
      <string key="org:resource" value="Ann"/>
    </event>
    <event>
      <date value="2020-03-04T11:00:00.000+01:00" key="time:timestamp"/>
      <string key="concept:name" value="a"/><string key="org:resource" value="Bo"/>
    </event>
    <string key="concept:name" value="first"/>
  </trace>
  <trace><string key="concept:name" value="first"/></trace>
</log>
"#;

#[test]
fn xes() {
    for saved in as_saved(XES) {
        assert_reads("log", saved, "", "a|b & c / empty");
    }
    assert_reads(
        "t.xes",
        XES,
        "--kind ctmc --activity org:resource",
        "Bo(2)Ann / empty",
    );
    let (_, reading) = read("t.xes", XES, "");
    assert_eq!(
        (reading.origin(0).line, reading.origin(0).case),
        (4, Some("first".into()))
    );
    assert_fails("t.xes", XES.replace("</log>", ""), "", &["truncated"]);
    assert_fails(
        "t.xes",
        XES.replace("</trace>", "</event>"),
        "",
        &["t.xes:15:", "invalid XML"],
    );
    assert_fails("t.xes", XES, "--activity task", &["t.xes:5:", "task"]);
    assert_fails("t.xes", XES, "--time when", &["when"]);
    let latin = b"<log><trace><string key='concept:name' value='gr\xF6n'/></trace></log>";
    assert_fails("t.xes", latin, "", &["t.xes:1:", "UTF-8"]);
    assert_fails("t.xml", "<svg></svg>", "", &["`log`"]);
}

#[test]
fn the_shared_logs() {
    let Some(shared) = crate::support::shared() else {
        return;
    };
    for (name, traces, symbol, share) in [
        ("sepsis.csv", 1_050, "Return ER", 0.280),
        ("hdfs_train.txt", 4_855, "21", 0.819),
    ] {
        let (read, reading) = read(
            name,
            std::fs::read(shared.join("logs").join(name)).unwrap(),
            "",
        );
        assert_eq!((read.len(), reading.ends), (traces, Ending::Final));
        let symbol = read.output_names.find(symbol).unwrap();
        let with_symbol = read
            .iter()
            .filter(|trace| trace.outputs.contains(&symbol))
            .count();
        assert!((with_symbol as f64 / traces as f64 - share).abs() < 1e-3);
    }
}
