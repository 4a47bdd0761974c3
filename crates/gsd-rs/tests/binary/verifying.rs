//! `verify-work`: what a program settles, what the verifier may say, and what is written down.

use gsd_testkit::Plan;
use serde_json::json;

use crate::crew::{ask, jobs};
use crate::fixture;
use crate::shop::{PHASE, Rows, page, plan, planned, rows, settings, staff, verified};

#[test]
fn a_phase_is_verified_as_it_lands_and_each_row_has_its_evidence_command_and_commit() {
    let project = planned("");

    let report = project.execute(&["--json"]).exits(0).json();

    assert_eq!(report["verification"]["status"], "passed");
    Rows::of(&report["verification"])
        .has("trace checked SHOP-01", "01-01")
        .has("artifact checked price.sh", "contains")
        .has("check proven Price it", "")
        .has("gate checked", "test")
        .has("test proven SHOP-01: tests/price.sh", "taken back")
        .has("truth judged Three at four", "");
    let commit = &report["verification"]["commit"].as_str().unwrap()[..7];
    let written = page(&project, "VERIFICATION.md");
    assert!(written.contains("\nstatus: passed\n"), "{written}");
    assert!(
        written.contains(&format!(
            "| ✓ proven |  | `bash tests/price.sh` | {commit} |"
        )),
        "{written}"
    );
    assert!(page(&project, "VALIDATION.md").contains("nyquist_compliant: true"));
    assert_eq!(project.git("status --porcelain"), "");
    project.gsd(&[]).says("verified");

    let head = project.git("rev-parse HEAD");
    ask(&project, &["verify-work", "1"]).exits(0);
    assert_eq!(jobs(&project), ["01-01", "01-verifier"]);
    assert_eq!(project.git("rev-parse HEAD"), head);
}

#[test]
fn the_verifier_gets_the_original_wording_and_no_summary_and_cannot_overturn_a_failure() {
    let project = planned("");
    project.plan(plan(
        "\n  truths: [It multiplies]\n  artifacts:\n    - path: tax.sh",
    ));

    let ran = project.commit().execute(&[]).exits(1);

    ran.says("1 of 1 plan landed")
        .says("gaps found")
        .says("there is no such file")
        .says("Next: gsd plan-phase 1 --gaps");
    let prompt = project.prompt("01-verifier/1", 1);
    assert!(prompt.contains("SHOP-01: A price is count times cost"));
    assert!(
        prompt.contains("C1. It multiplies")
            && !prompt.contains("C2.")
            && !prompt.contains("SUMMARY")
    );
    assert_eq!(
        project.gsd(&["progress", "--json"]).json()["phases"][0]["verification"],
        "gaps_found"
    );
}

#[test]
fn a_citation_counts_only_if_it_is_there() {
    for (citation, fault) in [
        ("nowhere.sh 1 'echo it'", "no file of the project's"),
        ("price.sh 40 'echo it'", "ends at line 1"),
        (
            "price.sh 1 'echo $(($1 * $2))'",
            "does not say what it quotes",
        ),
        ("README.md", "no part of the work"),
        (".planning/ROADMAP.md", "no file of the project's"),
    ] {
        let project = planned(&format!("verifier/*) verdicts passed {citation};;"));

        project.execute(&[]).exits(3).says(fault);

        assert_eq!(jobs(&project), ["01-01", "01-verifier", "01-verifier-2"]);
        assert!(project.prompt("01-verifier-2/1", 1).contains(fault));
    }
}

#[test]
fn what_the_verifier_changes_is_dropped_and_a_second_answer_counts() {
    let project = planned(
        "verifier/01-verifier) echo 'echo all is very well' > price.sh; verdicts passed price.sh;;",
    );

    project.execute(&[]).exits(0);

    assert_eq!(jobs(&project).len(), 3);
    assert!(!project.read("price.sh").contains("very well"));
}

#[test]
fn no_agent_is_needed_for_what_a_program_can_tell() {
    let project = planned("");
    project
        .plan(plan("\n  artifacts:\n    - path: price.sh"))
        .commit();
    project.execute(&[]).exits(0);

    project.gsd(&["verify-work", "1"]).exits(0).says("passed");

    assert_eq!(jobs(&project), ["01-01"]);
}

#[test]
fn a_phase_with_no_evidence_does_not_pass() {
    let project = fixture();
    project
        .agent("echo hi > a.txt")
        .plan(Plan::new("01-01").task("Write", "true"))
        .commit();

    project
        .execute(&[])
        .exits(3)
        .says("no must-have, check or gate shows anything");
}

