//! How time and memory grow with the number of plans.

use gsd_testkit::{Fixture, Plan};
use rusqlite::{Connection, named_params};
use serde_json::json;

use crate::measure::{GSD, Targets, largest, median, seconds, seconds_and_megabytes};

const SIZES: [usize; 3] = [500, 1000, 2000];
const PLANS_IN_A_PHASE: usize = 10;
const EVENTS_OF_A_PLAN: usize = 50;
const MOST_MEGABYTES: f64 = 50.0;
/// Of the cost per plan, from the smallest size to the largest. Quadratic growth would give 4.
const MOST_GROWTH: f64 = 1.25;
const ACTION: &str = "- Read `src/orders.py`, and give its handler one more case.\n";
const AGENT: &str = "echo done > $GSD_PLAN-$GSD_TASK";

/// A project that has grown for a long time, and its next phase.
pub fn history(targets: &mut Targets) {
    let names = ["progress", "stats", "execute-phase"];
    println!("plans   events   command         seconds     MB");
    let costs = SIZES.map(|plans| {
        let (project, events) = project_with_history(plans);
        let last = (plans / PLANS_IN_A_PHASE).to_string();
        names.map(|name| {
            let cost =
                |arguments: &[&str]| seconds_and_megabytes(&project, &project.command(arguments));
            let costs = match name {
                "execute-phase" => vec![cost(&[name, &last, "--agent-cmd", AGENT])],
                _ => Vec::from_iter((0..5).map(|_| cost(&[name]))),
            };
            let (times, sizes): (Vec<_>, Vec<_>) = costs.into_iter().unzip();
            let (seconds, megabytes) = (median(times), largest(sizes));
            println!("{plans:>5} {events:>8}   {name:<14} {seconds:>8.2} {megabytes:>6.1}");
            (seconds, megabytes)
        })
    });
    for (index, name) in names.iter().enumerate() {
        hold(targets, name, costs.map(|cost| cost[index]));
    }
}

/// One run that lands and verifies every plan, in phases of ten and all in one. It has no target
/// for time: each plan adds files to the repository, and so to what even git alone does for the next.
pub fn marathon(targets: &mut Targets) {
    println!("plans   phases   KB a plan   seconds     MB   git alone");
    let mut sizes = Vec::new();
    for plans in [SIZES[0], SIZES[2]] {
        for phases in [plans / PLANS_IN_A_PHASE, 1] {
            let action = ACTION.repeat(if phases == 1 { 1 } else { 210 });
            let planned = || project_to_build(phases, plans / phases, &action);
            let (git, project) = (git_alone(&planned()), planned());
            let run = project.command(&["run", "--agent-cmd", AGENT]);
            let (seconds, megabytes) = seconds_and_megabytes(&project, &run);
            assert_eq!(project.work().len(), plans);
            let kilobytes = action.len().div_ceil(1000);
            println!(
                "{plans:>5} {phases:>8} {kilobytes:>11} {seconds:>9.1} {megabytes:>6.1} {git:>11.1}"
            );
            sizes.push(megabytes);
        }
    }
    targets.at_most("one run, megabytes", largest(sizes), MOST_MEGABYTES);
}

/// The limit: the seconds that a shell takes to commit a file and then a summary for each plan.
fn git_alone(project: &Fixture) -> f64 {
    let script = r#"
        commit() { echo "$1" > "$1"; git add "$1"; git commit --quiet --message "$1"; }
        for plan in .planning/phases/*/*-PLAN.md; do
            commit "${plan##*/}"
            commit "${plan%PLAN.md}SUMMARY.md"
        done"#;
    let mut shell = project.program("sh");
    shell.args(["-ec", script]);
    seconds(shell)
}

/// Each plan has one task, and waits for the one four before it.
fn project_to_build(phases: usize, plans_in_each: usize, action: &str) -> Fixture {
    let (project, mut roadmap) = (Fixture::new(GSD), String::new());
    for phase in 1..=phases {
        roadmap += &format!("### Phase {phase}: Work\n");
        let id = |number: usize| format!("{phase:03}-{number:04}");
        for number in 1..=plans_in_each {
            let plan = match number {
                1..=4 => Plan::new(&id(number)),
                _ => Plan::new(&id(number)).after(&id(number - 4)),
            };
            let check = format!("<verify>test -f {}-1</verify>", id(number));
            let task = format!("<name>Add it</name>\n<action>\n{action}</action>\n{check}");
            project.plan(plan.task_of("auto", &task));
        }
    }
    project.write(".planning/ROADMAP.md", &roadmap).commit();
    project
}

