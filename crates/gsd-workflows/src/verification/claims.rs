//! The claims that a phase's plans make, and whether they cover what was asked for.

use gsd_core::Evidence;
use gsd_planning::verify;
use gsd_planning::{Demand, DemandKind, Plan, names};

use super::link::{file_named, is_referred_to};
use super::probe::Probe;
use super::promises::probes;
use super::{Kind, Row, Work};
use crate::Result;

impl Work<'_> {
    /// A demand that no must-have answers for is judged by its own wording, or is a gap.
    pub(super) fn traces(&self) -> Vec<Row> {
        self.demands
            .iter()
            .map(|demand| self.trace(demand))
            .collect()
    }

    fn trace(&self, demand: &Demand) -> Row {
        let row = |kind| Row {
            ids: self.ids_in(&demand.wording),
            ..Row::new(kind, &demand.wording)
        };
        let judged = row(Kind::Truth).for_verifier("");
        let Some(id) = &demand.id else {
            let promised = String::from_iter(self.plans().map(Plan::must_haves_as_written));
            return match demand.kind == DemandKind::Criterion
                && shares_no_word(&demand.wording, &promised)
            {
                true => row(Kind::Trace).fails("no must-have shares a word with this criterion"),
                false => judged,
            };
        };
        let answers = |plan: &&Plan| {
            let promised = plan.must_haves_as_written();
            names(promised, id)
                || names(&plan.requirements.join(" "), id)
                    && plan.must_haves() != Default::default()
        };
        let answering = Vec::from_iter(self.plans().filter(answers).map(|plan| &*plan.id));
        let is_named = |id: &String| self.plans().any(|plan| names(plan.text(), id));
        let of_its_kind = self.demands.iter().filter(|it| it.kind == demand.kind);
        // Plans that cite no ids at all may well do the work.
        let cites_ids = of_its_kind.filter_map(|it| it.id.as_ref()).any(is_named);
        if !answering.is_empty() {
            row(Kind::Trace).holds(format!(
                "the must-haves of {} answer for it",
                answering.join(", ")
            ))
        } else if is_named(id) || !cites_ids || demand.kind == DemandKind::Decision {
            judged
        } else {
            row(Kind::Trace).fails(format!("no plan names {id}"))
        }
    }

    /// The ids of the phase that `text` names, and the requirements that those serve.
    pub(super) fn ids_in(&self, text: &str) -> Vec<String> {
        let named = |text: &str| {
            let is_named = |it: &&Demand| it.id.as_ref().is_some_and(|id| names(text, id));
            Vec::from_iter(self.demands.iter().filter(is_named))
        };
        let criteria = named(text)
            .into_iter()
            .filter(|it| it.kind == DemandKind::Criterion);
        let served = Vec::from_iter(criteria.map(|it| &*it.wording)).join(" ");
        let all = named(&format!("{text} {served}")).into_iter();
        all.filter_map(|it| it.id.clone()).collect()
    }

    pub(super) async fn artifacts_and_links(&self) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for (row, probe) in self.plans().flat_map(|plan| probes(self.project, plan)) {
            let Some(probe) = probe else {
                rows.push(row);
                continue;
            };
            let row = row.looked_at(probe.clone(), &self.snapshot).await?;
            if let Probe::Artifact { path, exports, .. } = &probe
                && row.evidence.passes()
                && !exports.is_empty()
                && !is_entry_point(path)
                && !is_referred_to(&self.snapshot, path).await?
            {
                // A library's users are elsewhere, so this cannot fail a phase.
                let unused = Row::new(Kind::Link, format!("{path} is used")).at(path, None);
                rows.push(
                    unused
                        .unshown("no other code refers to it, tests aside")
                        .optional(),
                );
            }
            rows.push(row);
        }
        Ok(rows)
    }

    /// The must-haves of other phases that held before this one, in files that it changed.
    pub(super) async fn earlier_phases(&self) -> Result<Vec<Row>> {
        let Some(base) = &self.authorship.base else {
            return Ok(Vec::new());
        };
        let others = self.others.archived.iter().chain(&self.others.phases);
        let built = others
            .flat_map(|it| &it.plans)
            .filter(|it| it.complete && !it.superseded);
        // Of copies, so that the plans of all phases do not stay in memory.
        let probes = built.flat_map(|plan| probes(self.project, &plan.clone()));
        let probes = Vec::from_iter(probes);
        let mut rows = Vec::new();
        if probes.is_empty() {
            return Ok(rows);
        }
        let before = self.snapshot.at(base).await?;
        for (row, probe) in probes {
            let path = match &probe {
                Some(Probe::Artifact { path, .. }) => Some(path),
                Some(Probe::Link { from, .. }) => file_named(&before, from),
                _ => None,
            };
            let path = path
                .filter(|it| self.authorship.touched.contains_key(*it))
                .cloned();
            let (Some(path), Some(probe)) = (path, probe) else {
                continue;
            };
            let row = Row {
                kind: Kind::Earlier,
                ..row
            };
            if !row
                .clone()
                .looked_at(probe.clone(), &before)
                .await?
                .evidence
                .passes()
            {
                continue;
            }
            let row = row.looked_at(probe, &self.snapshot).await?;
            let is_declared = self.plans().any(|plan| plan.declared().contains(&path));
            let detail = row.detail.clone();
            rows.push(match row.evidence {
                Evidence::Failed if is_declared => row.for_verifier(format!(
                    "this held before the phase, and now {detail}. It passes only if the phase's plans called for that, and what it served still works"
                )),
                Evidence::Failed => row.fails(format!("this held before the phase, and now {detail}")),
                _ => row,
            });
        }
        Ok(rows)
    }

    /// What only a model, or only a person, can tell.
    pub(super) fn truths(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for plan in self.plans() {
            for truth in plan.must_haves().truths {
                let mut row = Row::new(Kind::Truth, &truth).of(plan).for_verifier("");
                if let ids @ [_, ..] = &self.ids_in(&truth)[..] {
                    row.ids = ids.to_vec();
                }
                rows.push(row);
            }
            let written = plan
                .tasks()
                .iter()
                .filter_map(|task| task.verify.as_deref());
            let asked = |what| {
                Row::new(Kind::Person, what)
                    .of(plan)
                    .unshown("its plan asks for a person to check this")
            };
            rows.extend(written.flat_map(verify::for_people).map(asked));
        }
        let task = self
            .phase
            .goal
            .as_ref()
            .filter(|_| self.phase.name.is_empty());
        rows.extend(
            task.map(|it| {
                Row::new(Kind::Truth, format!("This has been done: {it}")).for_verifier("")
            }),
        );
        rows
    }
}

