//! The loop that takes one job forward: ask the state machine, act, journal what came of it.

mod away;
mod bench;
mod commit;
mod deliver;
mod limits;
mod start;
mod trespass;
mod turn;

use std::sync::Arc;

use gsd_core::job::{Action, CheckRun, Event, Job, Status};
use gsd_core::{Colour, Ticket};
use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::bench::Bench;
pub use self::commit::{EVIDENCE_TRAILER, JOB_TRAILER, PLAN_TRAILER, UNDO_TRAILER};
pub use self::deliver::Judge;
use crate::engine::Run;
use crate::landing::Dock;
use crate::workshop::Worktree;
use crate::{Error, Notice, Result};

/// A job's way to the run that it is in.
pub struct Driver<'a> {
    pub run: &'a Arc<Run>,
    pub ticket: Ticket,
    key: String,
    pub stop: CancellationToken,
    judge: Judge<'a>,
    /// What it has begun ahead of need.
    errands: TaskTracker,
    /// Turns in a row that the runtime could not give.
    stalls: u32,
    /// Those of them that no limit explains.
    failures: u32,
    /// The workers that could not play its turns.
    passed_over: Vec<String>,
}

impl<'a> Driver<'a> {
    pub fn new(
        run: &'a Arc<Run>,
        ticket: Ticket,
        stop: CancellationToken,
        judge: Judge<'a>,
    ) -> Self {
        Self {
            run,
            ticket,
            key: run.board.job(ticket).spec.key,
            stop,
            judge,
            errands: TaskTracker::new(),
            stalls: 0,
            failures: 0,
            passed_over: Vec::new(),
        }
    }

    /// For work that may be given up while the job goes on.
    pub fn with_own_stop(&self) -> Self {
        Self::new(self.run, self.ticket, self.stop.child_token(), self.judge)
    }

    /// Goes on until the job lands or cannot go on. A job that landed still holds the dock.
    pub async fn drive(mut self) -> Result<Option<OwnedMutexGuard<Dock>>> {
        let (mut bench, mut dock) = (Bench::default(), None);
        if let Err(error) = self.catch_up_with_git().await {
            self.record([Event::Paused(error.into_pause()?)])?;
        }
        loop {
            let job = self.run.board.job(self.ticket);
            let (Status::Ready(action), false) = (job.status(), self.stop.is_cancelled()) else {
                break;
            };
            dock = None;
            let acted = match action {
                Action::Land if !job.spec.yields_code() => self.accept_delivery(&job),
                Action::Land => self
                    .queue_and_land(&job)
                    .await
                    .map(|held| dock = Some(held)),
                action => self.act(action, &job, &mut bench).await,
            };
            match acted {
                Ok(()) => {}
                Err(_) if self.stop.is_cancelled() => break,
                Err(error) => self.record([Event::Paused(error.into_pause()?)])?,
            }
        }
        let dock =
            dock.filter(|_| matches!(self.run.board.job(self.ticket).status(), Status::Landed(_)));
        self.errands.close();
        self.errands.wait().await;
        bench.clear(self.run).await;
        Ok(dock)
    }

    async fn queue_and_land(&self, job: &Job) -> Result<OwnedMutexGuard<Dock>> {
        let place = self.run.queue.wait(self, job).await?;
        let dock = self
            .stop
            .run_until_cancelled(self.run.dock.clone().lock_owned())
            .await;
        let mut dock = dock.ok_or(Error::Stopped)?;
        dock.land(self, job, place).await?;
        Ok(dock)
    }

    async fn act(&mut self, action: Action, job: &Job, bench: &mut Bench) -> Result<()> {
        let run = self.run;
        let event = match action {
            Action::Start | Action::Land => self.start(job).await?,
            Action::Baseline(step) => {
                self.baseline(job, step, bench.worktree(run, &job.head).await?)
                    .await?
            }
            Action::Turn(goal) => {
                if let Some(rebased) = self.rebase(job).await? {
                    return self.record([rebased]);
                }
                self.turn(job, goal, bench.worktree(run, &job.head).await?)
                    .await?;
                return self.insist_on_prices();
            }
            Action::Check(step) => {
                if step + 1 == job.steps.len() {
                    run.expect_landing(job, &self.errands);
                }
                let checked = self
                    .check(job, step, bench.worktree(run, &job.head).await?)
                    .await?;
                let only_tests =
                    checked.colour == Colour::Red && self.wrote_only_tests(job, step).await?;
                Event::Checked {
                    step,
                    run: checked,
                    only_tests,
                }
            }
            Action::Commit(goal) if !job.spec.yields_code() => self.judge_delivery(job, goal),
            Action::Commit(goal) => self.commit(job, goal, bench).await?,
            Action::Survey => {
                let mut runs = Vec::new();
                for step in job.unsurveyed() {
                    runs.push((
                        step,
                        self.check(job, step, bench.worktree(run, &job.head).await?)
                            .await?,
                    ));
                }
                Event::Surveyed { runs }
            }
        };
        self.record([event])
    }

    /// Any failure is plain red here: the step may be what installs the missing program.
    async fn baseline(&self, job: &Job, step: usize, worktree: &mut Worktree) -> Result<Event> {
        self.doing("checking before the work");
        self.ready_for_work(job, worktree).await?;
        let (colour, ran) = worktree
            .check(&job.spec.steps[step].checks, &self.stop)
            .await?;
        Ok(Event::Baseline {
            step,
            run: ran.coloured(colour),
        })
    }

    /// A setup that the job's own work has broken is left for its agent to mend.
    async fn ready_for_work(&self, job: &Job, worktree: &mut Worktree) -> Result<()> {
        if !needs_setup(job) {
            return worktree.show(&job.head, &job.head, &[]).await;
        }
        // What any other job delivers is in its outbox.
        let documents = match job.spec.yields_code() {
            true => &job.documents[..],
            false => &[],
        };
        match worktree
            .ready(&job.head, job.tip(), documents, &self.stop)
            .await?
        {
            Some(setup) if job.tip() == job.base => Err(setup.into_setup_error()),
            _ => Ok(()),
        }
    }

    async fn check(&self, job: &Job, step: usize, worktree: &mut Worktree) -> Result<CheckRun> {
        self.doing("checking");
        let (colour, ran) = match worktree
            .ready(&job.head, job.tip(), &job.documents, &self.stop)
            .await?
        {
            Some(setup) => (Colour::Red, setup),
            None => {
                worktree
                    .check(&job.spec.steps[step].checks, &self.stop)
                    .await?
            }
        };
        let checked = ran.coloured(colour);
        worktree
            .blame(&ran, &checked.failure(step).what, &job.base, job.tip())
            .await?;
        Ok(checked)
    }

    pub fn record<const N: usize>(&self, events: [Event; N]) -> Result<()> {
        self.run.board.record(self.ticket, &events)
    }

    pub fn log(&self, heading: impl Into<String>, text: impl Into<String>) -> Result<()> {
        self.record([Event::Logged {
            heading: heading.into(),
            text: text.into(),
        }])
    }

    pub fn doing(&self, what: &str) {
        self.run.board.notify(Notice::Doing {
            key: &self.key,
            what,
        });
    }
}

fn needs_setup(job: &Job) -> bool {
    job.spec.yields_code() || job.spec.is_hands_on()
}
