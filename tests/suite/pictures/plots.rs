//! Plots of awkward numbers.

use itertools::Itertools;
use tracemark::report::{Axis, Plot, Series};

use super::{MARKUP, numbers, texts, written};

#[test]
fn plots_keep_awkward_numbers_on_the_sheet_and_count_those_left_out() {
    let awkward = [
        0.0,
        -1.0,
        1.0,
        1.0 + 1e-15,
        5e-324,
        1e-200,
        1e299,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let axes = [
        Axis::linear(MARKUP),
        Axis::log("log"),
        Axis::categories("names", ["a\0", MARKUP]),
    ];
    for ((axis, a), b) in axes
        .iter()
        .cartesian_product(awkward)
        .cartesian_product(awkward)
    {
        let mut plot = Plot::new(MARKUP, axis.clone(), axis.clone());
        plot.add(Series::line("empty", []))
            .add(Series::dashed(MARKUP, [(a, a), (b, b)]).spread([(a, b), (b, a)]));
        let svg = written(|out| plot.write_svg(out));
        for [x, y] in numbers(&svg, "cx=# cy=#")
            .into_iter()
            .chain(numbers(&svg, "x1=# y1=#"))
        {
            assert!((0..600).contains(&x) && (0..460).contains(&y), "{plot:?}");
        }
        let shown = texts(&svg, "text");
        assert!(shown.contains(&MARKUP.to_owned()) && !shown.contains(&"empty".to_owned()));
        let is_log = shown.contains(&"log".to_owned());
        let lost = [a, b]
            .iter()
            .filter(|v| {
                if is_log {
                    **v <= 0.0 || !v.is_finite()
                } else {
                    v.is_nan() || **v > 1e300
                }
            })
            .count();
        let remark = shown
            .iter()
            .find(|text| text.starts_with("Points not shown"));
        assert_eq!(
            remark.map_or(0, |text| text[text.len() - 1..].parse().unwrap()),
            lost,
            "{plot:?}"
        );
    }
}
