//! The register map, as `docs/plc.md` promises it.

use std::ops::Range;

use crate::{
    base::{Cause, Inspection, MAX_GAUGES, Measures, Rejection, Verdict},
    firmware::Status,
    settings::WordOrder,
};

const MAP_VERSION: u16 = 1;
const SCORE_SCALE: f64 = 10_000.0;
const DIFFERENCE_SCALE: f64 = 1000.0;
const NOT_LOOKED_AT: u16 = u16::MAX;
const NO_VALUE: u32 = u32::MAX;
const NO_ANGLE: u16 = u16::MAX;

pub const STATUS: usize = 0;
/// The PLC writes this register and the next, which selects a program.
pub const CONTROL: usize = 100;
/// The PLC writes a lot's name here. The addresses between the two blocks are not in the map.
const SELECT_LOT: usize = 200;
const LOT_REGISTERS: usize = 16;
pub const REGISTERS: usize = SELECT_LOT + LOT_REGISTERS;
pub const READABLE: [Range<usize>; 2] = [0..CONTROL + 2, SELECT_LOT..REGISTERS];
pub const WRITABLE: [Range<usize>; 2] = [CONTROL..CONTROL + 2, SELECT_LOT..REGISTERS];
/// Selected after a restart, so that a PLC that does not select again cannot load the program that passes everything.
const NO_PROGRAM: u16 = u16::MAX;

/// The registers that the PLC writes.
#[derive(Clone, Copy)]
pub struct Written {
    pub control: u16,
    pub program: u16,
    lot: [u16; LOT_REGISTERS],
}

impl Written {
    pub const AT_START: Self = Self { control: 0, program: NO_PROGRAM, lot: [0; LOT_REGISTERS] };

    /// The address must be [`WRITABLE`].
    pub fn at(&mut self, address: usize) -> &mut u16 {
        match address {
            SELECT_LOT.. => &mut self.lot[address - SELECT_LOT],
            CONTROL => &mut self.control,
            _ => &mut self.program,
        }
    }

    /// The text up to the first zero byte. A blank one is no lot.
    pub fn lot(&self) -> Result<Option<String>, CommandError> {
        let bytes = self.lot.iter().flat_map(|register| register.to_be_bytes()).take_while(|&byte| byte != 0);
        let text = String::from_utf8(bytes.collect()).or(Err(CommandError::BadLot))?;
        Ok(Some(text).filter(|text| !text.trim().is_empty()))
    }
}

/// The control register's bits. Each acts as it rises.
#[derive(Clone, Copy, PartialEq, Eq)]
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

/// The status register's bits.
#[derive(Clone, Copy)]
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

/// What the PLC is told of one verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Outcome {
    /// `None` passes.
    pub reason: Option<Reason>,
    verdict: u16,
    score: u16,
    class_id: u32,
    verdict_number: u32,
    program: u16,
    parts: u16,
    part_id: u64,
    overrules: u32,
    difference: u16,
    cause: u16,
    angle: u16,
    /// In pixels, and in millimetres.
    measures: [[u32; 4]; 2],
    /// In thousandths, by their numbers; and a bit for each that fails.
    gauges: [u32; MAX_GAUGES as usize],
    failed_gauges: u16,
}

impl Outcome {
    /// One that rests on no verdict.
    pub fn bare(reason: Option<Reason>) -> Self {
        Self {
            reason,
            verdict: 5,
            score: 0,
            class_id: 0,
            verdict_number: 0,
            program: 0,
            parts: 0,
            part_id: 0,
            overrules: 0,
            difference: NOT_LOOKED_AT,
            cause: 0,
            angle: NO_ANGLE,
            measures: Default::default(),
            gauges: [NO_VALUE; _],
            failed_gauges: 0,
        }
    }

