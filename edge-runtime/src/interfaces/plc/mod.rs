//! What a PLC sees and does, whichever protocol carries it. `docs/plc.md` promises the numbers here.

mod handshake;
mod outcome;
mod results;

pub use handshake::{Handshake, Overflows};
pub use outcome::Outcome;
use smart_default::SmartDefault;
use strum::VariantArray;

use crate::firmware::Status;

/// Selected after a restart, so that a PLC that does not select again cannot load the program that passes everything.
const NO_PROGRAM: u16 = u16::MAX;

/// All that a client is shown, at one moment.
pub struct Snapshot {
    pub status: Status,
    /// A bit for each [`Flag`].
    pub flags: u16,
    /// The result that is shown, with its number.
    pub result: Option<(u64, Outcome)>,
    pub waiting: u64,
    pub command_error: Option<CommandError>,
    pub written: Written,
}

/// All that a client writes.
#[derive(Clone, SmartDefault)]
pub struct Written {
    /// A bit for each [`Control`].
    pub control: u16,
    #[default(NO_PROGRAM)]
    pub program: u16,
    pub lot: Vec<u8>,
}

impl Written {
    /// The text up to the first zero byte. A blank one is no lot.
    fn lot(&self) -> Result<Option<String>, CommandError> {
        let bytes = self.lot.iter().copied().take_while(|&byte| byte != 0);
        let text = String::from_utf8(bytes.collect()).or(Err(CommandError::BadLot))?;
        Ok(Some(text).filter(|text| !text.trim().is_empty()))
    }
}

/// The client's bits. Each acts as it rises.
#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray)]
pub enum Control {
    Trigger = 0,
    ResultAck = 1,
    ClearResults = 2,
    LoadProgram = 3,
    Lock = 4,
    Unlock = 5,
    ResetCounts = 6,
    SetLot = 7,
    WrongParts = 8,
}

impl Control {
    pub fn is_in(self, register: u16) -> bool {
        register >> self as u16 & 1 == 1
    }
}

/// The station's bits.
#[derive(Debug, Clone, Copy, VariantArray)]
pub enum Flag {
    Ready = 0,
    TriggerReady = 1,
    TriggerAck = 2,
    Busy = 3,
    ResultValid = 4,
    Pass = 5,
    Reject = 6,
    Heartbeat = 7,
    Fault = 8,
    Warning = 9,
    Locked = 10,
    CommandDone = 11,
    CommandFailed = 12,
}

/// Why a result is a reject.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Verdict = 1,
    Program = 2,
    Late = 3,
    Fault = 4,
    TriggerRefused = 5,
    Stale = 6,
    Overflow = 7,
    CutOff = 8,
    Count = 9,
    Changeover = 10,
}

#[derive(Clone, Copy)]
pub enum CommandError {
    NoSuchProgram = 1,
    Library = 2,
    Conflict = 3,
    StillLocked = 4,
    BadLot = 5,
}
