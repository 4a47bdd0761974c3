//! `key: value` blocks that look like YAML.
//!
//! A YAML parser rejects one real block in fifty and turns `2.10` into `2.1`. Here every value
//! stays text, and a line that makes no sense costs only itself.

mod json;

use std::ops::Range;

use super::list::{bullet_text, means_nothing, split_commas, unquoted};
use super::markdown::{Line, lines};
use super::{ascii_form, keyword};

/// How far down a title or a comment may push the block.
const MAX_LINES_ABOVE: usize = 8;

pub(crate) struct Frontmatter<'a> {
    /// The block with its delimiters.
    pub span: Range<usize>,
    pub closed: bool,
    pub fields: Fields<'a>,
}

#[derive(Default)]
pub(crate) struct Fields<'a>(pub Vec<Field<'a>>);

pub(crate) struct Field<'a> {
    /// As a [`keyword`].
    pub key: String,
    /// The key as written.
    pub name: &'a str,
    pub line: usize,
    pub span: Range<usize>,
    inline: &'a str,
    below: Vec<Line<'a>>,
}

pub(crate) struct Item<'a> {
    pub text: &'a str,
    pub line: usize,
}

/// One of a list, read both as a sentence and as a map, since `AC-01: It works` could be either.
pub(crate) struct Entry<'a> {
    pub text: String,
    pub fields: Fields<'a>,
}

impl<'a> Frontmatter<'a> {
    pub fn find(text: &'a str) -> Option<Self> {
        let mut rest = lines(text).filter(|line| !line.text.trim().is_empty());
        let (above, opening) =
            rest.by_ref()
                .take(MAX_LINES_ABOVE)
                .enumerate()
                .find(|(_, line)| {
                    is_rule(line.text) || matches!(line.text.trim(), "```yaml" | "```yml")
                })?;
        let mut rest = rest.peekable();
        rest.next_if(|line| is_rule(line.text) && !is_rule(opening.text));

        let mut block = Vec::new();
        let (mut end, mut closed) = (text.len(), false);
        for line in rest {
            closed = is_rule(line.text) || matches!(line.text.trim_end(), "..." | "```");
            if closed || opens_body(line.text) {
                end = if closed { line.end } else { line.start };
                break;
            }
            block.push(line);
        }
        let fields = Fields::parse(block);
        // Further down, a rule is more often just a rule.
        let is_metadata = match above {
            0 => !fields.0.is_empty(),
            _ => {
                closed
                    && fields
                        .get(&["phase", "plan", "wave", "dependson"])
                        .is_some()
            }
        };
        is_metadata.then_some(Self {
            span: opening.start..end,
            closed,
            fields,
        })
    }
}

fn is_rule(line: &str) -> bool {
    let rule = line.trim();
    // Deeper than a stray space, it is part of a block scalar.
    !line.starts_with("  ")
        && !matches!(rule, "" | "-" | "--")
        && rule.chars().all(|c| ascii_form(c) == '-')
}

fn opens_body(line: &str) -> bool {
    ["<objective", "<task", "<context", "<feature", "## ", "### "]
        .iter()
        .any(|tag| line.starts_with(tag))
}

impl<'a> Fields<'a> {
    pub fn parse(lines: impl IntoIterator<Item = Line<'a>>) -> Self {
        let mut fields: Vec<Field> = Vec::new();
        let mut margin = 0;
        for line in lines {
            let indent = line.text.chars().take_while(|c| c.is_whitespace()).count();
            let is_nested = fields.last().is_some_and(|above| {
                let is_indented =
                    indent > margin + 1 || line.text.starts_with('\t') && indent > margin;
                is_indented && above.may_have_children()
            });
            let own_key = if is_nested {
                None
            } else {
                split_key(line.text)
            };
            match (own_key, fields.last_mut()) {
                (Some((key, inline)), _) => {
                    margin = indent;
                    fields.push(Field::new(key, inline, line));
                }
                (_, Some(above)) => {
                    above.span.end = line.end;
                    above.below.push(line);
                }
                (_, None) => {}
            }
        }
        Self(fields)
    }

    /// The fields under any of `keys`. Several are found if the author repeated one.
    pub fn all(&self, keys: &[&str]) -> impl Iterator<Item = &Field<'a>> {
        self.0
            .iter()
            .filter(|field| keys.contains(&field.key.as_str()))
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Field<'a>> {
        self.all(keys).last()
    }

    pub fn scalar(&self, key: &str) -> Option<&'a str> {
        self.get(&[key])
            .map(Field::scalar)
            .filter(|value| !value.is_empty())
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get(&[key])
            .map(Field::text)
            .filter(|it| !it.is_empty())
    }

    pub fn list(&self, keys: &[&str]) -> Vec<Item<'a>> {
        self.all(keys).flat_map(Field::items).collect()
    }
}

impl<'a> Field<'a> {
    pub fn new(key: &'a str, inline: &'a str, line: Line<'a>) -> Self {
        Self {
            key: keyword(key),
            name: key,
            line: line.number,
            span: line.start..line.end,
            inline: without_comment(inline),
            below: Vec::new(),
        }
    }

    fn may_have_children(&self) -> bool {
        self.inline.is_empty() || self.inline.starts_with(['|', '>', '{'])
    }

