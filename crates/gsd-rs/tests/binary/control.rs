//! Staying in control of a job: try, steer, stop, skip, retry, logs and notifications.

use gsd_testkit::{Fixture, Plan, Running, wait_until};
use serde_json::json;

use crate::fixture;

/// One plan whose second task keeps failing, and one that depends on it.
fn failed() -> Fixture {
    let project = fixture();
    project
        .plan(Plan::new("01-01").task("Add a", "test -f a").task("Add b", "grep -x right b"))
        .plan(Plan::new("01-02").after("01-01").task("Add c", "test -f c"))
        .workflow(json!({"setup_command": "echo ready > set-up"}))
        .commit()
        .agent(
            r#"case $turn in
                01-01/1) echo a >> a;;
                01-01/2) if grep -q 'write right' $PROMPT; then echo right; else echo wrong; fi > b; echo I am sure;;
                01-02/1) touch c;;
            esac"#,
        );
    project
        .execute(&[])
        .exits(1)
        .says("the check of task 2 failed 3 times");
    project
}

/// A run whose agent waits in its first turn until `$TRACE/go` exists.
fn in_mid_turn(project: &Fixture) -> Running {
    project
        .plan(Plan::new("01-01").task("Add 1", "test -f 1").task("Add 2", "test -f 2"))
        .commit()
        .agent("echo $TRY > draft; touch $TRACE/waiting; until [ -f $TRACE/go ]; do sleep 0.05; done; touch $GSD_TASK");
    let run = project.start(&[]);
    wait_until("the agent works", || project.exists("../trace/waiting"));
    run
}

#[test]
fn progress_gives_a_stopped_jobs_cause_and_the_command_that_continues_it() {
    let project = failed();

    let progress = project.gsd(&["progress", "--json"]).exits(0).json();

    assert_eq!(progress["jobs"].as_array().unwrap().len(), 1);
    assert_eq!(progress["jobs"][0]["state"], "failed");
    assert_eq!(progress["phases"][0]["plans"][0]["complete"], false);
    project
        .gsd(&["progress"])
        .says("failed 3 times")
        .says("Next: gsd retry 01-01");
    project
        .gsd(&["logs", progress["jobs"][0]["job"].as_str().unwrap()])
        .exits(0);
}

#[test]
fn logs_show_prompts_replies_and_check_output() {
    let logs = failed().gsd(&["logs", "01-01"]).exits(0);
    logs.says("Now: task 2 of 2")
        .says("I am sure")
        .says("$ grep -x right b")
        .says("[exit status 1]");
}

#[test]
fn a_retry_keeps_the_finished_tasks_and_carries_its_note() {
    let project = failed();

    project
        .gsd(&["retry", "01-01", "--note", "write right"])
        .exits(0);

    assert_eq!(project.turns()[4..], ["01-01/2", "01-02/1"]);
    assert_eq!(project.read("a"), "a\n");
}

#[test]
fn editing_a_failed_plan_resets_it_and_keeps_its_unchanged_tasks() {
    let project = failed();
    project.plan(
        Plan::new("01-01")
            .task("Add a", "test -f a")
            .task("Add b, and write right", "grep -x right b"),
    );
    project
        .gsd(&["progress"])
        .says("has been edited")
        .says("Next: gsd execute-phase 1 --agent-cmd agent");

    project.execute(&[]).exits(0);

    assert_eq!(project.turns()[4..], ["01-01/2", "01-02/1"]);
    assert_eq!(project.work().len(), 3);
}

#[test]
fn edits_made_with_try_are_checked_and_landed_without_a_turn() {
    let project = failed();

    project
        .gsd(&["try", "01-01", "--", "sh", "-c", "cat set-up a b; exit 7"])
        .exits(7)
        .says("ready\na\nwrong\n");
    project
        .gsd(&["try", "01-01", "--", "sh", "-c", "echo right > b"])
        .exits(0)
        .says("Kept your edits to b");
    project.gsd(&["retry", "01-01"]).exits(0);

    assert_eq!(project.turns()[4..], ["01-02/1"]);
    assert_eq!(project.read("b"), "right\n");
    assert!(!project.exists("set-up"));
}

