//! Event logs in JSON Lines and XES.

use itertools::Itertools;

use super::{as_saved, assert_fails, assert_reads, read};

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
