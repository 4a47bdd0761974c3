//! Making trees and commits out of others. No working tree is touched, and no ref moves.

use super::history::trailers_in;
use super::{Error, Git, Result, Signing, failed, with_paths};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stored {
    pub id: String,
    pub tree: String,
    pub parents: Vec<String>,
    /// Name, address and date.
    author: [String; 3],
    pub message: String,
}

impl Stored {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub fn trailer(&self, name: &str) -> Option<&str> {
        trailers_in(&self.message, name).next()
    }

    /// A squash keeps the trailers of each commit in it.
    pub fn has_trailer(&self, name: &str, value: &str) -> bool {
        trailers_in(&self.message, name).any(|it| it == value)
    }

    /// Whether this is `git revert` of `commit`, by git's own message. A rebase changes the id that
    /// it names, so the subject will do if it can mean no other of those `before` it.
    pub fn reverts(&self, commit: &Self, before: &[Self]) -> bool {
        let mut others = before.iter().filter(|it| it.id != commit.id);
        self.names_as_reverted(commit)
            || self.quotes_as_reverted(commit)
                && !others.any(|it| self.names_as_reverted(it) || self.quotes_as_reverted(it))
    }

    fn names_as_reverted(&self, commit: &Self) -> bool {
        let line = format!("This reverts commit {}", &commit.id[..7]);
        self.message.contains(&line)
    }

    fn quotes_as_reverted(&self, commit: &Self) -> bool {
        let (subject, reverted) = (self.subject(), commit.subject());
        let twice = reverted.strip_prefix("Revert ");
        subject == format!("Revert \"{reverted}\"")
            || twice.is_some_and(|it| subject == format!("Reapply {it}"))
    }
}

impl Git {
    /// The commits that `tip` has and `base` has not, each after its parents.
    pub async fn commits_between(&self, base: &str, tip: &str) -> Result<Vec<Stored>> {
        let (format, range) = (
            "--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%B",
            format!("{base}..{tip}"),
        );
        let log = [
            "log",
            "-z",
            "--no-show-signature",
            "--topo-order",
            "--reverse",
            format,
            &range,
            "--",
        ];
        let read = |record: &String| {
            let [id, tree, parents, name, address, date, message] =
                Vec::from_iter(record.splitn(7, '\n'))[..]
            else {
                return None;
            };
            Some(Stored {
                id: id.to_owned(),
                tree: tree.to_owned(),
                parents: parents.split_whitespace().map(str::to_owned).collect(),
                author: [name, address, date].map(str::to_owned),
                message: message.trim_end().to_owned(),
            })
        };
        Ok(self.records(&log).await?.iter().filter_map(read).collect())
    }

    /// `ours` with the changes from `base` to `theirs`, or the files that conflict. All are commits
    /// or trees.
    pub async fn merge_trees(
        &self,
        base: &str,
        ours: &str,
        theirs: &str,
    ) -> Result<std::result::Result<String, Vec<String>>> {
        // Before 2.40, git can be told the base only by a history.
        let base = self.make_commit(base, &[], "base", None, None).await?;
        let side = async |tree, name| {
            self.make_commit(tree, std::slice::from_ref(&base), name, None, None)
                .await
        };
        let (ours, theirs) = (side(ours, "ours").await?, side(theirs, "theirs").await?);
        let merge = [
            "merge-tree",
            "--write-tree",
            "-z",
            "--name-only",
            "--no-messages",
            &ours,
            &theirs,
        ];
        let output = self.attempt(&merge).await?;
        let text = output.text();
        let mut fields = text.split_terminator('\0').map(str::to_owned);
        match fields.next() {
            Some(tree) if output.succeeded => Ok(Ok(tree)),
            Some(_) => Ok(Err(fields.collect())),
            None => Err(failed(&merge, &output.stderr)),
        }
    }

    /// The tree of `commit`, with `folder` as it is in `other`.
    pub async fn tree_with(&self, commit: &str, folder: &str, other: &str) -> Result<String> {
        let scratch = tempfile::tempdir().map_err(Error::at(&std::env::temp_dir()))?;
        let git = self.with_variables([("GIT_INDEX_FILE", scratch.path().join("index"))]);
        let whole = [
            "-c",
            "core.sparseCheckout=false",
            "-c",
            "core.splitIndex=false",
        ];
        git.run(&[&whole[..], &["read-tree", commit]].concat())
            .await?;
        let reset = [&whole[..], &["reset", "--quiet", "--no-refresh", other]].concat();
        git.run(&with_paths(&reset, &[folder.to_owned()])).await?;
        git.text(&["write-tree"]).await
    }

    /// A commit of the files of `tree`. Its author is that of `original`, if it stands for one.
    pub async fn make_commit(
        &self,
        tree: &str,
        parents: &[String],
        message: &str,
        original: Option<&Stored>,
        signing: Option<&Signing>,
    ) -> Result<String> {
        let names = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"];
        let git = self.with_variables(
            names
                .into_iter()
                .zip(original.into_iter().flat_map(|it| &it.author)),
        );
        let tree = format!("{tree}^{{tree}}");
        let mut commit = vec!["commit-tree", "-m", message];
        commit.extend(signing.map(|_| "-S"));
        commit.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        commit.push(&tree);
        match git.unhooked(&commit, signing).await? {
            output if output.succeeded => Ok(output.text()),
            output => Err(failed(&commit, &output.stderr)),
        }
    }
}
