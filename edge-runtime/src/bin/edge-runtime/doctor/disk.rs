//! The user, the data folder and its disk.

use std::{
    fs, io,
    io::{ErrorKind, Write},
    os::unix::fs::MetadataExt,
    path::Path,
};

use rustix::{
    fs::{Access, access, statfs, statvfs},
    process::geteuid,
};

use super::Report;

/// Below this, the history stops to leave room for teaching.
const LOW_MEGABYTES: u64 = 48;
/// The kernel's numbers for tmpfs, ramfs and overlayfs, which a Pi's read-only mode keeps in memory.
const FORGETFUL: [u32; 3] = [0x0102_1994, 0x8584_58f6, 0x794c_7630];

pub fn check(report: &mut Report, data: &Path) {
    let Ok(folder) = data.metadata() else { return };
    if geteuid().is_root() && folder.uid() != 0 {
        let remedy = format!("Run this as the data folder's owner: sudo -u '#{}' edge-runtime ...", folder.uid());
        report.warn("permissions", "root may open what the station's own user may not", remedy);
    }
    let give_back =
        format!("Run this as the station's user, or: sudo chown -R {} {}", geteuid().as_raw(), data.display());
    if let Err(error) = try_writing(data) {
        let remedy = match error.kind() {
            ErrorKind::PermissionDenied => &give_back,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "Free some space.",
            ErrorKind::NotADirectory => "Give --data a folder.",
            _ => "Mount the disk writable. A card that turns read-only by itself is worn out.",
        };
        return report.fail("disk", format_args!("{} cannot be written: {error}", data.display()), remedy);
    }
    let files = fs::read_dir(data).into_iter().flatten().flatten().map(|entry| entry.path());
    for file in files.filter(|file| file.is_file() && access(file, Access::READ_OK | Access::WRITE_OK).is_err()) {
        report.fail("permissions", format_args!("this user may not change {}", file.display()), &give_back);
    }
    if statfs(data).is_ok_and(|disk| FORGETFUL.contains(&(disk.f_type as u32))) {
        let finding = "it is in memory or an overlay, so what is taught may be gone after a power cut";
        report.warn("disk", finding, "Mount a real, writable partition on the data folder.");
    }
    let disk = statvfs(data).ok().filter(|disk| disk.f_blocks > 0);
    match disk.map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) >> 20) {
        Some(free @ ..LOW_MEGABYTES) => {
            report.warn("disk", format_args!("only {free} MiB are free, so the history stops"), "Free some space.")
        }
        Some(free) => report.ok("disk", format_args!("{} is writable, with {free} MiB free", data.display())),
        None => report.ok("disk", format_args!("{} is writable", data.display())),
    }
}

fn try_writing(folder: &Path) -> io::Result<()> {
    let mut file = tempfile::tempfile_in(folder)?;
    file.write_all(&[0; 1 << 16])?;
    file.sync_all()
}
