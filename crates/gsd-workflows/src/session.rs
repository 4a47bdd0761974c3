//! One run of a workflow: its engine, the jobs that it asks for, and the files that it writes.

mod brief;
mod fan_out;
mod filing;
mod switched;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

pub(crate) use brief::{Brief, delivered, draft, faults_of, part};
pub(crate) use fan_out::{fan_out, fan_out_after};
pub(crate) use filing::{Change, numbered};
use gsd_core::job::{Answer, Feedback, Job, JobSpec, Question, Status, Yield};
use gsd_engine::{Engine, Judge, Notice, Site, Submission};
use gsd_planning::{Config, Diagnostic, Project};

use crate::beacon::Beacon;
use crate::notify::Notifier;
use crate::teams::Staffing;
use crate::{
    Audience, Context, Continuation, Error, Outcome, PhaseReport, PullRequest, Request, Result,
    Verification, Workflow,
};

pub(crate) struct Session<'a> {
    pub context: &'a Context,
    pub project: &'a Project,
    pub config: Config,
    /// Before the engine, so that its file is gone when the next run can start.
    pub beacon: Beacon,
    pub engine: Engine,
    pub site: Site,
    pub continuation: Continuation,
    pub audience: Audience,
    pub staffing: Staffing,
    notifier: Notifier,
    gathered: Mutex<Gathered>,
}

/// For the report.
#[derive(Default)]
pub(crate) struct Gathered {
    pub jobs: Vec<Job>,
    pub phases: Vec<PhaseReport>,
    pub verifications: Vec<Verification>,
    pub pull_requests: Vec<PullRequest>,
    pub requests: Vec<Request>,
    pub written: Vec<PathBuf>,
    pub findings: Vec<Diagnostic>,
    pub report: Option<String>,
    /// In place of the command that a stopped job suggests.
    pub next: Option<String>,
    /// Some of the phases that it builds do not wait for each other.
    pub has_phases_side_by_side: bool,
}

/// Why a workflow goes no further.
pub(crate) enum Stop {
    Error(Error),
    /// One of its jobs has stopped, and says why.
    Job,
    /// The agents could not settle something, and a person must.
    Unsettled {
        cause: String,
        detail: String,
    },
}

pub(crate) type Flow<T = ()> = std::result::Result<T, Stop>;

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

impl<'a> Session<'a> {
    pub async fn open(
        context: &'a Context,
        continuation: Continuation,
        audience: Audience,
    ) -> Result<Self> {
        gsd_planning::record::watch_writes(gsd_system::crash::crash_point);
        let options = &continuation.request.options;
        let staffing = context.staffing(options, continuation.workflow.as_ref())?;
        let mut settings = context.settings_for(options, &staffing)?;
        staffing.warnings.iter().for_each(|it| context.warn(it));
        let config = context.project.config()?;
        let roles = continuation.roles(config.verifies);
        settings.casting.retain(|role| roles(role));
        let site = context.site().await?;
        let notifier = Notifier::new(&context.host, context.project.root())?;
        let mut beacon = Beacon::default();
        let observer = beacon.observing(notifier.observer());
        let engine = Engine::open(site.clone(), settings, observer, &context.host.stop).await?;
        (context.host.observer)(Notice::Began);
        let is_quick = matches!(continuation.workflow, Some(Workflow::Quick(_)));
        beacon.light(&context.host.env, context.project.root(), is_quick);
        Ok(Self {
            context,
            project: &context.project,
            beacon,
            engine,
            config,
            site,
            continuation,
            audience,
            staffing,
            notifier,
            gathered: Mutex::default(),
        })
    }

    /// For a command that calls no agent.
    pub async fn plain(context: &'a Context) -> Result<Self> {
        Self::open(context, Continuation::default(), Audience::default()).await
    }

    /// Lets go of the repository, and then tells the user how it ended.
    pub async fn close(self, ending: std::result::Result<(Outcome, String), &Error>) {
        if ending.is_ok()
            && let Err(error) = self.engine.commit_leftovers().await
        {
            self.context.warn(&format!(
                "An earlier run's records are left uncommitted: {error}"
            ));
        }
        if let Err(error) = self.engine.tidy_remote().await
            && ending.is_ok()
        {
            self.context.warn(&format!(
                "Finished turns are left under refs/gsd/turns/ until the next run, as {error}"
            ));
        }
        drop((self.beacon, self.engine));
        let (outcome, words) =
            ending.unwrap_or_else(|error| (Outcome::Environment, error.to_string()));
        self.notifier.finish(outcome, &words).await;
    }