    pub fn scalar(&self) -> &'a str {
        match self.below.first() {
            Some(line) if self.may_have_children() => unquoted(without_comment(line.text)),
            _ => unquoted(self.inline),
        }
    }

    /// Whether the value opens a `[` list and never closes it.
    pub fn is_unclosed(&self) -> bool {
        let closes = |text: &str| text.contains(|c| ascii_form(c) == ']');
        self.inline.starts_with(|c| ascii_form(c) == '[')
            && !closes(self.inline)
            && !self.below.iter().any(|line| closes(line.text))
    }

    /// Those of a value that is a map.
    pub fn fields(&self) -> Fields<'a> {
        Fields::parse(self.below.iter().copied())
    }

    /// A value in which quotes and escapes matter, such as a sentence or a pattern.
    pub fn text(&self) -> String {
        let is_block = self.inline.starts_with(['|', '>']) && self.inline.len() < 3;
        let first = (!is_block).then_some(self.inline);
        joined(
            first
                .into_iter()
                .chain(self.below.iter().map(|line| line.text)),
        )
    }

    /// Those of a list whose entries may be maps, or take several lines.
    pub fn entries(&self) -> Vec<Entry<'a>> {
        let indent = |line: &Line| line.text.len() - line.text.trim_start().len();
        let bullets = self
            .below
            .iter()
            .filter(|line| bullet_text(line.text).is_some());
        let Some(margin) = bullets.map(indent).min() else {
            let entry = |Item { text, .. }| Entry {
                text: text.to_owned(),
                fields: Fields::default(),
            };
            return self.items().into_iter().map(entry).collect();
        };
        let mut entries: Vec<Vec<Line>> = Vec::new();
        for &line in self
            .below
            .iter()
            .filter(|it| !it.text.trim_start().starts_with('#'))
        {
            match (bullet_text(line.text), entries.last_mut()) {
                (Some(text), _) if indent(&line) <= margin + 1 => {
                    entries.push(
                        match text.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
                            Some(inside) => {
                                pairs(inside).map(|text| Line { text, ..line }).collect()
                            }
                            None => vec![Line { text, ..line }],
                        },
                    );
                }
                (_, Some(entry)) => entry.push(line),
                (_, None) => {}
            }
        }
        let entry = |lines: Vec<Line<'a>>| Entry {
            text: joined(lines.iter().map(|line| line.text)),
            fields: Fields::parse(lines),
        };
        entries.into_iter().map(entry).collect()
    }

    fn items(&self) -> Vec<Item<'a>> {
        let below = self
            .below
            .iter()
            .map(|line| (without_comment(line.text), line.number));
        let mut items = Vec::new();
        let (mut in_brackets, mut in_bullets) = (false, false);
        for (text, line) in std::iter::once((self.inline, self.line)).chain(below) {
            let values = if let Some(value) = bullet_text(text) {
                in_bullets = true;
                vec![map_value(value)]
            } else if let Some(rest) = text
                .strip_prefix(|c| ascii_form(c) == '[')
                .or(in_brackets.then_some(text))
            {
                let inside = before_closing_bracket(rest);
                in_brackets = inside.is_none();
                split_commas(inside.unwrap_or(rest))
            } else if let Some(value) = text.strip_prefix('-') {
                vec![value]
            } else if means_nothing(text) || matches!(text, "|" | ">" | "|-" | ">-") {
                continue;
            } else if line == self.line || self.may_have_children() && !in_bullets {
                split_commas(text)
            } else {
                continue;
            };
            let values = values
                .into_iter()
                .map(unquoted)
                .filter(|text| !means_nothing(text));
            items.extend(values.map(|text| Item { text, line }));
        }
        items
    }
}

/// One line, without the quotes around it. An escape that YAML does not know is kept, for a pattern.
fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let lines = Vec::from_iter(lines.map(str::trim).filter(|line| !line.is_empty()));
    let text = lines.join(" ");
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    if let Some(inside) = inside('"') {
        let parts = inside.split(r"\\").map(|part| part.replace("\\\"", "\""));
        Vec::from_iter(parts).join("\\")
    } else if let Some(inside) = inside('\'') {
        inside.replace("''", "'")
    } else {
        text
    }
}

/// The `key: value` pairs between a map's braces.
fn pairs(inside: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let mut depth = 0_usize;
    inside.split(move |c| {
        match c {
            '"' => is_quoted = !is_quoted,
            '[' if !is_quoted => depth += 1,
            ']' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && !is_quoted && depth == 0
    })
}

/// A list may hold maps, whose first entry names the thing: `- path: src/a.rs`.
fn map_value(item: &str) -> &str {
    match split_key(item) {
        Some(("path" | "file" | "plan" | "id", value)) => value,
        _ => item,
    }
}

fn before_closing_bracket(text: &str) -> Option<&str> {
    let mut depth = 0_usize;
    for (at, c) in text.char_indices() {
        match ascii_form(c) {
            '[' => depth += 1,
            ']' if depth == 0 => return Some(&text[..at]),
            ']' => depth -= 1,
            _ => {}
        }
    }
    None
}

fn split_key(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once([':', '：'])?;
    let key = unquoted(key.trim());
    let is_key = key.starts_with(char::is_alphabetic)
        && key
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(ascii_form(c), '_' | '-' | ' '));
    is_key.then(|| (key, value.trim()))
}

fn without_comment(value: &str) -> &str {
    let value = value.trim();
    if value.starts_with('#') {
        return "";
    }
    let comment = value
        .match_indices('#')
        .map(|(at, _)| at)
        .find(|&at| value[..at].ends_with(char::is_whitespace));
    match comment {
        Some(at) if value[..at].matches('"').count().is_multiple_of(2) => value[..at].trim_end(),
        _ => value,
    }
}
