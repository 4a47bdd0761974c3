//! `debug`: a command that reproduces the fault, rival hypotheses side by side, and a plan for the
//! fix. Its file is only ever added to, and says what comes next, so the user can write in it too.

use std::path::PathBuf;

use gsd_engine::{Snapshot, digest};
use gsd_planning::record::text::yaml;
use gsd_planning::{Note, header, slug};
use gsd_teams::Purpose;
use jiff::Timestamp;
use serde_json::json;

use crate::Result;
use crate::session::{Brief, Change, Flow, Session, Stop, fan_out, numbered, part};
use crate::verification::{Citation, Fix, SIGNATURE, field, is_untouched};

const LABELS: [&str; 8] = [
    "Command", "Output", "Cause", "Verdict", "Evidence", "Where", "Quote", "Fix",
];
const MOST_HYPOTHESES: usize = 3;
/// Rounds of hypotheses, before a person is asked for more to go on.
const ROUNDS: usize = 2;
const FOCUS: &str = "Current Focus";

pub(crate) struct Diagnosis {
    /// Of its file, without `.md`.
    pub name: String,
    pub reproduction: String,
    pub cause: String,
    path: String,
}

struct Case {
    name: String,
    file: PathBuf,
    text: String,
}

impl Case {
    /// The notes from the last round of hypotheses on.
    fn round(&self) -> Vec<Note> {
        let mut notes = Note::all_in(&self.text, &LABELS);
        notes.split_off(
            notes
                .iter()
                .rposition(|it| it.title == FOCUS)
                .unwrap_or(notes.len()),
        )
    }

    fn brief(&self, session: &Session, snapshot: &Snapshot, job: &str) -> Brief {
        let (_, body) = self.text.split_once("\n---\n").unwrap_or(("", &self.text));
        Brief {
            scope: session.scope("debug", &self.name),
            label: format!("debug-{job}"),
            role: "debugger",
            member: session.staffing.lead(Purpose::Debugging),
            material: part("The symptom, and what is known of it", body),
            inputs: session.background(),
            ..Brief::examining(snapshot, true)
        }
    }
}

fn with_status(text: &str, status: &str) -> String {
    let (front, body) = text.split_once("\n---\n").unwrap_or(("---", text));
    let kept = front
        .lines()
        .filter(|it| !it.starts_with("status:") && !it.starts_with("updated:"));
    let front = Vec::from_iter(kept).join("\n");
    format!(
        "{front}\nstatus: {status}\nupdated: {:.0}\n---\n{body}",
        Timestamp::now()
    )
}

fn section(title: &str, note: &Note, labels: &[&str]) -> String {
    let fields = labels
        .iter()
        .map(|label| field(&format!("**{label}**"), note.field(label)));
    format!("\n## {title}\n\n{}", String::from_iter(fields))
}

