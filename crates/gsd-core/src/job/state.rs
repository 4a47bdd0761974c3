//! What is known of a job, having seen its events.

use serde::{Deserialize, Serialize};

use super::{
    Answer, Commit, Deviation, DeviationKind, Document, Doubt, Failure, Goal, Halt, Hold, JobSpec,
    Landing, Pause, Review,
};
use crate::{Breaker, Colour, Evidence, Usage};

/// Read its fields freely; only its own methods change them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Job {
    pub spec: JobSpec,
    pub steps: Vec<StepRecord>,

    /// The commit that `commits` begin on; empty until the job has started.
    pub base: String,
    pub commits: Vec<Commit>,
    /// Commits that were already on the target when the job started.
    pub landed_earlier: Vec<Commit>,
    /// The commit that the next one is made on. During a conflict it is not the last of `commits`.
    pub head: String,
    /// A snapshot of work on top of `head` that is not committed yet.
    pub work: Option<String>,
    /// `work` holds the user's own edits.
    pub edited: bool,
    /// The files in conflict, while the commit after `head` is being mended.
    pub conflicts: Vec<String>,
    pub documents: Vec<Document>,
    /// Whether its agent approves of what it was to judge, and why.
    pub verdict: Option<(bool, String)>,

    pub conversation: Option<String>,
    /// The name of the turn that a worker has, and whose end is not recorded.
    pub away: Option<String>,
    /// What the next turn must be told.
    pub feedback: Vec<Feedback>,
    /// All that the user has told the agent, and how many of them it has heard.
    pub notes: Vec<String>,
    pub notes_heard: usize,
    pub deviations: Vec<Deviation>,
    pub narrative: Option<String>,
    /// How often it has begun from its first step.
    pub starts: u32,
    pub turns: u32,
    pub usage: Usage,
    pub breaker: Breaker,

    /// How many questions have been asked; the open one has this number.
    pub questions: u32,
    /// The fingerprint of the diff that the user approved.
    pub approved: Option<String>,
    pub doubt: Option<Doubt>,
    pub review: Option<Review>,
    pub landing: Option<Landing>,
    pub recorded: bool,

    pub(super) next: Next,
    pub(super) pause: Option<Pause>,
    pub(super) halt: Option<Halt>,
    pub(super) notes_sent: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Next {
    Do(Action),
    Ask(Question),
    Landed,
}

impl Default for Next {
    fn default() -> Self {
        Self::Do(Action::Start)
    }
}

