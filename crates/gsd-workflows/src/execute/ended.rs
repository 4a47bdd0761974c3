//! What came of a plan's job.

use std::sync::Arc;

use gsd_core::job::Job;

use crate::report::Naming;
use crate::{JobReport, State};

pub enum Ended {
    /// Only the report is kept, so that a large phase takes less memory as it goes.
    Recorded(Box<JobReport>),
    Open {
        job: Arc<Job>,
        waits_for: Vec<String>,
    },
}

impl Ended {
    pub fn file(&self) -> &str {
        match self {
            Self::Recorded(report) => &report.file,
            Self::Open { job, .. } => &job.spec.source,
        }
    }

    pub fn open_job(&self) -> Option<&Job> {
        match self {
            Self::Recorded(_) => None,
            Self::Open { job, .. } => Some(job),
        }
    }

    pub fn into_report(self, naming: &Naming) -> JobReport {
        let (mut report, waits_for) = match self {
            Self::Recorded(report) => return *report,
            Self::Open { job, waits_for } => (JobReport::new(&job, naming), waits_for),
        };
        if report.state == State::Waiting {
            report.cause =
                (!waits_for.is_empty()).then(|| format!("it needs {}", waits_for.join(", ")));
            report.next.clear();
        }
        report
    }
}
