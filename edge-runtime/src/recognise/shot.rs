//! A picture of a part, outlined and embedded.

use std::borrow::Cow;

use super::pattern::{Part, Source};
use crate::{
    base::Result,
    model::{Features, Model},
    store::library::View,
    vision::{
        locate::Region,
        picture::Picture,
        shape::{Isolated, Pictured},
    },
};

pub(crate) struct Shot<'a> {
    pub features: Features,
    pub isolated: Isolated<'a>,
}

type Embed = fn(&Model, &Picture) -> Result<Vec<f32>>;

impl<'a> Shot<'a> {
    /// As coarse as a view of it would be.
    pub fn new(model: &Model, picture: &'a Picture, part: &Region) -> Result<Self> {
        let (picture, kept) = match model.metadata().input.locate {
            true => View::as_kept(picture, part),
            false => (Cow::Borrowed(picture), Region::whole(picture)),
        };
        Self::of(model, (Isolated::of(picture, kept), part.diameter), Model::embed)
    }

    /// A view's part, as one on the line is measured.
    pub fn of_view(model: &Model, view: &'a View) -> Result<Self> {
        Self::of(model, view.isolated(&model.metadata().input), Model::embed)
    }

    /// The same at each of the model's rotations, as the library keeps it. It has no outline if it shows no whole part.
    pub fn at_every_turn(model: &Model, view: &'a View) -> Result<Features> {
        let Self { mut features, isolated } =
            Self::of(model, view.isolated(&model.metadata().input), Model::embed_turns)?;
        let was_whole = !view.is_cut_off && !view.is_crop;
        features
            .outline
            .take_if(|_| !isolated.is_whole() && isolated.is_cut_off().is_none_or(|is_cut| is_cut && was_whole));
        Ok(features)
    }

    fn of(model: &Model, (isolated, size): (Isolated<'a>, f32), embed: Embed) -> Result<Self> {
        let (input, Pictured { picture, part }) = (&model.metadata().input, isolated.pictured());
        let (embeddings, outline) =
            (embed(model, &input.crop(picture, &part))?, input.locate.then(|| isolated.proportions()));
        Ok(Self { features: Features { embeddings, size, outline }, isolated })
    }

    pub fn part<'b>(&'b self, source: Source<'b>) -> Part<'b> {
        Part::new(Cow::Borrowed(&self.isolated), self.features.size, &self.features.embeddings, source)
    }
}
