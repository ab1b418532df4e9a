//! Draws a [`Plot`] with plotters.

use std::f64::consts::TAU;

use itertools::Itertools;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::scale::Scale;
use super::{Plot, Series, Stroke};
use crate::report::text::{shortened, width};

type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;
type Sheet<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Pixel = (i32, i32);

const WIDTH: i32 = 600;
const CHART_HEIGHT: i32 = 400;
const MARGIN: i32 = 18;
const FONT_SIZE: f64 = 12.0;
const LINE_HEIGHT: i32 = 20;
const SAMPLE_WIDTH: i32 = 28;
const TEXT_COLUMNS: usize = 76;
/// A line with more points than this has no markers.
const MAX_MARKERS: usize = 40;

const INK: RGBColor = RGBColor(0x1b, 0x24, 0x30);
const SOFT_INK: RGBColor = RGBColor(0x5b, 0x67, 0x76);
const RULE: RGBColor = RGBColor(0xa9, 0xb2, 0xbe);
const GRID: RGBColor = RGBColor(0xea, 0xed, 0xf1);
/// Okabe and Ito's colours for colour-blind readers, without the yellow, which is faint on white.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x00, 0x00, 0x00),
];
/// Regular polygons, as corners, radius and turn: disc, square, triangle, diamond, wedge.
const MARKERS: [(u8, f64, f64); 5] = [
    (0, 4.0, 0.0),
    (4, 4.8, 0.125),
    (3, 5.5, 0.75),
    (4, 5.0, 0.0),
    (3, 5.5, 0.25),
];

pub(super) fn svg(plot: &Plot) -> Drawn<String> {
    let (x, y) = scales(plot);
    let (legend, legend_height) = arrange_legend(plot);
    let points = plot.series.iter().flat_map(|series| &series.points);
    let lost = points
        .filter(|point| x.position(point.0).and(y.position(point.1)).is_none())
        .count();
    let remark_height = if lost > 0 { LINE_HEIGHT } else { 0 };
    let height = CHART_HEIGHT + legend_height + remark_height + MARGIN / 2;

    let mut svg = String::new();
    let sheet =
        SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)).into_drawing_area();
    sheet.fill(&WHITE)?;
    let title = font(14.0, &INK, FontStyle::Bold).pos(Pos::new(HPos::Left, VPos::Center));
    sheet.draw_text(&shortened(&plot.title, TEXT_COLUMNS), &title, (MARGIN, 24))?;
    chart(&sheet, plot, &x, &y)?;
    let entry = font(FONT_SIZE, &INK, FontStyle::Normal).pos(Pos::new(HPos::Left, VPos::Center));
    for (series, name, (left, level)) in legend {
        line(
            &sheet,
            series,
            vec![(left, level), (left + SAMPLE_WIDTH, level)],
        )?;
        marker(&sheet, series, (left + SAMPLE_WIDTH / 2, level))?;
        sheet.draw_text(&name, &entry, (left + SAMPLE_WIDTH + 6, level))?;
    }
    if lost > 0 {
        let remark = format!(
            "Points not shown (infinite, undefined, or not positive on a log axis): {lost}"
        );
        let level = CHART_HEIGHT + legend_height + LINE_HEIGHT / 2;
        sheet.draw_text(&remark, &entry.color(&SOFT_INK), (MARGIN, level))?;
    }
    sheet.present()?;
    drop(sheet);
    Ok(svg)
}

fn scales(plot: &Plot) -> (Scale, Scale) {
    let xs = plot
        .series
        .iter()
        .flat_map(|series| &series.points)
        .map(|point| point.0);
    let ys = plot.series.iter().flat_map(|series| {
        let bounds = series.spread.iter().flat_map(|&(low, high)| [low, high]);
        series.points.iter().map(|point| point.1).chain(bounds)
    });
    if plot.diagonal {
        let both = Scale::fit(&plot.x, xs.chain(ys));
        return (both.clone(), both);
    }
    (Scale::fit(&plot.x, xs), Scale::fit(&plot.y, ys))
}

/// Sets the entries in lines under the chart. Returns each with its place, and their height.
fn arrange_legend(plot: &Plot) -> (Vec<(&Series, String, Pixel)>, i32) {
    let (mut entries, mut left, mut lines) = (Vec::new(), WIDTH, 0);
    for series in plot
        .series
        .iter()
        .filter(|series| !series.name.is_empty() && !series.points.is_empty())
    {
        let name = shortened(&series.name, TEXT_COLUMNS);
        let length = SAMPLE_WIDTH + width(&name, FONT_SIZE) as i32 + MARGIN;
        if left + length > WIDTH {
            (left, lines) = (MARGIN, lines + 1);
        }
        entries.push((
            series,
            name,
            (left, CHART_HEIGHT + lines * LINE_HEIGHT - LINE_HEIGHT / 2),
        ));
        left += length;
    }
    (entries, lines * LINE_HEIGHT)
}

