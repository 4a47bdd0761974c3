//! One PLAN file, in whichever dialect it was written.

mod body;
mod brief;
mod checkpoint;
mod document;
mod headed_tasks;
mod must_haves;
mod parts;
mod paths;
mod references;
mod tagged_tasks;
mod task;
mod task_fields;
mod task_order;
mod title;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use checkpoint::{Checkpoint, CheckpointKind};
pub use must_haves::{Artifact, Link, MustHaves};
pub use parts::TaskParts;
pub use task::{Task, TaskKind};

use crate::syntax::frontmatter::{Frontmatter, Item};
use crate::syntax::{ascii_form, headline, keyword, list, markdown, truth};
use crate::verify::{self, Places, Verification};
use crate::{Dependency, Diagnostic};
use body::Body;
use document::Document;
use task::Draft;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plan {
    /// The file name without `-PLAN.md`; for a bare `PLAN.md`, the phase number.
    pub id: String,
    /// Relative to the project root.
    pub file: PathBuf,
    /// The existing summary, or where it belongs.
    pub summary_file: PathBuf,
    /// It has a summary that does not say `blocked` or `failed`.
    pub complete: bool,
    /// Its summary says `halted`: it is not run again, and it satisfies no dependant.
    pub halted: bool,
    /// It says `status: superseded`: it is never run, and holds nothing up.
    pub superseded: bool,
    pub title: String,
    pub wave: Option<u32>,
    pub depends_on: Vec<Dependency>,
    /// `files_modified` or `files_owned`.
    pub files: Vec<String>,
    pub files_deleted: Vec<String>,
    pub requirements: Vec<String>,
    pub task_count: usize,
    pub tdd: bool,
    /// Who executes it, if not the executor.
    pub role: Option<String>,
    body: Body,
}

impl Plan {
    /// Every path that it or one of its tasks declares, as written.
    pub fn declared(&self) -> Vec<String> {
        let of_tasks = self.tasks().iter().flat_map(|task| &task.files);
        let all = self.files.iter().chain(&self.files_deleted).chain(of_tasks);
        all.cloned().collect()
    }

    /// In its frontmatter, or else under a heading or in a tag.
    pub fn must_haves_as_written(&self) -> &str {
        let tagged = || {
            let start = self.text().find("<must_haves>")? + "<must_haves>".len();
            Some(start..start + self.text()[start..].find("</must_haves>")?)
        };
        let headed = || {
            let mut sections = markdown::sections(self.text()).into_iter();
            Some(sections.find(|it| it.is_titled(&["musthaves"]))?.body())
        };
        &self.text()[self
            .field("musthaves")
            .or_else(headed)
            .or_else(tagged)
            .unwrap_or_default()]
    }

    /// Its frontmatter's `tests`, as written.
    pub fn named_tests(&self) -> &str {
        &self.text()[self.field("tests").unwrap_or_default()]
    }

    /// The value of a key in its frontmatter.
    pub fn says(&self, key: &str) -> Option<&str> {
        Frontmatter::find(self.text())?.fields.scalar(&keyword(key))
    }

    /// Whether it mends what verification found.
    pub fn closes_a_gap(&self) -> bool {
        self.says("gap_closure").and_then(truth) == Some(true)
    }

    fn field(&self, key: &str) -> Option<Range<usize>> {
        Some(
            Frontmatter::find(self.text())?
                .fields
                .get(&[key])?
                .span
                .clone(),
        )
    }

    /// What the check of one of its tasks comes to, in the project at `root`.
    pub fn verification(&self, root: &Path, task: &Task) -> Verification {
        let declared = &self.declared();
        let written = task.verify.as_deref().unwrap_or_default();
        verify::read(written, &Places { root, declared })
    }
}

/// The keys and tags that name what a plan or task waits for.
const DEPENDS: &[&str] = &["dependson", "depends"];
const FILES: &[&str] = &["filesmodified", "filesowned", "files"];

