//! `spec update`: a change to what a phase must do, and to only those plans that it touches.

use gsd_core::job::InputKind::{Context, Research};
use gsd_planning::{Plan, SpecChange, contract};
use jiff::ZonedDateTime;
use serde_json::json;

use super::{Drafting, Extent, name_of, standing};
use crate::Error;
use crate::session::{Brief, Change, Flow, Session, draft, part};

impl Session<'_> {
    /// The spec is written last, so a run that is killed does it all again, from the journal.
    pub(crate) async fn update_spec(&self, name: &str, wish: &str) -> Flow {
        let reading = self.project.read();
        let subject = self.subject(&reading, name)?;
        let phase = reading.phase_of(&subject.outline);
        let plans = phase
            .inspect(|it| it.keep_texts())
            .map_or(&[][..], |it| &it.plans);
        let old = self.project.text(&subject.spec_file)?.ok_or_else(|| {
            Error::unfit(
                format!("phase {name} has no spec"),
                format!("`gsd plan-phase {name}` writes one."),
            )
        })?;
        let brief = Brief {
            label: subject.label("update"),
            inputs: self.inputs(&subject, &[Context, Research]),
            ..self.phase_brief("spec-update", &subject)
        };
        let asked = Brief {
            title: format!("Update the spec of {}", brief.title),
            role: "analyst",
            material: brief.material.clone() + &part("The change that the user wants", wish),
            assignment: ("spec-update", json!({})),
            drafts: vec![draft("SPEC.md", &old)],
            ..brief.clone()
        };
        let contract = |text: &str| match text == old {
            true => vec!["has not been changed".to_owned()],
            false => contract::spec(text, &[]),
        };
        let new = self.document(&asked, "SPEC.md", contract).await?;
        let change = SpecChange::between(&old, &new);

        let is_touched = |plan: &&Plan| !plan.complete && !plan.superseded && change.touches(plan);
        let touched = Vec::from_iter(plans.iter().filter(is_touched).cloned());
        let log = subject.dir.join("SPEC.changelog.md");
        let old_log = self.project.text(&log)?;
        let last = |replanned: &[&str]| {
            let today = ZonedDateTime::now().date();
            let entries = change.logged(old_log.as_deref(), wish, replanned, today);
            vec![
                Change::new(log.clone(), old_log.clone(), entries),
                Change::new(subject.spec_file.clone(), Some(old.clone()), &new),
            ]
        };
        let message = format!("docs({}): update the spec", subject.outline.number);
        if plans.is_empty() || touched.is_empty() && !change.asks_for_work() {
            if plans.iter().any(|plan| !plan.complete) {
                self.context.warn(&format!(
                    "No plan traces to a criterion that changed, so none is written again. If they no longer fit, run `gsd plan-phase {name} --force`."
                ));
            }
            return Ok(self.file(&last(&[]), &message).await?);
        }

        let others = standing(plans.iter().filter(|plan| !touched.contains(plan)));
        let material = brief.material.clone() + &part("The spec, as it now is", &new) + &others;
        let files = touched.iter().map(|plan| (plan.file.clone(), None));
        let drafting = Drafting {
            brief: Brief {
                material,
                drafts: Vec::from_iter(
                    touched
                        .iter()
                        .map(|plan| draft(&name_of(plan), plan.text())),
                ),
                ..brief
            },
            project: self
                .project
                .with_drafts(files.chain([(subject.spec_file.clone(), Some(new.clone()))])),
            dir: subject.dir.clone(),
            number: subject.outline.number.clone(),
            findings: Some(format!(
                "The spec has changed, and the plans have not. What no draft can take needs a new plan.\n\n{change}"
            )),
            rejects_manual: false,
            extent: Extent::Any,
        };
        let drafts = self.settle(&drafting).await?;
        let replanned = Vec::from_iter(
            drafts
                .iter()
                .map(|plan| plan.path.trim_end_matches("-PLAN.md")),
        );
        self.file_plans(
            &subject,
            &drafting,
            &touched,
            &drafts,
            last(&replanned),
            &message,
        )
        .await
    }
}
