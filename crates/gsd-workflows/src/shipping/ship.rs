//! `ship`: the one place that pushes.

use std::collections::HashSet;

use gsd_planning::record::Standalone;
use gsd_planning::record::text::{inline, one_line};
use gsd_planning::{DemandKind, Phase, Project, Reading};
use serde::{Deserialize, Serialize};

use super::branch_work::{BranchWork, QuickCommit};
use super::chronicle::{section, title_of};
use super::pr_branch::{Base, COPY_SUFFIX};
use crate::session::{Flow, Session, Stop};
use crate::verification::{Account, called};
use crate::{Error, Result, Verdict};

/// GitHub takes 65,536 characters.
const LONGEST_BODY: usize = 60_000;

/// What `ship` is asked for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ship {
    pub phase: Option<String>,
    pub base: Option<String>,
    pub draft: bool,
    /// The `-pr` branch goes in its place.
    pub pr_branch: bool,
}

/// The serialized form is public.
#[derive(Debug, Clone, Serialize)]
pub struct PullRequest {
    pub remote: String,
    pub branch: String,
    pub base: String,
    pub title: String,
    pub body: String,
    pub draft: bool,
    /// `None` if it is left for the user to open.
    pub url: Option<String>,
}

/// A phase of another workstream.
struct Beside {
    /// What ships it by itself.
    command: String,
    description: String,
}

/// A phase's part of a pull request.
fn describe(title: &str, phase: &Phase, account: &Account) -> String {
    let goal = phase.goal.as_ref().map(|it| format!("{}\n\n", inline(it)));
    [
        format!("## {}\n\n{}", inline(title), goal.unwrap_or_default()),
        section("### Evidence", &account.evidence()),
        section("### Changes", &Account::plans(phase)),
        section("### Decisions", &account.wordings(DemandKind::Decision)),
        section("### Debt", &account.unshown(false)),
    ]
    .concat()
}

