//! Everything in a project's `.planning/`, read at one moment, but for some plans' texts.

mod pair;

use std::iter;
use std::path::{Path, PathBuf};

use crate::layout::{Archive, Layout, PhaseFiles};
use crate::roadmap::{Entry, Roadmap};
use crate::store::Store;
use crate::{Diagnostic, Error, Phase, Severity, dependency, id};

/// A phase that comes after so many open plans is far from its turn, and keeps no texts in memory.
const FAR_AHEAD: usize = 100;

#[derive(Debug, Clone)]
pub struct Reading {
    /// The active phases, in order.
    pub phases: Vec<Phase>,
    /// Oldest milestone first.
    pub archived: Vec<Phase>,
    pub diagnostics: Vec<Diagnostic>,
    roadmap: Roadmap,
    other_workstreams: Vec<String>,
}

pub(crate) fn read(
    store: &Store,
    dir: &Path,
    scopes: &[PathBuf],
    other_workstreams: Vec<String>,
) -> Reading {
    let mut archive_faults = Vec::new();
    let mut layout = Layout {
        store,
        diagnostics: &mut archive_faults,
    };
    let archives = scopes.iter().rev().flat_map(|scope| layout.archives(scope));
    let places = Vec::from_iter(iter::once(None).chain(archives.map(Some)));
    let mut milestones = pair::map(&places, |it| Milestone::survey(store, dir, it.as_ref()));
    let mut loaded = load_phases(store, &milestones).into_iter();
    for milestone in &mut milestones {
        for (phase, faults) in loaded.by_ref().take(milestone.found.len()) {
            milestone.phases.push(phase);
            milestone.faults.extend(faults);
        }
    }

    let Milestone {
        roadmap,
        mut phases,
        faults: mut diagnostics,
        ..
    } = milestones.remove(0);
    let mut archived = Vec::new();
    for milestone in milestones {
        archived.extend(milestone.phases);
        archive_faults.extend(milestone.faults);
    }
    // Nobody mends an archive, so only what is missing from it is worth a word.
    archive_faults.retain(|fault| fault.severity == Severity::Error);
    diagnostics.extend(archive_faults);
    dependency::resolve(&mut phases, &mut archived, &roadmap, &mut diagnostics);
    diagnostics.dedup();
    Reading {
        phases,
        archived,
        diagnostics,
        roadmap,
        other_workstreams,
    }
}

/// The active phases, or those of one archive.
struct Milestone {
    roadmap: Roadmap,
    found: Vec<PhaseFiles>,
    phases: Vec<Phase>,
    faults: Vec<Diagnostic>,
}

impl Milestone {
    /// Finds its phases, and opens none of their files.
    fn survey(store: &Store, dir: &Path, archive: Option<&Archive>) -> Self {
        let mut faults = Vec::new();
        let file = archive.map_or_else(|| dir.join("ROADMAP.md"), |it| it.roadmap.clone());
        let roadmap = read_roadmap(store, &file, &mut faults);
        let mut layout = Layout {
            store,
            diagnostics: &mut faults,
        };
        let found = match archive {
            Some(archive) => layout.archived_phases(archive, &roadmap),
            None => layout.active_phases(dir, &roadmap),
        };
        Self {
            roadmap,
            found,
            phases: Vec::new(),
            faults,
        }
    }
}

fn load_phases(store: &Store, milestones: &[Milestone]) -> Vec<(Phase, Vec<Diagnostic>)> {
    let (mut all, mut open) = (Vec::new(), 0);
    for Milestone { roadmap, found, .. } in milestones {
        for files in found {
            all.push((files, roadmap, open >= FAR_AHEAD));
            open += files.plans.len().saturating_sub(files.summaries.len());
        }
    }
    pair::map(&all, |&(files, roadmap, is_far_ahead)| {
        let mut faults = Vec::new();
        let mut phase = Phase::load(store, files, roadmap, &mut faults);
        if is_far_ahead {
            phase.shelve(store);
        }
        (phase, faults)
    })
}

fn read_roadmap(store: &Store, file: &Path, diagnostics: &mut Vec<Diagnostic>) -> Roadmap {
    if !store.has(file) {
        return Roadmap::default();
    }
    store
        .read(file)
        .map(|text| Roadmap::parse(&text))
        .unwrap_or_else(|refusal| {
            diagnostics.push(refusal);
            Roadmap::default()
        })
}

impl Reading {
    /// The active phase with this number (`3`, `03`, `2.1`) or directory name.
    pub fn phase(&self, name: &str) -> Result<&Phase, Error> {
        let name = name.trim().trim_end_matches('/');
        if let Some(phase) = self
            .phases
            .iter()
            .find(|phase| phase.dir == Path::new(name))
        {
            return Ok(phase);
        }
        let is_named = |phase: &&Phase| phase.is_called(name);
        match self
            .phases
            .iter()
            .filter(is_named)
            .collect::<Vec<_>>()
            .as_slice()
        {
            [phase] => Ok(phase),
            [] => Err(Error::NoPhase {
                name: name.to_owned(),
                advice: self.advice(name, self.archived.iter().rfind(is_named)),
            }),
            several => Err(Error::AmbiguousPhase {
                name: name.to_owned(),
                directories: several
                    .iter()
                    .map(|phase| phase.dir_name().to_owned())
                    .collect(),
            }),
        }
    }

    /// The roadmap's phases in order, with the backlog and without those that are folded away.
    pub fn roadmap_entries(&self) -> Vec<&Entry> {
        let mut entries = Vec::from_iter(self.roadmap.current());
        entries.sort_by_key(|entry| id::natural_order(&entry.number));
        entries
    }

    /// One of [`Reading::roadmap_entries`].
    pub fn roadmap_entry(&self, number: &str) -> Option<&Entry> {
        self.roadmap.get(number).filter(|entry| !entry.is_folded)
    }

    /// The version and the text of each of the roadmap's headings that names a milestone.
    pub fn milestone_headings(&self) -> &[(String, String)] {
        &self.roadmap.milestones
    }

    pub(crate) fn roadmap(&self) -> &Roadmap {
        &self.roadmap
    }

    fn advice(&self, name: &str, archived: Option<&Phase>) -> String {
        let mut advice = Vec::new();
        match (self.roadmap.get(name), archived) {
            (Some(entry), _) if !entry.ticked => advice.push(format!(
                "it is only in the roadmap, so plan it first with `gsd plan-phase {name}`"
            )),
            (_, Some(phase)) => advice.push(format!("it is archived in {}", phase.dir.display())),
            (Some(_), None) => advice.push("it is only in the roadmap, ticked as done".to_owned()),
            (None, None) => {}
        }
        let mut numbers: Vec<&str> = self
            .phases
            .iter()
            .map(|phase| phase.number.as_str())
            .collect();
        numbers.dedup();
        advice.push(match numbers.as_slice() {
            [] => "there are no active phases, and `gsd progress` says what comes next".to_owned(),
            _ => format!("the phases are {}", numbers.join(", ")),
        });
        if !self.other_workstreams.is_empty() {
            advice.push(format!(
                "if it is in a workstream, choose from {}",
                self.other_workstreams.join(", ")
            ));
        }
        advice.join("; ")
    }
}
