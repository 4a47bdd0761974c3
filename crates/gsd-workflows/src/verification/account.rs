//! What a piece of work was for and what shows it, in Markdown for people who were not there.

use gsd_core::Evidence;
use gsd_planning::record::text::{cell, code, code_cell, inline};
use gsd_planning::{Demand, DemandKind, Phase, Project, Reading, names};

use super::record::Record;
use super::{Kind, Row, Verdict};
use crate::Result;

#[derive(Default)]
pub(crate) struct Account {
    pub demands: Vec<Demand>,
    pub rows: Vec<Row>,
    /// How it ended, and the digest of the files, if it was verified.
    pub verified: Option<(Verdict, String)>,
}

impl Account {
    pub fn of(project: &Project, reading: &Reading, phase: &Phase) -> Result<Self> {
        let record = Record::of(project, phase)?;
        Ok(Self {
            demands: project.demands(reading, phase)?,
            rows: record.iter().flat_map(Record::rows).collect(),
            verified: record.map(|it| (it.status, it.tree)),
        })
    }

    /// How its last verification ended, whatever has changed since.
    pub fn verdict(project: &Project, phase: &Phase) -> Result<Option<Verdict>> {
        Ok(Record::of(project, phase)?.map(|it| it.status))
    }

    /// A list of the demands of one kind.
    pub fn wordings(&self, kind: DemandKind) -> String {
        let demands = self.demands.iter().filter(|it| it.kind == kind);
        demands
            .map(|it| format!("- {}\n", inline(&it.wording)))
            .collect()
    }

    /// A table of each requirement and criterion with its best evidence, and of what was judged.
    pub fn evidence(&self) -> String {
        let best = |id: &str| {
            let own = self
                .rows
                .iter()
                .filter(|it| it.kind != Kind::Trace && it.ids.iter().any(|own| names(own, id)));
            own.min_by_key(|it| (it.evidence, it.kind != Kind::Test))
        };
        let line = |claim: &str, row: Option<&Row>| {
            let by = row
                .and_then(|it| it.command.clone().or(it.place()))
                .unwrap_or_default();
            let evidence = row.map_or(Evidence::Unverified, |it| it.evidence);
            format!("| {} | {evidence} | {} |\n", cell(claim), code_cell(&by))
        };
        let asked = self
            .demands
            .iter()
            .filter(|it| it.kind != DemandKind::Decision);
        let asked = Vec::from_iter(asked.filter_map(|it| Some((it.id.as_ref()?, &it.wording))));
        let mut lines =
            String::from_iter(asked.iter().map(|(id, wording)| line(wording, best(id))));
        let is_asked = |own: &String| asked.iter().any(|(id, _)| names(own, id));
        let is_untold = |it: &&Row| match it.kind {
            Kind::Truth | Kind::Person | Kind::Check => {
                (it.required || it.evidence.passes()) && !it.ids.iter().any(is_asked)
            }
            kind => kind == Kind::Gate,
        };
        lines.extend(
            self.rows
                .iter()
                .filter(is_untold)
                .map(|it| line(&it.claim, Some(it))),
        );
        match lines.is_empty() {
            true => lines,
            false => format!("| Claim | Evidence | Shown by |\n|---|---|---|\n{lines}"),
        }
    }

    /// A list of what has not been shown, among the required rows or among the others.
    pub fn unshown(&self, required: bool) -> String {
        let rows = self
            .rows
            .iter()
            .filter(|it| it.required == required && !it.evidence.passes());
        rows.map(|it| format!("- {} ({})\n", inline(&it.claim), inline(&it.detail)))
            .collect()
    }

    /// A list of the plans that were built, with their files.
    pub fn plans(phase: &Phase) -> String {
        let built = phase.plans.iter().filter(|it| it.complete);
        let item = |plan: &gsd_planning::Plan| {
            let files = Vec::from_iter(plan.files.iter().map(|it| code(it))).join(", ");
            format!(
                "- {} {}{}{files}\n",
                inline(&plan.id),
                inline(&plan.title),
                if files.is_empty() { "" } else { ": " }
            )
        };
        built.map(item).collect()
    }
}
