//! What a branch adds to its base, and which plans and tasks that came from.

use gsd_engine::{EVIDENCE_TRAILER, JOB_TRAILER, PLAN_TRAILER, UNDO_TRAILER};
use gsd_planning::record::Standalone;
use gsd_planning::{Phase, Plan};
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
        let stands = |plan| self.commits_of(plan).any(|it| self.stands(it));
        let mut plans = phase.plans.iter();
        plans.any(|plan| self.adds_summary_of(plan) || stands(plan))
    }

    /// A task whose commits are all reverted is gone, although its records stay.
    pub fn has_task(&self, task: &Phase, standalone: Option<&Standalone>) -> bool {
        let first = standalone.into_iter();
        let first = first.flat_map(|it| self.commits_with(JOB_TRAILER, &it.job));
        let fixes = task.plans.iter().flat_map(|it| self.commits_of(it));
        match &Vec::from_iter(first.chain(fixes))[..] {
            // They may have been squashed.
            [] => task.plans.iter().any(|it| self.adds_summary_of(it)),
            commits => commits.iter().any(|it| self.stands(it)),
        }
    }

    /// Less those that have been reverted.
    pub fn quick_commits(&self) -> impl Iterator<Item = QuickCommit<'_>> {
        let all = self.commits_with(PLAN_TRAILER, crate::quick::LABEL);
        all.filter(|it| self.stands(it)).filter_map(|commit| {
            let evidence = commit.trailer(EVIDENCE_TRAILER)?;
            Some(QuickCommit { commit, evidence })
        })
    }

    /// Whether any of its commits is one of `originals`, made anew.
    pub fn copies_any_of(&self, originals: &[Stored]) -> bool {
        let is_own = |commit: &&Stored| originals.iter().all(|it| it.id != commit.id);
        let mut own = self.commits.iter().filter(is_own);
        own.any(|commit| originals.iter().any(|it| it.message == commit.message))
    }

    fn adds_summary_of(&self, plan: &Plan) -> bool {
        self.added_files.iter().any(|it| plan.summary_file == *it)
    }

    fn commits_of(&self, plan: &Plan) -> impl Iterator<Item = &Stored> {
        self.commits_with(PLAN_TRAILER, plan.file.to_str().unwrap_or_default())
    }

    fn commits_with(&self, trailer: &str, value: &str) -> impl Iterator<Item = &Stored> {
        let all = self.commits.iter();
        all.filter(move |it| it.has_trailer(trailer, value))
    }

    /// Neither `git revert` nor `gsd undo` has taken it back.
    fn stands(&self, commit: &Stored) -> bool {
        let takes_it_back = |(at, it): &(usize, &Stored)| match it.trailer(UNDO_TRAILER) {
            Some(plan) => commit.has_trailer(PLAN_TRAILER, plan),
            None => it.reverts(commit, &self.commits[..*at]),
        };
        let newest_first = self.commits.iter().enumerate().rev();
        let later = newest_first.take_while(|(_, it)| it.id != commit.id);
        !later.filter(takes_it_back).any(|(_, it)| self.stands(it))
    }
}
