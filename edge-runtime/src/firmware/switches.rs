//! What a line sets in its stride: the program, the lot and the lock. Each has a connection of its own to the library,
//! so that none waits for teaching or a calibration.

use std::sync::atomic::Ordering;

use super::{
    Counts, Event, Handle, Lock, library_tasks,
    shared::{Shared, lock},
};
use crate::{
    base::{Error, Fault, Result},
    recognise::matcher::Switches,
    store::library::Library,
};

/// A program that has been asked for. Nothing passes until this has been carried out or dropped.
pub struct Changeover {
    station: Handle,
    /// `None` if that one runs already. A PLC may ask for it on every cycle.
    program: Option<i64>,
}

impl Changeover {
    /// Makes the program the active one, even while teaching is locked. *Blocking*.
    pub fn carry_out(self) -> Result<()> {
        self.program.map_or(Ok(()), |id| self.station.switch(|library| library.switch_program(id)))
    }
}

impl Drop for Changeover {
    fn drop(&mut self) {
        self.station.shared.changeovers.fetch_sub(self.program.is_some().into(), Ordering::SeqCst);
    }
}

impl Handle {
    /// Asks for the program with this id. It takes effect with [`Changeover::carry_out`].
    pub fn request_program(&self, id: i64) -> Changeover {
        let program = is_changing_from(&self.shared, id).then_some(id);
        self.shared.changeovers.fetch_add(program.is_some().into(), Ordering::SeqCst);
        Changeover { station: self.clone(), program }
    }

    /// Sets the stored switch that locks teaching. Unlocking is refused while the key or the settings file locks, and
    /// the switch then stays as it is. *Blocking*.
    pub fn set_locked(&self, is_locked: bool) -> Result<()> {
        match self.shared.teaching_lock() {
            Some(other @ (Lock::Setting | Lock::Key)) if !is_locked => Err(Error::Locked(other)),
            _ => self.switch(|library| library.set_locked(is_locked)),
        }
    }

    /// Begins a lot, or with `None` ends it, even while teaching is locked. *Blocking*.
    pub fn set_lot(&self, lot: Option<&str>) -> Result<()> {
        self.switch(|library| library.set_lot(lot))
    }

    /// The same, and if that is another lot, the counts begin again with its first part. *Blocking*.
    pub fn set_lot_and_reset_counts(&self, lot: Option<&str>) -> Result<()> {
        let mut ended = None;
        self.switch(|library| {
            let old = library.lot()?;
            library.set_lot(lot)?;
            let switches = library.at_one_moment(Switches::read)?;
            if switches.lot != old {
                let _turn = lock(&self.shared.verdict_turn);
                self.shared.matcher.snapshot().adopt(switches.into());
                ended = Some(self.shared.state().reset_counts());
            }
            Ok(())
        })?;
        ended.into_iter().for_each(|counts| self.note_reset(counts));
        Ok(())
    }

    /// Begins [`Status::counts`](super::Status::counts) again from 0. The counters since the start go on. *Blocking*.
    pub fn reset_counts(&self) {
        let ended = self.shared.state().reset_counts();
        self.note_reset(ended);
    }

    fn note_reset(&self, Counts { passed, rejected, .. }: Counts) {
        self.shared.recorder.keep_memory(&self.shared);
        let detail = format!("{passed} had passed, and {rejected} were rejected");
        // A disk that cannot log it raises its own warning.
        self.switch(|library| library.log_reset(&detail)).ok();
    }

    /// Ends the fault [`Fault::SizesChanged`]: the camera has not moved, and those parts were wrong. It works even while
    /// teaching is locked. *Blocking*.
    pub fn dismiss_sizes(&self) -> Result<()> {
        if !self.shared.state().has_fault(Fault::SizesChanged) {
            return Err(Error::Refused("no parts are in doubt for their size".to_owned()));
        }
        self.switch(Library::dismiss_sizes)
    }

    pub(super) fn switch(&self, change: impl FnOnce(&mut Library) -> Result<()>) -> Result<()> {
        let outcome = Library::open_existing(&self.shared.folder).and_then(|mut library| {
            library.set_origin(self.origin);
            change(&mut library)?;
            adopt(&self.shared, &library)
        });
        if let Err(error @ Error::Storage { .. }) = &outcome {
            self.shared.set_fault(Fault::LibraryUnwritable, Some(error.to_string()));
        }
        outcome
    }
}

/// Whether this program is no longer the one in force, or is about to be replaced.
pub(super) fn is_changing_from(shared: &Shared, program: i64) -> bool {
    shared.changeovers.load(Ordering::SeqCst) > 0 || shared.matcher.snapshot().switches().program.id != program
}

/// Brings inspection up to date in these alone.
pub(super) fn adopt(shared: &Shared, library: &Library) -> Result<()> {
    let switches = library.at_one_moment(Switches::read)?;
    shared.matcher.snapshot().adopt(switches.into());
    library_tasks::warn_of_misfits(shared);
    shared.announce(&Event::Library);
    Ok(())
}
