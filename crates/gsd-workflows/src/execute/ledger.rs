//! Writing down in `.planning/` what came of each plan.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use gsd_core::Evidence;
use gsd_core::job::{Change, ChangeKind, Document, Goal, Job, Landing, Status};
use gsd_engine::{Handle, Record, Site};
use gsd_planning::record::{self, GateRecord, PlanDone, Position, Summary, TaskRecord};
use gsd_planning::{Phase, Plan, Reading};
use jiff::ZonedDateTime;

use super::find_plan;
use crate::report::{Naming, Standing};
use crate::update::headline;
use crate::{Context, Error, JobReport, Result, State};

pub struct Ledger<'a> {
    context: &'a Context,
    site: &'a Site,
    reading: &'a Reading,
    /// Other phases are worked on too, so `reading` soon says too little of them.
    is_one_of_several: bool,
    /// The plans that have landed since `reading` was made.
    landed: Mutex<HashSet<OsString>>,
}

impl<'a> Ledger<'a> {
    pub fn new(
        context: &'a Context,
        site: &'a Site,
        reading: &'a Reading,
        is_one_of_several: bool,
    ) -> Self {
        Self {
            context,
            site,
            reading,
            is_one_of_several,
            landed: Mutex::default(),
        }
    }

    pub async fn note(&self, handle: &mut Handle, job: &Job) -> Result<()> {
        let Some((phase, plan)) = find_plan(self.reading, job) else {
            return Ok(());
        };
        let project = &self.context.project;
        let dir = project
            .dir()
            .strip_prefix(project.root())
            .unwrap_or(project.dir());
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        let mut paths: Vec<String> = record::files(dir).iter().map(text).collect();
        let standing = Standing::of(job);
        if let Status::Landed(landing) = job.status() {
            self.landed
                .lock()
                .expect("no panic while locked")
                .insert(plan.file.clone().into());
            paths.push(text(&plan.summary_file));
            paths.extend(
                job.documents
                    .iter()
                    .flat_map(|document| [document.path.clone(), beside(document, job)]),
            );
            let title = headline(&gsd_guard::printable(&plan.title));
            let message = format!(
                "docs({}): complete plan: {}",
                gsd_guard::printable(&plan.id),
                title.trim_end_matches('.')
            );
            let duration = handle.time_taken()?;
            let lessons = crate::lessons::learnt(self.site, job)?;
            paths.extend((!lessons.is_empty()).then(|| gsd_planning::lessons::FILE.to_owned()));
            let write = |root: &Path| {
                record::lessons_added(root, &lessons)?;
                self.write_landed(root, dir, (phase, plan), job, landing, duration)
            };
            handle
                .record(
                    &Record {
                        paths,
                        adopt: vec![text(&plan.file)],
                        message,
                    },
                    write,
                )
                .await
        } else if [State::Asking, State::Held, State::Failed].contains(&standing.state) {
            let blocker = format!("{}: {}", standing.state, standing.cause.unwrap_or_default());
            let message = format!(
                "docs({}): record why the plan has stopped",
                gsd_guard::printable(&plan.id)
            );
            let write = |root: &Path| {
                Ok(record::set_blocker(
                    &root.join(dir),
                    &plan.id,
                    Some(&blocker),
                    &ZonedDateTime::now(),
                )
                .map(drop)?)
            };
            handle
                .record(
                    &Record {
                        paths,
                        adopt: Vec::new(),
                        message,
                    },
                    write,
                )
                .await
        } else {
            Ok(())
        }
    }

    /// The summary comes last: it is what says that the plan is complete.
    fn write_landed(
        &self,
        root: &Path,
        dir: &Path,
        (phase, plan): (&Phase, &Plan),
        job: &Job,
        landing: &Landing,
        duration: Duration,
    ) -> Result<()> {
        // A killed run wrote it all, and at most the commit is left to make.
        if plan.complete && !plan.halted {
            return Ok(());
        }
        for document in &job.documents {
            self.file(root, document, job)?;
        }
        let folder = phase.dir.file_name().unwrap_or_default().to_string_lossy();
        let mut summary = summary(&folder, job, landing, duration);
        // What no check has shown is not ticked off.
        if job
            .steps
            .iter()
            .all(|step| step.evidence() < Evidence::Unverified)
        {
            summary.requirements = plan.requirements.clone();
        }
        let open_plans = || {
            self.reading
                .phases
                .iter()
                .flat_map(|phase| &phase.plans)
                .filter(|plan| !plan.superseded && !self.is_done(plan))
        };
        let delivered = summary
            .requirements
            .iter()
            .filter(|id| !open_plans().any(|open| open.requirements.contains(id)));
        let done = PlanDone {
            phase_number: phase.number.clone(),
            phase_name: phase.name.clone(),
            plan_id: plan.id.clone(),
            title: plan.title.clone(),
            requirements: delivered.cloned().collect(),
            position: self.position(root, phase),
            decisions: summary.decisions.clone(),
            at: summary.at.clone(),
        };
        record::plan_done(&root.join(dir), &done)?;
        Ok(record::write_summary(
            &with_folder(root.join(&plan.summary_file))?,
            &summary,
        )?)
    }

