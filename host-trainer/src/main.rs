//! The trainer's command line.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};
use edge_runtime::model::{Model, Size};
use host_trainer::{DeviceChoice, Episodes, FineTuning, Import, Job};

/// Training frees and takes large buffers at every step, which the system allocator hands back to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Train a Siamese tower for edge-runtime, and measure it.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Train a tower, and export it as DIR/model.onnx. The same command resumes an interrupted run
    Train {
        /// The recipe, such as models/starter.toml
        #[arg(long, value_name = "FILE")]
        recipe: PathBuf,
        /// A folder with one sub-folder per class, a zip file of one, or MNIST's IDX files, in place of the recipe's
        #[arg(long, value_name = "FOLDER")]
        data: Option<PathBuf>,
        /// Where to train
        #[arg(long, value_enum, default_value_t)]
        device: DeviceChoice,
        /// Start from the weights.safetensors of an earlier run of the same tower
        #[arg(long, value_name = "FILE")]
        start_from: Option<PathBuf>,
        /// The folder for the model, its float weights, the recipe and a report; created when missing
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Train the built-in parts tower on your own pictures, export it as DIR/model.onnx, and report before and after
    FineTune {
        /// Five or more classes: a folder with one sub-folder per class, or a zip file of one
        #[arg(long, value_name = "FOLDER")]
        data: PathBuf,
        /// A changed copy of models/fine-tune.toml
        #[arg(long, value_name = "FILE")]
        recipe: Option<PathBuf>,
        /// Where to train
        #[arg(long, value_enum, default_value_t)]
        device: DeviceChoice,
        /// The folder for the model, its float weights, the recipe and the reports; created when missing
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Train the outliner on generated pictures, and export it as DIR/model.onnx. The same command resumes a run
    Outliner {
        /// The recipe, such as models/outliner.toml
        #[arg(long, value_name = "FILE")]
        recipe: PathBuf,
        /// Where to train
        #[arg(long, value_enum, default_value_t)]
        device: DeviceChoice,
        /// Start from the weights.safetensors of an earlier run
        #[arg(long, value_name = "FILE")]
        start_from: Option<PathBuf>,
        /// The folder for the model, its float weights and a sheet of its answers; created when missing
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Make DIR/model.onnx from a float ONNX embedding network, as PyTorch or timm exports one
    Import {
        /// The network, from [1, channels, size, size] to [1, n]
        #[arg(long, value_name = "FILE")]
        onnx: PathBuf,
        /// Three or more classes, to set the threshold: a folder with one sub-folder per class, or a zip file of one
        #[arg(long, value_name = "FOLDER")]
        data: PathBuf,
        /// The side of its input, where the file leaves that open
        #[arg(long, value_name = "PIXELS")]
        size: Option<u32>,
        /// What it takes off each channel, where white is 1 [default: ImageNet's 0.485,0.456,0.406]
        #[arg(long, value_name = "R,G,B", value_delimiter = ',')]
        mean: Option<Vec<f32>>,
        /// What it then divides by [default: ImageNet's 0.229,0.224,0.225]
        #[arg(long, value_name = "R,G,B", value_delimiter = ',')]
        std: Option<Vec<f32>>,
        /// The output that is the embedding, where several could be
        #[arg(long, value_name = "NAME")]
        output: Option<String>,
        /// Give it whole pictures, in place of each part's crop
        #[arg(long)]
        whole: bool,
        /// How many rotations of each view are matched [default: 4]
        #[arg(long, value_name = "N")]
        rotations: Option<u32>,
        /// The folder for the model; created when missing
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Measure an exported model on fixed, seeded episodes
    Eval {
        /// The model
        #[arg(long, value_name = "FILE")]
        model: PathBuf,
        /// Classes that training never saw: a folder with one sub-folder per class, a zip file of one, or IDX files
        #[arg(long, value_name = "FOLDER")]
        data: PathBuf,
        /// The classes taught in each episode [default: two thirds of a group, and at most 20]
        #[arg(long, value_name = "N")]
        ways: Option<usize>,
        /// The views taught of each class
        #[arg(long, value_name = "K", default_value_t = Episodes::default().shots)]
        shots: usize,
        /// The number of episodes
        #[arg(long, value_name = "COUNT", default_value_t = Episodes::default().count)]
        episodes: usize,
        /// Leave size out of the comparison, for pictures taken from varying distances
        #[arg(long)]
        ignore_size: bool,
        /// Print a JSON object
        #[arg(long)]
        json: bool,
    },
    /// Download a public data set, and check its contents
    Download {
        /// The data set
        #[arg(value_enum)]
        set: DataSet,
        /// The folder for its zip files; created when missing
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The web folder that holds them, for a mirror
        #[arg(long, value_name = "URL")]
        from: Option<String>,
    },
}

#[derive(Clone, ValueEnum)]
enum DataSet {
    /// Handwritten characters of 50 alphabets, by Lake, Salakhutdinov and Tenenbaum (MIT licence)
    Omniglot,
}

fn main() -> ExitCode {
    match execute(Arguments::parse().command) {
        Ok(0) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            writeln!(io::stderr(), "error: {error:#}").ok();
            ExitCode::FAILURE
        }
    }
}

/// Returns the number of inputs that could not be read.
fn execute(command: Command) -> Result<usize> {
    match command {
        Command::Train { recipe, data, device, start_from, out } => {
            let mut job = Job::new(recipe, out);
            (job.data, job.device, job.start_from) = (data, device, start_from);
            let report = host_trainer::train(&job)?;
            writeln!(io::stdout(), "{report}\nwrote {}", job.model_path().display())?;
            Ok(report.unread_inputs)
        }
        Command::Outliner { recipe, device, start_from, out } => {
            let mut job = Job::new(recipe, out);
            (job.device, job.start_from) = (device, start_from);
            let report = host_trainer::train_outliner(&job)?;
            writeln!(io::stdout(), "{report}\nwrote {}", job.model_path().display())?;
            Ok(0)
        }
        Command::FineTune { data, recipe, device, out } => {
            let mut job = FineTuning::new(data, out);
            (job.recipe, job.device) = (recipe, device);
            let comparison = host_trainer::fine_tune(&job)?;
            writeln!(io::stdout(), "{comparison}\nwrote {}", job.model_path().display())?;
            Ok(comparison.unread_inputs)
        }
        Command::Import { onnx, data, size, mean, std, output, whole, rotations, out } => {
            let mut job = Import::new(onnx, data, out);
            (job.size, job.output, job.locate) = (size, output, !whole);
            job.mean = mean.unwrap_or(job.mean);
            job.deviation = std.unwrap_or(job.deviation);
            job.rotations = rotations.unwrap_or(job.rotations);
            let imported = host_trainer::import(&job)?;
            writeln!(io::stdout(), "{imported}\nwrote {}", job.model_path().display())?;
            Ok(imported.unread_inputs)
        }
        Command::Eval { model, data, ways, shots, episodes: count, ignore_size, json } => {
            let mut episodes = Episodes::default();
            (episodes.ways, episodes.shots, episodes.count) = (ways, shots, count);
            let size = if ignore_size { Size::Ignored } else { Size::Compared };
            let evaluation = host_trainer::evaluate(&Model::load(&model)?, &data, size, &episodes)?;
            let text = if json { serde_json::to_string(&evaluation)? } else { evaluation.figures.to_string() };
            writeln!(io::stdout(), "{text}")?;
            Ok(evaluation.unread_inputs)
        }
        Command::Download { set: DataSet::Omniglot, out, from } => {
            for path in host_trainer::download_omniglot(from.as_deref(), &out)? {
                writeln!(io::stdout(), "checked {}", path.display())?;
            }
            Ok(0)
        }
    }
}
