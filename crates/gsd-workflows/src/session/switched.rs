//! What has to wait when the user switches branch during a run.

use super::{Flow, Session, Stop};
use crate::Result;

impl Session<'_> {
    /// Whether the user has switched to a branch with other records. They are read from the
    /// checkout, and would be taken for those of the branch that the run lands on.
    pub async fn has_lost_its_records(&self) -> Result<bool> {
        let records = self.records_if_switched().await?;
        Ok(records.is_some_and(|[here, there]| here != there))
    }

    /// Waits for a person, if [`Session::has_lost_its_records`].
    pub async fn require_records(&self) -> Flow {
        match self.has_lost_its_records().await? {
            false => Ok(()),
            true => Err(self.wait_for_return()),
        }
    }

    /// A branch's first records can be committed only while it is checked out.
    pub async fn require_a_place_for_records(&self) -> Flow {
        match self.records_if_switched().await? {
            Some([_, None]) => Err(self.wait_for_return()),
            _ => Ok(()),
        }
    }

    /// The trees of the committed records: in the checkout, and where the run lands.
    async fn records_if_switched(&self) -> Result<Option<[Option<String>; 2]>> {
        if self.git().target().await? == self.engine.target() {
            return Ok(None);
        }
        let records = async |commit: &str| {
            let tree = format!("{commit}:{}", self.site.records);
            self.git().resolve(&tree).await
        };
        let tip = self.engine.tip().await?;
        Ok(Some([records("HEAD").await?, records(&tip).await?]))
    }

    fn wait_for_return(&self) -> Stop {
        let target = self.engine.target();
        Stop::Unsettled {
            cause: format!("you have left {target}, which has this run's records"),
            detail: "What has landed is safe there. Check it out to go on.".to_owned(),
        }
    }
}
