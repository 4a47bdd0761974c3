//! What a run prints into a pipe: plain lines, `--json` and `--events`.

use gsd_testkit::{Fixture, Plan};
use serde_json::{Value, json};

use crate::fixture;

/// One plan, whose agent first only claims to be done, in colour.
fn repaired_once() -> Fixture {
    let project = fixture();
    project
        .plan(Plan::new("01-01").files("a").task("Add a", "test -f a"))
        .commit()
        .agent(
            r#"[ $TRY = 1 ] || touch a
            echo '{"input_tokens": 1000, "output_tokens": 50, "cost_usd": 0.25}' > $GSD_OUTBOX/turn.json
            printf '\033[32mDone.\033[0m\n'"#,
        );
    project
}

fn events(stdout: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).expect(line);
    stdout.lines().map(parse).collect()
}

#[test]
fn piped_output_is_a_plain_line_for_each_step_and_then_the_report() {
    let project = repaired_once();

    let ran = project.execute(&[]).exits(0);

    let commit = project.git("log -1 --format=%h --abbrev=7 -- a");
    let verified = project.git("rev-parse --short=7 HEAD~");
    let (_agent, rest) = ran.stdout.split_once('\n').unwrap();
    assert_eq!(
        rest,
        format!(
            "\
01-01  task 1/1: Add a
01-01  agent: Done.
01-01  not done: `test -f a` fails; back to the agent
01-01  task 1/1: Add a
01-01  agent: Done.
01-01  committed feat(01-01): add a
01-01  landed
Verifying phase 01 (work)

Phase 01 (work): 1 of 1 plan landed on main

01-01  landed  Do the work of 01-01
  proven     {commit}  Add a
  gates: none

Verification of phase 01 (work): passed
  1 proven, 1 checked, at {verified}

2 agent turns, 2,100 tokens, $0.50

Next: gsd progress
"
        )
    );
}

#[test]
fn json_is_one_value_on_stdout_with_progress_on_stderr() {
    let ran = repaired_once().execute(&["--json"]).exits(0);

    let report = ran.json();
    assert_eq!(report["outcome"], "done");
    assert_eq!(report["plans"][0]["turns"], 2);
    assert_eq!(report["usage"]["cost_usd"], 0.5);
    assert!(ran.stderr.contains("01-01  landed\n"), "{}", ran.stderr);
}

#[test]
fn events_tell_the_story_and_end_with_the_report() {
    let ran = repaired_once().execute(&["--events"]).exits(0);

    let events = events(&ran.stdout);
    let of_the_plan: Vec<_> = events
        .iter()
        .filter(|event| event["plan"] == "01-01")
        .collect();
    assert_eq!(
        of_the_plan
            .iter()
            .map(|event| &event["event"])
            .collect::<Vec<_>>(),
        [
            "turn_started",
            "turn_ended",
            "sent_back",
            "turn_started",
            "turn_ended",
            "committed",
            "landed"
        ]
    );
    assert_eq!(of_the_plan[1]["task"], 1);
    assert_eq!(of_the_plan[1]["usage"]["cost_usd"], 0.25);
    let last = events.last().unwrap();
    assert_eq!([&last["event"], &last["outcome"]], ["finished", "done"]);
    assert_eq!(ran.stderr, "");
}

#[test]
fn an_error_comes_in_the_format_that_was_asked_for() {
    let project = repaired_once();
    let missing = |flag| project.gsd(&["execute-phase", "9", flag]).exits(2);

    let message = missing("--json").json()["error"].clone();

    assert!(message.as_str().unwrap().contains("no phase 9"));
    assert_eq!(
        events(&missing("--events").stdout),
        [json!({"event": "error", "text": message})]
    );
}

#[test]
fn a_reader_that_goes_away_does_not_stop_the_run() {
    let project = repaired_once();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);

    let status = project.execution(&[]).stdout(writer).status().unwrap();

    assert!(status.success() && project.exists("a"));
}

#[test]
fn the_next_command_names_the_agent_again() {
    let project = repaired_once();
    project
        .plan(Plan::new("02-01").task("Add b", "test -f b"))
        .commit();

    project
        .execute(&["--model", "big one"])
        .exits(0)
        .says("Next: gsd execute-phase 2 --agent-cmd agent --model 'big one'\n");
}
