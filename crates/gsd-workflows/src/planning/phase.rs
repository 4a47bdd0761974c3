//! `plan-phase`: research, the spec, and plans that lint and the plan-checker have passed.

use std::fs;
use std::path::Path;

use gsd_core::job::Document;
use gsd_core::job::InputKind::{Context, Research, Spec};
use gsd_planning::{Plan, contract, manifest, record};
use jiff::{Timestamp, ZonedDateTime};
use serde_json::json;

use super::drafting::ROUNDS;
use super::research::{SIDES, SIDES_OF_CODE};
use super::{Drafting, Extent, Subject};
use crate::session::{Brief, Change, Flow, Session, Stop, draft};
use crate::{Error, Planning, Result};

/// In a phase's directory, for as long as its first plans are being written: their names.
const FILING: &str = ".filing";

impl Session<'_> {
    pub(crate) async fn plan_phase(&self, name: &str, planning: Planning, force: bool) -> Flow {
        let reading = self.project.read();
        let subject = self.subject(&reading, name)?;
        let phase = reading
            .phase_of(&subject.outline)
            .inspect(|it| it.keep_texts());
        let mut old = phase.map(|phase| phase.plans.clone()).unwrap_or_default();
        if self.is_half_filed(&subject.dir) {
            old.clear();
        } else if phase.is_some_and(|phase| !phase.unreadable.is_empty())
            || !old.is_empty() && !force
        {
            return Err(Error::unfit(
                format!("phase {name} has plans already"),
                format!("Look them over with `gsd lint {name}`, and run them with `gsd execute-phase {name}`; --force replaces them."),
            ).into());
        } else if let Some(done) = old.iter().find(|plan| plan.complete) {
            return Err(Error::unfit(
                format!(
                    "{} is built already, so phase {name} cannot be planned afresh",
                    done.id
                ),
                format!("Change what is left with `gsd spec update {name} \"…\"`."),
            )
            .into());
        }
        self.granularity()?;
        let brief = self.phase_brief("plan-phase", &subject);

        if planning.research.unwrap_or(self.config.research)
            && self.project.text(&subject.research_file)?.is_none()
        {
            self.research_phase(&subject, &brief).await?;
        }
        let spec = Brief {
            label: subject.label("spec"),
            title: format!("Specify {}", brief.title),
            role: "analyst",
            inputs: self.inputs(&subject, &[Context, Research]),
            assignment: ("spec", json!({ "title": brief.title })),
            ..brief.clone()
        };
        let contract = |text: &str| contract::spec(text, &subject.outline.requirements);
        let message = format!("docs({}): specify the phase", subject.outline.number);
        self.write_once(subject.spec_file.clone(), &spec, contract, &message)
            .await?;

        let replaced = old
            .iter()
            .map(|plan| plan.file.clone())
            .chain(self.half_filed(&subject));
        let drafting = Drafting {
            brief: Brief {
                inputs: self.inputs(&subject, &[Context, Research, Spec]),
                replaces: old.iter().map(|plan| plan.text()).collect(),
                ..brief
            },
            project: self.project.with_drafts(replaced.map(|file| (file, None))),
            dir: subject.dir.clone(),
            number: subject.outline.number.clone(),
            findings: None,
            rejects_manual: planning.reject_manual,
            extent: Extent::Any,
        };
        let plans = self.settle(&drafting).await?;
        let message = format!("docs({}): create phase plan", subject.outline.number);
        self.file_plans(&subject, &drafting, &old, &plans, Vec::new(), &message)
            .await?;
        Ok(self.retire_planning(&reading, &subject.outline)?)
    }

    pub(super) fn phase_brief(&self, command: &str, subject: &Subject) -> Brief {
        let outline = &subject.outline;
        Brief {
            scope: self.scope(command, &subject.name()),
            label: outline.number.clone(),
            title: format!("phase {}, {}", outline.plain_number(), outline.name),
            material: subject.material.clone(),
            ..Brief::default()
        }
    }

    async fn research_phase(&self, subject: &Subject, brief: &Brief) -> Flow {
        let mut sides = SIDES.to_vec();
        if self.engine.code().await?.is_some() {
            sides.extend(SIDES_OF_CODE);
        }
        let brief = Brief {
            label: subject.label("research"),
            title: format!("Research {}", brief.title),
            role: "phase-researcher",
            inputs: self.inputs(subject, &[Context]),
            ..brief.clone()
        };
        let (_, text) = self.research(brief, &sides, "RESEARCH.md").await?;
        let message = format!("docs({}): research the phase", subject.outline.number);
        Ok(self
            .file(
                &[Change::new(subject.research_file.clone(), None, text)],
                &message,
            )
            .await?)
    }

    /// Plans that have passed. Those that have not are kept for the user, whose edits are then
    /// checked in their place.
    pub(super) async fn settle(&self, drafting: &Drafting) -> Flow<Vec<Document>> {
        let dir = drafting.drafts_dir();
        let kept = self.kept_drafts(&dir)?;
        let faults = drafting.faults_of_form(&kept).join("\n");
        let (plans, findings) = match kept.is_empty() {
            true => self.draft(drafting).await?,
            false if faults.is_empty() => {
                (kept.clone(), self.review(drafting, &kept, "drafts").await?)
            }
            false => (Vec::new(), Some(faults)),
        };
        let Some(findings) = findings else {
            return Ok(plans);
        };
        if kept.is_empty() {
            let keep = |plan: &Document| Change::new(dir.join(&plan.path), None, &plan.text);
            let message = format!("docs({}): keep the drafts of the plans", drafting.number);
            self.file(&Vec::from_iter(plans.iter().map(keep)), &message)
                .await?;
            let Brief { scope, label, .. } = &drafting.brief;
            for job in ["plan", "check"] {
                self.engine.retire(&format!("{scope}{label}-{job}"))?;
            }
        }
        // Other drafts are only part of a change.
        let or_else = match drafting.findings {
            None => " To take them as they are, move them up a folder.",
            Some(_) => "",
        };
        Err(Stop::Unsettled {
            cause: format!(
                "the plans for {} still have faults after {ROUNDS} rounds",
                drafting.brief.title
            ),
            detail: format!(
                "{findings}\n\nMend the drafts in {} or delete them to start afresh, and run this again.{or_else}",
                dir.display()
            ),
        })
    }

    fn kept_drafts(&self, dir: &Path) -> Result<Vec<Document>> {
        let entries = fs::read_dir(self.project.root().join(dir))
            .into_iter()
            .flatten()
            .flatten();
        let mut names =
            Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
        names.retain(|name| name.ends_with("-PLAN.md"));
        names.sort();
        let read = |name: &String| {
            Ok(draft(
                name,
                &self.project.text(&dir.join(name))?.unwrap_or_default(),
            ))
        };
        names.iter().map(read).collect()
    }

    /// Whether a run was killed while it filed the phase's plans, so that only some are there.
    pub(crate) fn is_half_filed(&self, dir: &Path) -> bool {
        self.project.root().join(dir).join(FILING).exists()
    }

    fn half_filed(&self, subject: &Subject) -> Vec<std::path::PathBuf> {
        let names = self
            .project
            .text(&subject.dir.join(FILING))
            .ok()
            .flatten()
            .unwrap_or_default();
        names.lines().map(|name| subject.dir.join(name)).collect()
    }

    /// Puts `plans` in the place of `old`, with the manifest and the roadmap to match, and then
    /// makes the changes in `last`.
    pub(super) async fn file_plans(
        &self,
        subject: &Subject,
        drafting: &Drafting,
        old: &[Plan],
        plans: &[Document],
        last: Vec<Change>,
        message: &str,
    ) -> Flow {
        let phase = drafting
            .phase_with(plans)
            .1
            .expect("plans that passed can be read");
        let marker = subject.dir.join(FILING);
        let names = Vec::from_iter(plans.iter().map(|plan| &*plan.path)).join("\n");
        let mut changes = Vec::new();
        if old.is_empty() && last.is_empty() {
            changes.push(Change::new(
                marker.clone(),
                self.project.text(&marker)?,
                &names,
            ));
        }
        for plan in plans {
            let file = subject.dir.join(&plan.path);
            let old = old
                .iter()
                .find(|old| old.file == file)
                .map(|old| old.text().to_owned());
            changes.push(Change::new(file, old, &plan.text));
        }
        let is_gone = |old: &&Plan| phase.plans.iter().all(|plan| plan.file != old.file);
        let drafts = self
            .kept_drafts(&drafting.drafts_dir())?
            .into_iter()
            .filter(|kept| plans.contains(kept));
        let drafts = drafts.map(|kept| (drafting.drafts_dir().join(kept.path), kept.text));
        let gone = old
            .iter()
            .filter(is_gone)
            .map(|old| (old.file.clone(), old.text().to_owned()));
        changes.extend(gone.chain(drafts).map(|(file, old)| Change {
            file,
            old: Some(old),
            new: None,
        }));
        let file = subject.dir.join(subject.label("manifest.json"));
        let manifest = manifest::derive(self.project.root(), &phase, Timestamp::now());
        changes.push(Change::new(
            file.clone(),
            self.project.text(&file)?,
            manifest,
        ));
        changes.extend(last);
        changes.push(Change {
            file: marker,
            old: Some(names),
            new: None,
        });

        let edited = ["ROADMAP.md", "STATE.md"].map(|name| self.path(name));
        let edit = |dir: &Path| {
            record::phase_planned(dir, &subject.outline, &phase.plans, &ZonedDateTime::now())
        };
        Ok(self.file_and(&changes, &edited, message, edit).await?)
    }
}
