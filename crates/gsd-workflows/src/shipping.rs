//! What a team needs around the loop: branches, pull requests, archives and the queue.

mod archive;
mod branch_work;
mod branches;
mod chronicle;
mod forge;
mod merging;
mod naming;
mod pr_branch;
mod queue;
mod shelving;
mod ship;
mod undo;

pub(crate) use branches::{Branch, check_name};
pub(crate) use naming::{MILESTONE_BRANCH, Naming, PHASE_BRANCH};
pub use queue::Request;
pub(crate) use shelving::Shelving;
pub use ship::{PullRequest, Ship};
