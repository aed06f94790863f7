//! The handshake as named variables.

use std::sync::Arc;

use opcua::{
    server::{address_space::VariableBuilder, node_manager::memory::SimpleNodeManager},
    types::{DataTypeId, DataValue, DateTime, NodeId, StatusCode, Variant},
};
use strum::VariantArray;

use crate::{
    base::{Decision, Inspection, MAX_GAUGES, Measures, now},
    interfaces::plc::{Control, Flag, Handshake, Outcome, Snapshot, Written},
};

/// Reading one of these tells a client of a result, which it may then acknowledge.
const TELLING: [&str; 2] = ["Status.ResultValid", "Result.Number"];
const MAX_LOT_BYTES: usize = 1024;

struct Variables<'a> {
    manager: &'a SimpleNodeManager,
    namespace: u16,
    handshake: &'a Arc<Handshake>,
    is_read_only: bool,
}

pub fn add(manager: &SimpleNodeManager, namespace: u16, handshake: &Arc<Handshake>, is_read_only: bool) {
    let variables = Variables { manager, namespace, handshake, is_read_only };
    for folder in ["Status", "Result", "Control"] {
        let id = NodeId::new(namespace, folder);
        manager.address_space().write().add_folder(&id, folder, folder, &NodeId::objects_folder_id());
    }
    variables.add_status();
    variables.add_result();
    variables.add_control();
}

