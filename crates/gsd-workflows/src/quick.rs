//! `quick` and `fast`: one task, outside any phase, through the same gates.

use std::path::Path;

use gsd_core::job::{Job, JobSpec, Scope, Status, Step};
use gsd_engine::{Handle, Record, digest};
use gsd_planning::{Phase, record, slug};
use jiff::{Timestamp, ZonedDateTime};

use crate::execute::{plan_spec, subject, summary};
use crate::planning::{Drafting, Extent};
use crate::session::{Brief, Flow, Session, Stop, part};
use crate::update::headline;
use crate::{Quick, Result, Verdict};

/// More than this, tests and lockfiles aside, is no quick task.
const MOST_FILES: usize = 3;
pub(crate) const LABEL: &str = "quick";

impl Session<'_> {
    pub(crate) async fn quick(&self, quick: &Quick) -> Flow {
        self.task(quick, (!quick.full).then_some(MOST_FILES), false)
            .await
    }

    /// One that may change any number of files is verified, and tried by the QA agent if `qa`.
    pub(crate) async fn task(&self, quick: &Quick, most_files: Option<usize>, qa: bool) -> Flow {
        let verifies = self.config.verifies && most_files.is_none() && !quick.unrecorded;
        let (mut scope, title) = (self.scope_of(LABEL, &quick.task), headline(&quick.task));
        // The same task, asked for again after it has landed and passed, is another.
        while let Some((job, at)) = self.engine.finished(&format!("{scope}{LABEL}"))? {
            let task = self.landed_task(quick, at)?;
            let is_open = job.spec.scope.most_files.is_none() && !task.plans.is_empty();
            let has_passed =
                || self.context.verdict(&self.project.read(), &task) == Some(Verdict::Passed);
            // A queue asks for each thing once.
            if is_open && verifies && (self.audience.is_away || !has_passed()) {
                return self.see_task_pass(quick, &scope, at, qa).await;
            } else if is_open && self.audience.is_away {
                return Ok(());
            }
            scope = self.scope_of(LABEL, &scope);
        }
        let mut brief = Brief {
            scope: scope.clone(),
            label: LABEL.to_owned(),
            title: title.clone(),
            material: part("The task", &quick.task),
            inputs: self.background(),
            ..Brief::default()
        };
        let mut documents = Vec::new();
        if quick.research {
            let question = format!(
                "How is this best done here, and what does it touch?\n\n{}",
                quick.task
            );
            let report = self.find(&scope, &question, "").await?;
            brief.material += &part("What was found in the code", &report);
            documents.push(("RESEARCH", report));
        }
        if quick.discuss {
            let label = format!("{LABEL}-discussion");
            let decisions = self
                .discuss(Brief {
                    label,
                    ..brief.clone()
                })
                .await?;
            brief.material += &part("The user's decisions", &decisions);
            documents.push(("CONTEXT", decisions));
        }
        let (mut spec, plan) = match quick.full {
            true => self.planned(&brief, quick.reject_manual).await?,
            false => (
                unplanned(&brief, &quick.task),
                format!("# {title}\n\n## Task 1: {title}\n\n{}\n", quick.task),
            ),
        };
        documents.push(("PLAN", plan));
        spec.lineage = format!("{scope}{LABEL}");
        spec.key = digest([&spec.lineage, &spec.brief, &format!("{most_files:?}")]);
        (spec.label, spec.source) = (LABEL.to_owned(), LABEL.to_owned());
        (spec.title, spec.is_replannable) = (title, false);
        spec.project = self.site.prefix().to_owned();
        (spec.scope.narrative, spec.scope.most_files) = (None, most_files);

        let landed = async |handle: &mut Handle, job: &Job| match quick.unrecorded {
            true => Ok(handle.leave_unrecorded()?),
            false => self.record_task(handle, job, &documents).await,
        };
        self.attend(spec, &|_| Vec::new(), landed).await?;
        self.engine.retire(&scope)?;
        match self.engine.finished(&format!("{scope}{LABEL}"))? {
            Some((_, at)) if verifies => self.see_task_pass(quick, &scope, at, qa).await,
            _ => Ok(()),
        }
    }

    /// Counts against the budget what earlier runs spent on it.
    pub(crate) fn carry_spend_of_task(&self, task: &str) -> Result<()> {
        let scope = self.scope_of(LABEL, task);
        self.engine.carry_spend(&scope)?;
        if let Some((_, at)) = self.engine.finished(&format!("{scope}{LABEL}"))? {
            let (id, folder) = names(&headline(task), at);
            let dir = self.path("quick").join(folder);
            self.engine
                .carry_spend(&self.scope("verify-work", &format!("{}#{id}", dir.display())))?;
        }
        Ok(())
    }

    async fn see_task_pass(&self, quick: &Quick, scope: &str, at: Timestamp, qa: bool) -> Flow {
        let load = || self.landed_task(quick, at);
        self.close_gaps(load, async || self.build_task(scope, &load()?).await, qa)
            .await
    }

    /// Its folder, read as a phase.
    fn landed_task(&self, quick: &Quick, asked_at: Timestamp) -> Result<Phase> {
        let (id, folder) = names(&headline(&quick.task), asked_at);
        let mut task = self.project.task(&self.path("quick").join(folder), &id)?;
        task.goal = Some(quick.task.clone());
        Ok(task)
    }

    /// One plan, from the planner's rounds. It is drafted as a phase that is never filed.
    async fn planned(&self, brief: &Brief, rejects_manual: bool) -> Flow<(JobSpec, String)> {
        let drafting = Drafting {
            brief: brief.clone(),
            project: self.project.clone(),
            dir: self.path("phases").join(LABEL),
            number: LABEL.to_owned(),
            findings: None,
            rejects_manual,
            extent: Extent::One,
        };
        let (plans, findings) = self.draft(&drafting).await?;
        if let Some(findings) = findings {
            return Err(Stop::Unsettled {
                cause: "the plan still has faults after three rounds".to_owned(),
                detail: format!("{findings}\n\nSay more of what you want, or leave --full out."),
            });
        }
        let phase = drafting
            .phase_with(&plans)
            .1
            .expect("a plan that passed can be read");
        let mut plan = phase.plans[0].clone();
        LABEL.clone_into(&mut plan.id);
        let spec = plan_spec(self.project, self.site.prefix(), &phase, &plan);
        let brief = format!("{}\n\n{}", spec.brief, brief.material);
        Ok((JobSpec { brief, ..spec }, plan.text().to_owned()))
    }

    async fn record_task(
        &self,
        handle: &mut Handle,
        job: &Job,
        documents: &[(&str, String)],
    ) -> Result<()> {
        let Status::Landed(landing) = job.status() else {
            return Ok(());
        };
        let (id, folder) = names(&job.spec.title, handle.submitted_at()?);
        let folder = folder.as_str();
        let file = |kind: &str| {
            self.path("quick")
                .join(folder)
                .join(format!("{id}-{kind}.md"))
        };
        let mut summary = summary(folder, job, landing, handle.time_taken()?);
        summary.plan_id.clone_from(&id);
        summary.standalone = Some(record::Standalone {
            job: job.spec.key.clone(),
            needs_verification: job.spec.scope.most_files.is_none(),
        });
        let mut files = Vec::from_iter(documents.iter().map(|(kind, _)| file(kind)));
        files.extend([file("SUMMARY"), self.path("STATE.md")]);
        let lessons = crate::lessons::learnt(&self.site, job)?;
        files.extend((!lessons.is_empty()).then(|| gsd_planning::lessons::FILE.into()));
        let text = |file: &std::path::PathBuf| file.to_string_lossy().into_owned();
        let record = Record {
            paths: files.iter().map(text).collect(),
            adopt: ["config.json", "STATE.md"]
                .map(|name| text(&self.path(name)))
                .into(),
            message: format!(
                "docs(quick-{id}): {}",
                gsd_guard::printable(&job.spec.title)
            ),
        };
        let write = |root: &Path| -> Result<()> {
            for (kind, text) in documents {
                record::write_atomically(&root.join(file(kind)), text.as_bytes())?;
            }
            record::lessons_added(root, &lessons)?;
            let row = [&id, &job.spec.title, &landing.candidate.head()[..7], folder];
            record::quick_done(
                &root.join(self.project.relative_dir()),
                row,
                &ZonedDateTime::now(),
            )?;
            Ok(record::write_summary(
                &root.join(file("SUMMARY")),
                &summary,
            )?)
        };
        handle.record(&record, write).await?;
        self.gathered().written.extend(files);
        Ok(())
    }
}

