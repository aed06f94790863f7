//! What a PLC is told of one verdict.

use std::sync::Arc;

use super::Reason;
use crate::base::{Answer, Cause, Decision, GaugeReading, Inspection, MAX_GAUGES, Rejection, Verdict};

#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    /// `None` passes.
    pub reason: Option<Reason>,
    /// Only its main part, and no heat map, since thousands may wait.
    pub inspection: Arc<Inspection>,
    pub parts: usize,
}

impl Outcome {
    /// One that rests on no verdict.
    pub fn bare(reason: Option<Reason>) -> Self {
        let answer = Answer { main: Decision::unmatched(Verdict::Error), parts: Vec::new(), error: None };
        let inspection = Inspection { time: 0, captured: 0, ..Inspection::of(0, String::new(), answer, None, 0, None) };
        Self { reason, inspection: Arc::new(inspection), parts: 0 }
    }

    pub fn of(inspection: &Inspection) -> Self {
        let mut kept = inspection.clone();
        (kept.answer.parts, kept.answer.main.heat_map) = (Vec::new(), None);
        let reason = inspection.reason.map(|reason| match reason {
            Rejection::Verdict | Rejection::Overruled => Reason::Verdict,
            Rejection::Program => Reason::Program,
            Rejection::Late => Reason::Late,
            Rejection::CutOff => Reason::CutOff,
            Rejection::Count => Reason::Count,
            Rejection::Changeover => Reason::Changeover,
            Rejection::Fault => Reason::Fault,
        });
        Self { reason, inspection: Arc::new(kept), parts: inspection.answer.parts.len() }
    }

    pub fn verdict(&self) -> u16 {
        match self.inspection.answer.main.verdict {
            Verdict::Known => 1,
            Verdict::Unfamiliar => 2,
            Verdict::Ambiguous => 3,
            Verdict::Empty => 4,
            Verdict::Error => 5,
        }
    }

    pub fn cause(&self) -> u16 {
        let decision = &self.inspection.answer.main;
        match decision.cause {
            None => 0,
            Some(Cause::Look) => 1,
            Some(Cause::Outline) => 2,
            Some(Cause::Difference) if decision.mirrored => 5,
            Some(Cause::Difference) => 3,
            Some(Cause::Rival) => 4,
            Some(Cause::Overlap) => 6,
            Some(Cause::Gauge) => 7,
        }
    }

    /// 0 is none. A pass that has grown stale has none either.
    pub fn chute(&self) -> u8 {
        self.inspection.chute.filter(|_| self.reason.is_none()).unwrap_or(0)
    }

    /// By their numbers.
    pub fn gauges(&self) -> [Option<f64>; MAX_GAUGES as usize] {
        std::array::from_fn(|place| self.gauge(place)?.value)
    }

    /// A bit for each.
    pub fn failed_gauges(&self) -> u16 {
        (0..MAX_GAUGES as usize)
            .map(|place| u16::from(self.gauge(place).is_some_and(|gauge| !gauge.passed)) << place)
            .sum()
    }

    fn gauge(&self, place: usize) -> Option<&GaugeReading> {
        self.inspection.answer.main.gauges.values().find(|gauge| gauge.number as usize == place + 1)
    }
}
