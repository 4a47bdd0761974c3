use std::fs;
use std::path::Path;

use gsd_planning::{Phase, Project, Target};

use crate::fixture::{ANY_PLAN, PLAN_FILE, Planning, assert_says};

fn numbers(phases: &[Phase]) -> Vec<&str> {
    phases.iter().map(|phase| phase.number.as_str()).collect()
}

fn ids(phase: &Phase) -> Vec<&str> {
    phase.plans.iter().map(|plan| plan.id.as_str()).collect()
}

fn phase_seven(files: &[&str]) -> Phase {
    let planning = files.iter().fold(Planning::new(), |planning, file| {
        planning.with(&format!("phases/07-auth/{file}"), ANY_PLAN)
    });
    planning.read().phases.remove(0)
}

#[test]
fn phase_directories_are_numbered_and_ordered() {
    let planning = Planning::new().with("ROADMAP.md", "### Phase 11-02: Prefixed");
    for dir in [
        "10-a-&-b",
        "app-03-fix",
        "02.10-b",
        "02.9-a",
        "02A",
        "phase-4",
        "E7-x",
        "11-02-x",
        "12-3-tiers",
        "misc",
    ] {
        fs::create_dir_all(planning.path("phases").join(dir)).unwrap();
    }
    assert_eq!(
        numbers(&planning.read().phases),
        [
            "02.9", "02.10", "02A", "03", "4", "10", "11-02", "12", "E7", "misc"
        ]
    );
}

#[test]
fn plans_are_told_from_their_look_alikes() {
    let phase = phase_seven(&[
        "PLAN.md",
        "07-10-PLAN.md",
        "07-02-plan.MD",
        "plans/PLAN-03-api.md",
        "07-PLAN-CHECK.md",
        "07-PRE-PLAN-NOTES.md",
        "07-01-PLAN.pre-bounce.md",
        "rollout-plan.md",
        "._07-10-PLAN.md",
    ]);
    assert_eq!(ids(&phase), ["07-02", "07-10", "07", "07-03-api"]);
    let summaries: Vec<_> = phase
        .plans
        .iter()
        .map(|plan| plan.summary_file.strip_prefix(&phase.dir).unwrap())
        .collect();
    assert_eq!(
        summaries,
        [
            "07-02-SUMMARY.md",
            "07-10-SUMMARY.md",
            "SUMMARY.md",
            "plans/SUMMARY-03-api.md"
        ]
        .map(Path::new)
    );
}

#[test]
fn a_summary_completes_only_the_plan_it_answers() {
    let table: &[(&[&str], &[bool])] = &[
        (
            &["07-01-PLAN.md", "07-02-PLAN.md", "07-02-SUMMARY.md"],
            &[false, true],
        ),
        (&["07-02-login-PLAN.md", "07-02-SUMMARY.md"], &[true]),
        (&["07-02-PLAN.md", "07-auth-02-SUMMARY.md"], &[true]),
        (&["07-PLAN.md", "07-01-SUMMARY.md"], &[true]),
        (
            &["06-PLAN.md", "07-PLAN.md", "07-07-SUMMARY.md"],
            &[false, true],
        ),
        (&["PLAN.md", "07-SUMMARY.md"], &[true]),
        (&["07-PLAN.md", "07-DISCUSS-SUMMARY.md"], &[false]),
        (
            &["07-01-PLAN.md", "07-07-PLAN.md", "07-SUMMARY.md"],
            &[false, false],
        ),
        (
            &["07-01-a-PLAN.md", "07-01-b-PLAN.md", "07-01-SUMMARY.md"],
            &[false, false],
        ),
        (&["07-02-PLAN.md", "07-02b-SUMMARY.md"], &[false]),
    ];
    for (files, expected) in table {
        let complete: Vec<bool> = phase_seven(files)
            .plans
            .iter()
            .map(|plan| plan.complete)
            .collect();
        assert_eq!(complete, *expected, "{files:?}");
    }
}

#[test]
fn a_blocked_summary_leaves_its_plan_open() {
    for (status, complete) in [("skipped", true), ("Blocked # on a login", false)] {
        let summary = format!("---\nstatus: {status}\n---\n");
        let reading = Planning::of(&[PLAN_FILE])
            .with("phases/01-core/01-01-SUMMARY.md", summary)
            .read();
        assert_eq!(reading.phases[0].plans[0].complete, complete, "{status}");
    }
}

