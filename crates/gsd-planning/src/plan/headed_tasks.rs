//! Tasks written as `### Task 1:` headings with bold fields under them.

use super::checkpoint::{self, CheckpointKind};
use super::document::Document;
use super::paths::Declared;
use super::task::{Draft, split_label, working_kind};
use super::task_fields::TaskFields;
use super::{Task, TaskKind};
use crate::syntax::frontmatter::Item;
use crate::syntax::markdown::{Section, without_closing_rule};
use crate::syntax::tags::{Fenced, text_of};
use crate::syntax::{headline, keyword, list, truth};

pub(super) fn tasks<'a>(document: &Document<'a>, declared: &Declared) -> Vec<Draft<'a>> {
    let mut drafts = Vec::new();
    let (mut task_list_end, mut task_end) = (0, 0);
    for section in document.sections() {
        let start = section.heading.start;
        if start < task_end {
            continue;
        }
        if section.is_titled(&["tasks", "任务", "tarefas"]) {
            task_list_end = section.end;
        }
        let label = split_label(section.title)
            .or_else(|| numbered(section.title).filter(|_| start < task_list_end));
        // The top heading is the plan's title, though it may read "Task 7: …".
        if let Some((label, name)) = label.filter(|_| section.level > 1) {
            task_end = section.end;
            drafts.push(draft(document, section, label, name, declared));
        }
    }
    drafts
}

/// Splits `2. Add the route` or `T2: Add the route`.
fn numbered(title: &str) -> Option<(&str, &str)> {
    let (label, name) = title.split_once(char::is_whitespace)?;
    let label = label.trim_end_matches(['.', ':', '：', ')']);
    let is_number = label
        .trim_start_matches('T')
        .starts_with(|c: char| c.is_ascii_digit());
    is_number.then(|| (label, name.trim_start_matches([' ', '-', '–', '—'])))
}

fn draft<'a>(
    document: &Document<'a>,
    section: &Section<'a>,
    label: &'a str,
    name: &str,
    declared: &Declared,
) -> Draft<'a> {
    let body = &document.text[section.body()];
    let fields = TaskFields::parse(body);
    // Some authors head each task and still tag its parts.
    let children = document.tags.elements(
        section.body(),
        &["files", "action", "verify", "done"],
        Fenced::Skip,
    );

    let name = match name.trim_end_matches('*') {
        "" => format!("Task {label}"),
        name => headline(name),
    };
    let declared_type = keyword(&headline(fields.get(&["type"]).unwrap_or_default()));
    let kind = match CheckpointKind::of_type(&declared_type) {
        Some(kind) => TaskKind::Ask(checkpoint::from_prose(
            kind,
            &name,
            without_closing_rule(body),
        )),
        None => working_kind(&declared_type),
    };
    let files = fields.file_lists().chain(text_of(&children, &["files"]));
    let line = section.heading.number;
    let task = Task {
        name,
        kind,
        text: without_closing_rule(&document.text[section.heading.start..section.end]).to_owned(),
        line,
        files: files.flat_map(|text| declared.paths_in(text)).collect(),
        verify: text_of(&children, &["verify"])
            .or_else(|| fields.verify())
            .map(str::to_owned),
        tdd: declared_type == "tdd" || fields.get(&["tdd"]).and_then(truth).unwrap_or(false),
    };
    let after = list::items(fields.prerequisites().unwrap_or_default())
        .map(|text| Item { text, line })
        .collect();
    Draft {
        task,
        labels: vec![label],
        after,
    }
}
