//! What a branch adds to its base, and which plans and tasks that came from.

use gsd_engine::EVIDENCE_TRAILER;
use gsd_planning::{Phase, Plan, Project};
use gsd_system::git::{DiffKind, Stored};

use super::pr_branch::Base;
use crate::session::Session;
use crate::{Error, Result};

pub(super) struct BranchWork {
    commits: Vec<Stored>,
    /// Relative to the project.
    added_files: Vec<String>,
}

/// A commit of `quick` or `fast`.
pub(super) struct QuickCommit<'a> {
    pub commit: &'a Stored,
    pub evidence: &'a str,
}

impl Session<'_> {
    pub(super) async fn work_since(&self, base: &Base) -> Result<BranchWork> {
        let (git, tip) = (self.git(), self.engine.tip().await?);
        let commits = git.commits_between(&base.commit, &tip).await?;
        let fork = git.merge_base(&base.commit, &tip).await?;
        let Some(fork) = fork.filter(|_| !commits.is_empty()) else {
            let here = self.engine.target();
            return Err(Error::unfit(
                format!("{here} has nothing to add to {}", base.name),
                "Check out the branch that has the work.",
            ));
        };
        let changes = git.diff(&fork, &tip).await?.into_iter();
        let added_files = changes
            .filter(|it| it.kind == DiffKind::Added)
            .filter_map(|it| Some(it.path.strip_prefix(self.site.prefix())?.to_owned()))
            .collect();
        Ok(BranchWork {
            commits,
            added_files,
        })
    }
}

impl BranchWork {
    pub fn has_phase(&self, phase: &Phase) -> bool {
        phase.plans.iter().any(|plan| self.has_plan(plan))
    }

    /// Where git ignores the records, only a task's summary tells which commits are its own.
    pub fn has_task(&self, project: &Project, task: &Phase) -> bool {
        let names_a_commit = |plan: &Plan| {
            let summary = project.text(&plan.summary_file).ok().flatten();
            let summary = summary.unwrap_or_default();
            self.quick_commits()
                .any(|it| summary.contains(&it.commit.id[..7]))
        };
        self.has_phase(task) || task.plans.iter().any(names_a_commit)
    }

    /// Less those that have been reverted.
    pub fn quick_commits(&self) -> impl Iterator<Item = QuickCommit<'_>> {
        let is_quick = |it: &&Stored| trailer(it, "Gsd-Plan") == Some(crate::quick::LABEL);
        let standing = self.commits.iter().filter(is_quick);
        standing.filter(|it| self.stands(it)).filter_map(|commit| {
            let evidence = trailer(commit, EVIDENCE_TRAILER)?;
            Some(QuickCommit { commit, evidence })
        })
    }

    fn has_plan(&self, plan: &Plan) -> bool {
        let is_its = |it: &Stored| trailer(it, "Gsd-Plan") == plan.file.to_str();
        self.added_files.iter().any(|it| plan.summary_file == *it)
            || self.commits.iter().any(is_its)
    }

    fn stands(&self, commit: &Stored) -> bool {
        let words = format!("This reverts commit {}", commit.id);
        let mut reverts = self.commits.iter().filter(|it| it.message.contains(&words));
        !reverts.any(|it| self.stands(it))
    }
}

fn trailer<'a>(commit: &'a Stored, name: &str) -> Option<&'a str> {
    let mut lines = commit.message.lines();
    lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}
