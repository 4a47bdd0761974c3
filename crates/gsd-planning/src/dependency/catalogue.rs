//! A phase's plans under every name they go by.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;

use super::Target;
use crate::layout::Numbering;
use crate::{Phase, Plan, id};

/// Its methods take [`id::key`]s.
pub(super) struct Catalogue<'a> {
    pub phase: &'a Phase,
    pub number: String,
    complete: bool,
    /// The folder that its own is in.
    milestone: Option<&'a OsStr>,
    directory: String,
    slug: String,
    ids: HashMap<String, &'a Plan>,
    /// `None` where several plans share the name.
    other_names: HashMap<String, Option<&'a Plan>>,
    summaries_only: HashMap<String, Target>,
}

impl<'a> Catalogue<'a> {
    pub fn new(phase: &'a Phase, complete: bool) -> Self {
        let (number, slug) = (id::key(&phase.number), id::key(&phase.slug));
        let keys: Vec<String> = phase.plans.iter().map(|plan| id::key(&plan.id)).collect();
        let numbering = Numbering::new(&number, &slug, &keys);

        let mut other_names = HashMap::new();
        for (key, plan) in keys.iter().zip(&phase.plans) {
            let Some(place) = numbering.place_of_plan(key) else {
                continue;
            };
            // `7-2-login` in `07-auth/` is also `2`, `2-login`, `7-2`, `7-auth-2` and `login`.
            let names = leading_words(place)
                .flat_map(|name| {
                    [
                        name.to_owned(),
                        format!("{number}-{name}"),
                        format!("{number}-{slug}-{name}"),
                    ]
                })
                .chain(place.split_once('-').map(|(_, slug)| slug.to_owned()));
            for name in names {
                let owner = other_names.entry(name).or_insert(Some(plan));
                *owner = owner.filter(|owner| owner.file == plan.file);
            }
        }

        let mut summaries_only = HashMap::new();
        for (id, file) in &phase.summaries_only {
            let target = Target::Plan {
                id: id.clone(),
                file: file.clone(),
                complete: true,
            };
            let key = id::key(id);
            summaries_only.extend(
                leading_words(&key)
                    .skip(1)
                    .map(|name| (name.to_owned(), target.clone())),
            );
        }
        Self {
            phase,
            number,
            complete,
            milestone: phase.dir.parent().map(Path::as_os_str),
            directory: id::key(phase.dir_name()),
            slug,
            ids: keys.into_iter().zip(&phase.plans).collect(),
            other_names,
            summaries_only,
        }
    }

    pub fn plan(&self, name: &str) -> Option<&'a Plan> {
        self.ids
            .get(name)
            .copied()
            .or_else(|| *self.other_names.get(name)?)
    }

    pub fn plan_target(&self, name: &str) -> Option<Target> {
        match self.plan(name) {
            Some(plan) => Some(Target::Plan {
                id: plan.id.clone(),
                file: plan.file.clone(),
                complete: plan.is_settled(),
            }),
            None if self.other_names.contains_key(name) => None,
            None => self.summaries_only.get(name).cloned(),
        }
    }

    pub fn phase_target(&self) -> Target {
        Target::Phase {
            number: self.phase.number.clone(),
            complete: self.complete,
        }
    }

    /// Whether a plan's `name` points to this phase even when written in another.
    pub fn owns(&self, name: &str) -> bool {
        name.contains('-')
            && (starts_with_words(name, &self.number)
                || self.ids.contains_key(name) && !name.starts_with(char::is_numeric))
    }

    /// By its number, its directory, or its number and the start of its slug.
    pub fn is_called(&self, name: &str) -> bool {
        let slug = name
            .strip_prefix(&self.number)
            .and_then(|rest| rest.strip_prefix('-'));
        name == self.number
            || name == self.directory
            || slug.is_some_and(|slug| starts_with_words(&self.slug, slug))
    }

    pub fn shares_milestone_with(&self, other: &Self) -> bool {
        self.milestone == other.milestone
    }
}

/// `a`, `a-b` and `a-b-c` of `a-b-c`.
fn leading_words(key: &str) -> impl Iterator<Item = &str> {
    key.match_indices('-')
        .map(|(end, _)| &key[..end])
        .chain([key])
}

fn starts_with_words(key: &str, words: &str) -> bool {
    key.strip_prefix(words)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}
