//! The patterns of `build/patterns.rs`, compiled with the program.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::dfa::dense::DFA;
use regex_automata::dfa::regex::Regex;
use regex_automata::util::wire::AlignAs;

use super::Code;

pub struct Phrase {
    pub code: Code,
    pub is_high: bool,
    /// Those that any match has, where `a/b` is either. Looking for them is quicker than a search.
    pub words: &'static str,
    pub automaton: &'static Automaton,
}

pub struct Automaton(LazyLock<Regex<DFA<&'static [u32]>>>);

impl Automaton {
    pub fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.0.find_iter(text.as_bytes()).map(|found| found.range())
    }
}

macro_rules! table {
    ($name:literal, $direction:literal) => {{
        static TABLE: &AlignAs<[u8], u32> = &AlignAs {
            _align: [],
            bytes: *include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".", $direction)),
        };
        DFA::from_bytes(&TABLE.bytes).expect("the build wrote it").0
    }};
}

macro_rules! automaton {
    ($name:literal) => {{
        static AUTOMATON: Automaton = Automaton(LazyLock::new(|| {
            Regex::builder().build_from_dfas(table!($name, "forward"), table!($name, "reverse"))
        }));
        &AUTOMATON
    }};
}

include!(concat!(env!("OUT_DIR"), "/automata.rs"));
