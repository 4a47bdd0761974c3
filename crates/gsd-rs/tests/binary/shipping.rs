//! `pr-branch` and `ship`

use gsd_testkit::{Fixture, Running, wait_until};

use crate::branches::{BRANCH, by_phase};
use crate::crew::{ask, jobs, with_a_roadmap};
use crate::remote::{add_origin, pull_request, pushed};
use crate::shop::{PHASE, planned, staff, verified};

fn ready() -> Fixture {
    let project = by_phase();
    add_origin(&project);
    project.execute(&[]).exits(0);
    project
}

#[test]
fn the_pr_branch_has_the_same_code_and_no_change_to_the_records_and_only_grows() {
    let project = ready();
    project.sh("echo x >> .planning/ROADMAP.md; echo y > mixed; git add -A; git commit -qm mixed --author 'Else <else@example.com>'; echo dirt >> README.md");
    let (tip, review) = (project.git("rev-parse HEAD"), format!("{BRANCH}-pr"));

    project.gsd(&["pr-branch"]).exits(0);

    assert_eq!(
        project.git(&format!("log --format='%s, %an' main..{review}")),
        "mixed, Else\nfeat(01-01): price it, Test"
    );
    assert_eq!(
        project.git(&format!("diff --name-only main {review}")),
        "mixed\nprice.sh\ntests/price.sh"
    );
    assert_eq!(
        (
            project.git("rev-parse HEAD"),
            project.git("status --porcelain")
        ),
        (tip, " M README.md".to_owned())
    );

    let first = project.git(&format!("rev-parse {review}"));
    project.sh("git commit -qam more; git switch -q main; echo z > .planning/NOTES.md; git add -A; git commit -qm on; git push -q origin main; git switch -q -; git merge -q main -m merge");
    project.gsd(&["pr-branch"]).exits(0);
    project.git(&format!("merge-base --is-ancestor {first} {review}"));
    assert_eq!(
        project.git(&format!("diff --name-only main...{review}")),
        "README.md\nmixed\nprice.sh\ntests/price.sh"
    );

    project.sh(&format!(
        "git switch -q {review}; git commit -q --allow-empty -m own; git switch -q -"
    ));
    project.refuses(&["pr-branch"], "is left as it is");
    for base in ["a b", "../main", "-f", "main/x"] {
        project.refuses(&["pr-branch", "--", base], "there is no branch");
        project.refuses(&["ship", &format!("--base={base}")], "there is no branch");
    }
}

#[test]
fn ship_alone_pushes_and_its_pull_request_gives_the_evidence_for_each_requirement() {
    let project = ready();
    project.gsd(&["pr-branch"]).exits(0);
    assert_eq!(pushed(&project), ["main"]);

    for _ in 0..2 {
        project
            .gsd(&["ship", "--draft"])
            .exits(0)
            .says(&format!("https://example.com/{BRANCH}"));
    }

    assert_eq!(pushed(&project), [BRANCH, "main"]);
    let request = pull_request(&project, BRANCH);
    for expected in [
        "--draft\n--base=main\n",
        "--title=Phase 1: Work\n",
        "| SHOP-01: A price is count times cost | proven | `bash tests/price.sh` |",
    ] {
        assert!(request.contains(expected), "{request}");
    }
    project.git("switch -q main");
    let report = project
        .gsd(&["ship", "1", "--pr-branch", "--json"])
        .exits(0)
        .json();
    assert_eq!(report["pull_requests"][0]["branch"], format!("{BRANCH}-pr"));
}

#[test]
fn without_gh_it_prints_the_body_and_a_gh_that_fails_can_be_tried_again() {
    let mut project = ready();
    project
        .write("../trace/logged-out", "")
        .gsd(&["ship"])
        .exits(2)
        .says("Not logged in");

    project.sh("mkdir ../bare; ln -s /usr/bin/* ../bare; rm -f ../bare/gh");
    project.set_env("PATH", project.root().join("bare"));

    project
        .gsd(&["ship"])
        .exits(0)
        .says("open a pull request to main yourself")
        .says("| SHOP-01");
}

#[test]
fn what_is_not_verified_as_it_now_is_is_not_pushed() {
    let project = by_phase();
    add_origin(&project);
    staff(&project, "verifier/*) verdicts failed price.sh;;");
    project.execute(&[]).exits(1);
    project.refuses(&["ship"], "has gaps");
    project.sh(&format!("rm {PHASE}/01-evidence.json"));
    project.refuses(&["ship", "1"], "has not been verified");

    let project = ready();
    project.write("price.sh", "echo 0\n").commit();
    project.gsd(&["ship"]).exits(1).says("no longer holds");
    assert_eq!(pushed(&project), ["main"]);
}

