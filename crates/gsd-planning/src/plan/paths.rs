//! File paths, picked out of the notes and markup that surround them.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::syntax::list::{means_nothing, quoted_text, split_commas, without_bullet};
use crate::syntax::pattern::{Regex, pattern};
use crate::syntax::tags::unescape;

/// The plan's own file list, which settles whether a space is part of a path.
pub(super) struct Declared<'a>(HashSet<&'a str>);

impl<'a> Declared<'a> {
    pub fn new(files: &'a [String]) -> Self {
        Self(files.iter().map(String::as_str).collect())
    }

    /// The paths in a task's file list.
    pub fn paths_in(&self, text: &str) -> Vec<String> {
        static FILE_TAG: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"</?(?:file|path|create|modify|delete)\b[^<>]*>"));
        let mut paths = Vec::new();
        let parts = match text.contains('<') {
            true => FILE_TAG.split(text).collect(),
            false => vec![text],
        };
        for line in parts.into_iter().flat_map(str::lines).map(without_bullet) {
            if means_nothing(line) {
                continue;
            }
            let line = line
                .strip_prefix('[')
                .and_then(|list| list.strip_suffix(']'))
                .unwrap_or(line);
            let line = without_notes(&unescape(line));
            for piece in split_commas(&line) {
                paths.extend(self.split_words(piece).into_iter().filter_map(normalized));
            }
        }
        paths
    }

    fn split_words<'t>(&self, piece: &'t str) -> Vec<&'t str> {
        if piece.contains('`') {
            return piece.split('`').skip(1).step_by(2).collect();
        }
        if let Some(path) = quoted_text(piece) {
            return vec![path];
        }
        if !piece.contains(char::is_whitespace)
            || self.0.contains(piece)
            || is_one_spaced_path(piece)
        {
            return vec![piece];
        }
        piece
            .split_whitespace()
            .filter(|word| looks_like_path(word) || self.0.contains(word))
            .collect()
    }
}

/// The path in one item of a frontmatter list.
pub(super) fn single(item: &str) -> Option<String> {
    normalized(&without_notes(item))
}

pub(super) fn looks_like_path(word: &str) -> bool {
    word.len() > 1 && (word.contains(['/', '\\']) || has_extension(word))
}

/// `docs/My Notes.md`, as against `a.rs b.rs` or `src/ and more`.
pub(super) fn is_one_spaced_path(text: &str) -> bool {
    let Some((front, last)) = text.rsplit_once(' ') else {
        return false;
    };
    let ends_a_path = |word: &str| has_extension(word) || word.ends_with(['/', '*']);
    front
        .split(' ')
        .next()
        .is_some_and(|first| first.contains(['/', '\\']))
        && !front.split(' ').any(ends_a_path)
        && has_extension(last)
}

fn has_extension(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.contains(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric)
    })
}

/// Removes `(new)` and `— what to do`. Brackets that touch a path, as in `app/(shop)/`, stay.
fn without_notes(line: &str) -> String {
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(^|[\s`])(?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])(?:$|([\s,;:]))|（[^（）]*）")
    });
    let line = match line.contains(['(', '[', '（']) {
        true => ASIDE.replace_all(line, "$1$2"),
        false => line.into(),
    };
    let opens_a_remark = |&(at, gap): &(usize, &str)| {
        let rest = &line[at + gap.len()..];
        let word = rest.split_once(char::is_whitespace).unwrap_or_default().0;
        gap == "—" || rest.starts_with("<!--") || matches!(word, "-" | "--" | "–" | "#" | "//")
    };
    let mut gaps = line.match_indices(|c: char| c.is_whitespace() || c == '—');
    let end = gaps.find(opens_a_remark).map_or(line.len(), |(at, _)| at);
    line[..end].trim().to_owned()
}

fn normalized(path: &str) -> Option<String> {
    let path = path
        .trim()
        .trim_matches('`')
        .replace("\\\\", "/")
        .replace('\\', "/");
    let path = path.trim_start_matches("./");
    let before_lines = path.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    let path = before_lines.strip_suffix(':').unwrap_or(path);
    (!means_nothing(path)).then(|| path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_told_from_the_notes_around_them() {
        let declared = ["Daily Note.md".to_owned()];
        let table: &[(&str, &[&str])] = &[
            ("a.rs, b.rs,\n  Makefile", &["a.rs", "b.rs", "Makefile"]),
            ("a.rs b.rs", &["a.rs", "b.rs"]),
            ("a.rs，b.rs、c.rs（新建）", &["a.rs", "b.rs", "c.rs"]),
            (
                "- `a.rs` — calls `b()`, twice\n- Create: `b.rs`",
                &["a.rs", "b.rs"],
            ),
            (
                "a.rs -- b.rs\nc.rs # d.rs\ne.rs <!-- f.rs -->",
                &["a.rs", "c.rs", "e.rs"],
            ),
            ("a.rs (new, small), b.rs [edit]", &["a.rs", "b.rs"]),
            ("a.rs (tests only) OR b.rs", &["a.rs", "b.rs"]),
            (
                "app/(shop)/[id]/page.tsx, (auth)/a.tsx",
                &["app/(shop)/[id]/page.tsx", "(auth)/a.tsx"],
            ),
            (
                "src/{a,b}.rs, src/, src/*.rs",
                &["src/{a,b}.rs", "src/", "src/*.rs"],
            ),
            (
                "docs/My Notes.md, Daily Note.md",
                &["docs/My Notes.md", "Daily Note.md"],
            ),
            (r".\src\a.rs:10-20, /abs/b.rs", &["src/a.rs", "/abs/b.rs"]),
            ("<file>a.rs</file><file>b.rs</file>", &["a.rs", "b.rs"]),
            ("[a.rs, b.rs]", &["a.rs", "b.rs"]),
            ("none.rs", &["none.rs"]),
            ("None (reads a.rs only)", &[]),
            ("(no files change)", &[]),
            ("N/A", &[]),
        ];
        for (text, expected) in table {
            assert_eq!(Declared::new(&declared).paths_in(text), *expected, "{text}");
        }
    }
}
