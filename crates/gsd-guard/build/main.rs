//! Turns the scanner's patterns into automata, for `src/injection/automata.rs`. A hook that compiled
//! them itself would spend half its time on that.

mod patterns;

use std::path::PathBuf;
use std::{env, fs};

use regex_automata::dfa::regex::Regex;
use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;

fn main() {
    println!("cargo::rerun-if-changed=build");
    let mut code = "pub static PHRASES: &[Phrase] = &[\n".to_owned();
    for (index, ((kind, is_high), words, pattern)) in patterns::PHRASES.iter().enumerate() {
        let pattern = format!("(?imx){}", pattern.replace('~', patterns::GAP));
        let automaton = automaton(&index.to_string(), &pattern);
        code += &format!(
            "Phrase {{ code: Code::{kind}, is_high: {is_high}, words: {words:?}, automaton: {automaton} }},\n"
        );
    }
    code += "];\n";
    for (name, pattern) in [
        ("BASE64", patterns::BASE64),
        ("HEX", patterns::HEX),
        ("ESCAPE", patterns::ESCAPE),
    ] {
        code += &format!(
            "pub static {name}: &Automaton = {};\n",
            automaton(name, pattern)
        );
    }
    write("automata.rs", code.as_bytes());
}

/// Writes the automaton's tables, and gives the expression that embeds them.
fn automaton(name: &str, pattern: &str) -> String {
    let small = dense::Config::new()
        .minimize(true)
        .start_kind(StartKind::Unanchored);
    let regex = Regex::builder()
        .dense(small)
        .syntax(syntax::Config::new().unicode(false).utf8(false))
        .thompson(thompson::Config::new().utf8(false))
        .build(pattern)
        .unwrap_or_else(|error| panic!("{pattern}: {error:?}"));
    assert!(
        !regex.forward().has_empty(),
        "{pattern} matches an empty text"
    );
    for (direction, table) in [("forward", regex.forward()), ("reverse", regex.reverse())] {
        let (bytes, padding) = match env::var("CARGO_CFG_TARGET_ENDIAN").as_deref() {
            Ok("big") => table.to_bytes_big_endian(),
            _ => table.to_bytes_little_endian(),
        };
        write(&format!("{name}.{direction}"), &bytes[padding..]);
    }
    format!("automaton!({name:?})")
}

fn write(name: &str, bytes: &[u8]) {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    fs::write(folder.join(name), bytes).expect("the build's folder can be written");
}
