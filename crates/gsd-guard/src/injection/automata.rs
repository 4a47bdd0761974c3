//! The patterns of `build/patterns.rs`, compiled with the program.

use std::iter;
use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::dfa::Automaton as _;
use regex_automata::dfa::dense::DFA;
use regex_automata::util::wire::AlignAs;
use regex_automata::{Anchored, Input};

use super::Code;

pub struct Phrase {
    pub code: Code,
    pub is_high: bool,
    /// Those that any match has, where `a/b` is either. Looking for them is quicker than a search.
    pub words: &'static str,
    pub automaton: &'static Automaton,
}

/// A table is checked when it is first used, which takes as long as it is large.
pub struct Automaton {
    /// Finds where a match ends.
    forward: LazyLock<DFA<&'static [u32]>>,
    /// Goes back to its start, so most texts do not need it.
    reverse: LazyLock<DFA<&'static [u32]>>,
}

impl Automaton {
    pub fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        const NEVER_QUITS: &str = "it takes any byte";
        let mut from = 0;
        iter::from_fn(move || {
            let ahead = Input::new(text).range(from..);
            let end = self.forward.try_search_fwd(&ahead).expect(NEVER_QUITS)?;
            let behind = ahead.range(from..end.offset()).anchored(Anchored::Yes);
            let start = self.reverse.try_search_rev(&behind).expect(NEVER_QUITS)?;
            from = end.offset();
            Some(start.offset()..from)
        })
    }
}

macro_rules! table {
    ($name:literal, $direction:literal) => {
        LazyLock::new(|| {
            static TABLE: &AlignAs<[u8], u32> = &AlignAs {
                _align: [],
                bytes: *include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".", $direction)),
            };
            DFA::from_bytes(&TABLE.bytes).expect("the build wrote it").0
        })
    };
}

macro_rules! automaton {
    ($name:literal) => {{
        static AUTOMATON: Automaton = Automaton {
            forward: table!($name, "forward"),
            reverse: table!($name, "reverse"),
        };
        &AUTOMATON
    }};
}

include!(concat!(env!("OUT_DIR"), "/automata.rs"));
