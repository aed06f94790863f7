//! Requests and answers as bytes. `tokio-modbus` decodes; its server is not used, since it can neither close a
//! connection nor answer a malformed request, and panics on one that counts more coils than it holds.

use std::{io, ops::Range, sync::Arc};

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio_modbus::{ExceptionCode, Request, bytes::Bytes};

use super::map::{self, CONTROL, READABLE, STATUS, WRITABLE};
use crate::interfaces::plc::Handshake;

const MAX_PDU_BYTES: usize = 253;
const MAX_READ_REGISTERS: usize = 125;
const MAX_READ_BITS: usize = 2000;
const WRITE_COILS: u8 = 15;
const SERVED_FUNCTIONS: [u8; 10] = [1, 2, 3, 4, 5, 6, 15, 16, 22, 23];

type Answer<T> = Result<T, ExceptionCode>;

pub struct Frame {
    /// The transaction, the protocol, the length and the unit.
    header: [u8; 7],
    /// Never empty: it begins with the function's code.
    pdu: Bytes,
}

impl Frame {
    pub async fn read(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Self> {
        let mut header = [0; 7];
        stream.read_exact(&mut header).await?;
        let length = usize::from(u16::from_be_bytes([header[4], header[5]])).saturating_sub(1);
        if header[2..4] != [0, 0] || !(1..=MAX_PDU_BYTES).contains(&length) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "not Modbus TCP"));
        }
        let mut pdu = vec![0; length];
        stream.read_exact(&mut pdu).await?;
        Ok(Self { header, pdu: pdu.into() })
    }

    /// Does what it asks, and returns the whole answer. *Blocking*.
    pub fn answer(mut self, handshake: &Arc<Handshake>) -> Vec<u8> {
        let (function, data) = match self.decode().and_then(|request| obey(&request, handshake)) {
            Ok(Reply::Echo(length)) => (self.pdu[0], self.pdu[1..][..length].to_vec()),
            Ok(Reply::Values(bytes)) => (self.pdu[0], [&[bytes.len() as u8], &bytes[..]].concat()),
            Err(exception) => (self.pdu[0] | 0x80, vec![exception.into()]),
        };
        self.header[4..6].copy_from_slice(&(data.len() as u16 + 2).to_be_bytes());
        [&self.header[..], &[function], &data].concat()
    }

    fn decode(&self) -> Answer<Request<'static>> {
        match self.pdu[..] {
            [function, ..] if !SERVED_FUNCTIONS.contains(&function) => Err(ExceptionCode::IllegalFunction),
            [WRITE_COILS, _, _, high, low, bytes, ..]
                if u16::from_be_bytes([high, low]).div_ceil(8) != u16::from(bytes) =>
            {
                Err(ExceptionCode::IllegalDataValue)
            }
            _ => Request::try_from(self.pdu.clone()).map_err(|_| ExceptionCode::IllegalDataValue),
        }
    }
}

enum Reply {
    /// A write is answered with this many of its own bytes.
    Echo(usize),
    Values(Vec<u8>),
}

fn obey(request: &Request, handshake: &Arc<Handshake>) -> Answer<Reply> {
    let read_span = |first, count: u16| in_map(first, count.into(), READABLE);
    let read = |span: Range<usize>| {
        Reply::Values(map::read(handshake, &span)[span].iter().flat_map(|register| register.to_be_bytes()).collect())
    };
    let write = |first, values: &[u16]| -> Answer<Reply> {
        let span = in_map(first, values.len(), WRITABLE)?;
        handshake
            .write(|written| span.zip(values).for_each(|(address, &value)| map::edit(written, address, |_| value)));
        Ok(Reply::Echo(4))
    };
    let read_bits = |register: usize, first, count: u16| -> Answer<Reply> {
        let span = span(first, count.into(), MAX_READ_BITS, 0..16)?;
        let bits = (map::read(handshake, &(register..register + 1))[register] >> span.start) & ones(span.len());
        Ok(Reply::Values(bits.to_le_bytes()[..span.len().div_ceil(8)].to_vec()))
    };
    let write_bits = |first, bits: &[bool]| -> Answer<Reply> {
        let span = span(first, bits.len(), MAX_READ_BITS, 0..16)?;
        let set = span.clone().zip(bits).fold(0, |set, (place, &bit)| set | u16::from(bit) << place);
        handshake.write(|written| written.control = written.control & !(ones(span.len()) << span.start) | set);
        Ok(Reply::Echo(4))
    };
    match *request {
        Request::ReadCoils(first, count) => read_bits(CONTROL, first, count),
        Request::ReadDiscreteInputs(first, count) => read_bits(STATUS, first, count),
        Request::ReadHoldingRegisters(first, count) | Request::ReadInputRegisters(first, count) => {
            read_span(first, count).map(read)
        }
        Request::WriteSingleCoil(first, bit) => write_bits(first, &[bit]),
        Request::WriteMultipleCoils(first, ref bits) => write_bits(first, bits),
        Request::WriteSingleRegister(first, value) => write(first, &[value]),
        Request::WriteMultipleRegisters(first, ref values) => write(first, values),
        Request::MaskWriteRegister(address, keep, set) => {
            let address = in_map(address, 1, WRITABLE)?.start;
            handshake.write(|written| map::edit(written, address, |old| old & keep | set & !keep));
            Ok(Reply::Echo(6))
        }
        Request::ReadWriteMultipleRegisters(first, count, first_written, ref values) => {
            let span = read_span(first, count)?;
            write(first_written, values)?;
            Ok(read(span))
        }
        _ => Err(ExceptionCode::IllegalFunction),
    }
}

