//! Where a job stands, in words and for scripts. The serialized form is public.

use gsd_core::job::{
    Change, ChangeKind, GateResult, Goal, Halt, Job, PauseKind, Question, Status, StepKind, Yield,
};
use gsd_core::{Breaker, Evidence, Trip, Usage};
use gsd_engine::short_id;
use serde::Serialize;

/// How a command ended. Of several, the first applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Interrupted,
    Failed,
    Environment,
    NeedsPerson,
    Limit,
    Done,
}

impl Outcome {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Failed => 1,
            Self::Environment => 2,
            Self::NeedsPerson => 3,
            Self::Limit => 4,
            Self::Interrupted => 130,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Landed,
    Running,
    /// For other plans, or for the next run.
    Waiting,
    /// A checkpoint, or an agent's question.
    Asking,
    Held,
    Failed,
    /// By the environment or a limit; the next run goes on with it.
    Paused,
    /// By the user.
    Stopped,
    Skipped,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct JobReport {
    /// The plan's id.
    pub id: String,
    pub job: String,
    pub file: String,
    pub title: String,
    pub state: State,
    /// One line on why it has not landed.
    pub cause: Option<String>,
    /// The question, the output or the files behind the cause.
    pub detail: Option<String>,
    /// Commands that go on with it, the likeliest first.
    pub next: Vec<String>,
    pub tasks: Vec<TaskReport>,
    pub gates: Vec<GateReport>,
    pub notes: Vec<String>,
    pub turns: u32,
    pub usage: Usage,
    #[serde(skip)]
    pub outcome: Outcome,
    #[serde(skip)]
    pub yields_code: bool,
    /// It has put questions, to which yes or no is no answer.
    #[serde(skip)]
    pub wants_words: bool,
    #[serde(skip)]
    pub is_at_checkpoint: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct TaskReport {
    pub name: String,
    /// `None` until the task has been tried.
    pub evidence: Option<Evidence>,
    pub commit: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct GateReport {
    pub name: String,
    pub command: String,
    pub result: GateResult,
}

/// How the commands that go on with a job are written.
#[derive(Default)]
pub(crate) struct Naming<'a> {
    /// The command that runs its workflow again.
    pub rerun: String,
    /// Other open jobs, which may have the same label.
    pub open: &'a [Job],
}

impl Naming<'_> {
    fn name<'a>(&self, job: &'a Job) -> &'a str {
        let label = &job.spec.label;
        let shared = self
            .open
            .iter()
            .any(|other| other.spec.label == *label && other.spec.key != job.spec.key);
        let plain = label.starts_with(char::is_alphanumeric)
            && label
                .chars()
                .all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if plain && !shared {
            label
        } else {
            short_id(job)
        }
    }
}

/// A job's state, what that means for the run, and why.
pub(crate) struct Standing {
    pub state: State,
    pub outcome: Outcome,
    pub cause: Option<String>,
    pub detail: Option<String>,
}

