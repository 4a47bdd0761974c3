//! Which commits are a phase's, and what they touched.

use std::collections::{BTreeMap, BTreeSet};

use gsd_engine::{PLAN_TRAILER, Snapshot, UNDO_TRAILER};
use gsd_planning::{Phase, Plan, Project};
use gsd_system::git::Logged;

use crate::Result;
use crate::execute::plan_scope;

#[derive(Default)]
pub(super) struct Authorship {
    pub commits: BTreeSet<String>,
    /// The commit before the first of them.
    pub base: Option<String>,
    /// Each file that they changed, with the commit before they first did.
    pub touched: BTreeMap<String, Option<String>>,
    /// The files of plans whose commits cannot be found, as after a squash. All of each counts.
    pub assumed: BTreeSet<String>,
}

impl Authorship {
    pub async fn of(project: &Project, phase: &Phase, snapshot: &Snapshot) -> Result<Self> {
        let (history, mut found) = (snapshot.history().await?, Self::default());
        for plan in phase.plans.iter().filter(|plan| !plan.superseded) {
            let summary = project.text(&plan.summary_file)?.unwrap_or_default();
            let mut has_any = false;
            for commit in commits_of(plan, &summary, &history) {
                if !snapshot.changed_by(&commit.id).await?.is_empty() {
                    has_any = true;
                    found.commits.insert(commit.id.clone());
                }
            }
            if !has_any {
                let artifacts = plan.must_haves().artifacts.into_iter().map(|it| it.path);
                let declared = plan_scope(project.root(), plan).files.into_iter();
                let present = declared
                    .chain(artifacts)
                    .filter(|it| snapshot.files.contains(it));
                found.assumed.extend(present);
            }
        }
        for commit in history
            .iter()
            .rev()
            .filter(|it| found.commits.contains(&it.id))
        {
            let parent = snapshot.parent_of(&commit.id).await?;
            if found.touched.is_empty() {
                found.base.clone_from(&parent);
            }
            for path in snapshot.changed_by(&commit.id).await? {
                found.touched.entry(path).or_insert(parent.clone());
            }
        }
        Ok(found)
    }

    /// Whether they are still there or not.
    pub fn files(&self) -> BTreeSet<&String> {
        self.touched.keys().chain(&self.assumed).collect()
    }
}

/// By our trailer, or else as GSD marks them: in the summary, and in their subjects.
pub(crate) fn commits_of<'a>(plan: &Plan, summary: &str, history: &'a [Logged]) -> Vec<&'a Logged> {
    let undone = history
        .iter()
        .position(|it| it.trailer(UNDO_TRAILER) == plan.file.to_str());
    let history = &history[..undone.unwrap_or(history.len())];
    let trailed = |commit: &&Logged| commit.trailer(PLAN_TRAILER) == plan.file.to_str();
    let ours = Vec::from_iter(history.iter().filter(trailed));
    if !ours.is_empty() {
        return ours;
    }
    let is_hash = |word: &&str| word.len() >= 7 && word.bytes().all(|it| it.is_ascii_hexdigit());
    let hashes = Vec::from_iter(
        summary
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(is_hash),
    );
    // Ids recur from one milestone to the next.
    let ends_a_milestone = |it: &Logged| {
        it.subject.starts_with("chore: archive v") || it.subject.starts_with("chore: complete v")
    };
    let recent = history
        .iter()
        .position(ends_a_milestone)
        .unwrap_or(history.len());
    let scope = format!("({}):", plan.id);
    let is_its = |(age, commit): &(usize, &Logged)| {
        hashes.iter().any(|hash| commit.id.starts_with(hash))
            || *age < recent
                && commit.trailer(PLAN_TRAILER).is_none()
                && commit.subject.contains(&scope)
    };
    history
        .iter()
        .enumerate()
        .filter(is_its)
        .map(|it| it.1)
        .collect()
}
