//! Model files as other tools write them.

use std::fs;

use tracemark::ids::ModelKind;

use super::{assert_value, open, read, through};
use crate::support::shared;

#[test]
fn dot_as_others_write_it() {
    let chain = "/* mine */ strict digraph \"a b\" {\r\n rankdir=LR; node [shape=circle]\r\n\
        \"q 0\" [shape=box, label=\"a \\\"b\\\"\"] q1 [label=go__on] // first\r\n\
        \"q 0\" -> q1 [label=2e-04]; \"q 0\" -> \"q 0\" [label=\"0.9998\"]\r\n\
        __start0 [label=\"\"]; __start0->\"q 0\" }";
    for name in ["m.dot", "M.GV", "model.txt"] {
        let model = read(&[(name, chain)]).unwrap();
        assert_value(
            &model,
            r#"P=? [ "a \"b\"" & (X ("go__on" & "on" & "deadlock")) ]"#,
            0.0002,
        );
    }
    let rounded = "digraph { 0 [label=a] 1 [label=b] 2 [label=c] __start0 -> 0
        0 -> 0 [label=\"x:0.33\"] 0 -> 1 [label=\"x:0.33\"] 0 -> 2 [label=\"x:0.33\"] 0 -> 2 [label=\"y:1.0\"] }";
    assert_value(
        &read(&[("m.dot", rounded)]).unwrap(),
        r#"Pmax=? [ F "b" ]"#,
        0.5,
    );

    for entry in shared()
        .iter()
        .flat_map(|shared| fs::read_dir(shared.join("accuracy/systems")).unwrap())
    {
        let model = open(&entry.unwrap().path());
        let back = through(&model, "m.dot");
        assert_eq!(
            (&back.transitions, &back.outputs, &back.inputs),
            (&model.transitions, &model.outputs, &model.inputs)
        );
    }
}

#[test]
fn explicit_files_as_prism_and_storm_write_them() {
    let prisms = [
        (
            "m.tra",
            "3 3 4\n0 0 1 0.25 go\n0 0 2 .75 go\n0 1 2 1\n1 0 0 1\n",
        ),
        (
            "m.lab",
            "0=\"init\" 1=\"deadlock\" 2=\"goal\"\n1: 0\n2: 2\n",
        ),
        ("m.sta", "(x,b)\n0:(-1,true)\n1:(5,false)\n2:(2,false)\n"),
        (
            "m.srew",
            "# Reward structure \"r\"\n# State rewards\n3 1\n1 10\n",
        ),
        ("m.trew", "3 3 1\n0 0 1 4\n"),
    ];
    let storms = [
        (
            "m.tra",
            "mdp\n0 0 1 0.25\n0 0 2 0.75\n0 1 2 1\n1 0 0 1\n2 0 2 1\n",
        ),
        ("m.lab", "#DECLARATION\ninit goal\n#END\n1 init\n2 goal\n"),
        ("m.srew", "1 10\n"),
        ("m.trew", "0 0 1 4\n"),
    ];
    let drn = "// By hand\n@type: MDP\n@parameters\n\n@placeholders\n$0 : 3/4\n@reward_models\nr \n@nr_states\n3\n\
        @model\nstate 0 [0]\n//[x=-1]\n\taction go [1]\n\t\t1 : 1/4\n\t\t2 : $0\n\taction 1 [0]\n\t\t2 : 1\n\
        state 1 [10] init \"(x = 5)\"\n\taction 0\n\t\t0 : 1\nstate 2 [0] goal\n\taction 0\n\t\t2 : 1\n";
    for files in [&prisms[..], &storms, &[("m.drn", drn)], &[("model", drn)]] {
        // v = 10 + 1 + v/4
        assert_value(&read(files).unwrap(), r#"Rmax=? [ F "goal" ]"#, 44.0 / 3.0);
    }
    assert_value(
        &read(&prisms).unwrap(),
        r#"filter(sum, x, b | "deadlock")"#,
        1.0,
    );
    assert_eq!(
        read(&[("m.tra", "2 2\n0 1 200\n1 0 0.5\n")]).unwrap().kind,
        ModelKind::Ctmc
    );
}

#[test]
fn rewards_in_drn_keep_their_names_and_the_order_of_the_program() {
    let drn = |tool: &str, names: &str| {
        let text = format!(
            "// Exported by {tool}\n@type: DTMC\n@reward_models\n{names}\n@nr_states\n1\n\
             @model\nstate 0 [1, 2, 3] init\naction 0\n0 : 1\n"
        );
        read(&[("m.drn", &text)]).unwrap()
    };
    for (names, value) in [
        (" q r ", 3.0),
        ("q  r", 3.0),
        ("q r ", 2.0),
        ("  r p q", 1.0),
    ] {
        for tool in ["storm", "prism"] {
            assert_value(&drn(tool, names), r#"R{"r"}=? [ C<=1 ]"#, value);
        }
    }
    assert_value(&drn("storm", "p q r"), "R=? [ C<=1 ]", 1.0);
    assert_value(&drn("prism", "p q r"), "R=? [ C<=1 ]", 3.0);
}
