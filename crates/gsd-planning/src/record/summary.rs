//! A plan's SUMMARY.md, in GSD's format and with the evidence for each task.

use std::fmt::{self, Display, Formatter};
use std::path::Path;
use std::time::Duration;

use jiff::ZonedDateTime;

use super::text::{cell, code, code_cell, defused, inline, yaml};
use super::{Error, write_atomically};

#[derive(Debug, Clone, Default)]
pub struct Summary {
    pub phase_dir_name: String,
    pub plan_id: String,
    pub title: String,
    pub tasks: Vec<TaskRecord>,
    /// The commit and subject of each repair made at landing.
    pub fixes: Vec<(String, String)>,
    pub gates: Vec<GateRecord>,
    pub created: Vec<String>,
    pub modified: Vec<String>,
    pub deleted: Vec<String>,
    /// Files that changed although the plan did not declare them.
    pub undeclared: Vec<String>,
    /// The name and description of each deviation.
    pub deviations: Vec<(String, String)>,
    pub decisions: Vec<String>,
    pub notes: Vec<String>,
    /// The agent's own account. It is quoted, and never taken as status.
    pub narrative: Option<String>,
    pub requirements: Vec<String>,
    pub duration: Duration,
    pub at: ZonedDateTime,
    /// Only of a task outside any phase.
    pub standalone: Option<Standalone>,
}

/// What a task's folder does not tell of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Standalone {
    /// What its commits give as their job. Unlike their ids, it outlasts a rebase.
    pub job: String,
    /// It was not held to a few files, so it must pass verification.
    pub needs_verification: bool,
}

impl Standalone {
    pub fn in_summary(text: &str) -> Option<Self> {
        Some(Self {
            job: crate::header(text, "job")?,
            needs_verification: crate::header(text, "needs-verification")? == "true",
        })
    }
}

#[derive(Debug, Clone, Default)]
pub struct TaskRecord {
    pub name: String,
    pub commit: Option<String>,
    /// `proven`, `checked`, `approved` or `judged`. Any other word is no pass.
    pub evidence: String,
    pub checks: Vec<String>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct GateRecord {
    pub name: String,
    pub command: String,
    pub result: String,
}

/// GSD takes a plan for done once this file exists, so write it only for work that has landed.
pub fn write_summary(file: &Path, summary: &Summary) -> Result<(), Error> {
    write_atomically(file, Page(summary).to_string().as_bytes())
}

/// The evidence for each task, if we wrote the summary that holds `text`.
pub fn evidence_in(text: &str) -> Option<Vec<&str>> {
    let (_, table) = text.split_once("\n## Evidence\n\n")?;
    crate::header(text, "unverified-tasks")?;
    let rows = table
        .lines()
        .take_while(|line| line.starts_with('|'))
        .skip(2);
    Some(rows.filter_map(|row| row.split(" | ").nth(1)).collect())
}

struct Page<'a>(&'a Summary);

impl Display for Page<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let summary = self.0;
        self.frontmatter(out)?;
        writeln!(out, "\n# Plan {} Summary\n", inline(&summary.plan_id))?;
        let title = inline(&summary.title.replace("**", ""));
        writeln!(
            out,
            "**{}**\n",
            if title.is_empty() {
                "Untitled plan"
            } else {
                &title
            }
        )?;
        writeln!(out, "{}", self.verdict())?;

        let changed = summary.created.len() + summary.modified.len() + summary.deleted.len();
        let performance = [
            format!("**Duration:** {}", duration(summary.duration)),
            format!("**Completed:** {:.0}", summary.at.timestamp()),
            format!("**Tasks:** {}", summary.tasks.len()),
            format!("**Files modified:** {changed}"),
        ];
        list(out, "Performance", performance)?;
        list(
            out,
            "Accomplishments",
            summary.tasks.iter().map(|task| inline(&task.name)),
        )?;
        self.evidence(out)?;
        self.commits(out)?;
        self.files(out)?;
        list(
            out,
            "Decisions Made",
            summary.decisions.iter().map(|decision| inline(decision)),
        )?;
        let named = summary
            .deviations
            .iter()
            .map(|(name, what)| format!("[{}] {}", inline(name), inline(what)));
        let undeclared = summary
            .undeclared
            .iter()
            .map(|file| format!("[undeclared file] {}", code(file)));
        list(out, "Deviations from Plan", named.chain(undeclared))?;
        list(
            out,
            "Issues Encountered",
            summary.notes.iter().map(|note| inline(note)),
        )?;
        self.narrative(out)?;
        writeln!(
            out,
            "\n## Next Phase Readiness\n\nThis plan has landed. Its phase is verified separately."
        )?;
        writeln!(out, "\n## Self-Check: {}", self.self_check())
    }
}

