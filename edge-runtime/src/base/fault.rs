//! What can go wrong with a running station. Each fault has a name, a number and a remedy.

use schemars::JsonSchema;
use serde::Serialize;

macro_rules! faults {
    ($($variant:ident = $code:literal, $name:literal, $meaning:literal, $remedy:literal;)*) => {
        /// Something wrong. All but [`Self::SizesChanged`] clear by themselves once their cause is gone.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
        #[non_exhaustive]
        pub enum Fault {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant = $code,)*
        }

        impl Fault {
            /// Every fault, by number.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in logs and JSON.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it means, as a sentence.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }

            /// What to do about it, as a sentence.
            pub fn remedy(self) -> &'static str {
                match self { $(Self::$variant => $remedy,)* }
            }
        }
    };
}

faults! {
    CameraMissing = 1, "camera-missing", "The camera is unplugged.", "Check the camera's cable.";
    CameraStalled = 2, "camera-stalled", "No frames arrive.", "Check the camera's cable and power.";
    CameraFailed = 3, "camera-failed", "The camera cannot be used.", "Follow the detail, or plug the camera in again.";
    CorruptFrames = 4, "corrupt-frames", "The frames are corrupt.", "Use a shorter cable or a smaller picture.";
    LensCovered = 5, "lens-covered", "The picture is dark or blank.", "Uncover the lens, and check the light.";
    PictureFrozen = 6, "picture-frozen", "The camera repeats one picture.", "Plug the camera in again.";
    BeltPatterned = 7, "belt-patterned", "The belt is so strongly patterned that parts may go unseen.",
        "Clean the belt, use a plainer one, or narrow the region of interest.";
    RegionOutside = 8, "region-outside", "The region of interest is outside the picture.", "Set the region again.";
    Overloaded = 9, "overloaded", "So many frames are missing that parts may go unseen.",
        "Use a smaller picture or region, or fewer frames for each part. For a network camera, check the network.";
    InspectionStalled = 10, "inspection-stalled", "Inspection has stopped answering.", "Restart the station.";
    LibraryUnreadable = 11, "library-unreadable", "The library cannot be read.", "Check the disk, and restore a backup.";
    PinsFailed = 12, "pins-failed", "A pin cannot be read or set.", "Check the GPIO chip.";
    OutputOverflow = 13, "output-overflow", "Too many parts are on their way to the outputs.",
        "Check the belt-running input and the travel delay.";
    ResultOverflow = 14, "result-overflow", "The PLC does not collect its results.", "Have the PLC acknowledge each result.";
    LearningBelt = 15, "learning-belt", "The empty belt is being learnt.",
        "Run it empty for one whole turn, and then finish learning on the Tune page.";
    LibraryLoading = 16, "library-loading", "The library has changed, and is still being loaded.",
        "Wait. Views from another model take longest, since each is embedded again.";
    CameraLate = 17, "camera-late", "The camera's pictures lag behind the belt.",
        "Check the network, or have the camera send a smaller picture or fewer frames a second.";
    CameraChanged = 18, "camera-changed", "Views were taught with another camera or resolution.",
        "Rescale from a known part, or bring the camera back.";
    SizesChanged = 19, "sizes-changed", "Parts have come that have their classes' shapes at another size.",
        "If the camera has moved or zoomed, rescale from a known part. If not, say that they were wrong parts.";
    Masked = 20, "masked", "A mask lies across the parts' way.",
        "Remove it. To leave out one end of the belt, make the region of interest smaller.";
    EncoderFailed = 21, "encoder-failed", "The encoder does not follow the belt.",
        "Check its wheel and its wiring, and run the belt. If it counts too fast, use a coarser one.";
    SortingUnset = 22, "sorting-unset", "The outputs cannot be worked as they are set up.", "Follow the detail.";
    LibraryUnwritable = 101, "library-unwritable", "The library cannot be changed.", "Free some space, or make the disk writable.";
    LibraryDamaged = 102, "library-damaged", "The library's file is damaged.", "Restore a backup, and consider a new card.";
    HistoryUnwritable = 103, "history-unwritable", "Verdicts are not being recorded.", "Free some space, or make the disk writable.";
    HistoryDamaged = 104, "history-damaged", "The history was damaged, and a new one was begun.",
        "Consider a new card. A restart clears this.";
    ButtonStuck = 105, "button-stuck", "The button is stuck.", "Free the button, and check its wiring and polarity.";
    BrokerAway = 106, "broker-away", "The MQTT broker cannot be reached.", "Check the network and the broker's settings.";
    CalibrationUnused = 109, "calibration-unused", "The calibrated threshold does not apply.",
        "Calibrate again, or undo the calibration.";
    Flicker = 110, "flicker", "The light flickers, so good parts may be rejected.",
        "Use a lamp on direct current that is not dimmed, or set the exposure to a multiple of 10 ms (8.3 ms on 60 Hz mains).";
    MotionBlur = 111, "motion-blur", "Moving parts are blurred, so good parts may be rejected.",
        "Shorten the exposure and add light, or slow the belt.";
    BeltUnreadable = 112, "belt-unreadable", "A learnt belt or a mark cannot be read, and is not used.",
        "Learn the empty belt again, or remove the mark.";
    ViewOdd = 113, "view-odd", "A class cannot settle, since what it was taught is unlike the parts that pass as it.",
        "If those parts are good, teach one of them and remove the odd view. If not, undo this in the list of changes.";
    Drift = 114, "drift", "Parts no longer look as they did after teaching, so good ones may soon be rejected.",
        "Follow the detail. If the change is there to stay, teach the class by running.";
    LowYield = 115, "low-yield", "Many parts are being rejected.",
        "Look at them in Review, and check the program, the lens and the light.";
    ViewUnclear = 116, "view-unclear", "A view shows no whole part, so its class may be measured wrongly.",
        "Teach the class again, and remove the views that show only a piece of the part, or none.";
}

impl Fault {
    /// Its number, for a PLC.
    pub fn code(self) -> u16 {
        self as u16
    }

    /// Whether it drops the ready output and rejects every part. The others are warnings: inspection goes on.
    pub fn stops_inspection(self) -> bool {
        self.code() < 100
    }
}

/// A fault that is present.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ActiveFault {
    /// Which.
    pub fault: Fault,
    /// [`Fault::code`].
    pub code: u16,
    /// [`Fault::stops_inspection`].
    pub stops_inspection: bool,
    /// [`Fault::meaning`].
    pub meaning: &'static str,
    /// The cause, as far as it is known. It may be empty.
    pub detail: String,
    /// [`Fault::remedy`].
    pub remedy: &'static str,
}

impl ActiveFault {
    pub(crate) fn new(fault: Fault, detail: String) -> Self {
        let (meaning, remedy) = (fault.meaning(), fault.remedy());
        Self { fault, code: fault.code(), stops_inspection: fault.stops_inspection(), meaning, detail, remedy }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_fault_with_its_number() {
        for fault in Fault::ALL {
            let row = format!("| {} | `{}` |", fault.code(), fault.name());
            assert!(include_str!("../../../docs/troubleshooting.md").contains(&row), "{row}");
        }
    }
}
