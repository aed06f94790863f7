use serde::Deserialize;

/// What an input pin is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Input {
    /// Teaches.
    Button,
    /// Locks teaching while active.
    Lock,
    /// Inspects on becoming active.
    Trigger,
    /// Pauses the travel delay while inactive.
    BeltRunning,
}

/// What an output pin is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Output {
    /// Pulses for a part that may go on.
    Pass,
    /// Pulses for any other part.
    Reject,
    /// Active while the station inspects.
    Ready,
    /// Toggles while inspection is alive.
    Heartbeat,
    /// Green.
    LampTaught,
    /// Amber.
    LampKnown,
    /// Red.
    LampRefused,
}

#[derive(Debug, Clone, Copy)]
#[cfg_attr(not(all(feature = "gpio", target_os = "linux")), expect(dead_code, reason = "no pin can be opened"))]
pub(crate) enum Role {
    In(Input),
    Out(Output),
}

/// The level at which a pin is active.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "they are the two levels")]
pub enum Level {
    #[default]
    High,
    Low,
}

/// The board's own resistor on an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "they are the kernel's three biases")]
pub enum Pull {
    Up,
    Down,
    None,
}

/// One GPIO line.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { line = \"GPIO17\", active = \"low\" }")]
#[non_exhaustive]
pub struct PinSetting {
    /// The line's name, as `gpioinfo` lists it; or its chip's label and its number there, as in `tegra-gpio:149`.
    pub line: String,
    /// Its polarity.
    #[serde(default)]
    pub active: Level,
    /// Unset, the bias stays as it is.
    pub pull: Option<Pull>,
}

/// The `[pins]` table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[expect(missing_docs, reason = "they are the panel's inputs and outputs")]
pub struct PinSettings {
    pub button: Option<PinSetting>,
    pub lock: Option<PinSetting>,
    pub trigger: Option<PinSetting>,
    pub belt_running: Option<PinSetting>,
    pub pass: Option<PinSetting>,
    pub reject: Option<PinSetting>,
    pub ready: Option<PinSetting>,
    pub heartbeat: Option<PinSetting>,
    pub lamp_taught: Option<PinSetting>,
    pub lamp_known: Option<PinSetting>,
    pub lamp_refused: Option<PinSetting>,
}

impl PinSettings {
    /// The pins that are set, with their keys and roles.
    pub(crate) fn roles(&self) -> Vec<(&'static str, Role, &PinSetting)> {
        let all = [
            ("button", Role::In(Input::Button), &self.button),
            ("lock", Role::In(Input::Lock), &self.lock),
            ("trigger", Role::In(Input::Trigger), &self.trigger),
            ("belt_running", Role::In(Input::BeltRunning), &self.belt_running),
            ("pass", Role::Out(Output::Pass), &self.pass),
            ("reject", Role::Out(Output::Reject), &self.reject),
            ("ready", Role::Out(Output::Ready), &self.ready),
            ("heartbeat", Role::Out(Output::Heartbeat), &self.heartbeat),
            ("lamp_taught", Role::Out(Output::LampTaught), &self.lamp_taught),
            ("lamp_known", Role::Out(Output::LampKnown), &self.lamp_known),
            ("lamp_refused", Role::Out(Output::LampRefused), &self.lamp_refused),
        ];
        all.into_iter().filter_map(|(key, role, pin)| Some((key, role, pin.as_ref()?))).collect()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let pins = self.roles();
        for (index, (key, role, pin)) in pins.iter().enumerate() {
            if let Some((other, ..)) = pins[..index].iter().find(|other| other.2.line == pin.line) {
                return Err(format!("pins.{other} and pins.{key} both use the line {:?}", pin.line));
            }
            if matches!(role, Role::Out(_)) && pin.pull.is_some() {
                return Err(format!("pins.{key} is an output, so it takes no pull"));
            }
        }
        Ok(())
    }
}
