//! `report.html`: a run on one page that needs no other file and no script.

mod chart;

use std::{collections::HashSet, io::Cursor};

use anyhow::Result;
use base64::{Engine, engine::general_purpose::STANDARD};
use chart::{Series, chart};
use edge_runtime::model::Scale;
use image::ImageFormat;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{
    Figures, Report,
    data::{Group, Sample},
    evaluation::trials::{Place, Trial, Trials, total_weight},
    training::{Validation, history::since_best},
};

const BINS: usize = 40;
const ROC_POINTS: usize = 200;
const CONFUSIONS: usize = 12;

/// `trials` are the exported model's, on `groups`.
pub(crate) fn render(report: &Report, recipe: &str, trials: &Trials, scale: Scale, groups: &[Group]) -> Result<String> {
    let Report { device, parameters, agreement, float_accuracy, threshold, .. } = report;
    let by_group = report.validation_by_group.iter().filter(|_| report.validation_by_group.len() > 1);
    let rows = [("all", &report.validation)].into_iter().chain(by_group.map(|(name, figures)| (&name[..], figures)));
    let heads =
        ["group", "ways", "one-shot accuracy", "verification", "good parts accepted", "strangers passed", "AUROC"];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            title { "Training report" }
            style { (PreEscaped(include_str!("page.css"))) }
            h1 { "Training report" }
            p {
                (parameters) " parameters, trained on " (device) ". The int8 tower against the float one: " (agreement)
                ". The float tower's accuracy is " (float_accuracy) "."
            }
            h2 { "The exported model on the validation classes" }
            p {
                "Training never saw these classes, but they chose the weights and the threshold, "
                (format!("{threshold:.4}")) ". Each ± is a 95% interval."
            }
            table {
                tr { @for head in heads { th { (head) } } }
                @for (name, figures) in rows { (row(name, figures)) }
            }
            section { (curves(&report.history)) (histogram(trials, scale)) (roc(trials)) }
            h2 { "Worst confusions" }
            (confusions(trials, scale, groups)?)
            h2 { "Recipe" }
            pre { (recipe) }
        }
    };
    Ok(page.into_string())
}

fn row(name: &str, figures: &Figures) -> Markup {
    let Figures { ways, accuracy, verification, good_accepted, .. } = figures;
    html! {
        tr {
            td { (name) } td { (ways.round()) } td { (accuracy) } td { (verification) } td { (good_accepted) }
            @if let Some((passed, auroc)) = figures.strangers_passed.zip(figures.auroc) {
                td { (passed) } td { (format!("{auroc:.1}")) }
            }
        }
    }
}

fn curves(history: &[Validation]) -> Markup {
    let series = |name, value: fn(&Validation) -> Option<f64>| Series {
        name,
        points: history.iter().filter_map(|at| Some([at.batch as f64, value(at)?])).collect(),
    };
    let best = history.iter().rev().nth(since_best(history)).map(|best| best.batch as f64);
    let losses = [
        series("objective", |at| at.loss.map(f64::from)),
        series("on pairs (0.69 is a guess)", |at| at.pair_loss.map(f64::from)),
    ];
    let merits = [series("one-shot accuracy, %", |at| Some(at.accuracy)), series("AUROC", |at| Some(at.auroc))];
    let across = "batch (dashed: the exported weights)";
    html! { (chart("Training loss", across, &losses, best)) (chart("Validation", across, &merits, best)) }
}

/// Scores crowd against 0 and 1, so they are shown as log-odds.
fn histogram(trials: &Trials, scale: Scale) -> Markup {
    let log_odds = |trial: &Trial| scale.slope * f64::from(trial.own.unwrap_or(trial.others[0])) + scale.intercept;
    let all = || trials.familiar.iter().chain(&trials.strangers).map(log_odds);
    let (low, high) = (all().fold(f64::MAX, f64::min), all().fold(f64::MIN, f64::max));
    let width = (high - low).max(1e-6) / BINS as f64;
    let series = |name, trials: &[Trial]| {
        let (mut bins, total) = ([0.0; BINS], total_weight(trials));
        for trial in trials {
            bins[(((log_odds(trial) - low) / width) as usize).min(BINS - 1)] += 100.0 * trial.weight / total;
        }
        let steps = (0..BINS).flat_map(|bin| [bin, bin + 1].map(|edge| [low + width * edge as f64, bins[bin]]));
        Series { name, points: steps.collect() }
    };
    let series = [
        series("taught parts, against their own class", &trials.familiar),
        series("strangers, against the nearest", &trials.strangers),
    ];
    let threshold = Some((scale.threshold / (1.0 - scale.threshold)).ln()).filter(|odds| odds.is_finite());
    chart("Scores, % of parts", "log-odds of the score (dashed: the threshold)", &series, threshold)
}

