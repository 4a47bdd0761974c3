//! `run`: every phase that is left, planned, executed and verified, side by side where the roadmap allows.

use gsd_planning::{Branching, Outline, Reading};
use gsd_teams::Trigger;
use serde_json::json;

use crate::execute::phase_argument;
use crate::session::{Brief, Flow, Session, Stop, fan_out_after, part};
use crate::{Error, ExecutePhase, Planning, Preset, Quick, Verdict, Verification};

impl Session<'_> {
    pub(crate) async fn run(
        &self,
        idea: Option<&str>,
        planning: Planning,
        preset: Option<Preset>,
    ) -> Flow {
        if let Some(route @ (Preset::Pipeline | Preset::Simple | Preset::Bug)) = preset {
            let is_whole = route == Preset::Pipeline;
            let quick = Quick {
                task: idea.unwrap_or_default().to_owned(),
                research: planning.research.unwrap_or(is_whole),
                discuss: is_whole && self.config.confirms,
                full: route != Preset::Bug,
                unrecorded: false,
                reject_manual: planning.reject_manual,
            };
            return self.task(&quick, None, true).await;
        }
        // The budget is for all of it, whichever runs spent it.
        self.engine.carry_spend(&self.project_scope())?;
        for command in ["plan-phase", "execute-phase", "revise", "verify-work"] {
            let phases = self.scope(command, &self.path("phases").to_string_lossy());
            self.engine.carry_spend(&phases)?;
        }
        if let Some(idea) = idea.filter(|_| self.project.document("ROADMAP.md").is_none()) {
            let idea = match preset {
                Some(_) => self.temper(idea).await?,
                None => idea.to_owned(),
            };
            self.new_project(&idea, planning.research == Some(true))
                .await?;
        }
        self.build_phases(planning, preset.is_some()).await
    }

    pub(crate) async fn run_phase(&self, name: &str, planning: Planning) -> Flow {
        let reading = self.project.read();
        let left = reading.left_to_build_or(|it| self.context.is_unverified(&reading, it));
        let number = reading.phase(name).map_or(name, |phase| &phase.number);
        let Some(outline) = left.iter().find(|it| it.is_called(number)) else {
            reading
                .phase(name)
                .map(drop)
                .or_else(|_| reading.outline(name).map(drop))?;
            self.gathered().report = Some(format!("Phase {name} is built already."));
            return Ok(());
        };
        let unbuilt = reading.left_to_build();
        if let Some(first) = unbuilt
            .iter()
            .find(|it| outline.depends_on.contains(&it.number))
        {
            let first = first.plain_number();
            return Err(Error::unfit(
                format!("phase {name} depends on phase {first}, which is not built"),
                format!(
                    "Build that first: {}",
                    self.command(&["run", "--only", first])
                ),
            )
            .into());
        }
        // The budget is for all of its stages, whichever runs spent it.
        let dir = self.project.dir_of(&reading, outline);
        let subject = format!("{}#{}", dir.display(), outline.number);
        for command in ["plan-phase", "execute-phase", "revise", "verify-work"] {
            self.engine.carry_spend(&self.scope(command, &subject))?;
        }
        self.build_phase(outline, planning, false).await
    }

    /// The project as it is now. A reading is too large to keep for as long as a phase takes.
    fn look<T>(&self, at: impl FnOnce(&Reading) -> T) -> T {
        at(&self.project.read())
    }

    /// The idea, once the user has cleared it up and it has been found possible.
    async fn temper(&self, idea: &str) -> Flow<String> {
        let mut brief = Brief {
            scope: self.project_scope(),
            label: "clarify".to_owned(),
            title: "The idea".to_owned(),
            material: part("The idea", idea),
            ..Brief::default()
        };
        let mut idea = idea.to_owned();
        if self.config.confirms {
            let decisions = self.discuss(brief.clone()).await?;
            brief.material += &part("The user's decisions", &decisions);
            idea = format!("{idea}\n\n{decisions}");
        }
        let brief = Brief {
            label: "feasibility".to_owned(),
            title: "Judge whether it can be built".to_owned(),
            role: "analyst",
            assignment: ("feasibility", json!({})),
            ..brief
        };
        match self.objection(&brief).await? {
            None => Ok(idea),
            Some(detail) => Err(Stop::Unsettled {
                cause: "the idea does not look feasible".to_owned(),
                detail: format!(
                    "{detail}\n\nChange the idea, or leave --preset out to go on anyway."
                ),
            }),
        }
    }

    /// A `thorough` run has each phase reviewed, and tried by the QA agent.
    async fn build_phases(&self, planning: Planning, thorough: bool) -> Flow {
        self.require_records().await?;
        let first = |reading: &Reading| {
            let first = reading.left_to_build().into_iter().next()?;
            Some((self.project.dir_of(reading, &first), first.number))
        };
        if self.config.branching == Branching::Milestone
            && let Some((dir, number)) = self.look(first)
        {
            self.enter_phase(&number, &dir, true).await?;
        }
        let mut outlines = self
            .look(|reading| reading.left_to_build_or(|it| self.context.is_unverified(reading, it)));
        // One checkout is on one branch, so each phase is stacked on the one before.
        for at in (1..outlines.len()).filter(|_| self.config.branching == Branching::Phase) {
            outlines[at].depends_on = vec![outlines[at - 1].number.clone()];
        }
        let follows = |[earlier, later]: &[Outline; 2]| later.depends_on.contains(&earlier.number);
        self.gathered().has_phases_side_by_side = !outlines.array_windows().all(follows);
        let needs = |outline: &Outline| {
            Vec::from_iter(
                (0..outlines.len()).filter(|at| outline.depends_on.contains(&outlines[*at].number)),
            )
        };
        let build = async |at: usize, earlier: Vec<bool>| {
            let outline = &outlines[at];
            if earlier.contains(&false) {
                return (false, Err(Stop::Job));
            }
            let built = self.build_phase(outline, planning, thorough).await;
            // What only a person can check does not hold up the phases after it.
            let waits_for_a_person = |it: &Verification| {
                it.status == Verdict::HumanNeeded
                    && it.phase.as_ref().is_some_and(|it| outline.is_called(it))
            };
            let may_go_on =
                built.is_ok() || self.gathered().verifications.iter().any(waits_for_a_person);
            (may_go_on, built)
        };
        fan_out_after(&Vec::from_iter(outlines.iter().map(needs)), build)
            .await
            .1?;
        if self.config.branching != Branching::None && !outlines.is_empty() {
            self.gathered().next = Some(self.agentless(&["complete-milestone"]));
        }
        Ok(())
    }

    async fn build_phase(&self, outline: &Outline, planning: Planning, thorough: bool) -> Flow {
        self.require_records().await?;
        self.say(&format!(
            "Phase {}: {}",
            outline.plain_number(),
            outline.name
        ));
        let (dir, is_open) = self.look(|reading| {
            let phase = reading.phase_of(outline);
            let is_open = phase.is_none_or(|it| it.plans.is_empty() || !it.is_built());
            (self.project.dir_of(reading, outline), is_open)
        });
        self.enter_phase(&outline.number, &dir, is_open).await?;
        self.staff_enters(&outline.number, &dir).await?;
        let name_if_planned = |reading: &Reading| {
            let phase = reading.phase_of(outline)?;
            let has_plans = !(phase.plans.is_empty() && phase.unreadable.is_empty());
            has_plans.then(|| phase_argument(reading, phase))
        };
        let mut name = self.look(name_if_planned);
        if name.is_none() || self.is_half_filed(&dir) {
            self.plan_phase(&outline.number, planning, false).await?;
            self.require_records().await?;
            name = self.look(name_if_planned);
        }
        let request = ExecutePhase {
            phase: name.unwrap_or_else(|| outline.number.clone()),
            options: self.continuation.request.options.clone(),
            ..ExecutePhase::default()
        };
        let build = async || {
            let report = self.execute(&request).await?;
            let is_complete = report.complete;
            if !(is_complete && report.plans.is_empty()) {
                self.gathered().phases.push(report);
            }
            if is_complete { Ok(()) } else { Err(Stop::Job) }
        };
        build().await?;
        if self.config.verifies {
            let load = || Ok(self.project.read().phase(&request.phase)?.clone());
            if thorough {
                self.require_records().await?;
                self.review_once(&load()?).await?;
            }
            self.close_gaps(load, build, thorough).await?;
        }
        Ok(self
            .trigger(Trigger::OnPhaseExit, &outline.number, &dir, "")
            .await?)
    }
}
