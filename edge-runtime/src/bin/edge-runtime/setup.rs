//! Setting the console's password, and opening the console to the network.

use std::{
    fs, io,
    io::{BufRead, IsTerminal, Read},
    net::{Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use edge_runtime::{
    durable,
    interfaces::{
        console::{CERTIFICATE_FILE, Password, ensure_certificate, urls},
        output::say,
    },
    settings::Settings,
};
use toml_edit::{DocumentMut, Item, Value};

use crate::args::{DEFAULT_PORT, Data, address};

const MAX_LINE_BYTES: u64 = 4096;

#[derive(Args)]
pub struct Setup {
    #[command(flatten)]
    data: Data,
    /// The settings file in which to set console.listen; created when missing. Without it, only the password is set
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The address to listen on [default: every IPv4 address of the board, port 8080]
    #[arg(long, value_name = "ADDR", value_parser = address, requires = "config")]
    listen: Option<SocketAddr>,
}

pub fn setup(arguments: &Setup) -> Result<()> {
    // All that can be refused is, before anything is written.
    let config = arguments.config.as_deref();
    let opening = config.map(|file| open_to_network(file, arguments.listen).map(|edit| (file, edit))).transpose()?;
    let (password, data) = (Password::new(&ask_for_password()?)?, &arguments.data.data);
    let console = config.filter(|file| file.exists()).map(Settings::read).transpose()?.unwrap_or_default().console;
    ensure_certificate(data, &console.names)?;
    password.write(data)?;
    say("The password is set. A running station takes it up at once, on every address, and ends every login.")?;
    let Some((file, (address, text))) = opening else {
        return say(format_args!("To open the console to the network, run with --listen 0.0.0.0:{DEFAULT_PORT}"));
    };
    durable::write(file, text.as_bytes()).with_context(|| format!("{} cannot be written", file.display()))?;
    say(format_args!("Start or restart the station with --config {}, and its console is at", file.display()))?;
    urls(address, console.is_encrypted_on(address)).iter().try_for_each(|url| say(format_args!("  {url}")))?;
    if console.is_encrypted_on(address) && console.cert_file.is_none() {
        let file = data.join(CERTIFICATE_FILE);
        say(format_args!(
            "A browser asks once whether to trust the station's certificate. Scripts need {}.",
            file.display()
        ))?;
    }
    Ok(())
}

fn ask_for_password() -> Result<String> {
    if io::stdin().is_terminal() {
        let password = rpassword::prompt_password("New password for the console: ")?;
        ensure!(password == rpassword::prompt_password("Once more: ")?, "the two differ; nothing was changed");
        return Ok(password);
    }
    let line = io::stdin().lock().take(MAX_LINE_BYTES).lines().next();
    let line = line.context("no password was given: run this at a terminal, or give it on standard input")?;
    Ok(line.context("the password cannot be read")?.trim_start_matches('\u{feff}').to_owned())
}

/// The address, and the settings with it in them and their comments kept.
fn open_to_network(file: &Path, wanted: Option<SocketAddr>) -> Result<(SocketAddr, String)> {
    let (mut old_address, mut text) = (None, "version = 1\n".to_owned());
    if file.exists() {
        old_address = Settings::read(file)?.console.listen;
        text = fs::read_to_string(file).with_context(|| format!("{} must be UTF-8 to be edited", file.display()))?;
    }
    let everywhere = (Ipv4Addr::UNSPECIFIED, old_address.map_or(DEFAULT_PORT, |old| old.port())).into();
    let address = wanted.or(old_address.filter(|old| !old.ip().is_loopback())).unwrap_or(everywhere);

    let mut settings: DocumentMut = text.trim_start_matches('\u{feff}').parse()?;
    let listen = &mut settings.entry("console").or_insert(toml_edit::table())["listen"];
    let mut value = Value::from(address.to_string());
    if let Some(old) = listen.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *listen = Item::Value(value);
    Ok((address, settings.to_string()))
}