impl Session<'_> {
    pub(crate) async fn debug(&self, symptom: &str, fixes: bool) -> Flow {
        let found = self.diagnose(symptom).await?;
        self.require_records().await?;
        let dir = self.debug_path(&found.name);
        // Until the user edits the plan, it follows what the file says.
        let plans = self.project.task(&dir, "fix")?.plans;
        if plans
            .iter()
            .all(|it| !it.complete && is_untouched(it.text()))
        {
            let fix = Fix {
                title: symptom.to_owned(),
                problem: format!(
                    "{symptom}\n\n{}\n\nAdd a test that keeps it from coming back.",
                    found.cause
                ),
                files: vec![found.path],
                checks: vec![found.reproduction],
                ..Fix::default()
            };
            let plan = self.replacing(
                dir.join("fix-01-PLAN.md"),
                fix.page(&format!("{SIGNATURE}\n")),
            )?;
            self.file(&[plan], "docs(debug): plan the fix").await?;
        }
        self.gathered().report = Some(found.cause);
        if !fixes {
            self.gathered().next = Some(self.continuation.command_with(&["--fix"]));
            return Ok(());
        }
        self.require_records().await?;
        self.build_task(
            &self.scope("debug", &found.name),
            &self.project.task(&dir, "fix")?,
        )
        .await?;
        self.require_records().await?;
        Ok(self.resolve_debugging(&found.name).await?)
    }

    fn debug_path(&self, name: &str) -> PathBuf {
        [crate::context::PLANNING, "debug", name].iter().collect()
    }

    pub(crate) async fn resolve_debugging(&self, name: &str) -> Result<()> {
        let name = slug(name, usize::MAX);
        let file = self.debug_path(&format!("{name}.md"));
        let Some(text) = self.project.text(&file)? else {
            return Ok(());
        };
        let resolved = self.replacing(
            self.debug_path(&format!("resolved/{name}.md")),
            with_status(&text, "resolved"),
        )?;
        let changes = [
            resolved,
            Change {
                file,
                old: Some(text),
                new: None,
            },
        ];
        self.file(&changes, "docs(debug): resolve the fault").await
    }

    pub(crate) async fn diagnose(&self, symptom: &str) -> Flow<Diagnosis> {
        let mut case = self.open_case(symptom).await?;
        loop {
            let (snapshot, round) = (self.engine.snapshot().await?, case.round());
            let resolution = round.iter().rfind(|it| it.title == "Resolution");
            match (
                header(&case.text, "status").as_deref(),
                round.first(),
                resolution,
            ) {
                (_, Some(focus), Some(found)) => {
                    let place = found.field("Where");
                    return Ok(Diagnosis {
                        name: case.name,
                        reproduction: focus.field("Command").to_owned(),
                        cause: format!(
                            "Cause: {}\nWhere: {place}\nFix: {}",
                            found.field("Cause"),
                            found.field("Fix")
                        ),
                        path: place.rsplit_once(':').map_or(place, |it| it.0).to_owned(),
                    });
                }
                (Some("investigating"), Some(_), None) => {
                    self.test_hypotheses(&mut case, &snapshot, &round[1..])
                        .await?
                }
                _ => self.find_reproduction(&mut case, &snapshot).await?,
            }
        }
    }

    /// The one for this symptom, unless that has been resolved and the fault is back.
    async fn open_case(&self, symptom: &str) -> Result<Case> {
        let first = slug(
            &format!("{} {}", slug(symptom, 40), &digest([symptom])[..4]),
            60,
        );
        let exists = |path: String| self.project.root().join(self.debug_path(&path)).exists();
        let name = numbered(&first)
            .find(|it| exists(format!("{it}.md")) || !exists(format!("resolved/{it}.md")))
            .unwrap_or_default();
        let file = self.debug_path(&format!("{name}.md"));
        if let Some(text) = self.project.text(&file)? {
            return Ok(Case { name, file, text });
        }
        let (trigger, quoted) = (yaml(symptom), gsd_agents::fenced(symptom));
        let text = format!(
            "---\ntrigger: {trigger}\ncreated: {:.0}\n---\n\n## Symptoms\n\n{quoted}\n",
            Timestamp::now()
        );
        let text = with_status(&text, "gathering");
        self.file(
            &[Change::new(file.clone(), None, &text)],
            "docs(debug): describe the fault",
        )
        .await?;
        Ok(Case { name, file, text })
    }

    async fn add_to(&self, case: &mut Case, sections: &str, status: &str) -> Flow {
        self.require_records().await?;
        // The user may have written in it meanwhile.
        let old = self.project.text(&case.file)?;
        case.text = with_status(old.as_ref().unwrap_or(&case.text), status) + sections;
        let change = Change::new(case.file.clone(), old, &case.text);
        let message = format!("docs(debug): {status}");
        Ok(self.file(&[change], &message).await?)
    }

    async fn find_reproduction(&self, case: &mut Case, snapshot: &Snapshot) -> Flow {
        let brief = Brief {
            title: "Reproduce the fault".to_owned(),
            assignment: ("reproduce", json!({})),
            ..case.brief(self, snapshot, "reproduce")
        };
        let read = async |text: &str| {
            let notes = Note::all_in(text, &LABELS);
            let command = notes
                .iter()
                .map(|it| it.field("Command"))
                .find(|it| !it.is_empty())
                .unwrap_or_default();
            let hypotheses = Vec::from_iter(
                notes
                    .iter()
                    .filter(|it| !it.field("Cause").is_empty())
                    .take(MOST_HYPOTHESES),
            );
            Ok(match self.reproduce(&snapshot.commit, command).await? {
                Err(why) => (String::new(), vec![format!("The command {why}.")]),
                Ok(_) if hypotheses.len() < 2 => (
                    String::new(),
                    vec!["It has fewer than two hypotheses.".to_owned()],
                ),
                Ok(output) => {
                    let focus = format!(
                        "\n## {FOCUS}\n\n{}{}",
                        field("**Command**", command),
                        field("**Output**", &output)
                    );
                    let rivals = (1..).zip(hypotheses).map(|(number, it)| {
                        section(&format!("Hypothesis {number}"), it, &["Cause"])
                    });
                    (focus + &String::from_iter(rivals), Vec::new())
                }
            })
        };
        let (sections, faults) = self.confirmed(&brief, "REPRODUCTION.md", read).await?;
        if !faults.is_empty() {
            self.forget(&brief)?;
            return Err(stuck(
                case,
                "the fault could not be reproduced",
                &faults.join("\n"),
            ));
        }
        self.add_to(case, &sections, "investigating").await
    }

    async fn test_hypotheses(
        &self,
        case: &mut Case,
        snapshot: &Snapshot,
        hypotheses: &[Note],
    ) -> Flow {
        let test = async |(number, hypothesis): (usize, &Note)| {
            let brief = case.brief(self, snapshot, &format!("h{number}"));
            let brief = Brief {
                title: format!("Test hypothesis {number}"),
                member: self.staffing.worker(Purpose::Debugging, number - 1),
                material: brief.material.clone()
                    + &part("Your hypothesis", hypothesis.field("Cause")),
                assignment: ("hypothesis", json!({})),
                ..brief
            };
            Ok((number, self.result_of(&brief, snapshot).await?))
        };
        let results = fan_out((1..).zip(hypotheses).map(test)).await?;
        let (mut sections, mut causes) = (String::new(), Vec::new());
        for (number, (note, citation)) in results {
            let title = match &citation {
                Some(_) => "Evidence for",
                None if note.word("Verdict") == "eliminated" => "Eliminated:",
                None => "Not shown:",
            };
            sections += &section(
                &format!("{title} hypothesis {number}"),
                &note,
                &["Evidence", "Cause"],
            );
            causes.extend(citation.map(|it| (note, it)));
        }
        if causes.len() > 1 {
            let brief = case.brief(self, snapshot, "cause");
            let brief = Brief {
                title: "Find the root cause".to_owned(),
                material: brief.material.clone() + &part("What was found", &sections),
                assignment: ("root-cause", json!({})),
                ..brief
            };
            let (note, citation) = self.result_of(&brief, snapshot).await?;
            causes = Vec::from_iter(citation.map(|it| (note, it)));
        }
        if let Some((note, Citation { path, line, .. })) = causes.pop() {
            sections += &section("Resolution", &note, &["Cause", "Fix"]);
            sections += &field("**Where**", &format!("{path}:{line}"));
            return self.add_to(case, &sections, "fixing").await;
        }
        self.add_to(case, &sections, "gathering").await?;
        let rounds = Note::all_in(&case.text, &LABELS)
            .iter()
            .filter(|it| it.title == FOCUS)
            .count();
        match rounds % ROUNDS {
            0 => Err(stuck(case, "no hypothesis was confirmed", "")),
            _ => Ok(()),
        }
    }

    /// A debugger's result, with the line that it blames if it confirms a cause and that line exists.
    async fn result_of(
        &self,
        brief: &Brief,
        snapshot: &Snapshot,
    ) -> Flow<(Note, Option<Citation>)> {
        let read = async |text: &str| {
            let note = Note::all_in(text, &LABELS)
                .into_iter()
                .next()
                .unwrap_or_default();
            let found = match &*note.word("Verdict") {
                "eliminated" => Ok(None),
                "confirmed" if note.field("Cause").is_empty() => Err("has no `Cause`".to_owned()),
                "confirmed" => Citation::confirm(&note, snapshot).await?.map(Some),
                _ => Err("has no `Verdict` of confirmed or eliminated".to_owned()),
            };
            let faults = Vec::from_iter(found.as_ref().err().map(|fault| format!("It {fault}.")));
            Ok(((note, found.unwrap_or_default()), faults))
        };
        Ok(self.confirmed(brief, "RESULT.md", read).await?.0)
    }
}

fn stuck(case: &Case, cause: &str, detail: &str) -> Stop {
    let advice = format!(
        "Add what else you know to {}, and run this again.",
        case.file.display()
    );
    Stop::Unsettled {
        cause: cause.to_owned(),
        detail: format!("{detail}\n{advice}").trim().to_owned(),
    }
}
