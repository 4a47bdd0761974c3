//! The user's own checkout: what a run may change there, and what the user may do meanwhile.

use gsd_testkit::{Fixture, Plan, Ran, Running, wait_until};
use serde_json::json;

use crate::crew::{IDEA, ask, empty_folder, jobs, with_a_roadmap};
use crate::debugging::debuggers;
use crate::{fixture, shop};

const STATE: &str = "# Project State\n\n## Current Position\n\nStatus: Ready to execute\n";

fn adding_a() -> Fixture {
    let project = fixture();
    project
        .plan(Plan::new("01-01").files("a").task("Add a", "test -f a"))
        .write(".planning/STATE.md", STATE)
        .commit()
        .agent("echo ours > a");
    project
}

/// Runs the phase, and `script` in the checkout while the first turn is under way.
fn meanwhile(project: &Fixture, script: &str) -> Ran {
    project.agent("until [ -f $TRACE/go ]; do sleep 0.02; done; echo ours > a");
    let run = project.start(&[]);
    wait_until("the agent starts", || !project.turns().is_empty());
    project.sh(&format!("{script}\ntouch $TRACE/go"));
    run.finish()
}

/// All that is the user's and is in no commit.
fn uncommitted(project: &Fixture) -> String {
    project.sh(
        "git status --porcelain --ignored; git diff; git diff --cached
        git stash list --format='%H %gs'; git ls-files -z --others | xargs -0r tail -v",
    )
}

#[test]
fn a_phase_that_is_added_meanwhile_counts_in_the_position() {
    let project = adding_a();
    project
        .write(".planning/STATE.md", &format!("{STATE}Phase: 1 of 1\n"))
        .commit();

    meanwhile(
        &project,
        r"printf '### Phase 1: Work\n### Phase 2: More\n' > .planning/ROADMAP.md",
    )
    .exits(0);

    let state = project.read(".planning/STATE.md");
    assert!(state.contains(" of 2"), "{state}");
}

#[test]
fn staged_unstaged_untracked_ignored_and_stashed_work_is_the_same_after_a_run() {
    let project = adding_a();
    project.sh(
        "echo '*.log' > .gitignore; touch both gone; git add .; git commit -qm prepare
        git config merge.autoStash true; git config branch.main.mergeOptions --squash
        echo stashed > README.md; git stash -q
        echo staged > both; git add both; echo unstaged >> both; git rm -q gone
        echo new > staged; git add staged; echo later > intended; git add -N intended
        echo edited >> README.md; echo mine > untracked; echo mine > debug.log",
    );
    let before = uncommitted(&project);

    project.execute(&[]).exits(0);

    assert_eq!(uncommitted(&project), before);
    assert_eq!(project.work(), ["feat(01-01): add a"]);
    assert_eq!(project.read("a"), "ours\n");
}

#[test]
fn a_plan_waits_for_the_users_overlapping_file_and_lands_once_that_is_moved() {
    let tracked = "touch a; git add a; git commit -qm prepare; echo mine > a";
    for (setup, away) in [
        ("echo mine > a", "rm a"),
        ("echo mine > a; git add a", "git rm -qf a"),
        ("mkdir a; echo mine > a/b", "rm -r a"),
        (tracked, "git restore a"),
        (&format!("{tracked}; rm a"), "git restore a"),
        (&format!("{tracked}; git add a"), "git restore -SW a"),
    ] {
        let project = adding_a();
        project.sh(setup);
        let before = uncommitted(&project);

        project.execute(&[]).exits(3).says("where it would land: a");
        assert_eq!(uncommitted(&project), before, "{setup}");
        assert_eq!(project.summary("01-01"), None);

        project.sh(away);
        project.execute(&[]).exits(0);
        assert_eq!(project.read("a"), "ours\n");
        assert_eq!(project.turns(), ["01-01/1"]);
    }
}

#[test]
fn an_ignored_file_is_not_overwritten_by_a_plan_that_starts_to_track_it() {
    let project = adding_a();
    project
        .write(".gitignore", "a\n")
        .commit()
        .write("a", "mine\n")
        .agent("echo > .gitignore; echo ours > a");

    project.execute(&[]).exits(3).says("where it would land: a");

    assert_eq!(project.read("a"), "mine\n");
}

