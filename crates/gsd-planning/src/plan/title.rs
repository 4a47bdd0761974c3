//! A one-line name for a plan.

use std::sync::LazyLock;

use super::document::Document;
use crate::syntax::pattern::{Regex, pattern};
use crate::syntax::tags::{text_of, unescape};
use crate::syntax::{headline, list, markdown};

pub(super) fn of(document: &Document) -> Option<String> {
    let field = |key| document.fields.scalar(key);
    let title = |text: &str| Some(unescape(&headline(text))).filter(|it| !it.is_empty());
    let sentence = |text: &str| title(&first_sentence(text));
    (field("title").and_then(title))
        .or_else(|| sentence(text_of(&document.elements, &["objective"])?))
        .or_else(|| title(top_heading(document)?))
        .or_else(|| sentence(field("objective").or(field("goal"))?))
        .or_else(|| sentence(document.section_text(&["objective", "goal", "目标"])?))
}

/// The top heading, without a prefix such as `Plan: 1-1 —`.
fn top_heading<'a>(document: &Document<'a>) -> Option<&'a str> {
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)^(?:(?:(?:phase|plan)(?:$|[\s:：,–—-])|[a-z]?\d[\w.-]*)[\s:：,–—-]*)+")
    });
    let title = document
        .sections()
        .first()
        .filter(|section| section.level == 1)?
        .title;
    Some(&title[PREFIX.find(title).map_or(0, |prefix| prefix.end())..])
}

/// Joins the lines of a sentence that was wrapped.
fn first_sentence(text: &str) -> String {
    let mut lines = text
        .lines()
        .map(str::trim)
        .skip_while(|line| line.is_empty() || markdown::heading(line).is_some());
    let first = lines.next().unwrap_or_default();
    let first = markdown::labelled(first).map_or(list::without_bullet(first), |(_, value)| value);
    let continued = lines.take_while(|line| {
        !line.is_empty()
            && list::bullet_text(line).is_none()
            && !line.starts_with("Purpose")
            && !line.starts_with("Output")
    });
    let paragraph = std::iter::once(first)
        .chain(continued)
        .collect::<Vec<_>>()
        .join(" ");
    let full_stop = paragraph.match_indices(". ").map(|(at, _)| at).find(|&at| {
        !["e.g", "i.e", "vs"]
            .iter()
            .any(|short| paragraph[..at].ends_with(short))
    });
    let end = full_stop
        .into_iter()
        .chain(paragraph.find('。'))
        .min()
        .unwrap_or(paragraph.len());
    paragraph[..end]
        .trim_end_matches(['.', ':', '：'])
        .replace("**", "")
}
