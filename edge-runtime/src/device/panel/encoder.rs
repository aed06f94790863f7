//! An encoder's edges, as the kernel queues and stamps them. Only the second version of its interface numbers them,
//! so that a lost one shows, and keeps two lines' edges in order.

use std::time::{Duration, Instant};

use gpiocdev::{
    Request,
    line::{Bias, EdgeDetection, EdgeKind, Value},
};
use linux_embedded_hal::gpio_cdev::Line;

use super::{Count, gpio};
use crate::settings::{Level, PinSetting, Pull};

/// The most that the kernel grants.
const QUEUED_EDGES: u32 = 1024;

pub(super) struct Encoder {
    request: Request,
    /// The number of `a` on its chip.
    first_line: u32,
    /// Those of `a` and `b`, if there are both.
    levels: Option<[bool; 2]>,
    last_edge: u32,
}

impl Encoder {
    /// Takes `a` and, if there is one, `b`.
    pub fn open(phases: &[(Line, &PinSetting)]) -> Result<Self, String> {
        let (chip, first_line) = (phases[0].0.chip().path().to_owned(), phases[0].0.offset());
        if phases.iter().any(|(line, _)| line.chip().path() != chip) {
            return Err("its two lines must be on one GPIO chip".to_owned());
        }
        let mut builder = Request::builder();
        builder.on_chip(chip).with_consumer(gpio::CONSUMER).with_kernel_event_buffer_size(QUEUED_EDGES);
        for (line, setting) in phases {
            let bias = setting.pull.map(|pull| match pull {
                Pull::Up => Bias::PullUp,
                Pull::Down => Bias::PullDown,
                Pull::None => Bias::Disabled,
            });
            builder.with_line(line.offset()).as_input().with_bias(bias).with_edge_detection(EdgeDetection::BothEdges);
            if setting.active == Level::Low {
                builder.as_active_low()
            } else {
                builder.as_active_high()
            };
        }
        let request = builder.request().map_err(|error| format!("{error}; an encoder needs Linux 5.10"))?;
        let level = |(line, _): &(Line, _)| request.value(line.offset()).map(|value| value == Value::Active);
        let levels: Vec<bool> =
            phases.iter().map(level).collect::<Result<_, _>>().map_err(|error| error.to_string())?;
        Ok(Self { request, first_line, levels: levels.try_into().ok(), last_edge: 0 })
    }

    pub fn read(&mut self) -> Result<Vec<Count>, String> {
        let (mut counts, mut is_whole) = (Vec::new(), true);
        let mut edges = self.request.new_edge_event_buffer(64);
        // A flood of edges must not keep the other pins waiting.
        while (counts.len() < QUEUED_EDGES as usize || !edges.is_empty())
            && edges.has_event().map_err(|error| error.to_string())?
        {
            let edge = edges.read_event().map_err(|error| error.to_string())?;
            is_whole &= std::mem::replace(&mut self.last_edge, edge.seqno).wrapping_add(1) == edge.seqno;
            let (phase, level) = (usize::from(edge.offset != self.first_line), edge.kind == EdgeKind::Rising);
            let at = gpio::moment_of(Duration::from_nanos(edge.timestamp_ns)).unwrap_or_else(Instant::now);
            let is_forward = self.levels.as_mut().map_or(Some(true), |levels| step(levels, phase, level));
            counts.extend(is_forward.map(|is_forward| Count { at, is_forward }));
        }
        if is_whole { Ok(counts) } else { Err("some of its edges were lost".to_owned()) }
    }
}

/// Whether an edge moves the belt forward. One that leaves a line as it was ends a bounce too short to be seen.
fn step(levels: &mut [bool; 2], phase: usize, level: bool) -> Option<bool> {
    (std::mem::replace(&mut levels[phase], level) != level).then_some((levels[0] != levels[1]) == (phase == 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leads_forward_and_bouncing_adds_up_to_nothing() {
        let mut levels = [false; 2];
        let cycle = [(0, true), (1, true), (0, false), (1, false)];
        assert_eq!(cycle.map(|(phase, level)| step(&mut levels, phase, level)), [Some(true); 4]);
        assert_eq!(cycle.map(|(phase, level)| step(&mut levels, 1 - phase, level)), [Some(false); 4]);
        assert_eq!([true, false, false].map(|level| step(&mut levels, 0, level)), [Some(true), Some(false), None]);
    }
}
