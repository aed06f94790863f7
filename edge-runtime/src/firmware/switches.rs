//! What a line sets in its stride: the program, the lot and the lock. Each has a connection of its own to the library,
//! so that none waits for teaching or a calibration.

use std::sync::atomic::Ordering;

use super::{Counts, Handle, Lock, following, recorder, shared::lock};
use crate::{
    base::{Error, Fault, Result},
    recognise::matcher::Switches,
    store::library::{Library, captures, programs, switches},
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
        self.program.map_or(Ok(()), |id| self.station.switch(|library| programs::switch(library, id)))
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
        let program = following::is_changing_from(&self.shared, id).then_some(id);
        self.shared.changeovers.fetch_add(program.is_some().into(), Ordering::SeqCst);
        Changeover { station: self.clone(), program }
    }

    /// Sets the stored switch that locks teaching. Unlocking is refused while the key or the settings file locks, and
    /// the switch then stays as it is. *Blocking*.
    pub fn set_locked(&self, is_locked: bool) -> Result<()> {
        match self.shared.teaching_lock() {
            Some(other @ (Lock::Setting | Lock::Key)) if !is_locked => Err(Error::Locked(other)),
            _ => self.switch(|library| switches::set_locked(library, is_locked)),
        }
    }

    /// Begins a lot, or with `None` ends it, even while teaching is locked. *Blocking*.
    pub fn set_lot(&self, lot: Option<&str>) -> Result<()> {
        self.switch(|library| switches::set_lot(library, lot))
    }

    /// The same, and if that is another lot, the counts begin again with its first part. *Blocking*.
    pub fn set_lot_and_reset_counts(&self, lot: Option<&str>) -> Result<()> {
        let mut ended = None;
        self.switch(|library| {
            let old = switches::lot(library)?;
            switches::set_lot(library, lot)?;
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
        recorder::keep_memory(&self.shared);
        let detail = format!("{passed} had passed, and {rejected} were rejected");
        // A disk that cannot log it raises its own warning.
        self.switch(|library| switches::log_reset(library, &detail)).ok();
    }

    /// Ends the fault [`Fault::SizesChanged`]: the camera has not moved, and those parts were wrong. It works even while
    /// teaching is locked. *Blocking*.
    pub fn dismiss_sizes(&self) -> Result<()> {
        if !self.shared.state().has_fault(Fault::SizesChanged) {
            return Err(Error::Refused("no parts are in doubt for their size".to_owned()));
        }
        self.switch(captures::dismiss_sizes)
    }

    pub(super) fn switch(&self, change: impl FnOnce(&mut Library) -> Result<()>) -> Result<()> {
        let outcome = Library::open_existing(&self.shared.folder).and_then(|mut library| {
            library.set_origin(self.origin);
            change(&mut library)?;
            following::adopt_switches(&self.shared, &library)
        });
        if let Err(error @ Error::Storage { .. }) = &outcome {
            self.shared.set_fault(Fault::LibraryUnwritable, Some(error.to_string()));
        }
        outcome
    }
}