    /// Files a declared document, beside the file if someone else has changed that meanwhile.
    fn file(&self, root: &Path, document: &Document, job: &Job) -> Result<()> {
        let present = fs::read_to_string(root.join(&document.path)).ok();
        let mut path = document.path.clone();
        if present != document.original && present.as_ref() != Some(&document.text) {
            path = beside(document, job);
            self.context.warn(&format!(
                "{} changed while {} ran, so the plan's version is {path}.",
                document.path, job.spec.label
            ));
        }
        Ok(record::write_atomically(
            &with_folder(root.join(path))?,
            document.text.as_bytes(),
        )?)
    }

    fn is_done(&self, plan: &Plan) -> bool {
        plan.complete
            || self
                .landed
                .lock()
                .expect("no panic while locked")
                .contains(plan.file.as_os_str())
    }

    /// `root` is not the checkout if the user has gone to another branch.
    fn position(&self, root: &Path, phase: &Phase) -> Position {
        let count = |phase: &Phase| {
            let plans = phase.plans.iter().filter(|plan| !plan.superseded);
            (
                plans.clone().filter(|plan| self.is_done(plan)).count(),
                plans.count(),
            )
        };
        let (plans_done_in_phase, plans_in_phase) = count(phase);
        // The last position stays, so it takes in the phases that the user has added meanwhile.
        let is_last = plans_done_in_phase == plans_in_phase;
        let fresh =
            (self.is_one_of_several || is_last).then(|| self.context.project.at(root).read());
        let reading = fresh.as_ref().unwrap_or(self.reading);
        let counts: Vec<(usize, usize)> = reading.phases.iter().map(count).collect();
        Position {
            phase_index: reading
                .phases
                .iter()
                .take_while(|other| (&other.dir, &other.number) != (&phase.dir, &phase.number))
                .count()
                + 1,
            phases: counts.len() + reading.unplanned().len(),
            phases_done: counts
                .iter()
                .filter(|(done, all)| *all > 0 && done == all)
                .count(),
            plans_done_in_phase,
            plans_in_phase,
            plans_done: counts.iter().map(|(done, _)| done).sum(),
            plans: counts.iter().map(|(_, all)| all).sum(),
        }
    }
}

fn beside(document: &Document, job: &Job) -> String {
    format!("{}.from-{}", document.path, job.spec.label)
}

fn with_folder(file: PathBuf) -> Result<PathBuf> {
    let folder = file.with_file_name("");
    let unwritable = |error| {
        Error::unfit(
            format!("{}: {error}", folder.display()),
            "Check the disk's free space and that folder's permissions.",
        )
    };
    fs::create_dir_all(&folder)
        .map(|()| file)
        .map_err(unwritable)
}

pub fn summary(folder: &str, job: &Job, landing: &Landing, duration: Duration) -> Summary {
    let report = JobReport::new(job, &Naming::default());
    let steps = || job.spec.steps.iter().zip(&job.steps);
    let tasks = report
        .tasks
        .into_iter()
        .zip(steps())
        .map(|(task, (step, record))| TaskRecord {
            name: task.name,
            commit: task.commit,
            evidence: record.evidence().to_string(),
            checks: step
                .checks
                .iter()
                .map(|check| check.script.clone())
                .collect(),
            note: (record.evidence() == Evidence::Unverified && !record.superseded()).then(|| {
                if step.checks.is_empty() {
                    "it has no command to run"
                } else {
                    "its check cannot fail, or ran no test"
                }
                .to_owned()
            }),
        });
    let changed = |wanted: fn(&Change) -> bool| {
        landing
            .changes
            .iter()
            .filter(|change| wanted(change))
            .map(|change| change.path.clone())
            .collect()
    };
    let fixes = job
        .landed_earlier
        .iter()
        .chain(&job.commits)
        .filter(|commit| !matches!(commit.goal, Goal::Step(_)));
    let said = |asked: bool| {
        steps().filter(move |(step, record)| step.asks() == asked && !record.said.is_empty())
    };
    let account: Vec<&str> = said(false)
        .map(|(_, record)| record.said.as_str())
        .collect();
    let gates = report.gates.into_iter();
    Summary {
        phase_dir_name: folder.to_owned(),
        plan_id: job.spec.label.clone(),
        title: job.spec.title.clone(),
        tasks: tasks.collect(),
        fixes: fixes
            .map(|commit| (commit.id.clone(), commit.subject.clone()))
            .collect(),
        gates: gates
            .map(|gate| GateRecord {
                name: gate.name,
                command: gate.command,
                result: gate.result.to_string(),
            })
            .collect(),
        created: changed(|change| change.kind == ChangeKind::Added),
        modified: changed(|change| {
            matches!(
                change.kind,
                ChangeKind::Modified | ChangeKind::Renamed { .. }
            )
        }),
        deleted: changed(|change| change.kind == ChangeKind::Deleted),
        undeclared: changed(|change| !change.declared),
        deviations: job
            .deviations
            .iter()
            .map(|deviation| (deviation.kind.to_string(), deviation.what.clone()))
            .collect(),
        decisions: said(true)
            .map(|(step, record)| format!("{}: {}", step.name, record.said))
            .collect(),
        notes: report.notes,
        narrative: job
            .narrative
            .clone()
            .or((!account.is_empty()).then(|| account.join("\n\n"))),
        requirements: Vec::new(),
        duration,
        at: ZonedDateTime::now(),
        standalone: None,
    }
}