/// Registers that lie within one of the blocks.
fn in_map(first: u16, count: usize, [low, high]: [Range<usize>; 2]) -> Answer<Range<usize>> {
    span(first, count, MAX_READ_REGISTERS, low).or_else(|_| span(first, count, MAX_READ_REGISTERS, high))
}

fn span(first: u16, count: usize, max_count: usize, within: Range<usize>) -> Answer<Range<usize>> {
    let span = usize::from(first)..usize::from(first) + count;
    if !(1..=max_count).contains(&count) {
        Err(ExceptionCode::IllegalDataValue)
    } else if span.start < within.start || span.end > within.end {
        Err(ExceptionCode::IllegalDataAddress)
    } else {
        Ok(span)
    }
}

/// A word whose lowest `count` bits, from 1 to 16, are set.
fn ones(count: usize) -> u16 {
    u16::MAX >> (16 - count)
}

#[cfg(test)]
mod tests {
    use std::{iter, sync::LazyLock};

    use tokio::runtime::{Builder, Runtime};

    use super::*;
    use crate::{Library, Station, firmware::Firmware, model::Model, settings::Settings, source::Source};

    static SERVER: LazyLock<(Runtime, Arc<Handshake>, tempfile::TempDir)> = LazyLock::new(|| {
        let (runtime, folder) = (Builder::new_current_thread().build().unwrap(), tempfile::tempdir().unwrap());
        let station = Station::new(Library::open(folder.path()).unwrap(), Model::built_in().unwrap()).unwrap();
        let source = Source::recording("none", || Ok(Box::new(iter::empty())));
        let firmware = Firmware::new(station, Settings::default(), source, Default::default()).unwrap();
        (runtime, Handshake::start(firmware.handle("test"), Default::default(), Default::default()), folder)
    });

    #[test]
    fn fuzzed_modbus_ends_the_connection_or_gets_a_well_formed_answer() {
        let requests: [&[u8]; 8] = [
            &[1, 0, 0, 0, 16],
            &[2, 0, 3, 0, 9],
            &[3, 0, 0, 0, 102],
            &[5, 0, 0, 0xff, 0],
            &[15, 0, 1, 0, 9, 2, 0, 0],
            &[16, 0, 200, 0, 2, 4, 76, 55, 0, 0],
            &[22, 0, 100, 0, 255, 0, 0],
            &[23, 0, 0, 0, 9, 0, 101, 0, 1, 2, 0, 0],
        ];
        let framed = requests.map(|pdu| [&[7, 7, 0, 0, 0, pdu.len() as u8 + 1, 1], pdu].concat());
        crate::fuzz::check(&[&framed[..], &[framed.concat()]].concat(), |mut bytes| {
            let (runtime, handshake, _) = &*SERVER;
            let _context = runtime.enter();
            while let Ok(frame) = runtime.block_on(Frame::read(&mut bytes)) {
                let (header, function) = (frame.header, frame.pdu[0]);
                let answer = frame.answer(handshake);
                assert_eq!((&answer[..4], answer[6], answer[7] | 0x80), (&header[..4], header[6], function | 0x80));
                assert_eq!(usize::from(u16::from_be_bytes([answer[4], answer[5]])), answer.len() - 6);
                assert!(answer.len() <= header.len() + MAX_PDU_BYTES && (answer[7] < 0x80 || answer.len() == 9));
            }
        });
    }
}