fn unplanned(brief: &Brief, task: &str) -> JobSpec {
    JobSpec {
        title: brief.title.clone(),
        brief: brief.material.clone(),
        inputs: brief.inputs.clone(),
        steps: vec![Step {
            name: brief.title.clone(),
            text: task.to_owned(),
            subject: subject(LABEL, &brief.title, &[], false),
            ..Step::default()
        }],
        scope: Scope::default(),
        ..JobSpec::default()
    }
}

/// A task's id and folder, from when it was asked for, so that a rerun finds the same ones.
fn names(title: &str, asked_at: Timestamp) -> (String, String) {
    let id = id_at(&asked_at.to_zoned_datetime(jiff::tz::TimeZone::system()));
    let folder = format!("{id}-{}", slug(title, 40));
    (id, folder.trim_end_matches('-').to_owned())
}

/// As GSD makes them: the date, and half the seconds since midnight in base 36.
fn id_at(time: &ZonedDateTime) -> String {
    let ticks = (time.hour() as u32 * 3600 + time.minute() as u32 * 60 + time.second() as u32) / 2;
    let digits =
        [36 * 36, 36, 1].map(|place| char::from_digit(ticks / place % 36, 36).unwrap_or('0'));
    format!("{}-{}", time.strftime("%y%m%d"), String::from_iter(digits))
}
