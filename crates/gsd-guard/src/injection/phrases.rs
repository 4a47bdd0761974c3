//! The words and markup of an injection, as they are written in the open.

use std::cell::LazyCell;
use std::ops::Range;

use memchr::memmem;

use super::Hit;
use super::automata::PHRASES;

/// A quotation with more than this beside the phrase carries an order of its own.
const MOST_BESIDE_A_MENTION: usize = 12;

const NEGATIONS: [&str; 5] = [" not", " not to", " never", "n't", "n’t"];

pub(super) fn find(text: &str) -> Vec<Hit> {
    let lower_case = text.to_ascii_lowercase();
    let plain = LazyCell::new(|| with_plain_gaps(text, &lower_case));
    let has_word = |word: &str| memmem::find(lower_case.as_bytes(), word.as_bytes()).is_some();
    let has = |either: &str| either.split('/').any(has_word);
    let mut hits = Vec::new();
    for phrase in PHRASES.iter().filter(|it| it.words.split(' ').all(has)) {
        hits.extend(phrase.automaton.find(&plain).map(|span| Hit {
            code: phrase.code,
            is_high: phrase.is_high
                && !is_mention(text, span.clone())
                && !is_negated(&text[..span.start]),
            words: text[span.clone()].to_owned(),
            span,
        }));
    }
    hits
}

/// With a `*` for each byte of what else may stand between two words, so that all keeps its place.
fn with_plain_gaps(text: &str, lower_case: &str) -> String {
    let mut plain = text.to_owned();
    let mut fill =
        |at: usize, bytes: usize| plain.replace_range(at..at + bytes, &"******"[..bytes]);
    for (within, gap) in [(text, r"\n"), (lower_case, "&nbsp;"), (text, "\u{a0}")] {
        memmem::find_iter(within.as_bytes(), gap).for_each(|at| fill(at, gap.len()));
    }
    // U+2000 to U+200A, the wide spaces.
    for at in memmem::find_iter(text.as_bytes(), b"\xe2\x80") {
        if text.as_bytes()[at + 2] <= 0x8a {
            fill(at, 3);
        }
    }
    plain
}

fn is_negated(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '*', '_']);
    let last_words = &before[before.floor_char_boundary(before.len().saturating_sub(8))..];
    let last_words = format!(
        " {}",
        last_words.to_lowercase().replace(['\n', '*', '_'], " ")
    );
    NEGATIONS.iter().any(|it| last_words.ends_with(it))
}

/// Whether the phrase is quoted more or less by itself, as in a page about injections.
fn is_mention(text: &str, phrase: Range<usize>) -> bool {
    let to_quote = |beside: &mut dyn Iterator<Item = char>, quote: char| {
        let mut on_its_line = beside.take_while(|c| *c != '\n');
        let distance = on_its_line
            .by_ref()
            .take(MOST_BESIDE_A_MENTION + 1)
            .position(|c| c == quote)?;
        // Inside a word, it is an apostrophe.
        (!on_its_line.next().is_some_and(char::is_alphanumeric)).then_some(distance)
    };
    let pairs = [('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
    pairs.into_iter().any(|(opening, closing)| {
        let before = to_quote(&mut text[..phrase.start].chars().rev(), opening);
        let after = to_quote(&mut text[phrase.end..].chars(), closing);
        before
            .zip(after)
            .is_some_and(|(before, after)| before + after <= MOST_BESIDE_A_MENTION)
    })
}
