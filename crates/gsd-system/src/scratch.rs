//! Small files under known names in a folder that other users can write to, such as `/tmp`.
//! None is written through a link that someone has put there.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use rustix::fs::{CWD, Mode, OFlags, RenameFlags, renameat_with};
use tempfile::NamedTempFile;

/// A reader sees the old bytes or the new, and only the user can read them.
pub fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    draft.write_all(bytes)?;
    // ext4 writes a file out when it is renamed over another, which is a tenth of a hook's time.
    let swap = || renameat_with(CWD, draft.path(), CWD, file, RenameFlags::EXCHANGE);
    if !file.is_file() || swap().is_err() {
        draft.persist(file)?;
    }
    Ok(())
}

/// Counts one more, and gives the sum. Processes that count at once each get their own.
pub fn tally(file: &Path) -> io::Result<u64> {
    let flags = OFlags::WRONLY
        | OFlags::APPEND
        | OFlags::CREATE
        | OFlags::NOFOLLOW
        | OFlags::NONBLOCK
        | OFlags::CLOEXEC;
    let mut marks = File::from(rustix::fs::open(file, flags, Mode::RUSR | Mode::WUSR)?);
    marks.write_all(b".")?;
    marks.stream_position()
}
