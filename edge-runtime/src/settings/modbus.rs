use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use ipnet::IpNet;
use serde::{Deserialize, Deserializer, de::Error};
use smart_default::SmartDefault;

use super::{HOUR_MS, within};

/// Which half of a 32-bit number is in the register with the lower address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "they are the two orders")]
pub enum WordOrder {
    HighFirst,
    LowFirst,
}

/// The `[modbus]` table.
#[derive(Debug, Clone, SmartDefault, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ModbusSettings {
    /// The server's address and port.
    #[serde(deserialize_with = "address_and_port")]
    #[default((Ipv4Addr::LOCALHOST, 502).into())]
    pub listen: SocketAddr,
    #[serde(deserialize_with = "networks")]
    allow: Vec<IpNet>,
    /// The order of a 32-bit number's registers.
    #[default(WordOrder::HighFirst)]
    pub word_order: WordOrder,
    /// How many results may wait for the PLC.
    #[default(Queueing::default().queue)]
    pub queue: usize,
    /// A pass that has waited this long is shown as a reject.
    #[default(Queueing::default().stale_ms)]
    pub stale_ms: u32,
    /// For a PLC that does not acknowledge: each result is shown this long, and then none is for as long.
    pub hold_ms: Option<u32>,
}

/// How results wait for a client.
#[derive(Debug, Clone, Copy, SmartDefault)]
#[cfg_attr(not(feature = "program"), expect(dead_code, reason = "there is no server"))]
pub(crate) struct Queueing {
    /// The one in the settings file.
    #[default("modbus")]
    pub table: &'static str,
    #[default(64)]
    pub queue: usize,
    #[default(5000)]
    pub stale_ms: u32,
    pub hold_ms: Option<u32>,
    pub keeps_latest_only: bool,
}

impl Queueing {
    pub(super) fn check(self) -> Result<(), String> {
        let Self { table, queue, stale_ms, hold_ms, .. } = self;
        within(&format!("{table}.queue"), queue, 2..=10_000)?;
        within(&format!("{table}.stale_ms"), stale_ms, 100..=24 * HOUR_MS)?;
        hold_ms.map_or(Ok(()), |hold_ms| within(&format!("{table}.hold_ms"), hold_ms, 10..=stale_ms / 2))
    }
}

impl ModbusSettings {
    /// Whether `allow` lets this client in. Without a list, only the board itself is let in.
    pub fn allows(&self, client: IpAddr) -> bool {
        // A server on `[::]` sees an IPv4 client as `::ffff:a.b.c.d`.
        let client = client.to_canonical();
        if self.allow.is_empty() { client.is_loopback() } else { self.allow.iter().any(|net| net.contains(&client)) }
    }

    pub(crate) fn queueing(&self) -> Queueing {
        Queueing { queue: self.queue, stale_ms: self.stale_ms, hold_ms: self.hold_ms, ..Queueing::default() }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.queueing().check()?;
        if self.allow.is_empty() && !self.listen.ip().is_loopback() {
            return Err(format!("modbus.listen is {}, so modbus.allow must list the PLC's address", self.listen));
        }
        Ok(())
    }
}

pub(super) fn address_and_port<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SocketAddr, D::Error> {
    let text = String::deserialize(deserializer)?;
    text.parse()
        .map_err(|_| D::Error::custom(format!("{text:?} is not an address and a port, such as \"0.0.0.0:502\"")))
}

fn networks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<IpNet>, D::Error> {
    let network = |text: &String| match (text.parse::<IpAddr>(), text.parse::<IpNet>()) {
        (Ok(address), _) => Ok(address.to_canonical().into()),
        (_, Ok(net)) if net == net.trunc() => Ok(net),
        // This is how a PLC's own address is often written down, and it would let in its whole network.
        (_, Ok(net)) => Err(format!("{text:?} is ambiguous; write \"{}\" or \"{}\"", net.addr(), net.trunc())),
        _ => Err(format!("{text:?} is neither an address such as \"10.0.0.5\" nor a network such as \"10.0.0.0/24\"")),
    };
    Vec::<String>::deserialize(deserializer)?.iter().map(network).collect::<Result<_, _>>().map_err(D::Error::custom)
}
