//! A phase with its plans, and how far it has got.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::layout::{Named, PhaseFiles, pair_summaries};
use crate::roadmap::Roadmap;
use crate::store::Store;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::keyword;
use crate::{Diagnostic, Plan, id, plan};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Phase {
    /// As its directory spells it: `03`, `02.1`.
    pub number: String,
    /// From the roadmap, or else from the directory.
    pub name: String,
    /// Relative to the project root. In the flat layout all phases share one.
    pub dir: PathBuf,
    pub status: PhaseStatus,
    /// From the roadmap.
    pub goal: Option<String>,
    pub plans: Vec<Plan>,
    /// Plan files left out of `plans`. Each has a [`Diagnostic`] that says why.
    pub unreadable: Vec<PathBuf>,
    pub context_file: Option<PathBuf>,
    pub research_file: Option<PathBuf>,
    pub spec_file: Option<PathBuf>,
    /// Every summary, whether or not it answers a plan.
    pub summary_files: Vec<PathBuf>,
    /// The names of the files in `dir` that are its own.
    pub file_names: Vec<String>,
    /// What follows the number in its directory's name.
    pub slug: String,
    /// The ids and summaries of finished work that has no plan file. Plans still depend on it.
    pub(crate) summaries_only: Vec<(String, PathBuf)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PhaseStatus {
    Empty,
    /// It has a CONTEXT file and no plans.
    Discussed,
    /// It has a RESEARCH file and no plans.
    Researched,
    Planned,
    /// Some of its plans are complete.
    Partial,
    /// All its plans are complete; or it has none, and the roadmap ticks it.
    Complete,
}

impl fmt::Display for PhaseStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Phase {
    /// Its files lie among those of other phases.
    pub fn is_flat(&self) -> bool {
        self.slug.is_empty() && !self.dir_name().contains(&self.number)
    }

    /// As the roadmap spells it: `3`, `2.1`.
    pub fn plain_number(&self) -> &str {
        id::plain_number(&self.number)
    }

    /// Whether none of its plans is open.
    pub fn is_built(&self) -> bool {
        self.plans.iter().all(|it| it.complete || it.superseded)
    }

    /// Where its own file with this ending, such as `UAT.md`, belongs.
    pub fn file(&self, ending: &str) -> PathBuf {
        self.dir.join(format!("{}-{ending}", self.number))
    }

    /// Its files of a kind such as `UAT`, however they are numbered.
    pub fn documents(&self, kind: &str) -> Vec<PathBuf> {
        let named = Named::all(&self.dir, &self.file_names, kind, &self.number);
        named.into_iter().map(|named| named.file).collect()
    }

    /// By its number, or its directory's name.
    pub fn is_called(&self, name: &str) -> bool {
        let key = id::key(name);
        id::key(&self.number) == key || id::key(self.dir_name()) == key
    }

    pub fn dir_name(&self) -> &str {
        self.dir
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or_default()
    }

    /// From now on its open plans stay as they are, however far ahead it is.
    pub fn keep_texts(&self) {
        for plan in self.plans.iter().filter(|plan| !plan.complete) {
            plan.text();
        }
    }

    /// Forgets the texts of its plans, which are read again if they are asked for.
    pub(crate) fn shelve(&mut self, store: &Store) {
        self.plans.iter_mut().for_each(|plan| plan.shelve(store));
    }

    /// Its dependencies are left unresolved.
    pub(crate) fn load(
        store: &Store,
        files: &PhaseFiles,
        roadmap: &Roadmap,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let (mut plans, mut unreadable) = (Vec::new(), Vec::new());
        let summaries = pair_summaries(files);
        let mut ids = HashMap::new();
        for (named, summary) in files.plans.iter().zip(summaries.iter().copied()) {
            let loaded = match ids.insert(id::key(&named.id), &named.file) {
                None => load_plan(store, named, summary, diagnostics),
                Some(other) => {
                    let message = format!("has the same id as {}; rename one", other.display());
                    Err(Diagnostic::error(&named.file, None, message))
                }
            };
            match loaded {
                Ok(plan) => plans.push(plan),
                Err(refusal) => {
                    diagnostics.push(refusal);
                    unreadable.push(named.file.clone());
                }
            }
        }

        let paired: HashSet<_> = summaries
            .iter()
            .flatten()
            .map(|summary| &summary.file)
            .collect();
        let summaries_only = files
            .summaries
            .iter()
            .filter(|summary| !paired.contains(&summary.file))
            .filter(|summary| Outcome::read(store, summary, diagnostics) == Outcome::Done)
            .map(|summary| (summary.id.clone(), summary.file.clone()))
            .collect();

        let entry = roadmap.get(&files.number).cloned().unwrap_or_default();
        let done = plans.iter().filter(|plan| plan.is_settled()).count();
        let status = match files.plans.len() {
            0 if entry.ticked => PhaseStatus::Complete,
            0 if files.research.is_some() => PhaseStatus::Researched,
            0 if files.context.is_some() => PhaseStatus::Discussed,
            0 => PhaseStatus::Empty,
            all if done == all => PhaseStatus::Complete,
            _ if plans.iter().any(|plan| plan.complete) => PhaseStatus::Partial,
            _ => PhaseStatus::Planned,
        };
        let name = entry.name.unwrap_or_else(|| match files.slug.as_str() {
            "" => format!("Phase {}", files.number),
            slug => slug.replace(['-', '_'], " "),
        });
        Self {
            number: files.number.clone(),
            name,
            dir: files.dir.clone(),
            status,
            goal: entry.goal,
            plans,
            unreadable,
            context_file: files.context.clone(),
            research_file: files.research.clone(),
            spec_file: files.spec.clone(),
            summary_files: files.summaries.iter().map(|it| it.file.clone()).collect(),
            file_names: files.names.clone(),
            slug: files.slug.clone(),
            summaries_only,
        }
    }
}

impl Plan {
    /// Whether what depends on it may start.
    pub(crate) fn is_settled(&self) -> bool {
        self.superseded || self.complete && !self.halted
    }
}

fn load_plan(
    store: &Store,
    named: &Named,
    summary: Option<&Named>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Plan, Diagnostic> {
    let mut plan = plan::parse(
        &named.id,
        &named.file,
        store.read(&named.file)?,
        diagnostics,
    )?;
    plan.summary_file =
        summary.map_or_else(|| named.summary_file(), |summary| summary.file.clone());
    if let Some(summary) = summary {
        let outcome = Outcome::read(store, summary, diagnostics);
        plan.complete = outcome != Outcome::NotDone;
        plan.halted = outcome == Outcome::Halted;
    }
    if plan.complete {
        plan.shelve(store);
    }
    Ok(plan)
}

/// What a summary says of its plan.
#[derive(PartialEq)]
pub(crate) enum Outcome {
    Done,
    Halted,
    NotDone,
}

impl Outcome {
    /// As in GSD, a summary means done by existing, unless it says otherwise.
    pub fn read(store: &Store, summary: &Named, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let text = store.read(&summary.file).unwrap_or_else(|refusal| {
            diagnostics.push(refusal.into_warning());
            String::new()
        });
        let status = Frontmatter::find(&text).and_then(|found| found.fields.scalar("status"));
        let status = keyword(status.unwrap_or_default());
        if status.starts_with("blocked") || status.starts_with("failed") {
            Self::NotDone
        } else if status.starts_with("halted") {
            Self::Halted
        } else {
            Self::Done
        }
    }
}