impl Standing {
    pub fn of(job: &Job) -> Self {
        let stands = |state, outcome, cause: &str, detail: &str| Self {
            state,
            outcome,
            cause: (!cause.is_empty()).then(|| cause.to_owned()),
            detail: (!detail.trim().is_empty()).then(|| detail.trim().to_owned()),
        };
        let asking =
            |cause: &str, detail: &str| stands(State::Asking, Outcome::NeedsPerson, cause, detail);
        let failed =
            |cause: &str, detail: &str| stands(State::Failed, Outcome::Failed, cause, detail);
        match job.status() {
            Status::Landed(_) => stands(State::Landed, Outcome::Done, "", ""),
            Status::Ready(_) => stands(State::Waiting, Outcome::Done, "", ""),
            Status::Asking(Question::Checkpoint { step, .. })
                if job.spec.yields == Yield::Answer =>
            {
                asking(&job.spec.steps[*step].name, &job.spec.steps[*step].text)
            }
            Status::Asking(Question::Checkpoint { step, .. }) if !job.spec.yields_code() => {
                let texts = job.documents.iter().map(|document| document.text.as_str());
                asking(
                    &job.spec.steps[*step].name,
                    &Vec::from_iter(texts).join("\n"),
                )
            }
            Status::Asking(Question::Checkpoint { step, failure }) => {
                let unmet = failure.as_ref().map(|failure| {
                    format!(
                        "\n\nIts check does not pass yet:\n$ {}\n{}",
                        failure.command, failure.output
                    )
                });
                let asked = &job.spec.steps[*step];
                asking(
                    &format!("task {} needs you: {}", step + 1, asked.name),
                    &format!("{}{}", asked.text, unmet.unwrap_or_default()),
                )
            }
            Status::Asking(Question::Blocked { reason, .. }) => {
                let (first, rest) = reason.split_once('\n').unwrap_or((reason, ""));
                asking(&format!("the agent needs you: {first}"), rest)
            }
            Status::Asking(Question::Hold(hold)) => {
                let touched: Vec<String> = hold.changes.iter().map(describe).collect();
                stands(
                    State::Held,
                    Outcome::NeedsPerson,
                    &hold.concerns.join("; "),
                    &touched.join("\n"),
                )
            }
            Status::Paused(pause) => {
                let outcome = match pause.kind {
                    PauseKind::Environment => Outcome::Environment,
                    PauseKind::InTheWay => Outcome::NeedsPerson,
                    PauseKind::Limit => Outcome::Limit,
                };
                let (first, rest) = pause.cause.split_once('\n').unwrap_or((&pause.cause, ""));
                stands(
                    State::Paused,
                    outcome,
                    first,
                    &format!("{rest}\n{}", pause.fix),
                )
            }
            Status::Halted(Halt::Breaker { trip, failure }) => {
                let cause = match trip {
                    Trip::SameCheck => format!(
                        "{} failed {} times",
                        failure.what,
                        Breaker::FAILURES_PER_CHECK
                    ),
                    Trip::Retries => format!(
                        "its {} retries are spent, and {} still fails",
                        Breaker::RETRIES,
                        failure.what
                    ),
                    Trip::HalfOpen => {
                        format!(
                            "{} still fails, now that the plan has been revised",
                            failure.what
                        )
                    }
                    Trip::Conflicts => {
                        format!("it met more than {} merge conflicts", Breaker::CONFLICTS)
                    }
                };
                let command = if failure.command.is_empty() {
                    String::new()
                } else {
                    format!("$ {}\n", failure.command)
                };
                failed(&cause, &format!("{command}{}", failure.output))
            }
            Status::Halted(Halt::BadCheck { reason }) => failed(
                "the agent says that the check is wrong",
                &format!("{reason}\nIf so, correct it in {}.", job.spec.source),
            ),
            Status::Halted(Halt::NewCourse { .. }) => stands(
                State::Stopped,
                Outcome::NeedsPerson,
                "it waits for a plan for the change that you chose",
                "",
            ),
            Status::Halted(Halt::Unlandable { reason }) => {
                let (first, rest) = reason.split_once('\n').unwrap_or((reason, ""));
                failed(first, rest)
            }
            Status::Halted(Halt::Stopped) => {
                stands(State::Stopped, Outcome::NeedsPerson, "you stopped it", "")
            }
            Status::Halted(Halt::Skipped) => {
                stands(State::Skipped, Outcome::Done, "you skipped it", "")
            }
        }
    }
}

fn describe(change: &Change) -> String {
    let Change {
        path,
        kind,
        declared,
    } = change;
    let what = match kind {
        ChangeKind::Added => format!("added    {path}"),
        ChangeKind::Modified => format!("modified {path}"),
        ChangeKind::Deleted => format!("deleted  {path}"),
        ChangeKind::Renamed { from } => format!("renamed  {from} -> {path}"),
    };
    if *declared {
        what
    } else {
        format!("{what} (undeclared)")
    }
}

