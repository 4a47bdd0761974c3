//! A phase's evidence as it is kept beside VERIFICATION.md, to be run again and to go stale.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gsd_engine::digest;
use gsd_planning::{Demand, Diagnostic, Overrides, Phase, Project, Reading, names, record};
use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};

use super::probe::Probe;
use super::{Row, Verdict, Verification, Work, acceptance, findings, pages};
use crate::session::{Change, Session};
use crate::{Context, Result};

const FILE: &str = "evidence.json";
const FORMAT: u32 = 1;

/// A stored format: add to it, and change nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    format: u32,
    pub status: Verdict,
    pub commit: String,
    /// The digest of the commit's files.
    pub tree: String,
    /// The digest of the plans, manifest, findings and acceptance tests.
    basis: String,
    /// The digest of each demand's wording, by its id or else by that digest.
    wording: BTreeMap<String, String>,
    pub manifest: Option<PathBuf>,
    rows: Vec<Kept>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Kept {
    #[serde(flatten)]
    row: Row,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    again: Option<Probe>,
}

fn wording(demands: &[Demand]) -> BTreeMap<String, String> {
    let entry = |demand: &Demand| {
        let digest = digest([&demand.wording])[..12].to_owned();
        (demand.id.clone().unwrap_or(digest.clone()), digest)
    };
    demands.iter().map(entry).collect()
}

impl Record {
    pub fn new(work: &Work, verification: &Verification, basis: String) -> Self {
        let kept = |row: &Row| Kept {
            again: row.probe.clone(),
            row: row.clone().unprobed(),
        };
        Self {
            format: FORMAT,
            status: verification.status,
            commit: verification.commit.clone(),
            tree: work.snapshot.id.clone(),
            basis,
            wording: wording(&work.demands),
            manifest: verification.compliance.as_ref().map(|it| it.file.clone()),
            rows: verification.rows.iter().map(kept).collect(),
        }
    }

    pub fn of(project: &Project, phase: &Phase) -> Result<Option<Self>> {
        let file = phase.file(FILE);
        let Some(text) = project.text(&file)? else {
            return Ok(None);
        };
        let refusal = match serde_json::from_str::<Self>(&text) {
            Ok(record) if record.format <= FORMAT => return Ok(Some(record)),
            Ok(_) => Diagnostic::error(&file, None, "was written by a later gsd; upgrade this one"),
            Err(error) => Diagnostic::error(
                &file,
                Some(error.line()),
                format!(
                    "cannot be read ({error}); restore it from git, or delete it and run `gsd verify-work`"
                ),
            ),
        };
        Err(gsd_planning::Error::from(refusal).into())
    }

    pub fn basis(project: &Project, phase: &Phase, manifest: Option<&Path>) -> Result<String> {
        let plans = phase
            .plans
            .iter()
            .filter(|it| it.complete && !it.superseded);
        // Of a copy, so that showing every phase's verdict does not keep every plan in memory.
        let mut parts = Vec::from_iter(plans.map(|it| it.clone().text().to_owned()));
        parts.extend(findings::gist(project, phase)?);
        parts.extend(acceptance::gist(project, phase)?);
        let manifest = manifest.map_or(phase.file("manifest.json"), Path::to_owned);
        let text = fs::read_to_string(project.root().join(manifest));
        parts.extend(text.ok().map(|it| String::from_iter(it.split_whitespace())));
        Ok(digest(parts))
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.rows.iter().map(|Kept { row, again }| Row {
            probe: again.clone(),
            ..row.clone()
        })
    }

    /// Those of the row's ids that are worded otherwise now, or are gone.
    pub fn reworded(&self, row: &Row, demands: &[Demand]) -> Vec<String> {
        let now = wording(demands);
        let changed = self
            .wording
            .iter()
            .filter(|(id, digest)| now.get(*id) != Some(digest));
        let is_its = |id: &&String| row.ids.iter().any(|own| names(own, id));
        changed.map(|(id, _)| id).filter(is_its).cloned().collect()
    }

    /// What is left of the row, if it was evidence for something that is worded otherwise now.
    pub fn outdated(&self, row: &Row, demands: &[Demand]) -> Option<Row> {
        let reworded = self.reworded(row, demands).join(", ");
        let why = format!("stale: {reworded} has changed since it was verified");
        (!reworded.is_empty()).then(|| row.clone().unshown(why))
    }

