use std::{collections::BTreeMap, time::Instant};

use embedded_hal::digital::{InputPin, OutputPin};

use super::Count;
use crate::{
    base::Result,
    settings::{Input, Level, Output, Settings},
};

/// A level, and when the pin took it if its driver tells.
pub(super) type Reading = (bool, Option<Instant>);
type Read = Box<dyn FnMut() -> Result<Reading, String> + Send>;
type ReadCounts = Box<dyn FnMut() -> Result<Vec<Count>, String> + Send>;
type Write = Box<dyn FnMut(bool) -> Result<(), String> + Send>;

/// The pins that a station has. Any may be left out. Dropping this makes every output inactive.
#[derive(Default)]
pub struct Pins {
    inputs: BTreeMap<Input, Read>,
    /// Each with the state that it is known to be in.
    outputs: BTreeMap<Output, (Write, Option<bool>)>,
    encoder: Option<ReadCounts>,
    failure: Option<String>,
}

impl Pins {
    /// Finds the lines by name on Linux's GPIO chips, and claims them.
    pub fn open(settings: &Settings) -> Result<Self> {
        #[cfg(all(feature = "gpio", target_os = "linux"))]
        return super::gpio::open(settings);
        #[cfg(not(all(feature = "gpio", target_os = "linux")))]
        settings.roles().into_iter().next().map_or(Ok(Self::default()), |(key, ..)| {
            let reason = "this build has no GPIO support, which needs Linux and the `gpio` feature".to_owned();
            Err(crate::base::Error::Pin { key, reason })
        })
    }

    /// Adds an input.
    pub fn input(self, role: Input, mut pin: impl InputPin + Send + 'static, active: Level) -> Self {
        let read = move || Ok((pin.is_high().map_err(|error| format!("{error:?}"))?, None));
        self.timed_input(role, read, active)
    }

    pub(super) fn timed_input(
        mut self,
        role: Input,
        mut read: impl FnMut() -> Result<Reading, String> + Send + 'static,
        active: Level,
    ) -> Self {
        let read = move || {
            let (is_high, edge) = read().map_err(|error| format!("{role:?}: {error}"))?;
            Ok((is_high == (active == Level::High), edge))
        };
        self.inputs.insert(role, Box::new(read));
        self
    }

    /// Adds an output.
    pub fn output(mut self, role: Output, mut pin: impl OutputPin + Send + 'static, active: Level) -> Self {
        let write = move |is_active: bool| {
            pin.set_state((is_active == (active == Level::High)).into()).map_err(|error| format!("{role:?}: {error:?}"))
        };
        self.outputs.insert(role, (Box::new(write), None));
        self
    }

    /// Adds an encoder. `read` gives the counts since its last call, or says why some were lost.
    pub fn encoder(mut self, read: impl FnMut() -> Result<Vec<Count>, String> + Send + 'static) -> Self {
        self.encoder = Some(Box::new(read));
        self
    }

    /// The encoder's counts since the last call.
    pub fn counts(&mut self) -> Result<Vec<Count>, String> {
        self.encoder.as_mut().map_or(Ok(Vec::new()), |read| read())
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.outputs.is_empty() && self.encoder.is_none()
    }

    pub(super) fn has_output(&self, role: Output) -> bool {
        self.outputs.contains_key(&role)
    }

    pub(super) fn has_input(&self, role: Input) -> bool {
        self.inputs.contains_key(&role)
    }

    /// Whether the input is active; `None` if there is none, or it failed.
    #[doc(hidden)]
    pub fn read(&mut self, role: Input) -> Option<bool> {
        self.read_timed(role).map(|(is_active, _)| is_active)
    }

    pub(super) fn read_timed(&mut self, role: Input) -> Option<Reading> {
        let outcome = self.inputs.get_mut(&role)?();
        self.failure = self.failure.take().or(outcome.clone().err());
        outcome.ok()
    }

    /// Sets the output, if there is one.
    #[doc(hidden)]
    pub fn write(&mut self, role: Output, is_active: bool) {
        let Some((write, state)) = self.outputs.get_mut(&role).filter(|(_, state)| *state != Some(is_active)) else {
            return;
        };
        let outcome = write(is_active);
        *state = outcome.is_ok().then_some(is_active);
        self.failure = self.failure.take().or(outcome.err());
    }

    /// The first failure to read or set a pin since the last call.
    #[doc(hidden)]
    pub fn take_failure(&mut self) -> Option<String> {
        self.failure.take()
    }
}

impl Drop for Pins {
    fn drop(&mut self) {
        self.outputs.values_mut().for_each(|(write, _)| drop(write(false)));
    }
}

#[cfg(test)]
pub(super) mod tests {
    use std::sync::{Arc, Mutex};

    use embedded_hal::digital::{ErrorKind, ErrorType};

    use super::*;

    /// A level, or `None` for a broken pin.
    #[derive(Clone)]
    pub struct Wire(Arc<Mutex<Option<bool>>>);

    impl Default for Wire {
        fn default() -> Self {
            Self(Arc::new(Mutex::new(Some(false))))
        }
    }

    impl Wire {
        pub fn set(&self, level: Option<bool>) {
            *self.0.lock().unwrap() = level;
        }

        pub fn get(&self) -> bool {
            self.0.lock().unwrap().unwrap()
        }
    }

    impl ErrorType for Wire {
        type Error = ErrorKind;
    }

    impl InputPin for Wire {
        fn is_high(&mut self) -> Result<bool, ErrorKind> {
            self.0.lock().unwrap().ok_or(ErrorKind::Other)
        }

        fn is_low(&mut self) -> Result<bool, ErrorKind> {
            Ok(!self.is_high()?)
        }
    }

    impl OutputPin for Wire {
        fn set_low(&mut self) -> Result<(), ErrorKind> {
            self.set(Some(false));
            Ok(())
        }

        fn set_high(&mut self) -> Result<(), ErrorKind> {
            self.set(Some(true));
            Ok(())
        }
    }

    #[test]
    fn polarity_holds_for_inputs_for_outputs_and_at_the_end() {
        for (active, active_level) in [(Level::High, true), (Level::Low, false)] {
            let wire = Wire::default();
            let mut pins =
                Pins::default().input(Input::Button, wire.clone(), active).output(Output::Ready, wire.clone(), active);
            pins.write(Output::Ready, true);
            assert_eq!((wire.get(), pins.read(Input::Button)), (active_level, Some(true)));
            drop(pins);
            assert_eq!(wire.get(), !active_level);
        }
    }
}
