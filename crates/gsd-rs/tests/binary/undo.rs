//! `undo`

use gsd_testkit::{Fixture, Plan};
use serde_json::json;

use crate::fixture;
use crate::shop::{REQUIREMENTS, ROADMAP};

fn two_plans(second: &str) -> Fixture {
    let project = fixture();
    project
        .write(
            ".planning/ROADMAP.md",
            &format!("{ROADMAP}\nPlans:\n- [ ] 01-01-PLAN.md\n- [ ] 01-02-PLAN.md\n"),
        )
        .write(".planning/REQUIREMENTS.md", REQUIREMENTS)
        .workflow(json!({"test_command": "test ! -e needs-a || test -e a", "verifier": false}))
        .plan(
            Plan::new("01-01")
                .with("requirements", "[SHOP-01]")
                .task("Add a", "test -e a")
                .task("Add more", "grep -q 2 a"),
        )
        .plan(Plan::new("01-02").after("01-01").task("Add b", "test -e b"))
        .agent(&format!(
            "case $GSD_PLAN in 01-01) echo $GSD_TASK >> a;; *) touch b; {second};; esac"
        ))
        .commit()
        .execute(&[])
        .exits(0);
    project
}

#[test]
fn a_plan_is_reverted_reopened_and_can_be_built_and_undone_again() {
    let project = two_plans("true");
    project.write("README.md", "Mine.\n");
    for _ in 0..2 {
        project
            .gsd(&["undo", "01-01"])
            .exits(0)
            .says("are left as they are: 01-02")
            .says("Next: gsd execute-phase 1");

        assert_eq!(
            (
                project.exists("a"),
                project.exists("b"),
                project.summary("01-01")
            ),
            (false, true, None)
        );
        assert_eq!(
            project.sh(r"cd .planning; grep -oh '\[.\]' ROADMAP.md REQUIREMENTS.md | xargs"),
            "[ ] [ ] [x] [ ]"
        );
        assert_eq!(project.git("status --porcelain"), " M README.md");
        project.refuses(&["undo", "01-01"], "is not built");

        // Without a journal, the old commits must not be taken for its work.
        project.sh("rm -r .git/gsd");
        project.execute(&[]).exits(0);
        assert_eq!(project.read("a"), "1\n2\n");
    }
}

#[test]
fn it_is_refused_where_later_work_conflicts_a_gate_would_fail_or_the_user_has_edits() {
    for (second, edit, code, words) in [
        ("echo 3 >> a", "", 3, "later work has changed"),
        ("touch needs-a", "", 1, "the test gate would fail"),
        ("true", "echo mine >> a", 3, "your own changes"),
    ] {
        let project = two_plans(second);
        let before = project.sh(&format!("{edit}\ngit rev-parse HEAD; cat a"));

        project.gsd(&["undo", "01-01"]).exits(code).says(words);

        assert_eq!(project.sh("git rev-parse HEAD; cat a"), before);
        assert!(project.summary("01-01").is_some());
    }
}

#[test]
fn only_a_plan_whose_commits_can_be_found_is_undone() {
    let project = two_plans("true");
    for name in ["01 01", "../01-01", "a/b", "01"] {
        project.refuses(&["undo", name], "plan");
    }
    project.sh("git reset -q --soft $(git rev-list --max-parents=0 HEAD); git commit -qm all");
    project.refuses(&["undo", "01-01"], "as after a squash");
}

#[test]
fn the_roadmap_names_dependants_too_and_only_the_latest_plan_may_take_a_gate_with_it() {
    let project = crate::crew::built(json!({}));
    project
        .gsd(&["undo", "01-01"])
        .exits(1)
        .says("as they are: 02-01")
        .says("without its test gate");

    for plan in ["02-01", "01-01"] {
        project.gsd(&["undo", plan]).exits(0);
    }

    assert!(!project.exists("Makefile"));
}
