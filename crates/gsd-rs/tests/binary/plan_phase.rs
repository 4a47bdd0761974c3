//! Discussing, planning and respecifying a phase.

use gsd_testkit::{Running, wait_until};
use serde_json::{Value, json};

use crate::crew::{ask, jobs, with_a_roadmap};

const PLAN: &[&str] = &["plan-phase", "1", "--skip-research"];
const PLAN_FILE: &str = ".planning/phases/01-add/01-01-PLAN.md";

#[test]
fn without_a_terminal_the_questions_are_written_down_and_answered_in_a_file() {
    let project = with_a_roadmap("");
    let file = ".planning/phases/01-add/01-QUESTIONS-1.md";
    ask(&project, &["discuss-phase", "1"])
        .exits(3)
        .says(&format!("--answers {file}"));
    assert!(project.read(file).contains("1. Which base?"));
    ask(&project, &["discuss-phase", "1", "--answers", file]).exits(3);
    assert_eq!(project.turns().len(), 1);
    project.sh(&format!("echo 'Work in decimal.' >> {file}"));

    ask(&project, &["discuss-phase", "1", "--answers", file])
        .exits(0)
        .says("gsd plan-phase 1");

    assert!(
        project
            .read(".planning/phases/01-add/01-CONTEXT.md")
            .contains("D-01")
    );
    ask(&project, &["discuss-phase", "1"])
        .exits(2)
        .says("--force");
}

#[test]
fn lint_comes_before_the_checker_and_the_findings_of_both_go_back() {
    let project = with_a_roadmap(
        r#"case $GSD_PLAN in
            01-plan) plan 'make || true' | deliver 01-01-PLAN.md; exec echo Done.;;
            01-plan-2) cp $GSD_OUTBOX/01-01-PLAN.md $TRACE/draft;;
            01-check-2) exec echo '{"verdict": "reject", "reason": "It forgets overflow."}';;
            01-plan-3) { plan; echo Mind overflow.; } | deliver 01-01-PLAN.md; exec echo Done.;;
        esac"#,
    );

    ask(&project, PLAN)
        .exits(0)
        .says("Next: gsd execute-phase 1");

    assert_eq!(
        jobs(&project),
        [
            "01-spec",
            "01-plan",
            "01-plan-2",
            "01-check-2",
            "01-plan-3",
            "01-check-3"
        ]
    );
    assert!(
        project
            .prompt("01-plan-2/1", 1)
            .contains("passes whatever the work is like")
    );
    assert!(project.trace("draft").contains("make || true"));
    assert!(
        project
            .prompt("01-plan-3/1", 1)
            .contains("It forgets overflow.")
    );
    assert!(project.read(PLAN_FILE).ends_with("Mind overflow.\n"));
    let manifest: Value =
        serde_json::from_str(&project.read(".planning/phases/01-add/01-manifest.json")).unwrap();
    assert_eq!(manifest["manifestVersion"], 1);
    assert_eq!(project.git("status --porcelain"), "");
    ask(&project, PLAN).exits(2).says("--force");
}

#[test]
fn after_three_rounds_the_drafts_are_kept_and_the_users_edits_are_checked() {
    let project = with_a_roadmap(
        "[ $GSD_ROLE = planner ] && plan true | deliver 01-01-PLAN.md && exec echo Done.",
    );
    for _ in 0..2 {
        ask(&project, PLAN)
            .exits(3)
            .says("after 3 rounds")
            .says("01-add/drafts");
        assert_eq!(
            jobs(&project),
            ["01-spec", "01-plan", "01-plan-2", "01-plan-3"]
        );
    }
    assert!(!project.exists(PLAN_FILE));
    project.sh("rm -r .planning/phases/01-add/drafts");
    project.commit();
    ask(&project, PLAN).exits(3);
    assert_eq!(jobs(&project).len(), 4 + 3);
    project.sh("sed -i 's|>true<|>bash tests/add.sh<|' .planning/phases/01-add/drafts/*");

    ask(&project, PLAN).exits(0);

    assert!(project.read(PLAN_FILE).contains("bash tests/add.sh"));
    assert_eq!(project.sh("ls .planning/phases/01-add/drafts"), "");
}

#[test]
fn the_settings_and_reject_manual_are_obeyed() {
    let manual = r#"<task type="checkpoint:human-action"><action>Sign up</action></task></tasks>"#;
    let project = with_a_roadmap(&format!(
        "[ $GSD_PLAN/$TRY = 01-plan/1 ] && plan | sed 's|</tasks>|{manual}|' | deliver 01-01-PLAN.md && exec echo Done."
    ));
    project
        .workflow(json!({"research": false, "plan_check": false}))
        .commit();

    ask(&project, &["plan-phase", "1", "--reject-manual"]).exits(0);

    assert_eq!(jobs(&project), ["01-spec", "01-plan", "01-plan"]);
    assert!(project.prompt("01-plan/1", 2).contains("needs a person"));
    assert!(!project.read(PLAN_FILE).contains("checkpoint"));
}

