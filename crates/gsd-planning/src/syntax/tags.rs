//! The XML-like tags of a plan.
//!
//! Three real plans in four are not XML: they hold `&&`, `Vec<u8>` and examples of the very tags
//! they are written in. So a tag counts only if it has a known name and stands where structure
//! stands: an opening tag first on its line or right after another tag. All else is text.

use std::ops::Range;
use std::sync::LazyLock;

use super::markdown::{Fence, Line, OpenFences, lines, unindented};
use super::{ascii_form, keyword};
use crate::syntax::pattern::{Regex, pattern};

pub(crate) struct Tags<'a> {
    text: &'a str,
    marks: Vec<Mark<'a>>,
}

struct Mark<'a> {
    start: usize,
    kind: MarkKind<'a>,
}

enum MarkKind<'a> {
    Opening(Opening<'a>),
    Fence(Fence),
    /// `end` is unknown if the comment is never closed.
    Comment {
        end: Option<usize>,
    },
}

struct Opening<'a> {
    name: &'static str,
    attributes: &'a str,
    line: usize,
    end: usize,
    closing: Option<Range<usize>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Element<'a> {
    pub name: &'static str,
    pub line: usize,
    /// With its tags.
    pub outer: Range<usize>,
    pub inner: Range<usize>,
    pub text: &'a str,
    pub closed: bool,
    attributes: &'a str,
}

/// Whether to look inside fenced code blocks.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fenced {
    Skip,
    Read,
}

impl<'a> Tags<'a> {
    /// Scans the text from byte `start`. The names in `vocabulary` are [`keyword`]s.
    pub fn scan(text: &'a str, start: usize, vocabulary: &[&'static str]) -> Self {
        let mut scanner = Scanner {
            text,
            vocabulary,
            marks: Vec::new(),
            open: Vec::new(),
            open_counts: vec![0; vocabulary.len()],
            open_comment: None,
        };
        for line in lines(text).filter(|line| line.start >= start) {
            scanner.line(line);
        }
        Self {
            text,
            marks: scanner.marks,
        }
    }

    /// The outermost elements in `range` that have one of `names`; other tags are looked through.
    /// An element that is never closed ends where the next begins.
    pub fn elements(
        &self,
        range: Range<usize>,
        names: &[&str],
        fenced: Fenced,
    ) -> Vec<Element<'a>> {
        let first = self.marks.partition_point(|mark| mark.start < range.start);
        let mut found: Vec<Element> = Vec::new();
        let mut fences = OpenFences::default();
        let mut resume = range.start;
        for mark in self.marks[first..]
            .iter()
            .take_while(|mark| mark.start < range.end)
        {
            match &mark.kind {
                _ if mark.start < resume => {}
                MarkKind::Fence(fence) if fenced == Fenced::Skip => fences.pass(*fence),
                _ if fences.any() => {}
                MarkKind::Comment { end: Some(end) } => resume = *end,
                MarkKind::Opening(tag) if names.contains(&tag.name) && tag.end <= range.end => {
                    if let Some(unclosed) = found.last_mut().filter(|last| !last.closed) {
                        unclosed.outer.end = mark.start;
                        unclosed.inner.end = mark.start;
                        unclosed.text = &self.text[unclosed.inner.clone()];
                    }
                    let closing = tag
                        .closing
                        .clone()
                        .filter(|closing| closing.end <= range.end);
                    let closed = closing.is_some();
                    let closing = closing.unwrap_or(range.end..range.end);
                    resume = if closed { closing.end } else { tag.end };
                    found.push(Element {
                        name: tag.name,
                        line: tag.line,
                        outer: mark.start..closing.end,
                        inner: tag.end..closing.start,
                        text: &self.text[tag.end..closing.start],
                        closed,
                        attributes: tag.attributes,
                    });
                }
                _ => {}
            }
        }
        // A fence that never closes is a slip, and must not hide the rest of the plan.
        if fences.any() {
            return self.elements(range, names, Fenced::Read);
        }
        found
    }

    pub fn children(&self, parent: &Element, names: &[&str]) -> Vec<Element<'a>> {
        self.elements(parent.inner.clone(), names, Fenced::Skip)
    }

    pub fn source(&self, range: Range<usize>) -> &'a str {
        &self.text[range]
    }
}

impl<'a> Element<'a> {
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"([\w-]+)\s*[=＝]\s*(?:["“”＂]([^"“”＂]*)|['‘’]([^'‘’]*)|([^\s]+))"#)
        });
        if !keyword(self.attributes).contains(name) {
            return None;
        }
        let found = ATTRIBUTE
            .captures_iter(self.attributes)
            .find(|found| keyword(&found[1]) == name)?;
        found
            .iter()
            .skip(2)
            .flatten()
            .next()
            .map(|value| value.as_str().trim())
    }
}

/// The text of the first element with one of `names` that holds any.
pub(crate) fn text_of<'a>(elements: &[Element<'a>], names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|&name| {
        let named = elements.iter().filter(|element| element.name == name);
        named
            .map(|element| element.text.trim())
            .find(|text| !text.is_empty())
    })
}

/// Undoes the escaping of authors who took the format for XML.
pub(crate) fn unescape(text: &str) -> String {
    if !text.contains('&') {
        return text.to_owned();
    }
    [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&apos;", "'"),
        ("&amp;", "&"),
    ]
    .iter()
    .fold(text.to_owned(), |text, (entity, plain)| {
        text.replace(entity, plain)
    })
}

