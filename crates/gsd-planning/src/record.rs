//! Writes what happened into `.planning/`.
//!
//! Each edit changes only its own bytes, can be repeated by a resumed run, and is written
//! atomically under GSD's locks.

mod archive;
mod atomic;
mod completed;
mod document;
mod entries;
mod fields;
mod header;
mod lessons;
mod lock;
mod numbers;
mod phases;
mod requirements;
mod roadmap;
mod state;
mod summary;
#[cfg(test)]
mod tests;
pub mod text;
mod verified;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jiff::ZonedDateTime;

pub use archive::{files_under, milestone_shipped, phase_archived, section_added};
pub use atomic::{watch_writes, write_atomically};
pub use completed::phase_completed;
use document::Document;
pub use fields::{Patched, patch_state, state_field};
pub use lessons::{lessons_added, lessons_removed};
use lock::Locks;
pub use phases::{
    milestone_made, phase_planned, phase_removed, plan_undone, quick_done, roadmap_made,
};
pub use summary::{GateRecord, Standalone, Summary, TaskRecord, evidence_in, write_summary};
pub use verified::{PhaseVerified, phase_verified};

const STATE: &str = "STATE.md";
const ARCHIVE: &str = "STATE-ARCHIVE.md";
const ROADMAP: &str = "ROADMAP.md";
const REQUIREMENTS: &str = "REQUIREMENTS.md";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {source}. Make it a readable UTF-8 file, then run again", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}. Check the folder's permissions and free space, then run again", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("another GSD command keeps holding {}. Let it finish, or delete the file if none is running", path.display())]
    Locked { path: PathBuf },
}

impl Error {
    fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Write {
            path: path.to_owned(),
            source,
        }
    }
}

/// A plan whose work has landed.
#[derive(Debug, Clone)]
pub struct PlanDone {
    pub phase_number: String,
    pub phase_name: String,
    pub plan_id: String,
    pub title: String,
    /// The requirements that are now wholly delivered.
    pub requirements: Vec<String>,
    pub position: Position,
    pub decisions: Vec<String>,
    pub at: ZonedDateTime,
}

impl PlanDone {
    /// Stands for a phase all of whose `plans` are built.
    fn of_phase(number: &str, name: &str, plans: usize, at: &ZonedDateTime) -> Self {
        Self {
            phase_number: number.to_owned(),
            phase_name: name.to_owned(),
            plan_id: String::new(),
            title: String::new(),
            requirements: Vec::new(),
            position: Position {
                plans_done_in_phase: plans,
                plans_in_phase: plans,
                ..Position::default()
            },
            decisions: Vec::new(),
            at: at.clone(),
        }
    }
}

/// Where the project stands, with this plan counted as done.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    /// From 1.
    pub phase_index: usize,
    pub phases: usize,
    pub phases_done: usize,
    pub plans_done_in_phase: usize,
    pub plans_in_phase: usize,
    pub plans_done: usize,
    pub plans: usize,
}

impl Position {
    fn phase_is_executed(&self) -> bool {
        self.plans_done_in_phase >= self.plans_in_phase
    }
}

/// GSD's locks on a folder, for an edit that depends on what is read first. Until this is dropped,
/// the functions that take the locks themselves must not be called.
pub struct Locked<'a> {
    dir: &'a Path,
    _locks: Locks,
}

pub fn lock(dir: &Path) -> Result<Locked<'_>, Error> {
    let _locks = Locks::take(dir)?;
    Ok(Locked { dir, _locks })
}

/// Every path that [`plan_done`] and [`set_blocker`] may write.
pub fn files(dir: &Path) -> Vec<PathBuf> {
    [STATE, ARCHIVE, ROADMAP, REQUIREMENTS]
        .map(|name| dir.join(name))
        .into()
}

/// Records a landed plan in the state, roadmap and requirements under `dir`, which is `.planning`
/// or a workstream's folder. Returns those of [`files`] that exist, changed or not.
pub fn plan_done(dir: &Path, done: &PlanDone) -> Result<Vec<PathBuf>, Error> {
    let _locks = Locks::take(dir)?;
    edit_if_present(&dir.join(ROADMAP), |roadmap| roadmap::record(roadmap, done))?;
    edit_if_present(&dir.join(REQUIREMENTS), |list| {
        requirements::complete(list, &done.requirements)
    })?;
    edit_state(dir, &done.at, |state, archive| {
        state::record(state, done);
        entries::set_blocker(state, &done.plan_id, None);
        entries::add_history(state, archive, done);
    })?;
    Ok(existing(files(dir)))
}

