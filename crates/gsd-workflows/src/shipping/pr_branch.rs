//! `pr-branch`: the same commits, less their changes to `.planning/`.

use std::collections::HashMap;

use gsd_system::git::{Advance, Stored, Target};

use crate::session::{Flow, Session};
use crate::{Error, Result};

pub(super) const COPY_SUFFIX: &str = "-pr";

/// The branch that a pull request is for.
pub(super) struct Base {
    pub name: String,
    pub commit: String,
}

impl Session<'_> {
    pub(crate) async fn pr_branch(&self, base: Option<&str>) -> Flow {
        let here = self.here().await?;
        let name = self
            .replay_for_review(&here, &self.base_of(&here, base).await?)
            .await?;
        self.gathered().report = Some(format!(
            "{name} has the commits of {here}, without their changes to .planning/."
        ));
        Ok(())
    }

    /// It is taken as the remote has it, since that is what reviewers compare with.
    pub(super) async fn base_of(&self, branch: &str, named: Option<&str>) -> Result<Base> {
        let git = self.git();
        let remote = git.remote_for(branch).await?;
        let known = async |name: &str| match &remote {
            _ if !git.is_branch_name(name).await? => Ok(None),
            Some(remote) => git.remote_tip(remote, name).await,
            None => git.branch_tip(name).await,
        };
        let name = match (named, self.branch(branch).await?.and_then(|it| it.parent)) {
            (Some(name), _) => name.to_owned(),
            (None, Some(parent)) if known(&parent).await?.is_some() => parent,
            (None, _) => self.base_branch(branch).await?,
        };
        let commit = match known(&name).await? {
            None if git.is_branch_name(&name).await? => git.branch_tip(&name).await?,
            commit => commit,
        };
        match commit {
            _ if name == branch => Err(Error::unfit(
                format!("{branch} is the branch that pull requests go to"),
                "Give the work a branch of its own with `git switch -c NAME`, and run this again.",
            )),
            Some(commit) => Ok(Base { name, commit }),
            None => Err(Error::unfit(
                format!("there is no branch `{name}`"),
                "Give one that there is.",
            )),
        }
    }

    /// Makes the `-pr` branch or adds to it, and gives its name.
    pub(super) async fn replay_for_review(&self, branch: &str, base: &Base) -> Result<String> {
        let (git, name, tip) = (
            self.git(),
            format!("{branch}{COPY_SUFFIX}"),
            self.engine.tip().await?,
        );
        let old = git.branch_tip(&name).await?;
        let made = match &old {
            Some(old) => git.commits_between(&base.commit, old).await?,
            None => Vec::new(),
        };
        let mut twins: HashMap<String, String> = HashMap::new();
        for commit in git.commits_between(&base.commit, &tip).await? {
            let twin = self.twin(&commit, &twins, &made).await?;
            twins.insert(commit.id, twin);
        }
        let new = twins.remove(&tip).unwrap_or(tip);
        if git.is_ancestor(&new, &base.commit).await? {
            let cause = format!(
                "{branch} has no commit that {} lacks, .planning/ aside",
                base.name
            );
            return Err(Error::unfit(cause, "Build something on it first."));
        }
        let is_up_to_date = match &old {
            None => git.make_branch(&name, &new).await.map(|()| true)?,
            Some(old) if git.is_ancestor(old, &new).await? => {
                *old == new
                    || git
                        .advance(&Target::branch(&name), [old, &new], &[])
                        .await?
                        == Advance::Done
            }
            Some(_) => false,
        };
        match is_up_to_date {
            true => Ok(name),
            false => Err(Error::unfit(
                format!(
                    "{name} has commits or changes that {branch} has not, and is left as it is"
                ),
                format!("Rename it with `git branch -m {name} NAME`, and run this again."),
            )),
        }
    }

    /// What stands for `commit`: a new one, one of those `made` before, or its parent's.
    async fn twin(
        &self,
        commit: &Stored,
        twins: &HashMap<String, String>,
        made: &[Stored],
    ) -> Result<String> {
        let git = self.git();
        let mut parents = Vec::from_iter(
            commit
                .parents
                .iter()
                .map(|it| twins.get(it).unwrap_or(it).clone()),
        );
        parents.dedup();
        // A merge of the base brings the base's records.
        let of_base = commit.parents.iter().rfind(|it| !twins.contains_key(*it));
        let unrelated = || {
            Error::unfit(
                "the branch has a history of its own",
                "Give the branch that it was made from.",
            )
        };
        let tree = git
            .tree_with(
                &commit.id,
                &self.site.records,
                of_base.or(parents.first()).ok_or_else(unrelated)?,
            )
            .await?;
        if let [only] = &parents[..]
            && git.tree_of(only).await?.as_ref() == Some(&tree)
        {
            return Ok(only.clone());
        }
        let is_it = |it: &&Stored| {
            (&it.tree, &it.parents, &it.message) == (&tree, &parents, &commit.message)
        };
        Ok(match made.iter().chain([commit]).find(is_it) {
            Some(made) => made.id.clone(),
            None => {
                git.make_commit(
                    &tree,
                    &parents,
                    &commit.message,
                    Some(commit),
                    self.engine.signing().as_ref(),
                )
                .await?
            }
        })
    }
}
