//! `verify-work --replay`, and `audit-milestone`, which builds on it.

use crate::crew::{ask, jobs, staff, with_a_roadmap};
use crate::shop::{PHASE, Rows, rows, verified};

#[test]
fn in_a_fresh_clone_with_no_agent_it_names_the_requirement_that_a_change_broke() {
    let mut project = with_a_roadmap("");
    ask(&project, &["run", "--skip-research"]).exits(0);
    // As CI has it: one commit, no branch and no identity.
    project.sh("git clone -q --depth 1 file://$PWD ../ci; git -C ../ci checkout -q --detach; rm ~/.gitconfig");
    project.dir = project.root().join("ci");
    project
        .gsd(&["verify-work", "--replay"])
        .exits(0)
        .says("Replay of phase 02 (Sub): passed");

    project.sh(
        "sed -i s/+/*/ add.sh; git -c user.name=A -c user.email=a@example.com commit -qam later",
    );
    let ran = project.gsd(&["verify-work", "--replay", "--json"]).exits(1);

    let replays = ran.json()["verifications"].take();
    Rows::of(&replays[0])
        .has("test failed CALC-01", "")
        .has("truth unverified AC-01", "has changed");
    Rows::of(&replays[1]).has("test proven CALC-02", "");
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn only_the_evidence_of_a_requirement_that_changed_goes_stale() {
    let project = with_a_roadmap("");
    ask(&project, &["run", "--skip-research"]).exits(0);

    project.sh("sed -i 's/: Subtract/: Subtract, down to zero/' .planning/REQUIREMENTS.md");

    let ran = project.gsd(&["verify-work", "--replay"]).exits(3);
    ran.says("(Add): passed")
        .says("stale: CALC-02 has changed")
        .says("Next: gsd verify-work 2");
    let phases = project.gsd(&["progress", "--json"]).json()["phases"].take();
    assert_eq!(
        [&phases[0]["verification"], &phases[1]["verification"]],
        ["passed", "stale"]
    );
    ask(&project, &["verify-work", "2"]).exits(0);
    assert!(project.prompt("02-verifier/1", 2).contains("down to zero"));
    project.gsd(&["verify-work", "--replay"]).exits(0);
}

#[test]
fn no_evidence_or_damaged_evidence_is_no_pass() {
    let project = verified("");
    let file = format!("{PHASE}/01-evidence.json");

    project
        .write(&file, "{\n<<<<<<< ours\n")
        .gsd(&["verify-work", "--replay"])
        .exits(2)
        .says("01-evidence.json:2");
    project.sh(&format!("rm {file}"));
    project
        .gsd(&["verify-work", "--replay"])
        .exits(2)
        .says("no evidence to replay");
}

#[test]
fn an_audit_covers_each_requirement_and_has_the_phases_checked_together() {
    let project = with_a_roadmap("");
    ask(&project, &["run", "--skip-research"]).exits(0);
    let checker = |says: &str| {
        format!("[ $GSD_ROLE = integration-checker ] && {{ {says} | deliver FINDINGS.md; exit; }}")
    };
    staff(&project, &checker("echo '# None'"));

    rows(&project, &["audit-milestone"], 0).has("trace proven CALC-01", "tests/add.sh");
    assert!(
        project
            .read(".planning/v1.0-MILESTONE-AUDIT.md")
            .contains("status: passed")
    );
    assert_eq!(jobs(&project).last().unwrap(), "integration");

    staff(
        &project,
        &checker(
            r#"printf '## No sum is subtracted\n**Severity**: major\n**Where**: sub.sh:1\n**Quote**: %s\n' "$(cat sub.sh)""#,
        ),
    );
    project.sh(
        r"sed -i '/CALC-02\*\*/a - [ ] **CALC-03**: Divide' .planning/REQUIREMENTS.md; touch a.txt",
    );
    rows(project.commit(), &["audit-milestone"], 1)
        .has("trace failed CALC-03", "no phase has it")
        .has("finding failed No sum", "");
    ask(&project, &["plan-phase", "2", "--gaps"])
        .exits(0)
        .says("02-02-PLAN.md");
}

#[test]
fn a_gate_that_was_red_before_the_phase_still_catches_a_new_failure() {
    use crate::calculator::{ADD_SUB, TAP_RUNNER, attempt, calculator, sub_plan};
    let project = calculator(TAP_RUNNER);
    attempt(
        project.write("tests/old.sh", "false\n"),
        sub_plan("calc.sh"),
        ADD_SUB,
    )
    .exits(0);
    project.gsd(&["verify-work", "--replay"]).exits(0);

    project.sh("sed -i 's/ + / * /' calc.sh; git commit -qam later");

    project
        .gsd(&["verify-work", "--replay"])
        .exits(1)
        .says("tests/add.sh");
}

#[test]
fn a_new_stub_fails_it_and_a_new_must_have_makes_it_stale() {
    let project = verified("");
    project.plan(crate::shop::plan("\n  artifacts: [tax.sh]"));
    project
        .gsd(&["verify-work", "--replay"])
        .exits(3)
        .says("Its plans");

    project.sh(
        "git checkout -q .; echo '# TODO: implement the tax' >> price.sh; git commit -qam later",
    );
    project
        .gsd(&["verify-work", "--replay"])
        .exits(1)
        .says("now has one");
}
