//! Recorded belts: a folder of frames, an animated GIF or a video.

use std::{
    fs::File,
    io::BufReader,
    iter,
    path::{Path, PathBuf},
    time::Duration,
};

use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageFormat, codecs::gif::GifDecoder};

use super::{Frame, Frames, fault, ffmpeg};
use crate::{
    base::{Error, PictureFault, Result, error::contain_panic},
    vision::picture,
};

/// For a recording that tells no speed: 15 frames a second.
pub(crate) const USUAL_FRAME_TIME: Duration = Duration::from_nanos(1_000_000_000 / 15);

/// A recording that can be played again and again.
#[derive(Clone)]
pub(crate) enum Clip {
    Folder(PathBuf),
    Gif(PathBuf),
    Video(PathBuf),
}

impl Clip {
    /// Tells a file's kind by its contents, and only MJPEG by its name. `None` for a picture that is no GIF.
    pub fn of_file(path: &Path) -> Result<Option<Self>, PictureFault> {
        match picture::format_of_file(path) {
            Ok(ImageFormat::Gif) => Ok(Some(Self::Gif(path.to_owned()))),
            Ok(ImageFormat::Jpeg) if is_named_mjpeg(path) => Ok(Some(Self::Video(path.to_owned()))),
            Ok(_) | Err(PictureFault::Unsupported(_)) => Ok(None),
            Err(PictureFault::NotAPicture) => Ok(Some(Self::Video(path.to_owned()))),
            Err(fault) => Err(fault),
        }
    }

    /// All its frames, as fast as they are taken.
    pub fn frames(&self, bit_depth: Option<u8>) -> Result<Frames> {
        match self {
            Self::Folder(path) => Ok(Box::new(list(path)?.into_iter().map(move |path| {
                Ok(Frame::new(path.display().to_string(), picture::load_with_depth(&path, bit_depth)?))
            }))),
            Self::Gif(path) => Ok(Box::new(gif(path)?.map(|shown| shown.map(|(frame, _)| frame)))),
            Self::Video(path) => ffmpeg::file(path),
        }
    }

    /// Fails if it cannot be played at all.
    pub fn check(&self) -> Result<()> {
        let mut frames = self.frames(None)?;
        if matches!(self, Self::Video(_)) { frames.next().transpose().map(drop) } else { Ok(()) }
    }

    /// How long each frame is shown at the recording's own speed.
    pub fn frame_times(&self) -> Result<Vec<Duration>> {
        Ok(match self {
            Self::Folder(path) => vec![USUAL_FRAME_TIME; list(path)?.len()],
            Self::Gif(path) => {
                let or_usual = |time: Duration| if time.is_zero() { USUAL_FRAME_TIME } else { time };
                gif(path)?.flatten().map(|(_, time)| or_usual(time)).collect()
            }
            Self::Video(path) => {
                let times = ffmpeg::times(path)?;
                let gaps = times.windows(2).map(|pair| pair[1].saturating_sub(pair[0]));
                gaps.clone().chain([gaps.clone().next_back().unwrap_or(USUAL_FRAME_TIME)]).collect()
            }
        })
    }
}

/// The frames of a video or an animated GIF. `None` for what is to be read as a still picture.
pub fn frames_of_file(path: &Path) -> Result<Option<Frames>> {
    let Ok(Some(clip)) = Clip::of_file(path) else { return Ok(None) };
    if matches!(clip, Clip::Gif(_)) && !gif(path).is_ok_and(|mut frames| frames.nth(1).is_some()) {
        return Ok(None);
    }
    clip.check().map_err(|error| match error {
        Error::Source { reason, .. } => Error::file(path, format!("{}; {reason}", PictureFault::NotAPicture)),
        other => other,
    })?;
    clip.frames(None).map(Some)
}

/// A photograph may hold several JPEG pictures too, so the contents cannot tell.
pub(super) fn is_named_mjpeg(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["mjpeg", "mjpg"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let pictures = picture::list_pictures(folder)?.pictures;
    if pictures.is_empty() {
        return Err(fault(folder.display(), "the folder holds no pictures"));
    }
    Ok(pictures)
}

/// Each frame, and how long it is shown.
fn gif(path: &Path) -> Result<impl Iterator<Item = Result<(Frame, Duration)>> + use<>> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| fault(&name, error))?;
    let decoder = GifDecoder::new(BufReader::new(file)).map_err(|error| fault(&name, PictureFault::from(error)))?;
    picture::check_size(decoder.dimensions()).map_err(|reason| fault(&name, reason))?;
    let mut frames = Some(decoder.into_frames().enumerate());
    Ok(iter::from_fn(move || {
        let next = contain_panic(|| frames.as_mut()?.next()).map_err(PictureFault::Damaged).transpose()?;
        let frame = next.and_then(|(number, frame)| {
            let frame = frame?;
            let time = frame.delay().into();
            let picture = picture::flatten(DynamicImage::ImageRgba8(frame.into_buffer()));
            Ok((Frame::new(format!("{name}#{number}"), picture), time))
        });
        // Each frame builds on the one before, so nothing follows a bad one.
        Some(frame.map_err(|reason| {
            frames = None;
            fault(&name, reason)
        }))
    }))
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_video_and_a_gif_tell_how_long_each_frame_is_shown() {
        let folder = tempfile::tempdir().unwrap();
        for (name, codec) in [("uneven.mkv", "ffv1"), ("uneven.gif", "gif")] {
            let path = folder.path().join(name);
            let film = "-v error -f lavfi -i testsrc=size=64x48:rate=25 -frames:v 4 -vf setpts=N*N -c:v".split(' ');
            assert!(Command::new("ffmpeg").args(film).arg(codec).arg(&path).status().unwrap().success());
            let times = Clip::of_file(&path).unwrap().unwrap().frame_times().unwrap();
            assert_eq!((times.len(), &times[..3]), (4, &[40, 120, 200].map(Duration::from_millis)[..]), "{name}");
        }
    }
}
