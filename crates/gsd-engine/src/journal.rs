//! The journal: every job's events in order, and a few facts that outlast a run.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gsd_core::job::{Event, Job, JobSpec};
use gsd_system::crash::crash_point;
use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, TransactionBehavior};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::keys::Keys;

/// The schema's version is the number of these that were applied. Add; never edit.
const MIGRATIONS: &[M] = &[
    M::up(
    "CREATE TABLE jobs (key TEXT PRIMARY KEY, lineage TEXT NOT NULL, label TEXT NOT NULL, rank INTEGER NOT NULL);
     CREATE TABLE events (seq INTEGER PRIMARY KEY, job TEXT NOT NULL, at INTEGER NOT NULL, kind TEXT NOT NULL, event TEXT NOT NULL);
     CREATE INDEX events_by_job ON events (job, seq, kind);
     CREATE TABLE facts (kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, key));",
    ),
    M::up(
        "CREATE INDEX jobs_by_lineage ON jobs (lineage, rank);
         CREATE INDEX jobs_by_rank ON jobs (rank);",
    ),
];

/// Of the jobs of one lineage, the one that was submitted last.
const CURRENT: &str = "rank = (SELECT max(rank) FROM jobs AS kin WHERE kin.lineage = jobs.lineage)";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the journal {} is damaged: {detail}\nThe next run sets it aside and starts a new one. That loses history, never work.", .file.display())]
    Damaged { file: PathBuf, detail: String },
    #[error("the journal {} was written by a newer gsd\nUpgrade gsd.", .file.display())]
    TooNew { file: PathBuf },
    #[error("cannot use the journal {}: {detail}\nFree some disk space or check its permissions, then run again. No work is lost.", .file.display())]
    Unusable { file: PathBuf, detail: String },
}

type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone)]
pub struct Entry {
    pub seq: i64,
    pub job: String,
    pub at: Timestamp,
    pub event: Event,
}

#[derive(Debug, Clone, Copy)]
pub enum Fact {
    /// By tree and command: the report of a gate that passed.
    Pass,
    /// By runtime: when its usage limit resets.
    Reset,
    /// By checkout: the record that is being written.
    Claimed,
}

impl Fact {
    fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Reset => "reset",
            Self::Claimed => "claimed",
        }
    }
}

pub struct Journal {
    file: PathBuf,
    db: Connection,
    /// Kept out of appended events, and so out of the logs and records made from them.
    pub hidden: Keys,
}

impl Journal {
    /// One process at a time, because a run and an onlooker that both find a journal new would both
    /// migrate it, and SQLite does not wait its turn to switch to WAL.
    pub fn open(file: &Path) -> Result<Self> {
        let unusable = |error: io::Error| Error::Unusable {
            file: file.to_owned(),
            detail: error.to_string(),
        };
        let turn = File::create(file.with_extension("opening")).map_err(unusable)?;
        turn.lock().map_err(unusable)?;
        let journal = Self::open_alone(file);
        // Closing is not enough if another thread has just forked.
        turn.unlock().map_err(unusable)?;
        journal
    }

    fn open_alone(file: &Path) -> Result<Self> {
        let fault = |error| classify(file, error);
        let mut db = Connection::open(file).map_err(fault)?;
        db.busy_timeout(Duration::from_secs(10)).map_err(fault)?;
        // A killed process loses nothing this way. A power cut may lose the last events, and git
        // then says what had landed.
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL;")
            .map_err(fault)?;
        // In KiB. The kernel has the file in its own cache.
        db.pragma_update(None, "cache_size", -512).map_err(fault)?;
        Migrations::from_slice(MIGRATIONS)
            .to_latest(&mut db)
            .map_err(|error| match error {
                rusqlite_migration::Error::MigrationDefinition(
                    MigrationDefinitionError::DatabaseTooFarAhead,
                ) => Error::TooNew {
                    file: file.to_owned(),
                },
                rusqlite_migration::Error::RusqliteError { err, .. } => fault(err),
                other => Error::Damaged {
                    file: file.to_owned(),
                    detail: other.to_string(),
                },
            })?;
        Ok(Self {
            file: file.to_owned(),
            db,
            hidden: Keys::default(),
        })
    }

    /// Finds damage now that would otherwise end a run halfway.
    pub fn verify(&self) -> Result<()> {
        match self.column("PRAGMA quick_check(1)", [])?.pop() {
            Some(detail) if detail != "ok" => Err(Error::Damaged {
                file: self.file.clone(),
                detail,
            }),
            _ => self
                .keys()?
                .iter()
                .try_for_each(|key| self.replay(key, &self.history(key, 0)?).map(drop)),
        }
    }

    /// Makes `spec` the current job of its lineage, and opens its history if it has none.
    pub fn submit(&mut self, spec: &JobSpec) -> Result<()> {
        self.write(|db| {
            let known = db
                .prepare("SELECT 1 FROM jobs WHERE key = ?")?
                .exists([&spec.key])?;
            let upsert = "REPLACE INTO jobs SELECT ?, ?, ?, coalesce(max(rank), 0) + 1 FROM jobs";
            db.execute(upsert, [&spec.key, &spec.lineage, &spec.label])?;
            if known {
                Ok(())
            } else {
                insert(
                    db,
                    &spec.key,
                    &json(&Event::Submitted {
                        spec: Box::new(spec.clone()),
                    })?,
                )
            }
        })
    }