impl Variables<'_> {
    fn add_status(&self) {
        for &flag in Flag::VARIANTS {
            self.show(&format!("Status.{flag:?}"), move |shown| shown.flags >> flag as u16 & 1 == 1);
        }
        let started = now();
        self.show("Status.Started", move |_| date(started));
        self.show("Status.FaultCode", |shown| shown.status.faults.first().map_or(0, |raised| raised.code));
        self.show("Status.FaultName", |shown| shown.status.faults.first().map_or("", |raised| raised.fault.name()));
        self.show("Status.CommandError", |shown| shown.command_error.map_or(0, |error| error as u16));
        self.show("Status.Program", |shown| shown.status.program.id as u32);
        self.show("Status.ProgramName", |shown| shown.status.program.name.clone());
        self.show("Status.Lot", |shown| shown.status.lot.clone().unwrap_or_default());
        self.show("Status.Waiting", |shown| shown.waiting as u32);
        self.show("Status.Frames", |shown| shown.status.counters.frames);
        self.show("Status.CountPassed", |shown| shown.status.counts.passed);
        self.show("Status.CountRejected", |shown| shown.status.counts.rejected);
        self.show("Status.CountOverruled", |shown| shown.status.counts.overruled);
    }

    fn add_result(&self) {
        self.show("Result.Number", |shown| shown.result.as_ref().map_or(0, |result| result.0));
        self.of_outcome("Passed", |outcome| outcome.reason.is_none());
        self.of_outcome("Reason", |outcome| outcome.reason.map_or(0, |reason| reason as u16));
        self.of_outcome("Verdict", Outcome::verdict);
        self.of_outcome("Cause", Outcome::cause);
        self.of_outcome("Chute", Outcome::chute);
        self.of_outcome("Parts", |outcome| outcome.parts as u32);
        self.of_outcome("FailedGauges", Outcome::failed_gauges);
        self.of_inspection("VerdictNumber", |inspection| inspection.number);
        self.of_inspection("ClassId", |inspection| inspection.class_id.unwrap_or(0) as u32);
        self.of_inspection("ClassName", |inspection| inspection.answer.main.class.clone().unwrap_or_default());
        self.of_inspection("Explanation", |inspection| inspection.answer.main.explanation.clone().unwrap_or_default());
        self.of_inspection("Program", |inspection| inspection.program as u32);
        self.of_inspection("Lot", |inspection| inspection.lot.clone().unwrap_or_default());
        self.of_inspection("PartId", |inspection| inspection.answer.main.part_id.unwrap_or(0));
        self.of_inspection("Overrules", |inspection| inspection.overrules.unwrap_or(0));
        self.of_inspection("HistoryId", |inspection| inspection.history_id.unwrap_or(0));
        self.of_inspection("Encoder", |inspection| inspection.encoder.unwrap_or(0));
        self.of_inspection("Captured", |inspection| date(inspection.captured));
        self.measure("Score", |decision| decision.score);
        self.measure("Difference", |decision| decision.difference);
        self.measure("Angle", |decision| Some(decision.measures?.angle));
        for (place, name) in ["X", "Y", "Length", "Width"].into_iter().enumerate() {
            let value = move |Measures { centre: [x, y], length, width, .. }| [x, y, length, width][place];
            self.measure(name, move |decision| decision.measures.map(value));
            self.measure(&format!("{name}Mm"), move |decision| decision.measures_mm.map(value));
        }
        self.measure("PickX", |decision| Some(decision.pick?.x));
        self.measure("PickY", |decision| Some(decision.pick?.y));
        self.measure("PickAngle", |decision| Some(decision.pick?.angle));
        for place in 0..MAX_GAUGES as usize {
            let value = move |shown: &Snapshot| shown.result.as_ref()?.1.gauges()[place];
            self.show(&format!("Result.Gauge{}", place + 1), move |shown| value(shown).unwrap_or(f64::NAN));
        }
    }

    fn add_control(&self) {
        for &control in Control::VARIANTS {
            self.take(
                &format!("{control:?}"),
                move |written| control.is_in(written.control),
                move |written, value| {
                    let &Variant::Boolean(is_set) = value else { return None };
                    written.control = written.control & !(1 << control as u16) | u16::from(is_set) << control as u16;
                    Some(())
                },
            );
        }
        self.take(
            "SelectProgram",
            |written| written.program,
            |written, value| {
                let &Variant::UInt16(program) = value else { return None };
                written.program = program;
                Some(())
            },
        );
        self.take(
            "SelectLot",
            |written| String::from_utf8_lossy(&written.lot).into_owned(),
            |written, value| {
                let Variant::String(lot) = value else { return None };
                written.lot = Some(lot.as_ref().as_bytes()).filter(|lot| lot.len() <= MAX_LOT_BYTES)?.to_vec();
                Some(())
            },
        );
    }

    /// It is not a number where there is none, since 0 would pass for one.
    fn measure(&self, name: &str, value: impl Fn(&Decision) -> Option<f64> + Send + Sync + 'static) {
        let value = move |shown: &Snapshot| value(&shown.result.as_ref()?.1.inspection.answer.main);
        self.show(&format!("Result.{name}"), move |shown| value(shown).unwrap_or(f64::NAN));
    }

    fn of_inspection<T: Into<Variant> + Default>(
        &self,
        name: &str,
        value: impl Fn(&Inspection) -> T + Send + Sync + 'static,
    ) {
        self.of_outcome(name, move |outcome| value(&outcome.inspection));
    }

    fn of_outcome<T: Into<Variant> + Default>(
        &self,
        name: &str,
        value: impl Fn(&Outcome) -> T + Send + Sync + 'static,
    ) {
        self.show(&format!("Result.{name}"), move |shown| {
            shown.result.as_ref().map(|result| value(&result.1)).unwrap_or_default()
        });
    }

    /// `write` refuses a value of the wrong type.
    fn take<T: Into<Variant>>(
        &self,
        name: &str,
        read: impl Fn(&Written) -> T + Send + Sync + 'static,
        write: impl Fn(&mut Written, &Variant) -> Option<()> + Send + Sync + 'static,
    ) {
        let (path, handshake) = (format!("Control.{name}"), self.handshake.clone());
        self.show(&path, move |shown| read(&shown.written));
        self.manager.inner().add_write_callback(NodeId::new(self.namespace, path), move |given, _| {
            let mut outcome = None;
            handshake.write(|written| outcome = given.value.and_then(|value| write(written, &value)));
            outcome.map_or(StatusCode::BadTypeMismatch, |()| StatusCode::Good)
        });
    }

    /// `path` is a folder and a name, with a dot between them.
    fn show<T: Into<Variant>>(&self, path: &str, value: impl Fn(&Snapshot) -> T + Send + Sync + 'static) {
        let (id, (folder, name)) =
            (NodeId::new(self.namespace, path.to_owned()), path.split_once('.').unwrap_or_default());
        let first: Variant = value(&self.handshake.read(false)).into();
        let kind = first.data_type().map_or(DataTypeId::BaseDataType.into(), |kind| kind.node_id);
        let variable = VariableBuilder::new(&id, name, name).data_type(kind).value(first);
        let variable = if folder == "Control" && !self.is_read_only { variable.writable() } else { variable };
        variable
            .organized_by(NodeId::new(self.namespace, folder.to_owned()))
            .insert(&mut *self.manager.address_space().write());
        let (handshake, is_telling) = (self.handshake.clone(), TELLING.contains(&path));
        self.manager
            .inner()
            .add_read_callback(id, move |_, _, _| Ok(DataValue::new_now(value(&handshake.read(is_telling)))));
    }
}

fn date(milliseconds: i64) -> DateTime {
    // OPC UA counts tenths of microseconds from 1601.
    DateTime::from((milliseconds + 11_644_473_600_000) * 10_000)
}
