//! Recorded belts, played whole and at full speed.

use std::{fs::File, io::BufReader, iter, path::Path};

use image::{AnimationDecoder, DynamicImage, ImageDecoder, codecs::gif::GifDecoder};

use super::{Frame, Frames, fault};
use crate::{
    base::{PictureFault, Result, error::contain_panic},
    vision::picture,
};

pub(super) fn folder(path: &Path) -> Result<Frames> {
    let pictures = picture::list_pictures(path)?.pictures;
    if pictures.is_empty() {
        return Err(fault(path.display(), "the folder holds no pictures"));
    }
    Ok(Box::new(pictures.into_iter().map(|path| Ok(Frame::new(path.display().to_string(), picture::load(&path)?)))))
}

pub(super) fn gif(path: &Path) -> Result<Frames> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| fault(&name, error))?;
    let decoder = GifDecoder::new(BufReader::new(file)).map_err(|error| {
        fault(&name, format!("not an animated GIF ({error}); a source is a camera, a folder of frames, a GIF or -"))
    })?;
    picture::check_size(decoder.dimensions()).map_err(|reason| fault(&name, reason))?;
    let mut frames = Some(decoder.into_frames().enumerate());
    Ok(Box::new(iter::from_fn(move || {
        let next = contain_panic(|| frames.as_mut()?.next()).map_err(PictureFault::Damaged).transpose()?;
        let frame = next.and_then(|(number, frame)| {
            let picture = picture::flatten(DynamicImage::ImageRgba8(frame?.into_buffer()));
            Ok(Frame::new(format!("{name}#{number}"), picture))
        });
        // Each frame builds on the one before, so nothing follows a bad one.
        Some(frame.map_err(|reason| {
            frames = None;
            fault(&name, reason)
        }))
    })))
}
