//! Printing a station's events, on a thread of its own so that a slow terminal holds up no line.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
        mpsc,
        mpsc::{Receiver, SyncSender, TrySendError},
    },
    thread,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use tracing::{debug, error, info, warn};

use crate::{
    base::{ActiveFault, Fault, Inspection},
    firmware::{Event, Firmware, Handle, Teaching},
    interfaces::{
        logging::log_fault,
        output::{Outcome, count},
    },
};

const QUEUE: usize = 1024;
/// How long a station that is told to end waits for a reader that is behind.
const DRAIN_TIME: Duration = Duration::from_secs(2);
const POLL_TIME: Duration = Duration::from_millis(5);

pub struct Journal {
    is_live: bool,
    /// Whether results wait for their reader, as a recording's do until it is told to end.
    is_patient: Arc<AtomicBool>,
    /// `None` ends the journal.
    queue: SyncSender<Option<Event>>,
    printer: JoinHandle<Result<Outcome>>,
}

impl Journal {
    /// `print` gets each verdict. A recording waits for it, and a camera does not.
    pub fn start(
        firmware: &Firmware,
        is_live: bool,
        print: impl FnMut(&Inspection) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let (station, (queue, events)) = (firmware.handle("journal"), mpsc::sync_channel(QUEUE));
        let (skipped, is_patient) = (Arc::new(AtomicU64::new(0)), Arc::new(AtomicBool::new(!is_live)));
        station.listen({
            let (queue, skipped, is_patient) = (queue.clone(), skipped.clone(), is_patient.clone());
            move |event| {
                let is_result = matches!(
                    event,
                    Event::Verdict(_)
                        | Event::FrameLost { .. }
                        | Event::Fault(ActiveFault { fault: Fault::CameraFailed, .. })
                );
                let mut sent = queue.try_send(Some(event.clone()));
                while is_result && is_patient.load(Ordering::SeqCst) {
                    let Err(TrySendError::Full(event)) = sent else { break };
                    thread::sleep(POLL_TIME);
                    sent = queue.try_send(event);
                }
                skipped.fetch_add(sent.is_err().into(), Ordering::Relaxed);
            }
        });
        let printer = thread::Builder::new().name("journal".to_owned());
        let printer = printer.spawn(move || print_all(&station, is_live, &events, &skipped, print))?;
        Ok(Self { is_live, is_patient, queue, printer })
    }

    /// Gives a function after which nothing waits long for the reader.
    pub fn hurry(&self) -> impl Fn() + Send + use<> {
        let is_patient = self.is_patient.clone();
        move || is_patient.store(false, Ordering::SeqCst)
    }

    /// Prints what is left, and says whether a recording was read whole.
    pub fn finish(self) -> Result<Outcome> {
        let (mut deadline, mut is_told) = (Instant::now() + DRAIN_TIME, false);
        while !self.printer.is_finished() && Instant::now() < deadline {
            is_told = is_told || self.queue.try_send(None).is_ok();
            thread::sleep(POLL_TIME);
            if self.is_patient.load(Ordering::SeqCst) {
                deadline = Instant::now() + DRAIN_TIME;
            }
        }
        if self.is_live {
            return Ok(Outcome::AllRead);
        } else if !self.printer.is_finished() {
            // Nothing is logged, since standard error may have the same reader.
            return Ok(Outcome::SomeUnread);
        }
        self.printer.join().map_err(|_| anyhow!("the verdicts could not be printed"))?
    }
}

fn print_all(
    station: &Handle,
    is_live: bool,
    events: &Receiver<Option<Event>>,
    skipped: &AtomicU64,
    mut print: impl FnMut(&Inspection) -> Result<()>,
) -> Result<Outcome> {
    let (mut is_whole, mut can_print) = (true, true);
    for event in events.iter().map_while(|event| event) {
        if let gap @ 1.. = skipped.swap(0, Ordering::Relaxed) {
            warn!("{} not printed, because the reader is too slow", count(gap as usize, "event"));
        }
        match event {
            Event::Verdict(inspection) if can_print => {
                is_whole &= inspection.answer.error.is_none();
                match print(&inspection) {
                    Ok(()) => {}
                    Err(error) if is_live => {
                        can_print = false;
                        warn!("{error:#}; inspection goes on");
                    }
                    Err(error) => {
                        station.stop();
                        return Err(error);
                    }
                }
            }
            Event::FrameLost { reason, .. }
            | Event::Fault(ActiveFault { fault: Fault::CameraFailed, detail: reason, .. })
                if !is_live =>
            {
                is_whole = false;
                error!("{reason}");
            }
            Event::Fault(raised) => log_fault(&raised),
            Event::Cleared { fault, .. } => info!("cleared: {}", fault.name()),
            Event::Ready { ready, .. } if is_live => info!("{}ready", if ready { "" } else { "not " }),
            Event::Teaching(teaching) => log_teaching(&teaching),
            Event::FrameLost { reason } => debug!("a frame is lost: {reason}"),
            Event::Library => debug!("the library has changed"),
            Event::Overruled(pass) => {
                debug!("verdict {} did not get its pass pulse: {}", pass.number, pass.cause.name())
            }
            Event::Verdict(_) | Event::Ready { .. } | Event::Review { .. } => {}
        }
    }
    Ok(if is_whole { Outcome::AllRead } else { Outcome::SomeUnread })
}

fn log_teaching(teaching: &Teaching) {
    match teaching {
        Teaching::Taught { class, warnings } => {
            info!("taught {} (view {})", class.name, class.views);
            warnings.iter().for_each(|warning| warn!("{}: {warning}", class.name));
        }
        Teaching::Known { class } => info!("already known: {class}"),
        Teaching::Refused { detail, .. } => info!("refused: {detail}"),
        Teaching::Undone { class } => info!("undone: the last teaching of {class}"),
        Teaching::Settled { class, parts, set_aside: 0 } => info!("{class} has settled on {parts} parts"),
        Teaching::Settled { class, parts, set_aside } => {
            warn!("{class} has settled on {parts} parts; Review has {set_aside} of them, which passed and seem odd")
        }
        Teaching::Waiting => info!("waiting for a part to teach"),
    }
}
