//! A plot as the template draws it: a frame, ticks and paths, in the units of its SVG.

use std::borrow::Cow;

use crate::output::plot::Axis;

pub(super) const WIDTH: f64 = 400.0;
pub(super) const HEIGHT: f64 = 340.0;
const TOP: f64 = 8.0;
const RIGHT: f64 = 16.0;
const BOTTOM: f64 = 42.0;
/// Of a digit in a tick's label.
const CHARACTER_WIDTH: f64 = 7.0;
/// In characters.
const HOVER_WIDTH: usize = 46;

pub(super) struct Figure {
    pub title: String,
    pub caption: String,
    pub legend: Vec<Key>,
    pub frame: Axes,
    pub x: AxisScale,
    pub y: AxisScale,
    /// Relative to the frame, which clips them. Later ones lie on top.
    pub marks: Vec<Mark>,
}

pub(super) struct Axes {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

pub(super) struct AxisScale {
    axis: Axis,
    pub title: String,
    /// Distances from the frame's left or top, with their labels.
    pub ticks: Vec<(f64, String)>,
}

pub(super) struct Mark {
    pub class: String,
    pub path: String,
    /// Shown under the pointer and on a tap, unless empty.
    pub hover: String,
}

impl Mark {
    /// SVG breaks no lines by itself.
    pub fn hover_lines(&self) -> Vec<Cow<'_, str>> {
        textwrap::wrap(&self.hover, HOVER_WIDTH)
    }
}

/// An entry of a legend; its path is drawn about the origin.
pub(super) struct Key {
    pub class: String,
    pub path: String,
    pub label: String,
}

impl Figure {
    /// Each axis comes with its title.
    pub fn new(title: String, (x, x_title): (Axis, &str), (y, y_title): (Axis, &str)) -> Self {
        let longest = |marks: &[(f64, String)]| marks.iter().map(|mark| mark.1.len()).max().unwrap_or(0);
        let y_ticks = y.ticks(7);
        let x_ticks =
            Some(x.ticks(7)).filter(|ticks| longest(&ticks.marks) <= 6).unwrap_or_else(|| x.ticks(5));
        let left = 28.0 + CHARACTER_WIDTH * longest(&y_ticks.marks).max(4) as f64;
        let frame = Axes { left, top: TOP, width: WIDTH - left - RIGHT, height: HEIGHT - TOP - BOTTOM };
        let across = x_ticks.marks.into_iter().map(|(at, label)| (rounded(at * frame.width), label));
        let down = y_ticks.marks.into_iter().map(|(at, label)| (rounded((1.0 - at) * frame.height), label));
        Self {
            title,
            caption: String::new(),
            legend: Vec::new(),
            x: AxisScale { axis: x, title: format!("{x_title}{}", x_ticks.offset), ticks: across.collect() },
            y: AxisScale { axis: y, title: format!("{y_title}{}", y_ticks.offset), ticks: down.collect() },
            frame,
            marks: Vec::new(),
        }
    }

    /// In place of round numbers.
    pub fn label_x(&mut self, title: &str, ticks: impl Iterator<Item = (f64, String)>) {
        self.x.ticks = ticks.map(|(at, label)| (self.place((at, 0.0)).0, label)).collect();
        self.x.title = title.into();
    }

    /// Where a point of the data lies in the frame.
    pub fn place(&self, (x, y): (f64, f64)) -> (f64, f64) {
        let (across, up) = (self.x.axis.position(x), self.y.axis.position(y));
        (rounded(across * self.frame.width), rounded((1.0 - up) * self.frame.height))
    }

    pub fn line(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        let step = |(index, point)| {
            let (x, y) = self.place(point);
            format!("{}{x} {y}", if index == 0 { 'M' } else { 'L' })
        };
        points.into_iter().enumerate().map(step).collect()
    }

    /// Between two opposite corners.
    pub fn rectangle(&self, from: (f64, f64), to: (f64, f64)) -> String {
        let ((left, bottom), (right, top)) = (self.place(from), self.place(to));
        format!("M{left} {bottom}H{right}V{top}H{left}z")
    }

    pub fn draw(&mut self, class: impl Into<String>, path: String, hover: String) {
        if !path.is_empty() {
            self.marks.push(Mark { class: class.into(), path, hover });
        }
    }

    pub fn dot(&mut self, series: usize, point: (f64, f64), hover: String) {
        self.draw(format!("dot s{series}"), symbol(series, self.place(point)), hover);
    }

    pub fn key(&mut self, class: impl Into<String>, path: impl Into<String>, label: impl Into<String>) {
        self.legend.push(Key { class: class.into(), path: path.into(), label: label.into() });
    }
}

/// Series differ in shape as well as colour.
pub(super) fn symbol(series: usize, (x, y): (f64, f64)) -> String {
    const SHAPES: [&str; 4] = [
        "m-3.3 0a3.3 3.3 0 1 0 0-.01z",
        "m0-4l4 4-4 4-4-4z",
        "m-3-3h6v6h-6z",
        "m-4-1.3h2.7v-2.7h2.6v2.7h2.7v2.6h-2.7v2.7h-2.6v-2.7h-2.7z",
    ];
    format!("M{x} {y}{}", SHAPES[series % SHAPES.len()])
}

pub(super) fn circle((x, y): (f64, f64), radius: f64) -> String {
    let radius = rounded(radius);
    format!("M{} {y}a{radius} {radius} 0 1 0 0-.01z", rounded(x - radius))
}

fn rounded(length: f64) -> f64 {
    (length * 10.0).round() / 10.0
}
