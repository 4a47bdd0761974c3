//! A plan, as a job for the engine.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gsd_core::job::{
    Check, CheckKind, Input, InputKind, Job, JobSpec, Scope, Step, StepKind, Yield,
};
use gsd_engine::digest;
use gsd_engine::toolchain::{PathClass, classify};
use gsd_planning::verify::{self, Places};
use gsd_planning::{CheckpointKind, Phase, Plan, Project, Target, Task, TaskKind};
use regex::Regex;

use crate::context::PLANNING;
use crate::planning::is_revised;

/// Of a larger phase, a plan is offered the summaries of so many around it, and of those it needs.
const NEIGHBOURS: usize = 24;

/// What holds status or instructions. Only we write these, whatever a plan declares.
static NO_DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)(^\.planning/roles(/.*)?|/(STATE|STATE-ARCHIVE|ROADMAP)\.md|/config\.json|/active-workstream|\.lock|[/-](PLAN|SUMMARY)(-\d[^/]*)?\.md|/|\*.*)$";
    Regex::new(pattern).expect("valid")
});
static RED_FIRST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bRED\b|(?i:\bfailing ([[:word:]]+ )?tests?\b)").expect("valid"));

/// The start of the lineage of every job of `phase`.
pub fn phase_lineage(prefix: &str, phase: &Phase) -> String {
    format!(
        "execute-phase/{prefix}{}#{}/",
        phase.dir.display(),
        phase.number
    )
}

pub fn is_edited(job: &Job, plan: &Plan) -> bool {
    job.spec.key != digest([&job.spec.lineage, plan.text()])
}

/// The directory and the number of the phase in a job's lineage.
pub fn phase_of(spec: &JobSpec) -> Option<(&str, &str)> {
    let (_command, rest) = spec.lineage.split_once('/')?;
    let (phase, _job) = rest.rsplit_once('/')?;
    phase.rsplit_once('#')
}

pub fn spec(project: &Project, prefix: &str, phase: &Phase, plan: &Plan) -> JobSpec {
    let root = project.root();
    let file_name = plan.file.file_name().unwrap_or_default().to_string_lossy();
    let lineage = format!("{}{file_name}", phase_lineage(prefix, phase));
    let declared = plan.declared();
    let places = Places {
        root,
        declared: &declared,
    };
    JobSpec {
        key: digest([&lineage, plan.text()]),
        lineage,
        project: prefix.to_owned(),
        source: plan.file.to_string_lossy().into_owned(),
        label: plan.id.clone(),
        title: plan.title.clone(),
        brief: plan.brief().to_owned(),
        role: plan.role.clone(),
        inputs: inputs(project, phase, plan, &places),
        steps: plan
            .tasks()
            .iter()
            .map(|task| step(plan, task, &places))
            .collect(),
        scope: scope(root, plan),
        yields: Yield::Code,
        half_open: is_revised(plan),
        is_replannable: true,
        examines: None,
        carries: None,
    }
}

fn inputs(project: &Project, phase: &Phase, plan: &Plan, places: &Places) -> Vec<Input> {
    let is_needed = |other: &Plan| {
        let mut targets = plan.depends_on.iter().map(|dependency| &dependency.target);
        targets.any(|target| matches!(target, Target::Plan { file, .. } if *file == other.file))
    };
    let mut others: Vec<_> = phase
        .plans
        .iter()
        .filter(|other| other.file != plan.file)
        .collect();
    let own = phase.plans.iter().position(|it| it.file == plan.file);
    let first = own.unwrap_or_default().saturating_sub(NEIGHBOURS / 2);
    let neighbours = first.min(others.len().saturating_sub(NEIGHBOURS))..first + NEIGHBOURS;
    let mut positions = 0..;
    others.retain(|other| {
        positions.next().is_some_and(|it| neighbours.contains(&it)) || is_needed(other)
    });
    others.reverse();
    others.sort_by_key(|other| !is_needed(other));
    let summaries = others
        .iter()
        .map(|other| (InputKind::Summary, Some(other.summary_file.clone())));
    let references = local(plan.context_refs(), places).into_iter();
    let references = references.map(|path| (InputKind::Reference, Some(path.into())));
    let documents = [
        (InputKind::Context, phase.context_file.clone()),
        (InputKind::Spec, phase.spec_file.clone()),
        (InputKind::Research, phase.research_file.clone()),
        (InputKind::Project, project.document("PROJECT.md")),
        (InputKind::Requirements, project.document("REQUIREMENTS.md")),
        (InputKind::State, project.document("STATE.md")),
        (InputKind::Roadmap, project.document("ROADMAP.md")),
    ];
    let input = |(kind, file): (_, Option<PathBuf>)| {
        let path = file
            .filter(|file| *file != plan.file)?
            .to_string_lossy()
            .into_owned();
        Some(Input { kind, path })
    };
    references
        .chain(documents)
        .chain(summaries)
        .filter_map(input)
        .collect()
}

/// Those of `paths` that are in the project, relative to it.
fn local(paths: &[String], places: &Places) -> Vec<String> {
    let mut local: Vec<String> = Vec::new();
    for path in paths
        .iter()
        .filter_map(|path| verify::localize(path, places))
    {
        if !local.contains(&path) {
            local.push(path);
        }
    }
    local
}

