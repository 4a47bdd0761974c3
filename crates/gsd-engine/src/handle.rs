//! A workflow's hold on a job that it submitted.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use gsd_core::job::{Answer, Event, Job, Status};
use gsd_core::{Standing, Ticket};
use jiff::Timestamp;
use tokio::sync::OwnedMutexGuard;

use crate::drive::{Driver, Judge};
use crate::engine::Run;
use crate::landing::Dock;
use crate::venue::Venue;
use crate::{Error, Record, Result};

/// Call [`Handle::run`], write down what came of it, then call [`Handle::settle`]; and again for as
/// long as that says so.
pub struct Handle {
    run: Arc<Run>,
    ticket: Ticket,
    /// Kept from landing to recording, so that the next to land does not find the tip moving.
    dock: Option<OwnedMutexGuard<Dock>>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.run.board.release(self.ticket);
    }
}

impl Handle {
    pub(crate) fn new(run: Arc<Run>, ticket: Ticket) -> Self {
        Self {
            run,
            ticket,
            dock: None,
        }
    }

    /// A handle that fails never settles, so others would wait for its slot and the dock for ever.
    fn end_run(&mut self) {
        self.dock = None;
        self.run.stop.cancel();
    }

    /// One that has never had its turn is as [`Job::lighten`] leaves it.
    pub fn job(&self) -> Job {
        self.run.board.job(self.ticket)
    }

    /// As [`Handle::job`], without a copy.
    pub fn shared_job(&self) -> Arc<Job> {
        self.run.board.state().places[self.ticket.0].job.clone()
    }

    /// Answers the job's open question in the user's place.
    pub fn answer(&self, answer: Answer) -> Result<()> {
        let answered = Event::Answered {
            question: self.job().questions,
            answer,
        };
        self.run.board.record(self.ticket, &[answered])
    }

    /// The labels of the jobs that this one still waits for.
    pub fn waits_for(&self) -> Vec<String> {
        let state = self.run.board.state();
        state
            .scheduler
            .unmet_needs(self.ticket)
            .map(|need| state.places[need.0].job.spec.label.clone())
            .collect()
    }

    pub fn submitted_at(&self) -> Result<Timestamp> {
        let key = self.job().spec.key;
        let history = self.run.board.state().journal.history(&key, 0)?;
        Ok(history.first().map_or_else(Timestamp::now, |it| it.at))
    }

    /// Finishes a job that has landed, and of which nothing is to be written down.
    pub fn leave_unrecorded(&mut self) -> Result<()> {
        let recorded = self.run.board.record(self.ticket, &[Event::Recorded]);
        recorded.inspect_err(|_| self.end_run())
    }

    /// How long the job has been worked on. Waiting for a person or the next run does not count.
    pub fn time_taken(&mut self) -> Result<Duration> {
        let mut job = Job::new(self.job().spec);
        let history = self.run.board.state().journal.history(&job.spec.key, 0);
        let history = history.inspect_err(|_| self.end_run())?;
        let mut time = Duration::ZERO;
        for [entry, next] in history.array_windows() {
            job.apply(&entry.event);
            if job.has_started() && matches!(job.status(), Status::Ready(_)) {
                time += Duration::try_from(next.at.duration_since(entry.at)).unwrap_or_default();
            }
        }
        Ok(time)
    }

    /// Waits for the job's turn, and takes it as far as it goes without a person.
    pub async fn run(&mut self) -> Result<Job> {
        self.run_with(&|_| Vec::new()).await
    }

    /// As [`Handle::run`], for a job whose documents go back to it until `judge` finds no fault.
    pub async fn run_with(&mut self, judge: Judge<'_>) -> Result<Job> {
        let (run, ticket) = (&self.run, self.ticket);
        let admitted = run.board.until_moved(ticket, |state| {
            let place = &mut state.places[ticket.0];
            if state.scheduler.standing(ticket) == Standing::Running {
                place.stop = run.stop.child_token();
                return Some(Some(place.stop.clone()));
            }
            place.abandoned.then_some(None)
        });
        if let Some(stop) = run.stop.run_until_cancelled(admitted).await.flatten() {
            run.board
                .make_whole(ticket)
                .inspect_err(|_| run.stop.cancel())?;
            // Boxed, so that a job that only waits takes little memory.
            self.dock = Box::pin(Driver::new(run, ticket, stop, judge).drive())
                .await
                .inspect_err(|_| run.stop.cancel())?;
        }
        Ok(self.job())
    }

    /// Lets `write` change the records in the project folder that it is given, and commits them.
    pub async fn record<E: From<Error>>(
        &mut self,
        record: &Record,
        write: impl FnOnce(&Path) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (status, mut dock) = match self.dock.take() {
            Some(mut dock) => (dock.records.take(), dock),
            None => (None, self.run.dock.clone().lock_owned().await),
        };
        let (run, ticket) = (&self.run, self.ticket);
        let has_landed = matches!(self.job().status(), Status::Landed(_));
        // Dependants need the records on disk, and do not wait for their commit.
        let write = |dir: &Path| {
            write(dir)?;
            Ok(run.board.change(|state| {
                if has_landed && state.scheduler.standing(ticket) == Standing::Running {
                    state.scheduler.set(ticket, Standing::Done);
                }
                Ok(())
            })?)
        };
        let written: std::result::Result<(), E> =
            Box::pin(run.write_records(&mut dock, record, status, write)).await;
        // Nothing may build on a job whose record is missing.
        written.inspect_err(|_| self.end_run())?;
        if has_landed {
            self.run
                .board
                .record(self.ticket, &[Event::Recorded])
                .inspect_err(|_| self.end_run())?;
        }
        Ok(())
    }

    /// Gives up the job's slot, and lets its dependants start if it is done. Otherwise waits for
    /// as long as other jobs run, and says whether a person has made it worth running again.
    pub async fn settle(&mut self) -> Result<bool> {
        let (run, ticket) = (&self.run, self.ticket);
        self.dock = None;
        let done = run.board.change(|state| {
            let done = state.places[ticket.0].job.is_over();
            if state.scheduler.standing(ticket) == Standing::Running {
                state.scheduler.set(
                    ticket,
                    if done {
                        Standing::Done
                    } else {
                        Standing::Parked
                    },
                );
            }
            Ok(done)
        });
        if done.inspect_err(|_| run.stop.cancel())? {
            if let Some(courier) = run.venue.get().and_then(Venue::courier)
                && let Job {
                    away: None, spec, ..
                } = self.job()
            {
                courier.recall_soon(spec.key);
            }
            return Ok(false);
        }
        let woken = run
            .board
            .until_moved(ticket, |state| match state.scheduler.standing(ticket) {
                _ if state.places[ticket.0].abandoned => Some(false),
                Standing::Parked => None,
                _ => Some(true),
            });
        Ok(run.stop.run_until_cancelled(woken).await.unwrap_or(false))
    }
}
