//! Finding parts in one picture, with no picture of the empty belt to compare with.
//!
//! Edges give each part's place, as on a belt, and the outliner may amend that. [`Input::parts`](crate::model::Input::parts) gives a picture's parts.

mod amend;
mod blob;
mod bodies;
mod closer;
mod outline;
mod parts;
mod rails;
mod region;
mod scenery;
mod shape;
mod share;
mod survey;
#[cfg(test)]
mod tests;

use amend::amended;
pub(crate) use blob::doubled;
pub(crate) use outline::{Outline, SHADOW};
pub use region::Region;
use survey::Survey;

use crate::vision::picture::Picture;

/// Parts are looked for in a copy of about this many pixels.
const SEARCH_PIXELS: f32 = 36_000.0;
/// Anything less than this many of its pixels across is dust.
pub(crate) const DUST: f32 = 6.0;
/// Below this, in either direction, there is nothing to search.
const MIN_SEARCH_SIDE: u32 = 12;
/// Edge strengths that continue an outline and that start one: a floor, and a multiple of the background's level.
const WEAK_EDGE: (f32, f32) = (10.0, 3.0);
const STRONG_EDGE: (f32, f32) = (20.0, 5.5);
/// A background with edges this strong is no background: the subject fills the picture.
const BUSY_BACKGROUND: f32 = 20.0;
/// A rim with both this edge strength and this spread of colour is clutter, in which no outline can be trusted.
const CLUTTER: (f32, u8) = (9.0, 24);
/// The blur widens an outline by about this many search pixels on each side.
const EDGE_SPREAD: f32 = 1.5;
/// What is this many times as long without the grain had shown only in fragments.
const FRAGMENT: f32 = 1.1;
/// A part that spans this share of a picture makes the picture a tight crop.
const TIGHT_CROP: f32 = 0.65;

/// The parts in a still picture, the main one first. A tight crop is one part, and a blank picture has none.
pub(crate) fn find_parts(picture: &Picture) -> Vec<Region> {
    let Some(survey) = Survey::of(picture) else {
        return if picture.is_empty() { Vec::new() } else { vec![Region::whole(picture)] };
    };
    let (mut parts, background) = (search(&survey), survey.background);
    let is_cluttered = background > CLUTTER.0 && survey.rim_spread() > CLUTTER.1;
    if is_cluttered || (parts.is_empty() && background > BUSY_BACKGROUND) {
        return vec![Region::whole(picture)];
    }
    // A small part has few edges, however plain it is, and the median would wipe a thin one out.
    let longest = |parts: &[Region]| parts.first().map_or(0.0, |main| main.diameter);
    if let Some(found) = survey.without_grain().map(|smooth| search(&smooth)) {
        parts = if longest(&found) > FRAGMENT * longest(&parts) { found } else { parts };
    }
    // As on a belt. With nothing else in the picture, it may be a part after all.
    let is_dust = |part: &Region| part.diameter * (survey.size().0 as f32) < DUST * picture.width() as f32;
    if !parts.iter().all(is_dust) {
        parts.retain(|part| !is_dust(part));
    }
    let mut parts = amended(&survey, parts);
    if let Some(&main) = parts.first().filter(|main| is_tight_crop(picture, main)) {
        // What else shows in a crop is a scrap of the scene, unless it could well be the subject itself.
        parts.retain(|part| *part == main || (!part.cut_off && part.diameter >= main.diameter / 2.0));
    }
    parts
}

fn is_tight_crop(picture: &Picture, main: &Region) -> bool {
    let [width, height] = [picture.width(), picture.height()].map(|length| length as f32);
    let is_square = width.min(height) >= 0.9 * width.max(height);
    let fills = main.bounds[2] as f32 >= TIGHT_CROP * width && main.bounds[3] as f32 >= TIGHT_CROP * height;
    fills || (is_square && main.diameter >= TIGHT_CROP * width.max(height))
}

/// The size of the copy in which parts are looked for, if the picture is large enough to search.
pub(crate) fn search_size(size: (u32, u32)) -> Option<(u32, u32)> {
    let scaled = |length: u32| (length as f32 * search_scale(size).min(1.0)).round() as u32;
    Some((scaled(size.0), scaled(size.1))).filter(|size| size.0.min(size.1) >= MIN_SEARCH_SIDE)
}

fn search_scale((width, height): (u32, u32)) -> f32 {
    (SEARCH_PIXELS / (width as f32 * height as f32)).sqrt()
}

/// The edge strengths that continue an outline and that start one, on a background of this strength.
pub(crate) fn edge_levels(background: f32) -> [f32; 2] {
    [WEAK_EDGE, STRONG_EDGE].map(|(floor, multiple)| floor.max(multiple * background))
}

/// The parts, most prominent first.
fn search(survey: &Survey) -> Vec<Region> {
    let whole = Region::whole(survey.picture);
    let mut ranked: Vec<(f32, Region)> = parts::outlines(survey)
        .iter()
        .map(|outline| {
            let region = region_of(outline, survey.size(), survey.picture.dimensions());
            (prominence(outline, &region, &whole), region)
        })
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, region)| region).collect()
}

/// People put the part that they mean in the middle, and whole.
fn prominence(outline: &Outline, region: &Region, whole: &Region) -> f32 {
    let off_centre = region.distance_to(whole.centre) / whole.diameter;
    outline.weight / (1.0 + (off_centre / 0.2).powi(2)) * if region.cut_off { 0.3 } else { 1.0 }
}

/// Where an outline in the searched copy lies in its source.
pub(crate) fn region_of(outline: &Outline, searched: (u32, u32), source: (u32, u32)) -> Region {
    let scale = [source.0 as f32 / searched.0 as f32, source.1 as f32 / searched.1 as f32];
    let span = |(first, last): (i32, i32), scale: f32, length: u32| {
        let inset = |at_edge: bool| if at_edge || last - first < 4 { 0.0 } else { EDGE_SPREAD };
        let end = (last + 1) as f32;
        let from = (((first as f32 + inset(first == 0)) * scale).round() as u32).min(length - 1);
        let to = ((end - inset(end * scale >= length as f32 - 0.5)) * scale).round() as u32;
        (from, to.clamp(from + 1, length) - from)
    };
    let [columns, rows] = outline.extent();
    let ((x, width), (y, height)) = (span(columns, scale[0], source.0), span(rows, scale[1], source.1));
    let (centre, diameter) = outline.circle();
    Region {
        bounds: [x, y, width, height],
        centre: [(centre[0] + 0.5) * scale[0], (centre[1] + 0.5) * scale[1]],
        diameter: (diameter + 1.0 - 2.0 * EDGE_SPREAD).max(1.0) * scale[0],
        cut_off: outline.sides_touched(searched) > 0,
    }
}