fn chart(sheet: &Sheet, plot: &Plot, x: &Scale, y: &Scale) -> Drawn {
    let widest = |scale: &Scale| {
        let widths = scale
            .ticks()
            .into_iter()
            .map(|tick| width(&scale.tick_label(tick), FONT_SIZE));
        widths.fold(0.0, f64::max) as i32
    };
    let (left, right) = (widest(y) + 38, MARGIN + 10);
    let upright = (widest(x) + 4) * x.ticks().len() as i32 > WIDTH - MARGIN - left - right;
    let small = font(FONT_SIZE, &SOFT_INK, FontStyle::Normal);
    let (upper, _) = sheet.split_vertically(CHART_HEIGHT);
    let mut chart = ChartBuilder::on(&upper)
        .margin_top(46)
        .margin_bottom(8)
        .margin_left(MARGIN)
        .margin_right(right)
        .x_label_area_size(if upright { widest(x) + 32 } else { 44 })
        .y_label_area_size(left)
        .build_cartesian_2d(x.clone(), y.clone())?;
    chart
        .configure_mesh()
        .bold_line_style(GRID)
        .axis_style(RULE)
        .label_style(small.clone())
        .axis_desc_style(font(13.0, &INK, FontStyle::Normal))
        .x_desc(shortened(&plot.x.label, TEXT_COLUMNS))
        .y_desc(shortened(&plot.y.label, TEXT_COLUMNS * 2 / 3))
        .x_label_formatter(&|&tick| {
            if upright {
                String::new()
            } else {
                x.tick_label(tick)
            }
        })
        .draw()?;
    let pixel = |position: (f64, f64)| chart.backend_coord(&position);
    // Plotters centres a turned label on its tick, across the axis, so these are set here.
    let turned = small
        .transform(FontTransform::Rotate270)
        .pos(Pos::new(HPos::Right, VPos::Center));
    for tick in x.ticks().into_iter().filter(|_| upright) {
        let (across, down) = pixel((tick, y.range().start));
        sheet.draw_text(&x.tick_label(tick), &turned, (across, down + 10))?;
    }
    if plot.diagonal {
        let ends = [x.range().start, x.range().end].map(|end| pixel((end, end)));
        sheet.draw(&PathElement::new(ends, RULE))?;
    }
    let placed = |series: &Series| -> Vec<Option<Placed>> {
        let place = |(at, point): (usize, &(f64, f64))| {
            let across = x.position(point.0)?;
            let end = |value: f64| Some(pixel((across, y.position_or_edge(value)?)));
            Some(Placed {
                point: pixel((across, y.position(point.1)?)),
                bounds: series
                    .spread
                    .get(at)
                    .and_then(|&(low, high)| end(low).zip(end(high))),
            })
        };
        series.points.iter().enumerate().map(place).collect()
    };
    let all: Vec<_> = plot
        .series
        .iter()
        .map(|series| (series, placed(series)))
        .collect();
    all.iter()
        .try_for_each(|(series, points)| spread(sheet, series, points))?;
    all.iter()
        .try_for_each(|(series, points)| trace(sheet, series, points))
}

/// A point and the ends of its spread, on the sheet.
struct Placed {
    point: Pixel,
    bounds: Option<(Pixel, Pixel)>,
}

fn spread(sheet: &Sheet, series: &Series, points: &[Option<Placed>]) -> Drawn {
    let bounds: Vec<_> = points
        .iter()
        .map(|placed| placed.as_ref()?.bounds)
        .collect();
    for run in bounds.split(Option::is_none) {
        let ends = run.iter().flatten();
        if series.stroke != Stroke::None && run.len() > 1 {
            let outline = ends
                .clone()
                .map(|ends| ends.0)
                .chain(ends.rev().map(|ends| ends.1));
            sheet.draw(&Polygon::new(
                outline.collect_vec(),
                colour(series).mix(0.15),
            ))?;
            continue;
        }
        for &((x, low), (_, high)) in ends {
            let bar = [
                (x - 3, low),
                (x + 3, low),
                (x, low),
                (x, high),
                (x - 3, high),
                (x + 3, high),
            ];
            sheet.draw(&PathElement::new(bar, colour(series).mix(0.75)))?;
        }
    }
    Ok(())
}

fn trace(sheet: &Sheet, series: &Series, points: &[Option<Placed>]) -> Drawn {
    for run in points.split(Option::is_none) {
        let pixels = run
            .iter()
            .flatten()
            .map(|placed| placed.point)
            .collect_vec();
        line(sheet, series, pixels.clone())?;
        if series.stroke == Stroke::None || points.len() <= MAX_MARKERS || pixels.len() == 1 {
            pixels
                .into_iter()
                .try_for_each(|pixel| marker(sheet, series, pixel))?;
        }
    }
    Ok(())
}

fn line(sheet: &Sheet, series: &Series, pixels: Vec<Pixel>) -> Drawn {
    let style = colour(series).stroke_width(2);
    match series.stroke {
        Stroke::Solid if pixels.len() > 1 => sheet.draw(&PathElement::new(pixels, style)),
        Stroke::Dashed if pixels.len() > 1 => {
            sheet.draw(&DashedPathElement::new(pixels, 6, 5, style))
        }
        _ => Ok(()),
    }
}

fn marker(sheet: &Sheet, series: &Series, (x, y): Pixel) -> Drawn {
    let (corners, radius, turn) = MARKERS[series.look.unwrap_or(0) % MARKERS.len()];
    let shape = |radius: f64, colour: RGBColor| {
        if corners == 0 {
            return sheet.draw(&Circle::new((x, y), radius, colour.filled()));
        }
        let corner = |at: u8| {
            let (sin, cos) = (TAU * (turn + f64::from(at) / f64::from(corners))).sin_cos();
            (
                x + (radius * cos).round() as i32,
                y + (radius * sin).round() as i32,
            )
        };
        sheet.draw(&Polygon::new(
            (0..corners).map(corner).collect_vec(),
            colour,
        ))
    };
    shape(radius, colour(series))?;
    if series.stroke == Stroke::Dashed {
        shape(radius * 0.55, WHITE)?;
    }
    Ok(())
}

fn colour(series: &Series) -> RGBColor {
    COLOURS[series.look.unwrap_or(0) % COLOURS.len()]
}

fn font(pixels: f64, colour: &RGBColor, style: FontStyle) -> TextStyle<'static> {
    // Plotters' SVG backend divides font sizes by 1.24.
    FontDesc::new(
        FontFamily::Name("Arial, Helvetica, sans-serif"),
        pixels * 1.24,
        style,
    )
    .color(colour)
}