/// Sets or, with `None`, removes the plan's one line under Blockers/Concerns. Returns the state
/// file, and its archive if there is one.
pub fn set_blocker(
    dir: &Path,
    plan_id: &str,
    text: Option<&str>,
    at: &ZonedDateTime,
) -> Result<Vec<PathBuf>, Error> {
    let _locks = Locks::take(dir)?;
    edit_state(dir, at, |state, _| {
        if entries::set_blocker(state, plan_id, text) {
            state::touch(state, at);
        }
    })?;
    Ok(existing(vec![dir.join(STATE), dir.join(ARCHIVE)]))
}

/// Makes an empty `.planning/` under `root`, with `commands` such as `("test_command", "make test")`
/// in its config. Returns what it created: whatever is there already is left alone.
pub fn init(
    root: &Path,
    commands: &[(&str, &str)],
    at: &ZonedDateTime,
) -> Result<Vec<PathBuf>, Error> {
    let dir = root.join(".planning");
    let workflow: serde_json::Map<_, _> = commands
        .iter()
        .map(|&(key, command)| (key.to_owned(), command.into()))
        .collect();
    let config = format!("{:#}\n", serde_json::json!({ "workflow": workflow }));
    let mut created = Vec::new();
    let _locks = Locks::take(&dir)?;
    for (name, content) in [("config.json", config), (STATE, state::template(at))] {
        let path = dir.join(name);
        if path.symlink_metadata().is_err() {
            write_atomically(&path, content.as_bytes())?;
            created.push(path);
        }
    }
    let phases = dir.join("phases");
    if !phases.is_dir() {
        fs::create_dir(&phases).map_err(Error::writing(&phases))?;
        created.push(phases);
    }
    Ok(created)
}

/// Starts a workstream in `dir`. With no roadmap and requirements of its own it would read the project's.
pub fn workstream_made(dir: &Path, at: &ZonedDateTime) -> Result<(), Error> {
    let empty = [
        (ROADMAP, "# Roadmap\n".to_owned()),
        (REQUIREMENTS, "# Requirements\n".to_owned()),
        (STATE, state::template(at)),
    ];
    empty
        .iter()
        .try_for_each(|(name, text)| write_atomically(&dir.join(name), text.as_bytes()))
}

/// Replaces a file's text, and keeps its kind of line end and any byte order mark.
pub fn rewrite(file: &Path, text: &str) -> Result<(), Error> {
    let old = Document::new(&read(file)?.unwrap_or_default());
    write_atomically(file, old.in_kind(text).as_bytes())
}

fn edit_state(
    dir: &Path,
    at: &ZonedDateTime,
    edit: impl FnOnce(&mut Document, &Document),
) -> Result<(), Error> {
    let (state_path, archive_path) = (dir.join(STATE), dir.join(ARCHIVE));
    let (old_state, old_archive) = (read(&state_path)?, read(&archive_path)?);
    let mut state = Document::new(&old_state.clone().unwrap_or_else(|| state::template(at)));
    let mut archive = Document::new(old_archive.as_deref().unwrap_or(entries::ARCHIVE_TEMPLATE));
    edit(&mut state, &archive);
    // The archive goes first: a crash then leaves an entry in both files, which the next edit mends.
    if state::is_ours(&state) && entries::archive_overflow(&mut state, &mut archive) {
        save(&archive_path, old_archive.as_deref(), &archive)?;
    }
    save(&state_path, old_state.as_deref(), &state)
}

fn edit_if_present(path: &Path, edit: impl FnOnce(&mut Document)) -> Result<(), Error> {
    let Some(old) = read(path)? else {
        return Ok(());
    };
    let mut document = Document::new(&old);
    edit(&mut document);
    save(path, Some(&old), &document)
}

fn read(path: &Path) -> Result<Option<String>, Error> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(source) => Err(Error::Read {
            path: path.to_owned(),
            source,
        }),
    }
}

fn save(path: &Path, old: Option<&str>, document: &Document) -> Result<(), Error> {
    let new = document.to_string();
    if old == Some(&new) {
        Ok(())
    } else {
        write_atomically(path, new.as_bytes())
    }
}

fn existing(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.retain(|path| path.exists());
    paths
}
