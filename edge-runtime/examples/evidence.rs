//! Prints a library's samples, and then one line for each picture, for `tests/benchmarks/fit_limits.py`.
//!
//! `evidence DATA MODEL [--whole] PICTURE...`

use std::{env, error::Error};

use edge_runtime::{Library, Station, bench, model::Model, picture};

fn main() -> Result<(), Box<dyn Error>> {
    let mut words = env::args().skip(1).peekable();
    let (data, model) = words.next().zip(words.next()).ok_or("expected DATA MODEL [--whole] PICTURE...")?;
    let mut station = Station::new(Library::open_existing(data.as_ref())?, Model::load(model.as_ref())?)?;
    if words.next_if_eq("--whole").is_some() {
        station.set_whole();
    }
    println!("{}", bench::samples(&station)?);
    for path in words {
        println!("{}", bench::evidence(&station, &picture::load(path.as_ref())?)?);
    }
    Ok(())
}
