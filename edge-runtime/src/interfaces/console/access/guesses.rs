//! The limit on wrong passwords, for each client and for all together.

use std::{
    collections::HashMap,
    net::IpAddr,
    time::{Duration, Instant},
};

use super::Password;

const OF_A_CLIENT: Rate = Rate { at_once: 5, then_every: Duration::from_secs(30) };
/// For a guesser with many addresses.
const OF_ALL: Rate = Rate { at_once: 30, then_every: Duration::from_secs(3) };
const MAX_PROVEN: usize = 1024;

#[derive(Clone, Copy)]
struct Rate {
    at_once: u32,
    then_every: Duration,
}

/// When the wrong guesses so far will all have been forgiven.
#[derive(Clone, Copy, Default)]
struct Debt(Option<Instant>);

impl Debt {
    /// The error is how long to wait.
    fn allows(self, rate: Rate, now: Instant) -> Result<(), Duration> {
        let wait = (self.0.unwrap_or(now) - now).saturating_sub(rate.then_every * (rate.at_once - 1));
        if wait.is_zero() { Ok(()) } else { Err(wait) }
    }

    fn add(&mut self, rate: Rate, now: Instant) {
        self.0 = Some(self.0.unwrap_or(now).max(now) + rate.then_every);
    }
}

#[derive(Default)]
pub struct Guesses {
    of_clients: HashMap<IpAddr, Debt>,
    of_all: Debt,
    /// What each client last got in with. A script that sends it again costs no argon2, and no guesser can lock it out.
    proven: HashMap<IpAddr, [u8; 32]>,
}

impl Guesses {
    /// Whether the guess is right, or how long to wait before it will be looked at.
    pub fn check(&mut self, client: IpAddr, guess: &str, password: &Password, now: Instant) -> Result<bool, Duration> {
        self.check_with(client, password.fingerprint(guess), || password.matches(guess), now)
    }

    fn check_with(
        &mut self,
        client: IpAddr,
        fingerprint: [u8; 32],
        is_right: impl FnOnce() -> bool,
        now: Instant,
    ) -> Result<bool, Duration> {
        self.of_clients.retain(|_, debt| debt.0 > Some(now));
        self.of_clients.get(&client).map_or(Ok(()), |debt| debt.allows(OF_A_CLIENT, now))?;
        let proven = self.proven.get(&client);
        if proven == Some(&fingerprint) {
            return Ok(true);
        }
        let outcome = self.of_all.allows(OF_ALL, now).map(|()| is_right());
        // Missing the proven password is a wrong guess too, even where argon2 was not asked.
        if outcome == Ok(false) || (outcome.is_err() && proven.is_some()) {
            self.of_clients.entry(client).or_default().add(OF_A_CLIENT, now);
        }
        if outcome? {
            if self.proven.len() >= MAX_PROVEN {
                self.proven.clear();
            }
            self.proven.insert(client, fingerprint);
        } else {
            self.of_all.add(OF_ALL, now);
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RIGHT: u8 = 1;
    const WRONG: u8 = 2;

    fn guess(guesses: &mut Guesses, client: u8, guess: u8, now: Instant) -> Result<bool, u64> {
        guesses
            .check_with([192, 0, 2, client].into(), [guess; 32], || guess == RIGHT, now)
            .map_err(|wait| wait.as_secs())
    }

    #[test]
    fn a_client_gets_five_guesses_and_then_one_every_half_minute_even_if_it_is_right() {
        let (mut guesses, now) = (Guesses::default(), Instant::now());
        assert_eq!(guess(&mut guesses, 1, RIGHT, now), Ok(true));
        (0..5).for_each(|_| assert_eq!(guess(&mut guesses, 1, WRONG, now), Ok(false)));
        assert_eq!(guess(&mut guesses, 1, RIGHT, now), Err(30));
        assert_eq!(guess(&mut guesses, 2, RIGHT, now), Ok(true));
        let later = now + Duration::from_secs(30);
        assert_eq!(
            [RIGHT, WRONG, WRONG].map(|word| guess(&mut guesses, 1, word, later)),
            [Ok(true), Ok(false), Err(30)]
        );
    }

    #[test]
    fn many_addresses_share_one_limit_which_spares_a_client_that_got_in_before() {
        let (mut guesses, now) = (Guesses::default(), Instant::now());
        assert_eq!(guess(&mut guesses, 0, RIGHT, now), Ok(true));
        assert_eq!((1..=200).filter(|&client| guess(&mut guesses, client, WRONG, now).is_ok()).count(), 30);
        assert_eq!(guesses.of_clients.len(), 30);
        assert_eq!(guesses.check_with([192, 0, 2, 0].into(), [RIGHT; 32], || unreachable!(), now), Ok(true));
        (0..5).for_each(|_| assert_eq!(guess(&mut guesses, 0, WRONG, now), Err(3)));
        assert_eq!(guess(&mut guesses, 0, RIGHT, now), Err(30));
    }
}
