//! What is large in a plan. A project has many plans, and a command looks into few, so this is
//! made when it is first asked for.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::document::Document;
use super::{Plan, Task, brief, references, tasks_of};
use crate::store::{Store, text_of};

#[derive(Debug, Clone, Default, Eq)]
pub(super) struct Body {
    text: OnceLock<String>,
    /// Where the text is, if it was not kept.
    shelf: PathBuf,
    work: OnceLock<Work>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Work {
    brief: String,
    context_refs: Vec<String>,
    tasks: Box<[Task]>,
}

impl Body {
    pub fn of(text: String) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    fn text(&self) -> &str {
        let read = || text_of(&self.shelf, &self.shelf).unwrap_or_default();
        self.text.get_or_init(read)
    }
}

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl Plan {
    /// The whole file, with LF line ends and no byte order mark. That of a plan which is complete,
    /// or whose phase is far ahead, is read on the first call, and is empty if the file has gone.
    pub fn text(&self) -> &str {
        self.body.text()
    }

    /// The plan as an executor should see it, without GSD's boilerplate and bookkeeping.
    pub fn brief(&self) -> &str {
        &self.work().brief
    }

    /// `@` paths as written, except those into GSD's own install.
    pub fn context_refs(&self) -> &[String] {
        &self.work().context_refs
    }

    /// In execution order. A plan that lists no tasks is one task.
    pub fn tasks(&self) -> &[Task] {
        &self.work().tasks
    }

    fn work(&self) -> &Work {
        // Its faults were reported when the plan was read.
        let read = || {
            let document = Document::parse(&self.file, self.text(), &mut Vec::new()).ok()?;
            let ordered = tasks_of(
                &document,
                &self.title,
                &self.files,
                self.tdd,
                &mut Vec::new(),
            );
            Some(Work {
                brief: brief::of(&document),
                context_refs: references::of(&document),
                tasks: ordered.ok()?.tasks.into(),
            })
        };
        self.body.work.get_or_init(|| read().unwrap_or_default())
    }

    /// Forgets the text, unless it is a draft's.
    pub(crate) fn shelve(&mut self, store: &Store) {
        if !store.drafts.contains_key(&self.file) {
            self.body = Body {
                shelf: store.root().join(&self.file),
                ..Body::default()
            };
        }
    }
}