struct Scanner<'a, 'v> {
    text: &'a str,
    vocabulary: &'v [&'static str],
    marks: Vec<Mark<'a>>,
    open: Vec<OpenTag>,
    /// How often each word of the vocabulary is in `open`, so a stray closing tag costs no search.
    open_counts: Vec<usize>,
    open_comment: Option<usize>,
}

struct OpenTag {
    word: usize,
    mark: usize,
    line: usize,
}

impl<'a> Scanner<'a, '_> {
    fn line(&mut self, line: Line<'a>) {
        let unindented = unindented(line.text);
        if let Some(fence) = Fence::parse(unindented) {
            self.marks.push(Mark {
                start: line.start,
                kind: MarkKind::Fence(fence),
            });
        }
        // Where an opening tag would be structure.
        let mut structure = line.start + line.text.len() - unindented.len();
        if self.text[structure..].starts_with("<!--") {
            self.open_comment = Some(self.marks.len());
            self.marks.push(Mark {
                start: structure,
                kind: MarkKind::Comment { end: None },
            });
        }
        if let Some(comment) = self.open_comment
            && let Some(at) = line.text.find("-->")
        {
            self.marks[comment].kind = MarkKind::Comment {
                end: Some(line.start + at),
            };
            self.open_comment = None;
        }

        // The word of an opening tag in running text, whose closing tag is text too.
        let mut mentioned = None;
        let mut resume = line.start;
        for at in memchr::memchr_iter(b'<', line.text.as_bytes()) {
            let start = line.start + at;
            if start < resume {
                continue;
            }
            let Some(tag) = Tag::parse(&self.text[start..]) else {
                continue;
            };
            let end = start + tag.length;
            let after = self
                .text
                .get(end..line.start + line.text.len())
                .unwrap_or_default();
            let name = keyword(tag.name);
            let word = self.vocabulary.iter().position(|&known| known == name);
            let is_structure = match word {
                None => start == structure || tag.closes,
                Some(word) if tag.closes => {
                    let opened_here = self
                        .open
                        .last()
                        .is_some_and(|open| open.word == word && open.line == line.number);
                    let is_mention = mentioned
                        .take_if(|&mut mentioned| mentioned == word)
                        .is_some();
                    let ends_line = after
                        .trim_start()
                        .chars()
                        .next()
                        .is_none_or(|next| next == '<');
                    let is_quoted = after.starts_with(['`', '"', '\'']);
                    let counts = !is_quoted
                        && (start == structure || opened_here || ends_line && !is_mention);
                    if counts {
                        self.close(word, start..end);
                    }
                    counts
                }
                Some(word) if start == structure => {
                    self.open(word, &tag, start, line.number);
                    resume = end;
                    true
                }
                Some(word) => {
                    let is_quoted = line.text[..at].ends_with(['`', '"', '\'']);
                    mentioned = (!is_quoted).then_some(word).or(mentioned);
                    false
                }
            };
            if is_structure {
                structure = end + after.len() - after.trim_start().len();
            }
        }
    }

    fn open(&mut self, word: usize, tag: &Tag<'a>, start: usize, line: usize) {
        let end = start + tag.length;
        let is_empty = tag.attributes.ends_with('/');
        if !is_empty {
            self.open.push(OpenTag {
                word,
                mark: self.marks.len(),
                line,
            });
            self.open_counts[word] += 1;
        }
        let opening = Opening {
            name: self.vocabulary[word],
            attributes: tag.attributes,
            line,
            end,
            closing: is_empty.then_some(end..end),
        };
        self.marks.push(Mark {
            start,
            kind: MarkKind::Opening(opening),
        });
    }

    /// Closes the innermost open `word`, and gives up on whatever was left open inside it.
    fn close(&mut self, word: usize, span: Range<usize>) {
        if self.open_counts[word] == 0 {
            return;
        }
        while let Some(open) = self.open.pop() {
            self.open_counts[open.word] -= 1;
            if open.word == word {
                if let MarkKind::Opening(opening) = &mut self.marks[open.mark].kind {
                    opening.closing = Some(span).filter(|span| span.start >= opening.end);
                }
                return;
            }
        }
    }
}

struct Tag<'a> {
    name: &'a str,
    attributes: &'a str,
    closes: bool,
    length: usize,
}

impl<'a> Tag<'a> {
    /// The tag that `text` starts with. Giving up at the next unquoted `<` keeps a scan linear.
    fn parse(text: &'a str) -> Option<Self> {
        let inside = text.strip_prefix('<')?;
        let (closes, inside) = inside
            .strip_prefix('/')
            .map_or((false, inside), |rest| (true, rest));
        let inside = inside.trim_start_matches(' ');
        let rest = inside
            .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        let name = &inside[..inside.len() - rest.len()];
        if name.is_empty()
            || !rest.starts_with(|c: char| c.is_whitespace() || matches!(c, '>' | '/'))
        {
            return None;
        }
        let mut quoted = false;
        for (at, c) in rest.char_indices() {
            match ascii_form(c) {
                '"' => quoted = !quoted,
                '\n' if quoted => return None,
                '<' if !quoted => return None,
                '>' if !quoted => {
                    let length = text.len() - rest.len() + at + c.len_utf8();
                    return Some(Self {
                        name,
                        attributes: rest[..at].trim(),
                        closes,
                        length,
                    });
                }
                _ => {}
            }
        }
        None
    }
}
