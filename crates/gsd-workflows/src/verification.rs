//! Verifying finished work from its goal backward. Each claim about it becomes a [`Row`]: a program
//! settles all that it can, and an agent is asked about the rest.

mod acceptance;
mod account;
mod audit;
mod authorship;
mod citation;
mod claims;
mod commands;
mod compliance;
mod coverage;
mod findings;
mod gaps;
mod judgement;
mod link;
mod nyquist;
mod pages;
mod probe;
mod promises;
mod record;
mod replay;
mod row;
mod samples;
mod stubs;
mod validate;

use std::path::PathBuf;

pub(crate) use account::Account;
pub(crate) use authorship::commits_of;
pub(crate) use citation::Citation;
pub(crate) use commands::checks_in;
pub use compliance::Compliance;
pub use coverage::Coverage;
pub(crate) use findings::{row_of, says_none};
pub(crate) use gaps::Fix;
use gsd_core::Evidence;
use gsd_engine::Snapshot;
use gsd_planning::{Demand, Overrides, Phase, Plan, Project, Reading};
use gsd_teams::Trigger;
pub(crate) use pages::{SIGNATURE, field, is_ours, is_untouched, sealed};
pub use row::{Kind, Row};
use serde::{Deserialize, Serialize};

use self::authorship::Authorship;
use self::findings::Inquiry;
use self::record::Record;
use crate::execute::phase_argument;
use crate::session::{Flow, Session, Stop};
use crate::{Outcome, Result};

/// The serialized form is public.
#[derive(Debug, Clone, Serialize)]
pub struct Verification {
    pub phase: Option<String>,
    /// For people: what was looked at, and how.
    pub title: String,
    pub status: Verdict,
    pub commit: String,
    pub rows: Vec<Row>,
    pub compliance: Option<Compliance>,
    /// Where it is written down.
    pub file: Option<PathBuf>,
    pub next: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    GapsFound,
    HumanNeeded,
    /// What was asked for has changed since it was verified.
    Stale,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Verification {
    pub(crate) fn new(
        phase: Option<&Phase>,
        title: &str,
        snapshot: &Snapshot,
        rows: Vec<Row>,
    ) -> Self {
        let status = match rows
            .iter()
            .filter(|row| row.required)
            .map(|row| row.evidence)
            .max()
        {
            Some(Evidence::Failed) => Verdict::GapsFound,
            Some(Evidence::Unverified) => Verdict::HumanNeeded,
            _ => Verdict::Passed,
        };
        Self {
            phase: phase.map(|phase| phase.number.clone()),
            title: phase.map_or(title.to_owned(), |it| format!("{title} of {}", called(it))),
            status,
            commit: snapshot.commit.clone(),
            rows,
            compliance: None,
            file: None,
            next: None,
        }
    }

    pub fn outcome(&self) -> Outcome {
        match self.status {
            Verdict::Passed => Outcome::Done,
            Verdict::GapsFound => Outcome::Failed,
            Verdict::HumanNeeded | Verdict::Stale => Outcome::NeedsPerson,
        }
    }

    pub fn headline(&self) -> String {
        format!(
            "{}: {}",
            self.title,
            self.status.to_string().replace('_', " ")
        )
    }

    /// Whether a workflow may go on.
    pub(crate) fn as_flow(&self) -> Flow {
        match self.status {
            Verdict::Passed => Ok(()),
            _ => Err(Stop::Job),
        }
    }
}

/// Only a task's folder, read as a phase, has a goal and no name.
pub(crate) fn called(phase: &Phase) -> String {
    match phase.name.as_str() {
        "" => "the task".to_owned(),
        name => format!("phase {} ({name})", phase.number),
    }
}

/// What `verify-work` is asked for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VerifyWork {
    pub phase: Option<String>,
    /// Absolute.
    pub manifest: Option<PathBuf>,
    pub qa: bool,
    pub uat: bool,
    pub replay: bool,
}

/// A phase, or a task that is read as one, on one commit.
struct Work<'a> {
    project: &'a Project,
    /// Less `phase`, which would be held twice.
    others: Reading,
    phase: &'a Phase,
    demands: Vec<Demand>,
    snapshot: Snapshot,
    authorship: Authorship,
}

