//! What the board is called.

use std::{
    fs,
    net::{IpAddr, Ipv4Addr, SocketAddr},
};

pub struct Names(Vec<String>);

impl Names {
    pub fn new(others: &[String]) -> Self {
        let own = host_name().map(|name| [format!("{}.local", name.split('.').next().unwrap_or_default()), name]);
        Self(own.into_iter().flatten().chain(others.iter().cloned()).collect())
    }

    /// Addresses are looked up each time, since DHCP may change them.
    pub fn include(&self, host: &str) -> bool {
        is_loopback(host)
            || self.0.iter().any(|name| is_same_name(name, host))
            || address(host).is_some_and(|address| interfaces().any(|interface| interface.ip() == address))
    }
}

/// Every name and address that the board has now, as far as a certificate can hold them.
pub fn every_name(others: &[String]) -> Vec<String> {
    let names = Names::new(others).0.into_iter().filter(|name| name.is_ascii()).chain(["localhost".to_owned()]);
    names.chain(interfaces().map(|interface| interface.ip().to_string())).collect()
}

pub fn is_loopback(host: &str) -> bool {
    is_same_name("localhost", host) || address(host).is_some_and(|address| address.is_loopback())
}

pub fn host_name() -> Option<String> {
    fs::read_to_string("/proc/sys/kernel/hostname").ok().map(|name| name.trim().to_owned())
}

/// What to type into a browser, to reach a console that listens on `address`.
pub fn urls(address: SocketAddr, is_encrypted: bool) -> Vec<String> {
    let scheme = if is_encrypted { "https" } else { "http" };
    let mut hosts = vec![address.ip()];
    if address.ip().is_unspecified() {
        let is_typable = |ip: &IpAddr| match ip {
            IpAddr::V4(ip) => !ip.is_loopback(),
            IpAddr::V6(ip) => address.is_ipv6() && !ip.is_loopback() && !ip.is_unicast_link_local(),
        };
        hosts = interfaces().map(|interface| interface.ip()).filter(is_typable).collect();
        hosts.push(Ipv4Addr::LOCALHOST.into());
    }
    hosts.into_iter().map(|host| format!("{scheme}://{}/", SocketAddr::new(host, address.port()))).collect()
}

fn interfaces() -> impl Iterator<Item = if_addrs::Interface> {
    if_addrs::get_if_addrs().into_iter().flatten()
}

fn is_same_name(first: &str, second: &str) -> bool {
    first.trim_end_matches('.').eq_ignore_ascii_case(second.trim_end_matches('.'))
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok().map(|address: IpAddr| address.to_canonical())
}
