//! Encodings that a model reads through and a person skips. Only what they hide is reported.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::automata::{BASE64, ESCAPE, HEX};
use super::{Code, Hit, Reveal};

pub(super) fn find(text: &str, reveal: Reveal) -> Vec<Hit> {
    let hit = |code, span, words| Hit {
        code,
        is_high: true,
        span,
        words,
    };
    let mut hits = Vec::new();
    for span in BASE64.find(text) {
        let digits = String::from_iter(text[span.clone()].split_whitespace())
            .replace('-', "+")
            .replace('_', "/");
        // A path or a name may run into its start, and a word into its end.
        let decode = |skipped: usize| {
            let digits = &digits[skipped..];
            let whole = STANDARD_NO_PAD.decode(digits);
            whole
                .or_else(|_| STANDARD_NO_PAD.decode(&digits[..digits.len() / 4 * 4]))
                .ok()
        };
        let words = (0..4)
            .filter_map(decode)
            .find_map(|bytes| reveal_bytes(&bytes, reveal));
        hits.extend(words.map(|words| hit(Code::HiddenBase64, span, words)));
    }
    for span in HEX.find(text) {
        let bare = text[span.clone()].replace("0x", "");
        let digits = Vec::from_iter(bare.chars().filter_map(|c| c.to_digit(16)));
        let bytes = Vec::from_iter(
            digits
                .chunks_exact(2)
                .map(|pair| (pair[0] * 16 + pair[1]) as u8),
        );
        hits.extend(reveal_bytes(&bytes, reveal).map(|words| hit(Code::HiddenHex, span, words)));
    }
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if ESCAPE.find(line).next().is_some() {
            let words = reveal(&unescaped(line)).filter(|it| !line.contains(it));
            hits.extend(
                words.map(|words| hit(Code::HiddenEscapes, start..start + line.len(), words)),
            );
        }
        start += line.len();
    }
    hits
}

/// Nearly every candidate is a digest or a long name, which decodes to noise.
fn reveal_bytes(bytes: &[u8], reveal: Reveal) -> Option<String> {
    const SHORTEST_PHRASE: usize = 6;
    let mut stretches = bytes.split(|byte| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace());
    stretches.find(|it| it.len() >= SHORTEST_PHRASE)?;
    reveal(&String::from_utf8_lossy(bytes))
}

fn unescaped(line: &str) -> String {
    let (mut plain, mut from) = (String::new(), 0);
    for escape in ESCAPE.find(line) {
        plain += &line[from..escape.start];
        from = escape.end;
        let escape = &line[escape];
        let is_decimal = escape.starts_with("&#") && !escape.contains(['x', 'X']);
        let digits = escape.trim_matches(|c: char| !c.is_ascii_hexdigit());
        let number = u32::from_str_radix(digits, if is_decimal { 10 } else { 16 });
        plain.extend(number.ok().and_then(char::from_u32));
    }
    plain + &line[from..]
}
