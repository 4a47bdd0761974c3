//! What a document that an agent wrote must hold before it is filed. Each function gives the faults,
//! in words for that agent.

use std::path::Path;

use crate::plan::{self, Plan};
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::{keyword, markdown};
use crate::{Outline, TaskKind, trace};

/// Any document: it has a title, and something under it.
pub fn prose(text: &str) -> Vec<String> {
    let sections = markdown::sections(text);
    let says_something = |line: &markdown::Line| {
        markdown::heading(line.text).is_none() && !line.text.trim().is_empty()
    };
    match !sections.is_empty() && markdown::lines(text).any(|line| says_something(&line)) {
        true => Vec::new(),
        false => vec!["needs a `#` title, and text under it".to_owned()],
    }
}

fn sections(text: &str, titles: &[&str]) -> Vec<String> {
    let found = markdown::sections(text);
    let is_filled = |title: &str| {
        let mut named = found.iter().filter(|it| it.is_titled(&[&keyword(title)]));
        named.any(|section| !text[section.body()].trim().is_empty())
    };
    let missing = titles.iter().filter(|title| !is_filled(title));
    let fault = |title| format!("has no section `## {title}` with text under it");
    missing.map(fault).collect()
}

pub fn project(text: &str) -> Vec<String> {
    sections(text, &["What This Is", "Core Value", "Requirements"])
}

/// The requirements that are to be built, each with its id and its words.
pub fn requirements_in(text: &str) -> Vec<(String, &str)> {
    let lines = markdown::prose(text).into_iter();
    let boxed = lines.filter_map(|line| {
        let item = line
            .text
            .trim_start()
            .strip_prefix(['-', '*'])?
            .trim_start();
        let (_, words) = item.strip_prefix('[')?.split_once(']')?;
        Some((trace::leading(line.text)?.to_string(), words.trim()))
    });
    boxed.collect()
}

/// `earlier` is the text of the project's earlier requirements.
pub fn requirements(text: &str, earlier: &str) -> Vec<String> {
    let found = requirements_in(text);
    let mut faults = Vec::new();
    if found.is_empty() {
        faults.push("has no line of the form `- [ ] **AREA-01**: text`".to_owned());
    }
    let mut taken =
        trace::ids(&Vec::from_iter(requirements_in(earlier).into_iter().map(|it| it.0)).join(" "));
    for id in found.iter().flat_map(|(id, _)| trace::ids(id)) {
        if taken.contains(&id) {
            faults.push(format!("uses the id {id}, which is taken"));
        } else if ["AC-", "D-"]
            .iter()
            .any(|kept| id.to_string().starts_with(kept))
        {
            faults.push(format!(
                "uses the id {id}, whose letters are kept for other things"
            ));
        }
        taken.push(id);
    }
    faults
}

/// It is to give each of `requirements` a phase, with at most `most` phases numbered from `first`.
pub fn roadmap(text: &str, requirements: &[String], first: u32, most: usize) -> Vec<String> {
    let phases = Outline::all_in(text);
    let mut faults = Vec::new();
    if phases.is_empty() {
        return vec![format!("has no section `### Phase {first}: Name`")];
    } else if phases.len() > most {
        faults.push(format!("has {} phases, of at most {most}", phases.len()));
    }
    for (number, phase) in (first..).zip(&phases) {
        let mut fault = |what: &str| faults.push(format!("phase {} {what}", phase.plain_number()));
        if !phase.is_called(&number.to_string()) {
            fault(&format!("should be phase {number}"));
        }
        if phase.is_ticked {
            fault("is ticked, and has not been built");
        }
        if phase.goal.is_none() {
            fault("has no `**Goal**:`");
        }
        if phase.requirements.is_empty() {
            fault("lists no ids after `**Requirements**:`");
        }
        for label in ["Depends on", "Success Criteria"] {
            if !phase.text.contains(&format!("**{label}")) {
                fault(&format!("has no `**{label}**`"));
            }
        }
        for id in (phase.requirements.iter()).filter(|id| !requirements.contains(id)) {
            fault(&format!("lists {id}, which is no requirement to be built"));
        }
    }
    for id in requirements {
        match phases
            .iter()
            .filter(|it| it.requirements.contains(id))
            .count()
        {
            1 => {}
            0 => faults.push(format!("gives {id} no phase")),
            _ => faults.push(format!("gives {id} to more than one phase")),
        }
    }
    faults
}