impl Work<'_> {
    /// A fix that is yet to be made only repeats the claim that it is for.
    fn plans(&self) -> impl Iterator<Item = &Plan> {
        let plans = self.phase.plans.iter();
        plans.filter(|plan| !plan.superseded && (plan.complete || !plan.closes_a_gap()))
    }
}

impl<'a> Session<'a> {
    pub(crate) async fn verify_work(&self, request: &VerifyWork) -> Flow {
        let reading = self.project.read();
        let phase = request.phase.as_ref().map(|name| reading.phase(name));
        let phase = phase.transpose()?;
        if let [first, more @ ..] = &self.engine.snapshot().await?.uncommitted().await?[..] {
            let others = if more.is_empty() {
                ""
            } else {
                " and other files"
            };
            self.context.warn(&format!(
                "The last commit is what is verified, without your changes to {first}{others}."
            ));
        }
        match (phase, &request.manifest) {
            _ if request.replay => self.replay(&reading, phase).await,
            (None, Some(file)) => self.verify_manifest(file).await?.as_flow(),
            (None, None) => {
                Err(crate::Error::unfit("there is nothing to verify", "Name a phase.").into())
            }
            (Some(phase), _) if request.uat => self.accept(phase, request).await?.as_flow(),
            (Some(phase), _) => self.verify(phase, request).await?.as_flow(),
        }
    }