#[test]
fn a_record_that_the_user_has_edited_is_updated_and_left_uncommitted() {
    let project = adding_a();
    let edited = format!("{STATE}\nMy own note.\n");
    project.write(".planning/STATE.md", &edited);

    project.execute(&[]).exits(0);

    let state = project.read(".planning/STATE.md");
    assert!(state != edited && state.contains("My own note."), "{state}");
    assert_eq!(project.git("status --porcelain"), " M .planning/STATE.md");
    assert_eq!(project.git("show HEAD:.planning/STATE.md"), STATE.trim());
}

#[test]
fn an_untracked_plan_is_committed_with_its_summary_and_other_notes_are_not() {
    let project = fixture();
    project
        .plan(Plan::new("01-01").files("a").task("Add a", "test -f a"))
        .write(".planning/notes.md", "Mine.\n")
        .agent("grep -q Mine .planning/notes.md && touch a");

    project.execute(&[]).exits(0);

    assert_eq!(project.git("status --porcelain"), "?? .planning/notes.md");
    assert_eq!(
        project.git("ls-files '*/01-01-*'"),
        ".planning/phases/01-work/01-01-PLAN.md\n.planning/phases/01-work/01-01-SUMMARY.md"
    );
}

#[test]
fn a_plan_lands_on_what_the_user_commits_during_its_turn() {
    let project = adding_a();

    meanwhile(&project, "touch mine; git add mine; git commit -qm mine").exits(0);

    assert_eq!(project.work(), ["mine", "feat(01-01): add a"]);
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_commit_made_while_the_gates_run_is_gated_too() {
    let project = adding_a();
    let gate = "echo $(ls) >> $TRACE/gated; until [ -f $TRACE/go ]; do sleep 0.02; done";
    project.workflow(json!({"test_command": gate})).commit();
    let run = project.start(&[]);
    wait_until("the gate starts", || !project.trace("gated").is_empty());
    project.sh("touch mine; git add mine; git commit -qm mine; touch $TRACE/go");

    run.finish().exits(0);

    assert_eq!(project.trace("gated"), "README.md a\nREADME.md a mine\n");
    assert_eq!(project.work(), ["mine", "feat(01-01): add a"]);
}

#[test]
fn a_plan_lands_on_its_own_branch_when_the_user_has_gone_to_another() {
    for away in ["git switch -qc other", "git switch -q --detach"] {
        let project = adding_a();
        let start = project.git("rev-parse HEAD");

        meanwhile(&project, away).exits(3).says("not verified yet");

        assert_eq!(project.git("rev-parse HEAD"), start);
        assert_eq!(project.git("status --porcelain"), "");
        project.git("switch -q main");
        assert_eq!(project.work(), ["feat(01-01): add a"]);
        assert!(project.summary("01-01").is_some());
    }
}

#[test]
fn the_position_is_that_of_the_plans_own_branch_and_verification_waits_for_the_user() {
    let project = adding_a();
    project.sh("git branch old $(git rev-list --max-parents=0 HEAD)");
    project
        .write(".planning/STATE.md", &format!("{STATE}Phase: 1 of 1\n"))
        .write(
            ".planning/ROADMAP.md",
            "### Phase 1: Work\n### Phase 2: More\n",
        )
        .write(".planning/config.json", "{}")
        .commit();

    meanwhile(&project, "git switch -q old")
        .exits(3)
        .says("1 of 1 plan landed on main")
        .says("you have left main")
        .says("Next: gsd execute-phase 1");

    let state = project.git("show main:.planning/STATE.md");
    assert!(state.contains("Phase: 1 of 2"), "{state}");
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn the_records_of_a_branch_that_the_user_switches_to_are_not_taken_for_those_of_the_run() {
    const WAITS: &str = "[ $GSD_ROLE = executor ] && until [ -f $TRACE/go ]; do sleep 0.02; done";
    let commands: [&[&str]; 3] = [
        &["run"],
        &["run", "--only", "1"],
        &["quick", "Subtract", "--full"],
    ];
    for command in commands {
        for away in ["-c other", "empty"] {
            let project = with_a_roadmap(WAITS);
            let (main, empty) = (project.branch(), "$(git mktree < /dev/null)");
            project.sh(&format!("git branch empty $(git commit-tree -m e {empty})"));
            let run = project.command(&[command, &["--agent-cmd", "agent"]].concat());
            let run = Running::spawn(run);
            let builds = || {
                let is_build = |it: &&String| ["01-01", "quick"].contains(&it.as_str());
                jobs(&project).iter().filter(is_build).count()
            };
            wait_until("the executor starts", || builds() > 0);
            project.sh(&format!("git switch -q {away}; touch $TRACE/go"));

            run.finish().exits(3).says(&format!("you have left {main}"));

            assert_eq!(project.git("status --porcelain"), "");
            project.git(&format!("switch -q {main}"));
            ask(&project, command).exits(0);
            assert_eq!(builds(), 1, "{command:?} {away}");
        }
    }
}

#[test]
fn a_switch_during_any_turn_before_the_work_stops_the_run_and_loses_none() {
    let fixer = format!("executor/fix-01) {};;", shop::MENDS);
    let debugging = || shop::verified(&(debuggers(shop::REPRODUCTION) + &fixer));
    let fix = ["debug", "Nothing costs 4", "--fix"];
    for (project, command, turn, work) in [
        (empty_folder(""), &["run", IDEA][..], "project", "01-01"),
        (empty_folder(""), &["run", IDEA], "roadmap", "01-01"),
        (debugging(), &fix, "debug-reproduce", "fix-01"),
        (debugging(), &fix, "debug-h2", "fix-01"),
        (debugging(), &fix, "fix-01", "fix-01"),
    ] {
        let waits = format!(
            "[ $GSD_PLAN = {turn} ] && {{ touch $TRACE/begun; until [ -f $TRACE/go ]; do sleep 0.02; done; }}; agent"
        );
        let command = [command, &["--agent-cmd", &waits]].concat();
        let run = Running::spawn(project.command(&command));
        wait_until("the turn starts", || {
            project.sh("ls $TRACE").contains("begun")
        });
        project.sh("git switch -qc other; touch $TRACE/go");

        run.finish().exits(3).says("you have left");

        project.git("switch -q -");
        project.gsd(&command).exits(0);
        let turns = |label| jobs(&project).iter().filter(|it| *it == label).count();
        assert_eq!([turn, work].map(turns), [1, 1], "{turn}");
        assert_eq!(project.git("status --porcelain .planning"), "", "{turn}");
    }
}

#[test]
fn a_phase_is_verified_after_a_switch_only_if_its_records_came_along() {
    let waits = "executor/*) until [ -f $TRACE/go ]; do sleep 0.02; done;;&";
    let ignored = "echo .planning > .gitignore; git rm -qr --cached .planning";
    for (records, code) in [("true", 3), (ignored, 0)] {
        let project = shop::planned(waits);
        project.sh(&format!("{records}; touch base"));
        let run = project.commit().start(&[]);
        wait_until("the agent starts", || !project.turns().is_empty());
        project.sh("git switch -qc other; touch $TRACE/go");

        run.finish().exits(code);

        project.git("switch -q main");
        let page = format!("{}/01-VERIFICATION.md", shop::PHASE);
        assert_eq!(project.exists(page), code == 0);
    }
}

#[test]
fn a_branch_that_the_user_is_merging_into_or_rebasing_is_left_until_they_finish() {
    for (busy, finish) in [
        ("git merge side || true", "git merge --abort"),
        ("git rebase side || true", "git rebase --abort"),
        (
            "git switch -q side; git worktree add -q ../there main; git -C ../there rebase side || true",
            "git -C ../there rebase --abort; git worktree remove ../there; git switch -q main",
        ),
    ] {
        let project = adding_a();
        project.sh(
            "git switch -qc side; echo side > README.md; git commit -qam prepare
            git switch -q main; echo main > README.md; git commit -qam prepare",
        );
        let start = project.git("rev-parse main");

        meanwhile(&project, busy)
            .exits(3)
            .says("cannot take it now");
        assert_eq!(project.git("rev-parse main"), start);

        project.sh(finish);
        project.execute(&[]).exits(0);
        assert_eq!(project.turns(), ["01-01/1"]);
        assert_eq!(project.work(), ["feat(01-01): add a"]);
    }
}

#[test]
fn work_starts_from_and_lands_on_an_unpushed_branch_or_a_detached_head() {
    for leave in ["git switch -qc feature", "git switch -q --detach"] {
        let project = adding_a();
        project.sh(&format!(
            "git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q origin
            git remote set-head origin main; {leave}; touch ahead"
        ));
        project
            .commit()
            .agent("git rev-parse HEAD > $TRACE/base; touch a");
        let (start, name) = (project.git("rev-parse HEAD"), "branch --show-current");
        let branch = project.git(name);

        project.execute(&[]).exits(0);

        assert_eq!(project.trace("base").trim(), start);
        assert_eq!(project.git(name), branch);
        assert_eq!(project.work(), ["feat(01-01): add a"]);
        assert_eq!(project.git("status --porcelain"), "");
        assert_eq!(project.git("rev-list --count origin/main..main"), "0");
    }
}

#[test]
fn ignored_records_are_written_and_never_land_even_if_the_agent_forces_them() {
    for commit_first in [false, true] {
        let mut project = fixture();
        project.set_env("GSD_SANDBOX", "off");
        project
            .plan(Plan::new("01-01").files("a").task("Add a", "test -f a"))
            .write(".planning/STATE.md", STATE);
        if commit_first {
            project.commit();
        }
        project
            .write(".gitignore", ".planning/\nprivate.txt\n")
            .commit()
            .write(".planning/notes.md", "Private.\n")
            .agent(
                "test -f .planning/notes.md && touch a private.txt; echo x >> .planning/STATE.md
                git add -f a private.txt .planning; git commit -qm forced",
            );
        let start = project.git("rev-parse HEAD");

        project.execute(&[]).exits(0);

        assert_eq!(
            project.git(&format!("log --format= --name-only {start}..")),
            "a"
        );
        assert!(project.summary("01-01").is_some());
        assert_ne!(project.read(".planning/STATE.md"), STATE);
    }
}

#[test]
fn records_behind_a_link_are_written_there_and_the_link_stays() {
    for tracked in [false, true] {
        let project = fixture();
        project.sh("mkdir ../records; ln -s ../records .planning");
        if tracked {
            project.commit();
        }
        project
            .plan(Plan::new("01-01").files("a").task("Add a", "test -f a"))
            .agent("test -d .planning/phases && touch a");
        let start = project.git("rev-parse HEAD");

        project.execute(&[]).exits(0);

        assert_eq!(project.git(&format!("diff --name-only {start}")), "a");
        assert!(project.exists("../records/phases/01-work/01-01-SUMMARY.md"));
    }
}

#[test]
fn whatever_an_unconfined_agent_does_with_git_its_files_land_as_one_commit() {
    for antics in [
        "git add -A; git commit -qm one; git commit -q --allow-empty -m two",
        "git switch -qc mine; git add -A; git commit -qm one",
        "git checkout -q --orphan nothing",
        "git -C app init -q",
        "cd app; git init -q; git add -A; git commit -qm scaffold",
        "rm .git; git init -q",
    ] {
        let mut project = fixture();
        project.set_env("GSD_SANDBOX", "off");
        project
            .plan(Plan::new("01-01").task("Add an app", "test -f app/main"))
            .without_verifier()
            .commit()
            .agent(&format!(
                "set -e; mkdir -p app; touch app/main; echo more >> README.md; {antics}"
            ));

        project.execute(&[]).exits(0);

        assert_eq!(project.work(), ["feat(01-01): add an app"], "{antics}");
        assert_eq!(
            project.git("show --format= --name-only HEAD~"),
            "README.md\napp/main",
            "{antics}"
        );
        assert_eq!(project.git("status --porcelain --branch"), "## main");
    }
}

#[test]
fn odd_file_names_land_in_a_repository_whose_path_has_spaces() {
    let mut project = fixture();
    project.sh("mv ../repo \"../it's my $'répo\"");
    project.dir = project.root().join("it's my $'répo");
    let make = r#"for name in 'a b' '-rf' '*' ':(top)x' 'é"' $'new\nline' $'\xff' '#!x'; do echo $turn >> "./$name"; done"#;
    project
        .plan(Plan::new("01-01").task("Add them", "test -f ./-rf"))
        .plan(
            Plan::new("01-02")
                .after("01-01")
                .task("Edit them", "grep -q 01-02 ./-rf"),
        )
        .commit()
        .write("é\"", "mine\n")
        .agent(make);

    project.execute(&[]).exits(3).says("would land: é\"");
    project.sh("rm é*");
    project.execute(&[]).exits(0);

    assert_eq!(
        project.sh("grep -lsx 01-02/1 -Z -- * | tr -cd '\\0' | wc -c"),
        "8"
    );
    assert_eq!(project.git("status --porcelain"), "");
}
