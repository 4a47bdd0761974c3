//! `archive` and `complete-milestone`

use std::fs;
use std::path::Path;

use gsd_planning::record::text::inline;
use gsd_planning::{DemandKind, MergeStyle, Outline, Phase, Reading, slug};
use jiff::ZonedDateTime;

use super::chronicle::title_of;
use super::{Shelving, check_name};
use crate::session::{Flow, Session};
use crate::verification::Account;
use crate::{Error, Result};

/// `1.0` is `v1.0`.
pub(crate) fn version_named(name: &str) -> Result<String> {
    check_name("milestone", name)?;
    Ok(format!(
        "{}{name}",
        if name.starts_with(char::is_numeric) {
            "v"
        } else {
            ""
        }
    ))
}

impl Session<'_> {
    /// The named phases, or else all that are finished. They stay in the roadmap.
    pub(crate) async fn archive(&self, names: &[String]) -> Flow {
        let reading = self.project.read();
        let mut phases = names
            .iter()
            .map(|it| reading.phase(it))
            .collect::<std::result::Result<Vec<_>, _>>()?;
        phases.dedup();
        for phase in &phases {
            self.require_finished(&reading, phase)?;
        }
        if names.is_empty() {
            phases.extend(
                reading
                    .phases
                    .iter()
                    .filter(|it| self.require_finished(&reading, it).is_ok()),
            );
        }
        phases.retain(|it| !it.plans.is_empty());
        for phase in &phases {
            self.require_evidence(&reading, phase).await?;
        }
        let (Some(first), Some(last)) = (phases.first(), phases.last()) else {
            return Err(Error::unfit(
                "there is no finished phase to archive",
                "`gsd progress` shows what is left to do.",
            )
            .into());
        };
        let title = if first == last {
            title_of(first)
        } else {
            format!("Phases {} to {}", first.number, last.number)
        };
        let today = ZonedDateTime::now().date();
        let folder = self.vacant(
            &self.path("archive"),
            &format!("{today}-{}", slug(&title, 50)),
            "",
        );
        let mut shelving = self
            .shelving(
                &reading,
                &phases,
                &folder,
                &format!("{} ({today})", inline(&title)),
            )
            .await?;
        // The archive is read without the project's roadmap and requirements, which will move on.
        let outlines = phases
            .iter()
            .filter_map(|it| reading.outline(&it.number).ok());
        let mut asked = String::new();
        for phase in &phases {
            asked += &Account::of(self.project, &reading, phase)?.wordings(DemandKind::Requirement);
        }
        shelving.new_files.extend([
            (
                folder.join("ROADMAP.md"),
                format!(
                    "# Roadmap\n{}",
                    String::from_iter(outlines.map(|it| format!("\n{}\n", it.text)))
                ),
            ),
            (
                folder.join("REQUIREMENTS.md"),
                format!("# Requirements\n\n{asked}"),
            ),
        ]);
        shelving.message = format!("docs: archive {}", title.to_lowercase());
        self.shelve(shelving).await?;
        self.gathered().report = Some(format!("Archived in {}.", folder.display()));
        Ok(())
    }

    /// `through` is its last phase, where the roadmap goes on to another milestone.
    pub(crate) async fn complete_milestone(
        &self,
        version: Option<&str>,
        through: Option<&str>,
        style: Option<MergeStyle>,
    ) -> Flow {
        let version = version.map_or_else(|| self.context.milestone(), version_named)?;
        if self.context.shipped()?.contains(&version) {
            return Err(Error::unfit(
                format!("{version} is complete already"),
                "Give another version, or leave it out.",
            )
            .into());
        }
        let outlines = self.outlines_through(&self.project.read(), through)?;
        let mut branches = Vec::new();
        for outline in &outlines {
            let dir = self.find_phase(outline).await?;
            branches.extend(
                self.branch_for(&outline.number, &dir)
                    .await?
                    .map(|it| it.name),
            );
        }
        branches.dedup();
        let reading = self.project.read();
        for phase in self.finished_phases(&reading, &outlines)? {
            self.require_evidence(&reading, phase).await?;
        }
        for name in branches {
            if let Some(branch) = self.branch(&name).await? {
                self.merge_back(&branch, style).await?;
            }
        }

        let reading = self.project.read();
        let phases = self.finished_phases(&reading, &outlines)?;
        let shelved = |ending: &str| self.path("milestones").join(format!("{version}-{ending}"));
        let name = self
            .context
            .milestone_name(&version)?
            .map(|it| format!(" {}", inline(&it)))
            .unwrap_or_default();
        let mut shelving = self
            .shelving(
                &reading,
                &phases,
                &shelved("phases"),
                &format!("Milestone: {version}{name}"),
            )
            .await?;
        let is_last = reading.outlines().len() <= outlines.len();
        for (file, moves) in [
            ("ROADMAP.md", false),
            ("REQUIREMENTS.md", is_last),
            (&format!("{version}-MILESTONE-AUDIT.md"), true),
        ] {
            let to = shelved(file.trim_start_matches(&format!("{version}-")));
            match self.project.text(&self.path(file))? {
                Some(_) if moves => shelving.moves.push((self.path(file), to)),
                Some(text) => shelving.new_files.push((to, text)),
                None => {}
            }
        }
        let item = |it: &Outline| {
            format!(
                "- Phase {}: {}{}\n",
                it.plain_number(),
                inline(&it.name),
                it.goal
                    .as_ref()
                    .map(|it| format!(". {}", inline(it)))
                    .unwrap_or_default()
            )
        };
        let entry = format!(
            "## {version}{name} (Shipped: {})\n\n{}",
            ZonedDateTime::now().date(),
            String::from_iter(outlines.iter().map(item))
        );
        shelving
            .sections
            .push((self.path("MILESTONES.md"), "# Milestones".to_owned(), entry));
        shelving.phases = outlines.iter().map(|it| it.number.clone()).collect();
        shelving.message = format!("chore: complete {version} milestone");
        shelving.version = Some(version.clone());
        self.shelve(shelving).await?;
        let gathered = &mut self.gathered();
        gathered.report = Some(format!(
            "{version} is complete. `gsd milestone-summary` tells of it."
        ));
        gathered.next = is_last.then(|| self.command(&["new-milestone", "IDEA"]));
        Ok(())
    }

    /// With no roadmap, the phases' folders stand for it.
    fn outlines_through(&self, reading: &Reading, last: Option<&str>) -> Result<Vec<Outline>> {
        let mut outlines = reading.outlines();
        if self.project.document("ROADMAP.md").is_none() {
            outlines.extend(
                reading
                    .phases
                    .iter()
                    .map(|it| Outline::named(&it.number, &it.name, None, None)),
            );
        }
        if let Some(last) = last.map(|it| reading.outline(it)).transpose()? {
            outlines.truncate(
                outlines
                    .iter()
                    .position(|it| *it == last)
                    .map_or(0, |at| at + 1),
            );
        }
        match outlines.is_empty() {
            true => Err(Error::unfit(
                "the roadmap has no phase, so there is no milestone to complete",
                "Start one with `gsd new-milestone IDEA`.",
            )),
            false => Ok(outlines),
        }
    }

    fn finished_phases<'a>(
        &self,
        reading: &'a Reading,
        outlines: &[Outline],
    ) -> Result<Vec<&'a Phase>> {
        if let Some(open) = reading
            .left_to_build()
            .iter()
            .find(|left| outlines.iter().any(|it| it.number == left.number))
        {
            let fix = "Finish it with `gsd run`, or end the milestone at an earlier phase with --through.";
            return Err(Error::unfit(
                format!("phase {} ({}) is not built", open.plain_number(), open.name),
                fix,
            ));
        }
        let phases = Vec::from_iter(outlines.iter().filter_map(|it| reading.phase_of(it)));
        phases
            .iter()
            .try_for_each(|it| self.require_finished(reading, it))?;
        Ok(phases)
    }

    /// What every archiving does: the phases go to `folder`, and leave docs and a retrospective.
    async fn shelving(
        &self,
        reading: &Reading,
        phases: &[&Phase],
        folder: &Path,
        heading: &str,
    ) -> Result<Shelving> {
        let retrospective = self.context.retrospective(reading, heading, phases).await?;
        let mut shelving = Shelving {
            command: self.continuation.command(),
            dir: self.project.relative_dir(),
            sections: vec![(
                self.path("RETROSPECTIVE.md"),
                "# Retrospective".to_owned(),
                retrospective,
            )],
            phases: phases.iter().map(|it| it.number.clone()).collect(),
            ..Shelving::default()
        };
        for phase in phases {
            let name = format!("{}-{}", phase.number, slug(&phase.name, 60));
            let name = name.trim_end_matches('-');
            shelving.new_files.push((
                self.vacant(&self.path("docs"), name, ".md"),
                self.context.documentation(reading, phase)?,
            ));
            if !phase.is_flat() {
                shelving
                    .moves
                    .push((phase.dir.clone(), folder.join(phase.dir_name())));
                continue;
            }
            let entries = fs::read_dir(self.project.root().join(&phase.dir))
                .into_iter()
                .flatten()
                .flatten();
            let own = entries.map(|it| it.file_name()).filter(|it| {
                it.to_string_lossy()
                    .starts_with(&format!("{}-", phase.number))
            });
            shelving
                .moves
                .extend(own.map(|file| (phase.dir.join(&file), folder.join(name).join(file))));
        }
        Ok(shelving)
    }
}