#[test]
fn coverage_and_smoke_commands_are_gates_and_both_switches_work() {
    let project = verified("");
    let more = json!({"coverage_command": "echo 61%; false", "smoke_command": "echo no answer; false", "nyquist_validation": false});
    project
        .workflow(settings(more))
        .sh(&format!("rm {PHASE}/01-VALIDATION.md"));

    rows(project.commit(), &["verify-work", "1"], 1)
        .has("gate failed The coverage", "61%")
        .has("gate failed The smoke", "no answer");
    assert!(!project.exists(format!("{PHASE}/01-VALIDATION.md")));

    let project = planned("");
    project
        .workflow(settings(json!({"verifier": false})))
        .commit()
        .execute(&[])
        .exits(0);
    assert!(!project.exists(format!("{PHASE}/01-VERIFICATION.md")));
}

#[test]
fn only_stubs_that_the_phase_wrote_count_and_a_waiver_needs_a_reason() {
    for (waiver, code) in [
        ("", 1),
        ("# gsd-allow-stub:", 1),
        ("# gsd-allow-stub: phase 2 has tax", 0),
    ] {
        let project = planned(&format!(
            "executor/*) printf 'def tax():\\n    {waiver}\\n    raise NotImplementedError\\nprint(1)\\n' >> shop.py;;&"
        ));
        project.write("shop.py", "def old():\n    raise NotImplementedError\n");

        let report = project.commit().execute(&["--json"]).exits(code).json();

        let stubs = Rows::of(&report["verification"]).0;
        let stubs = Vec::from_iter(stubs.iter().filter(|row| row.contains("shop.py")));
        assert!(
            matches!(stubs[..], [only] if only.contains("tax")),
            "{stubs:?}"
        );
    }
}

#[test]
fn an_override_needs_a_reason_and_outlasts_the_rewrite() {
    let project = planned("");
    project
        .plan(plan("\n  artifacts:\n    - path: tax.sh"))
        .commit()
        .execute(&[])
        .exits(1);
    let file = format!("{PHASE}/01-VERIFICATION.md");
    let with = |reason: &str| {
        let entry =
            format!("---\noverrides:\n  - must_have: \"tax.sh\"\n    reason: \"{reason}\"\nphase:");
        page(&project, "VERIFICATION.md").replacen("---\nphase:", &entry, 1)
    };
    let [blank, reasoned] = ["", "There is no tax"].map(with);

    ask(project.write(&file, &blank), &["verify-work", "1"])
        .exits(1)
        .says("needs a `reason`");
    project.write(
        &file,
        &format!("\u{feff}{}", reasoned.replace('\n', "\r\n")),
    );
    rows(&project, &["verify-work", "1"], 0).has("artifact approved tax.sh", "There is no tax");
    assert!(project.read(&file).contains("status: passed"));
    ask(&project, &["verify-work", "1"]).exits(0);
}

#[test]
fn a_page_that_gsd_wrote_is_kept_when_ours_takes_its_place() {
    let project = planned("");
    project.write(
        format!("{PHASE}/01-VERIFICATION.md"),
        "---\nstatus: passed\n---\nMy notes\n",
    );

    project.execute(&[]).exits(0);

    assert!(
        project
            .sh("cat .planning/removed/*/01-VERIFICATION.md")
            .contains("My notes")
    );
}

#[test]
fn a_phase_that_breaks_an_earlier_ones_must_have_does_not_pass() {
    let project = verified("executor/02-01) echo 'echo 12' > price.sh; touch b.txt;;");
    project
        .plan(
            Plan::new("02-01")
                .files("b.txt")
                .task("Add b", "test -e b.txt"),
        )
        .commit();

    ask(&project, &["execute-phase", "2"])
        .exits(1)
        .says("this held before the phase");
}

#[test]
fn a_verifier_that_cannot_run_leaves_the_plans_landed_and_the_rerun_verifies() {
    let project = planned("verifier/*) exit 127;;");
    project.execute(&[]).exits(2).says("1 of 1 plan landed");

    staff(&project, "");

    project.execute(&[]).exits(0).says(": passed");
}

