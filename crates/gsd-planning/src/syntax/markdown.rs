//! Lines, headings and `**Label:** value` fields.
//!
//! A CommonMark parser takes the text after a tag for raw HTML, and hides the headings in it.

use std::ops::Range;

use super::keyword;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Line<'a> {
    /// Without the line end.
    pub text: &'a str,
    /// From 1.
    pub number: usize,
    pub start: usize,
    /// Where the next line starts.
    pub end: usize,
}

pub(crate) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    breaks.zip(1..).scan(0, |end, (at, number)| {
        let start = std::mem::replace(end, text.len().min(at + 1));
        (start < text.len()).then(|| Line {
            text: &text[start..at],
            number,
            start,
            end: *end,
        })
    })
}

/// As [`str::trim_start`], and several times quicker over plain spaces.
pub(crate) fn unindented(line: &str) -> &str {
    line.trim_ascii_start().trim_start()
}

/// A line that opens or closes a code block.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fence {
    mark: char,
    length: usize,
    names_language: bool,
}

impl Fence {
    pub fn parse(line: &str) -> Option<Self> {
        let line = unindented(line);
        let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let rest = line.trim_start_matches(mark);
        let length = line.len() - rest.len();
        let names_language = rest.trim_start().starts_with(char::is_alphabetic);
        (length >= 3 && !rest.contains(mark)).then_some(Self {
            mark,
            length,
            names_language,
        })
    }
}

/// Tracks code blocks. Authors nest fences of equal length, so one that names a language opens.
#[derive(Default)]
pub(crate) struct OpenFences(Vec<Fence>);

impl OpenFences {
    pub fn pass(&mut self, fence: Fence) {
        match self.0.last() {
            Some(open) if open.mark != fence.mark || open.length > fence.length => {}
            Some(_) if !fence.names_language => drop(self.0.pop()),
            _ => self.0.push(fence),
        }
    }

    pub fn any(&self) -> bool {
        !self.0.is_empty()
    }
}

/// The lines outside code blocks and comments. One that never ends is a slip, and hides nothing.
pub(crate) fn prose(text: &str) -> Vec<Line<'_>> {
    let (mut prose, mut hidden) = (Vec::new(), Vec::new());
    let mut fences = OpenFences::default();
    let mut in_comment = false;
    for line in lines(text) {
        if in_comment || !fences.any() && unindented(line.text).starts_with("<!--") {
            in_comment = !line.text.contains("-->");
        } else if let Some(fence) = Fence::parse(line.text) {
            fences.pass(fence);
        } else if !fences.any() {
            prose.push(line);
        }
        if in_comment || fences.any() {
            hidden.push(line);
        } else {
            hidden.clear();
        }
    }
    prose.append(&mut hidden);
    prose
}

/// A heading with everything under it, subsections included.
pub(crate) struct Section<'a> {
    pub level: usize,
    pub title: &'a str,
    pub heading: Line<'a>,
    pub end: usize,
}

impl Section<'_> {
    pub fn body(&self) -> Range<usize> {
        self.heading.end..self.end
    }

    pub fn is_titled(&self, titles: &[&str]) -> bool {
        titles.contains(&keyword(self.title).as_str())
    }
}

pub(crate) fn heading(line: &str) -> Option<(usize, &str)> {
    let line = unindented(line);
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    let is_set_off = title.starts_with(char::is_whitespace) || level > 1;
    ((1..=6).contains(&level) && is_set_off).then(|| (level, title.trim()))
}

pub(crate) fn sections(text: &str) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for line in prose(text) {
        let Some((level, title)) = heading(line.text) else {
            continue;
        };
        while let Some(ended) = open.pop_if(|&mut index| sections[index].level >= level) {
            sections[ended].end = line.start;
        }
        open.push(sections.len());
        sections.push(Section {
            level,
            title,
            heading: line,
            end: text.len(),
        });
    }
    sections
}

/// The label and value of `**Label:** value` or `**Label**: value`, bulleted or not.
pub(crate) fn labelled(line: &str) -> Option<(&str, &str)> {
    const COLONS: [char; 2] = [':', '：'];
    let line = unindented(line);
    let item = line.strip_prefix(['-', '*', '>']);
    let item = item.filter(|rest| rest.starts_with(char::is_whitespace));
    let bold = item.map_or(line, unindented).strip_prefix("**")?;
    let (label, rest) = bold.split_at(bold.find(|c| c == '*' || COLONS.contains(&c))?);
    let value = match rest.strip_prefix(COLONS) {
        Some(rest) => rest.trim_start().strip_prefix("**")?,
        None => match rest.strip_prefix("**")?.trim_start() {
            "" => "",
            rest => rest.strip_prefix(COLONS)?,
        },
    };
    (!label.is_empty()).then(|| (label, value.trim()))
}

/// Removes the indentation that the lines after the first have in common.
pub(crate) fn dedent(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = text
        .lines()
        .skip(1)
        .filter(|line| !line.trim().is_empty())
        .map(indent)
        .min();
    let lines: Vec<&str> = text
        .lines()
        .map(|line| line[indent(line).min(margin.unwrap_or(0))..].trim_end())
        .collect();
    lines.join("\n").trim().to_owned()
}

/// Trims `text`, and the `---` that sets it off from what follows.
pub(crate) fn without_closing_rule(text: &str) -> &str {
    let text = text.trim();
    text.strip_suffix("\n---").map_or(text, str::trim_end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_bold_and_has_a_colon_or_the_line_to_itself() {
        for (line, expected) in [
            ("**Goal:** Ship **it** ", Some(("Goal", "Ship **it**"))),
            ("  - **Depends on** : 2: A", Some(("Depends on", "2: A"))),
            ("*\u{a0}**目标： **上线", Some(("目标", "上线"))),
            ("> **Plans** ", Some(("Plans", ""))),
            ("**Bold** words: more", None),
            ("**Note: more**", None),
            ("-**Goal:** A", None),
            ("***Goal:*** A", None),
            ("**:** A", None),
            ("A **Goal:** B", None),
        ] {
            assert_eq!(labelled(line), expected, "{line}");
        }
    }
}
