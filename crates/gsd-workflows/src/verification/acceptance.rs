//! `verify-work --uat`: what only a person can check, asked one thing at a time and kept in UAT.md.

use gsd_core::Evidence;
use gsd_engine::{Rig, digest};
use gsd_planning::record::text::{inline, one_line, yaml};
use gsd_planning::{Note, Phase, Project};
use jiff::Timestamp;

use super::commands::checks_in;
use super::probe::Probe;
use super::{Kind, Row, Verification, VerifyWork, Work, field, is_ours, pages};
use crate::Result;
use crate::session::{Brief, Flow, Session, Stop, fan_out};
use crate::update::headline;

pub(super) const FILE: &str = "UAT.md";
const OWN: &str = "it was added to the acceptance tests";
const LABELS: [&str; 9] = [
    "expected",
    "result",
    "reported",
    "why",
    "root_cause",
    "reproduction",
    "debug_session",
    "id",
    "tree",
];

#[derive(Debug, Clone, Default, PartialEq)]
struct Item {
    /// Changes with the claim, and with the wording of what it is evidence for.
    id: String,
    expected: String,
    why: String,
    /// Whether it was as expected, once the person has said.
    passed: Option<bool>,
    reported: String,
    root_cause: String,
    reproduction: String,
    debug_session: String,
    /// The files that the person was asked about.
    tree: String,
}

impl Item {
    fn read(note: &Note) -> Self {
        let text = |label| note.field(label).to_owned();
        Self {
            id: text("id"),
            expected: Some(text("expected"))
                .filter(|it| !it.is_empty())
                .unwrap_or(note.title.clone()),
            why: text("why"),
            passed: match &*note.word("result") {
                "pass" | "passed" => Some(true),
                "issue" | "fail" | "failed" => Some(false),
                _ => None,
            },
            reported: text("reported"),
            root_cause: text("root_cause"),
            reproduction: text("reproduction"),
            debug_session: text("debug_session"),
            tree: text("tree"),
        }
    }

    /// It awaits the person, or the debuggers.
    fn is_open(&self) -> bool {
        self.passed
            .is_none_or(|passed| !passed && self.root_cause.is_empty())
    }

    /// For one that no plan accounts for.
    fn row(&self) -> Row {
        Row::new(Kind::Person, &self.expected).unshown(&self.why)
    }

    fn section(&self, number: usize) -> String {
        let result = self
            .passed
            .map_or("[pending]", |it| if it { "pass" } else { "issue" });
        let values = [
            result,
            &self.reported,
            &self.why,
            &self.root_cause,
            &self.reproduction,
            &self.debug_session,
            &self.id,
            &self.tree,
        ];
        // GSD reads a test only with `expected` and `result` on its first two lines.
        let fields = LABELS[1..]
            .iter()
            .zip(values)
            .map(|(label, value)| field(label, value));
        format!(
            "\n### {number}. {}\nexpected: {}\n{}",
            headline(&one_line(&self.expected)),
            inline(&self.expected),
            String::from_iter(fields)
        )
    }
}

fn notes(project: &Project, phase: &Phase) -> Result<Vec<Note>> {
    let page = project.text(&phase.file(FILE))?.filter(|it| is_ours(it));
    Ok(Note::all_in(&page.unwrap_or_default(), &LABELS))
}

/// What a verification takes from the file.
pub(super) fn gist(project: &Project, phase: &Phase) -> Result<Vec<String>> {
    let items = notes(project, phase)?.into_iter().map(|it| Item::read(&it));
    let counts = |it: &Item| it.passed.is_some() || it.id.is_empty();
    Ok(items
        .filter(counts)
        .map(|it| format!("{} {:?}", it.expected, it.passed))
        .collect())
}

