//! Branch strategies, and merging back.

use gsd_testkit::{Fixture, Plan};
use serde_json::{Value, json};

use crate::crew::built;
use crate::shop::{planned, settings};

pub const BRANCH: &str = "gsd/phase-01-work";

fn configured(git: Value, workflow: Value) -> Fixture {
    let project = planned("");
    let config = json!({"git": git, "workflow": settings(workflow)});
    project
        .write(".planning/config.json", &config.to_string())
        .commit();
    project
}

pub fn by_phase() -> Fixture {
    configured(json!({"branching_strategy": "phase"}), json!({}))
}

fn on_its_branch() -> Fixture {
    let project = by_phase();
    project
        .execute(&[])
        .exits(0)
        .says("Next: gsd complete-phase 1");
    project
}

/// Commits on main, and comes back.
fn meanwhile(project: &Fixture, script: &str) {
    project.sh(&format!(
        "git switch -q main; {script}; git add -A; git commit -qm meanwhile; git switch -q -"
    ));
}

#[test]
fn a_phase_is_built_on_its_branch_and_merged_with_its_history_around_the_users_edits() {
    let project = by_phase();
    let main = project.git("rev-parse main");
    project.sh(
        "echo edited >> README.md; echo staged > staged; git add staged; echo mine > untracked",
    );
    let dirt = project.git("status --porcelain");

    project
        .execute(&[])
        .exits(0)
        .says(&format!("landed on {BRANCH}"));
    assert_eq!(
        (project.branch(), project.git("rev-parse main")),
        (BRANCH.to_owned(), main)
    );
    let tip = project.git("rev-parse HEAD");

    project
        .gsd(&["complete-phase", "1"])
        .exits(0)
        .says("test passed");
    assert_eq!(project.git("branch"), "* main");
    assert_eq!(project.git("rev-parse main^2"), tip);
    assert_eq!(project.git("status --porcelain"), dirt);
    project.execute(&[]).exits(0);
    assert_eq!(project.branch(), "main");
}

#[test]
fn templates_in_both_spellings_name_the_branch() {
    let today = crate::fixture().sh("date +%F");
    for (git, workflow, expected) in [
        (
            json!({"branching_strategy": "phase", "phase_branch_template": "p/{phase}_{slug}"}),
            json!({}),
            "p/01_work".to_owned(),
        ),
        (
            json!({}),
            json!({"branching": "phase", "branch_template": "f/{user}/{slug}-{number}-{date}"}),
            format!("f/test/work-01-{today}"),
        ),
        (
            json!({"branching_strategy": "milestone"}),
            json!({}),
            "gsd/v1.0-milestone".to_owned(),
        ),
    ] {
        let project = configured(git, workflow);
        project.execute(&[]).exits(0);
        assert_eq!(project.branch(), expected);
    }
}

#[test]
fn a_template_that_gives_no_branch_name_changes_nothing() {
    for (template, words) in [
        ("my {slug}", "cannot be"),
        ("../{slug}", "cannot be"),
        ("-{slug}", "cannot be"),
        ("a//b", "cannot be"),
        ("{name}", "none of"),
        ("main/{slug}", "main"),
    ] {
        let project = configured(
            json!({"branching_strategy": "phase", "phase_branch_template": template}),
            json!({}),
        );
        project.refuses(&["execute-phase", "1", "--agent-cmd", "agent"], words);
    }
}

#[test]
fn ten_commits_are_squashed_unless_told_otherwise_and_stay_reachable() {
    for (commits, flag, parents) in [
        (9, None, 2),
        (10, None, 1),
        (10, Some("--history"), 2),
        (3, Some("--squash"), 1),
    ] {
        let project = on_its_branch();
        project.sh(&format!("until [ $(git rev-list --count main..) = {commits} ]; do git commit -q --allow-empty -m more; done"));
        let tip = project.git("rev-parse HEAD");

        project
            .gsd(&Vec::from_iter(
                ["complete-phase", "1"].into_iter().chain(flag),
            ))
            .exits(0);

        assert_eq!(
            project.git("log -1 --format=%P").split(' ').count(),
            parents
        );
        project.sh(&format!("git reflog expire --expire=now --all; git gc -q --prune=now; git diff --quiet {tip} main"));
    }
}

#[test]
fn a_conflict_on_merging_back_changes_nothing_and_the_rerun_goes_on_from_the_users_resolution() {
    let project = on_its_branch();
    meanwhile(&project, "echo other > price.sh");
    let refs = project.git("branch -v");

    project
        .gsd(&["complete-phase", "1"])
        .exits(3)
        .says("conflicts with main")
        .says("price.sh");
    assert_eq!(
        (project.git("branch -v"), project.git("status --porcelain")),
        (refs, String::new())
    );

    project.git("merge -q -X ours main -m resolve");
    project.gsd(&["complete-phase", "1"]).exits(0);
    project.sh("git switch -q main; bash tests/price.sh");
}

