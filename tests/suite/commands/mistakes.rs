//! Wrong input and wrong command lines: the message, and the exit status.

use crate::support::Folder;

#[test]
fn broken_input_is_located() {
    let model = "dtmc\nmodule m\n x : [0..1];\n [] true -> 0.9 : true;\nendmodule\n";
    let folder = Folder::with(&[
        ("sum.pm", model),
        ("bad.props", "\nP=? [ F ];"),
        ("empty.props", "// none\n"),
        ("t.txt", "a,i,b\na,i\n"),
        ("log.csv", "case,activity\n1,a\n"),
    ]);
    for (words, place) in [
        ("run sum.pm retry.props", "sum.pm:4"),
        ("simulate sum.pm", "sum.pm:4"),
        ("run retry.pm bad.props", "bad.props:2"),
        ("run retry.pm empty.props", "empty.props"),
        ("learn t.txt --kind mdp", "t.txt:2"),
        ("check missing.pm", "missing.pm"),
        ("check slot.nm", "--const r="),
        ("check slot.nm --const r=3,n=4", "`n`"),
        ("simulate retry.pm --observe atempt", "attempt"),
        ("simulate retry.pm -o retry.pm", "is an input"),
        ("check retry.pm -o retry.pm", "is an input"),
        ("run retry.pm retry.props --kind mdp", "kind is dtmc"),
        ("run retry.pm retry.props --symbols 100g", "too large"),
        ("run log.csv retry.props", "tracemark learn"),
        ("check retry.pm P=?[F~step=3]", "--property"),
        (
            "check retry.pm --property P=?[F<=k~step=3] --const k=1",
            "const int k;",
        ),
        ("pac slot.nm --const r=3", "no property"),
        ("pac retry.pm --mode failure", "no property"),
        (
            "run retry.pm retry.props --checker prism --checker-path no-such-prism",
            "no-such-prism",
        ),
    ] {
        let error = folder.error(words);
        assert!(error.contains(place), "{words}: {error}");
    }
}

#[test]
fn a_wrong_command_line_has_status_2() {
    let folder = Folder::with(&[]);
    for words in [
        "run retry.pm",
        "run retry.pm retry.props --symbols 0",
        "run retry.pm retry.props --stop 1.5",
        "run retry.pm retry.props --method tree --epsilon 0.1",
        "check slot.nm --const r",
        "simulate slot.nm --const r=1:3",
        "learn traces.txt -o model.xyz",
        "run retry.pm retry.props --out retry.pm/results",
        "check retry.pm --threads 100000",
        "check slot.nm --const r=1:2 -o slot.dot",
    ] {
        assert_eq!(
            folder.command(words).output().unwrap().status.code(),
            Some(2),
            "{words}"
        );
    }
}

#[test]
fn a_mistake_in_the_command_line_says_what_to_write() {
    let folder = Folder::with(&[]);
    for (words, advice) in [
        ("run retry.pm retry.props --ends cut", "learn, score"),
        ("run retry.pm retry.props --symbols 100,000", "100k"),
        ("run retry.pm retry.props -o results.csv", "--format csv"),
    ] {
        let error = folder.command(words).output().unwrap().stderr;
        assert!(
            String::from_utf8(error).unwrap().contains(advice),
            "{words}"
        );
    }
}
