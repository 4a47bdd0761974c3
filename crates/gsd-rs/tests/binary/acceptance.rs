//! `verify-work --uat`

use gsd_testkit::{Running, wait_until};

use crate::crew::{ask, jobs, with_a_roadmap};
use crate::debugging::debuggers;
use crate::shop::{MENDS, PHASE, REPRODUCTION, page, planned, rows};

const CANNOT_TELL: &str = "verifier/*) verdicts human price.sh;;";

#[test]
fn a_yes_is_kept_until_the_requirement_changes() {
    let project = planned(CANNOT_TELL);
    project
        .execute(&[])
        .exits(3)
        .says("Next: gsd verify-work 1 --uat");

    let ran = ask(&project, &["verify-work", "1", "--uat"]).exits(3);
    ran.says("Is this so? Three at four cost twelve")
        .says("gsd approve 01-uat-1");
    assert!(page(&project, "UAT.md").contains("result: [pending]"));
    project
        .gsd(&["approve", "01-uat-1"])
        .exits(0)
        .says(": passed");

    assert!(page(&project, "UAT.md").contains("status: complete"));
    rows(&project, &["verify-work", "1"], 0).has("truth approved Three", "");
    project.sh("sed -i 's/times cost/times cost, with tax/' .planning/REQUIREMENTS.md");
    ask(&project, &["verify-work", "1"]).exits(3);
}

#[test]
fn a_no_sends_debuggers_and_the_person_is_asked_again_after_the_fix() {
    let project = planned(&format!(
        "{CANNOT_TELL}\n{}executor/01-02) {MENDS};;",
        debuggers(REPRODUCTION)
    ));
    project.execute(&[]).exits(3);
    ask(&project, &["verify-work", "1", "--uat"]).exits(3);

    project
        .gsd(&["reject", "01-uat-1", "None at four cost 4"])
        .exits(1)
        .says("0 becomes 1");

    ask(&project, &["plan-phase", "1", "--gaps"]).exits(0);
    assert!(
        project
            .read(format!("{PHASE}/01-02-PLAN.md"))
            .contains(REPRODUCTION)
    );
    project.execute(&["--gaps-only"]).exits(3);
    ask(&project, &["verify-work", "1", "--uat"]).exits(3);
    project.gsd(&["approve", "01-uat-1"]).exits(0);
    project.sh("ls .planning/debug/resolved/*.md");
}

#[test]
fn a_switch_of_branch_while_debuggers_work_is_not_taken_for_their_finding() {
    let waits =
        "*/debug-reproduce) touch $TRACE/begun; until [ -f $TRACE/go ]; do sleep 0.02; done;;&";
    let debuggers = debuggers(REPRODUCTION);
    let project = planned(&format!("{CANNOT_TELL}\n{waits}\n{debuggers}"));
    project.git("branch earlier");
    project.execute(&[]).exits(3);
    let uat = ["verify-work", "1", "--uat"];
    ask(&project, &uat).exits(3);

    let run = Running::spawn(project.command(&["reject", "01-uat-1", "None at four cost 4"]));
    wait_until("the turn starts", || {
        project.sh("ls $TRACE").contains("begun")
    });
    project.sh("git switch -q earlier; touch $TRACE/go");
    run.finish().exits(3).says("you have left");

    project.git("switch -q -");
    ask(&project, &uat).exits(1).says("0 becomes 1");
}

#[test]
fn an_answer_written_in_the_file_counts() {
    let project = planned(CANNOT_TELL);
    project.execute(&[]).exits(3);
    ask(&project, &["verify-work", "1", "--uat"]).exits(3);

    project.sh(&format!(
        r"sed -i 's/\[pending\]/Pass/; s/$/\r/' {PHASE}/01-UAT.md"
    ));

    ask(&project, &["verify-work", "1", "--uat"]).exits(0);
    assert_eq!(
        project.gsd(&["progress", "--json"]).json()["jobs"],
        serde_json::json!([])
    );
}

#[test]
fn a_run_builds_the_later_phases_while_one_waits_for_a_person() {
    let project = with_a_roadmap("[ $GSD_PLAN = 01-verifier ] && { verdicts human add.sh; exit; }");

    ask(&project, &["run", "--skip-research"])
        .exits(3)
        .says("Next: gsd verify-work 1 --uat");

    assert_eq!(jobs(&project).last().unwrap(), "02-verifier");
}

#[test]
fn a_no_outlasts_other_commits_and_outranks_the_verifier() {
    let project = planned(&format!("{CANNOT_TELL}\n{}", debuggers(REPRODUCTION)));
    project.execute(&[]).exits(3);
    ask(&project, &["verify-work", "1", "--uat"]).exits(3);
    project.write("a.txt", "").commit();
    project.gsd(&["reject", "01-uat-1", "None cost 4"]).exits(1);

    crate::shop::staff(project.write("b.txt", "").commit(), "");

    rows(&project, &["verify-work", "1"], 1).has("truth failed Three", "None cost 4");
}

#[test]
fn a_test_that_the_user_adds_is_a_claim() {
    let project = planned(CANNOT_TELL);
    project.execute(&[]).exits(3);
    ask(&project, &["verify-work", "1", "--uat"]).exits(3);

    project.sh(&format!(r"cd {PHASE}; sed -i 's/\[pending\]/pass/' 01-UAT.md; printf '\n### Refunds work\nresult: issue\nreported: It crashes\n' >> 01-UAT.md"));

    rows(&project, &["verify-work", "1"], 1).has("person failed Refunds work", "It crashes");
    project.gsd(&["reject", "01-uat-1", "Late"]).exits(2);
}

#[test]
fn a_task_asks_for_what_only_a_person_can_check() {
    let project = with_a_roadmap("[ $GSD_ROLE = verifier ] && { verdicts human sub.sh; exit; }");
    let report = ask(&project, &["quick", "Subtract", "--full", "--json"])
        .exits(3)
        .json();

    let asking = report["jobs"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["state"] == "asking");
    let codes =
        Vec::from_iter(asking.map(|it| project.gsd(&["approve", it["id"].as_str().unwrap()]).code));

    assert_eq!(codes, [Some(3), Some(0)]);
}
