//! From a failure, a bug report or a review's finding to a fix, and to verifying again.

use gsd_testkit::Plan;

use crate::crew::{self, ask, jobs, with_a_roadmap};
use crate::shop::{MENDS, PHASE, REPRODUCTION, page, plan, planned, rows, staff, verified};

const LACKS_TWO_FILES: &str = "\n  artifacts:\n    - path: tax.sh\n    - path: tip.sh";

#[test]
fn each_failure_becomes_a_plan_of_one_task_and_the_phase_is_verified_again() {
    let project = planned(
        "executor/01-02) echo 'echo 2' > tax.sh;; executor/01-03) echo 'echo 1' > tip.sh;;",
    );
    project
        .plan(plan(LACKS_TWO_FILES))
        .commit()
        .execute(&[])
        .exits(1);

    for _ in 0..2 {
        ask(&project, &["plan-phase", "1", "--gaps"])
            .exits(0)
            .says("Next: gsd execute-phase 1 --gaps-only");
    }
    let plans = project.gsd(&["progress", "--json"]).json()["phases"][0]["plans"].take();
    assert_eq!(
        Vec::from_iter(plans.as_array().unwrap().iter().map(|it| &it["tasks"])),
        [1, 1, 1]
    );
    project.gsd(&["lint"]).exits(0);

    project.plan(Plan::new("01-04").task("Other work", "false"));
    project
        .execute(&["--gaps-only"])
        .exits(0)
        .says("2 of 2 plans landed");
    project.sh(&format!("rm {PHASE}/01-04-PLAN.md"));
    project.execute(&[]).exits(0).says(": passed");
}

#[test]
fn run_closes_gaps_by_itself_until_the_breaker_opens_and_a_rerun_resets_nothing() {
    let project = planned(
        "verifier/*) verdicts failed price.sh;; executor/01-0[2-9]) echo $GSD_PLAN >> notes.txt;;",
    );

    for _ in 0..2 {
        ask(&project, &["run"])
            .exits(1)
            .says("still fails after 3 fixes")
            .says("--gaps");
    }
    let fixes = jobs(&project)
        .into_iter()
        .filter(|job| !job.contains("verifier"));
    assert_eq!(Vec::from_iter(fixes), ["01-01", "01-02", "01-03", "01-04"]);

    staff(&project, &format!("executor/01-05) {MENDS};;"));
    ask(&project, &["plan-phase", "1", "--gaps", "--force"]).exits(0);
    ask(&project, &["run"]).exits(0).says(": passed");
}

#[test]
fn a_bug_report_counts_if_it_reproduces_and_its_reproduction_is_the_fixs_check() {
    let bug = |title: &str, command: &str| {
        format!(
            "## {title}\n**Severity**: major\n**Steps**: Buy none\n**Expected**: 0\n**Actual**: 4\n**Reproduction**:\n```sh\n{command}\n```\n"
        )
    };
    let bugs = bug("Nothing costs something", REPRODUCTION) + &bug("Imagined", "test -e price.sh");
    let project = verified(&format!(
        "qa/*) deliver BUGS.md <<'END'\n{bugs}END\n;;\nexecutor/01-02) [ $TRY = 1 ] && touch a.txt || {MENDS};;"
    ));

    let ran = ask(&project, &["verify-work", "1", "--qa"]).exits(1);
    ran.says("Expected: 0")
        .says("“Imagined” has a `Reproduction` that exits 0");
    assert!(!page(&project, "BUGS.md").contains("Imagined"));

    ask(&project, &["plan-phase", "1", "--gaps"]).exits(0);
    project.execute(&["--gaps-only"]).exits(0);
    project.sh(REPRODUCTION);
    rows(&project, &["verify-work", "1"], 0).has("finding proven Nothing costs something", "");
}

