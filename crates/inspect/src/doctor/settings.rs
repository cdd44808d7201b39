//! Settings that the plugin silently ignores. They are people's own files, so none is ever fixed.

use codex_pair_core::state::Project;
use codex_pair_core::state::layout::CONTEXT;
use codex_pair_core::sys::path;

use super::finding::Finding;
use crate::plugin::mistake::Mistake;
use crate::plugin::{context, is_disabled_by, rules};

/// More would bury the other findings, and are most likely one mistake.
const MOST_PER_FILE: usize = 100;

/// A finding if `CODEX_PAIR_DISABLED` switches the plugin off, or only looks as if it did.
pub(super) fn disabled(variable: Option<&str>) -> Option<Finding> {
    if is_disabled_by(variable) {
        let cause = "CODEX_PAIR_DISABLED=1 switches the plugin off: no edit is reviewed or logged.";
        return Some(Finding::new("disabled", None, cause, "Unset it, and start the agent again."));
    }
    let value =
        variable.filter(|value| ["true", "yes", "on", "1"].contains(&&*value.trim().to_lowercase()))?;
    let cause = format!("CODEX_PAIR_DISABLED=\"{value}\" is ignored, so edits are still reviewed.");
    Some(Finding::new("bad-variable", None, &cause, "Unset it, or write CODEX_PAIR_DISABLED=1."))
}

pub(super) async fn examine(project: &Project<'_>) -> Vec<Finding> {
    let mut findings = examine_file(project, "bad-context", CONTEXT[0], context::mistakes).await;
    findings.extend(skipped_as_a_whole(project));
    findings.append(&mut bad_patterns(project, rules::INCLUDE).await);
    findings.append(&mut bad_patterns(project, rules::IGNORE).await);
    findings
}

fn skipped_as_a_whole(project: &Project<'_>) -> Option<Finding> {
    let top = project.top();
    let pattern = rules::built_in(&path::join(top, ""))?;
    let cause = format!(
        "The project's own path contains `{pattern}`, one of the plugin's built-in patterns, so every edit is skipped."
    );
    Some(Finding::new("bad-pattern", Some(top), &cause, "Rename or move the folder."))
}

pub(crate) async fn bad_patterns(project: &Project<'_>, list: &'static str) -> Vec<Finding> {
    examine_file(project, "bad-pattern", list, |bytes| rules::mistakes(list, bytes)).await
}

async fn examine_file(
    project: &Project<'_>,
    kind: &'static str,
    name: &str,
    mistakes: impl Fn(&[u8]) -> Vec<Mistake>,
) -> Vec<Finding> {
    let path = project.path(&[name]);
    let finding = |Mistake { line, cause, cure }| Finding {
        line: Some(line),
        ..Finding::new(kind, Some(&path), &cause, &cure)
    };
    match project.io.read(&path).await {
        Ok(bytes) => {
            mistakes(&bytes.unwrap_or_default()).into_iter().take(MOST_PER_FILE).map(finding).collect()
        }
        Err(error) => {
            let cause = format!("It cannot be read: {} ({}).", error.cause(), error.code().name());
            vec![Finding::new(
                kind,
                Some(&path),
                &cause,
                "Make it a text file that the agent's user can read.",
            )]
        }
    }
}
