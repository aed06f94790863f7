//! The `export` and `import` commands.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use edge_runtime::{
    interfaces::output::{count, say},
    library::{Class, fleet, programs, scale},
};
use tracing::{info, warn};

use crate::{args::Data, words::tell_undo};

#[derive(Args)]
pub struct Classes {
    #[command(flatten)]
    data: Data,
    /// A class to carry; repeat for more [default: all]
    #[arg(long, value_name = "CLASS")]
    class: Vec<String>,
    /// The file of classes. A backup can be imported from too
    file: PathBuf,
}

impl Classes {
    pub fn export(self) -> Result<()> {
        let library = self.data.library()?;
        let classes = fleet::export(&library, &self.class, &self.file)?;
        if scale::mm_per_pixel(&library)?.is_none() {
            warn!("this station has no scale, so the classes will fit only cameras that show parts at the same size");
        }
        say(format_args!("exported {} to {}", count(classes.len(), "class"), self.file.display()))
    }

    pub fn import(self) -> Result<()> {
        fs::metadata(&self.file).with_context(|| format!("{} cannot be read", self.file.display()))?;
        self.data.create_if_missing()?;
        let mut library = self.data.open()?;
        let imported = fleet::import(&mut library, &self.file, &self.class);
        let imported = imported.with_context(|| format!("{} cannot be imported", self.file.display()))?;
        let program = programs::active(&library)?;
        for (verb, classes) in [("added", &imported.added), ("replaced", &imported.replaced)] {
            classes.iter().try_for_each(|class| say(format_args!("{verb} {}", class.name)))?;
        }
        match imported.factor {
            Some(factor) => {
                say(format_args!("this camera shows parts {factor:.3} times as large, which is allowed for"))?
            }
            None => warn!("sizes stay in pixels, since one of the two stations has no scale"),
        }
        for Class { name, .. } in imported.added.iter().filter(|class| !program.passes(class.id)) {
            info!("the program {} does not pass {name} yet", program.name);
        }
        tell_undo(&library, "takes the import back");
        Ok(())
    }
}
