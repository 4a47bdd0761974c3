//! Commits, trees and refs. Nothing here touches a working tree.

use std::io;

use super::batch::Answers;
use super::{Git, Result, with_paths};
use crate::crash::crash_point;

/// Git knows the empty tree without storing it. By SHA-1, and by SHA-256.
const EMPTY_TREES: [&str; 2] = [
    "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diff {
    pub path: String,
    pub kind: DiffKind,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DiffKind {
    Added,
    Modified,
    Deleted,
    Renamed { from: String },
}

#[derive(Debug, Clone)]
pub struct Logged {
    pub id: String,
    pub subject: String,
    /// A line for each.
    trailers: String,
}

impl Logged {
    pub fn trailer(&self, name: &str) -> Option<&str> {
        trailers_in(&self.trailers, name).next()
    }
}

pub(super) fn trailers_in<'a>(text: &'a str, name: &str) -> impl Iterator<Item = &'a str> {
    // `git merge --squash` indents the messages that it quotes.
    let lines = text.lines().map(str::trim_start);
    lines.filter_map(move |line| line.strip_prefix(name)?.strip_prefix(": "))
}

impl Git {
    pub async fn resolve(&self, revision: &str) -> Result<Option<String>> {
        self.lookup(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            revision,
        ])
        .await
    }

    pub async fn is_ancestor(&self, commit: &str, of: &str) -> Result<bool> {
        Ok(commit == of
            || self
                .attempt(&["merge-base", "--is-ancestor", commit, of])
                .await?
                .succeeded)
    }

    /// Whether every commit up to `commit` is in the history of `tip`, as it is or replayed.
    pub async fn has_changes_of(&self, tip: &str, commit: &str) -> Result<bool> {
        let range = format!("{tip}...{commit}");
        Ok(self
            .text(&[
                "rev-list",
                "--cherry-pick",
                "--right-only",
                "--max-count=1",
                &range,
                "--",
            ])
            .await?
            .is_empty())
    }

    /// The last `count` commits up to `tip`, newest first.
    pub async fn log(&self, tip: &str, count: usize) -> Result<Vec<Logged>> {
        let count = format!("--max-count={count}");
        let format = "--format=%H%n%s%n%(trailers:only,unfold)";
        let records = self
            .records(&[
                "log",
                "-z",
                "--no-show-signature",
                &count,
                format,
                tip,
                "--",
            ])
            .await?;
        let read = |record: &String| {
            let mut parts = record.splitn(3, '\n').map(str::to_owned);
            Some(Logged {
                id: parts.next()?,
                subject: parts.next()?,
                trailers: parts.next()?,
            })
        };
        Ok(records.iter().filter_map(read).collect())
    }

    /// Both are the ids of commits or trees.
    pub async fn diff(&self, from: &str, to: &str) -> Result<Vec<Diff>> {
        let (from, to) = (self.known_tree(from).await?, self.known_tree(to).await?);
        // Git repeats the empty line, which marks the end of its answer.
        let request = format!("{from} {to}\n\n");
        self.batches.diffs.ask(self, &request, read_diffs).await
    }

    /// Every file in `commit`, as added.
    pub async fn files_of(&self, commit: &str) -> Result<Vec<Diff>> {
        let empty = EMPTY_TREES[usize::from(commit.len() > EMPTY_TREES[0].len())];
        self.diff(empty, commit).await
    }

    /// Every path that any commit after `from` and up to `to` added, even if a later one deleted it.
    pub async fn ever_added(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let range = format!("{from}..{to}");
        let args = [
            "log",
            "-z",
            "--no-show-signature",
            "--format=",
            "--name-only",
            "--no-renames",
            "--diff-filter=A",
            &range,
            "--",
        ];
        self.records(&args).await
    }

    /// A patch for people and agents to read; of everything when `paths` is empty.
    pub async fn patch(&self, from: &str, to: &str, paths: &[String]) -> Result<String> {
        self.text(&with_paths(
            &["diff-tree", "--patch", "--find-renames", from, to],
            paths,
        ))
        .await
    }

    /// A patch's changed lines without their places, which stays the same when it is replayed.
    pub async fn changed_lines(&self, from: &str, to: &str) -> Result<String> {
        let patch = self
            .text(&[
                "diff-tree",
                "--binary",
                "--unified=0",
                "--no-renames",
                from,
                to,
            ])
            .await?;
        let placed = |line: &&str| line.starts_with("@@ ") || line.starts_with("index ");
        Ok(patch
            .split_inclusive('\n')
            .filter(|line| !placed(line))
            .collect())
    }

    /// For each line of `path` in `commit`, the commit that wrote it.
    pub async fn blame(&self, commit: &str, path: &str) -> Result<Vec<String>> {
        let args = [
            "blame",
            "--porcelain",
            "--no-ignore-revs-file",
            commit,
            "--",
            path,
        ];
        let text = self.text(&args).await?;
        let ids = text.split('\n').filter_map(|line| line.split(' ').next());
        let is_id = |word: &&str| {
            word.len() == commit.len() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        Ok(ids.filter(is_id).map(str::to_owned).collect())
    }

    pub async fn set_ref(&self, name: &str, commit: &str) -> Result<()> {
        let request = format!("start\0option no-deref\0update {name}\0{commit}\0\0commit\0");
        let committed = |mut answers: Answers| async {
            while answers.line().await? != "commit: ok" {}
            Ok(((), answers))
        };
        crash_point();
        self.batches.refs.ask(self, &request, committed).await
    }

    pub async fn delete_ref(&self, name: &str) -> Result<()> {
        self.run(&["update-ref", "-d", name]).await.map(drop)
    }

    /// The refs under `folder`, each with its commit.
    pub async fn refs(&self, folder: &str) -> Result<Vec<(String, String)>> {
        let text = self
            .text(&["for-each-ref", "--format=%(refname) %(objectname)", folder])
            .await?;
        let pairs = text.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs
            .map(|(name, commit)| (name.to_owned(), commit.to_owned()))
            .collect())
    }
}

async fn read_diffs(mut answers: Answers) -> io::Result<(Vec<Diff>, Answers)> {
    // It begins by naming the two trees, if it could read them.
    if answers.line().await?.is_empty() {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut diffs = Vec::new();
    loop {
        let status = answers.bytes(1).await?[0];
        if status == b'\n' {
            return Ok((diffs, answers));
        }
        let _similarity = answers.field().await?;
        let kind = match status {
            b'A' => DiffKind::Added,
            b'D' => DiffKind::Deleted,
            b'R' => DiffKind::Renamed {
                from: answers.field().await?,
            },
            _ => DiffKind::Modified,
        };
        let path = answers.field().await?;
        diffs.push(Diff { path, kind });
    }
}
