//! `host-trainer` through its command line, and its models through `edge-runtime`'s.

#[path = "../common.rs"]
mod common;
mod data;
mod fine_tune;
mod glyphs;
#[cfg(feature = "wgpu")]
mod gpu;
mod import;
mod methods;
mod outliner;
mod pretrained;
mod runs;

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
    process::{Command, Stdio},
    thread::{self, JoinHandle},
    time::Duration,
};

use common::{Outcome, Scratch};

const TRAINER: &str = env!("CARGO_BIN_EXE_host-trainer");
const TINY: &str = "
    input = { size = 24, colour = 'grey', locate = false, rotations = 1 }
    tower = { kind = 'plain', channels = [12, 24, 32], embedding = 32 }
    [training]
    learning_rate = 0.005
    hard_negatives = 0.0
";

impl Scratch {
    fn trainer(&self, words: &str) -> Outcome {
        Outcome::of(&mut self.command(TRAINER, words))
    }

    /// Cargo names only a package's own programs; `make test` builds this one beside the trainer.
    fn runtime(&self, words: &str) -> Outcome {
        Outcome::of(&mut self.command(Path::new(TRAINER).with_file_name("edge-runtime"), words))
    }

    fn train(&self, recipe: &str, out: &str) -> Outcome {
        self.write("recipe.toml", recipe);
        self.trainer(&format!("train --recipe recipe.toml --data seen --device cpu --out {out}"))
    }

    /// Starts a run, and kills it once its folder `out` has a checkpoint.
    fn kill_at_checkpoint(&self, mut train: Command, out: &str) {
        let mut run = train.stderr(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
        while !self.path(out).join("checkpoint.safetensors").exists() {
            assert!(run.try_wait().unwrap().is_none(), "the run ended before a checkpoint was seen");
            thread::sleep(Duration::from_millis(2));
        }
        run.kill().unwrap();
        run.wait().unwrap();
    }

    fn report(&self, out: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(&format!("{out}/report.json"))).unwrap()
    }

    fn with_glyphs(classes: u64) -> Self {
        let scratch = Self::new();
        glyphs::write(&scratch, "seen", 0..classes, 8);
        scratch
    }
}

/// A web server on loopback that gives these answers in turn. Returns its address, and then each request's first line.
fn serve(answers: Vec<(&'static str, Vec<u8>)>) -> (String, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = move |(status, body): (&str, Vec<u8>)| {
        let (mut stream, _) = listener.accept().unwrap();
        let request: Vec<_> =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
        stream.write_all(&body).unwrap();
        request[0].clone()
    };
    (url, thread::spawn(move || answers.into_iter().map(answer).collect()))
}

#[test]
fn a_tiny_tower_learns_is_exported_and_identifies_after_a_restart() {
    let scratch = Scratch::with_glyphs(120);
    glyphs::write(&scratch, "unseen", 1000..1030, 6);
    scratch.train(&format!("{TINY}batches = 0"), "untrained").ok();
    let trained = scratch.train(&format!("{TINY}batches = 200"), "trained").ok();
    assert!(trained.stderr.contains("training on the CPU") && trained.stdout.contains("tract (int8) against burn"));
    let accuracy = |run: &str| {
        let outcome = scratch.trainer(&format!("eval --model {run}/model.onnx --data unseen --json")).ok();
        outcome.json()[0]["accuracy"]["percent"].as_f64().unwrap()
    };
    let (before, after) = (accuracy("untrained"), accuracy("trained"));
    assert!(after > before + 15.0 && after > 70.0, "from {before} to {after}");

    glyphs::write(&scratch, "taught", 1000..1005, 1);
    scratch.runtime("enroll --data data --model trained/model.onnx --from taught").ok();
    let truths: Vec<_> = (1000..1005).flat_map(|class| (1..6).map(move |picture| (class, picture))).collect();
    let queries: Vec<_> = truths.iter().map(|(class, picture)| format!("unseen/{class}/{picture}.png")).collect();
    let identify =
        |model: &str| scratch.runtime(&format!("identify --data data {model} --json {}", queries.join(" "))).ok();
    let first = identify("--model trained/model.onnx");
    let right =
        first.column("nearest").iter().zip(&truths).filter(|(named, truth)| **named == truth.0.to_string()).count();
    assert!(right >= 20, "{right} of 25");
    let seen_again = scratch.runtime("identify --data data --model trained/model.onnx --json taught/1002/0.png").ok();
    assert_eq!(seen_again.column("class"), ["1002"]);

    // A tower that takes whole pictures cannot speak for either of two parts in one frame.
    let blots =
        |x: u32, y: u32| image::Rgb([if (30..60).contains(&(x % 100)) && (30..60).contains(&y) { 0 } else { 220 }; 3]);
    scratch.save("belt/0.png", &image::RgbImage::from_fn(200, 100, blots));
    let crowded = scratch.runtime("run --data data --model trained/model.onnx --source belt --json");
    assert_eq!(crowded.fails_with(&["2 parts are in view"]).column("verdict"), ["error", "error"]);

    // The library keeps pictures, so it serves another model, and then this one again.
    assert_eq!(scratch.runtime("identify --data data --json taught/1002/0.png").ok().column("nearest"), ["1002"]);
    assert_eq!(identify("--model trained/model.onnx").stdout, first.stdout);
}

#[test]
fn a_wrong_recipe_is_named() {
    let scratch = Scratch::with_glyphs(6);
    for (recipe, reason) in [
        (format!("{TINY}batchs = 5"), "batchs"),
        (format!("{TINY}pictures_per_class = 1"), "training.pictures_per_class is 1"),
        (TINY.replace("0.005", "nan"), "training.learning_rate is NaN"),
        (TINY.replace("[12, 24, 32]", "[]"), "tower.channels"),
        (TINY.replace("[12, 24, 32]", "[4, 4, 4, 4, 4]"), "tower.channels"),
        (TINY.replace("plain", "vgg"), "vgg"),
        (TINY.replace("'plain'", "'compact', blocks = [1]"), "tower.blocks"),
        (TINY.replace("'plain', channels = [12, 24, 32]", "'koch'"), "needs at least 65"),
        (TINY.replace("'plain'", "'koch'"), "unknown field `channels`"),
        (TINY.replace("locate = false", "locate = true, centre_ink = true"), "input.centre_ink"),
        (format!("objective = {{ kind = 'cosface', margin = 2 }}{TINY}"), "objective.margin is 2"),
        (format!("objective = {{ kind = 'relation', margin = 2 }}{TINY}"), "unknown field `margin`"),
        (format!("augment.turned_classes = true{}", TINY.replace("ns = 1", "ns = 4")), "input.rotations = 1"),
        (format!("{TINY}groups_per_batch = 9"), "training.groups_per_batch is 9"),
        (format!("version = 9{TINY}"), "version is 9"),
    ] {
        scratch.train(&recipe, "out").fails_with(&["recipe.toml", reason]);
    }
    scratch.write("recipe.toml", TINY);
    scratch.trainer("train --recipe recipe.toml --out out").fails_with(&["--data"]);
    scratch.train(TINY, "recipe.toml/out").fails_with(&["cannot write"]);
    #[cfg(not(feature = "wgpu"))]
    scratch
        .trainer("train --recipe recipe.toml --data seen --device gpu --out out")
        .fails_with(&["lacks the wgpu feature"]);
}
