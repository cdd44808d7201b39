//! Finds what keeps a project from being reviewed, and fixes what is safe to fix.
//!
//! [`examine`] only reads. [`fix`](fn@fix) checks each finding again before it acts, in a transaction
//! where the file's writers use one. It never ends a pause, frees a live lock or deletes a damaged
//! file. Of the plugin's own files in the same folder it touches only the markers of killed reviews.

mod edits;
mod environment;
mod files;
mod finding;
mod fix;
mod markers;
mod reviews;
mod role;
mod settings;

use codex_pair_core::state::Project;
use serde::Serialize;
use ts_rs::TS;

pub use self::environment::{Environment, written_paths};
pub use self::files::Depth;
pub use self::finding::Finding;
use self::fix::Outcome;
pub(crate) use self::settings::bad_patterns;

/// The outcome of `doctor --fix`.
#[derive(Debug, Default, Serialize, TS)]
pub struct Report {
    /// What is wrong now.
    findings: Vec<Finding>,
    /// What was wrong, and has been fixed.
    fixed: Vec<Finding>,
}

/// Everything that is wrong.
pub async fn examine(project: &Project<'_>, env: Environment<'_>, depth: Depth) -> Vec<Finding> {
    let mut findings = Vec::from_iter(settings::disabled(env.disabled));
    findings.append(&mut reviews::examine(project, env.pause_limits).await);
    findings.append(&mut edits::examine(project).await);
    findings.append(&mut settings::examine(project).await);
    findings.append(&mut environment::examine(project, env).await);
    findings.append(&mut files::examine(project, depth).await);
    findings
}

/// Fixes what it safely can. A finding whose fix failed stays, and says why.
pub async fn fix(project: &Project<'_>, env: Environment<'_>) -> Report {
    let mut report = Report::default();
    for finding in examine(project, env, Depth::Full).await {
        match fix::apply(project, &finding).await {
            Ok(Outcome::NotFixable) => report.findings.push(finding),
            Ok(Outcome::NoLongerWrong) => {}
            Ok(Outcome::Done { kept_at }) => report.fixed.push(Finding { kept_at, ..finding }),
            Err(error) => report.findings.push(Finding { error: Some(error.to_string()), ..finding }),
        }
    }
    report
}
