//! The register map, as `docs/plc.md` promises it.

use std::ops::Range;

use crate::{
    base::Measures,
    firmware::Status,
    interfaces::plc::{Handshake, Written},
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
/// Every register, of which the client is about to be sent `span`.
pub fn read(handshake: &Handshake, span: &Range<usize>) -> [u16; REGISTERS] {
    let order = handshake.station.settings().modbus.as_ref().map_or(WordOrder::HighFirst, |modbus| modbus.word_order);
    let long = |number: u32| match order {
        WordOrder::HighFirst => [(number >> 16) as u16, number as u16],
        WordOrder::LowFirst => [number as u16, (number >> 16) as u16],
    };
    let mut registers = [0; REGISTERS];
    let mut put = |address: usize, values: &[u16]| registers[address..][..values.len()].copy_from_slice(values);
    let snapshot = handshake.read(span.contains(&STATUS));
    let Status { faults, program, counters, counts, lot, .. } = &snapshot.status;
    put(STATUS, &[snapshot.flags]);
    put(1, &[faults.first().map_or(0, |raised| raised.code)]);
    put(2, &[saturate(program.id)]);
    put(3, &[saturate(snapshot.waiting)]);
    if let Some((number, outcome)) = &snapshot.result {
        let (inspection, decision) = (&*outcome.inspection, &outcome.inspection.answer.main);
        put(4, &long(*number as u32));
        put(6, &[outcome.verdict(), outcome.reason.map_or(0, |reason| reason as u16)]);
        put(8, &long(inspection.class_id.map_or(0, |id| id.try_into().unwrap_or(u32::MAX))));
        put(10, &[decision.score.map_or(0, |score| (score * SCORE_SCALE) as u16), saturate(outcome.parts)]);
        put(12, &long(inspection.number as u32));
        put(14, &[saturate(inspection.program)]);
        put(23, &[outcome.chute().into()]);
        let part_id = decision.part_id.unwrap_or(0);
        put(24, [part_id, part_id >> 32, inspection.overrules.unwrap_or(0)].map(|id| long(id as u32)).as_flattened());
        // Rounded up, so that a part over its limit never reads as within it.
        let difference =
            decision.difference.map(|share| ((share * DIFFERENCE_SCALE).ceil() as u16).min(NOT_LOOKED_AT - 1));
        let angle = decision.measures.map_or(NO_ANGLE, |measures| (100.0 * measures.angle) as u16);
        put(36, &[difference.unwrap_or(NOT_LOOKED_AT), outcome.cause(), angle, outcome.failed_gauges()]);
        put(56, [inspection.encoder.unwrap_or(0), inspection.captured].map(|value| long(value as u32)).as_flattened());
        let measures = [decision.measures, decision.measures_mm].map(|measures| measures.map_or([0; 4], hundredths));
        put(60, measures.map(|measures| measures.map(long)).as_flattened().as_flattened());
        let thousandths = |value: Option<f64>| long(value.map_or(NO_VALUE, |value| (1000.0 * value).round() as u32));
        put(76, outcome.gauges().map(thousandths).as_flattened());
        let pick = decision.pick.map_or([0.0; 2], |pick| [pick.x, pick.y]);
        put(92, pick.map(|value| long((1000.0 * value).round() as i32 as u32)).as_flattened());
        put(96, &[decision.pick.map_or(NO_ANGLE, |pick| (100.0 * pick.angle) as u16)]);
    }
    put(15, &[snapshot.command_error.map_or(0, |error| error as u16)]);
    put(16, [counters.passed, counters.rejected, counters.frames].map(|count| long(count as u32)).as_flattened());
    put(22, &[MAP_VERSION]);
    put(30, [counts.passed, counts.rejected, counts.overruled].map(|count| long(count as u32)).as_flattened());
    let lot = lot.as_deref().unwrap_or_default();
    put(40, &words(&lot.as_bytes()[..lot.floor_char_boundary(2 * LOT_REGISTERS)]));
    put(CONTROL, &[snapshot.written.control, snapshot.written.program]);
    put(SELECT_LOT, &words(&snapshot.written.lot));
    registers
}

/// Changes one register, which must be [`WRITABLE`].
pub fn edit(written: &mut Written, address: usize, edit: impl FnOnce(u16) -> u16) {
    match address {
        SELECT_LOT.. => {
            written.lot.resize(2 * LOT_REGISTERS, 0);
            let pair = &mut written.lot.as_chunks_mut().0[address - SELECT_LOT];
            *pair = edit(u16::from_be_bytes(*pair)).to_be_bytes();
        }
        CONTROL => written.control = edit(written.control),
        _ => written.program = edit(written.program),
    }
}

fn words(text: &[u8]) -> Vec<u16> {
    text.chunks(2).map(|pair| u16::from_be_bytes([pair[0], pair.get(1).copied().unwrap_or(0)])).collect()
}

fn hundredths(Measures { centre: [x, y], length, width, .. }: Measures) -> [u32; 4] {
    [x, y, length, width].map(|value| (100.0 * value).round() as u32)
}

fn saturate(number: impl TryInto<u16>) -> u16 {
    number.try_into().unwrap_or(u16::MAX)
}