    /// Appends all of `events`, or none.
    pub fn append(&mut self, job: &str, events: &[Event]) -> Result<()> {
        let events: rusqlite::Result<Vec<_>> = events.iter().map(json).collect();
        let mut events = events.map_err(|error| classify(&self.file, error))?;
        events.iter_mut().for_each(|event| self.hidden.hide(event));
        self.write(|db| events.iter().try_for_each(|event| insert(db, job, event)))
    }

    fn write(&mut self, change: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> Result<()> {
        crash_point();
        let transaction = self
            .db
            .transaction_with_behavior(TransactionBehavior::Immediate);
        let written = transaction
            .and_then(|transaction| change(&transaction).and_then(|()| transaction.commit()));
        crash_point();
        written.map_err(|error| classify(&self.file, error))
    }

    pub fn last_seq(&self) -> Result<i64> {
        let last = self
            .db
            .query_row("SELECT coalesce(max(seq), 0) FROM events", [], |row| {
                row.get(0)
            });
        last.map_err(|error| classify(&self.file, error))
    }

    /// What has changed any job since `seq`.
    pub fn since(&self, seq: i64) -> Result<Vec<Entry>> {
        self.entries("seq > ? AND kind != 'logged'", [seq])
    }

    /// All that has been recorded of one job since `seq`, its log included.
    pub fn history(&self, job: &str, seq: i64) -> Result<Vec<Entry>> {
        self.entries("job = ? AND seq > ?", (job, seq))
    }

    /// The job as it stood at `seq`, or when it was submitted if that was later.
    pub fn job_at(&self, key: &str, seq: i64) -> Result<Job> {
        let entries = self.entries(
            "job = ? AND kind != 'logged' AND (seq <= ? OR kind = 'submitted')",
            (key, seq),
        )?;
        self.replay(key, &entries)
    }

    /// Of every job, oldest first.
    pub fn keys(&self) -> Result<Vec<String>> {
        self.column("SELECT key FROM jobs ORDER BY rank", [])
    }

    pub fn job(&self, key: &str) -> Result<Option<Job>> {
        Ok(self.jobs("key = ?", [key])?.pop())
    }

    fn replay(&self, key: &str, entries: &[Entry]) -> Result<Job> {
        let Some(Event::Submitted { spec }) = entries.first().map(|entry| &entry.event) else {
            return Err(Error::Damaged {
                file: self.file.clone(),
                detail: format!("job {key} has no beginning"),
            });
        };
        let mut job = Job::new((**spec).clone());
        entries.iter().for_each(|entry| job.apply(&entry.event));
        Ok(job)
    }

    /// Current jobs whose outcome has not been recorded.
    pub fn unfinished(&self) -> Result<Vec<Job>> {
        let last = "(SELECT kind FROM events WHERE job = key AND kind IN ('recorded', 'restarted') ORDER BY seq DESC LIMIT 1)";
        self.jobs(&format!("{CURRENT} AND {last} IS NOT 'recorded'"), [])
    }

    /// Current jobs with this label, and any job whose key starts so.
    pub fn named(&self, name: &str) -> Result<Vec<Job>> {
        self.jobs(&format!("(label = ?1 COLLATE NOCASE AND {CURRENT}) OR (length(?1) >= 6 AND instr(key, ?1) = 1)"), [name])
    }

    /// Every job whose lineage starts with `prefix`, oldest first.
    pub fn under(&self, prefix: &str) -> Result<Vec<Job>> {
        // No UTF-8 text has this byte.
        self.jobs("lineage >= ?1 AND lineage < ?1 || x'ff'", [prefix])
    }

    fn jobs(&self, condition: &str, params: impl Params) -> Result<Vec<Job>> {
        let keys = self.column(
            &format!("SELECT key FROM jobs WHERE {condition} ORDER BY rank"),
            params,
        )?;
        keys.iter().map(|key| self.job_at(key, i64::MAX)).collect()
    }

    fn column(&self, query: &str, params: impl Params) -> Result<Vec<String>> {
        let rows = self
            .db
            .prepare(query)
            .and_then(|mut query| query.query_map(params, |row| row.get(0))?.collect());
        rows.map_err(|error| classify(&self.file, error))
    }

    fn entries(&self, condition: &str, params: impl Params) -> Result<Vec<Entry>> {
        let read = |row: &rusqlite::Row| {
            let at = Timestamp::from_millisecond(row.get(2)?).unwrap_or_default();
            Ok(Entry {
                seq: row.get(0)?,
                job: row.get(1)?,
                at,
                event: parse(&row.get::<_, String>(3)?)?,
            })
        };
        let query =
            format!("SELECT seq, job, at, event FROM events WHERE {condition} ORDER BY seq");
        let rows = self
            .db
            .prepare_cached(&query)
            .and_then(|mut query| query.query_map(params, read)?.collect());
        rows.map_err(|error| classify(&self.file, error))
    }

    pub fn fact<T: DeserializeOwned>(&self, kind: Fact, key: &str) -> Result<Option<T>> {
        let query = "SELECT value FROM facts WHERE kind = ? AND key = ?";
        let value = self.db.query_row(query, [kind.name(), key], |row| {
            parse(&row.get::<_, String>(0)?)
        });
        value
            .optional()
            .map_err(|error| classify(&self.file, error))
    }

    pub fn set_fact(&mut self, kind: Fact, key: &str, value: &impl Serialize) -> Result<()> {
        self.write(|db| {
            db.execute(
                "REPLACE INTO facts VALUES (?, ?, ?)",
                [kind.name(), key, &json(value)?.to_string()],
            )
            .map(drop)
        })
    }

    pub fn forget(&mut self, kind: Fact) -> Result<()> {
        self.write(|db| {
            db.execute("DELETE FROM facts WHERE kind = ?", [kind.name()])
                .map(drop)
        })
    }
}

fn insert(db: &Connection, job: &str, event: &Value) -> rusqlite::Result<()> {
    let row = (
        job,
        Timestamp::now().as_millisecond(),
        event["event"].as_str(),
        event.to_string(),
    );
    db.prepare_cached("INSERT INTO events (job, at, kind, event) VALUES (?, ?, ?, ?)")?
        .execute(row)
        .map(drop)
}

fn json(value: &impl Serialize) -> rusqlite::Result<Value> {
    serde_json::to_value(value)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn parse<T: DeserializeOwned>(text: &str) -> rusqlite::Result<T> {
    let unreadable = |error: serde_json::Error| {
        rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, error.into())
    };
    serde_json::from_str(text).map_err(unreadable)
}

fn classify(file: &Path, error: rusqlite::Error) -> Error {
    let (file, detail) = (file.to_owned(), error.to_string());
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) | None => {
            Error::Damaged { file, detail }
        }
        Some(_) => Error::Unusable { file, detail },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(key: &str, lineage: &str) -> JobSpec {
        JobSpec {
            key: key.into(),
            lineage: lineage.into(),
            label: "01-01".into(),
            ..JobSpec::default()
        }
    }