#[test]
fn try_shows_the_diff_and_keeps_edits_made_later_in_its_folder() {
    let project = fixture();
    project
        .plan(
            Plan::new("01-01")
                .task("Draw", "test -f page")
                .checkpoint("Is it blue?"),
        )
        .commit()
        .agent("echo green > page");
    project.execute(&[]).exits(3);
    project
        .gsd(&["try", "01-01"])
        .exits(0)
        .says("+green")
        .says("Is it blue?");
    let opened = project.gsd(&["try", "01-01", "--json"]).json();

    project.write(
        format!("{}/page", opened["dir"].as_str().unwrap()),
        "blue\n",
    );
    project
        .gsd(&["approve", "01-01"])
        .exits(0)
        .says("Kept your edits to page");

    assert_eq!(project.read("page"), "blue\n");
}

#[test]
fn steering_reaches_the_next_turn() {
    let project = fixture();
    let run = in_mid_turn(&project);
    let following = Running::spawn(project.command(&["logs", "01-01", "-f"]));

    project.gsd(&["progress"]).says("running");
    project.gsd(&["steer", "01-01", "use tabs"]).exits(0);
    project.sh("touch $TRACE/go");
    run.finish().exits(0);

    assert!(!project.prompt("01-01/1", 1).contains("use tabs"));
    assert!(project.prompt("01-01/2", 1).contains("use tabs"));
    following.finish().exits(0).says("use tabs").says("landed");
}

#[test]
fn a_stopped_job_keeps_its_work_and_stays_stopped_until_it_is_retried() {
    let project = fixture();
    let run = in_mid_turn(&project);
    project
        .gsd(&["try", "01-01"])
        .exits(2)
        .says("gsd stop 01-01");

    project.gsd(&["stop", "01-01"]).exits(0);
    run.finish().exits(3).says("you stopped it");

    assert_eq!(
        project.sh("git show $(git for-each-ref refs/gsd --format='%(refname)'):draft"),
        "1"
    );
    project.sh("touch $TRACE/go");
    project.execute(&[]).exits(3);
    assert_eq!(project.turns().len(), 1);
    project.gsd(&["retry", "01-01"]).exits(0);
}

#[test]
fn a_skipped_plan_gets_no_summary_and_its_dependants_go_on() {
    let project = failed();

    project.gsd(&["skip", "01-01"]).exits(0);
    let report = project.execute(&["--json"]).exits(0).json();

    assert_eq!(
        (&report["plans"][0]["state"], &report["complete"]),
        (&json!("skipped"), &json!(false))
    );
    assert_eq!(project.work(), ["feat(01-02): add c"]);
    assert_eq!(project.summary("01-01"), None);
}

#[test]
fn an_instruction_that_does_not_fit_says_what_would() {
    let project = failed();
    project
        .gsd(&["approve", "01-01"])
        .exits(2)
        .says("gsd retry 01-01");
    project
        .gsd(&["reject", "01-02", "no"])
        .exits(2)
        .says("asks no question");
    project
        .gsd(&["retry", "09-09"])
        .exits(2)
        .says("no job is called 09-09");
    project
        .gsd(&["try", "01-02"])
        .exits(2)
        .says("has not started");
    assert_eq!(project.turns().len(), 4);
}

#[test]
fn the_notify_command_fires_when_a_person_is_needed_and_when_the_run_ends() {
    let project = fixture();
    project
        .user_config(r#"notify_command = 'echo "$GSD_EVENT|$GSD_PLAN|$GSD_EXIT_CODE|$GSD_MESSAGE" >> $TRACE/notified'"#)
        .plan(Plan::new("01-01").task_of("manual", "<name>Pay $(touch paid)</name><action>Pay.</action>"))
        .plan(Plan::new("01-02").task("Add a", "test -f a"))
        .commit()
        .agent("until [ -s $TRACE/notified ]; do sleep 0.05; done; touch a");

    project.execute(&[]).exits(3);

    assert_eq!(
        project.trace("notified"),
        "needs_person|01-01||01-01 asking: task 1 needs you: Pay $(touch paid)\n\
         finished||3|Phase 01 (work): 1 of 2 plans landed on main\n"
    );
}