#[test]
fn a_phases_status_follows_its_files() {
    let table: &[(&[&str], &str)] = &[
        (&["notes.md"], "empty"),
        (&["07-CONTEXT.md"], "discussed"),
        (&["07-CONTEXT.md", "RESEARCH.md"], "researched"),
        (&["07-01-PLAN.md"], "planned"),
        (
            &["07-01-PLAN.md", "07-01-SUMMARY.md", "07-02-PLAN.md"],
            "partial",
        ),
        (&["07-01-PLAN.md", "07-01-SUMMARY.md"], "complete"),
    ];
    for (files, expected) in table {
        assert_eq!(phase_seven(files).status.to_string(), *expected);
    }
}

#[test]
fn the_roadmap_names_a_phase_and_gives_its_goal() {
    for (roadmap, name, goal) in [
        ("", "core", None),
        ("- [ ] **Phase 1: Shelves** - the first", "Shelves", None),
        ("- [x] Phase 1: Shelves (2/2 plans) — done", "Shelves", None),
        (
            "### Phase 01: Shelves (INSERTED)\n**Goal**: Hold\nbooks\n**Plans:** 2",
            "Shelves",
            Some("Hold books"),
        ),
        (
            "#### 🚧 Fase 1 — Estantes\n\n**Objetivo:** Guardar",
            "Estantes",
            Some("Guardar"),
        ),
        (
            "## Phase 1: New\n<details>\n### Phase 1: Old\n**Goal:** Gone\n</details>",
            "New",
            None,
        ),
        (
            "### Phase 1: Shelves\n### Backlog\n**Goal:** Other",
            "Shelves",
            None,
        ),
    ] {
        let phase = Planning::of(&[PLAN_FILE])
            .with("ROADMAP.md", roadmap)
            .read()
            .phases
            .remove(0);
        assert_eq!(
            (phase.name.as_str(), phase.goal.as_deref()),
            (name, goal),
            "{roadmap}"
        );
    }
}

#[test]
fn the_flat_layout_groups_plans_by_their_first_number() {
    let reading = Planning::of(&[
        "1-1-PLAN.md",
        "1-1-SUMMARY.md",
        "1-fix-1-PLAN.md",
        "v2.1-PLAN.md",
        "CONTEXT.md",
        "archive/2026-01-31-old/1-1-PLAN.md",
    ])
    .with(
        "2-1-PLAN.md",
        "<plan_metadata>\ndepends_on: [\"1-1\"]\n</plan_metadata>\nWork",
    )
    .read();
    assert_eq!(numbers(&reading.phases), ["1", "2"]);
    assert_eq!(ids(&reading.phases[0]), ["1-1", "1-fix-1"]);
    assert_eq!(
        reading.phases[0].context_file,
        Some(".planning/CONTEXT.md".into())
    );
    assert_eq!(numbers(&reading.archived), ["1"]);
    assert_eq!(
        reading.phase("2").unwrap().plans[0].depends_on[0].target,
        Target::Plan {
            id: "1-1".into(),
            file: ".planning/1-1-PLAN.md".into(),
            complete: true
        }
    );
}

#[test]
fn plans_that_will_not_run_where_they_are_draw_a_warning() {
    let reading = Planning::of(&[PLAN_FILE, "2-1-PLAN.md", "phases/01-core/01-PLAN-02.md"]).read();
    assert_says(&reading.diagnostics[0], &["01-PLAN-02.md", "-PLAN.md"]);
    assert_says(
        &reading.diagnostics[1],
        &["2-1-PLAN.md", "phase directories"],
    );
}

#[test]
fn a_phase_that_cannot_be_chosen_says_where_it_is() {
    let reading = Planning::of(&[
        PLAN_FILE,
        "phases/02.1-a/PLAN.md",
        "phases/02.1-b/PLAN.md",
        "milestones/ws-old/phases/05-x/PLAN.md",
        "workstreams/mobile/STATE.md",
    ])
    .with("ROADMAP.md", "### Phase 9: Later")
    .read();
    for name in ["1", "01", " 01-core/"] {
        assert_eq!(reading.phase(name).unwrap().number, "01");
    }
    assert_eq!(reading.phase("02.1-b").unwrap().name, "b");
    assert_says(reading.phase("2.1").unwrap_err(), &["02.1-a, 02.1-b"]);
    assert_says(reading.phase("5").unwrap_err(), &["archived", "ws-old"]);
    assert_says(reading.phase("9").unwrap_err(), &["only in the roadmap"]);
    assert_says(reading.phase("4").unwrap_err(), &["01, 02.1;", "mobile"]);
}

