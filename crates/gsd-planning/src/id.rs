//! Phase numbers and plan ids, compared as people mean them: `3` is `03`, and `2.10` follows `2.9`.

use std::sync::LazyLock;

use crate::syntax::ascii_form;
use crate::syntax::pattern::{Regex, pattern};

/// The spelling by which ids are compared: lower case, no leading zeros, words joined by `-`.
pub(crate) fn key(id: &str) -> String {
    let mut key = String::with_capacity(id.len());
    let mut chars = id.trim().chars().map(ascii_form).peekable();
    while let Some(c) = chars.next() {
        let is_padding = c == '0'
            && chars.peek().is_some_and(char::is_ascii_digit)
            && !key.ends_with(|last: char| last.is_ascii_digit());
        if c.is_whitespace() || matches!(c, '-' | '_') {
            if !key.ends_with('-') {
                key.push('-');
            }
        } else if !c.is_ascii() {
            key.extend(c.to_lowercase());
        } else if !is_padding {
            key.push(c.to_ascii_lowercase());
        }
    }
    key
}

/// A phase's number without the zero that pads it.
pub fn plain_number(number: &str) -> &str {
    match number.as_bytes() {
        [b'0', b'0'..=b'9', ..] => &number[1..],
        _ => number,
    }
}

/// Digits, an optional letter, then any number of `.digits`: `3`, `12A`, `2.1.3`.
pub(crate) fn is_phase_number(word: &str) -> bool {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[0-9]+[A-Za-z]?(\.[0-9]+[A-Za-z]?)*$"));
    NUMBER.is_match(word)
}

pub(crate) fn has_digit(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}

pub(crate) fn first_word(key: &str) -> &str {
    key.split_once('-').map_or(key, |(first, _)| first)
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Run {
    /// Compared by length first, so that no number is too large.
    Number {
        length: usize,
        digits: Vec<u8>,
    },
    Text(Vec<u8>),
}

/// A sort key under which `2 < 2.1 < 2.10 < 2A < 3 < 10`.
pub(crate) fn natural_order(id: &str) -> Vec<Run> {
    key(id)
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
        .map(|run| match run {
            [b'0'..=b'9', ..] => Run::Number {
                length: run.len(),
                digits: run.to_vec(),
            },
            _ => Run::Text(run.to_vec()),
        })
        .collect()
}

/// Orders phase numbers or plan ids. `3` and `03` are equal.
pub fn compare_numbers(one: &str, other: &str) -> std::cmp::Ordering {
    natural_order(one).cmp(&natural_order(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_case_and_width_do_not_matter() {
        for (written, expected) in [
            ("07-02", "7-2"),
            ("07.10-W01", "7.10-w1"),
            ("00-100", "0-100"),
            ("０７－０２", "7-2"),
            (" 07 – 02 ", "7-2"),
        ] {
            assert_eq!(key(written), expected);
        }
    }

    #[test]
    fn insertions_sort_between_their_neighbours() {
        let sorted = ["2", "02.1", "2.9", "2.10", "2A", "03", "10", "cleanup"];
        assert!(sorted.map(natural_order).is_sorted());
    }
}