impl Session<'_> {
    pub(crate) async fn ship(&self, request: &Ship) -> Flow {
        if let Some(base) = &request.base {
            self.base_of("", Some(base)).await?;
        }
        if let Some(name) = &request.phase {
            let phase = self.project.read().phase(name)?.clone();
            if let Some(branch) = self.branch_for(&phase.number, &phase.dir).await? {
                self.go_to(&branch.name).await?;
            }
        }
        let (here, reading) = (self.here().await?, self.project.read());
        let named = request
            .phase
            .as_ref()
            .map(|it| reading.phase(it))
            .transpose()?;
        if let Some(phase) = named {
            self.require_passed(self.project, &reading, phase)?;
        }
        let base = self.base_of(&here, request.base.as_deref()).await?;
        let work = self.work_since(&base).await?;
        self.refuse_a_copy(&here, &base, &work).await?;
        let phases = reading.archived.iter().chain(&reading.phases);
        let phases = Vec::from_iter(phases.filter(|it| named == Some(it) || work.has_phase(it)));
        let tasks = Vec::from_iter(work.quick_commits());
        let beside = self.phases_beside(&work, &phases)?;
        let title = match (&phases[..], &tasks[..]) {
            ([], []) if let Some(Beside { command, .. }) = beside.first() => {
                return Err(Error::unfit(
                    "the work on this branch is that of another workstream",
                    format!("Run `{command}`."),
                )
                .into());
            }
            ([], []) => {
                return Err(Error::unfit(
                    "no phase or quick task is known to have work on this branch",
                    "Name a phase with `gsd ship PHASE`. For other work, use `git push`.",
                )
                .into());
            }
            ([], [only]) => only.commit.subject().to_owned(),
            ([], [first, rest @ ..]) => {
                format!("{}, and {} more", first.commit.subject(), rest.len())
            }
            _ => Vec::from_iter(phases.iter().map(|it| title_of(it))).join("; "),
        };
        self.require_tasks_passed(&work)?;
        let mut body = String::new();
        for phase in &phases {
            let account = self.account_if_passed(self.project, &reading, phase)?;
            self.require_evidence(&reading, phase).await?;
            body += &describe(&title_of(phase), phase, &account);
        }
        body.extend(beside.iter().map(|it| it.description.as_str()));
        let item = |it: &QuickCommit| {
            let (subject, evidence) = (inline(it.commit.subject()), inline(it.evidence));
            format!("- {subject} ({evidence})\n")
        };
        body += &section("## Quick tasks", &String::from_iter(tasks.iter().map(item)));
        if let Some(file) = self.engine.snapshot().await?.uncommitted().await?.first() {
            self.context.warn(&format!(
                "What you have not committed, such as {file}, is not shipped."
            ));
        }
        let branch = match request.pr_branch {
            true => self.replay_for_review(&here, &base).await?,
            false => here,
        };
        Ok(self
            .publish(branch, base, &title, &body, request.draft)
            .await?)
    }

    /// In any workstream, each task on the branch that is held to verification has passed it.
    fn require_tasks_passed(&self, work: &BranchWork) -> Result<()> {
        for project in self
            .project
            .other_workstreams()
            .iter()
            .chain([self.project])
        {
            for task in project.tasks()? {
                let summary = project.text(&task.file("SUMMARY.md"))?;
                let standalone = summary.and_then(|it| Standalone::in_summary(&it));
                if !work.has_task(&task, standalone.as_ref()) {
                    continue;
                }
                let is_due = standalone.is_some_and(|it| it.needs_verification);
                let is_unpassed = match Account::verdict(project, &task)? {
                    Some(verdict) => verdict != Verdict::Passed,
                    None => is_due && project.config()?.verifies,
                };
                if is_unpassed {
                    return Err(Error::unfit(
                        format!(
                            "the task in {} has not passed verification",
                            task.dir.display()
                        ),
                        "Ask for the same task again to go on with it, or use `git push`.",
                    ));
                }
            }
        }
        Ok(())
    }

    /// The phases of other workstreams that go along, if they all have passed.
    fn phases_beside(&self, work: &BranchWork, ours: &[&Phase]) -> Result<Vec<Beside>> {
        // Workstreams can see each other's archives.
        let mut seen = HashSet::<_>::from_iter(ours.iter().map(|it| it.dir.clone()));
        let mut found = Vec::new();
        for project in self.project.other_workstreams() {
            let reading = project.read();
            let phases = reading.archived.iter().chain(&reading.phases);
            for phase in phases.filter(|it| work.has_phase(it) && seen.insert(it.dir.clone())) {
                let account = self.account_if_passed(&project, &reading, phase)?;
                let workstream = project.workstream();
                let place = workstream.map(|it| format!(" ({it})")).unwrap_or_default();
                found.push(Beside {
                    command: self.command_in(&project, &["ship"]),
                    description: describe(&(title_of(phase) + &place), phase, &account),
                });
            }
        }
        Ok(found)
    }

    /// `phase` may be archived, and `project` another workstream.
    fn account_if_passed(
        &self,
        project: &Project,
        reading: &Reading,
        phase: &Phase,
    ) -> Result<Account> {
        if reading.phases.contains(phase) {
            self.require_passed(project, reading, phase)?;
        }
        let account = Account::of(project, reading, phase)?;
        match account.verified {
            Some((Verdict::Passed, _)) => Ok(account),
            _ => Err(Error::unfit(
                format!(
                    "{} was archived without passing verification",
                    called(phase)
                ),
                "Push it yourself.",
            )),
        }
    }

    /// A `-pr` branch lacks the records that say what has passed.
    async fn refuse_a_copy(&self, branch: &str, base: &Base, work: &BranchWork) -> Result<()> {
        let git = self.git();
        if let Some(original) = branch.strip_suffix(COPY_SUFFIX)
            && let Some(tip) = git.branch_tip(original).await?
            && work.copies_any_of(&git.commits_between(&base.commit, &tip).await?)
        {
            return Err(Error::unfit(
                format!("{branch} is the copy of {original} without its records"),
                format!("Check out {original}, and run `gsd ship --pr-branch`."),
            ));
        }
        Ok(())
    }

    /// Replays what the phase passed on, if the files have changed since.
    pub(super) async fn require_evidence(&self, reading: &Reading, phase: &Phase) -> Flow {
        let (verified, now) = (
            Account::of(self.project, reading, phase)?.verified,
            self.engine.snapshot().await?.id,
        );
        if verified.is_some_and(|(verdict, tree)| verdict == Verdict::Passed && tree != now) {
            for replay in self.replays(reading, Some(phase)).await? {
                self.present(&replay);
                replay.as_flow().map_err(|_| Stop::Unsettled {
                    cause: format!("the evidence of {} no longer holds", called(phase)),
                    detail: String::new(),
                })?;
            }
        }
        Ok(())
    }

    /// Pushes `branch`, and opens its pull request unless it has one.
    pub(super) async fn publish(
        &self,
        branch: String,
        base: Base,
        title: &str,
        body: &str,
        draft: bool,
    ) -> Result<()> {
        let remote = self.remote(&branch).await?;
        self.say(&format!("Pushing {branch} to {remote}"));
        self.git()
            .push(&remote, &branch, &self.engine.bounds())
            .await
            .map_err(|error| {
                Error::unfit(
                    error.to_string(),
                    "gsd never forces. If the remote has moved on, pull, and run this again.",
                )
            })?;
        let mut request = PullRequest {
            title: crate::update::headline(&one_line(title)),
            body: gsd_agents::excerpt(body.trim_end(), LONGEST_BODY) + "\n",
            base: base.name,
            url: None,
            remote,
            branch,
            draft,
        };
        if self.has_gh() {
            request.url = match self.pull_request_from(&request.branch, "open").await? {
                None => Some(self.open_pull_request(&request).await?),
                url => url,
            };
        }
        self.gathered().pull_requests.push(request);
        Ok(())
    }

    pub(super) async fn remote(&self, branch: &str) -> Result<String> {
        let remote = self.git().remote_for(branch).await?;
        remote.ok_or_else(|| {
            Error::unfit(
                "there is no remote to push to",
                "Add one: `git remote add origin URL`.",
            )
        })
    }
}