/// What the engine does next. Each ends in one event, and is safe to do again if that was lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Start,
    Baseline(usize),
    Turn(Goal),
    Check(usize),
    Commit(Goal),
    Survey,
    Land,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Question {
    /// `failure` is the step's own check, when the last answer did not satisfy it.
    Checkpoint {
        step: usize,
        failure: Option<Failure>,
    },
    /// The agent needs a login, a decision or leave to change course.
    Blocked {
        goal: Goal,
        reason: String,
    },
    Hold(Hold),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Status<'a> {
    Ready(Action),
    Asking(&'a Question),
    Paused(&'a Pause),
    Halted(&'a Halt),
    Landed(&'a Landing),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Feedback {
    Failed(Failure),
    /// The last turn ended before the agent did; what it had changed is still there.
    CutShort,
    Dropped(Vec<String>),
    Answered {
        question: String,
        answer: Answer,
    },
    /// The last reply had no verdict that we could read.
    NoVerdict,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StepRecord {
    pub done: bool,
    /// Its check before its work, at its own commit, and after the last step.
    pub before: Option<Colour>,
    pub after: Option<Colour>,
    pub last: Option<Colour>,
    pub approved: bool,
    /// The person's answer, or the agent's last message.
    pub said: String,
    pub dropped: Vec<String>,
}

impl StepRecord {
    pub fn evidence(&self) -> Evidence {
        let was_red = [self.before, self.after].contains(&Some(Colour::Red));
        match self.last.or(self.after) {
            _ if self.approved => Evidence::Approved,
            Some(Colour::Green) if was_red => Evidence::Proven,
            Some(Colour::Green) => Evidence::Checked,
            Some(Colour::Red) if !self.superseded() => Evidence::Failed,
            _ => Evidence::Unverified,
        }
    }

    /// A later step turned its check red, as a test-first plan does to "the test fails".
    pub fn superseded(&self) -> bool {
        self.last == Some(Colour::Red) && self.after == Some(Colour::Green)
    }
}

impl Job {
    pub fn status(&self) -> Status<'_> {
        match (&self.next, &self.landing, &self.halt, &self.pause) {
            (Next::Landed, Some(landing), ..) => Status::Landed(landing),
            (_, _, Some(halt), _) => Status::Halted(halt),
            (Next::Ask(question), ..) => Status::Asking(question),
            (_, _, _, Some(pause)) => Status::Paused(pause),
            (Next::Do(action), ..) => Status::Ready(*action),
            (Next::Landed, None, ..) => Status::Ready(Action::Land),
        }
    }

    pub fn has_started(&self) -> bool {
        !self.base.is_empty()
    }

    /// Drops what is large and in no report. The journal keeps it.
    pub fn lighten(&mut self) {
        (self.spec.brief, self.spec.inputs) = Default::default();
        if self.recorded {
            self.documents = Vec::new();
        }
    }

    /// It has landed or been left out, so its dependants may start.
    pub fn is_over(&self) -> bool {
        matches!(
            self.status(),
            Status::Landed(_) | Status::Halted(Halt::Skipped)
        )
    }

    /// The commit whose tree holds all of the job's work so far.
    pub fn tip(&self) -> &str {
        self.work.as_deref().unwrap_or(&self.head)
    }

    /// The first step that is not done.
    pub fn current_step(&self) -> Option<usize> {
        self.steps.iter().position(|step| !step.done)
    }

    /// Whether it asks about a change of architecture that could be planned.
    pub fn asks_for_a_course(&self) -> bool {
        let opening = format!("{} change:", DeviationKind::Architecture);
        let is_it = matches!(&self.next, Next::Ask(Question::Blocked { reason, .. }) if reason.starts_with(&opening));
        is_it && self.spec.is_replannable
    }

    /// The step whose check it has halted at.
    pub fn failing_step(&self) -> Option<usize> {
        match self.halt.as_ref()? {
            Halt::Breaker { failure, .. } => {
                (0..self.steps.len()).find(|step| Failure::check_name(*step) == failure.what)
            }
            Halt::BadCheck { .. } => self.current_step(),
            _ => None,
        }
    }

    /// The steps whose checks must be green on the tree that lands.
    pub fn required_checks(&self) -> impl Iterator<Item = usize> {
        (0..self.steps.len()).filter(|step| self.steps[*step].last == Some(Colour::Green))
    }

    /// The steps whose checks have yet to be seen on the finished work.
    pub fn unsurveyed(&self) -> impl Iterator<Item = usize> {
        (0..self.steps.len()).filter(|step| {
            let record = &self.steps[*step];
            !self.spec.steps[*step].checks.is_empty()
                && (record.last.is_none() || record.evidence() == Evidence::Failed)
        })
    }

    /// The commit that a commit for `goal` replaces, if any.
    pub fn replaced_by(&self, goal: Goal) -> Option<&Commit> {
        match goal {
            Goal::Mend => self.commits.get(self.commits_in_head()),
            Goal::Fix => self
                .commits
                .last()
                .filter(|last| last.goal == goal && last.id == self.head),
            _ => None,
        }
    }

    pub(super) fn commits_in_head(&self) -> usize {
        self.commits
            .iter()
            .position(|commit| commit.id == self.head)
            .map_or(0, |last| last + 1)
    }

    /// What a job for `edited` inputs keeps of this one: the leading steps that are finished and
    /// unchanged, with their commits.
    pub fn kept_for(&self, edited: &JobSpec) -> (Vec<StepRecord>, Vec<Commit>) {
        // Kept commits would hold it to a base without the new architecture.
        let has_new_course = matches!(self.halt, Some(Halt::NewCourse { .. }));
        if has_new_course
            || self.next == Next::Landed
            || self.commits_in_head() < self.commits.len()
        {
            return Default::default();
        }
        let same = self.spec.steps.iter().zip(&edited.steps).zip(&self.steps);
        let steps: Vec<StepRecord> = same
            .take_while(|((old, new), record)| record.done && old == new)
            .map(|(_, record)| StepRecord {
                last: None,
                ..record.clone()
            })
            .collect();
        let commits = self
            .commits
            .iter()
            .take_while(|commit| match commit.goal.step() {
                Some(step) => step < steps.len(),
                None => steps.len() == self.steps.len(),
            });
        let commits = commits.cloned().collect();
        (steps, commits)
    }
}
