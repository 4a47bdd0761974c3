//! Has the linker put the functions that short commands run side by side. The kernel maps a program
//! 64 KB at a time, so when they are scattered a hook maps megabytes to run a few pages.

use std::env::var;
use std::fs;
use std::process::Command;

/// Written by `scripts/hot-functions.sh`. A name that the program no longer has does no harm.
const GROUPS: &str = include_str!("hot-functions.txt");

fn main() {
    println!("cargo::rerun-if-changed=hot-functions.txt");
    if given("PROFILE") != "release" {
        return;
    }
    let mut script = "SECTIONS { .text.hot : {\n".to_owned();
    for group in GROUPS.split("\n\n") {
        let sections = |name| format!(".text.{name} .text.unlikely.{name}\n");
        script += &format!("*({})\n", String::from_iter(group.lines().map(sections)));
    }
    script += "} } INSERT BEFORE .text;\n";
    let argument = format!("-T{}", written("hot.ld", &script));
    if linker_takes(&argument) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

/// lld and GNU ld read such a script; gold and mold do not.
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