#[test]
fn a_review_goes_to_the_reviewers_runtime_and_its_findings_feed_gap_closure() {
    let finding = |title: &str, severity: &str, place: &str| {
        format!(
            "## {title}\n**Severity**: {severity}\n**Where**: {place}\n**Quote**: ($1 > 0 ? $1 : 1) * $2\n**Why**: 0 is 1\n"
        )
    };
    let findings = finding("Zero is one", "major", "price.sh:1")
        + &finding("Terse", "minor", "price.sh:1")
        + &finding("Imagined", "critical", "cart.sh:9");
    let project = verified(&format!("executor/01-02) {MENDS};;"));
    project.write("../bin/other", &format!("#!/bin/bash\ncat > $TRACE/review\ncat > $GSD_OUTBOX/FINDINGS.md <<'END'\n{findings}END\n"));
    project.user_config("agent_cmd = 'agent'\nroles.reviewer.agent_cmd = 'other'");

    project
        .gsd(&["code-review", "1"])
        .exits(1)
        .says("Zero is one")
        .says("Next: gsd plan-phase 1 --gaps");
    assert!(project.trace("review").contains("+echo $((($1 > 0"));
    assert!(!page(&project, "REVIEW.md").contains("Imagined"));

    project.gsd(&["plan-phase", "1", "--gaps"]).exits(0);
    project
        .execute(&["--gaps-only"])
        .exits(0)
        .says("1 of 1 plan landed");
    rows(&project, &["verify-work", "1"], 0)
        .has("finding judged Zero is one", "")
        .has("finding unverified Terse", "");
}

#[test]
fn a_finding_that_the_user_deletes_stays_dismissed_and_its_fix_is_dropped() {
    let project = verified(FINDS_ONE);
    ask(&project, &["code-review", "1"]).exits(1);
    ask(&project, &["plan-phase", "1", "--gaps"]).exits(0);

    project.sh(&format!(
        "sed -i '/^## Odd/,$d' {PHASE}/01-REVIEW.md; touch a.txt"
    ));

    ask(project.commit(), &["code-review", "1"]).exits(0);
    ask(&project, &["verify-work", "1"]).exits(0);
    ask(&project, &["run"])
        .exits(0)
        .says("Nothing is left to do");
}

#[test]
fn forge_has_each_phase_reviewed_tried_and_verified() {
    let project = with_a_roadmap("");

    ask(&project, &["run", "--preset", "forge", "--skip-research"]).exits(0);

    let after_landing = jobs(&project)
        .into_iter()
        .skip_while(|job| job != "01-01")
        .skip(1)
        .take(3);
    assert_eq!(
        Vec::from_iter(after_landing),
        ["01-review", "01-qa", "01-verifier"]
    );
    assert_eq!(jobs(&project).last().unwrap(), "02-verifier");
}

#[test]
fn a_planned_task_is_verified_and_mended_and_a_rerun_goes_on_with_it() {
    let judge = "[ $GSD_ROLE = verifier ] && [ ! -e mended ] && { verdicts failed sub.sh; exit; }";
    let project = with_a_roadmap(&format!("{judge}\n[[ $GSD_PLAN = *-02 ]] && exit 127"));
    ask(&project, &["quick", "Subtract", "--full"]).exits(2);

    crew::staff(
        &project,
        &format!("{judge}\n[[ $GSD_PLAN = *-0[23] ]] && exec touch mended"),
    );
    ask(&project, &["quick", "Subtract", "--full"])
        .exits(0)
        .says("Verification of the task: passed");

    assert_eq!(
        jobs(&project).iter().filter(|job| *job == "quick").count(),
        1
    );
    project.sh("test -e mended; grep -q 'status: passed' .planning/quick/*/*-VERIFICATION.md");
}

const FINDS_ONE: &str = r#"code-reviewer/*) printf '## Odd\n**Severity**: High\n**Where**: price.sh:1\n**Quote**: %s\n' "$(cat price.sh)" | deliver FINDINGS.md;;"#;

#[test]
fn a_finding_stays_until_something_is_done_about_it() {
    let project = verified(FINDS_ONE);
    ask(&project, &["code-review", "1"]).exits(1);
    project.gsd(&["verify-work", "--replay"]).exits(3);
    assert_ne!(ask(&project, &["audit-milestone"]).code, Some(0));

    staff(
        project.write("a.txt", "").commit(),
        "code-reviewer/*) echo '# None' | deliver FINDINGS.md;;",
    );

    ask(&project, &["code-review", "1"]).exits(1).says("Odd");
    rows(&project, &["verify-work", "1"], 1).has("finding failed Odd", "");
}

#[test]
fn findings_that_cannot_be_read_are_no_clean_review() {
    let project = verified("");
    for findings in [
        r"## Critical\n1. Zero is one\n## Minor\nNone.",
        r"## Odd\nSeverity: dire\nWhere: price.sh:1",
        r"## Odd\nSeverity: major",
    ] {
        staff(
            &project,
            &format!("code-reviewer/*) printf '{findings}' | deliver FINDINGS.md;;"),
        );
        ask(&project, &["code-review", "1"])
            .exits(3)
            .says("can be read");
    }
}
