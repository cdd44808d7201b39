//! Finds what keeps a project from being reviewed, and mends what is safe to mend.
//!
//! [`examine`] only reads. [`mend`] acts on nothing but a finding that it has checked again under the
//! writers' own claim. It never ends a pause, frees a live lock or deletes a damaged file, and it
//! does not look at files that are not ours: the plugin keeps other state in the same folder.

mod files;
mod finding;
mod repair;
mod reviews;
mod surroundings;

pub use self::finding::Finding;
pub use self::surroundings::{Surroundings, written_paths};
use super::Project;
use crate::json::{Object, ToJson};

/// The outcome of an examination.
#[derive(Debug, Default)]
pub struct Report {
    /// What is wrong now.
    pub findings: Vec<Finding>,
    /// What was wrong, and has been mended.
    pub fixed: Vec<Finding>,
}

impl ToJson for Report {
    fn write_json(&self, out: &mut String) {
        Object::new().with("findings", &self.findings).with("fixed", &self.fixed).write_json(out);
    }
}

/// Everything that is wrong. The log's lines, which are the bulk of the work, are read only with `read_log`.
pub async fn examine(project: &Project<'_>, around: Surroundings<'_>, read_log: bool) -> Report {
    let mut findings = reviews::examine(project, around.pause_is_over).await;
    findings.append(&mut surroundings::examine(project, around).await);
    findings.append(&mut files::examine(project, read_log).await);
    Report { findings, fixed: Vec::new() }
}

/// Mends what it safely can. A finding whose repair failed stays, and says why.
pub async fn mend(project: &Project<'_>, around: Surroundings<'_>) -> Report {
    let mut report = Report::default();
    for mut finding in examine(project, around, true).await.findings {
        match repair::apply(project, &finding).await {
            Ok(repair::Outcome::NoRepair) => report.findings.push(finding),
            Ok(repair::Outcome::NoLongerWrong) => {}
            Ok(repair::Outcome::Done { kept_at }) => report.fixed.push(Finding { kept_at, ..finding }),
            Err(error) => {
                finding.error = Some(error.to_string());
                report.findings.push(finding);
            }
        }
    }
    report
}
