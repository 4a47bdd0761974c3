//! `phase.add`, `insert`, `remove` and `complete`. As in GSD, none of them commits.

use gsd_planning::record::{self, patch_state, state_field, write_atomically};
use gsd_planning::{Note, Outline, Phase, Reading, compare_numbers, header, slug};
use jiff::ZonedDateTime;
use serde_json::json;

use super::phases::{name_in_directory, open_plans, plans, whole_slug};
use super::{Answer, Asked, Query, QueryFailure, merged};
use crate::Verdict;
use crate::roadmap::{Removal, new_phase};
use crate::session::Session;

impl Query<'_> {
    /// At the end, or as a decimal phase after another.
    pub fn phase_add(&self, after: Option<&str>, name: &str) -> Asked {
        if name.trim().is_empty() {
            return Err(QueryFailure::new("usage", "give the phase a name"));
        }
        self.require_roadmap()?;
        let project = &self.0.project;
        // Before the number is chosen, so that two at once get one each.
        let locked = record::lock(project.dir())?;
        let (outline, before) = new_phase(&project.read(), after, name, None)?;
        let directory = self.directory_for(&outline.number, name)?;
        locked.phase_added(&outline, before.as_deref())?;
        write_atomically(&project.root().join(&directory).join(".gitkeep"), b"")?;
        let number = match after {
            Some(after) => json!({"phase_number": outline.number, "after_phase": after}),
            None => json!({
                "phase_number": outline.number.parse::<u32>().ok(),
                "padded": outline.number,
                "naming_mode": "sequential",
            }),
        };
        let place = json!({"name": outline.name, "slug": slug(name, 60), "directory": directory});
        Ok(Answer::with_raw(merged([number, place]), outline.number))
    }

    pub async fn phase_remove(&self, number: &str, insists: bool) -> Asked {
        self.require_roadmap()?;
        let removal = Removal {
            moves_files: true,
            insists,
            commits: false,
        };
        let session = Session::plain(self.0).await?;
        let (_, moved_to) = session.remove_phase(number, &removal).await?;
        self.count_one_phase_less()?;
        Ok(json!({
            "removed": number,
            "directory_deleted": moved_to.as_ref().and_then(|dir| dir.file_name()?.to_str()),
            "moved_to": moved_to,
            "renamed_directories": [],
            "renamed_files": [],
            "roadmap_updated": true,
            "state_updated": self.has("STATE.md"),
        })
        .into())
    }

    pub fn phase_complete(&self, number: &str) -> Asked {
        let (reading, now) = (self.0.project.read(), ZonedDateTime::now());
        let phase = reading.phase(number)?;
        if let open @ [_, ..] = &open_plans(phase)[..] {
            return Err(QueryFailure::other(format!(
                "phase {number} has plans that are not done: {}; run `gsd execute-phase {}`",
                open.join(", "),
                phase.plain_number()
            )));
        }
        let mut warnings = self.left_open(&reading, phase)?;
        let next = after(&reading, phase);
        let met = reading
            .roadmap_entry(&phase.number)
            .map(|it| it.requirement_ids());
        let (dir, met) = (self.0.project.dir(), met.unwrap_or_default());
        let untraced = record::phase_completed(dir, phase, &met, next.as_ref(), &now)?;
        if !untraced.is_empty() {
            warnings.push(format!(
                "REQUIREMENTS.md: {} have no row under Traceability",
                untraced.join(", ")
            ));
        }
        let (next_number, next_name) = (next.as_ref())
            .map(|next| match reading.phase_of(next) {
                Some(phase) => (&*phase.number, phase.slug.clone()),
                None => (next.plain_number(), whole_slug(&next.name)),
            })
            .unzip();
        Ok(json!({
            "completed_phase": number,
            "phase_name": name_in_directory(phase),
            "plans_executed": format!("{}/{}", phase.summary_files.len(), plans(phase).len()),
            "next_phase": next_number,
            "next_phase_name": next_name,
            "is_last_phase": next.is_none(),
            "date": now.date().to_string(),
            "roadmap_updated": self.has("ROADMAP.md"),
            "state_updated": self.has("STATE.md"),
            "requirements_updated": self.has("REQUIREMENTS.md"),
            "auto_pruned": false,
            "has_warnings": !warnings.is_empty(),
            "warnings": warnings,
        })
        .into())
    }

    /// What its acceptance tests and its verification have yet to settle.
    fn left_open(&self, reading: &Reading, phase: &Phase) -> Asked<Vec<String>> {
        let mut warnings = Vec::new();
        for file in phase.documents("UAT") {
            let text = self.0.project.text(&file)?.unwrap_or_default();
            let (tests, file) = (Note::all_in(&text, &["result"]), file.display());
            for result in ["pending", "blocked"] {
                if tests.iter().any(|test| test.word("result") == result) {
                    warnings.push(format!("{file}: some tests are {result}"));
                }
            }
            if let Some(status @ ("partial" | "diagnosed")) = header(&text, "status").as_deref() {
                warnings.push(format!("{file}: its status is {status}"));
            }
        }
        let verdict = self
            .verdict(reading, phase)
            .filter(|it| *it != Verdict::Passed);
        warnings.extend(verdict.map(|verdict| format!("its verification says {verdict}")));
        Ok(warnings)
    }

    /// In `Total Phases: 5` and `Phase: 2 of 5 (Name)`.
    fn count_one_phase_less(&self) -> Asked<()> {
        let state = self.own_text("STATE.md")?;
        let less = |name, before: &str| {
            let value = state_field(&state, name)?;
            let (head, rest) = value.split_at(value.find(before)? + before.len());
            let tail = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            let count: u32 = rest[..rest.len() - tail.len()].parse().ok()?;
            Some((name, format!("{head}{}{tail}", count.checked_sub(1)?)))
        };
        let fields = [less("Total Phases", ""), less("Phase", " of ")];
        let fields = Vec::from_iter(
            fields
                .iter()
                .flatten()
                .map(|(name, value)| (*name, &**value)),
        );
        patch_state(self.0.project.dir(), &fields, &ZonedDateTime::now())?;
        Ok(())
    }

    fn require_roadmap(&self) -> Asked<()> {
        let missing =
            || QueryFailure::other("there is no ROADMAP.md; make one with `gsd new-project`");
        self.0
            .project
            .text(&self.own("ROADMAP.md"))?
            .map(drop)
            .ok_or_else(missing)
    }
}

/// The next in the roadmap, or, if that lists none at all, on disk.
fn after(reading: &Reading, phase: &Phase) -> Option<Outline> {
    let mut outlines = reading.outlines();
    if outlines.is_empty() {
        let phases = reading
            .phases
            .iter()
            .filter(|it| !it.number.starts_with("999"));
        outlines.extend(phases.map(|it| Outline::named(&it.number, &it.name, None, None)));
    }
    outlines
        .into_iter()
        .find(|it| compare_numbers(&it.number, &phase.number).is_gt())
}
