//! What ROADMAP.md says about each phase.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::id;
use crate::syntax::markdown::{self, Line};
use crate::syntax::pattern::{Regex, pattern};
use crate::syntax::{keyword, list};
use crate::trace::{self, Id};

#[derive(Debug, Clone, Default)]
pub(crate) struct Roadmap {
    entries: HashMap<String, Entry>,
    /// The version and the text of each heading that names one, outside the folds.
    pub milestones: Vec<(String, String)>,
}

/// A phase, from its item in the checklist and from its section.
#[derive(Debug, Clone, Default)]
pub struct Entry {
    pub number: String,
    pub name: Option<String>,
    pub goal: Option<String>,
    pub ticked: bool,
    pub is_folded: bool,
    /// In the author's words.
    pub depends_on: Option<String>,
    /// Its section, up to its plans.
    pub(crate) text: String,
    /// Each with the number of its line.
    pub(crate) requirements: Vec<(Id, usize)>,
    pub mode: Option<String>,
    /// `None` if it is only in the checklist.
    pub section: Option<Section>,
}

/// A phase's section, as written.
#[derive(Debug, Clone, Default)]
pub struct Section {
    pub number: String,
    pub title: String,
    /// From its heading to the next that is no deeper, or that is another phase's.
    pub text: String,
}

impl Entry {
    pub fn requirement_ids(&self) -> Vec<String> {
        Vec::from_iter(self.requirements.iter().map(|(id, _)| id.to_string()))
    }

    pub fn success_criteria(&self) -> Vec<String> {
        let criteria = crate::demand::success_criteria(&self.text);
        criteria.into_iter().map(|it| it.wording).collect()
    }
}

impl Roadmap {
    pub fn parse(text: &str) -> Self {
        // Shipped milestones are folded away in <details>, and their numbers may be in use again.
        let (mut current, mut folded) = (Self::default(), Self::default());
        let mut fold_depth = 0_usize;
        let mut section: Option<(usize, &str)> = None;
        let (mut has_goal, mut has_plans) = (false, false);
        let lines = markdown::prose(text);
        for (index, line) in lines.iter().enumerate() {
            // One that is shown open holds the milestone that is being worked on.
            fold_depth += count_tags(line, "<details");
            fold_depth -= count_tags(line, "<details open");
            let roadmap = if fold_depth == 0 {
                &mut current
            } else {
                &mut folded
            };
            fold_depth = fold_depth.saturating_sub(count_tags(line, "</details"));

            if let Some((level, title)) = markdown::heading(line.text) {
                section = section.filter(|&(open, _)| level > open);
                if let Some((number, name)) = phase_title(title) {
                    let entry = roadmap.entry(number);
                    entry.name = plain_name(name).or(entry.name.take());
                    entry.text.clear();
                    entry.section = Some(Section {
                        number: number.to_owned(),
                        title: name.to_owned(),
                        text: section_text(text, level, &lines[index..]).to_owned(),
                    });
                    (section, has_goal, has_plans) = (Some((level, number)), false, false);
                } else if let Some(version) = version_in(title).filter(|_| level > 1) {
                    (roadmap.milestones).push((version.to_owned(), title.to_owned()));
                }
            } else if let Some((ticked, title)) = checkbox(line.text)
                && let Some((number, name)) = phase_title(title)
            {
                let entry = roadmap.entry(number);
                entry.ticked = ticked;
                entry.name = entry.name.take().or(plain_name(before_description(name)));
            } else if let Some((_, number)) = section
                && let Some((label, value)) = markdown::labelled(line.text)
            {
                let entry = roadmap.entry(number);
                let value = || wrapped(value, &lines[index + 1..]);
                match keyword(label).as_str() {
                    "goal" | "objective" | "objetivo" | "目标" | "目標" if !has_goal => {
                        (entry.goal, has_goal) = (value(), true);
                    }
                    "requirements" | "requisitos" | "需求" | "要件" => {
                        let below = lines[index + 1..].iter();
                        let items =
                            below.map_while(|it| Some((trace::leading(it.text)?, it.number)));
                        let ids = listed_ids(&value().unwrap_or_default());
                        entry.requirements = ids.map(|id| (id, line.number)).chain(items).collect();
                    }
                    "dependson" | "dependencies" => entry.depends_on = value(),
                    "mode" => entry.mode = value(),
                    "plans" => has_plans = true,
                    _ => {}
                }
            }
            has_plans |= line.text.starts_with("Plans:");
            if let Some((_, number)) = section.filter(|_| !has_plans) {
                roadmap.entry(number).text += &format!("{}\n", line.text);
            }
        }
        folded
            .entries
            .values_mut()
            .for_each(|entry| entry.is_folded = true);
        folded.entries.extend(current.entries);
        folded.milestones = current.milestones;
        folded
    }

