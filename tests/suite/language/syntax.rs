//! Precedence, spellings, values of expressions, and what errors say.

use tracemark::semantics::Constants;
use tracemark::syntax::{BinaryOp, Expr, ExprKind, Value};

use super::{assert_fails, expression, program, properties, value};

/// Each text, and how it prints.
pub(super) const PROPERTIES: [(&str, &str); 21] = [
    ("P=?[F<=floor X b]", "P=? [ F<=(floor) (X b) ]"),
    ("P=?[F a&b]", "P=? [ F a & b ]"),
    ("P=?[F a U G b|c]", "P=? [ (F a) U (G b | c) ]"),
    ("P min =?[!a=1 U X X b]", "Pmin=? [ !(a=1) U (X (X b)) ]"),
    (r#"P>=1-p[F<=T "a"]"#, r#"P>=(1-p) [ F<=T "a" ]"#),
    ("P=?[a U<=T (x)&(y)]", "P=? [ a U<=T x & y ]"),
    ("P=?[F<=floor(T)*2 x>1]", "P=? [ F<=(floor(T)*2) x>1 ]"),
    ("P=?[G>3 (-x<1)]", "P=? [ G>3 (-x<1) ]"),
    ("P=?[F=T a]", "P=? [ F[T,T] a ]"),
    ("P=?[a R[1,2.5] b]", "P=? [ a R[1,2.5] b ]"),
    (r#"R{"a"}min=?[C<=T]"#, r#"R{"a"}min=? [ C<=T ]"#),
    (
        "Rmax{2}=?[I=3]+R=?[S]/R=?[C]",
        "R{2}max=? [ I=3 ]+R=? [ S ]/R=? [ C ]",
    ),
    ("R=?[S>0.5[a] U b]", "R=? [ S>0.5 [ a ] U b ]"),
    ("P=?[F a {b}]", "filter(state, P=? [ F a ], b)"),
    ("P=?[F a {b}{max}{min}]", "filter(range, P=? [ F a ], b)"),
    ("P>0[F a {b}]", "filter(forall, P>0 [ F a ], b)"),
    ("filter(+,func(max,x,1))", "filter(sum, max(x, 1))"),
    (
        r#""n":E[F A[G "init"]];;"#,
        r#""n": E [ F A [ G "init" ] ]"#,
    ),
    (
        r#"P=?[F "Return \"ER\" \ é"]"#,
        r#"P=? [ F "Return \"ER\" \\ é" ]"#,
    ),
    ("x< -1 => y => z", "x<(-1) => (y => z)"),
    (
        "multi(Pmax=?[F a], P>0[F b])",
        "multi(Pmax=?[F a], P>0[F b])",
    ),
];

#[test]
fn properties_print_in_a_standard_form() {
    for (text, printed) in PROPERTIES {
        let file = properties(text).unwrap();
        assert_eq!(file.to_string(), format!("{printed};\n"));
        assert_eq!(properties(printed).unwrap(), file);
    }
}

#[test]
fn semicolons_between_properties_are_optional() {
    let text = "P=? [ F a ]\nR=? [ C ]\n\"b\": S=? [ a ]\n<<1>> Pmax=? [ F a ]\nx\n\"b\"";
    assert_eq!(properties(text).unwrap().properties.len(), 6);
}

#[test]
fn expressions_have_the_values_that_prism_gives() {
    use Value::{Bool, Double, Int};
    for (text, expected) in [
        ("1+2*3-4", Int(3)),
        ("7/2", Double(3.5)),
        ("4/2", Double(2.0)),
        ("8/4/2", Double(1.0)),
        ("-2^2", Int(4)),
        ("2^3^2", Int(512)),
        ("pow(2, 0.5)^2 > 1.99", Bool(true)),
        ("pow(2.0, -1)", Double(0.5)),
        ("mod(-7, 3)", Int(2)),
        (
            "round(-1.5) + round(2.5) + round(0.49999999999999994)",
            Int(2),
        ),
        ("floor(-0.5) + ceil(0.1) + floor(3)", Int(3)),
        ("log(8, 2)", Double(3.0)),
        ("min(3, 1, 2) + max(1)", Int(2)),
        ("max(3, 1.5)", Double(3.0)),
        ("true ? 1 : 2.5", Double(1.0)),
        ("false ? 1 : false ? 2 : 3", Int(3)),
        ("true ? 1 : (false ? 2 : 3) + 10", Int(1)),
        ("(true ? 1 : (false ? 2 : 3)) + 10", Int(11)),
        ("false ? 1 : (true ? false : true) ? 2 : 3", Int(3)),
        ("false ? 1 : ((true ? 2 : 0.5))", Double(2.0)),
        ("((10 - 1) - (2 - 3)) * 2", Int(20)),
        ("!1=2 & 1<2 = true", Bool(true)),
        ("true | false & false", Bool(true)),
        ("false => false => false", Bool(true)),
        ("false <=> false | true", Bool(false)),
        ("false & mod(1, 0)=0", Bool(false)),
        ("1=1.0", Bool(true)),
        ("1/0", Double(f64::INFINITY)),
        (".5e1 + 1E-1", Double(5.1)),
        ("-9223372036854775808", Int(i64::MIN)),
    ] {
        assert_eq!(value(text).unwrap(), expected, "{text}");
    }
}

#[test]
fn bad_expressions_say_why() {
    for (text, expected) in [
        ("1 + true", "expected a number, but this has type bool"),
        ("true + 1", "expected a number, but this has type bool"),
        ("true < false", "expected a number"),
        ("1 & true", "expected a truth value"),
        ("true = 1", "expected a truth value"),
        ("1 <=> 1", "expected a truth value"),
        ("true ? 1 : false", "expected a number"),
        ("mod(4/2, 2)", "expected an integer"),
        ("mod(1, 0)", "division by zero"),
        ("floor(1/0)", "infinite, after a division by zero"),
        ("floor(1e30)", "overflows"),
        ("2^64", "overflows"),
        ("2^-1", "negative power"),
        ("log(2)", "takes two arguments"),
        ("sqrt(2)", "functions other than min"),
        ("99999999999999999999", "does not fit"),
    ] {
        assert_fails(value(text), expected);
    }
}

#[test]
fn syntax_errors_name_the_line_and_the_cause() {
    for (text, expected) in [
        (
            "dtmc\nconst int N = 3\nconst int M;",
            "model:2: expected `;` after this",
        ),
        (
            "module m\n x : [0..1];\n [] x=0 -> x'=1;",
            "model:3: expected `:`, found `'` (an update is",
        ),
        ("module m\n [] a && b -> true;", "write a single `&`"),
        ("const int F;", "`F` is a keyword"),
        ("label goal = true;", "a name in double quotes"),
        ("label “goal” = true;", "plain quotes"),
        (
            "module m\n [] true -> true;\n\n",
            "model:2: expected a variable, a command or `endmodule`",
        ),
        ("DTMC", "write `dtmc`"),
        ("pta", "timed automata"),
        ("mdp module m x : clock;", "timed automata"),
        ("pomdp", "POMDP"),
        ("smg", "stochastic games"),
        ("module m [] true -> [0.1,0.2] : true;", "interval models"),
        ("P=? [ F a ]", "looks like a property"),
    ] {
        assert_fails(program(text), expected);
    }
    for (text, expected) in [
        ("P=? [ F a & F b ]", "`F` needs parentheses"),
        ("P=? [ a U b U c ]", "`U` needs parentheses"),
        ("F a", "outside a path formula"),
        ("P=0.5 [ F a ]", "expected `=?`, or a threshold"),
        ("P=? [ F \"a ]", "not closed"),
        (
            "\nP=? [ F a",
            "properties:2: expected `]`, but the text ends here",
        ),
        ("dtmc", "looks like a model"),
    ] {
        assert_fails(properties(text), expected);
    }
}

#[test]
fn a_generated_chain_prints_in_the_order_in_which_it_applies() {
    let int = |value| Expr::from(Value::Int(value));
    let links = vec![
        (BinaryOp::Plus, int(2)),
        (BinaryOp::Power, int(2)),
        (BinaryOp::Power, int(3)),
        (BinaryOp::Minus, int(-1)),
    ];
    let chain = Expr::from(ExprKind::Chain(Box::new(int(1)), links));
    assert_eq!(value(&chain.to_string()).unwrap(), Value::Int(730));
    for number in [0.1 + 0.2, 1e-300, 5e-324, 1e21, -3.0, f64::INFINITY] {
        let literal = Expr::from(Value::Double(number));
        assert_eq!(expression(&literal.to_string()).unwrap(), literal);
    }
}

#[test]
fn sweeps_list_every_combination() {
    let sweep = |text: &str| Constants::sweep(&[text.to_owned()]);
    let listed = |text| {
        sweep(text)
            .unwrap()
            .iter()
            .map(|it| it.to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        listed("N=2:2:5, b=true,M=1:2"),
        [
            "N=2,b=true,M=1",
            "N=2,b=true,M=2",
            "N=4,b=true,M=1",
            "N=4,b=true,M=2"
        ]
    );
    assert_eq!(listed("p=0:0.1:0.3"), ["p=0.0", "p=0.1", "p=0.2", "p=0.3"]);
    assert_eq!(
        listed("p=1e-20:1e-20:3e-20"),
        ["p=1e-20", "p=2e-20", "p=3e-20"]
    );
    assert_eq!(listed("N=1:-1:0,p=1/4"), ["N=1,p=0.25", "N=0,p=0.25"]);
    assert_eq!(listed(""), [""]);
    assert_fails(sweep("N"), "no `=`");
    assert_fails(sweep("N=1,N=2"), "has a value already");
    assert_fails(sweep("N=3:1"), "no values");
    assert_fails(sweep("N=1:0:3"), "no values");
    assert_fails(sweep("N=1:1000,M=1:1000"), "limit of 100000");
    let declared = program("const N; const M = 1;").unwrap().constants;
    assert_fails(
        sweep("n=1").unwrap()[0].check_declared(&declared),
        "it can set N",
    );
}