    async fn work<'b>(&self, phase: &'b Phase) -> Result<Work<'b>>
    where
        'a: 'b,
    {
        if let Some(file) = phase.unreadable.first() {
            let cause = format!("{} cannot be read", file.display());
            return Err(crate::Error::unfit(cause, "`gsd lint` says why."));
        }
        if phase.plans.is_empty() {
            let fix = format!("Run `gsd plan-phase {}` first.", phase.plain_number());
            return Err(crate::Error::unfit(
                format!("{} has no plans", called(phase)),
                fix,
            ));
        }
        let (mut reading, snapshot) = (self.project.read(), self.engine.snapshot().await?);
        let demands = self.project.demands(&reading, phase)?;
        for phases in [&mut reading.phases, &mut reading.archived] {
            phases.retain(|it| (&it.dir, &it.number) != (&phase.dir, &phase.number));
        }
        Ok(Work {
            project: self.project,
            demands,
            authorship: Authorship::of(self.project, phase, &snapshot).await?,
            others: reading,
            phase,
            snapshot,
        })
    }

    /// Verifies the phase, writes that down and reports it. Unless `request` names the phase, a
    /// gate that passed on this very tree as it landed is not run again.
    pub(crate) async fn verify(&self, phase: &Phase, request: &VerifyWork) -> Flow<Verification> {
        let old = Record::of(self.project, phase)?;
        let manifest = self.manifest_for(phase, request, old.as_ref())?;
        let work = self.work(phase).await?;
        self.trigger(Trigger::OnVerification, &phase.number, &phase.dir, "")
            .await?;
        if request.qa {
            self.inquire(&work, Inquiry::Qa).await?;
        }
        let basis = Record::basis(
            self.project,
            phase,
            manifest.as_ref().map(|it| it.0.as_path()),
        )?;
        self.say(&format!("Verifying {}", called(phase)));

        let mut rows = work.traces();
        rows.extend(work.artifacts_and_links().await?);
        rows.extend(work.stubs().await?);
        let mut rig = self.engine.rig(&work.snapshot.commit).await?;
        let ran = async {
            let gates = work
                .gates(&mut rig, &self.config, request.phase.is_none())
                .await?;
            rows.extend(work.checks(&mut rig).await?.into_iter().chain(gates));
            rows.extend(work.findings(&mut rig).await?);
            if let Some((_, manifest)) = &manifest {
                rows.extend(
                    compliance::checkpoints(
                        self.project.root(),
                        manifest,
                        &work.snapshot,
                        &mut rig,
                    )
                    .await?,
                );
            }
            if self.config.nyquist {
                rows.extend(work.tests(&mut rig).await?);
            }
            rows.extend(work.truths());
            rows.extend(work.unbuilt(&rows));
            work.take_rejections(&mut rows, &mut rig).await
        };
        let ran = ran.await;
        rig.finish().await?;
        ran?;
        rows.extend(work.earlier_phases().await?);

        let scope = self.verification_scope(phase);
        let judged = self
            .judge(&scope, Some(&work), &work.snapshot, &mut rows)
            .await;
        if self.context.host.stop.is_cancelled() {
            return Err(Stop::Job);
        }
        rows.extend(claims::lack_of_evidence(&rows));
        let page = self.project.text(&phase.file(pages::VERIFICATION))?;
        let overrides = Overrides::of(&page.unwrap_or_default());
        self.excuse(&mut rows, &overrides);
        work.take_acceptance(&mut rows)?;
        self.retire_answered(&work)?;
        let compliance = manifest.map(|(file, it)| Compliance::score(file, &it, &mut rows));
        rows.sort_by_key(|row| row.kind);

        let mut verification = Verification {
            compliance,
            file: Some(phase.file(pages::VERIFICATION)),
            ..Verification::new(Some(phase), "Verification", &work.snapshot, rows)
        };
        if judged.is_ok() {
            self.drop_needless_fixes(phase, &verification).await?;
        }
        verification.next = self.next_after(phase, verification.status);
        let record = Record::new(&work, &verification, basis);
        self.file_verification(&work, &verification, record, &overrides)
            .await?;
        self.present(&verification);
        match judged {
            // What has failed can be mended while there is no agent to judge the rest.
            Err(Stop::Error(error)) if verification.status == Verdict::GapsFound => {
                self.context.warn(&error.to_string());
            }
            Err(stop) => {
                self.gathered()
                    .verifications
                    .retain(|it| it.status == Verdict::GapsFound);
                return Err(stop);
            }
            Ok(()) => {}
        }
        Ok(verification)
    }

    fn verification_scope(&self, phase: &Phase) -> String {
        self.scope(
            "verify-work",
            &format!("{}#{}", phase.dir.display(), phase.number),
        )
    }

    /// Puts it in the report, in the place of an earlier one of the same thing.
    pub(crate) fn present(&self, verification: &Verification) {
        let all = &mut self.gathered().verifications;
        all.retain(|it| it.title != verification.title);
        all.push(verification.clone());
    }

    fn next_after(&self, phase: &Phase, verdict: Verdict) -> Option<String> {
        // Spares a reading of the project.
        if verdict == Verdict::Passed {
            return None;
        }
        let reading = self.project.read();
        let phase = reading
            .phases
            .iter()
            .find(|it| it.dir == phase.dir && it.number == phase.number)?;
        let name = phase_argument(&reading, phase);
        Some(self.command(&next_words(&name, phase, Some(verdict))?))
    }

    /// Applies the user's overrides.
    fn excuse(&self, rows: &mut [Row], overrides: &Overrides) {
        for (must_have, reason) in &overrides.entries {
            let is_it = |row: &&mut Row| {
                let path = row.file.as_deref().filter(|_| row.kind == Kind::Artifact);
                path == Some(must_have.trim()) || row.claim.eq_ignore_ascii_case(must_have.trim())
            };
            if !rows.iter_mut().any(|row| is_it(&row)) {
                self.context.warn(&format!(
                    "The override of `{must_have}` matches no claim; copy the claim whole."
                ));
            }
            for row in rows
                .iter_mut()
                .filter(is_it)
                .filter(|row| !row.evidence.passes())
            {
                if reason.is_empty() {
                    let warning = format!("The override of `{must_have}` needs a `reason`.");
                    self.context.warn(&warning);
                } else {
                    let detail = format!("overridden: {reason}");
                    *row = row.clone().shows(Evidence::Approved, detail).unprobed();
                }
            }
        }
    }
}

/// The command that takes a phase on from its last verdict, if it has not passed.
pub(crate) fn next_words<'a>(
    name: &'a str,
    phase: &Phase,
    verdict: Option<Verdict>,
) -> Option<Vec<&'a str>> {
    Some(match verdict {
        _ if !phase.is_built() => vec!["execute-phase", name],
        Some(Verdict::Passed) => return None,
        Some(Verdict::GapsFound) => vec!["plan-phase", name, "--gaps"],
        Some(Verdict::HumanNeeded) => vec!["verify-work", name, "--uat"],
        Some(Verdict::Stale) | None => vec!["verify-work", name],
    })
}