#[test]
fn a_merge_that_fails_a_gate_does_not_move_the_parent() {
    let project = on_its_branch();
    meanwhile(
        &project,
        "mkdir -p tests; echo 'test ! -e price.sh' > tests/a.sh",
    );
    let main = project.git("rev-parse main");

    project
        .gsd(&["complete-phase", "1"])
        .exits(1)
        .says("the test gate would fail");

    assert_eq!(
        (project.git("rev-parse main"), project.branch()),
        (main, BRANCH.to_owned())
    );
    assert_eq!(
        project.gsd(&["progress", "--json"]).json()["jobs"],
        json!([])
    );
}

#[test]
fn an_edit_that_is_in_the_way_of_going_back_is_kept() {
    let project = on_its_branch();
    meanwhile(&project, "echo theirs >> README.md");
    project.write("README.md", "Mine.\n");

    project
        .gsd(&["complete-phase", "1"])
        .exits(2)
        .says("in the way: README.md");
    assert_eq!(
        (project.read("README.md"), project.branch()),
        ("Mine.\n".to_owned(), BRANCH.to_owned())
    );

    project.sh("git checkout -q README.md");
    project.gsd(&["complete-phase", "1"]).exits(0);
    assert_eq!(project.git("rev-list --count --merges main"), "1");
}

#[test]
fn an_unfinished_phase_is_not_merged_and_its_branch_is_taken_up_again() {
    let project = by_phase();
    project
        .plan(Plan::new("01-02").task("Add b", "test -e b"))
        .commit();
    project.execute(&["--plan", "01-01"]).exits(0);
    project.refuses(&["complete-phase", "1"], "is not built");

    project.git("switch -q main");
    crate::shop::staff(&project, "executor/01-02) touch b;;");

    project
        .execute(&[])
        .exits(0)
        .says("1 of 1 plan landed on gsd/");
}

#[test]
fn a_run_stacks_its_phases_and_each_can_be_squashed_in_turn() {
    let project = built(
        json!({"git": {"branching_strategy": "phase"}, "workflow": {"merge_strategy": "squash"}}),
    );
    assert_eq!(project.branch(), "gsd/phase-02-sub");
    assert!(
        !project
            .git("ls-tree -r --name-only gsd/phase-01-add")
            .contains("sub")
    );

    for phase in ["1", "2"] {
        project.gsd(&["complete-phase", phase]).exits(0);
    }

    assert_eq!(
        project.work(),
        [
            "Squash gsd/phase-01-add into main",
            "Squash gsd/phase-02-sub into main"
        ]
    );
    project.gsd(&["verify-work", "--replay"]).exits(0);
}

#[test]
fn a_milestone_is_merged_and_archived_on_its_parent() {
    for strategy in ["milestone", "phase"] {
        let project = built(json!({"git": {"branching_strategy": strategy}}));
        assert_eq!(project.git("ls-tree --name-only main"), ".planning");

        project.gsd(&["complete-milestone"]).exits(0);

        assert_eq!(
            (project.git("branch"), project.git("status --porcelain")),
            ("* main".to_owned(), String::new())
        );
        project.sh("make -s test; ls .planning/milestones/v1.0-phases/02-sub");
    }
}

#[test]
fn a_stack_is_merged_from_the_bottom_and_not_if_that_loses_a_gate() {
    let project = built(json!({"git": {"branching_strategy": "phase"}}));
    project.refuses(&["complete-phase", "2"], "gsd complete-phase 1");
    project.git("switch -q main");
    project.gsd(&["complete-phase", "1"]).exits(0);
    project.sh("git switch -q gsd/phase-02-sub; git rm -q Makefile; git commit -qm gone");

    project
        .gsd(&["complete-phase", "2"])
        .exits(1)
        .says("without its test gate");

    assert_eq!(project.git("ls-tree --name-only main sub.sh"), "");
}

#[test]
fn what_a_pull_request_has_squashed_is_not_merged_again() {
    let project = built(json!({"git": {"branching_strategy": "phase"}}));
    project.sh("git switch -q main; git merge -q --squash gsd/phase-02-sub; git commit -qm squashed; echo '# reviewed' >> sub.sh; sed -i '1i # sums' .planning/STATE.md; git commit -qam review");

    project.gsd(&["complete-milestone"]).exits(0);

    assert_eq!(project.git("branch"), "* main");
    assert_eq!(project.work(), ["squashed", "review"]);
}
