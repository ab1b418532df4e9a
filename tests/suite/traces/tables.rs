//! Event tables.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::trace::Ending;

use super::{as_saved, assert_fails, assert_notes, assert_reads, dated, read, read_all, show};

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

#[test]
fn the_first_fault_of_a_long_table_is_the_one_named() {
    for line in [4097, 4098, 9000] {
        let mut rows = vec!["1,open"; 9100];
        (rows[0], rows[line - 1], rows[line + 20]) = ("case,activity", ",open", "1,\"open");
        assert_fails(
            "t.csv",
            rows.join("\n"),
            "",
            &[&format!("t.csv:{line}:"), "no case"],
        );
    }
}

#[test]
fn quotes_as_people_type_them_lose_nothing() {
    for (rows, cases) in [
        ("1, \"a, b\"\n1, c, x\n2, \"a, z\"\n2, d", "a, b|c / a, z|d"),
        ("1,a\n# 15,\"17 inch\n1,b\n# and 19\"\n1,c", "a|b|c"),
        (
            "1,\"Save\" clicked\n1,Save clicked",
            "\"Save\" clicked|Save clicked",
        ),
        ("1, \"say \"\"hi\"\"\"\n1, \"'=x\"", "say \"hi\"|=x"),
    ] {
        assert_reads("t.csv", format!("case,activity,note\n{rows}\n"), "", cases);
    }
    let (timed, _) = read(
        "t.txt",
        "\"s, 0\", 0.5, \"a, b\", 0.25, c\n\"s, 0\", 1.5, \"a, b\"\n",
        "",
    );
    assert_eq!(timed.get(0).delays, [0.5, 0.25]);
}
