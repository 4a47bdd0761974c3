//! Finds a project's `.planning/`, and the workstream in it to use.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::layout::PhaseFiles;
use crate::roadmap::Roadmap;
use crate::store::Store;
use crate::syntax::headline;
use crate::{
    Config, ConfigEdit, Diagnostic, Phase, Plan, Reading, RoleFile, config, plan, reading, role,
};

const PLANNING: &str = ".planning";

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("no .planning directory in {} or above it; start with `gsd new-project`, or `gsd init` for an empty one", start.display())]
    NoProject { start: PathBuf },
    #[error("cannot open {}: {cause}", path.display())]
    Inaccessible { path: PathBuf, cause: io::Error },
    #[error("there is no workstream `{name}`; {advice}")]
    NoWorkstream { name: String, advice: String },
    #[error("there is no phase {name} to work on: {advice}")]
    NoPhase { name: String, advice: String },
    #[error("phase {name} is ambiguous; name one of its directories: {}", directories.join(", "))]
    AmbiguousPhase {
        name: String,
        directories: Vec<String>,
    },
    #[error(transparent)]
    File(#[from] Diagnostic),
}

#[derive(Debug, Clone)]
pub struct Project {
    store: Store,
    dir: PathBuf,
    workstream: Option<String>,
}

impl Project {
    /// Walks up from `start` to the nearest `.planning/`, but not out of a git repository.
    /// Without a `workstream`, the one named in `.planning/active-workstream` is used, if any.
    pub fn find(start: &Path, workstream: Option<&str>) -> Result<Self, Error> {
        let project = Self::around(start, workstream)?;
        match project.exists() {
            true => Ok(project),
            false => Err(Error::NoProject {
                start: start.to_owned(),
            }),
        }
    }

    /// As [`Project::find`], or else an empty one: at the top of the repository, or at `start`.
    pub fn around(start: &Path, workstream: Option<&str>) -> Result<Self, Error> {
        let project = Self::whole(start)?;
        let workstream = match workstream {
            Some(name) => Some(project.existing_workstream(name)?),
            None => project.active_workstream()?,
        };
        Ok(project.in_workstream(workstream))
    }

    /// As [`Project::around`], and in no workstream.
    pub fn whole(start: &Path) -> Result<Self, Error> {
        let start = start.canonicalize().map_err(|cause| Error::Inaccessible {
            path: start.to_owned(),
            cause,
        })?;
        let root = start
            .ancestors()
            .find(|dir| dir.join(PLANNING).is_dir() || dir.join(".git").exists())
            .unwrap_or(&start);
        Ok(Self {
            store: Store::open(root),
            dir: root.join(PLANNING),
            workstream: None,
        })
    }

    pub fn exists(&self) -> bool {
        self.root().join(PLANNING).is_dir()
    }

    /// The project as it would be with these files written, or deleted. They are relative to the root.
    pub fn with_drafts(&self, drafts: impl IntoIterator<Item = (PathBuf, Option<String>)>) -> Self {
        let mut project = self.clone();
        project.store.drafts.extend(drafts);
        project
    }

    /// The text of a file that is relative to the root, or `None` if there is none.
    pub fn text(&self, file: &Path) -> Result<Option<String>, Error> {
        let text = self.store.has(file).then(|| self.store.read(file));
        Ok(text.transpose()?)
    }

    /// The folder that holds `.planning`: absolute, with links resolved.
    pub fn root(&self) -> &Path {
        self.store.root()
    }

