//! The parts that one file shows, as the line would see them.

use std::path::Path;

use edge_runtime::{Error, Result, Run, Station, Warning, source};

use crate::args::DepthChoice;

/// The main part of a picture, or the whole parts of a clip. A frame that cannot be read is added to `unread`.
pub fn read(
    station: &Station,
    path: &Path,
    depth: &DepthChoice,
    region: Option<[u32; 4]>,
    unread: &mut Vec<Error>,
) -> Result<Run> {
    let mut run = Run::of_the_line();
    let is_blank = match source::frames_of_file(path)? {
        Some(frames) => {
            unread.extend(run.add_clip(station, frames, region)?.unread);
            if run.left_out() > 0 {
                return Err(Error::Refused(format!("a clip may have {} parts at most", Run::MAX_PARTS)));
            }
            run.sources().is_empty()
        }
        None => run
            .add_picture(station, &path.display().to_string(), &depth.load(path)?, region)?
            .contains(&Warning::NoPart),
    };
    if is_blank { Err(Error::Refused("it shows no whole part".to_owned())) } else { Ok(run) }
}