    pub fn of(inspection: &Inspection) -> Self {
        let decision = &inspection.answer.main;
        let gauge = |place: usize| decision.gauges.values().find(|gauge| gauge.number as usize == place + 1);
        Self {
            gauges: std::array::from_fn(|place| {
                gauge(place).and_then(|gauge| gauge.value).map_or(NO_VALUE, |value| (1000.0 * value).round() as u32)
            }),
            failed_gauges: (0..MAX_GAUGES as usize)
                .map(|place| u16::from(gauge(place).is_some_and(|gauge| !gauge.passed)) << place)
                .sum(),
            reason: inspection.reason.map(|reason| match reason {
                Rejection::Verdict | Rejection::Overruled => Reason::Verdict,
                Rejection::Program => Reason::Program,
                Rejection::Late => Reason::Late,
                Rejection::CutOff => Reason::CutOff,
                Rejection::Count => Reason::Count,
                Rejection::Changeover => Reason::Changeover,
                Rejection::Fault => Reason::Fault,
            }),
            verdict: match decision.verdict {
                Verdict::Known => 1,
                Verdict::Unfamiliar => 2,
                Verdict::Ambiguous => 3,
                Verdict::Empty => 4,
                Verdict::Error => 5,
            },
            score: decision.score.map_or(0, |score| (score * SCORE_SCALE) as u16),
            class_id: inspection.class_id.map_or(0, |id| id.try_into().unwrap_or(u32::MAX)),
            verdict_number: inspection.number as u32,
            program: saturate(inspection.program),
            parts: saturate(inspection.answer.parts.len()),
            part_id: decision.part_id.unwrap_or(0),
            overrules: inspection.overrules.unwrap_or(0) as u32,
            // Rounded up, so that a part over its limit never reads as within it.
            difference: decision
                .difference
                .map_or(NOT_LOOKED_AT, |share| ((share * DIFFERENCE_SCALE).ceil() as u16).min(NOT_LOOKED_AT - 1)),
            angle: decision.measures.map_or(NO_ANGLE, |measures| (100.0 * measures.angle) as u16),
            measures: [decision.measures, decision.measures_mm].map(|measures| measures.map_or([0; 4], hundredths)),
            cause: match decision.cause {
                None => 0,
                Some(Cause::Look) => 1,
                Some(Cause::Outline) => 2,
                Some(Cause::Difference) if decision.mirrored => 5,
                Some(Cause::Difference) => 3,
                Some(Cause::Rival) => 4,
                Some(Cause::Overlap) => 6,
                Some(Cause::Gauge) => 7,
            },
        }
    }
}

/// All that the registers show, at one moment.
pub struct Snapshot<'a> {
    pub status: &'a Status,
    pub flags: &'a [(Flag, bool)],
    /// The result that is shown, with its number.
    pub result: Option<(u64, Outcome)>,
    pub waiting: u64,
    pub command_error: Option<CommandError>,
    pub written: Written,
}

impl Snapshot<'_> {
    pub fn registers(&self, order: WordOrder) -> [u16; REGISTERS] {
        let long = |number: u32| match order {
            WordOrder::HighFirst => [(number >> 16) as u16, number as u16],
            WordOrder::LowFirst => [number as u16, (number >> 16) as u16],
        };
        let mut registers = [0; REGISTERS];
        let mut put = |address: usize, values: &[u16]| registers[address..][..values.len()].copy_from_slice(values);
        let Status { faults, program, counters, counts, lot, .. } = self.status;

        put(STATUS, &[self.flags.iter().fold(0, |bits, &(flag, is_set)| bits | u16::from(is_set) << flag as u16)]);
        put(1, &[faults.first().map_or(0, |raised| raised.code)]);
        put(2, &[saturate(program.id)]);
        put(3, &[saturate(self.waiting)]);
        if let Some((number, outcome)) = self.result {
            put(4, &long(number as u32));
            put(6, &[outcome.verdict]);
            put(7, &[outcome.reason.map_or(0, |reason| reason as u16)]);
            put(8, &long(outcome.class_id));
            put(10, &[outcome.score]);
            put(11, &[outcome.parts]);
            put(12, &long(outcome.verdict_number));
            put(14, &[outcome.program]);
            put(24, &long(outcome.part_id as u32));
            put(26, &long((outcome.part_id >> 32) as u32));
            put(28, &long(outcome.overrules));
            put(36, &[outcome.difference, outcome.cause, outcome.angle, outcome.failed_gauges]);
            put(76, outcome.gauges.map(long).as_flattened());
            put(60, outcome.measures.map(|measures| measures.map(long)).as_flattened().as_flattened());
        }
        put(15, &[self.command_error.map_or(0, |error| error as u16)]);
        put(16, &long(counters.passed as u32));
        put(18, &long(counters.rejected as u32));
        put(20, &long(counters.frames as u32));
        put(22, &[MAP_VERSION]);
        put(30, &long(counts.passed as u32));
        put(32, &long(counts.rejected as u32));
        put(34, &long(counts.overruled as u32));
        let lot = lot.as_deref().unwrap_or_default();
        let pairs = lot.as_bytes()[..lot.floor_char_boundary(2 * LOT_REGISTERS)].chunks(2);
        put(40, &Vec::from_iter(pairs.map(|pair| u16::from_be_bytes([pair[0], pair.get(1).copied().unwrap_or(0)]))));
        put(CONTROL, &[self.written.control, self.written.program]);
        put(SELECT_LOT, &self.written.lot);
        registers
    }
}

fn hundredths(Measures { centre: [x, y], length, width, .. }: Measures) -> [u32; 4] {
    [x, y, length, width].map(|value| (100.0 * value).round() as u32)
}

fn saturate(number: impl TryInto<u16>) -> u16 {
    number.try_into().unwrap_or(u16::MAX)
}