#[test]
fn a_push_is_never_forced_and_the_users_hook_can_refuse_it() {
    let project = ready();
    project.write(
        ".git/hooks/pre-push",
        "#!/bin/sh\necho Not on Fridays; exit 1\n",
    );
    project.gsd(&["ship"]).exits(2).says("Not on Fridays");

    let theirs = project.sh(&format!(
        "rm .git/hooks/pre-push; c=$(git commit-tree -p main -m theirs main^{{tree}}); git push -q origin $c:refs/heads/{BRANCH}
        git config remote.origin.push '+refs/heads/*:refs/heads/*'; echo $c"
    ));
    project.gsd(&["ship"]).exits(2).says("never forces");
    assert_eq!(
        project.git(&format!("-C ../origin.git rev-parse {BRANCH}")),
        theirs
    );
}

#[test]
fn work_on_the_base_branch_is_shipped_once_it_has_a_branch() {
    let project = verified("");
    add_origin(&project);
    project.git("push -qf origin main~3:main");
    project.refuses(&["ship"], "git switch -c");

    project.git("switch -qc mine");

    project.gsd(&["ship"]).exits(0).says("example.com/mine");
}

#[test]
fn a_quick_task_is_shipped_with_its_evidence_beside_a_phase_or_alone() {
    let project = ready();
    let quick = |task| {
        let agent = format!("touch {task}");
        project.gsd(&["fast", task, "--agent-cmd", &agent]).exits(0)
    };
    quick("beside");

    project.gsd(&["ship"]).exits(0);

    let request = pull_request(&project, BRANCH);
    let (_, tasks) = request.split_once("## Quick tasks").unwrap();
    assert_eq!(tasks.trim(), "- feat(quick): beside (unverified)");

    project.git("switch -qc other main");
    project.write("by-hand", "").commit();
    project.refuses(&["ship"], "`git push`");
    quick("undone");
    project.git("revert --no-edit HEAD");
    quick("alone");

    let shipped = project.gsd(&["ship", "--json"]).exits(0).json();

    assert_eq!(shipped["pull_requests"][0]["title"], "feat(quick): alone");
    let request = pull_request(&project, "other");
    assert!(
        request.contains("- feat(quick): alone (unverified)"),
        "{request}"
    );
    quick("second");
    let shipped = project.gsd(&["ship", "--json"]).exits(0).json();
    let title = &shipped["pull_requests"][0]["title"];
    assert_eq!(title, "feat(quick): alone, and 1 more");
}

/// The verifier fails it until there is a file `mended`, and each fix changes something.
const JUDGE: &str = "[ $GSD_ROLE = verifier -a ! -e mended ] && { verdicts failed sub.sh; exit; }
    [[ $GSD_PLAN = *-0[0-9] ]] && { echo >> sub.sh; exit; }";
const FULL_TASK: [&str; 3] = ["quick", "Subtract", "--full"];
const UNPASSED: &str = "subtract has not passed verification";

/// On a branch, with records that git tracks and with records that it ignores.
fn ready_for_a_task(first: &str) -> impl Iterator<Item = Fixture> {
    let ignored = "echo .planning >> .gitignore; git rm -qr --cached .planning";
    ["", ignored].into_iter().map(move |records| {
        let project = with_a_roadmap(first);
        project.sh(&format!("git branch -M main\n{records}"));
        add_origin(project.write("base", "").commit());
        project.git("switch -qc work");
        project
    })
}

#[test]
fn a_task_that_failed_verification_is_not_shipped_until_it_passes() {
    for project in ready_for_a_task(JUDGE) {
        ask(&project, &FULL_TASK).exits(1);

        project.refuses(&["ship"], UNPASSED);
        assert_eq!(pushed(&project), ["main"]);

        project.write("mended", "").commit();
        ask(&project, &FULL_TASK).exits(0);
        project.gsd(&["ship"]).exits(0);
    }
}

#[test]
fn a_failed_task_holds_up_the_branch_until_each_of_its_commits_is_reverted() {
    for project in ready_for_a_task(JUDGE) {
        ask(&project, &FULL_TASK).exits(1);
        project.sh("git revert --no-edit $(git rev-list HEAD -- sub.sh | sed '$d')");
        project.refuses(&["ship"], UNPASSED);

        project.sh("git revert --no-edit $(git rev-list HEAD -- tests)");
        tidy(&project);
        rebase(&project);
        project.git("revert --no-edit --reference $(git rev-list -1 HEAD -- tests)");
        project.refuses(&["ship"], UNPASSED);

        project.git("revert --no-edit HEAD");
        project.gsd(&["ship"]).exits(0);
    }
}

/// Gives each commit of the branch a new id.
fn rebase(project: &Fixture) {
    project.git("rebase -q --force-rebase --reset-author-date --signoff main");
}

