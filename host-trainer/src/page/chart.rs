//! Line charts as inline SVG.

use maud::{Markup, html};

const COLOURS: [&str; 3] = ["#0072b2", "#d55e00", "#009e73"];
/// The plot's left, top, width and height within a picture of 400 × 250.
const PLOT: [f64; 4] = [46.0, 10.0, 340.0, 200.0];

pub(super) struct Series {
    pub name: &'static str,
    pub points: Vec<[f64; 2]>,
}

/// Round numbers that span some values.
struct Axis {
    first: f64,
    step: f64,
    steps: usize,
}

impl Axis {
    fn over(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (low, high) = (values.clone().reduce(f64::min).unwrap_or(0.0), values.reduce(f64::max).unwrap_or(0.0));
        let rough = if high - low > 1e-9 { (high - low) / 5.0 } else { 1.0 };
        let unit = 10_f64.powf(rough.log10().floor());
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|factor| unit * factor >= 0.999 * rough).unwrap_or(10.0);
        let first = (low / step).floor() * step;
        Self { first, step, steps: (((high - first) / step - 1e-6).ceil() as usize).max(1) }
    }

    /// From 0 at the first tick to 1 at the last.
    fn share(&self, value: f64) -> f64 {
        (value - self.first) / (self.step * self.steps as f64)
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-self.step.log10().floor()).max(0.0) as usize;
        (0..=self.steps).map(move |at| {
            (at as f64 / self.steps as f64, format!("{:.decimals$}", self.first + self.step * at as f64))
        })
    }
}

/// A figure with a title, a legend and, at `mark` along the first axis, a dashed line.
pub(super) fn chart(title: &str, across: &str, series: &[Series], mark: Option<f64>) -> Markup {
    let along = |axis: usize| series.iter().flat_map(move |series| series.points.iter().map(move |point| point[axis]));
    let (x_axis, y_axis) = (Axis::over(along(0).chain(mark)), Axis::over(along(1)));
    let [left, top, width, height] = PLOT;
    let x = |share: f64| format!("{:.1}", left + width * share);
    let y = |share: f64| format!("{:.1}", top + height * (1.0 - share));
    let place = |point: &[f64; 2]| format!("{},{} ", x(x_axis.share(point[0])), y(y_axis.share(point[1])));
    html! {
        figure {
            h3 { (title) }
            svg viewBox="0 0 400 250" role="img" aria-label=(title) {
                @for (share, label) in x_axis.ticks() { text x=(x(share)) y="226" text-anchor="middle" { (label) } }
                @for (share, label) in y_axis.ticks() {
                    path.grid d={ "M" (left) " " (y(share)) "h" (width) } {}
                    text x="40" y=(y(share)) dy="4" text-anchor="end" { (label) }
                }
                @if let Some(mark) = mark { path.mark d={ "M" (x(x_axis.share(mark))) " " (top) "v" (height) } {} }
                @for (Series { points, .. }, colour) in series.iter().zip(COLOURS) {
                    // The first point twice, so that a lone one still shows as a dot.
                    polyline stroke=(colour) points={ @for point in points.first().into_iter().chain(points) { (place(point)) } } {}
                }
                text x="216" y="245" text-anchor="middle" { (across) }
            }
            figcaption {
                @for (Series { name, .. }, colour) in series.iter().zip(COLOURS) {
                    span style={ "color:" (colour) } { "■" } " " (name) " "
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_span_the_values() {
        let labels = |values: &[f64]| {
            Axis::over(values.iter().copied()).ticks().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(labels(&[0.0, 100.0]), "0 20 40 60 80 100");
        assert_eq!(labels(&[0.31, 0.69]), "0.3 0.4 0.5 0.6 0.7");
        assert_eq!([labels(&[7.0]), labels(&[])], ["7 8", "0 1"]);
    }

    #[test]
    fn points_land_on_the_plot_with_higher_values_above() {
        let svg = chart("", "", &[Series { name: "", points: vec![[0.0, 0.0], [100.0, 100.0]] }], None).into_string();
        assert!(svg.contains("46.0,210.0 386.0,10.0"), "{svg}");
    }
}
