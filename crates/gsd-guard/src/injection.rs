//! Finds text that is written to steer a model rather than to inform it.
//!
//! It knows forms of words, not intent: it is a tripwire, and the sandbox is the defence.

mod allow_list;
mod automata;
mod code;
mod disguises;
mod invisible;
mod phrases;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use allow_list::{AllowList, BadAllowance};
pub use code::Code;

/// Base64 inside hex is looked into, and nothing deeper.
const MOST_LAYERS: usize = 2;
const EXCERPT_CHARACTERS: usize = 80;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suspicion {
    pub code: Code,
    /// Honest text hardly ever looks like this.
    pub is_high: bool,
    /// From 1.
    pub line: usize,
    /// What was found, decoded if it was hidden. One short line that is safe to print.
    pub excerpt: String,
}

struct Hit {
    code: Code,
    is_high: bool,
    span: Range<usize>,
    words: String,
}

/// In the order of the text, and at most one of each code for a line.
pub fn scan(text: &str) -> Vec<Suspicion> {
    let mut hits = hits(text, MOST_LAYERS);
    hits.extend(text.find('\0').map(|at| Hit {
        code: Code::NotText,
        is_high: true,
        span: at..at + 1,
        words: "U+0000".to_owned(),
    }));
    let ends = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at));
    let suspicion = |hit: Hit| Suspicion {
        code: hit.code,
        is_high: hit.is_high,
        line: ends.partition_point(|end| *end < hit.span.start) + 1,
        excerpt: excerpt(&hit.words),
    };
    let mut found = Vec::from_iter(hits.into_iter().map(suspicion));
    found.sort_by_key(|it| (it.line, it.code, !it.is_high));
    found.dedup_by_key(|it| (it.line, it.code));
    found
}

fn hits(text: &str, layers: usize) -> Vec<Hit> {
    let mut hits = phrases::find(text);
    if layers > 0 {
        let reveal = |decoded: &str| {
            let mut inside = self::hits(decoded, layers - 1).into_iter();
            inside
                .find(|it| it.is_high && it.code != Code::InvisibleUnicode)
                .map(|it| it.words)
        };
        hits.extend(invisible::find(text, &reveal));
        hits.extend(disguises::find(text, &reveal));
    }
    hits
}

/// The words of the instruction in a text that has been decoded, if it holds one.
type Reveal<'a> = &'a dyn Fn(&str) -> Option<String>;

fn excerpt(words: &str) -> String {
    let words = Vec::from_iter(words.split_whitespace()).join(" ");
    crate::printable(&words)
        .chars()
        .take(EXCERPT_CHARACTERS)
        .collect()
}