    /// `.planning`, or the workstream's directory in it. Absolute.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn workstream(&self) -> Option<&str> {
        self.workstream.as_deref()
    }

    pub fn workstreams(&self) -> Vec<String> {
        let listing = self.store.list(&Path::new(PLANNING).join("workstreams"));
        let mut names = listing.unwrap_or_default().dirs;
        names.retain(|name| name != "archive");
        names
    }

    /// The project as each of its other workstreams sees it, and as it is outside them all.
    pub fn other_workstreams(&self) -> Vec<Self> {
        let all = self.workstreams().into_iter().map(Some).chain([None]);
        let others = all.filter(|name| *name != self.workstream);
        others
            .map(|name| self.clone().in_workstream(name))
            .collect()
    }

    /// The same project and workstream in another worktree.
    pub fn at(&self, root: &Path) -> Self {
        let mut project = self.clone();
        project.store = Store::open(&root.canonicalize().unwrap_or(root.into()));
        project.in_workstream(self.workstream.clone())
    }

    /// The workstream's settings over the project's, over the defaults.
    pub fn config(&self) -> Result<Config, Error> {
        Ok(config::read(&self.store, &self.scopes())?)
    }

    /// Changes the workstream's settings if there is one, or else the project's.
    pub fn edit_config(&self, key: &str, value: Option<&Value>) -> Result<ConfigEdit, Error> {
        Ok(config::edit(&self.store, &self.scopes(), key, value)?)
    }

    /// The workstream's `config.json` over the project's, with every key as written.
    pub fn config_as_written(&self) -> Result<Option<Value>, Error> {
        Ok(config::as_written(&self.store, &self.scopes())?)
    }

    /// The roles that the project overrides or adds.
    pub fn roles(&self) -> Result<Vec<RoleFile>, Error> {
        Ok(role::read_all(&self.store)?)
    }

    /// The file of this name that applies, such as `PROJECT.md`, relative to the root.
    pub fn document(&self, name: &str) -> Option<PathBuf> {
        let mut files = self.scopes().into_iter().map(|dir| dir.join(name));
        files.find(|file| self.store.has(file))
    }

    pub fn read(&self) -> Reading {
        let mut others = self.workstreams();
        others.retain(|name| Some(name) != self.workstream.as_ref());
        reading::read(&self.store, &self.relative_dir(), &self.scopes(), others)
    }

    /// The plans in the folder of a task that is in no phase, as if they were one with this number.
    pub fn task(&self, dir: &Path, number: &str) -> Result<Phase, Error> {
        let files = PhaseFiles::among(number, "", dir, &self.store.list(dir)?.files);
        let phase = Phase::load(&self.store, &files, &Roadmap::default(), &mut Vec::new());
        Ok(Phase {
            name: String::new(),
            ..phase
        })
    }

    /// Each folder in `quick/`, as [`Project::task`] reads it. Its name begins with `DATE-TIME`.
    pub fn tasks(&self) -> Result<Vec<Phase>, Error> {
        let dir = self.relative_dir().join("quick");
        let task = |folder: &String| {
            let id = Vec::from_iter(folder.split('-').take(2)).join("-");
            self.task(&dir.join(folder), &id)
        };
        self.store.list(&dir)?.dirs.iter().map(task).collect()
    }

    /// A plan by itself, with no summary and with its dependencies unresolved.
    pub fn plan(&self, file: &Path) -> Result<Plan, Error> {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let (id, text) = (name.trim_end_matches("-PLAN"), self.store.read(file)?);
        Ok(plan::parse(id, file, text, &mut Vec::new())?)
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    /// As [`Project::dir`], relative to the root.
    pub fn relative_dir(&self) -> PathBuf {
        match &self.workstream {
            Some(name) => [PLANNING, "workstreams", name].iter().collect(),
            None => PLANNING.into(),
        }
    }

    fn in_workstream(mut self, workstream: Option<String>) -> Self {
        self.workstream = workstream;
        self.dir = self.root().join(self.relative_dir());
        self
    }

    /// The directories whose settings and archives apply, the closest first.
    fn scopes(&self) -> Vec<PathBuf> {
        let mut scopes = vec![self.relative_dir(), PLANNING.into()];
        scopes.dedup();
        scopes
    }

    fn existing_workstream(&self, name: &str) -> Result<String, Error> {
        let known = self.workstreams();
        let name = name.trim();
        let exact = known.iter().find(|known| *known == name);
        let found = exact.or_else(|| known.iter().find(|known| known.eq_ignore_ascii_case(name)));
        found.cloned().ok_or_else(|| Error::NoWorkstream {
            name: headline(name),
            advice: match known.as_slice() {
                [] => "this project has none".to_owned(),
                _ => format!("choose from {}", known.join(", ")),
            },
        })
    }

    fn active_workstream(&self) -> Result<Option<String>, Error> {
        let pointer = Path::new(PLANNING).join("active-workstream");
        // The pointer outlives the last workstream when that is archived.
        if !self.store.has(&pointer) || self.workstreams().is_empty() {
            return Ok(None);
        }
        let name = self.store.read(&pointer)?;
        if name.trim().is_empty() {
            return Ok(None);
        }
        match self.existing_workstream(&name) {
            Ok(name) => Ok(Some(name)),
            Err(error) => {
                Err(
                    Diagnostic::error(&pointer, None, format!("{error}, or delete this file"))
                        .into(),
                )
            }
        }
    }
}
