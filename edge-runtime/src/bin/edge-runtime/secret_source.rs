//! Taking a camera's password off the station's own command line, which every user of the board can read.

use std::{
    env,
    path::{Path, PathBuf},
};

use edge_runtime::settings::hide_passwords;

/// Only the process's own user can read its environment.
const VARIABLE: &str = "TWINSIGHT_SOURCE";

/// If this source holds a password, the program begins again without it in its arguments.
pub fn conceal(source: &Path) -> std::io::Result<()> {
    let url = source.to_string_lossy();
    let shown = hide_passwords(&url);
    #[cfg(unix)]
    if shown != url && reveal(source) == source {
        use std::os::unix::process::CommandExt;
        let hide =
            |word: std::ffi::OsString| word.to_str().map_or(word.clone(), |text| text.replace(&*url, &shown).into());
        let mut again = std::process::Command::new(env::current_exe()?);
        return Err(again.args(env::args_os().skip(1).map(hide)).env(VARIABLE, source).exec());
    }
    Ok(())
}

pub fn reveal(source: &Path) -> PathBuf {
    let held = env::var(VARIABLE).ok().filter(|held| source.as_os_str() == hide_passwords(held).as_str());
    held.map_or_else(|| source.to_owned(), PathBuf::from)
}
