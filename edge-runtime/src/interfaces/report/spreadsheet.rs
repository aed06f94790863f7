//! The history as CSV. New columns go at the end.

use std::io;

use crate::{
    base::{MAX_GAUGES, Measures},
    interfaces::output::timestamp,
    store::history::Record,
};

/// The mark at its start makes Excel read UTF-8.
pub const HEAD: &str = "\u{feff}id,time,program,verdict,passed,reason,nearest,nearest_id,score,error,review,part_id,\
                        program_name,lot,overruled,difference,cause,x,y,angle,length,width,unit,gauge_1,value_1,gauge_2,value_2,gauge_3,value_3,\
    gauge_4,value_4,gauge_5,value_5,gauge_6,value_6,gauge_7,value_7,gauge_8,value_8\r\n";
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub fn rows(records: &[Record]) -> io::Result<Vec<u8>> {
    let mut rows = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    for record @ Record { id, program, verdict, passed, reason, nearest_id, score, review, part_id, .. } in records {
        let texts = [&record.nearest, &record.error, &record.program_name, &record.lot];
        let (time, [nearest, error, program_name, lot]) =
            (timestamp(record.time), texts.map(|text| text.as_deref().map(inert)));
        let released = (id, time, program, verdict, passed, reason, nearest, nearest_id, score, error, review);
        let measures = record
            .measures
            .map(|Measures { centre: [x, y], angle, length, width }| [x, y, angle, length, width].map(Some));
        let gauge = |number: u32| {
            record
                .gauges
                .iter()
                .find(|gauge| gauge.1.number == number)
                .map_or((None, None), |(name, gauge)| (Some(inert(name)), gauge.value))
        };
        let measured = (measures.unwrap_or_default(), record.unit, Vec::from_iter((1..=MAX_GAUGES).map(gauge)));
        rows.serialize((
            released,
            part_id,
            program_name,
            lot,
            &record.overruled,
            record.difference,
            &record.cause,
            measured,
        ))?;
    }
    rows.into_inner().map_err(csv::IntoInnerError::into_error)
}

/// Text that no spreadsheet takes for a formula, even one that starts a new cell at each semicolon.
fn inert(text: &str) -> String {
    let is_formula = |cell: &str| cell.trim_start_matches([' ', '"', '\t', '\r', '\n']).starts_with(FORMULA_SIGNS);
    let guard = |cell: &str| if is_formula(cell) { format!("'{cell}") } else { cell.to_owned() };
    text.split_inclusive([';', '\t', '\r', '\n']).map(guard).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn formulas_become_text_and_other_names_stay() {
        for (name, cell) in
            [("=1+1", "'=1+1"), ("@A1", "'@A1"), ("a; -2", "a;' -2"), ("M8-1.25; zinc", "M8-1.25; zinc")]
        {
            assert_eq!(super::inert(name), cell);
        }
    }
}
