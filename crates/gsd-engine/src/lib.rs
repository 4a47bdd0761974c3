//! Runs the jobs of gsd-rs: journal, worktree pool, checks and landing.
//!
//! An [`Engine`] is one run, and holds the repository's lock. A [`Desk`] looks at jobs and answers
//! them beside a run or between runs. A [`Workbench`] gives a person worktrees of their own.

pub mod away;
mod board;
mod briefing;
mod declared;
mod desk;
mod drive;
mod engine;
mod error;
mod gates;
mod handle;
mod journal;
mod keys;
mod landing;
mod notice;
mod records;
mod rig;
mod settings;
mod site;
mod snapshot;
pub mod toolchain;
mod venue;
mod workbench;
mod workshop;

pub use briefing::first_prompt;
pub use desk::{Desk, Instruction, short_id};
pub use drive::{EVIDENCE_TRAILER, JOB_TRAILER, Judge, PLAN_TRAILER, UNDO_TRAILER};
pub use engine::{Engine, Submission};
pub use error::{Error, Result};
pub use gates::{Gate, setup_command};
pub use handle::Handle;
pub use journal::Entry;
pub use notice::{Notice, Observer};
pub use records::Record;
pub use rig::{Observed, Rig};
pub use settings::{Allowed, Settings, Timeouts, Workers};
pub use site::{Site, digest};
pub use snapshot::Snapshot;
pub use workbench::{Cleaned, Finding, Health, Opened, Workbench};
