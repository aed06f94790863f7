//! The manual pages and the shells' completions, made from the command line's own definition.

use std::{fs, io, path::Path};

use anyhow::{Context, Result};
use clap::Command;
use clap_complete::Shell;

/// Where Debian's shells look, under `/usr/share`.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/edge-runtime"),
    (Shell::Fish, "fish/vendor_completions.d/edge-runtime.fish"),
    (Shell::Zsh, "zsh/vendor-completions/_edge-runtime"),
];

pub fn write(program: Command, share: &Path) -> Result<()> {
    write_all(&program, share).with_context(|| format!("cannot write in {}", share.display()))
}

fn write_all(program: &Command, share: &Path) -> io::Result<()> {
    let pages = share.join("man/man1");
    fs::create_dir_all(&pages)?;
    clap_mangen::generate_to(program.clone(), pages)?;
    COMPLETIONS.into_iter().try_for_each(|(shell, name)| {
        let (mut script, path) = (Vec::new(), share.join(name));
        clap_complete::generate(shell, &mut program.clone(), "edge-runtime", &mut script);
        fs::create_dir_all(path.parent().unwrap_or(share))?;
        // For bash, clap_complete spells the name's hyphen in two ways, and then completes no command's flags.
        fs::write(path, String::from_utf8_lossy(&script).replace("edge__subcmd__runtime", "edge__runtime"))
    })
}
