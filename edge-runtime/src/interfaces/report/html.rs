//! A report as one page that prints, and needs no script.

use base64ct::{Base64, Encoding};

use super::{
    Report, Width, cause, local,
    tables::{RATE, Table, WIDTHS, cause_in_words},
};
use crate::store::history::Record;

/// Where the page has its style from.
#[derive(Clone, Copy)]
pub enum Style {
    /// It is within the page, for a file.
    Inline,
    /// The console serves it, since its policy allows no other.
    Served,
}

/// `to` is the time that it reaches to.
pub(super) fn page(style: Style, title: &str, preamble: Vec<String>, to: i64, body: &str) -> String {
    let style = match style {
        Style::Inline => format!("<style>{}</style>", include_str!("../console/page/report.css")),
        Style::Served => r#"<link rel="stylesheet" href="../../report.css">"#.to_owned(),
    };
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n{}\n{style}\n\
         <article class=\"report\" data-to=\"{to}\">\n{}{}\n{body}</article>\n</html>\n",
        element("title", title),
        element("h2", title),
        all("p", preamble),
    )
}

pub(super) fn section(table: &Table, chart: &str) -> String {
    format!("<section>{}{chart}{}</section>\n", element("h3", &table.title), grid(table))
}

impl Report {
    pub fn html(&self, style: Style) -> String {
        let charted = |table: &Table| {
            section(
                table,
                &match table.title.as_str() {
                    RATE => self.chart(),
                    WIDTHS => self.widths.iter().map(trend).collect(),
                    _ => String::new(),
                },
            )
        };
        let body = String::from_iter(self.tables().iter().map(charted)) + &self.gallery();
        page(style, &self.title(), self.preamble(), self.to, &body)
    }

    /// A bar for each step, with its rejects on top.
    fn chart(&self) -> String {
        let highest = self.steps.iter().map(|step| self.per_minute(step, step.tally.parts())).fold(0.0, f64::max);
        let bars = self.steps.iter().enumerate().map(|(place, step)| {
            let height = |parts| 100.0 * self.per_minute(step, parts) / highest.max(f64::MIN_POSITIVE);
            let bar = |class: &str, height: f64| {
                format!(
                    r#"<rect class="{class}" x="{place}.1" width="0.8" y="{:.1}" height="{height:.1}"/>"#,
                    100.0 - height
                )
            };
            bar("rejected", height(step.tally.parts())) + &bar("passed", height(step.tally.passed))
        });
        let [first, last] = [self.from, self.to].map(|time| local(time, &self.time_zone, "%m-%d %H:%M"));
        let (width, bars) = (self.steps.len(), String::from_iter(bars));
        let caption = all("span", [first, format!("Up to {highest:.1} a minute; rejects on top"), last]);
        format!(
            "<figure><svg role='img' aria-label='The table below, as bars' viewBox='0 0 {width} 100' \
             preserveAspectRatio='none'>{bars}</svg><figcaption>{caption}</figcaption></figure>"
        )
    }

    fn gallery(&self) -> String {
        if self.rejects.is_empty() {
            return String::new();
        }
        let figure = |(record, jpeg): (&Record, &Vec<u8>)| {
            let likeness = record.nearest.as_ref().zip(record.score).map(|(class, score)| {
                let rival = record.rival.as_ref().map(|rival| format!(" or {rival}")).unwrap_or_default();
                format!("Nearest {class}{rival}, {:.3}", (1000.0 * score).floor() / 1000.0)
            });
            let facts =
                likeness.into_iter().chain([self.time(record.time)]).chain(record.part_id.map(|id| format!("Id {id}")));
            format!(
                "<figure><img alt='A rejected part' src='data:image/jpeg;base64,{}'>\
                 <figcaption>{}{}</figcaption></figure>",
                Base64::encode_string(jpeg),
                element("b", cause_in_words(cause(record).unwrap_or_default())),
                all("span", facts),
            )
        };
        let title = format!("Pictures of rejects, the latest {} of {}", self.rejects.len(), self.total.rejected);
        let figures = String::from_iter(self.rejects.iter().zip(&self.pictures).map(figure));
        format!("<section>{}<div class=\"rejects\">{figures}</div></section>\n", element("h3", &title))
    }
}

/// A dash for each step's mean, between the limits.
fn trend(Width { class, gauge, tolerance, trend, .. }: &Width) -> String {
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
    format!(
        "<figure><svg role='img' aria-label='The mean over time, between the limits' viewBox='0 0 {steps} 100' \
         preserveAspectRatio='none'><path class='limit' d='{limits}'/><path class='mean' d='{means}'/></svg>\
         <figcaption>{}</figcaption></figure>",
        element("span", &format!("{class}: {gauge} over time. It must be {tolerance}")),
    )
}

fn grid(Table { head, figures, rows, .. }: &Table) -> String {
    let row = |tag: &str, cells: &mut dyn Iterator<Item = &str>| {
        let cell = |(column, text)| {
            let class = if figures.contains(&column) { r#" class="figure""# } else { "" };
            format!("<{tag}{class}>{}</{tag}>", escape(text))
        };
        format!("<tr>{}</tr>\n", String::from_iter(cells.enumerate().map(cell)))
    };
    let head = if head.is_empty() {
        String::new()
    } else {
        format!("<thead>{}</thead>", row("th", &mut head.iter().copied()))
    };
    let body = String::from_iter(rows.iter().map(|cells| row("td", &mut cells.iter().map(String::as_str))));
    format!("<table>{head}<tbody>{body}</tbody></table>")
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escape(text))
}

fn all(tag: &str, texts: impl IntoIterator<Item = String>) -> String {
    texts.into_iter().map(|text| element(tag, &text)).collect()
}

/// For the contents of an element. No user's text goes into an attribute.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
