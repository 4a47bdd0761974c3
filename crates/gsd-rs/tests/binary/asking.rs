//! Checkpoints, manual tasks, logins and deviations: all that waits for a person.

use gsd_testkit::{Fixture, Plan, wait_until};

use crate::fixture;

/// 01-01 stops at a checkpoint between two tasks, 01-02 depends on it, and 01-03 does not.
pub fn with_checkpoint() -> Fixture {
    let project = fixture();
    project
        .plan(
            Plan::new("01-01")
                .task("Draw", "test -f 01-01-1")
                .checkpoint("Is the page blue?")
                .task("Finish", "test -f 01-01-3"),
        )
        .plan(
            Plan::new("01-02")
                .after("01-01")
                .task("Follow", "test -f 01-02-1"),
        )
        .plan(Plan::new("01-03").task("Go alone", "test -f 01-03-1"))
        .commit()
        .agent("echo $TRY > $GSD_PLAN-$GSD_TASK");
    project
}

#[test]
fn a_checkpoint_parks_only_its_plan_and_dependants_and_never_approves_itself() {
    let project = with_checkpoint();
    project
        .write(
            ".planning/config.json",
            r#"{"mode": "yolo", "workflow": {"auto_advance": true}}"#,
        )
        .commit();

    for _ in 0..2 {
        project
            .execute(&["--jobs", "1"])
            .exits(3)
            .says("Is the page blue?")
            .says("gsd approve 01-01")
            .says("it needs 01-01");
        assert_eq!(project.turns(), ["01-01/1", "01-03/1"]);
    }
    assert_eq!(project.work(), ["feat(01-03): go alone"]);
    assert!(
        project
            .read(".planning/STATE.md")
            .contains("task 2 needs you")
    );
    assert_eq!(
        project
            .git("log --format=%s --grep 'has stopped'")
            .lines()
            .count(),
        1
    );

    let report = project
        .gsd(&["approve", "01-01", "--answer", "a fine blue", "--json"])
        .exits(0)
        .json();

    assert_eq!(project.turns()[2..], ["01-01/3", "01-02/1"]);
    assert!(project.prompt("01-01/3", 1).contains("a fine blue"));
    assert_eq!(report["plans"][0]["tasks"][1]["evidence"], "approved");
    assert!(!project.read(".planning/STATE.md").contains("needs you"));
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_rejection_is_repaired_and_the_question_is_asked_again() {
    let project = with_checkpoint();
    project.execute(&[]).exits(3);

    project
        .gsd(&["reject", "01-01", "it is $(green)"])
        .exits(3)
        .says("Is the page blue?");
    assert!(project.prompt("01-01/2", 1).contains("it is $(green)"));
    assert_eq!(project.summary("01-01"), None);

    project
        .gsd(&["approve", "01-01", "--no-run"])
        .exits(0)
        .says("gsd execute-phase 1");
    assert_eq!(project.summary("01-01"), None);
    project.execute(&[]).exits(0);
    assert_eq!(
        project.work()[1..4],
        [
            "feat(01-01): draw",
            "fix(01-01): rework after the checkpoint at task 2",
            "feat(01-01): finish"
        ]
    );
}

#[test]
fn an_answer_beside_a_live_run_is_taken_up_by_it() {
    let project = with_checkpoint();
    project.agent("while [ $GSD_PLAN = 01-03 ] && ! grep -q 01-02 $TRACE/turns; do sleep 0.05; done; touch $GSD_PLAN-$GSD_TASK");
    let run = project.start(&[]);
    wait_until("it asks", || {
        project
            .gsd(&["progress"])
            .stdout
            .contains("Is the page blue?")
    });

    project
        .gsd(&["approve", "01-01"])
        .exits(0)
        .says("A run is going on");

    run.finish().exits(0).says("3 of 3 plans landed");
}

#[test]
fn a_decision_needs_an_answer_which_reaches_the_agent_and_the_records() {
    let project = fixture();
    let decision = r#"<decision>Which store?</decision>
        <options><option id="sqlite"><name>SQLite</name></option><option id="files"><name>Files</name></option></options>"#;
    project
        .plan(
            Plan::new("01-01")
                .task_of("checkpoint:decision", decision)
                .task("Build it", "test -f store"),
        )
        .commit()
        .agent("touch store");
    project.execute(&[]).exits(3).says("Which store?");

    project
        .gsd(&["approve", "01-01"])
        .exits(2)
        .says("--answer")
        .says("sqlite, files");
    project
        .gsd(&["approve", "01-01", "--answer", "files, for now"])
        .exits(0);

    assert!(project.prompt("01-01/2", 1).contains("files, for now"));
    assert!(project.summary("01-01").unwrap().contains("files, for now"));
    assert!(
        project
            .read(".planning/STATE.md")
            .contains("files, for now")
    );
}

#[test]
fn a_manual_task_is_asked_again_until_its_check_passes() {
    let project = fixture();
    let manual = r#"<name>Make the bucket</name><action>Use the console.</action><verify><automated>test -f "$TRACE/bucket"</automated></verify>"#;
    project
        .plan(Plan::new("01-01").task_of("manual", manual))
        .commit()
        .agent("");
    project.execute(&[]).exits(3).says("Use the console.");

    project
        .gsd(&["approve", "01-01"])
        .exits(3)
        .says("does not pass yet");
    project.sh("touch $TRACE/bucket");
    project.gsd(&["approve", "01-01"]).exits(0);

    assert_eq!(project.turns(), [""; 0]);
    assert!(project.summary("01-01").is_some());
}

#[test]
fn a_login_gate_spends_no_try_and_keeps_the_work_so_far() {
    let project = fixture();
    project.plan(Plan::new("01-01").task("Deploy", "test -f half -a -f whole")).commit().agent(
        r#"if [ $TRY = 1 ]; then touch half; fi
        if [ $TRY -lt 5 ]; then echo '{"status": "blocked", "reason": "run `cloud login`"}'; else touch whole; fi"#,
    );
    project.execute(&[]).exits(3).says("cloud login");
    assert!(project.read(".planning/STATE.md").contains("cloud login"));
    for _ in 0..3 {
        project.gsd(&["approve", "01-01"]).exits(3);
    }

    project
        .gsd(&["approve", "01-01", "--answer", "logged in as ci"])
        .exits(0);

    assert!(project.prompt("01-01/1", 5).contains("logged in as ci"));
    assert_eq!(project.work(), ["feat(01-01): deploy"]);
}

#[test]
fn small_deviations_are_recorded_and_large_ones_ask() {
    for (kind, code) in [
        ("bug", 0),
        ("blocker", 0),
        ("missing-critical", 0),
        ("minor", 0),
        ("architecture", 3),
        ("scope", 3),
    ] {
        let project = fixture();
        let report =
            format!(r#"{{"deviations": [{{"kind": "{kind}", "what": "took another road"}}]}}"#);
        project
            .plan(Plan::new("01-01").task("Add a", "test -f a"))
            .commit()
            .agent(&format!("touch a; echo 'Done. {report}'"));

        let ran = project.execute(&[]).exits(code);
        if code == 3 {
            ran.says(&format!("{kind} change: took another road"));
            assert!(!project.exists("a"));
            project.gsd(&["approve", "01-01"]).exits(0);
        }

        let summary = project.summary("01-01").unwrap();
        assert!(
            summary
                .lines()
                .any(|line| line.contains(kind) && line.contains("took another road")),
            "{summary}"
        );
    }
}
