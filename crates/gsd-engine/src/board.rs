//! The state of a run. All of it changes here, and only by reading the journal: our own events come
//! back the same way as the answers that other processes write.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use gsd_core::job::{Event, Halt, Job, JobSpec, Status};
use gsd_core::{Budget, Scheduler, Standing, Ticket};
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use crate::journal::Journal;
use crate::{Notice, Observer, Result};

pub struct Board {
    state: Mutex<State>,
    changed: watch::Sender<()>,
    observer: Observer,
}

pub struct State {
    pub journal: Journal,
    pub scheduler: Scheduler,
    pub budget: Option<Budget>,
    /// The keys of the jobs whose spend the budget has been charged, be they earlier or released.
    pub carried: HashSet<String>,
    /// By ticket.
    pub places: Vec<Place>,
    /// By a job's key, the last that it was given.
    pub tickets: HashMap<String, Ticket>,
    seen: i64,
    /// Stands in the places of jobs that have been released.
    nobody: Arc<Job>,
}

pub struct Place {
    pub job: Arc<Job>,
    /// Ends what the job is doing now.
    pub stop: CancellationToken,
    /// The run has done all that it can without this job.
    pub abandoned: bool,
    /// It has been admitted, woken or abandoned.
    moved: Arc<Notify>,
}

impl Board {
    pub fn new(
        journal: Journal,
        slots: usize,
        budget: Option<Budget>,
        observer: Observer,
    ) -> Result<Self> {
        let seen = journal.last_seq()?;
        let state = State {
            journal,
            scheduler: Scheduler::new(slots),
            budget,
            carried: HashSet::new(),
            places: Vec::new(),
            tickets: HashMap::new(),
            seen,
            nobody: Arc::default(),
        };
        Ok(Self {
            state: Mutex::new(state),
            changed: watch::Sender::new(()),
            observer,
        })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state
            .lock()
            .expect("no panic while the board was locked")
    }

    pub fn notify(&self, notice: Notice) {
        (self.observer)(notice);
    }

    pub fn job(&self, ticket: Ticket) -> Job {
        Job::clone(&self.state().places[ticket.0].job)
    }

    /// Forgets a job if nothing is left to do for it, so that a long run does not grow.
    pub fn release(&self, ticket: Ticket) {
        let Ok(state) = &mut self.state.lock() else {
            return;
        };
        let job = state.places[ticket.0].job.clone();
        if !job.recorded || state.scheduler.standing(ticket) != Standing::Done {
            return;
        }
        state.places[ticket.0].job = state.nobody.clone();
        if state.tickets.get(&job.spec.key) == Some(&ticket) {
            state.tickets.remove(&job.spec.key);
            state.carried.insert(job.spec.key.clone());
        }
    }

    /// Adds a job, which is not admitted before the next [`Board::change`]. Thousands may wait for
    /// their start, so such a one is lightened until [`Board::make_whole`].
    pub fn add(
        &self,
        spec: &JobSpec,
        needs: Vec<Ticket>,
        follows: Vec<Ticket>,
        chain: u64,
    ) -> Result<Ticket> {
        let mut state = self.state();
        state.journal.submit(spec)?;
        let mut job = state.journal.job_at(&spec.key, state.seen)?;
        self.notify(Notice::Queued(&job));
        if !job.has_started() {
            job.lighten();
        }
        state.places.push(Place {
            job: job.into(),
            stop: CancellationToken::new(),
            abandoned: false,
            moved: Arc::default(),
        });
        let ticket = state.scheduler.add(needs, follows, chain);
        state.tickets.insert(spec.key.clone(), ticket);
        Ok(ticket)
    }

    pub fn make_whole(&self, ticket: Ticket) -> Result<()> {
        let state = &mut *self.state();
        let job = &mut state.places[ticket.0].job;
        *job = state.journal.job_at(&job.spec.key, state.seen)?.into();
        Ok(())
    }

    pub fn record(&self, ticket: Ticket, events: &[Event]) -> Result<()> {
        self.change(|state| {
            let key = &state.places[ticket.0].job.spec.key;
            Ok(state.journal.append(key, events)?)
        })
    }

    /// Makes a change, catches up with the journal, and admits whatever may now run.
    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let mut state = self.state();
        let result = change(&mut state)?;
        self.catch_up(&mut state)?;
        state.reschedule();
        self.changed.send_replace(());
        Ok(result)
    }

    fn catch_up(&self, state: &mut State) -> Result<()> {
        for entry in state.journal.since(state.seen)? {
            state.seen = entry.seq;
            let Some(ticket) = state.tickets.get(&entry.job) else {
                continue;
            };
            let place = &mut state.places[ticket.0];
            Arc::make_mut(&mut place.job).apply(&entry.event);
            match (&entry.event, &mut state.budget) {
                (Event::Halted { .. }, _) => place.stop.cancel(),
                (Event::TurnEnded(turn), Some(budget)) => budget.charge(&turn.usage, turn.ending),
                _ => {}
            }
            self.notify(Notice::Happened {
                job: &place.job,
                event: &entry.event,
            });
        }
        Ok(())
    }

    /// Waits until `ready` gives something.
    pub async fn until<T>(&self, mut ready: impl FnMut(&mut State) -> Option<T>) -> T {
        let mut changed = self.changed.subscribe();
        loop {
            if let Some(result) = ready(&mut self.state()) {
                return result;
            }
            changed.changed().await.expect("the board owns the sender");
        }
    }

    /// As [`Board::until`], for what depends only on where the scheduler has one job. Thousands may
    /// wait so, and none is woken for another.
    pub async fn until_moved<T>(
        &self,
        ticket: Ticket,
        mut ready: impl FnMut(&mut State) -> Option<T>,
    ) -> T {
        let moved = self.state().places[ticket.0].moved.clone();
        loop {
            if let Some(result) = ready(&mut self.state()) {
                return result;
            }
            moved.notified().await;
        }
    }
}

impl State {
    fn reschedule(&mut self) {
        for (index, place) in self.places.iter().enumerate() {
            if self.scheduler.standing(Ticket(index)) == Standing::Parked
                && !place.abandoned
                && let Status::Ready(_) | Status::Halted(Halt::Skipped) = place.job.status()
            {
                self.scheduler.set(Ticket(index), Standing::Waiting);
                place.moved.notify_one();
            }
        }
        for ticket in self.scheduler.admit() {
            self.places[ticket.0].moved.notify_one();
        }
        if self.scheduler.is_idle() {
            for place in self.places.iter_mut().filter(|place| !place.abandoned) {
                place.abandoned = true;
                place.moved.notify_one();
            }
        }
    }
}
