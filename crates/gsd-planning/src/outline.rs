//! The phases that the roadmap has yet to ship, whether or not they have a directory.

use std::path::{Path, PathBuf};

use crate::roadmap::{Entry, Roadmap};
use crate::{Error, Phase, Project, Reading, id};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outline {
    /// As a directory spells it: `03`, `02.1`.
    pub number: String,
    pub name: String,
    pub goal: Option<String>,
    pub requirements: Vec<String>,
    /// The numbers of earlier phases. Where the roadmap does not say, the one before.
    pub depends_on: Vec<String>,
    pub is_ticked: bool,
    /// Its section, without the list of plans, which changes as it is worked on.
    pub text: String,
}

impl Outline {
    /// In order, without the backlog.
    pub fn all_in(roadmap: &str) -> Vec<Self> {
        Self::all(&Roadmap::parse(roadmap))
    }

    fn all(roadmap: &Roadmap) -> Vec<Self> {
        let mut entries: Vec<&Entry> = roadmap.current().collect();
        entries.retain(|entry| !entry.number.starts_with("999"));
        entries.sort_by_key(|entry| id::natural_order(&entry.number));
        let mut outlines: Vec<Self> = Vec::new();
        for entry in entries {
            let mut earlier = outlines.iter().map(|outline| outline.number.clone());
            let depends_on = match &entry.depends_on {
                // What was inserted after a phase belongs with it.
                Some(words) => earlier
                    .filter(|it| {
                        names(words, it)
                            || it
                                .split_once('.')
                                .is_some_and(|(whole, _)| names(words, whole))
                    })
                    .collect(),
                None => Vec::from_iter(earlier.next_back()),
            };
            outlines.push(Self {
                number: padded(&entry.number),
                name: (entry.name.clone()).unwrap_or_else(|| format!("Phase {}", entry.number)),
                goal: entry.goal.clone(),
                requirements: entry.requirement_ids(),
                depends_on,
                is_ticked: entry.ticked,
                text: entry.text.trim().to_owned(),
            });
        }
        outlines
    }

    /// As the roadmap spells it: `3`, `2.1`.
    pub fn plain_number(&self) -> &str {
        id::plain_number(&self.number)
    }

    pub fn is_called(&self, name: &str) -> bool {
        id::key(name) == id::key(&self.number)
    }
}

/// Whether "Phase 1, Phase 2", "Phases 1-3" or "All earlier phases" takes in phase `number`.
fn names(words: &str, number: &str) -> bool {
    let words = words.split('(').next().unwrap_or(words).to_lowercase();
    let order = id::natural_order(number);
    let is_part = |c: char| c.is_ascii_alphanumeric() || ".-–".contains(c);
    words.split(|c| !is_part(c)).any(|word| {
        let word = word.trim_matches(['.', '-']);
        match word.split_once(['-', '–']) {
            _ if word == "all" || id::key(word) == id::key(number) => true,
            Some((first, last)) if id::is_phase_number(first) && id::is_phase_number(last) => {
                (id::natural_order(first)..=id::natural_order(last)).contains(&order)
            }
            _ => false,
        }
    })
}

pub fn padded(number: &str) -> String {
    let digits = number.bytes().take_while(u8::is_ascii_digit).count();
    format!("{}{number}", if digits == 1 { "0" } else { "" })
}

/// As GSD makes them. Empty if `name` has no ASCII letter or digit.
pub fn slug(name: &str, longest: usize) -> String {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let mut slug = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    slug.truncate(longest);
    slug.trim_end_matches('-').to_owned()
}

impl Reading {
    pub fn outlines(&self) -> Vec<Outline> {
        Outline::all(self.roadmap())
    }

    /// By its number, or its directory's name.
    pub fn outline(&self, name: &str) -> Result<Outline, Error> {
        let number = self.phase(name).map_or(name, |phase| &phase.number);
        let all = self.outlines();
        let found = all.iter().find(|outline| outline.is_called(number));
        found.cloned().ok_or_else(|| {
            let numbers = Vec::from_iter(all.iter().map(Outline::plain_number));
            Error::NoPhase {
                name: name.to_owned(),
                advice: match &numbers[..] {
                    [] => "there is no roadmap; make one with `gsd new-project`".to_owned(),
                    _ => format!("the roadmap has {}", numbers.join(", ")),
                },
            }
        })
    }

    /// `None` until it has a directory.
    pub fn phase_of(&self, outline: &Outline) -> Option<&Phase> {
        let mut phases = self.phases.iter();
        phases.rfind(|phase| outline.is_called(&phase.number))
    }