pub fn context(text: &str) -> Vec<String> {
    let mut faults = Vec::new();
    if !text.contains("<decisions>") || !text.contains("</decisions>") {
        faults.push("has no <decisions> and </decisions> around its decisions".to_owned());
    }
    if trace::decisions(text).is_empty() {
        faults.push("has no decision of the form `- **D-01:** text`".to_owned());
    }
    faults
}

/// Its criteria are to serve all of `requirements`.
pub fn spec(text: &str, requirements: &[String]) -> Vec<String> {
    let titles = [
        "Problem Statement",
        "Acceptance Criteria",
        "Constraints",
        "Non-Goals",
    ];
    let mut faults = sections(text, &titles);
    if trace::criteria(text).is_empty() {
        faults.push("has no criterion of the form `- [ ] **AC-01**: text`".to_owned());
    }
    let named = trace::ids(text);
    let wanted = trace::ids(&requirements.join(" "));
    let unserved = wanted.iter().filter(|id| !named.contains(id));
    faults.extend(unserved.map(|id| format!("has no criterion that names {id}")));
    faults
}

/// Its form alone, which is what GSD's own validator asks. `gsd lint` judges what it says.
pub fn plan(name: &str, text: &str, rejects_manual: bool) -> Vec<String> {
    const KEYS: [&str; 8] = [
        "phase",
        "plan",
        "type",
        "wave",
        "depends_on",
        "files_modified",
        "autonomous",
        "must_haves",
    ];
    let plan: Plan = match plan::parse(name, Path::new(name), text.to_owned(), &mut Vec::new()) {
        Ok(plan) => plan,
        Err(refusal) => return vec![refusal.message],
    };
    let fields = Frontmatter::find(text)
        .map(|it| it.fields)
        .unwrap_or_default();
    let missing = KEYS
        .iter()
        .filter(|key| fields.get(&[&keyword(key)]).is_none());
    let mut faults =
        Vec::from_iter(missing.map(|key| format!("has no `{key}` in its frontmatter")));
    if !text.contains("</task>") {
        faults.push("has no <task>".to_owned());
    }
    if plan.superseded {
        faults.push("says that it is superseded".to_owned());
    }
    let tested = trace::ids(plan.named_tests());
    for id in trace::ids(&plan.requirements.join(" ")) {
        if !tested.contains(&id) {
            faults.push(format!("names no test for {id} under `tests`"));
        }
    }
    let manual = plan
        .tasks()
        .iter()
        .filter(|it| matches!(it.kind, TaskKind::Ask(_)));
    for task in manual.filter(|_| rejects_manual) {
        faults.push(format!(
            "needs a person for `{}`, and none will be there",
            task.name
        ));
    }
    faults
}

/// What stands under the heading called `title`. Empty if there is none.
pub fn section<'a>(text: &'a str, title: &str) -> &'a str {
    let mut sections = markdown::sections(text).into_iter();
    let found = sections.find(|it| keyword(it.title) == keyword(title));
    text[found.map(|it| it.body()).unwrap_or_default()].trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_roadmap_gives_every_requirement_one_phase() {
        let phase = |number, ids| {
            format!(
                "### Phase {number}: P\n**Goal**: G\n**Depends on**: Nothing\n\
                 **Requirements**: {ids}\n**Success Criteria**:\n  1. It works\n"
            )
        };
        let wanted = ["A-01", "A-02"].map(String::from);
        for (text, expected) in [
            (phase(1, "A-01") + &phase(2, "A-02"), &[][..]),
            (phase(1, "A-01"), &["gives A-02 no phase"]),
            (
                phase(1, "A-01..02") + &phase(3, "A-02, B-01"),
                &[
                    "phase 3 should be phase 2",
                    "phase 3 lists B-01, which is no requirement to be built",
                    "gives A-02 to more than one phase",
                ],
            ),
            (
                "# Roadmap".to_owned(),
                &["has no section `### Phase 1: Name`"],
            ),
        ] {
            assert_eq!(roadmap(&text, &wanted, 1, 2), expected);
        }
    }

    #[test]
    fn a_requirement_has_a_box_and_an_id_of_its_own() {
        let text =
            "- [ ] **A-01**: One\n- [ ] **A-02**: Two\n- **A-03**: Later\n- [ ] **A-2**: Again\n";
        assert_eq!(
            requirements(text, "- [x] **A-01**: Old\n- **A-02**: Later\n"),
            [
                "uses the id A-01, which is taken",
                "uses the id A-2, which is taken"
            ]
        );
        assert_eq!(requirements("- [ ] No id", "").len(), 1);
    }
}
