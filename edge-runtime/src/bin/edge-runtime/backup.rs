//! The `backup` and `restore` commands.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use edge_runtime::{
    interfaces::output::say,
    library::{Setup, SetupFiles, backup, programs},
    model::Model,
    settings::Settings,
};
use tracing::{info, warn};

use crate::{args::Data, words::contents};

#[derive(Args)]
pub struct Backup {
    #[command(flatten)]
    data: Data,
    /// Also carry this settings file, without its passwords, and the model that it names
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Carry this model, in place of any that the settings file names
    #[arg(long, value_name = "FILE", requires = "config")]
    model: Option<PathBuf>,
    /// The file to write
    file: PathBuf,
}

#[derive(Args)]
pub struct Restore {
    #[command(flatten)]
    data: Data,
    /// Also write the backup's settings to this file, and its model beside it. The old file is kept
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Take over the backup's camera.command, which the station will run
    #[arg(long, requires = "config")]
    allow_command: bool,
    /// The backup, from this station or another
    file: PathBuf,
}

impl Backup {
    pub fn execute(self) -> Result<()> {
        // A mistyped folder or file must not replace a backup with a lesser one.
        let library = self.data.library()?;
        let configured = self.config.as_deref().map(Settings::read).transpose()?.and_then(|settings| settings.model);
        let model = self.model.as_deref().or(configured.as_deref()).map(Model::load).transpose()?;
        let setup = Setup::read(&SetupFiles { settings: self.config.clone(), model: self.model });
        backup::write(&library, &self.file, &setup)?;
        let more = match (&self.config, model) {
            (Some(_), Some(_)) => ", the settings and the model",
            (Some(_), None) => " and the settings",
            (None, _) => "",
        };
        say(format_args!("backed up {}{more} to {}", contents(&library)?, self.file.display()))?;
        if self.config.is_none() {
            info!("left out: the settings file, with any region or model that it sets; add --config FILE to carry it");
        }
        setup.left_out().iter().for_each(|what| info!("left out: {what}"));
        Ok(())
    }
}

impl Restore {
    pub fn execute(self) -> Result<()> {
        let setup = Setup::in_backup(&self.file)?;
        // First, since that completes a restore that was cut short.
        let before = self.data.library().and_then(|library| programs::active(&library));
        let settings =
            self.config.as_deref().map(|config| setup.prepare(config, self.allow_command)).transpose()?.flatten();
        let before = before.map_or((0, "all".to_owned()), |program| (program.id, program.name));
        let replaced = self.data.library().and_then(|own| backup::calibration_replaced_by(&own, &self.file));
        backup::recover(&self.data.data, &self.file, settings.as_ref())?;
        if let Some(replaced) = replaced.ok().filter(|replaced| !replaced.is_empty()) {
            warn!(
                "the backup has replaced {} of this station. For a backup from another station, take this back with `undo`, and use `import`",
                replaced.join(" and ")
            );
        }

        let library = self.data.open()?;
        say(format_args!("restored {}", contents(&library)?))?;
        let program = programs::active(&library)?;
        if before != (program.id, program.name.clone()) {
            say(format_args!("switched from the program {} to {}, as in the backup", before.1, program.name))?;
        }
        if let Some(config) = self.config.as_ref().filter(|_| settings.is_some()) {
            let config = config.display();
            say(format_args!("wrote {config}; check its source, pins and addresses, and restart the station"))?;
        }
        let present = Setup::read(&SetupFiles { settings: self.config, model: None });
        setup.not_brought(&present).iter().for_each(|what| info!("not brought: {what}"));
        Ok(())
    }
}
