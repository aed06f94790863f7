use serde::Deserialize;

use super::Settings;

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
    /// Pulses for a part that is sent to the chute with this number.
    Chute(u8),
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
    Encoder,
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

impl Settings {
    /// The pins that are set, with their keys and roles.
    pub(crate) fn roles(&self) -> Vec<(String, Role, &PinSetting)> {
        let pins = &self.pins;
        let all = [
            ("button", Role::In(Input::Button), &pins.button),
            ("lock", Role::In(Input::Lock), &pins.lock),
            ("trigger", Role::In(Input::Trigger), &pins.trigger),
            ("belt_running", Role::In(Input::BeltRunning), &pins.belt_running),
            ("pass", Role::Out(Output::Pass), &pins.pass),
            ("reject", Role::Out(Output::Reject), &pins.reject),
            ("ready", Role::Out(Output::Ready), &pins.ready),
            ("heartbeat", Role::Out(Output::Heartbeat), &pins.heartbeat),
            ("lamp_taught", Role::Out(Output::LampTaught), &pins.lamp_taught),
            ("lamp_known", Role::Out(Output::LampKnown), &pins.lamp_known),
            ("lamp_refused", Role::Out(Output::LampRefused), &pins.lamp_refused),
        ];
        let own = all.into_iter().filter_map(|(key, role, pin)| Some((format!("pins.{key}"), role, pin.as_ref()?)));
        let chutes = (1..=u8::MAX)
            .zip(&self.chutes)
            .map(|(number, chute)| (format!("chutes[{number}].pin"), Role::Out(Output::Chute(number)), &chute.pin));
        let phases =
            self.encoder.iter().flat_map(|encoder| ["a", "b"].into_iter().zip([Some(&encoder.a), encoder.b.as_ref()]));
        let phases = phases.filter_map(|(key, pin)| Some((format!("encoder.{key}"), Role::Encoder, pin?)));
        own.chain(chutes).chain(phases).collect()
    }
}

pub(super) fn check(settings: &Settings) -> Result<(), String> {
    let pins = settings.roles();
    for (index, (key, role, pin)) in pins.iter().enumerate() {
        if let Some((other, ..)) = pins[..index].iter().find(|other| other.2.line == pin.line) {
            return Err(format!("{other} and {key} both use the line {:?}", pin.line));
        }
        if matches!(role, Role::Out(_)) && pin.pull.is_some() {
            return Err(format!("{key} is an output, so it takes no pull"));
        }
    }
    Ok(())
}
