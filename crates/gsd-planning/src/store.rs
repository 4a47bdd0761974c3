//! Bounded reads that stay inside the project.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::Diagnostic;
use crate::id::natural_order;
use crate::syntax::markdown;

const MAX_FILE_MB: u64 = 8;
const MAX_FILE_BYTES: u64 = MAX_FILE_MB << 20;

/// The project's files, named by paths relative to its root.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    root: PathBuf,
    /// Where `.planning` really is. Users link it to share one copy between checkouts.
    planning: PathBuf,
    /// Files that are read as if they had been written, or deleted.
    pub drafts: BTreeMap<PathBuf, Option<String>>,
}

/// The names in a directory, in natural order, without hidden ones.
#[derive(Default)]
pub(crate) struct Listing {
    pub dirs: Vec<String>,
    pub files: Vec<String>,
}

impl Store {
    /// `root` must be canonical.
    pub fn open(root: &Path) -> Self {
        let planning = root.join(".planning");
        Self {
            root: root.to_owned(),
            planning: planning.canonicalize().unwrap_or(planning),
            drafts: BTreeMap::new(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// True of a broken link too, so that reading it gets reported.
    pub fn has(&self, path: &Path) -> bool {
        (self.drafts.get(path)).map_or_else(
            || self.root.join(path).symlink_metadata().is_ok(),
            Option::is_some,
        )
    }

    /// A directory that does not exist is empty.
    pub fn list(&self, dir: &Path) -> Result<Listing, Diagnostic> {
        let mut listing = Listing::default();
        let entries = match self.has(dir) {
            true => Some(fs::read_dir(self.resolve(dir)?).map_err(unreadable(dir))?),
            false => None,
        };
        for entry in entries.into_iter().flatten() {
            let entry = entry.map_err(unreadable(dir))?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with('.') || self.drafts.contains_key(&dir.join(&name)) {
                continue;
            }
            let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
            if !is_file && entry.path().is_dir() {
                listing.dirs.push(name);
            } else {
                listing.files.push(name);
            }
        }
        let written = self.drafts.iter().filter(|(_, text)| text.is_some());
        for below in written.flat_map(|(file, _)| file.strip_prefix(dir)) {
            let mut names = below.iter().map(|name| name.to_string_lossy().into_owned());
            match (names.next(), names.next()) {
                (file, None) => listing.files.extend(file),
                (folder, _) => listing.dirs.extend(folder),
            }
        }
        for names in [&mut listing.dirs, &mut listing.files] {
            names.sort_by_cached_key(|name| (natural_order(name), name.clone()));
            names.dedup();
        }
        Ok(listing)
    }

    pub fn read(&self, file: &Path) -> Result<String, Diagnostic> {
        if let Some(Some(draft)) = self.drafts.get(file) {
            return Ok(draft.clone());
        }
        text_of(&self.resolve(file)?, file)
    }

    fn resolve(&self, path: &Path) -> Result<PathBuf, Diagnostic> {
        let whole = self.root.join(path);
        let real = match is_canonical(&whole) {
            true => whole,
            false => whole.canonicalize().map_err(unreadable(path))?,
        };
        if real.starts_with(&self.root) || real.starts_with(&self.planning) {
            return Ok(real);
        }
        Err(Diagnostic::error(
            path,
            None,
            "is a link that leads out of the project; replace it with a copy",
        ))
    }
}

/// Takes one call, where making it so takes one for each folder on the way.
#[cfg(target_os = "linux")]
fn is_canonical(path: &Path) -> bool {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    path.iter().all(|part| part != "..")
        && openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn is_canonical(_: &Path) -> bool {
    false
}

/// The text at `path`, with LF line ends and no byte order mark. Messages call it `file`.
pub fn text_of(path: &Path, file: &Path) -> Result<String, Diagnostic> {
    let refuse = |line, message: &str| Diagnostic::error(file, line, message);
    let metadata = path.metadata().map_err(unreadable(file))?;
    if !metadata.is_file() {
        return Err(refuse(None, "is not a regular file; replace it with one"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        let message = format!("is over the limit of {MAX_FILE_MB} MB; shorten or split it");
        return Err(refuse(None, &message));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path)
        .and_then(|opened| opened.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
        .map_err(unreadable(file))?;

    let not_text = |valid: &[u8]| {
        refuse(
            Some(memchr::memchr_iter(b'\n', valid).count() + 1),
            "is not UTF-8 text (UTF-16, a legacy code page or a NUL byte); save it as UTF-8",
        )
    };
    let from_nul = memchr::memchr(0, &bytes).map(|at| bytes.split_off(at));
    let mut text = String::from_utf8(bytes)
        .map_err(|error| not_text(&error.as_bytes()[..error.utf8_error().valid_up_to()]))?;
    if from_nul.is_some() {
        return Err(not_text(text.as_bytes()));
    }
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    let text = with_lf_line_ends(text);
    match merge_conflict(&text) {
        Some(line) => Err(refuse(
            Some(line),
            "has an unresolved merge conflict; resolve it, or indent the markers if they are an example",
        )),
        None => Ok(text),
    }
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Diagnostic {
    move |error| Diagnostic::error(path, None, format!("cannot be read: {error}"))
}

fn with_lf_line_ends(text: String) -> String {
    match memchr::memchr(b'\r', text.as_bytes()).is_some() {
        true => text.replace("\r\n", "\n").replace('\r', "\n"),
        false => text,
    }
}

/// The line on which the first conflict opens.
fn merge_conflict(text: &str) -> Option<usize> {
    memchr::memmem::find(text.as_bytes(), b"<<<<<<<")?;
    let mut lines = markdown::lines(text);
    let opening = lines.find(|line| line.text.starts_with("<<<<<<<"))?;
    lines
        .any(|line| line.text.starts_with(">>>>>>>"))
        .then_some(opening.number)
}
