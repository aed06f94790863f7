//! The history as CSV. New columns go at the end.

use std::io;

use crate::{interfaces::output::timestamp, store::history::Record};

/// The mark at its start makes Excel read UTF-8.
pub const HEAD: &str = "\u{feff}id,time,program,verdict,passed,reason,nearest,nearest_id,score,error,review,part_id,\
                        program_name,lot,overruled,difference,cause\r\n";
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub fn rows(records: &[Record]) -> io::Result<Vec<u8>> {
    let mut rows = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    for record @ Record { id, program, verdict, passed, reason, nearest_id, score, review, part_id, .. } in records {
        let texts = [&record.nearest, &record.error, &record.program_name, &record.lot];
        let (time, [nearest, error, program_name, lot]) =
            (timestamp(record.time), texts.map(|text| text.as_deref().map(inert)));
        let released = (id, time, program, verdict, passed, reason, nearest, nearest_id, score, error, review);
        rows.serialize((released, part_id, program_name, lot, &record.overruled, record.difference, &record.cause))?;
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