#[test]
#[ignore = "needs GSD's own tools"]
fn gsd_itself_reads_our_verdict_and_what_waits_for_a_person() {
    let mut project = planned("verifier/*) verdicts human price.sh;;");
    project.execute(&[]).exits(3);
    project.set_env("TOOLS", std::env::var_os("GSD_TOOLS").unwrap());
    project.set_env("OWN_PATH", std::env::var_os("PATH").unwrap());
    let tools = |words: &str| project.sh(&format!("PATH=$OWN_PATH node $TOOLS {words}"));

    let status = tools(&format!(
        "frontmatter get {PHASE}/01-VERIFICATION.md --field status"
    ));
    assert!(status.contains("human_needed"), "{status}");
    let open = tools("audit-uat");
    assert!(open.contains("Three at four cost twelve"), "{open}");
    ask(&project, &["verify-work", "1", "--uat"]).exits(3);
    let open = tools("audit-uat");
    assert!(
        open.contains("01-UAT.md") && open.contains("pending"),
        "{open}"
    );
}

#[test]
fn what_is_not_built_or_fails_its_check_does_not_pass_on_the_gates_alone() {
    let project = verified("");
    project.write(".planning/phases/02-more/02-CONTEXT.md", "Soon.\n");
    ask(&project, &["verify-work", "2"])
        .exits(2)
        .says("has no plans");

    project.plan(Plan::new("01-02").task("Add tax", ""));
    rows(&project, &["verify-work", "1"], 1).has("check failed 01-02 is built", "");

    project.plan(Plan::new("01-02").task("Fix the failing test", "test -e tax.sh"));
    project.write(format!("{PHASE}/01-02-SUMMARY.md"), "Done.\n");
    rows(&project, &["verify-work", "1"], 1).has("check failed Fix the failing test", "");
}

#[test]
fn a_link_needs_a_use_and_an_artifacts_conditions_always_apply() {
    let link =
        |pattern| format!("\n  key_links:\n    - from: app.py\n      to: price.py\n{pattern}");
    let artifact = |path, more| format!("\n  artifacts:\n    - path: '{path}'\n      {more}");
    let project = verified("verifier/*) verdicts failed price.sh;;");
    project
        .write("price.py", "def total(): return 12\n")
        .write(".planning/NOTES.md", "")
        .write("tax.py", "");
    for (must_haves, app, code) in [
        (link(""), "import price\nprint(price.total())", 0),
        (link(""), "price = 12\nprint(price)", 1),
        (link(""), "import price\nprint(12)", 1),
        (link(""), "import price  # noqa\nprint(12)", 0),
        (
            link("      pattern: total"),
            "from price import total\nprint(12)",
            1,
        ),
        (
            link("      pattern: total"),
            "from price import total\nprint(total())",
            0,
        ),
        (artifact(".planning/NOTES.md", "contains: tax"), "", 1),
        (artifact("tests/*.sh", "contains: discount"), "", 1),
        (artifact("tax.py", "provides: Tax"), "", 1),
    ] {
        project
            .write("app.py", app)
            .plan(plan(&must_haves))
            .commit();
        assert_eq!(
            ask(&project, &["verify-work", "1"]).code,
            Some(code),
            "{must_haves}\n{app}"
        );
    }
}

#[test]
fn a_note_in_one_of_our_pages_is_kept_and_an_untouched_page_is_not() {
    let project = verified("");
    ask(project.write("a.txt", "").commit(), &["verify-work", "1"]).exits(0);
    assert!(!project.exists(".planning/removed"));

    project.sh(&format!(
        "echo Mine >> {PHASE}/01-VALIDATION.md; touch b.txt; git add b.txt; git commit -qm more"
    ));
    ask(&project, &["verify-work", "1"]).exits(0);

    assert_eq!(
        project.sh("cat .planning/removed/*/* | grep -c -e Mine -e '^# '"),
        "2"
    );
}

#[test]
fn the_roadmap_requirements_and_state_follow_the_verdict() {
    let project = planned("verifier/*) verdicts failed price.sh;;");
    let standing = || {
        project.sh(r"cd .planning; grep -oh -e '^- \[.\]' -e '^Status.*' ROADMAP.md REQUIREMENTS.md STATE.md | xargs")
    };
    project.execute(&[]).exits(1);
    assert_eq!(
        standing(),
        "- [ ] - [ ] Status: Phase 1 executed, verification found gaps"
    );

    staff(&project, "");
    ask(project.write("a.txt", "").commit(), &["verify-work", "1"]).exits(0);
    assert_eq!(standing(), "- [x] - [x] Status: Phase 1 verified");
}
