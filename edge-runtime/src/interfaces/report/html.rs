//! A report as one page that prints, and needs no script.

use base64ct::{Base64, Encoding};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{
    Report, Step, Width, cause, local,
    tables::{RATE, Table, WIDTHS, cause_in_words},
};

/// Where the page has its style from.
#[derive(Clone, Copy)]
pub enum Style {
    /// It is within the page, for a file.
    Inline,
    /// The console serves it, since its policy allows no other.
    Served,
}

/// `to` is the time that it reaches to.
pub(super) fn page(style: Style, title: &str, preamble: Vec<String>, to: i64, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (title) }
            @match style {
                Style::Inline => { style { (PreEscaped(include_str!("../console/page/report.css"))) } }
                Style::Served => { link rel="stylesheet" href="../../report.css"; }
            }
            article.report data-to=(to) {
                h2 { (title) }
                @for line in preamble { p { (line) } }
                (body)
            }
        }
    };
    page.into_string()
}

pub(super) fn section(Table { title, head, figures, rows }: &Table, chart: Markup) -> Markup {
    let class = |column: usize| figures.contains(&column).then_some("figure");
    html! {
        section {
            h3 { (title) }
            (chart)
            table {
                @if !head.is_empty() {
                    thead { tr { @for (column, text) in head.iter().enumerate() { th class=[class(column)] { (text) } } } }
                }
                tbody {
                    @for cells in rows {
                        tr { @for (column, text) in cells.iter().enumerate() { td class=[class(column)] { (text) } } }
                    }
                }
            }
        }
    }
}

impl Report {
    pub fn html(&self, style: Style) -> String {
        let chart = |table: &Table| {
            html! {
                @if table.title == RATE { (self.chart()) }
                @if table.title == WIDTHS { @for width in &self.widths { (trend(width)) } }
            }
        };
        let body = html! {
            @for table in &self.tables() { (section(table, chart(table))) }
            @if !self.rejects.is_empty() { (self.gallery()) }
        };
        page(style, &self.title(), self.preamble(), self.to, body)
    }

    /// A bar for each step, with its rejects on top.
    fn chart(&self) -> Markup {
        let highest = self.steps.iter().map(|step| self.per_minute(step, step.tally.parts())).fold(0.0, f64::max);
        let bar = |class: &str, place: usize, step: &Step, parts| {
            let height = 100.0 * self.per_minute(step, parts) / highest.max(f64::MIN_POSITIVE);
            let [y, height] = [100.0 - height, height].map(|length| format!("{length:.1}"));
            html! { rect class=(class) x={ (place) ".1" } width="0.8" y=(y) height=(height) {} }
        };
        let bars = html! {
            @for (place, step) in self.steps.iter().enumerate() {
                (bar("rejected", place, step, step.tally.parts()))
                (bar("passed", place, step, step.tally.passed))
            }
        };
        let [first, last] = [self.from, self.to].map(|time| local(time, &self.time_zone, "%m-%d %H:%M"));
        let caption = [first, format!("Up to {highest:.1} a minute; rejects on top"), last];
        figure("The table below, as bars", self.steps.len(), bars, &caption)
    }

    fn gallery(&self) -> Markup {
        html! {
            section {
                h3 { "Pictures of rejects, the latest " (self.rejects.len()) " of " (self.total.rejected) }
                div.rejects {
                    @for (record, jpeg) in self.rejects.iter().zip(&self.pictures) {
                        figure {
                            img alt="A rejected part" src={ "data:image/jpeg;base64," (Base64::encode_string(jpeg)) };
                            figcaption {
                                b { (cause_in_words(cause(record).unwrap_or_default())) }
                                @if let Some((class, score)) = record.nearest.as_ref().zip(record.score) {
                                    span {
                                        "Nearest " (class) @if let Some(rival) = &record.rival { " or " (rival) }
                                        (format!(", {:.3}", (1000.0 * score).floor() / 1000.0))
                                    }
                                }
                                span { (self.time(record.time)) }
                                @if let Some(id) = record.part_id { span { "Id " (id) } }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn figure(label: &str, steps: usize, shapes: Markup, caption: &[String]) -> Markup {
    html! {
        figure {
            svg role="img" aria-label=(label) viewBox={ "0 0 " (steps) " 100" } preserveAspectRatio="none" { (shapes) }
            figcaption { @for text in caption { span { (text) } } }
        }
    }
}

/// A dash for each step's mean, between the limits.
fn trend(Width { class, gauge, tolerance, trend, .. }: &Width) -> Markup {
    let (limits, steps) = ([tolerance.min, tolerance.max], trend.len());
    let (low, high) = trend
        .iter()
        .chain(&limits)
        .flatten()
        .fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    let y = |value: f64| 95.0 - 90.0 * (value - low) / (high - low).max(f64::MIN_POSITIVE);
    let limits = String::from_iter(limits.iter().flatten().map(|&limit| format!("M0 {:.1}H{steps}", y(limit))));
    let means =
        String::from_iter((0..).zip(trend).filter_map(|(step, &mean)| Some(format!("M{step}.1 {:.1}h0.8", y(mean?)))));
    let caption = format!("{class}: {gauge} over time. It must be {tolerance}");
    figure(
        "The mean over time, between the limits",
        steps,
        html! { path.limit d=(limits) {} path.mean d=(means) {} },
        &[caption],
    )
}