impl Page<'_> {
    fn frontmatter(&self, out: &mut Formatter) -> fmt::Result {
        let summary = self.0;
        let plan = summary
            .plan_id
            .split('-')
            .nth(1)
            .filter(|part| part.starts_with(|c: char| c.is_ascii_digit()));
        let subsystem = summary
            .phase_dir_name
            .split_once('-')
            .map_or(&*summary.phase_dir_name, |(_, slug)| slug);
        writeln!(out, "---\nphase: {}", yaml(&summary.phase_dir_name))?;
        writeln!(out, "plan: {}", yaml(plan.unwrap_or(&summary.plan_id)))?;
        writeln!(out, "subsystem: {}\ntags: []\nkey-files:", yaml(subsystem))?;
        sequence(out, "  ", "created", &summary.created)?;
        sequence(out, "  ", "modified", &summary.modified)?;
        sequence(out, "", "key-decisions", &summary.decisions)?;
        sequence(out, "", "requirements-completed", &summary.requirements)?;
        writeln!(out, "unverified-tasks: {}", self.unshown().len())?;
        if let Some(standalone) = &summary.standalone {
            writeln!(out, "job: {}", yaml(&standalone.job))?;
            writeln!(out, "needs-verification: {}", standalone.needs_verification)?;
        }
        writeln!(
            out,
            "duration: {}\ncompleted: {}\n---",
            duration(summary.duration),
            summary.at.date()
        )
    }

    /// The numbers of the tasks that nothing shows to work.
    fn unshown(&self) -> Vec<String> {
        let is_shown = |task: &TaskRecord| {
            ["proven", "checked", "approved", "judged"].contains(&&*task.evidence)
        };
        let numbered = self.0.tasks.iter().zip(1..);
        numbered
            .filter(|(task, _)| !is_shown(task))
            .map(|(_, number)| number.to_string())
            .collect()
    }

    fn verdict(&self) -> String {
        let (unshown, tasks) = (self.unshown(), self.0.tasks.len());
        match &unshown[..] {
            [] if tasks == 0 => "This plan is unverified: it has no tasks.".to_owned(),
            [] => "Every task has evidence.".to_owned(),
            [task] => format!(
                "Task {task} of {tasks} is unverified: it landed, but nothing shows that it works."
            ),
            several => format!(
                "Tasks {} of {tasks} are unverified: they landed, but nothing shows that they work.",
                several.join(", ")
            ),
        }
    }

    fn self_check(&self) -> &'static str {
        if self.0.tasks.iter().any(|task| task.evidence == "failed") {
            "FAILED"
        } else if self.0.tasks.is_empty() || !self.unshown().is_empty() {
            "UNVERIFIED"
        } else {
            "PASSED"
        }
    }

    fn evidence(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(
            out,
            "\n## Evidence\n\n| Task | Evidence | Checks | Note |\n|---|---|---|---|"
        )?;
        for (task, number) in self.0.tasks.iter().zip(1..) {
            let checks: Vec<_> = task.checks.iter().map(|check| code_cell(check)).collect();
            let checks = if checks.is_empty() {
                "none".to_owned()
            } else {
                checks.join("<br>")
            };
            let note = cell(task.note.as_deref().unwrap_or_default());
            writeln!(
                out,
                "| {number}. {} | {} | {checks} | {note} |",
                cell(&task.name),
                cell(&task.evidence)
            )?;
        }
        if self.0.gates.is_empty() {
            return writeln!(out, "\nNo gates ran.");
        }
        writeln!(out, "\n| Gate | Command | Result |\n|---|---|---|")?;
        for gate in &self.0.gates {
            writeln!(
                out,
                "| {} | {} | {} |",
                cell(&gate.name),
                code_cell(&gate.command),
                cell(&gate.result)
            )?;
        }
        Ok(())
    }

    fn commits(&self, out: &mut Formatter) -> fmt::Result {
        let tasks = self.0.tasks.iter().zip(1..).map(|(task, number)| {
            let commit = task.commit.as_deref().map_or("no changes".to_owned(), code);
            format!("Task {number}: {} - {commit}", inline(&task.name))
        });
        let fixes = self
            .0
            .fixes
            .iter()
            .map(|(commit, subject)| format!("Repair: {} - {}", inline(subject), code(commit)));
        list(out, "Task Commits", tasks.chain(fixes))
    }

    fn files(&self, out: &mut Formatter) -> fmt::Result {
        let Summary {
            created,
            modified,
            deleted,
            ..
        } = self.0;
        let kept = [(created, "created"), (modified, "modified")];
        let kept = kept.iter().flat_map(|(files, change)| {
            files
                .iter()
                .map(move |file| format!("{} - {change}", code(file)))
        });
        // GSD checks that every back-ticked path here exists.
        let gone = deleted
            .iter()
            .map(|file| format!("{} - deleted", inline(file)));
        list(out, "Files Created/Modified", kept.chain(gone))
    }

    fn narrative(&self, out: &mut Formatter) -> fmt::Result {
        let Some(narrative) = self
            .0
            .narrative
            .as_deref()
            .filter(|text| !text.trim().is_empty())
        else {
            return Ok(());
        };
        writeln!(
            out,
            "\n## Agent's Account\n\nIn the agent's words, which were not checked:\n"
        )?;
        for line in narrative.trim().lines() {
            let line = defused(&line.replace(|c: char| c.is_control() && c != '\t', " "));
            writeln!(out, "{}", format!("> {line}").trim_end())?;
        }
        Ok(())
    }
}

fn list(out: &mut Formatter, title: &str, items: impl IntoIterator<Item = String>) -> fmt::Result {
    writeln!(out, "\n## {title}\n")?;
    let mut items = items.into_iter().peekable();
    if items.peek().is_none() {
        return writeln!(out, "None.");
    }
    items.try_for_each(|item| writeln!(out, "- {item}"))
}

fn sequence(out: &mut Formatter, indent: &str, key: &str, items: &[String]) -> fmt::Result {
    writeln!(
        out,
        "{indent}{key}:{}",
        if items.is_empty() { " []" } else { "" }
    )?;
    items
        .iter()
        .try_for_each(|item| writeln!(out, "{indent}  - {}", yaml(item)))
}

fn duration(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds => format!("{}min", (seconds + 30) / 60),
    }
}
