//! `new-project`: an idea becomes a project, requirements and a roadmap.

use std::path::{Path, PathBuf};

use gsd_core::job::{Input, InputKind};
use gsd_planning::{contract, record};
use jiff::ZonedDateTime;
use serde_json::json;

use super::research::SIDES;
use super::{file_of, input};
use crate::context::PLANNING;
use crate::session::{Brief, Change, Flow, Session, part};
use crate::{Error, Workflow};

impl Session<'_> {
    pub(crate) fn project_scope(&self) -> String {
        crate::Continuation::project_scope(&self.site, self.project)
    }

    /// Clears the way for another idea.
    pub(crate) async fn clear_project(&self) -> Flow {
        if self
            .project
            .read()
            .phases
            .iter()
            .any(|phase| !phase.plans.is_empty())
        {
            return Err(Error::unfit(
                "a new roadmap would not fit the plans in .planning/phases/",
                "Add to this one with `gsd new-milestone`, or move those phases away first.",
            )
            .into());
        }
        let research = SIDES
            .iter()
            .chain(&["summary"])
            .map(|side| research_file(side));
        let own = ["ROADMAP.md", "REQUIREMENTS.md"].map(|name| self.path(name));
        let mut changes = Vec::new();
        for file in research
            .chain(self.project.document("PROJECT.md"))
            .chain(own)
        {
            let old = self.project.text(&file)?;
            changes.extend(old.is_some().then_some(Change {
                file,
                old,
                new: None,
            }));
        }
        self.engine.retire(&self.project_scope())?;
        Ok(self.file(&changes, "docs: start the project again").await?)
    }

    /// A document that is there already is built on. The roadmap is written last.
    pub(crate) async fn new_project(&self, idea: &str, research: bool) -> Flow {
        let roadmap_file = self.path("ROADMAP.md");
        if self.project.text(&roadmap_file)?.is_some() {
            return Err(Error::unfit(
                format!("this project has a roadmap already: {}", roadmap_file.display()),
                "Go on with `gsd run`, add to it with `gsd new-milestone` or `gsd phase add`, or give `gsd new-project --force` to replace it.",
            ).into());
        }
        let brief = Brief {
            scope: self.project_scope(),
            role: "analyst",
            material: part("The idea", idea),
            ..Brief::default()
        };

        // Workstreams share it.
        let file = self.project.document("PROJECT.md");
        let file = file.unwrap_or_else(|| Path::new(PLANNING).join("PROJECT.md"));
        let project = Brief {
            label: "project".to_owned(),
            title: "Describe the project".to_owned(),
            inputs: self.maps().collect(),
            assignment: ("project", json!({})),
            ..brief.clone()
        };
        self.write_once(
            file,
            &project,
            contract::project,
            "docs: describe the project",
        )
        .await?;

        let summary = research_file("summary");
        if research && self.project.text(&summary)?.is_none() {
            self.research_project(&brief, &summary).await?;
        }
        let inputs = [
            self.background(),
            vec![input(InputKind::Research, &summary)],
        ]
        .concat();
        let brief = Brief { inputs, ..brief };

        let (file, asked) = (self.path("REQUIREMENTS.md"), requirements_brief(&brief));
        let contract = |text: &str| contract::requirements(text, "");
        let requirements = self
            .write_once(
                file.clone(),
                &asked,
                contract,
                "docs: define the requirements",
            )
            .await?;
        if contract::requirements_in(&requirements).is_empty() {
            return Err(Error::unfit(
                format!(
                    "{} lists no requirement that has a box and an id",
                    file.display()
                ),
                "Write each as `- [ ] **AREA-01**: text`, or delete the file to have it written.",
            )
            .into());
        }

        let roadmap = self
            .roadmap(&brief.scope, brief.inputs, &requirements, 1)
            .await?;
        self.expect(&roadmap_file, &[&None])?;
        let edited = ["ROADMAP.md", "REQUIREMENTS.md", "STATE.md"].map(|name| self.path(name));
        let write = |dir: &Path| record::roadmap_made(dir, &roadmap, &ZonedDateTime::now());
        self.file_and(&[], &edited, "docs: make the roadmap", write)
            .await?;
        Ok(self.engine.retire(&brief.scope)?)
    }

    /// The text of `file`, which is written first if it is not there.
    pub(super) async fn write_once(
        &self,
        file: PathBuf,
        brief: &Brief,
        contract: impl Fn(&str) -> Vec<String> + Sync,
        message: &str,
    ) -> Flow<String> {
        let old = self.project.text(&file)?;
        if let Some(text) = &old {
            self.say(&format!("Going on from {}", file.display()));
            return Ok(text.clone());
        }
        let text = self
            .document(brief, &file_of(brief.assignment.0), contract)
            .await?;
        self.require_a_place_for_records().await?;
        self.file(&[Change::new(file, old, &text)], message).await?;
        Ok(text)
    }

    async fn research_project(&self, brief: &Brief, summary: &Path) -> Flow {
        let brief = Brief {
            label: "research".to_owned(),
            title: "Research the project".to_owned(),
            role: "project-researcher",
            inputs: self.background(),
            ..brief.clone()
        };
        let (notes, synthesis) = self.research(brief, &SIDES, "SUMMARY.md").await?;
        let files = SIDES.map(research_file);
        let mut changes = Vec::new();
        for (file, text) in files
            .into_iter()
            .zip(notes)
            .chain([(summary.to_owned(), synthesis)])
        {
            let old = self.project.text(&file)?;
            changes.extend(old.is_none().then(|| Change::new(file, old, text)));
        }
        Ok(self.file(&changes, "docs: research the project").await?)
    }

    /// A roadmap for `requirements`, whose phases are numbered from `first`.
    pub(super) async fn roadmap(
        &self,
        scope: &str,
        inputs: Vec<Input>,
        requirements: &str,
        first: u32,
    ) -> Flow<String> {
        let most = self
            .config
            .granularity()
            .map_err(gsd_planning::Error::from)?
            .phases();
        let (ids, words): (Vec<_>, Vec<_>) =
            contract::requirements_in(requirements).into_iter().unzip();
        let is_unattended = matches!(self.continuation.workflow, Some(Workflow::Run { .. }));
        let confirms = self.config.confirms && self.audience.is_at_terminal && !is_unattended;
        let brief = Brief {
            scope: scope.to_owned(),
            label: "roadmap".to_owned(),
            title: "Make the roadmap".to_owned(),
            role: "roadmapper",
            material: part("The v1 requirements", &words.join("\n")),
            inputs,
            assignment: ("roadmap", json!({ "first": first, "most": most })),
            confirmation: confirms.then(|| "is this the roadmap that you want?".to_owned()),
            ..Brief::default()
        };
        let contract = |text: &str| contract::roadmap(text, &ids, first, most);
        self.document(&brief, "ROADMAP.md", contract).await
    }
}

pub(super) fn requirements_brief(brief: &Brief) -> Brief {
    Brief {
        label: "requirements".to_owned(),
        title: "Define the requirements".to_owned(),
        role: "analyst",
        assignment: ("requirements", json!({})),
        ..brief.clone()
    }
}

fn research_file(side: &str) -> PathBuf {
    Path::new(PLANNING).join("research").join(file_of(side))
}
