//! Which plans run, in what order, and how many at once.

use gsd_testkit::{Fixture, Plan};
use serde_json::json;

use crate::fixture;

fn plan(id: &str) -> Plan {
    Plan::new(id).task("Add it", &format!("test -f {id}"))
}

/// The plans whose work each agent found in its worktree.
const LOOK_AROUND: &str = "echo $(ls -d 01-* 2>/dev/null) > $TRACE/$GSD_PLAN; touch $GSD_PLAN";

fn two_waves() -> Fixture {
    let project = fixture();
    project
        .plan(plan("01-01").with("wave", 1))
        .plan(plan("01-02").with("wave", 1))
        .plan(plan("01-03").with("wave", 2).after("01-01"))
        .commit();
    project
}

#[test]
fn a_plan_starts_when_its_own_dependencies_have_landed() {
    let project = two_waves();
    project.agent(&format!(
        "while [ $GSD_PLAN = 01-02 ] && [ ! -f $TRACE/01-03 ]; do sleep 0.05; done; {LOOK_AROUND}"
    ));
    project.execute(&[]).exits(0);
    assert_eq!(project.trace("01-03"), "01-01\n");
}

#[test]
fn with_waves_a_plan_waits_for_the_whole_earlier_wave() {
    let project = two_waves();
    project.agent(&format!("[ $GSD_PLAN = 01-02 ] || {{ {LOOK_AROUND}; }}"));
    project
        .execute(&["--waves"])
        .exits(1)
        .says("it needs 01-02");
    assert!(!project.turns().contains(&"01-03/1".to_owned()));
}

#[test]
fn plans_that_declare_the_same_file_take_turns() {
    let project = fixture();
    project
        .plan(plan("01-01").files("log").with("wave", 2).after("01-03"))
        .plan(plan("01-02").files("./log"))
        .plan(plan("01-03").files("log"));
    project
        .commit()
        .agent("echo $GSD_PLAN >> log; touch $GSD_PLAN");
    project.execute(&[]).exits(0);
    assert_eq!(project.read("log"), "01-02\n01-03\n01-01\n");
    assert_eq!(project.turns().len(), 3);
}

#[test]
fn with_one_job_the_longest_chain_goes_first_and_each_sees_the_last() {
    let project = fixture();
    project
        .plan(plan("01-01"))
        .plan(plan("01-02"))
        .plan(plan("01-03").after("01-02"))
        .commit()
        .agent(LOOK_AROUND);
    project.execute(&["--jobs", "1"]).exits(0);
    assert_eq!(project.turns(), ["01-02/1", "01-01/1", "01-03/1"]);
    assert_eq!(project.trace("01-03"), "01-01 01-02\n");
}

#[test]
fn one_plan_can_be_run_alone() {
    let project = two_waves();
    project.agent(LOOK_AROUND);
    let report = project.execute(&["--plan", "02", "--json"]).exits(0).json();
    assert_eq!(project.turns(), ["01-02/1"]);
    assert_eq!(
        (&report["complete"], &report["next"]),
        (
            &json!(false),
            &json!("gsd execute-phase 1 --agent-cmd agent")
        )
    );
}

#[test]
fn a_dry_run_shows_order_checks_and_gates_and_touches_nothing() {
    let project = two_waves();
    project
        .plan(
            Plan::new("01-04")
                .with("wave", 3)
                .task("Hope", "make || true"),
        )
        .workflow(json!({"lint_command": "touch linted"}))
        .commit();
    let files = project.sh("find .. -type f | sort");

    let dry = project
        .gsd(&["execute-phase", "1", "--dry-run", "--json"])
        .exits(0)
        .json();

    assert_eq!(dry["plans"][2]["needs"], json!(["01-01"]));
    assert_eq!(dry["plans"][3]["needs"], json!(["01-01", "01-02", "01-03"]));
    assert_eq!(
        dry["plans"][3]["tasks"][0]["checks"],
        json!([{"command": "make || true", "kind": "cannot_fail"}])
    );
    project
        .gsd(&["execute-phase", "1", "--dry-run"])
        .says("$ test -f 01-02")
        .says("touch linted")
        .says("unverified");
    assert_eq!(project.sh("find .. -type f | sort"), files);
}