    /// Something that the phase is now held to, and was not then.
    pub fn news(
        &self,
        project: &Project,
        phase: &Phase,
        demands: &[Demand],
    ) -> Result<Option<String>> {
        let is_new = |demand: &&Demand| {
            let now = wording(std::slice::from_ref(demand));
            now.iter()
                .any(|(id, digest)| self.wording.get(id) != Some(digest))
        };
        let is_changed = self.basis != Self::basis(project, phase, self.manifest.as_deref())?;
        let rest =
            is_changed.then(|| "Its plans, manifest, findings or acceptance tests".to_owned());
        Ok(demands
            .iter()
            .find(is_new)
            .map(|it| it.wording.clone())
            .or(rest))
    }
}

impl Verdict {
    /// How the phase's last verification stands, if it has had one of ours.
    pub(crate) fn of(project: &Project, reading: &Reading, phase: &Phase) -> Option<Self> {
        let standing = || -> Result<_> {
            let Some(record) = Record::of(project, phase)? else {
                return Ok(None);
            };
            let demands = project.demands(reading, phase)?;
            let is_stale = record.news(project, phase, &demands)?.is_some();
            Ok(Some(if is_stale { Self::Stale } else { record.status }))
        };
        // Verifying it says what cannot be read.
        standing().unwrap_or(Some(Self::Stale))
    }
}

impl Context {
    pub(crate) fn verdict(&self, reading: &Reading, phase: &Phase) -> Option<Verdict> {
        Verdict::of(&self.project, reading, phase)
    }

    /// Whether it is built, and has yet to pass. What GSD built is left alone until it is verified.
    pub(crate) fn is_unverified(&self, reading: &Reading, phase: &Phase) -> bool {
        let is_ours = |plan: &gsd_planning::Plan| {
            let summary = self.project.text(&plan.summary_file).ok().flatten();
            summary.is_some_and(|it| gsd_planning::record::evidence_in(&it).is_some())
        };
        phase.is_built()
            && match self.verdict(reading, phase) {
                Some(verdict) => verdict != Verdict::Passed,
                None => phase.plans.iter().any(is_ours),
            }
            && self.project.config().is_ok_and(|it| it.verifies)
    }
}

impl Session<'_> {
    /// Nothing is written if nothing new was found.
    pub(super) async fn file_verification(
        &self,
        work: &Work<'_>,
        verification: &Verification,
        record: Record,
        overrides: &Overrides,
    ) -> Result<()> {
        let phase = work.phase;
        let mut pages = vec![(
            phase.file(pages::VERIFICATION),
            pages::verification(work, verification, overrides),
        )];
        if self.config.nyquist {
            pages.push((
                phase.file(pages::VALIDATION),
                pages::validation(work, &verification.rows),
            ));
        }
        let old = Record::of(self.project, phase)?.map(|old| Record {
            commit: record.commit.clone(),
            ..old
        });
        if old.as_ref() == Some(&record)
            && pages
                .iter()
                .all(|(file, _)| self.project.root().join(file).exists())
        {
            return Ok(());
        }
        // Last, since it is what says that the phase has been verified.
        let json = serde_json::to_string_pretty(&record).expect("plain data serializes");
        pages.push((phase.file(FILE), json + "\n"));
        let changes = pages
            .into_iter()
            .map(|(file, text)| self.replacing(file, text));
        let message = format!("docs({}): verify: {}", phase.number, verification.status);
        let changes = changes.collect::<Result<Vec<Change>>>()?;
        if phase.name.is_empty() || !phase.is_built() {
            return self.file(&changes, &message).await;
        }
        let rows = || verification.rows.iter();
        let failed = Vec::from_iter(
            rows()
                .filter(|it| it.is_gap())
                .flat_map(|it| it.ids.clone()),
        );
        let plans = work.others.phases.iter().flat_map(|it| &it.plans);
        let owed = Vec::from_iter(
            plans
                .filter(|it| !it.complete && !it.superseded)
                .flat_map(|it| &it.requirements),
        );
        let is_met = |id: &&String| {
            !owed.contains(id)
                && rows().all(|it| !it.required || it.evidence.passes() || !it.ids.contains(id))
        };
        let verified = record::PhaseVerified {
            number: &phase.number,
            name: &phase.name,
            plans: work.plans().count(),
            has_gaps: verification.status == Verdict::GapsFound,
            has_passed: verification.status == Verdict::Passed,
            met: work
                .plans()
                .flat_map(|it| &it.requirements)
                .filter(is_met)
                .cloned()
                .collect(),
            failed,
        };
        let edited = ["ROADMAP.md", "REQUIREMENTS.md", "STATE.md"].map(|name| self.path(name));
        let edit = |dir: &Path| record::phase_verified(dir, &verified, &ZonedDateTime::now());
        self.file_and(&changes, &edited, &message, edit).await
    }
}