impl Work<'_> {
    fn items(&self) -> Result<Vec<Item>> {
        let read = |note: &Note| match Item::read(note) {
            // The user's own.
            item if item.id.is_empty() => Item {
                id: self.item_id(&item.row()),
                why: OWN.to_owned(),
                tree: self.snapshot.id.clone(),
                ..item
            },
            item => item,
        };
        Ok(notes(self.project, self.phase)?.iter().map(read).collect())
    }

    fn item_id(&self, row: &Row) -> String {
        let demands = self
            .demands
            .iter()
            .filter(|it| it.id.as_ref().is_some_and(|id| row.ids.contains(id)));
        digest(
            [row.key()]
                .into_iter()
                .chain(demands.map(|it| it.wording.clone())),
        )[..8]
            .to_owned()
    }

    /// A person's no outranks the verifier. It stands while the files are the same or its
    /// reproduction fails, and then they are asked again.
    pub(super) async fn take_rejections(
        &self,
        rows: &mut Vec<Row>,
        rig: &mut Rig<'_>,
    ) -> Result<()> {
        for item in self
            .items()?
            .iter()
            .filter(|it| it.passed == Some(false) || it.why == OWN)
        {
            let known = rows.iter().position(|row| self.item_id(row) == item.id);
            let mut row = known.map_or_else(|| item.row(), |at| rows.remove(at));
            if item.passed == Some(false) && !row.is_gap() {
                let checks = checks_in(self.project.root(), &item.reproduction);
                let probe = (!checks.is_empty()).then_some(Probe::Command { checks });
                let stands = match &probe {
                    _ if item.tree == self.snapshot.id => true,
                    Some(probe) => item.row().run(probe.clone(), rig).await?.is_gap(),
                    None => false,
                };
                let seen = format!("A person saw: {}", item.reported);
                row = match stands {
                    true => Row {
                        probe,
                        ..row.fails(format!("{seen}\n{}", item.root_cause).trim())
                    },
                    false => row
                        .unshown(format!("{seen}\nThe code has changed since."))
                        .unprobed(),
                };
            }
            rows.push(row);
        }
        Ok(())
    }

    pub(super) fn take_acceptance(&self, rows: &mut [Row]) -> Result<()> {
        let items = self.items()?;
        for row in rows.iter_mut().filter(|row| row.needs_a_person()) {
            if items
                .iter()
                .any(|it| it.id == self.item_id(row) && it.passed == Some(true))
            {
                *row = row
                    .clone()
                    .shows(Evidence::Approved, "a person has checked it")
                    .unprobed();
            }
        }
        Ok(())
    }

    fn acceptance_page(&self, items: &[Item], started: &str) -> String {
        let count = |passed| items.iter().filter(|it| it.passed == passed).count();
        let (passed, issues, pending) = (count(Some(true)), count(Some(false)), count(None));
        let status = if pending > 0 {
            "testing"
        } else if issues > 0 {
            "diagnosed"
        } else {
            "complete"
        };
        let mut page = pages::opening(self);
        page += &format!(
            "status: {status}\nsource: [{}]\nstarted: {started}\nupdated: {:.0}\n---\n\n## Tests\n",
            yaml(&format!("{}-{}", self.phase.number, pages::VERIFICATION)),
            Timestamp::now()
        );
        page.extend((1..).zip(items).map(|(number, item)| item.section(number)));
        page + &format!(
            "\n## Summary\n\ntotal: {}\npassed: {passed}\nissues: {issues}\npending: {pending}\n",
            items.len()
        )
    }
}

