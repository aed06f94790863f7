//! While a change is being loaded, nothing passes by the rules that it replaces.

use std::{sync::mpsc, thread};

use edge_runtime::{
    Fault, Library,
    firmware::{Event, Rejection},
    library::{backup, programs},
    settings::TriggerMode,
};

use super::rig::{Rig, wait_until};
use crate::Scratch;

/// With a bolt in view, which passes for now.
fn passing_a_bolt(scratch: &Scratch) -> Rig {
    scratch.run("program set --data data gears --accept gear").ok();
    let rig = Rig::start(scratch, |settings| settings.trigger.mode = TriggerMode::Demand);
    rig.stop_in_view("bolt");
    assert_eq!(judge(&rig), None);
    rig
}

fn judge(rig: &Rig) -> Option<Rejection> {
    rig.station.trigger().unwrap();
    rig.verdict().reason
}

#[test]
fn while_a_restored_library_is_embedded_nothing_passes_and_a_switch_is_not_missed() {
    let scratch = Scratch::taught();
    let rig = passing_a_bolt(&scratch);
    scratch.run("backup --data data saved").ok();
    // Another model's library: no bolt, and 32 views of the gear without features.
    let columns = "class_id, source_width, source_height, source_diameter, is_crop, is_cut_off, centre_x, centre_y,
                   diameter, close_up, scene";
    let more = format!("INSERT INTO views ({columns}) SELECT {columns} FROM views;").repeat(5);
    let sql =
        format!("PRAGMA foreign_keys = ON; DELETE FROM classes WHERE name = 'bolt'; DELETE FROM embeddings; {more}");
    rusqlite::Connection::open(scratch.path("saved")).unwrap().execute_batch(&sql).unwrap();

    // The loading thread waits in this listener, so the test's steps fall within the loading however fast that is.
    let ((resume, resumed), (tell, programs), station) = (mpsc::channel::<()>(), mpsc::channel(), rig.station.clone());
    let resumed = std::sync::Mutex::new(resumed);
    rig.station.listen(move |event| match event {
        Event::Ready { ready: false, .. } => drop(resumed.lock().unwrap().recv()),
        Event::Ready { ready: true, .. } => drop(tell.send(station.status().program.name)),
        _ => {}
    });
    let mut library = Library::open(&scratch.path("data")).unwrap();
    backup::restore(&mut library, &scratch.path("saved")).unwrap();
    rig.await_faults(&[Fault::LibraryLoading]);
    assert_eq!(judge(&rig), Some(Rejection::Fault));
    programs::switch(&mut library, 1).unwrap();
    drop(resume);
    rig.await_faults(&[]);
    assert_eq!(programs.recv().unwrap(), "gears");
    assert_eq!(judge(&rig), Some(Rejection::Verdict));
}

#[test]
fn a_change_that_a_long_job_keeps_waiting_stops_every_pass_and_a_rename_does_not() {
    let scratch = Scratch::taught();
    let rig = passing_a_bolt(&scratch);
    let during_the_job = |_: &Library| {
        scratch.run("rename --data data gear cog").ok();
        thread::sleep(std::time::Duration::from_secs(1));
        assert_eq!(judge(&rig), None);
        scratch.run("remove --data data bolt").ok();
        rig.await_faults(&[Fault::LibraryLoading]);
        Ok(judge(&rig))
    };
    assert_eq!(rig.station.read(during_the_job).unwrap(), Some(Rejection::Fault));
    rig.await_faults(&[]);
    assert_eq!(judge(&rig), Some(Rejection::Verdict));
}

#[test]
fn a_changeover_waits_for_no_long_job_and_nothing_passes_between_its_request_and_its_effect() {
    let scratch = Scratch::taught();
    let rig = passing_a_bolt(&scratch);
    let during_the_job = |_: &Library| {
        let _same_program = rig.station.request_program(0);
        assert_eq!(judge(&rig), None);
        let changeover = rig.station.request_program(1);
        assert_eq!(judge(&rig), Some(Rejection::Changeover));
        changeover.carry_out()?;
        rig.station.set_lot(Some("4711"))?;
        rig.station.reset_counts();
        assert_eq!((judge(&rig), rig.station.status().lot), (Some(Rejection::Program), Some("4711".to_owned())));

        assert!(rig.station.request_program(7).carry_out().is_err());
        scratch.run("program switch --data data all").ok();
        wait_until("the command's switch", || rig.station.status().program.id == 0);
        Ok(judge(&rig))
    };
    assert_eq!(rig.station.read(during_the_job).unwrap(), None);
    assert_eq!(rig.station.status().counters.fault_counts, [].into());
}
