//! Links a release build so that it starts quickly. A host starts a hook at every tool call, and
//! most of a hook's time would go into loading the program.

use std::env::var;
use std::fs;
use std::process::Command;

/// Written by `scripts/hot-functions.sh`. A name that the program no longer has does no harm.
const GROUPS: &str = include_str!("hot-functions.txt");
/// The loader then has no 800 KB of pointers to rewrite. See docs/security.md for what it gives up.
const FIXED_ADDRESS: &str = "-no-pie";
/// In place of one more shared library.
const OWN_UNWINDER: &str = "-Wl,--whole-archive,-lgcc_eh,--no-whole-archive";

fn main() {
    println!("cargo::rerun-if-changed=hot-functions.txt");
    if given("PROFILE") != "release" || !given("TARGET").ends_with("-linux-gnu") {
        return;
    }
    let mut arguments = vec![format!("-T{}", written("hot.ld", &hot_functions_first()))];
    let flags = given("CARGO_ENCODED_RUSTFLAGS");
    if !flags.contains("relocation-model") && !flags.contains("crt-static") {
        arguments.extend([FIXED_ADDRESS, OWN_UNWINDER].map(str::to_owned));
    }
    for argument in arguments.iter().filter(|it| linker_takes(it)) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

/// A linker script. The kernel maps a program 64 KB at a time, so a command whose functions are
/// scattered maps megabytes to run a few pages.
fn hot_functions_first() -> String {
    let mut script = "SECTIONS { .text.hot : {\n".to_owned();
    for group in GROUPS.split("\n\n") {
        let sections = |name| format!(".text.{name} .text.unlikely.{name}\n");
        script += &format!("*({})\n", String::from_iter(group.lines().map(sections)));
    }
    script + "} } INSERT BEFORE .text;\n"
}

/// gold and mold read no such script, for one.
fn linker_takes(argument: &str) -> bool {
    let flags = given("CARGO_ENCODED_RUSTFLAGS");
    let tried = Command::new(given("RUSTC"))
        .arg(written("empty.rs", "fn main() {}"))
        .args(["--target", &given("TARGET"), "--out-dir", &given("OUT_DIR")])
        .args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(flags.split_terminator('\x1f'))
        .arg(format!("-Clink-arg={argument}"))
        .output();
    tried.is_ok_and(|it| it.status.success())
}

fn written(name: &str, text: &str) -> String {
    let file = format!("{}/{name}", given("OUT_DIR"));
    fs::write(&file, text).expect("the build's folder can be written");
    file
}

fn given(variable: &str) -> String {
    var(variable).expect("Cargo sets it")
}