#[test]
fn a_changed_criterion_is_logged_and_only_its_plan_is_written_again() {
    let project = with_a_roadmap(
        "second() { plan | sed 's/AC-01/AC-02/; s/add.sh/more.sh/g; s/, Makefile//'; }
         case $GSD_PLAN in
            01-plan) second | deliver 01-02-PLAN.md;;
            01-update) sed -i '/AC-01/a - [ ] **AC-02**: It is '$TRY $GSD_OUTBOX/SPEC.md; exec echo Done.;;
            01-update-plan) ls $GSD_OUTBOX > $TRACE/drafts; { second; echo Anew.; } | deliver 01-02-PLAN.md; exec echo Done.;;
         esac",
    );
    ask(&project, PLAN).exits(0);
    let untouched = project.read(PLAN_FILE);

    ask(&project, &["spec", "update", "1", "Say more"]).exits(0);

    assert_eq!(project.trace("drafts"), "01-02-PLAN.md\n");
    assert_eq!(project.read(PLAN_FILE), untouched);
    assert!(
        project
            .read(PLAN_FILE.replace("01-01", "01-02"))
            .ends_with("Anew.\n")
    );
    let log = project.read(".planning/phases/01-add/SPEC.changelog.md");
    assert!(
        log.ends_with("**Reason**: Say more\n**Added**: AC-02: It is 1\n**Impact**: 01-02\n"),
        "{log}"
    );
}

#[test]
fn a_new_criterion_reopens_a_phase_that_was_built() {
    let project = with_a_roadmap(
        "case $GSD_PLAN in
            01-update) sed -i '/AC-01/a - [ ] **AC-02**: More' $GSD_OUTBOX/SPEC.md; exec echo Done.;;
            01-update-plan) plan | sed 's/AC-01/AC-02/' | deliver 01-02-PLAN.md; exec echo Done.;;
         esac",
    );
    ask(&project, PLAN).exits(0);
    project.execute(&[]).exits(0);

    ask(&project, &["spec", "update", "1", "More"])
        .exits(0)
        .says("execute-phase 1");

    let roadmap = project.read(".planning/ROADMAP.md");
    for line in [
        "- [ ] **Phase 1: Add** - sums\n",
        "- [x] 01-01-PLAN.md",
        "- [ ] 01-02-PLAN.md",
        "| 1/2 | In progress | - |",
    ] {
        assert!(roadmap.contains(line), "no {line:?} in:\n{roadmap}");
    }
}

#[test]
fn drafts_that_pass_at_last_are_committed_as_plans() {
    let project = with_a_roadmap(
        r#"case $GSD_PLAN in 01-check*) exec echo '{"verdict": "reject", "reason": "No."}';; esac"#,
    );
    ask(&project, PLAN).exits(3);

    assert_eq!(ask(&project, PLAN).exits(0).stderr, "");

    assert_eq!(project.git("ls-files '*PLAN.md'"), PLAN_FILE);
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_plan_that_drops_a_requirement_or_a_decision_is_not_filed() {
    for (id, edit) in [("CALC-01", "/CALC-01/d"), ("D-01", "s/D-01/it/")] {
        let project = with_a_roadmap(&format!(
            "[ $GSD_ROLE = planner ] && plan | sed '{edit}' | deliver 01-01-PLAN.md && exec echo Done."
        ));
        project.write(
            ".planning/phases/01-add/01-CONTEXT.md",
            "<decisions>\n- **D-01:** Decimal\n</decisions>\n",
        );

        ask(&project, PLAN)
            .exits(3)
            .says(&format!("no plan of phase 01 names {id}"));

        assert!(!project.exists(PLAN_FILE));
    }
}

#[test]
fn an_updated_spec_keeps_its_line_ends_and_one_edited_meanwhile_is_left_alone() {
    let spec = ".planning/phases/01-add/01-SPEC.md";
    let project = with_a_roadmap(
        "case $GSD_PLAN in 01-update)
           sed -i 's/^- Speed/- Speed, or size/' $GSD_OUTBOX/SPEC.md
           [ $TRY = 1 ] && touch $TRACE/updating && until [ -f $TRACE/edited ]; do sleep 0.05; done
           exec echo Done.
         esac",
    );
    ask(&project, PLAN).exits(0);
    let update = ["spec", "update", "1", "No size", "--agent-cmd", "agent"];
    let run = Running::spawn(project.command(&update));
    wait_until("the analyst's turn", || project.exists("../trace/updating"));
    let mine = format!("\u{feff}{}Mine.\n", project.read(spec)).replace('\n', "\r\n");
    project.write(spec, &mine).write("../trace/edited", "");

    run.finish()
        .exits(2)
        .says("changed while the agents worked");
    assert_eq!(project.read(spec), mine);

    project.gsd(&update).exits(0);
    assert_eq!(project.read(spec), mine.replace("Speed", "Speed, or size"));
}