    /// The phases that are yet to be built, in order, with any that has open plans and no place in
    /// the roadmap.
    pub fn left_to_build(&self) -> Vec<Outline> {
        self.left_to_build_or(|_| false)
    }

    /// With those that are built, and of which `is_unfinished` says that there is more to do.
    pub fn left_to_build_or(&self, is_unfinished: impl Fn(&Phase) -> bool) -> Vec<Outline> {
        let all = self.outlines();
        let has_begun = |outline: &Outline| {
            let phase = self.phase_of(outline);
            outline.is_ticked || phase.is_some_and(|it| it.plans.iter().any(|plan| plan.complete))
        };
        let is_open = |phase: &Phase| !phase.is_built() || is_unfinished(phase);
        let (mut left, mut begun) = (Vec::new(), Vec::<&Outline>::new());
        for outline in all.iter().rev() {
            let is_left = match self.phase_of(outline) {
                Some(phase) if !phase.plans.is_empty() => is_open(phase),
                // It was built without plans, if work that needs it has been done.
                None if !outline.is_ticked && !outline.number.contains('.') => !begun
                    .iter()
                    .any(|it| it.depends_on.contains(&outline.number)),
                _ => !outline.is_ticked,
            };
            begun.extend((!is_left || has_begun(outline)).then_some(outline));
            left.extend(is_left.then(|| outline.clone()));
        }
        left.reverse();
        let is_unlisted = |phase: &&Phase| {
            !phase.number.starts_with("999") && all.iter().all(|it| !it.is_called(&phase.number))
        };
        for phase in self
            .phases
            .iter()
            .filter(is_unlisted)
            .filter(|it| is_open(it))
        {
            let place = left.partition_point(|it| {
                id::natural_order(&it.number) < id::natural_order(&phase.number)
            });
            let outline = Outline {
                depends_on: Vec::from_iter(left[..place].iter().map(|it| it.number.clone())),
                ..Outline::named(&phase.number, &phase.name, None, None)
            };
            left.insert(place, outline);
        }
        left
    }

    /// Those of them that have no directory.
    pub fn unplanned(&self) -> Vec<Outline> {
        let mut outlines = self.left_to_build();
        outlines.retain(|outline| self.phase_of(outline).is_none());
        outlines
    }

    /// The number after that of every phase that there has been.
    pub fn next_phase_number(&self) -> u32 {
        let phases = self.phases.iter().chain(&self.archived);
        let numbers = (phases.map(|phase| &phase.number))
            .chain(self.roadmap().entries().map(|entry| &entry.number));
        let whole = |number: &String| {
            number
                .split(|c: char| !c.is_ascii_digit())
                .next()?
                .parse()
                .ok()
        };
        let last = numbers.filter_map(whole).filter(|it| *it != 999).max();
        last.map_or(1, |last: u32| last.saturating_add(1))
    }
}

impl Project {
    /// The phase's directory, or where it belongs. Relative to the root.
    pub fn dir_of(&self, reading: &Reading, outline: &Outline) -> PathBuf {
        let name = match slug(&outline.name, 60) {
            slug if slug.is_empty() => format!("{}-phase", outline.number),
            slug => format!("{}-{slug}", outline.number),
        };
        let new = || self.relative_dir().join(Path::new("phases").join(name));
        reading
            .phase_of(outline)
            .map_or_else(new, |phase| phase.dir.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phase_depends_on_what_it_names_or_else_on_the_one_before() {
        for (line, expected) in [
            ("**Depends on**: Nothing (unlike Phase 2)", ""),
            ("**Depends on:** Phase 1, Phase 2.1.", "01 02.1"),
            ("**Depends on**: Phases 1-2", "01 02 02.1"),
            ("**Depends on**: All previous phases", "01 02 02.1"),
            ("**Depends on**: Phase 3 and Phase 12", ""),
            ("", "02.1"),
        ] {
            let roadmap = format!(
                "### Phase 3: C\n{line}\n**Plans**: TBD\n- [ ] 03-01\n### Phase 1: A\n\
                 ### Phase 2: B\n### Phase 2.1: D (INSERTED)\n### Phase 999.1: Later\n\
                 <details>\n\n### Phase 0: Shipped\n</details>"
            );
            let last = Outline::all_in(&roadmap).pop().unwrap();
            assert_eq!(last.depends_on.join(" "), expected, "{line}");
            assert_eq!(last.text, format!("### Phase 3: C\n{line}").trim());
        }
    }
}