    fn keys(jobs: Result<Vec<Job>>) -> Vec<String> {
        jobs.unwrap().into_iter().map(|job| job.spec.key).collect()
    }

    #[test]
    fn the_job_submitted_last_stands_for_its_lineage_until_it_is_recorded() {
        let dir = tempfile::tempdir().unwrap();
        let mut journal = Journal::open(&dir.path().join("journal")).unwrap();
        for key in ["first", "edited", "first"] {
            journal.submit(&spec(key, "phase/plan")).unwrap();
            assert_eq!(keys(journal.unfinished()), [key]);
        }
        assert_eq!(keys(journal.under("phase/")), ["edited", "first"]);
        assert_eq!(keys(journal.named("edited")), ["edited"]);

        journal.append("first", &[Event::Recorded]).unwrap();
        assert!(keys(journal.unfinished()).is_empty());
        assert_eq!(keys(journal.named("01-01")), ["first"]);
        journal.append("first", &[Event::Restarted]).unwrap();
        assert_eq!(keys(journal.unfinished()), ["first"]);
    }

    #[test]
    fn a_run_and_its_onlookers_can_all_be_the_first_to_open_it() {
        let dir = tempfile::tempdir().unwrap();
        for round in 0..50 {
            let file = dir.path().join(format!("{round}.sqlite"));
            let together = std::sync::Barrier::new(4);
            std::thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| {
                        together.wait();
                        assert_eq!(Journal::open(&file).unwrap().last_seq().unwrap(), 0);
                    });
                }
            });
        }
    }

    #[test]
    fn a_full_disk_is_named_and_keeps_what_was_written() {
        let dir = tempfile::tempdir().unwrap();
        let mut journal = Journal::open(&dir.path().join("journal")).unwrap();
        journal.submit(&spec("key", "plan")).unwrap();
        journal.db.pragma_update(None, "max_page_count", 1).unwrap();
        let note = Event::Steered {
            note: "x".repeat(100_000),
        };
        let error = journal
            .append("key", &[Event::Recorded, note])
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("disk is full") && error.contains("Free some disk space"),
            "{error}"
        );
        assert_eq!(keys(journal.unfinished()), ["key"]);
    }

    #[test]
    fn a_newer_schema_is_refused_and_garbage_is_damage() {
        let dir = tempfile::tempdir().unwrap();
        let (newer, garbage) = (dir.path().join("newer"), dir.path().join("garbage"));
        Journal::open(&newer)
            .unwrap()
            .db
            .pragma_update(None, "user_version", 99)
            .unwrap();
        assert!(matches!(Journal::open(&newer), Err(Error::TooNew { .. })));
        std::fs::write(&garbage, "not a database".repeat(100)).unwrap();
        assert!(matches!(
            Journal::open(&garbage),
            Err(Error::Damaged { .. })
        ));
    }
}