pub fn scope(root: &Path, plan: &Plan) -> Scope {
    let declared = plan.declared();
    let paths = local(
        &declared,
        &Places {
            root,
            declared: &declared,
        },
    );
    let (mut documents, files): (Vec<_>, Vec<_>) = paths
        .into_iter()
        .partition(|path| Path::new(path).starts_with(PLANNING));
    documents.retain(|path| {
        let is_research = path.ends_with("/research/SUMMARY.md");
        (is_research || !NO_DOCUMENT.is_match(path))
            && gsd_guard::confine(
                &root.join(PLANNING),
                path[PLANNING.len()..].trim_start_matches('/'),
            )
            .is_ok()
    });
    Scope {
        files,
        documents,
        narrative: Some(plan.summary_file.to_string_lossy().into_owned()),
        ..Scope::default()
    }
}

pub fn check_of(command: verify::CheckCommand) -> Check {
    Check {
        script: command.script,
        kind: match command.kind {
            verify::CheckKind::Plain => CheckKind::Plain,
            verify::CheckKind::CannotFail => CheckKind::CannotFail,
            verify::CheckKind::Server { port } => CheckKind::Server { port },
        },
    }
}

fn step(plan: &Plan, task: &Task, places: &Places) -> Step {
    let mut checks: Vec<Check> = plan
        .verification(places.root, task)
        .commands
        .into_iter()
        .map(check_of)
        .collect();
    let (kind, text) = match &task.kind {
        TaskKind::Auto => (StepKind::Work, &task.text),
        TaskKind::Test => (StepKind::Tests, &task.text),
        TaskKind::Ask(checkpoint) => {
            // Only what a person was to do can be checked after them; what they saw or chose cannot.
            checks.retain(|_| checkpoint.kind == CheckpointKind::Action);
            (
                StepKind::Ask {
                    options: checkpoint.options.clone(),
                },
                &checkpoint.question,
            )
        }
    };
    checks.shrink_to_fit();
    let (files, red_first) = (local(&task.files, places), RED_FIRST.is_match(&task.name));
    let subject = subject(
        &plan.id,
        &task.name,
        &files,
        kind == StepKind::Tests || red_first,
    );
    Step {
        name: task.name.clone(),
        text: text.clone(),
        kind,
        subject,
        files,
        checks,
        red_first,
    }
}

/// A conventional commit's subject.
pub fn subject(plan: &str, name: &str, files: &[String], writes_tests: bool) -> String {
    let all = |class| !files.is_empty() && files.iter().all(|file| classify(file) == class);
    let name = gsd_guard::printable(name)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let first_word = name.split([' ', ':']).next().unwrap_or_default();
    let kind = match first_word.to_lowercase().as_str() {
        _ if writes_tests || all(PathClass::Test) => "test",
        _ if all(PathClass::Doc) => "docs",
        "fix" | "repair" | "correct" => "fix",
        "refactor" | "rename" | "move" | "extract" | "simplify" => "refactor",
        "install" | "configure" | "upgrade" | "bump" | "remove" | "delete" => "chore",
        _ => "feat",
    };
    // "Add" becomes "add", while "API" and "UserStore" stay as they are.
    let is_plain_word = first_word.chars().skip(1).all(char::is_lowercase);
    let name = if is_plain_word {
        name.replacen(first_word, &first_word.to_lowercase(), 1)
    } else {
        name
    };
    format!(
        "{kind}({}): {}",
        gsd_guard::printable(plan),
        name.trim_end_matches('.')
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_takes_its_type_from_the_files_and_the_verb() {
        for (name, file, expected) in [
            ("Add a parser.", "src/a.rs", "feat(01-02): add a parser"),
            (
                "API for\nusers\x1b[31m",
                "src/a.rs",
                "feat(01-02): API for users",
            ),
            (
                "Fix the off-by-one",
                "src/a.rs",
                "fix(01-02): fix the off-by-one",
            ),
            (
                "Cover the parser",
                "tests/a.rs",
                "test(01-02): cover the parser",
            ),
            ("Describe it", "README.md", "docs(01-02): describe it"),
            ("添加解析器", "src/a.rs", "feat(01-02): 添加解析器"),
        ] {
            assert_eq!(subject("01-02", name, &[file.to_owned()], false), expected);
        }
    }

    #[test]
    fn status_and_instructions_are_never_documents() {
        let refused = "STATE.md ROADMAP.md config.json STATE.md.lock phases/01-a/01-01-PLAN.md phases/01-a/01-02-summary.md \
                       phases/01-a/plans/SUMMARY-01.md workstreams/w/STATE.md phases/01-a/ notes/*.md";
        for path in refused.split_whitespace() {
            assert!(NO_DOCUMENT.is_match(&format!(".planning/{path}")), "{path}");
        }
        for path in [
            "REQUIREMENTS.md",
            "phases/01-a/01-VALIDATION.md",
            "phases/01-a/01-PLAN-CHECK.md",
            "notes/estate.md",
        ] {
            assert!(
                !NO_DOCUMENT.is_match(&format!(".planning/{path}")),
                "{path}"
            );
        }
    }
}