#[test]
fn a_failed_task_is_not_shipped_in_a_squash_or_a_copy() {
    for project in ready_for_a_task(JUDGE) {
        tidy(&project);
        ask(&project, &FULL_TASK).exits(1);
        project.sh(r"git -c sequence.editor='sed -i 2,\$s/^pick/squash/' -c core.editor=true rebase -qi main");
        assert_eq!(project.git("rev-list --count main.."), "1");
        project.refuses(&["ship"], UNPASSED);

        project.gsd(&["pr-branch"]).exits(0);
        project.git("switch -q work-pr");
        let has_lost_records = !project.exists(".planning/quick");
        let way_back = "Check out work, and run `gsd ship --pr-branch`";
        project.refuses(
            &["ship"],
            if has_lost_records { way_back } else { UNPASSED },
        );

        project
            .sh("git switch -qc squash main; git merge -q --squash work; git commit -q --no-edit");
        project.refuses(&["ship"], UNPASSED);
    }
}

#[test]
fn a_revert_takes_back_no_other_commit_of_the_same_subject() {
    let project = ready_for_a_task("").next().unwrap();
    for _ in 0..2 {
        tidy(&project);
    }
    project.git("revert --no-edit HEAD");
    project.gsd(&["ship"]).exits(0);

    rebase(&project);
    project.git("switch -qc rebased");
    project.gsd(&["ship"]).exits(0);
}

#[test]
fn a_branch_that_is_only_named_like_a_copy_is_shipped() {
    let project = ready_for_a_task("").next().unwrap();
    tidy(&project);
    project.git("switch -qc work-pr");
    tidy(&project);

    project.gsd(&["ship"]).exits(0);
}

#[test]
fn a_task_whose_verification_did_not_end_is_not_shipped_even_after_a_rebase() {
    for project in ready_for_a_task("[ $GSD_ROLE = verifier ] && sleep 600") {
        let task = project.command(&[&FULL_TASK[..], &["--agent-cmd", "agent"]].concat());
        let run = Running::spawn(task);
        let is_judged = || jobs(&project).iter().any(|it| it == "verifier");
        wait_until("the verifier starts", is_judged);
        project.sh(&format!("kill -TERM {}", run.id()));
        run.finish().exits(130);

        project.refuses(&["ship"], UNPASSED);

        rebase(&project);
        project.refuses(&["ship"], UNPASSED);

        project.without_verifier();
        project.gsd(&["ship"]).exits(0);
    }
}

/// On a branch that has the work of workstream `w`, which is not verified.
fn built_in_another_workstream() -> Fixture {
    let project = planned("");
    project.without_verifier();
    project.sh("cd .planning; mkdir -p workstreams/w; mv phases *.md workstreams/w");
    add_origin(project.commit());
    project.git("switch -qc work");
    project.execute(&["--ws", "w"]).exits(0);
    project
}

fn tidy(project: &Fixture) {
    let fast = ["fast", "Tidy", "--agent-cmd", "echo >> tidy"];
    project.gsd(&fast).exits(0);
}

#[test]
fn a_phase_of_another_workstream_goes_along_only_while_it_is_built_and_verified() {
    let project = built_in_another_workstream();
    project.refuses(&["ship"], "gsd verify-work 1 --ws w");
    ask(&project, &["verify-work", "1", "--ws", "w"]).exits(0);
    project.refuses(&["ship"], "gsd ship --ws w");
    tidy(&project);

    for (change, next) in [
        ("cp 01-01-PLAN.md 01-02-PLAN.md", "execute-phase"),
        ("echo More. >> 01-01-PLAN.md", "verify-work"),
    ] {
        project.sh(&format!("cd .planning/workstreams/w/phases/01*; {change}"));
        project.refuses(&["ship"], &format!("gsd {next} 1 --ws w"));
        project.git("stash -qu");
    }
    assert_eq!(pushed(&project), ["main"]);

    project.gsd(&["ship"]).exits(0);
    let request = pull_request(&project, "work");
    assert!(request.contains("## Phase 1: Work (w)"), "{request}");
}

#[test]
fn a_phase_that_was_undone_does_not_hold_up_the_branch() {
    let project = built_in_another_workstream();
    project.gsd(&["undo", "01-01", "--ws", "w"]).exits(0);
    tidy(&project);
    rebase(&project);

    let shipped = project.gsd(&["ship", "--json"]).exits(0).json();

    assert_eq!(shipped["pull_requests"][0]["title"], "feat(quick): tidy");
}

#[test]
fn an_archive_does_not_hide_another_workstreams_unverified_phase() {
    let project = built_in_another_workstream();
    tidy(&project);
    project.gsd(&["archive", "--ws", "w"]).exits(0);

    project.refuses(&["ship"], "archived without passing verification");
}

#[test]
fn the_way_to_ship_the_projects_own_roadmap_leaves_the_active_workstream() {
    let project = planned("");
    add_origin(&project);
    project.git("switch -qc work");
    project.execute(&[]).exits(0);
    project.gsd(&["workstreams", "create", "w"]).exits(0);

    project.refuses(&["ship"], "`gsd workstreams switch --none && gsd ship`");

    project.gsd(&["workstreams", "switch", "--none"]).exits(0);
    project.gsd(&["ship"]).exits(0);
}