fn next_commands(job: &Job, naming: &Naming) -> Vec<String> {
    let name = naming.name(job);
    let gsd = |commands: &[(&str, &str)]| {
        commands
            .iter()
            .map(|(verb, rest)| format!("gsd {verb} {name}{rest}"))
            .collect()
    };
    match job.status() {
        Status::Landed(_) if job.recorded => Vec::new(),
        _ if job.spec.carries.is_some() => vec![naming.rerun.clone()],
        Status::Asking(_) if job.spec.yields == Yield::Answer => {
            gsd(&[("approve", ""), ("reject", " \"what you saw\"")])
        }
        Status::Asking(Question::Checkpoint { .. }) if !job.spec.yields_code() => {
            gsd(&[("approve", ""), ("reject", " \"what to change\"")])
        }
        Status::Asking(Question::Checkpoint { step, .. }) => match &job.spec.steps[*step].kind {
            StepKind::Ask { options } if !options.is_empty() => {
                gsd(&[("approve", " --answer CHOICE")])
            }
            _ => gsd(&[
                ("approve", ""),
                ("reject", " \"what you saw\""),
                ("try", ""),
            ]),
        },
        Status::Asking(_) if job.asks_for_a_course() => gsd(&[
            ("approve", " --answer CHOICE"),
            ("approve", ""),
            ("reject", " \"what to do instead\""),
        ]),
        Status::Halted(Halt::NewCourse { .. }) => {
            [vec![naming.rerun.clone()], gsd(&[("retry", "")])].concat()
        }
        Status::Asking(Question::Blocked { .. }) => gsd(&[
            ("approve", " --answer \"...\""),
            ("reject", " \"what to do instead\""),
        ]),
        Status::Asking(Question::Hold(_)) => gsd(&[("try", ""), ("approve", ""), ("retry", "")]),
        Status::Paused(pause) if pause.kind == PauseKind::InTheWay => gsd(&[("approve", "")]),
        Status::Halted(Halt::Stopped | Halt::Skipped) => gsd(&[("retry", "")]),
        Status::Halted(_) if !job.spec.yields_code() => {
            gsd(&[("retry", " --note \"...\""), ("logs", "")])
        }
        Status::Halted(_) => gsd(&[("retry", " --note \"...\""), ("logs", ""), ("try", "")]),
        Status::Landed(_) | Status::Ready(_) | Status::Paused(_) => vec![naming.rerun.clone()],
    }
}

impl JobReport {
    pub(crate) fn new(job: &Job, naming: &Naming) -> Self {
        let Standing {
            state,
            outcome,
            cause,
            detail,
        } = Standing::of(job);
        let landing = job.landing.as_ref().filter(|_| state == State::Landed);
        let task = |step: usize| {
            let record = &job.steps[step];
            let commit = job
                .landed_earlier
                .iter()
                .chain(&job.commits)
                .find(|commit| commit.goal == Goal::Step(step));
            TaskReport {
                name: job.spec.steps[step].name.clone(),
                evidence: (record.done || record.after.is_some()).then(|| record.evidence()),
                commit: commit.map(|commit| commit.id.clone()),
            }
        };
        let yields_code = job.spec.yields_code();
        let gates = landing.iter().flat_map(|landing| &landing.gates);
        Self {
            id: job.spec.label.clone(),
            job: short_id(job).to_owned(),
            file: job.spec.source.clone(),
            title: job.spec.title.clone(),
            state,
            cause,
            detail,
            next: next_commands(job, naming),
            tasks: (0..job.steps.len())
                .filter(|_| yields_code)
                .map(task)
                .collect(),
            gates: gates
                .map(|gate| GateReport {
                    name: gate.name.clone(),
                    command: gate.command.clone(),
                    result: gate.result,
                })
                .collect(),
            notes: landing
                .map(|landing| [landing.notes.clone(), step_notes(job)].concat())
                .unwrap_or_default(),
            turns: job.turns,
            usage: job.usage,
            outcome,
            yields_code,
            is_at_checkpoint: matches!(job.status(), Status::Asking(Question::Checkpoint { .. })),
            wants_words: !yields_code
                && matches!(job.status(), Status::Asking(Question::Blocked { .. })),
        }
    }
}

fn step_notes(job: &Job) -> Vec<String> {
    let mut notes = Vec::new();
    for (number, step) in (1..).zip(&job.steps) {
        if step.superseded() {
            notes.push(format!(
                "The check of task {number} passed at its own commit, and not after the last task."
            ));
        }
        if !step.dropped.is_empty() {
            notes.push(format!(
                "Task {number} may write only tests, so its changes to {} were dropped.",
                step.dropped.join(", ")
            ));
        }
    }
    notes
}
