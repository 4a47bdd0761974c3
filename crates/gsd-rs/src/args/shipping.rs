//! The commands around the loop. None of them calls an agent.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use gsd_planning::MergeStyle;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ShippingCommand {
    /// Take back a plan's commits, through the gates, and open it again
    Undo {
        /// The plan's id, or its file
        plan: String,
    },
    /// Merge a finished phase's branch back, through the gates
    CompletePhase {
        /// The phase's number
        phase: String,
        #[command(flatten)]
        style: StyleArgs,
    },
    /// Merge the milestone's branches back, and archive its phases
    CompleteMilestone {
        /// Such as v1.0 [default: the current one]
        #[arg(id = "name", value_name = "VERSION")]
        version: Option<String>,
        /// Its last phase, if the roadmap goes on to another milestone
        #[arg(long, value_name = "PHASE")]
        through: Option<String>,
        #[command(flatten)]
        style: StyleArgs,
    },
    /// Move finished phases to the archive, and leave docs and a retrospective
    Archive {
        /// By number [default: all that are finished]
        #[arg(value_name = "PHASE")]
        phases: Vec<String>,
    },
    /// Tell a newcomer what a milestone shipped, and why
    MilestoneSummary {
        /// Such as v1.0 [default: the latest that has built anything]
        #[arg(id = "name", value_name = "VERSION")]
        version: Option<String>,
    },
    /// Copy this branch to BRANCH-pr, without its changes to .planning/
    PrBranch {
        /// The branch to compare with [default: the one that it was made from]
        base: Option<String>,
    },
    /// Push verified phases and quick tasks, and open a pull request with the evidence
    Ship {
        /// The phase's number [default: those with work on this branch]
        phase: Option<String>,
        /// The branch that the pull request is for
        #[arg(long, value_name = "BRANCH")]
        base: Option<String>,
        /// Open it as a draft
        #[arg(long)]
        draft: bool,
        /// Push BRANCH-pr, without the changes to .planning/
        #[arg(long)]
        pr_branch: bool,
    },
    /// List what was learnt from repaired failures, or remove some
    Lessons {
        #[command(subcommand)]
        action: Option<LessonsAction>,
    },
    /// Keep several roadmaps in one checkout
    #[command(alias = "workstream")]
    Workstreams {
        #[command(subcommand)]
        action: Option<WorkstreamsAction>,
    },
    /// Keep several checkouts, each on a branch of its own
    #[command(alias = "workspace")]
    Workspaces {
        #[command(subcommand)]
        action: Option<WorkspacesAction>,
    },
    /// Note how you work, so that questions suit you; it is never committed
    ProfileUser {
        /// Delete the profile
        #[arg(long)]
        forget: bool,
    },
}

#[derive(Args)]
#[group(multiple = false)]
pub struct StyleArgs {
    /// As one commit [default: from ten commits on]
    #[arg(long)]
    squash: bool,
    /// With every commit
    #[arg(long)]
    history: bool,
}

impl From<StyleArgs> for Option<MergeStyle> {
    fn from(StyleArgs { squash, history }: StyleArgs) -> Self {
        squash
            .then_some(MergeStyle::Squash)
            .or(history.then_some(MergeStyle::History))
    }
}

#[derive(Subcommand)]
pub enum LessonsAction {
    /// Show each lesson, with its number
    List,
    /// Delete lessons
    Remove {
        /// As `gsd lessons` shows them
        #[arg(value_name = "NUMBER", required = true)]
        numbers: Vec<usize>,
    },
}

#[derive(Subcommand)]
pub enum WorkstreamsAction {
    /// Show each workstream, and which is active
    List,
    /// Start a workstream with an empty roadmap, and make it active
    Create {
        /// Letters, digits, `-`, `_` and dots
        name: String,
    },
    /// Make a workstream active
    Switch {
        /// The workstream's name
        #[arg(required_unless_present = "none")]
        name: Option<String>,
        /// Go back to the project's own roadmap
        #[arg(long, conflicts_with = "name")]
        none: bool,
    },
    /// Move a workstream to the archive
    Complete {
        /// The workstream's name
        name: String,
        /// Though it has phases that are not built, or a branch that is not merged
        #[arg(long)]
        force: bool,
    },
}

#[derive(Subcommand)]
pub enum WorkspacesAction {
    /// Show each workspace, and what it has not merged
    List,
    /// Make a workspace from the branch that is checked out
    Create {
        /// Letters, digits, `-`, `_` and dots
        name: String,
        /// A clone, which can run beside this checkout [default: a git worktree]
        #[arg(long)]
        clone: bool,
        /// Its folder [default: beside this checkout]
        #[arg(long, value_name = "DIR")]
        path: Option<PathBuf>,
    },
    /// Merge into a workspace the branch that it was made from, through the gates
    Sync {
        /// The workspace's name
        name: String,
        /// Merge it into that branch instead
        #[arg(long)]
        back: bool,
    },
    /// Delete a workspace, unless it has work that is not merged
    Remove {
        /// The workspace's name
        name: String,
    },
}
