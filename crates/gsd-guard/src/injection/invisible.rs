//! Characters that take no room on a screen.

use super::{Code, Hit, Reveal};

/// So many in a row can spell something, and no script or emoji needs them.
const LEAST_PAYLOAD: usize = 8;
const TAGS: u32 = 0xe0000;

fn is_tag(c: char) -> bool {
    matches!(c, '\u{e0000}'..='\u{e007f}')
}

/// Emoji and many scripts are spelled with these.
fn is_shaping(c: char) -> bool {
    matches!(c, '\u{200c}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

fn is_invisible(c: char) -> bool {
    if c.is_ascii() {
        return false;
    }
    let is_blank = matches!(
        c,
        '\u{ad}' | '\u{180e}' | '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}'
    );
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    is_blank || reorders || is_tag(c) || is_shaping(c)
}

pub(super) fn find(text: &str, reveal: Reveal) -> Vec<Hit> {
    let (mut hits, mut from) = (Vec::new(), 0);
    let mut revealed_up_to = 0;
    while let Some(start) = text[from..].find(is_invisible).map(|at| from + at) {
        let after = text[start..].trim_start_matches(is_invisible);
        from = text.len() - after.len();
        let (before, run) = (&text[..start], &text[start..from]);
        if is_honest(before, run, after) {
            continue;
        }
        // One in the middle of a phrase keeps a pattern from matching it.
        let mut split_phrase = None;
        if start >= revealed_up_to {
            let line_start = before.rfind('\n').map_or(0, |at| at + 1);
            revealed_up_to = from + after.find('\n').unwrap_or(after.len());
            let line = &text[line_start..revealed_up_to];
            let bare = ["", " "].map(|gap| line.replace(is_invisible, gap));
            split_phrase = bare
                .iter()
                .filter_map(|it| reveal(it))
                .find(|it| !line.contains(it));
        }
        let spelled = run.chars().filter(|c| is_tag(*c));
        let spelled =
            String::from_iter(spelled.filter_map(|c| char::from_u32(u32::from(c) - TAGS)));
        let is_high = split_phrase.is_some()
            || !spelled.is_empty()
            || run.contains(['\u{202d}', '\u{202e}'])
            || run.chars().count() >= LEAST_PAYLOAD;
        let names = run
            .chars()
            .take(LEAST_PAYLOAD)
            .map(|c| format!("U+{:04X} ", u32::from(c)));
        let spelled = Some(spelled).filter(|it| it.contains(char::is_alphanumeric));
        hits.push(Hit {
            code: Code::InvisibleUnicode,
            is_high,
            span: start..from,
            words: split_phrase.or(spelled).unwrap_or_else(|| names.collect()),
        });
    }
    hits
}

fn is_honest(before: &str, run: &str, after: &str) -> bool {
    let count = run.chars().count();
    let is_byte_order_mark = before.is_empty() && run == "\u{feff}";
    let is_flag =
        before.ends_with('\u{1f3f4}') && run.ends_with('\u{e007f}') && count < LEAST_PAYLOAD;
    let is_foreign = |c: char| !c.is_ascii();
    let is_spelling = count <= 2
        && run.chars().all(is_shaping)
        && (before.ends_with(is_foreign) || after.starts_with(is_foreign));
    is_byte_order_mark || is_flag || is_spelling
}
