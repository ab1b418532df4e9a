//! The times and dates of event tables.

use itertools::Itertools;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{assert_fails, assert_notes, assert_reads, dated, read, show};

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
