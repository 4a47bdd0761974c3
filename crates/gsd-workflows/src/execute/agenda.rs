//! Which of a phase's plans are to run, and in what order. What cannot be ordered is refused here,
//! before any agent starts.

use gsd_core::order::{Node, Waves, order};
use gsd_planning::{Dependency, Phase, Plan, Project, Reading, Target};

use super::{ExecutePhase, job};
use crate::{Context, Error, Result};

/// A plan to run. It names others by their place in the agenda, which is always earlier.
pub struct Item<'a> {
    pub plan: &'a Plan,
    pub wave: u32,
    pub needs: Vec<usize>,
    pub follows: Vec<usize>,
    pub chain: u64,
}

pub fn agenda<'a>(
    context: &Context,
    reading: &Reading,
    phase: &'a Phase,
    request: &ExecutePhase,
) -> Result<Vec<Item<'a>>> {
    refuse_unreadable(reading, phase)?;
    let mut chosen = chosen(phase, &request.plans)?;
    for (plan, runs) in phase.plans.iter().zip(&mut chosen) {
        *runs &= !request.gaps_only || plan.closes_a_gap();
    }
    let mut nodes = Vec::new();
    for (plan, &runs) in phase.plans.iter().zip(&chosen) {
        nodes.push(if runs {
            for dependency in &plan.depends_on {
                refuse_unmet(phase, &chosen, plan, dependency)?;
            }
            node(&context.project, phase, plan)
        } else {
            Node {
                id: plan.id.clone(),
                wave: plan.wave,
                ..Node::default()
            }
        });
    }
    let placed = order(
        &nodes,
        if request.waves {
            Waves::Barriers
        } else {
            Waves::Hints
        },
    )
    .map_err(|cycle| {
        Error::unfit(
            format!(
                "the plans of phase {} depend on each other in a cycle: {cycle}",
                phase.number
            ),
            "Remove one of these from its plan's depends_on.",
        )
    })?;

    let placed: Vec<_> = placed
        .into_iter()
        .filter(|place| chosen[place.node])
        .collect();
    for diagnostic in reading.diagnostics.iter().filter(|it| {
        placed
            .iter()
            .any(|place| phase.plans[place.node].file == it.file)
    }) {
        context.warn(&diagnostic.to_string());
    }
    let places = |nodes: &[usize]| {
        nodes
            .iter()
            .filter_map(|node| placed.iter().position(|place| place.node == *node))
            .collect()
    };
    let items = placed.iter().map(|place| Item {
        plan: &phase.plans[place.node],
        wave: place.wave,
        needs: places(&place.needs),
        follows: places(&place.follows),
        chain: place.chain,
    });
    Ok(items.collect())
}

/// `plan`, as what is to be put in order among the plans of `phase`.
pub fn node(project: &Project, phase: &Phase, plan: &Plan) -> Node {
    let scope = job::scope(project.root(), plan);
    let siblings = plan.depends_on.iter().filter_map(|it| sibling(phase, it));
    Node {
        id: plan.id.clone(),
        wave: plan.wave,
        depends_on: siblings.collect(),
        files: [scope.files, scope.documents].concat(),
        weight: plan.tasks().len() as u64,
    }
}

/// The place of the plan that `dependency` names, if that is in `phase`.
fn sibling(phase: &Phase, dependency: &Dependency) -> Option<usize> {
    let Target::Plan { file, .. } = &dependency.target else {
        return None;
    };
    phase.plans.iter().position(|other| other.file == *file)
}

/// A plan that cannot be read might be what the others depend on.
fn refuse_unreadable(reading: &Reading, phase: &Phase) -> Result<()> {
    let diagnostics = reading
        .diagnostics
        .iter()
        .filter(|diagnostic| phase.unreadable.contains(&diagnostic.file));
    let problems: Vec<String> = diagnostics.map(ToString::to_string).collect();
    if !phase.unreadable.is_empty() {
        Err(Error::unfit(
            problems.join("\n"),
            format!(
                "Phase {} can run once all of its plans can be read.",
                phase.number
            ),
        ))
    } else if phase.plans.is_empty() {
        let example = phase.dir.join(format!("{}-01-PLAN.md", phase.number));
        Err(Error::unfit(
            format!("phase {} has no plans", phase.number),
            format!("Write one, such as {}.", example.display()),
        ))
    } else {
        Ok(())
    }
}

/// Whether it is the plan's id without the slug, or its number alone.
pub fn names_plan(name: &str, plan: &Plan) -> bool {
    plan.id.starts_with(&format!("{name}-")) || plan.id.ends_with(&format!("-{name}"))
}

/// For each of the phase's plans, whether it is to run.
fn chosen(phase: &Phase, names: &[String]) -> Result<Vec<bool>> {
    let mut named = vec![names.is_empty(); phase.plans.len()];
    for name in names {
        let is_id = |plan: &Plan| plan.id.eq_ignore_ascii_case(name);
        let short: Vec<usize> = (0..phase.plans.len())
            .filter(|index| names_plan(name, &phase.plans[*index]))
            .collect();
        let Some(index) = phase
            .plans
            .iter()
            .position(is_id)
            .or(short.first().copied().filter(|_| short.len() == 1))
        else {
            let ids: Vec<&str> = phase.plans.iter().map(|plan| plan.id.as_str()).collect();
            return Err(Error::unfit(
                format!("`{name}` names no one plan of phase {}", phase.number),
                format!("Give --plan one of: {}.", ids.join(", ")),
            ));
        };
        named[index] = true;
    }
    Ok(phase
        .plans
        .iter()
        .zip(named)
        .map(|(plan, named)| named && !plan.complete && !plan.superseded)
        .collect())
}

/// A dependency must be met, or about to be.
fn refuse_unmet(
    phase: &Phase,
    chosen: &[bool],
    plan: &Plan,
    dependency: &Dependency,
) -> Result<()> {
    let line = dependency
        .line
        .map(|line| format!(":{line}"))
        .unwrap_or_default();
    let refuse = |problem: &str, fix: String| {
        Err(Error::unfit(
            format!(
                "{}{line}: {} depends on `{}`, {problem}",
                plan.file.display(),
                plan.id,
                dependency.written
            ),
            fix,
        ))
    };
    match &dependency.target {
        Target::Unknown => {
            let ids: Vec<&str> = phase
                .plans
                .iter()
                .filter(|other| other.id != plan.id)
                .map(|other| other.id.as_str())
                .collect();
            let others = if ids.is_empty() {
                String::new()
            } else {
                format!(" The other plans here are {}.", ids.join(", "))
            };
            refuse(
                "which is no plan or phase",
                format!("Correct or remove it in depends_on.{others}"),
            )
        }
        Target::Phase {
            number,
            complete: false,
        } if *number != phase.number => refuse(
            "which is not complete",
            format!(
                "Run `gsd execute-phase {}` first.",
                gsd_planning::plain_number(number)
            ),
        ),
        Target::Phase { .. } => Ok(()),
        Target::Plan { id, file, complete } => match sibling(phase, dependency) {
            sibling if *complete || sibling.is_some_and(|sibling| chosen[sibling]) => Ok(()),
            Some(sibling) if phase.plans[sibling].halted => refuse(
                "whose summary says that it halted",
                format!(
                    "Delete {} to run it again.",
                    phase.plans[sibling].summary_file.display()
                ),
            ),
            Some(_) => refuse(
                "which is not complete",
                format!("Add `--plan {id}`, or leave --plan out."),
            ),
            None => refuse(
                "which is not complete",
                format!("Execute the phase of {} first.", file.display()),
            ),
        },
    }
}
