//! What the PLC's bits do, and what it is shown. The state is the station's and not a connection's,
//! so a PLC that reconnects, or writes the same values on every cycle, repeats nothing.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use tokio::{task, time};

use super::{CommandError, Control, Flag, Outcome, Snapshot, Written, results::Results};
use crate::{
    base::{Error, Fault, threads::lock},
    firmware::{Changeover, Event, Handle},
    settings::{Queueing, TriggerMode},
};

/// How often held results are withdrawn while nobody reads.
const TICK: Duration = Duration::from_millis(100);
const COMMANDS: [Control; 6] =
    [Control::LoadProgram, Control::Lock, Control::Unlock, Control::SetLot, Control::ResetCounts, Control::WrongParts];

/// By their tables in the settings, the servers whose queues are full. They share one fault.
#[derive(Clone, Default)]
pub struct Overflows(Arc<Mutex<BTreeMap<&'static str, String>>>);

pub struct Handshake {
    pub station: Handle,
    settings: Queueing,
    overflows: Overflows,
    started: Instant,
    /// Held for a whole write. `state` cannot be, since a trigger may announce its verdict before it returns.
    turn: Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    written: Written,
    results: Results,
    is_fault_raised: bool,
    command: Command,
    /// The bits that rose as the last command was asked for.
    asked: u16,
}

#[derive(Clone, Copy, Default)]
enum Command {
    #[default]
    Idle,
    /// `is_crossed` once another has been asked for meanwhile.
    Running {
        is_crossed: bool,
        is_loading: bool,
    },
    Done(Option<CommandError>),
}

impl State {
    fn is_loading(&self) -> bool {
        matches!(self.command, Command::Running { is_loading: true, .. })
    }

    fn is_set(&self, bit: Control) -> bool {
        bit.is_in(self.written.control)
    }
}

impl Handshake {
    pub fn start(station: Handle, settings: Queueing, overflows: Overflows) -> Arc<Self> {
        // Where the PLC asks for each verdict, a technician's test from the console must not pass for its answer.
        let results = Results::new(settings, station.settings().trigger.mode != TriggerMode::Demand);
        let state = Mutex::new(State { results, ..State::default() });
        let this =
            Arc::new(Self { station, settings, overflows, started: Instant::now(), turn: Mutex::default(), state });
        let listener = Arc::downgrade(&this);
        this.station.listen(move |event| {
            if let (Event::Verdict(inspection), Some(this)) = (event, listener.upgrade()) {
                this.change(|state, now| state.results.add(inspection.trigger, Outcome::of(inspection), now));
            }
        });
        if this.settings.hold_ms.is_some() {
            let this = this.clone();
            tokio::spawn(async move {
                loop {
                    time::sleep(TICK).await;
                    this.change(|_, _| ());
                }
            });
        }
        this
    }

    /// `tells_of_result` if the client is about to learn whether a result is shown, and so may acknowledge it.
    pub fn read(&self, tells_of_result: bool) -> Snapshot {
        self.change(|state, now| {
            let status = self.station.status();
            let result = state.results.shown(now).filter(|_| !state.is_set(Control::ResultAck));
            if result.is_some() && tells_of_result {
                state.results.mark_seen();
            }
            let done = match state.command {
                Command::Done(error) if COMMANDS.iter().any(|bit| bit.is_in(state.written.control & state.asked)) => {
                    Some(error)
                }
                _ => None,
            };
            let is_idle = state.results.waiting() == 0 && !state.is_loading() && !state.is_set(Control::Trigger);
            let is_alive = status.faults.iter().all(|raised| raised.fault != Fault::InspectionStalled);
            let beats = (now - self.started).as_millis() / u128::from(self.station.settings().outputs.heartbeat_ms);
            let flags = [
                (Flag::Ready, status.ready),
                (Flag::TriggerReady, status.ready && is_idle && status.trigger_mode != TriggerMode::Picture),
                (Flag::TriggerAck, state.is_set(Control::Trigger)),
                (Flag::Busy, state.results.is_busy() || matches!(state.command, Command::Running { .. })),
                (Flag::ResultValid, result.is_some()),
                (Flag::Pass, result.as_ref().is_some_and(|(_, outcome)| outcome.reason.is_none())),
                (Flag::Reject, result.as_ref().is_some_and(|(_, outcome)| outcome.reason.is_some())),
                (Flag::Heartbeat, is_alive && beats % 2 == 1),
                (Flag::Fault, status.faults.iter().any(|raised| raised.stops_inspection)),
                (Flag::Warning, status.faults.iter().any(|raised| !raised.stops_inspection)),
                (Flag::Locked, status.lock.is_some()),
                (Flag::CommandDone, done.is_some()),
                (Flag::CommandFailed, done.flatten().is_some()),
            ];
            let flags = flags.into_iter().fold(0, |bits, (flag, is_set)| bits | u16::from(is_set) << flag as u16);
            let (waiting, written) = (state.results.waiting(), state.written.clone());
            Snapshot { status, flags, result, waiting, command_error: done.flatten(), written }
        })
    }

    /// Edits what the client has written, and acts on the bits that rise. *Blocking*.
    pub fn write(self: &Arc<Self>, edit: impl FnOnce(&mut Written)) {
        let _turn = lock(&self.turn);
        let may_trigger = self.change(|state, now| {
            let before = state.written.control;
            edit(&mut state.written);
            let risen = state.written.control & !before;
            if Control::ResultAck.is_in(risen) {
                state.results.acknowledge(now);
            }
            if Control::ClearResults.is_in(risen) {
                state.results.clear();
            }
            if COMMANDS.iter().any(|bit| bit.is_in(risen)) {
                self.begin_command(state, risen);
            }
            // While a program loads, the last one would judge the part.
            (Control::Trigger.is_in(risen) && state.results.reserve(now)).then(|| !state.is_loading())
        });
        if let Some(may_trigger) = may_trigger {
            let trigger = may_trigger.then(|| self.station.trigger().ok()).flatten();
            self.change(|state, now| state.results.bind(trigger, now));
        }
    }

    /// A command waits for the disk, which the PLC's request must not.
    fn begin_command(self: &Arc<Self>, state: &mut State, risen: u16) {
        state.asked = risen;
        if let Command::Running { is_crossed, .. } = &mut state.command {
            *is_crossed = true;
            return;
        }
        state.command = Command::Running { is_crossed: false, is_loading: Control::LoadProgram.is_in(risen) };
        let (this, written) = (self.clone(), state.written.clone());
        let changeover =
            Control::LoadProgram.is_in(risen).then(|| self.station.request_program(written.program.into()));
        task::spawn_blocking(move || {
            let error = this.run_command(risen, &written, changeover).err();
            this.change(|state, _| {
                let is_crossed = matches!(state.command, Command::Running { is_crossed: true, .. });
                state.command = Command::Done(error.or(is_crossed.then_some(CommandError::Conflict)));
            });
        });
    }

    fn run_command(&self, risen: u16, written: &Written, changeover: Option<Changeover>) -> Result<(), CommandError> {
        let [_, lock, unlock, set_lot, reset, wrong_parts] = COMMANDS.map(|bit| bit.is_in(risen));
        let code = |error| match error {
            Error::NoSuchId { .. } => CommandError::NoSuchProgram,
            Error::BadName { .. } => CommandError::BadLot,
            Error::Locked(_) => CommandError::StillLocked,
            _ => CommandError::Library,
        };
        if lock && unlock {
            return Err(CommandError::Conflict);
        }
        changeover.map_or(Ok(()), Changeover::carry_out).map_err(code)?;
        if set_lot {
            self.station.set_lot(written.lot()?.as_deref()).map_err(code)?;
        }
        if reset {
            self.station.reset_counts();
        }
        if wrong_parts && self.station.status().faults.iter().any(|raised| raised.fault == Fault::SizesChanged) {
            self.station.dismiss_sizes().map_err(code)?;
        }
        if lock || unlock { self.station.set_locked(lock).map_err(code) } else { Ok(()) }
    }

    /// Works on the state as it is now, and keeps the fault in step with the queue.
    fn change<T>(&self, change: impl FnOnce(&mut State, Instant) -> T) -> T {
        let mut state = lock(&self.state);
        let now = Instant::now();
        state.results.advance(now);
        let outcome = change(&mut state, now);
        if state.is_fault_raised != state.results.is_overflowing() {
            state.is_fault_raised ^= true;
            let (Queueing { table, queue, .. }, mut overflows) = (self.settings, lock(&self.overflows.0));
            match state.is_fault_raised {
                true => overflows.insert(table, format!("{queue} results fill {table}.queue")),
                false => overflows.remove(table),
            };
            self.station.set_fault(Fault::ResultOverflow, overflows.values().next().cloned());
        }
        outcome
    }
}
