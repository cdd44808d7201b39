//! Edits whose worker died in its sleep, and which the stop gate still waits for.

use codex_pair_core::state::{Project, inflight};

use super::finding::Finding;
use crate::plugin::{gate, records};
use crate::running;

/// None is fixable: a worker may only be late, as after a laptop's sleep, and without its record it reviews nothing.
pub(super) async fn examine(project: &Project<'_>) -> Vec<Finding> {
    let mut edits = records::debouncing(project).await.edits;
    running::reconcile(&mut edits, &running::list(project, &inflight::list(project).await).await);
    let mut findings = Vec::new();
    for edit in edits.iter().filter(|edit| edit.is_overdue) {
        let age_ms = project.io.now() as f64 - edit.made;
        if age_ms <= gate::WAITS_FOR_EDIT_MS {
            let cause = format!(
                "{} was edited {} min ago, and its review is overdue: the worker was probably killed.",
                edit.burst.file,
                (age_ms / 60_000.0).floor()
            );
            let cure = "Have the agent edit the file again. Until then the stop gate waits, for ten minutes at most.";
            findings.push(Finding::new("overdue-edit", Some(&edit.record_path), &cause, cure));
        }
    }
    findings
}