    pub fn gathered(&self) -> MutexGuard<'_, Gathered> {
        self.gathered.lock().expect("no panic while locked")
    }

    pub fn say(&self, news: &str) {
        (self.context.host.observer)(Notice::Info(news));
    }

    /// The start of the lineages of the jobs that `command` runs for `subject`.
    pub fn scope(&self, command: &str, subject: &str) -> String {
        format!("{command}/{}{subject}/", self.site.prefix())
    }

    /// A command to paste, for this workstream and with this run's agent.
    pub fn command(&self, words: &[&str]) -> String {
        self.command_in(self.project, words)
    }

    /// As [`Session::command`], for any workstream of the project.
    pub fn command_in(&self, project: &Project, words: &[&str]) -> String {
        let options = &self.continuation.request.options;
        let command = crate::continuation::command_line(words, project.workstream(), options);
        match (self.project.workstream(), project.workstream()) {
            // No flag names the project's own roadmap.
            (Some(_), None) => format!("gsd workstreams switch --none && {command}"),
            _ => command,
        }
    }

    /// As [`Session::command`], for one that takes no agent.
    pub fn agentless(&self, words: &[&str]) -> String {
        crate::continuation::command_line(words, self.project.workstream(), &Default::default())
    }

    /// One of the project's own documents, relative to it.
    pub fn path(&self, name: &str) -> PathBuf {
        self.project.relative_dir().join(name)
    }

    /// Runs a job that nothing else waits for, until it has finished or cannot go on.
    pub async fn see_to(&self, spec: JobSpec, judge: Judge<'_>) -> Flow<Job> {
        self.attend(spec, judge, async |_, _| Ok(())).await
    }

    /// As [`Session::see_to`]. `landed` writes down a job that has.
    pub async fn attend(
        &self,
        spec: JobSpec,
        judge: Judge<'_>,
        landed: impl AsyncFn(&mut gsd_engine::Handle, &Job) -> Result<()>,
    ) -> Flow<Job> {
        let scope = crate::continuation::scope_of(&spec);
        // A question for a person needs no agent.
        if spec.yields != Yield::Answer {
            self.engine.preflight().await?;
        }
        self.engine.carry_spend(scope)?;
        self.continuation.store(&self.site, scope)?;
        let mut handle = self
            .engine
            .submit(vec![Submission::alone(spec)])
            .await?
            .remove(0);
        let job = loop {
            let job = handle.run_with(judge).await?;
            if let Some(answers) = self.answers_for(&job) {
                handle.answer(Answer::Approve(Some(answers.to_owned())))?;
                continue;
            } else if matches!(job.status(), Status::Landed(_)) {
                landed(&mut handle, &job).await?;
            }
            if !handle.settle().await? {
                break handle.job();
            }
        };
        let mut noted = job.clone();
        noted.lighten();
        self.gathered().jobs.push(noted);
        match job.status() {
            Status::Landed(_) => Ok(job),
            _ => Err(Stop::Job),
        }
    }

    /// The answers that the user gave beforehand, unless the job has had them.
    fn answers_for(&self, job: &Job) -> Option<&str> {
        let answers = self.audience.answers.as_deref()?;
        let is_given = |told: &Feedback| matches!(told, Feedback::Answered { answer: Answer::Approve(Some(words)), .. } if words == answers);
        // The file that we wrote has two lines above its questions, and none below.
        let is_blank = |reason: &str| {
            let above = answers.strip_suffix(reason.trim());
            above.is_some_and(|it| it.lines().filter(|line| !line.is_empty()).count() <= 2)
        };
        let asks = matches!(job.status(), Status::Asking(Question::Blocked { reason, .. }) if !is_blank(reason));
        (asks && !job.feedback.iter().any(is_given) && !self.context.host.stop.is_cancelled())
            .then_some(answers)
    }
}