    pub fn get(&self, number: &str) -> Option<&Entry> {
        self.entries.get(&id::key(number))
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    /// Those that are not folded away as shipped.
    pub fn current(&self) -> impl Iterator<Item = &Entry> {
        self.entries().filter(|entry| !entry.is_folded)
    }

    fn entry(&mut self, number: &str) -> &mut Entry {
        self.entries
            .entry(id::key(number))
            .or_insert_with(|| Entry {
                number: number.to_owned(),
                ..Entry::default()
            })
    }
}

/// `lines` begin with the heading.
fn section_text<'a>(text: &'a str, level: usize, lines: &[Line]) -> &'a str {
    let is_next = |(inner, title): (usize, &str)| inner <= level || phase_title(title).is_some();
    let mut folds = 0_usize;
    let ends = |line: &&Line| {
        folds += count_tags(line, "<details");
        let outer = folds.checked_sub(count_tags(line, "</details"));
        folds = outer.unwrap_or_default();
        outer.is_none() || markdown::heading(line.text).is_some_and(is_next)
    };
    let end = lines[1..].iter().find(ends);
    text[lines[0].start..end.map_or(text.len(), |line| line.start)].trim()
}

fn count_tags(line: &Line, start: &str) -> usize {
    let tags = line.text.match_indices('<').map(|(at, _)| &line.text[at..]);
    tags.filter(|tag| tag.starts_with(start)).count()
}

fn version_in(title: &str) -> Option<&str> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bv[0-9]+(?:\.[0-9]+)+"));
    Some(VERSION.find(title)?.as_str())
}

/// Splits `Phase 2.1: Name` into its number and the rest.
fn phase_title(title: &str) -> Option<(&str, &str)> {
    static TITLE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?xi)^[^\w]*
            (?:phase|fase|[éÉ]tape|[фФ]аза|ФАЗА|[эЭ]тап|ЭТАП|阶段|階段|フェーズ) \s*
            ( [a-z]?\d+[a-z]? (?:[.-]\d+[a-z]?)* ) [\s*]* [：:.–—-]* \s*",
        )
    });
    let found = TITLE.captures(title)?;
    Some((found.get(1)?.as_str(), &title[found.get(0)?.end()..]))
}

/// An id in a remark, as in `TBD (builds on AUTH-01)`, is none of the phase's own.
fn listed_ids(value: &str) -> impl Iterator<Item = Id> + use<> {
    let has_none = ["None", "TBD", "N/A"]
        .iter()
        .any(|it| value.starts_with(it));
    let outside_remarks = value.split(['(', ')']).step_by(2).filter(|_| !has_none);
    trace::ids(&Vec::from_iter(outside_remarks).join(",")).into_iter()
}

fn checkbox(line: &str) -> Option<(bool, &str)> {
    let (mark, title) = list::bullet_text(line)?
        .strip_prefix('[')?
        .split_once(']')?;
    (mark.chars().count() <= 1).then(|| (mark.eq_ignore_ascii_case("x"), title))
}

fn before_description(name: &str) -> &str {
    let end = ["**", " - ", " — ", " -- "]
        .iter()
        .filter_map(|mark| name.find(mark))
        .min();
    &name[..end.unwrap_or(name.len())]
}

fn plain_name(name: &str) -> Option<String> {
    static STATUS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\((?:inserted|complete|\d+/\d+|\d+ plans?)[^()]*\)|[✅✓🚧📋]")
    });
    let earliest = name.find(|c: char| c == '(' || !c.is_ascii());
    let status = earliest.and_then(|at| STATUS.find_at(name, at));
    let name = name[..status.map_or(name.len(), |it| it.start())].replace("**", "");
    Some(name.trim().to_owned()).filter(|name| !name.is_empty())
}

/// A field's value, with the lines that continue it.
fn wrapped(first: &str, below: &[Line]) -> Option<String> {
    let continued = below
        .iter()
        .map(|line| line.text.trim())
        .take_while(|line| {
            !line.is_empty()
                && !line.starts_with(['*', '#', '-', '<', '|'])
                && !line.starts_with("Plans:")
        });
    let value = std::iter::once(first)
        .chain(continued)
        .collect::<Vec<_>>()
        .join(" ");
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}
