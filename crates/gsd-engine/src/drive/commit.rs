//! Turning a job's uncommitted work into one commit.

use gsd_core::Evidence;
use gsd_core::job::{Commit, Event, Failure, Goal, Job};
use gsd_guard::printable;
use gsd_system::git::Committed;

use super::{Bench, Driver};
use crate::Result;
use crate::workshop::{Worktree, attempt_ref};

pub const PLAN_TRAILER: &str = "Gsd-Plan";
pub const JOB_TRAILER: &str = "Gsd-Job";
/// Names the plan whose earlier commits this one takes back.
pub const UNDO_TRAILER: &str = "Gsd-Undo";
pub const TASK_TRAILER: &str = "Gsd-Task";
pub const EVIDENCE_TRAILER: &str = "Gsd-Evidence";

impl Driver<'_> {
    pub(super) async fn commit(&self, job: &Job, goal: Goal, bench: &mut Bench) -> Result<Event> {
        let replaced = job.replaced_by(goal);
        let Some(snapshot) = &job.work else {
            // No change leaves an earlier fix standing, and resolves a conflict in the target's favour.
            return Ok(Event::Committed {
                goal,
                commit: replaced.filter(|_| goal == Goal::Fix).cloned(),
            });
        };
        self.doing("committing");
        let worktree = bench.worktree(self.run, &job.head).await?;
        let mut work = snapshot.clone();
        let (parent, message, commit_goal) = match replaced {
            Some(mended) if goal == Goal::Mend => {
                worktree.show(&job.head, snapshot, &job.documents).await?;
                if let Some(failure) = self.unresolved(job, worktree).await? {
                    return Ok(Event::CommitRefused { goal, failure });
                }
                work = self.relocked(job, worktree).await?.unwrap_or(work);
                (
                    &job.head,
                    worktree.git.message_of(&mended.id).await?,
                    mended.goal,
                )
            }
            Some(fix) => (&fix.parent, message(job, goal), goal),
            None => (&job.head, message(job, goal), goal),
        };
        let hooked = !self.run.workshop.settings.hooks_at_landing;
        if hooked && worktree.expects_hooks() {
            worktree
                .ready(&job.head, &work, &job.documents, &self.stop)
                .await?;
        }
        let commit = match worktree
            .commit(parent, &work, &message, hooked, &self.stop)
            .await?
        {
            Committed::Made(id) => {
                // The attempt became this commit, so its ref follows it.
                worktree
                    .git
                    .set_ref(&attempt_ref(&job.spec.label, snapshot), &id)
                    .await?;
                let subject = message.lines().next().unwrap_or_default().to_owned();
                Some(Commit {
                    id,
                    parent: parent.clone(),
                    subject,
                    goal: commit_goal,
                })
            }
            Committed::Nothing => None,
            Committed::Rejected(output) => {
                return Ok(Event::CommitRefused {
                    goal,
                    failure: worktree.hook_failure(&output, &job.base, &work).await?,
                });
            }
        };
        Ok(Event::Committed { goal, commit })
    }

    async fn unresolved(&self, job: &Job, worktree: &Worktree) -> Result<Option<Failure>> {
        let changes = worktree.git.changed_lines(&job.head, job.tip()).await?;
        let marked = |sign: &str| changes.lines().any(|line| line.starts_with(sign));
        Ok(
            (marked("+<<<<<<< ") || marked("+>>>>>>> ")).then(|| Failure {
                what: "the merge".to_owned(),
                command: String::new(),
                output: format!(
                    "Conflict markers are left in one of: {}",
                    job.conflicts.join(", ")
                ),
            }),
        )
    }

    /// The work with its conflicted lockfiles made again, now that their manifests are mended.
    async fn relocked(&self, job: &Job, worktree: &mut Worktree) -> Result<Option<String>> {
        if worktree
            .relock(&job.conflicts, &self.stop)
            .await?
            .is_empty()
        {
            return Ok(None);
        }
        Ok(worktree.snapshot(&job.spec.label, &job.head).await?.commit)
    }
}

fn message(job: &Job, goal: Goal) -> String {
    // Both come from a file's name, and `git log` shows them as they are.
    let [label, source] =
        [&job.spec.label, &job.spec.source].map(|name| printable(name).replace('\n', " "));
    let subject = match goal {
        Goal::Step(step) => job.spec.steps[step].subject.clone(),
        Goal::Rework(step) => format!(
            "fix({label}): rework after the checkpoint at task {}",
            step + 1
        ),
        Goal::Mend | Goal::Fix | Goal::Review => {
            format!("fix({label}): repair what kept the plan from landing")
        }
    };
    let mut message = format!(
        "{subject}\n\n{PLAN_TRAILER}: {source}\n{JOB_TRAILER}: {}\n",
        job.spec.key
    );
    if let Goal::Step(step) = goal {
        // A test that is red on purpose has shown nothing yet.
        let evidence = job.steps[step].evidence().min(Evidence::Unverified);
        message += &format!(
            "{TASK_TRAILER}: {}\n{EVIDENCE_TRAILER}: {evidence}\n",
            step + 1
        );
    }
    message
}