impl Work<'_> {
    /// A plan with no summary counts as built only if something shows that it is.
    pub(super) fn unbuilt(&self, rows: &[Row]) -> Vec<Row> {
        let is_shown = |plan: &Plan| {
            let mut own = rows
                .iter()
                .filter(|row| row.plan.as_ref() == Some(&plan.id));
            own.any(|row| row.required && row.kind != Kind::Earlier)
        };
        let row = |plan: &Plan| {
            Row::new(Kind::Check, format!("{} is built", plan.id))
                .of(plan)
                .fails("it has no summary")
        };
        self.plans()
            .filter(|it| !it.complete && !is_shown(it))
            .map(row)
            .collect()
    }
}

/// No check is no pass.
pub(super) fn lack_of_evidence(rows: &[Row]) -> Option<Row> {
    let decides = |row: &Row| match row.evidence.passes() {
        true => ![Kind::Trace, Kind::Stub, Kind::Earlier].contains(&row.kind),
        false => row.required,
    };
    let row = Row::new(Kind::Person, "The work does what its plans say");
    (!rows.iter().any(decides)).then(|| row.unshown("no must-have, check or gate shows anything"))
}

/// What a toolchain or a framework finds by its name or place.
fn is_entry_point(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let stem = name.split('.').next().unwrap_or(name);
    name.ends_with(".go")
        || [
            "lib", "main", "index", "__init__", "__main__", "page", "layout", "route",
        ]
        .contains(&stem)
}

/// Words are compared by their starts, and only in scripts that set words apart.
fn shares_no_word(criterion: &str, promised: &str) -> bool {
    let stems = |text: &str| {
        let words = text
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|it| it.len() >= 4);
        Vec::from_iter(words.map(|word| word[..4].to_ascii_lowercase()))
    };
    let (wanted, known) = (stems(criterion), stems(promised));
    wanted.len() > 1 && !known.is_empty() && wanted.iter().all(|stem| !known.contains(stem))
}