/// Reads a plan by itself. Its phase fills in the summary and resolves the dependencies.
pub(crate) fn parse(
    id: &str,
    file: &Path,
    text: String,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Plan, Diagnostic> {
    let document = Document::parse(file, &text, warnings)?;
    let fields = &document.fields;
    let listed_paths = |keys| -> Vec<String> {
        fields
            .list(keys)
            .iter()
            .filter_map(|item| paths::single(item.text))
            .collect()
    };
    let says = |key, value| {
        fields
            .scalar(key)
            .is_some_and(|written| keyword(written) == value)
    };
    let files = listed_paths(FILES);
    let tdd = says("type", "tdd");
    let title = title::of(&document).unwrap_or_else(|| format!("Plan {id}"));
    let ordered = tasks_of(&document, &title, &files, tdd, warnings)?;

    let depends_on = declared_dependencies(&document)
        .chain(ordered.other_plans)
        .map(|item| Dependency::unresolved(item.text, item.line))
        .collect();
    let requirements = fields.list(&["requirements", "requirementsaddressed"]);
    let plan = Plan {
        id: id.to_owned(),
        file: file.to_owned(),
        summary_file: PathBuf::new(),
        complete: false,
        halted: false,
        superseded: says("status", "superseded"),
        title,
        wave: wave(&document, warnings),
        depends_on,
        files,
        files_deleted: listed_paths(&["filesdeleted"]),
        requirements: requirements
            .iter()
            .map(|item| item.text.to_owned())
            .collect(),
        task_count: ordered.tasks.len(),
        role: fields.scalar("role").map(crate::role_name),
        tdd,
        body: Body::default(),
    };
    Ok(Plan {
        body: Body::of(text),
        ..plan
    })
}

fn tasks_of<'a>(
    document: &Document<'a>,
    title: &str,
    files: &[String],
    tdd: bool,
    warnings: &mut Vec<Diagnostic>,
) -> Result<task_order::Ordered<'a>, Diagnostic> {
    let mut drafts = listed_tasks(document, files, warnings);
    if drafts.is_empty() {
        drafts.push(Draft::from(Task {
            name: title.to_owned(),
            kind: TaskKind::Auto,
            text: brief::of(document),
            line: document.first_body_line(),
            files: files.to_vec(),
            verify: document.verification().map(str::to_owned),
            tdd,
        }));
    }
    task_order::arrange(drafts, document.file, warnings)
}

/// The tasks of the first dialect that finds any.
fn listed_tasks<'a>(
    document: &Document<'a>,
    files: &[String],
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Draft<'a>> {
    let declared = paths::Declared::new(files);
    let tagged = tagged_tasks::tasks(document, &document.elements, &declared, warnings);
    if !tagged.is_empty() {
        return tagged;
    }
    let features = tagged_tasks::features(document, &declared);
    if !features.is_empty() {
        return features;
    }
    // A tagged task in a code block under each heading is that task. Otherwise it is an example.
    let headed = headed_tasks::tasks(document, &declared);
    let buried = document.buried_tasks();
    if headed.is_empty() || headed.len() == buried.len() {
        return tagged_tasks::tasks(document, &buried, &declared, warnings);
    }
    headed
}

fn declared_dependencies<'a>(document: &Document<'a>) -> impl Iterator<Item = Item<'a>> {
    let in_fields = document.fields.list(DEPENDS).into_iter().flat_map(|item| {
        // A bullet may hold several.
        let texts = list::split_commas(item.text)
            .into_iter()
            .flat_map(list::split_and);
        texts.map(move |text| Item {
            text,
            line: item.line,
        })
    });
    in_fields.chain(tagged_tasks::prerequisites(&document.elements))
}

fn wave(document: &Document, warnings: &mut Vec<Diagnostic>) -> Option<u32> {
    let field = document
        .fields
        .get(&["wave"])
        .filter(|field| !list::means_nothing(field.scalar()))?;
    let written: String = field.scalar().chars().map(ascii_form).collect();
    let wave = written
        .split([' ', '('])
        .next()
        .and_then(|number| number.parse().ok());
    if wave.is_none() {
        let message = format!(
            "wave `{}` is ignored; write a whole number",
            headline(&written)
        );
        warnings.push(Diagnostic::warning(
            document.file,
            Some(field.line),
            message,
        ));
    }
    wave
}
