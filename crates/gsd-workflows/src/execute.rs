//! `execute-phase`: a phase's plans become jobs, and each that lands is written down.

mod agenda;
mod dry_run;
mod ended;
mod job;
mod ledger;
mod preview;

pub(crate) use agenda::{names_plan, node};
pub use dry_run::{DryRun, PlannedCheck, PlannedGate, PlannedPlan};
use futures_util::future::{Either, join_all};
use gsd_core::Usage;
use gsd_core::job::{Halt, Job, Status};
use gsd_engine::{Desk, Handle, Submission};
use gsd_planning::{Branching, Phase, Plan, Project, Reading};
use gsd_teams::Trigger;
pub(crate) use job::{
    check_of, is_edited, phase_lineage, phase_of, scope as plan_scope, spec as plan_spec, subject,
};
pub(crate) use ledger::summary;
pub use preview::PromptPreview;
use serde::{Deserialize, Serialize};

use self::agenda::agenda;
use self::ended::Ended;
use self::ledger::Ledger;
use crate::continuation::command_line;
use crate::report::Naming;
use crate::session::{Session, Stop};
use crate::teams::is_staffs;
use crate::{
    Audience, Context, Continuation, JobReport, Outcome, Result, RunOptions, State, Verification,
    VerifyWork,
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ExecutePhase {
    /// A phase's number or directory name.
    pub phase: String,
    /// Only these plans, by id; all that are open if empty.
    pub plans: Vec<String>,
    /// Only the fixes that verification has asked for.
    pub gaps_only: bool,
    /// Waves are barriers.
    pub waves: bool,
    pub options: RunOptions,
}

#[derive(Debug, Serialize)]
pub struct PhaseReport {
    pub phase: String,
    pub name: String,
    pub target: String,
    pub outcome: Outcome,
    /// The plans that this run took up. Those that were complete before are left out.
    pub plans: Vec<JobReport>,
    /// The jobs that revised plans which had failed.
    pub revisions: Vec<JobReport>,
    /// The jobs that judged what no command can tell.
    pub verifiers: Vec<JobReport>,
    /// The jobs of a chipset's positions.
    pub staff: Vec<JobReport>,
    /// If the phase was verified once its plans had landed.
    pub verification: Option<Verification>,
    /// Of those jobs, in this run and earlier ones.
    pub usage: Usage,
    /// Every plan of the phase is now complete.
    pub complete: bool,
    pub next: Option<String>,
}

impl PhaseReport {
    pub fn jobs(&self) -> impl Iterator<Item = &JobReport> {
        self.plans
            .iter()
            .chain(&self.revisions)
            .chain(&self.verifiers)
            .chain(&self.staff)
    }

    pub fn headline(&self) -> String {
        let landed = self
            .plans
            .iter()
            .filter(|plan| plan.state == State::Landed)
            .count();
        let what = match (self.plans.len(), self.outcome) {
            (0, _) => "nothing to do".to_owned(),
            (all, Outcome::Interrupted) => format!(
                "interrupted, with {landed} of {all} plans landed on {}",
                self.target
            ),
            (1, _) => format!("{landed} of 1 plan landed on {}", self.target),
            (all, _) => format!("{landed} of {all} plans landed on {}", self.target),
        };
        format!("Phase {} ({}): {what}", self.phase, self.name)
    }
}

impl Context {
    pub async fn execute_phase(&self, request: &ExecutePhase) -> Result<PhaseReport> {
        // Bad input is refused before anything is locked or made.
        self.settings(&request.options)?;
        self.project.read().phase(&request.phase)?;
        let continuation = Continuation {
            workstream: self.project.workstream().map(str::to_owned),
            request: request.clone(),
            workflow: None,
        };
        let session = Session::open(self, continuation, Audience::default()).await?;
        let report = async {
            let report = session.execute(request).await?;
            let report = session.verify_after(request, report).await?;
            session.see_staff_out(request, report).await
        }
        .await;
        let ending = report.as_ref().map(|it| {
            let unpassed = it
                .verification
                .as_ref()
                .filter(|it| it.outcome() != Outcome::Done);
            (
                it.outcome,
                unpassed.map_or_else(|| it.headline(), Verification::headline),
            )
        });
        session.close(ending).await;
        report
    }
}

impl Session<'_> {
    pub(crate) async fn execute(&self, request: &ExecutePhase) -> Result<PhaseReport> {
        let mut reading = self.project.read();
        if self.config.branching != Branching::None {
            let phase = reading.phase(&request.phase)?;
            self.enter_phase(&phase.number, &phase.dir, !phase.is_built())
                .await?;
            reading = self.project.read();
        }
        let phase = reading.phase(&request.phase)?;
        if !phase.is_built() {
            phase.keep_texts();
            self.staff_enters(&phase.number, &phase.dir).await?;
            self.trigger(Trigger::OnExecution, &phase.number, &phase.dir, "")
                .await?;
        }
        let mut half_recorded = self.engine.half_recorded().await?;
        half_recorded.retain(|job| find_plan(&reading, job).is_some());
        let mut jobs = Vec::new();
        if !half_recorded.is_empty() {
            let submissions = half_recorded
                .into_iter()
                .map(|job| Submission::alone(job.spec));
            jobs = self.see_through(&reading, submissions.collect()).await?;
            reading = self.project.read();
        }
        loop {
            let phase = reading.phase(&request.phase)?;
            let ended = self.execute_plans(&reading, phase, request).await?;
            let is_revised = self.revise_failures(&reading, &ended).await?;
            jobs.retain(|old| ended.iter().all(|new| new.file() != old.file()));
            jobs.extend(ended);
            if !is_revised || self.has_lost_its_records().await? {
                let report = self.conclude(&reading, phase, jobs)?;
                if report.complete {
                    self.engine.retire(&self.revision_scope(phase))?;
                }
                let failed = report
                    .plans
                    .iter()
                    .filter(|it| it.outcome == Outcome::Failed);
                let told = |it: &JobReport| {
                    format!(
                        "{}: {}\n{}\n",
                        it.id,
                        it.cause.as_deref().unwrap_or_default(),
                        it.detail.as_deref().unwrap_or_default()
                    )
                };
                let failures = String::from_iter(failed.map(told));
                if !failures.is_empty() {
                    self.trigger(Trigger::OnError, &phase.number, &phase.dir, &failures)
                        .await?;
                }
                return Ok(report);
            }
            reading = self.project.read();
        }
    }

    /// Adds to the report of a phase that is now built whether it does what was asked for.
    async fn verify_after(
        &self,
        request: &ExecutePhase,
        mut report: PhaseReport,
    ) -> Result<PhaseReport> {
        if !(self.config.verifies && report.complete && report.outcome == Outcome::Done) {
            return Ok(report);
        }
        if self.has_lost_its_records().await? {
            let target = self.engine.target();
            self.context.warn(&format!(
                "The phase is not verified yet, since you have left {target}. Check it out first."
            ));
            report.outcome = Outcome::NeedsPerson;
            report.next = Some(self.continuation.command());
            return Ok(report);
        }
        let reading = self.project.read();
        let phase = reading.phase(&request.phase)?;
        if report.plans.is_empty() && !self.context.is_unverified(&reading, phase) {
            return Ok(report);
        }
        let verified = self.verify(phase, &VerifyWork::default()).await;
        let rerun = rerun_command(self.project, &reading, phase, &request.options);
        let naming = Naming {
            rerun: rerun.clone(),
            open: &Desk::open(&self.site)?.unfinished()?,
        };
        let jobs = Vec::from_iter(self.gathered().jobs.extract_if(.., |job| !is_staffs(job)));
        report
            .verifiers
            .extend(jobs.iter().map(|job| JobReport::new(job, &naming)));
        report.verification = self.gathered().verifications.first().cloned();
        report.usage = report.jobs().map(|job| job.usage).sum();
        let stopped = report
            .verifiers
            .iter()
            .find(|it| it.outcome != Outcome::Done);
        (report.outcome, report.next) = match (verified, stopped) {
            (Ok(it), _) => {
                let has_branch = self.config.branching == Branching::Phase
                    && self.branch_for(&phase.number, &phase.dir).await?.is_some();
                let merge = has_branch
                    .then(|| self.agentless(&["complete-phase", &phase_argument(&reading, phase)]));
                (it.outcome(), it.next.or(merge).or(report.next))
            }
            _ if self.context.host.stop.is_cancelled() => (Outcome::Interrupted, Some(rerun)),
            // The plans have landed, and the report must say so.
            (Err(Stop::Error(error)), _) => {
                self.context
                    .warn(&format!("The phase could not be verified: {error}"));
                (Outcome::Environment, Some(rerun))
            }
            (_, Some(job)) => (job.outcome, job.next.first().cloned()),
            _ => (Outcome::NeedsPerson, Some(rerun)),
        };
        if let Some(verification) = &report.verification {
            report.outcome = report.outcome.min(verification.outcome());
        }
        Ok(report)
    }

    /// Adds the jobs of a chipset's positions to the report.
    async fn see_staff_out(
        &self,
        request: &ExecutePhase,
        mut report: PhaseReport,
    ) -> Result<PhaseReport> {
        if request.options.chipset.is_none() {
            return Ok(report);
        } else if report.complete
            && report.outcome == Outcome::Done
            && !self.has_lost_its_records().await?
        {
            let phase = self.project.read().phase(&request.phase)?.clone();
            self.trigger(Trigger::OnPhaseExit, &phase.number, &phase.dir, "")
                .await?;
        }
        let naming = Naming {
            rerun: self.continuation.command(),
            open: &Desk::open(&self.site)?.unfinished()?,
        };
        let jobs = Vec::from_iter(self.gathered().jobs.extract_if(.., |job| is_staffs(job)));
        report
            .staff
            .extend(jobs.iter().map(|job| JobReport::new(job, &naming)));
        report.usage = report.jobs().map(|job| job.usage).sum();
        Ok(report)
    }

    async fn execute_plans(
        &self,
        reading: &Reading,
        phase: &Phase,
        request: &ExecutePhase,
    ) -> Result<Vec<Ended>> {
        let (agenda, prefix) = (
            agenda(self.context, reading, phase, request)?,
            self.site.prefix(),
        );
        if agenda.is_empty() {
            return Ok(Vec::new());
        }
        let waves = agenda.iter().map(|item| (item.plan.id.clone(), item.wave));
        self.beacon.arrange(&phase.number, waves);
        let submission = |item: &agenda::Item| {
            let mut spec = job::spec(self.project, prefix, phase, item.plan);
            spec.inputs.extend(self.staff_notes(&phase.number));
            Submission {
                spec,
                needs: item.needs.clone(),
                follows: item.follows.clone(),
                chain: item.chain,
            }
        };
        let submissions = async { agenda.iter().map(submission).collect() };
        let (fit, submissions) = tokio::join!(self.engine.preflight(), submissions);
        fit?;
        self.warn_of_unknown_roles(agenda.iter().map(|item| item.plan))?;
        let lineage = phase_lineage(prefix, phase);
        self.engine.carry_spend(&lineage)?;
        self.engine.carry_spend(&self.revision_scope(phase))?;
        self.continuation.store(&self.site, &lineage)?;
        self.see_through(reading, submissions).await
    }

    /// Whether the planner has revised any of the plans that could not go on as they were.
    async fn revise_failures(&self, reading: &Reading, ended: &[Ended]) -> Result<bool> {
        let revise = async |job: &Job| match (find_plan(reading, job), job.status()) {
            _ if self.context.host.stop.is_cancelled() => Ok(false),
            (Some((phase, plan)), Status::Halted(Halt::NewCourse { question, choice })) => self
                .plan_fix(phase, plan, question, choice)
                .await
                .map(|()| true),
            (Some((phase, plan)), _) if self.config.revises => self.revise(phase, plan, job).await,
            _ => Ok(false),
        };
        let mut is_any = false;
        // In turn, so that two new plans do not take one number.
        for job in ended.iter().filter_map(Ended::open_job) {
            match revise(job).await {
                Ok(is_revised) => is_any |= is_revised,
                Err(Stop::Error(error)) => return Err(error),
                // Its job is in the report.
                Err(Stop::Job) => {}
                Err(Stop::Unsettled { cause, detail }) => {
                    self.context.warn(&format!("{cause}\n{detail}"))
                }
            }
        }
        Ok(is_any)
    }

    /// Models write most plans, and may mean something else by `role`, so it stops no run.
    fn warn_of_unknown_roles<'a>(&self, plans: impl Iterator<Item = &'a Plan>) -> Result<()> {
        let casting = self
            .context
            .settings_for(&RunOptions::default(), &self.staffing)?
            .casting;
        for (plan, role) in plans.filter_map(|plan| Some((&plan.id, plan.role.as_ref()?))) {
            let cause = match casting.assignment(role) {
                Some(assignment) if assignment.role.writes() => continue,
                Some(_) => "may not change files",
                None => "is not in .planning/roles/",
            };
            self.context.warn(&format!(
                "The executor takes {plan}, as its role `{role}` {cause}."
            ));
        }
        Ok(())
    }

    /// Runs jobs until none can go further.
    async fn see_through(
        &self,
        reading: &Reading,
        submissions: Vec<Submission>,
    ) -> Result<Vec<Ended>> {
        let is_one_of_several = self.gathered().has_phases_side_by_side;
        let ledger = Ledger::new(self.context, &self.site, reading, is_one_of_several);
        let handles = self.engine.submit(submissions).await?;
        let attend = async |mut handle: Handle| {
            loop {
                // Boxed, so that a plan that only waits takes little memory.
                let job = Box::new(handle.run().await?);
                Box::pin(ledger.note(&mut handle, &job)).await?;
                if !handle.settle().await? {
                    break;
                }
            }
            let job = handle.shared_job();
            Result::Ok(match job.status() {
                Status::Landed(_) if job.recorded => {
                    Either::Left(Box::new(JobReport::new(&job, &Naming::default())))
                }
                _ => Either::Right(handle),
            })
        };
        // What a job waits for is known only once all have ended.
        let end = |attended: Either<_, Handle>| match attended {
            Either::Left(report) => Ended::Recorded(report),
            Either::Right(handle) => Ended::Open {
                job: handle.shared_job(),
                waits_for: handle.waits_for(),
            },
        };
        let attended = join_all(handles.into_iter().map(attend)).await;
        attended.into_iter().map(|it| it.map(end)).collect()
    }

    fn conclude(&self, reading: &Reading, phase: &Phase, jobs: Vec<Ended>) -> Result<PhaseReport> {
        let (site, options) = (&self.site, &self.continuation.request.options);
        let rerun = match self.continuation.workflow {
            Some(_) => self.continuation.command(),
            None => rerun_command(self.project, reading, phase, options),
        };
        let naming = Naming {
            rerun: rerun.clone(),
            open: &Desk::open(site)?.unfinished()?,
        };
        let plans = Vec::from_iter(jobs.into_iter().map(|job| job.into_report(&naming)));
        let unfinished = plans.iter().any(|plan| plan.state == State::Waiting);
        let scope = self.revision_scope(phase);
        let is_revision = |job: &mut Job| job.spec.lineage.starts_with(&scope);
        let revisions = Vec::from_iter(self.gathered().jobs.extract_if(.., is_revision));
        let revisions = Vec::from_iter(revisions.iter().map(|job| JobReport::new(job, &naming)));
        // A plan has not failed for good while its revision is yet to be finished or approved.
        let deciding = || {
            plans.iter().map(|plan| {
                let is_its = |it: &&JobReport| {
                    it.outcome != Outcome::Done && it.id.starts_with(&format!("{}-", plan.id))
                };
                revisions.iter().find(is_its).unwrap_or(plan)
            })
        };
        let outcome = match deciding()
            .map(|plan| plan.outcome)
            .min()
            .unwrap_or(Outcome::Done)
        {
            _ if unfinished && self.context.host.stop.is_cancelled() => Outcome::Interrupted,
            // An answer came just too late for this run.
            Outcome::Done if unfinished => Outcome::NeedsPerson,
            outcome => outcome,
        };
        let is_open = |plan: &Plan| {
            let landed = |report: &JobReport| {
                report.state == State::Landed && plan.file.as_os_str() == report.file.as_str()
            };
            !plan.complete && !plan.superseded && !plans.iter().any(landed)
        };
        let next_phase = reading
            .phases
            .iter()
            .find(|phase| phase.plans.iter().any(is_open));
        let next = match deciding().find(|plan| plan.outcome == outcome && !plan.next.is_empty()) {
            Some(plan) => plan.next.first().cloned(),
            None if outcome == Outcome::Done => {
                let execute =
                    next_phase.map(|phase| rerun_command(self.project, reading, phase, options));
                execute.or_else(|| self.context.next_to_plan(reading))
            }
            None => Some(rerun),
        };
        Ok(PhaseReport {
            phase: phase.number.clone(),
            name: phase.name.clone(),
            target: self.engine.target().to_string(),
            outcome,
            usage: plans.iter().chain(&revisions).map(|plan| plan.usage).sum(),
            complete: !phase.plans.iter().any(is_open),
            plans,
            revisions,
            verifiers: Vec::new(),
            staff: Vec::new(),
            verification: None,
            next,
        })
    }
}

pub(crate) fn find_plan<'a>(reading: &'a Reading, job: &Job) -> Option<(&'a Phase, &'a Plan)> {
    let mut plans = reading
        .phases
        .iter()
        .flat_map(|phase| phase.plans.iter().map(move |plan| (phase, plan)));
    plans.find(|(_, plan)| plan.file.as_os_str() == job.spec.source.as_str())
}

/// The phase's number, or its directory's name if another has that number too.
pub(crate) fn phase_argument(reading: &Reading, phase: &Phase) -> String {
    match (reading.phase(&phase.number), phase.dir.file_name()) {
        (Err(_), Some(name)) => name.to_string_lossy().into_owned(),
        _ => phase.plain_number().to_owned(),
    }
}

pub(crate) fn rerun_command(
    project: &Project,
    reading: &Reading,
    phase: &Phase,
    options: &RunOptions,
) -> String {
    let words = ["execute-phase", &phase_argument(reading, phase)];
    command_line(&words, project.workstream(), options)
}