fn roc(trials: &Trials) -> Markup {
    let series = [
        Series { name: "taught parts that pass, %", points: roc_points(trials, |_| true) },
        Series { name: "and are named rightly", points: roc_points(trials, Trial::is_right) },
    ];
    chart("ROC", "strangers passed, %", &series, None)
}

/// As the threshold falls: the percentage of strangers that pass, and that of taught parts that pass and `count`.
fn roc_points(trials: &Trials, counts: fn(&Trial) -> bool) -> Vec<[f64; 2]> {
    let mut all: Vec<&Trial> = trials.strangers.iter().chain(&trials.familiar).collect();
    all.sort_by(|a, b| b.leaders()[0].total_cmp(&a.leaders()[0]));
    let (totals, mut points) =
        ([&trials.strangers, &trials.familiar].map(|trials| total_weight(trials)), vec![[0.0; 2]]);
    for chunk in all.chunks(all.len().div_ceil(ROC_POINTS).max(1)) {
        let mut point = points[points.len() - 1];
        for trial in chunk.iter().filter(|trial| trial.own.is_none() || counts(trial)) {
            let axis = usize::from(trial.own.is_some());
            point[axis] += 100.0 * trial.weight / totals[axis];
        }
        points.push(point);
    }
    points
}

/// The trials that went most wrong, one for each two classes.
fn confusions(trials: &Trials, scale: Scale, groups: &[Group]) -> Result<Markup> {
    let wrong = trials.familiar.iter().filter(|trial| !trial.is_right());
    let mut wrong: Vec<_> = wrong.filter_map(|trial| Some((trial, trial.own?, trial.own_view?))).collect();
    wrong.sort_by(|a, b| (b.0.others[0] - b.1).total_cmp(&(a.0.others[0] - a.1)));
    let mut shown = HashSet::new();
    wrong.retain(|(Trial { query, rival_view, .. }, ..)| {
        shown.insert([query[0], query[1].min(rival_view[1]), query[1].max(rival_view[1])])
    });
    let cell = |[group, class, picture]: Place, logit: Option<f32>| {
        let Sample { crop, class, origin, .. } = &groups[group].classes[class][picture];
        let mut png = Cursor::new(Vec::new());
        crop.write_to(&mut png, ImageFormat::Png)?;
        anyhow::Ok(html! {
            td {
                img alt=(origin) title=(origin) src={ "data:image/png;base64," (STANDARD.encode(png.into_inner())) };
                small { (class) @if let Some(logit) = logit { br; (format!("score {:.3}", scale.score(logit))) } }
            }
        })
    };
    Ok(html! {
        @if wrong.is_empty() {
            p { "No taught part was confused with another class." }
        } @else {
            table {
                tr { th { "this picture" } th { "was taken for" } th { "and not for its own view" } }
                @for (trial, own, own_view) in wrong.into_iter().take(CONFUSIONS) {
                    tr {
                        (cell(trial.query, None)?)
                        (cell(trial.rival_view, Some(trial.others[0]))?)
                        (cell(own_view, Some(own))?)
                    }
                }
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_roc_steps_up_for_a_taught_part_and_right_for_a_stranger() {
        let trial = |own, other| Trial { own, others: [other, 0.0], weight: 1.0, ..Trial::default() };
        let familiar = vec![trial(Some(9.0), 1.0), trial(Some(2.0), 3.0)];
        let trials = Trials { familiar, strangers: vec![trial(None, 5.0)], ways: 2.0, shots: 1 };
        assert_eq!(roc_points(&trials, |_| true), [[0.0, 0.0], [0.0, 50.0], [100.0, 50.0], [100.0, 100.0]]);
        assert_eq!(roc_points(&trials, Trial::is_right)[3], [100.0, 50.0]);
    }
}