fn hold(targets: &mut Targets, name: &str, [small, _, large]: [(f64, f64); 3]) {
    let times_larger = (SIZES[2] / SIZES[0]) as f64;
    let growth = large.0 / small.0 / times_larger;
    targets.at_most(
        &format!("{name}, growth of the time per plan"),
        growth,
        MOST_GROWTH,
    );
    targets.at_most(&format!("{name}, megabytes"), large.1, MOST_MEGABYTES);
}

/// Three tasks and 13 KB, like the median real plan.
fn plan_of_real_size(phase: usize, number: usize) -> Plan {
    let id = format!("{phase:03}-{number:02}");
    let action = ACTION.repeat(70);
    let plan = match number {
        1..=4 => Plan::new(&id),
        _ => Plan::new(&id).after(&format!("{phase:03}-{:02}", number - 4)),
    };
    (1..=3).fold(plan, |plan, task| {
        let check = format!("<verify><automated>test -f {id}-{task}</automated></verify>");
        plan.task_of(
            "auto",
            &format!("<name>Part {task}</name>\n<action>\n{action}</action>\n{check}"),
        )
    })
}

/// The first phase is really run. Those between it and the last get copies of its summaries and of
/// its events, with lines of an agent's log added. Also gives the number of events.
fn project_with_history(plans: usize) -> (Fixture, usize) {
    let (project, phases) = (Fixture::new(GSD), plans / PLANS_IN_A_PHASE);
    project.git("config gc.auto 0");
    let add_phase = |phase| {
        for number in 1..=PLANS_IN_A_PHASE {
            project.plan(plan_of_real_size(phase, number));
        }
    };
    add_phase(1);
    let gates = json!({"build_command": "true", "test_command": "true"});
    project.workflow(gates).commit();
    project
        .gsd(&["execute-phase", "1", "--agent-cmd", AGENT])
        .exits(0);

    let mut journal = Connection::open(project.dir.join(".git/gsd/journal.sqlite")).unwrap();
    let journal = journal.transaction().unwrap();
    for phase in 2..=phases {
        add_phase(phase);
    }
    for phase in (2..phases).map(|phase| format!("{phase:03}")) {
        for number in 1..=PLANS_IN_A_PHASE {
            let summary = project.summary(&format!("001-{number:02}")).unwrap();
            let file = format!(".planning/phases/{phase}-work/{phase}-{number:02}-SUMMARY.md");
            project.write(file, &summary.replace("001-", &format!("{phase}-")));
        }
        let moved = |column| {
            format!(
                "replace(replace({column}, '001-', :phase || '-'), '#001/', '#' || :phase || '/')"
            )
        };
        let copies = [
            format!(
                "INSERT INTO events (job, at, kind, event)
                 SELECT :phase || key, at, kind, replace({}, key, :phase || key)
                 FROM jobs CROSS JOIN events ON job = key WHERE label LIKE '001-%' ORDER BY seq",
                moved("event")
            ),
            format!(
                "INSERT INTO jobs SELECT :phase || key, {}, {}, :phase * 100 + rank
                 FROM jobs WHERE label LIKE '001-%'",
                moved("lineage"),
                moved("label")
            ),
        ];
        for copy in copies {
            journal
                .execute(&copy, named_params! {":phase": phase})
                .unwrap();
        }
    }
    let count = || {
        journal.query_row("SELECT count(*) FROM events", [], |row| {
            row.get::<_, u32>(0)
        })
    };
    let log = json!({"event": "logged", "heading": "Read src/orders.py", "text": ""});
    while (count().unwrap() as usize) < plans * EVENTS_OF_A_PLAN {
        let add = "INSERT INTO events (job, at, kind, event) SELECT key, 0, 'logged', ? FROM jobs";
        journal.execute(add, [log.to_string()]).unwrap();
    }
    let events = count().unwrap() as usize;
    journal.commit().unwrap();
    project.commit().git("gc --quiet");
    (project, events)
}