impl Session<'_> {
    pub(super) async fn accept(&self, phase: &Phase, request: &VerifyWork) -> Flow<Verification> {
        let work = self.work(phase).await?;
        let mut items = work.items()?;
        // Each answer runs this again, and the commands need not run each time.
        if !items.iter().any(Item::is_open) {
            let verification = self.verify(phase, request).await?;
            let asked = Vec::from_iter(verification.rows.iter().filter(|row| row.needs_a_person()));
            if asked.is_empty() {
                self.say("Nothing is left that only a person can check.");
                return Ok(verification);
            }
            for row in asked {
                let id = work.item_id(row);
                let at = items.iter().position(|it| it.id == id);
                let item = match at {
                    Some(at) => &mut items[at],
                    None => items.push_mut(Item {
                        id,
                        expected: row.claim.clone(),
                        ..Item::default()
                    }),
                };
                if item.why != OWN {
                    item.why.clone_from(&row.detail);
                }
                (item.passed, item.root_cause) = (None, String::new());
                item.tree.clone_from(&work.snapshot.id);
            }
            self.file_items(&work, &items).await?;
        }
        let title =
            Verification::new(Some(phase), "Verification", &work.snapshot, Vec::new()).title;
        self.gathered().verifications.retain(|it| it.title != title);

        let ask = async |(number, item)| self.ask(&work, number, item).await;
        let answered = fan_out((1..).zip(&mut items).map(ask)).await;
        self.file_items(&work, &items).await?;
        answered?;
        let diagnosed = fan_out(
            items
                .iter_mut()
                .map(async |item| self.follow_up(item).await),
        )
        .await;
        self.file_items(&work, &items).await?;
        diagnosed?;
        let request = VerifyWork {
            manifest: request.manifest.clone(),
            ..VerifyWork::default()
        };
        self.verify(phase, &request).await
    }

    /// They may have been answered in the file.
    pub(super) fn retire_answered(&self, work: &Work) -> Result<()> {
        for item in work.items()?.iter().filter(|it| it.passed.is_some()) {
            self.engine.retire(&self.question(work, item))?;
        }
        Ok(())
    }

    fn question(&self, work: &Work, item: &Item) -> String {
        format!("{}uat-{}", self.verification_scope(work.phase), item.id)
    }

    async fn ask(&self, work: &Work<'_>, number: usize, item: &mut Item) -> Flow {
        if item.passed.is_some() {
            return Ok(());
        }
        let brief = Brief {
            label: format!("{}-uat-{number}", work.phase.number),
            title: "Acceptance test".to_owned(),
            confirmation: Some(format!("Is this so? {}", item.expected)),
            material: item.why.clone(),
            ..Brief::default()
        };
        let (passed, reported) = self.ask_person(self.question(work, item), brief).await?;
        (item.passed, item.reported) = (Some(passed), reported);
        item.tree.clone_from(&work.snapshot.id);
        Ok(())
    }

    /// Sends debuggers after a failure, and closes their session once it has passed.
    async fn follow_up(&self, item: &mut Item) -> Flow {
        if item.passed == Some(true) && !item.debug_session.is_empty() {
            self.resolve_debugging(&std::mem::take(&mut item.debug_session))
                .await?;
        } else if item.passed == Some(false) && item.root_cause.is_empty() {
            let symptom = format!("{}\nExpected: {}", item.reported, item.expected);
            match self.diagnose(&symptom).await {
                Ok(found) => {
                    item.root_cause = found.cause;
                    (item.reproduction, item.debug_session) = (found.reproduction, found.name);
                }
                // What a person sees, no command may show. Their word is enough for a fix.
                Err(Stop::Unsettled { cause, .. }) => {
                    self.require_records().await?;
                    item.root_cause = format!("Not found: {cause}.");
                }
                Err(stop) => return Err(stop),
            }
        }
        Ok(())
    }

    async fn file_items(&self, work: &Work<'_>, items: &[Item]) -> Result<()> {
        if work.items()? == items {
            return Ok(());
        }
        let file = work.phase.file(FILE);
        let started = self
            .project
            .text(&file)?
            .and_then(|it| gsd_planning::header(&it, "started"));
        let page = work.acceptance_page(
            items,
            &started.unwrap_or(format!("{:.0}", Timestamp::now())),
        );
        let message = format!("test({}): record acceptance tests", work.phase.number);
        self.file(&[self.replacing(file, page)?], &message).await
    }
}
