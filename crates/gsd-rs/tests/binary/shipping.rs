//! `pr-branch` and `ship`

use gsd_testkit::Fixture;

use crate::branches::{BRANCH, by_phase};
use crate::crew::{ask, with_a_roadmap};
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

#[test]
fn a_task_that_failed_verification_is_not_shipped_until_it_passes() {
    let judge = "[ $GSD_ROLE = verifier -a ! -e mended ] && { verdicts failed sub.sh; exit; }
        [[ $GSD_PLAN = *-0[0-9] ]] && { echo >> sub.sh; exit; }";
    for records in [
        "",
        "echo .planning >> .gitignore; git rm -qr --cached .planning",
    ] {
        let project = with_a_roadmap(judge);
        project.sh(&format!("git branch -M main\n{records}"));
        add_origin(project.write("base", "").commit());
        project.git("switch -qc work");
        ask(&project, &["quick", "Subtract", "--full"]).exits(1);

        project.refuses(&["ship"], "subtract has not passed verification");
        assert_eq!(pushed(&project), ["main"]);

        project.write("mended", "").commit();
        ask(&project, &["quick", "Subtract", "--full"]).exits(0);
        project.gsd(&["ship"]).exits(0);
    }
}

#[test]
fn an_unverified_phase_of_another_workstream_does_not_go_along_with_a_quick_task() {
    let project = planned("");
    project.without_verifier();
    project.sh("cd .planning; mkdir -p workstreams/w; mv phases *.md workstreams/w");
    add_origin(project.commit());
    project.git("switch -qc work");
    project.execute(&["--ws", "w"]).exits(0);
    project
        .gsd(&["fast", "Tidy", "--agent-cmd", "touch tidy"])
        .exits(0);

    project.refuses(&["ship"], "gsd verify-work 1 --ws w");
    assert_eq!(pushed(&project), ["main"]);

    ask(&project, &["verify-work", "1", "--ws", "w"]).exits(0);
    project.gsd(&["ship"]).exits(0);
}