#[test]
fn a_project_is_found_from_below_but_not_from_another_repository() {
    let planning = Planning::new();
    let below = planning.root().join("vendor/lib");
    fs::create_dir_all(&below).unwrap();
    assert_eq!(
        Project::find(&below, None).unwrap().root(),
        planning.root().canonicalize().unwrap()
    );
    fs::write(below.join(".git"), "gitdir: elsewhere").unwrap();
    assert_says(Project::find(&below, None).unwrap_err(), &["gsd init"]);
}

#[test]
fn a_named_workstream_outranks_the_active_one() {
    let planning = Planning::of(&[
        PLAN_FILE,
        "workstreams/api/phases/02-a/PLAN.md",
        "workstreams/web/phases/03-b/PLAN.md",
    ])
    .with("active-workstream", "\u{feff}web\r\n");
    assert_eq!(numbers(&planning.read().phases), ["03"]);
    let api = Project::find(planning.root(), Some("api")).unwrap();
    assert_eq!(numbers(&api.read().phases), ["02"]);
    assert_eq!(api.dir(), api.root().join(".planning/workstreams/api"));
    assert_says(
        Project::find(planning.root(), Some("../phases")).unwrap_err(),
        &["api, web"],
    );

    let planning = planning.with("active-workstream", "gone");
    assert_says(
        Project::find(planning.root(), None).unwrap_err(),
        &["active-workstream", "`gone`"],
    );
}

#[test]
fn an_open_plan_stays_as_it_was_read_and_a_complete_one_is_read_when_asked_for() {
    let plan = |name: &str| format!("\u{feff}<task><name>{name}</name></task>\r\n");
    let files = ["01-01", "01-02", "01-03"].map(|id| format!("phases/01-core/{id}-PLAN.md"));
    let write = |planning: Planning, name| {
        let with = |planning: Planning, file: &String| planning.with(file, plan(name));
        files.iter().fold(planning, with)
    };
    let planning = write(Planning::new(), "Old")
        .with("phases/01-core/01-02-SUMMARY.md", "Done.")
        .with("phases/01-core/01-03-SUMMARY.md", "Done.");
    let reading = planning.read();

    let planning = write(planning, "New");
    std::fs::remove_file(planning.path(&files[2])).unwrap();

    let plans = &reading.phases[0].plans;
    let names = Vec::from_iter(plans.iter().map(crate::fixture::task_names));
    assert_eq!(names, [vec!["Old"], vec!["New"], vec![]]);
    assert_eq!(plans[1].text(), "<task><name>New</name></task>\n");
    assert!(plans.iter().all(|plan| plan.task_count == 1));
}

#[test]
fn phases_far_ahead_keep_no_text_and_all_come_in_order() {
    let (phases, plans) = (1..=12, 1..=10);
    let write = |planning, name: &str| {
        let ids = phases
            .clone()
            .flat_map(|phase| plans.clone().map(move |plan| (phase, plan)));
        ids.fold(planning, |planning: Planning, (phase, plan)| {
            let file = format!("phases/{phase}-work/{phase}-{plan}-PLAN.md");
            planning.with(
                &file,
                format!("---\nwave: x\n---\n<task><name>{name}</name></task>"),
            )
        })
    };
    let planning = write(Planning::new(), "Old");
    let reading = planning.read();
    reading.phases[11].keep_texts();

    let _planning = write(planning, "New");

    let names = reading.phases.iter().map(|it| &it.plans[9].tasks()[0].name);
    assert_eq!(
        Vec::from_iter(names),
        [&["Old"; 10][..], &["New", "Old"]].concat()
    );
    let files = reading
        .phases
        .iter()
        .flat_map(|it| &it.plans)
        .map(|it| &it.file);
    assert!(files.eq(reading.diagnostics.iter().map(|it| &it.file)));
    assert!(
        reading
            .phases
            .iter()
            .map(|it| it.number.parse::<i32>().unwrap())
            .eq(phases)
    );
}
