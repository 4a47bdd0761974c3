//! Tolerant readers, in-place edits and lint for GSD's .planning directory.
//!
//! Models write most of these files and people edit them, so nothing here demands valid YAML or
//! XML. Start at [`Project::find`]. A file that cannot be used becomes a [`Diagnostic`], and the
//! rest still loads.

mod config;
pub mod contract;
mod demand;
mod dependency;
mod diagnostic;
mod guidance;
mod id;
mod layout;
pub mod lessons;
pub mod lint;
pub mod live;
pub mod manifest;
mod notes;
mod outline;
mod phase;
mod plan;
mod progress;
mod project;
mod reading;
pub mod record;
mod roadmap;
mod role;
mod spec_change;
mod store;
mod syntax;
mod trace;
pub mod verify;

pub use config::{
    Branching, Config, ConfigEdit, Granularity, HookSettings, MergeStyle, Setting, Written,
};
pub use demand::{Demand, DemandKind};
pub use dependency::{Dependency, Target};
pub use diagnostic::{Diagnostic, Severity};
pub use guidance::{imports, rule_paths};
pub use id::{compare_numbers, plain_number};
pub use notes::{Note, Overrides, header, headers, one_liner, title};
pub use outline::{Outline, padded, slug};
pub use phase::{Phase, PhaseStatus};
pub use plan::{
    Artifact, Checkpoint, CheckpointKind, Link, MustHaves, Plan, Task, TaskKind, TaskParts,
};
pub use progress::{PhaseProgress, PlanProgress, Progress, progress};
pub use project::{Error, Project};
pub use reading::Reading;
pub use roadmap::{Entry as RoadmapEntry, Section as RoadmapSection};
pub use role::{Listed, RoleFile, header_list, role_name};
pub use spec_change::SpecChange;
pub use store::text_of;
pub use trace::names;
