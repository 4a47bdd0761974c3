//! Landing commits that no agent makes: through the same gates, and with nothing changed if they fail.

use std::path::PathBuf;

use gsd_core::job::{Candidate, Commit, Goal, JobSpec, Scope};
use gsd_engine::digest;
use gsd_planning::{Branching, MergeStyle, Outline, Phase, Project, Reading};
use gsd_system::git::Target;

use super::branches::Branch;
use crate::session::{Flow, Session, Stop};
use crate::verification::{called, next_words};
use crate::{Error, Result, Verdict};

/// From this many commits on, a branch is squashed unless the user says otherwise.
const SQUASHED_FROM: usize = 10;

impl Session<'_> {
    /// Moves the target from `base` to `id`, which descends from it.
    pub(crate) async fn carry(
        &self,
        label: &str,
        title: &str,
        [base, id]: [String; 2],
        rewinds: bool,
    ) -> Flow {
        let lineage = format!(
            "{}{label}",
            self.scope(label, &self.engine.target().to_string())
        );
        let spec = JobSpec {
            key: digest([&lineage, &base, &id]),
            lineage: lineage.clone(),
            project: self.site.prefix().to_owned(),
            label: label.to_owned(),
            title: title.to_owned(),
            carries: Some(Candidate {
                commits: vec![Commit {
                    id,
                    parent: base.clone(),
                    subject: title.to_owned(),
                    goal: Goal::Fix,
                }],
                base,
            }),
            scope: Scope {
                rewinds,
                ..Scope::default()
            },
            ..JobSpec::default()
        };
        let landed = self.errand(spec).await;
        if landed.is_err() {
            // It holds no work, and the next run makes it afresh.
            self.engine.retire(&lineage)?;
        }
        landed.map(drop)
    }

    /// Brings what `branch` has to the target.
    pub(crate) async fn merge(&self, branch: &Branch, style: MergeStyle) -> Flow {
        let (git, target, tip) = (self.git(), self.engine.target(), self.engine.tip().await?);
        let Branch {
            name, tip: source, ..
        } = branch;
        let unrelated = || {
            Error::unfit(
                format!("{name} and {target} share no history"),
                "Merge them yourself.",
            )
        };
        let fork = git.merge_base(&tip, source).await?.ok_or_else(unrelated)?;
        // It was stacked on a branch that has since been squashed.
        let base = match &branch.start {
            Some(start)
                if git.is_ancestor(&fork, start).await?
                    && git.is_ancestor(start, source).await? =>
            {
                start
            }
            _ => &fork,
        };
        let merged = git.merge_trees(base, &tip, source).await?;
        if merged.is_err() && self.was_squashed(source, &fork, &tip).await? {
            return Ok(());
        }
        let tree = merged.map_err(|files| Stop::Unsettled {
            cause: format!("{name} conflicts with {target}, and nothing was changed"),
            detail: format!("{}\n\nMerge one into the other with `git merge`, resolve that, and run this again.", files.join("\n")),
        })?;
        if git.tree_of(&tip).await?.as_ref() == Some(&tree) {
            return Ok(());
        }
        let commits = git.commits_between(base, source).await?;
        let squashes = match style {
            MergeStyle::Auto => commits.len() >= SQUASHED_FROM || *base != fork,
            style => style == MergeStyle::Squash,
        };
        let title = format!(
            "{} {name} into {target}",
            if squashes { "Squash" } else { "Merge" }
        );
        let (parents, body) = match squashes {
            true => (
                vec![tip.clone()],
                commits
                    .iter()
                    .map(|it| format!("\n- {}", it.subject()))
                    .collect(),
            ),
            false => (vec![tip.clone(), source.clone()], String::new()),
        };
        let (message, signing) = (format!("{title}\n{body}"), self.engine.signing());
        let commit = git
            .make_commit(&tree, &parents, message.trim(), None, signing.as_ref())
            .await?;
        self.carry("merge", &title, [tip, commit], false).await
    }

    /// Whether a commit between `fork` and `tip` has all of `source`, as after a pull request for it
    /// or for a branch that is stacked on it.
    async fn was_squashed(&self, source: &str, fork: &str, tip: &str) -> Result<bool> {
        let (git, mut stack) = (self.git(), vec![source.to_owned()]);
        for (name, _) in git.settings_of("branch", "gsdFor").await? {
            match git.branch_tip(&name).await? {
                Some(top) if top != source && git.is_ancestor(source, &top).await? => {
                    stack.push(top)
                }
                _ => {}
            }
        }
        for commit in git.commits_between(fork, tip).await? {
            for top in &stack {
                if git
                    .merge_trees(fork, &commit.id, top)
                    .await?
                    .is_ok_and(|it| it == commit.tree)
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Merges it into its parent, and leaves it.
    pub(super) async fn merge_back(&self, branch: &Branch, style: Option<MergeStyle>) -> Flow {
        let (here, parent) = (self.here().await?, self.parent_of(branch).await?);
        if parent == branch.name {
            return Ok(());
        }
        self.engine.retarget(Target::branch(&parent)).await?;
        let merged = self
            .merge(branch, style.unwrap_or(self.config.merge_style))
            .await;
        self.engine.retarget(Target::branch(&here)).await?;
        merged?;
        if here == branch.name {
            self.go_to(&parent).await?;
        }
        for (child, its_parent) in self.git().settings_of("branch", "gsdParent").await? {
            if its_parent == branch.name {
                self.git()
                    .set(&format!("branch.{child}.gsdParent"), &parent)
                    .await?;
            }
        }
        Ok(self.git().shelve_branch(&branch.name).await?)
    }

    /// Goes to the phase's branch, unless it is built here. Gives its folder.
    pub(super) async fn find_phase(&self, outline: &Outline) -> Result<PathBuf> {
        let reading = self.project.read();
        let dir = self.project.dir_of(&reading, outline);
        if reading
            .phase_of(outline)
            .is_none_or(|it| self.require_finished(&reading, it).is_err())
        {
            self.enter_phase(&outline.number, &dir, false).await?;
        }
        Ok(dir)
    }

    /// `complete-phase`
    pub(crate) async fn complete_phase(&self, name: &str, style: Option<MergeStyle>) -> Flow {
        let reading = self.project.read();
        match (reading.phase(name), reading.outline(name)) {
            (Ok(phase), _) => self.enter_phase(&phase.number, &phase.dir, false).await?,
            (_, Ok(outline)) => drop(self.find_phase(&outline).await?),
            (Err(unknown), _) => return Err(unknown.into()),
        }
        let reading = self.project.read();
        let phase = reading.phase(name)?;
        self.require_finished(&reading, phase)?;
        let branch = self.branch_for(&phase.number, &phase.dir).await?;
        let news = match branch.filter(|_| self.config.branching == Branching::Phase) {
            Some(Branch {
                name,
                parent: Some(parent),
                ..
            }) if let Some(below) = self.branch(&parent).await?
                && let Some((_, number)) = below.purpose.rsplit_once('#') =>
            {
                let fix = format!(
                    "Run `{}` first.",
                    self.agentless(&["complete-phase", gsd_planning::plain_number(number)])
                );
                return Err(Error::unfit(
                    format!("{name} is stacked on {parent}, which is not merged"),
                    fix,
                )
                .into());
            }
            Some(branch) => self
                .merge_back(&branch, style)
                .await
                .map(|()| "is complete")?,
            None => "is complete, and has no branch of its own to merge",
        };
        self.gathered().report = Some(format!("Phase {} {news}.", phase.number));
        Ok(())
    }

    /// A phase that GSD built is taken as it is.
    pub(super) fn require_finished(&self, reading: &Reading, phase: &Phase) -> Result<()> {
        let is_whole = phase.is_built() && phase.unreadable.is_empty();
        match is_whole && !self.context.is_unverified(reading, phase) {
            true => Ok(()),
            false => self.require_passed(self.project, reading, phase),
        }
    }

    /// `project` may be another workstream.
    pub(super) fn require_passed(
        &self,
        project: &Project,
        reading: &Reading,
        phase: &Phase,
    ) -> Result<()> {
        let verdict = Verdict::of(project, reading, phase);
        let state = match verdict {
            _ if !phase.is_built() || !phase.unreadable.is_empty() => "is not built",
            Some(Verdict::Passed) => return Ok(()),
            None => "has not been verified",
            Some(Verdict::GapsFound) => "has gaps",
            Some(Verdict::HumanNeeded) => "has things that only a person can check",
            Some(Verdict::Stale) => "has changed since it was verified",
        };
        let place = match project.workstream() == self.project.workstream() {
            true => String::new(),
            false => format!(" in {}", project.relative_dir().display()),
        };
        let name = crate::execute::phase_argument(reading, phase);
        let words = next_words(&name, phase, verdict).unwrap_or(vec!["lint", &name]);
        let next = self.command_in(project, &words);
        Err(Error::unfit(
            format!("{}{place} {state}", called(phase)),
            format!("Run `{next}` first."),
        ))
    }
}
