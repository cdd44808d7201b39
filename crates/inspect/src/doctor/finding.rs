//! One thing that is wrong: where, why, and what cures it.

use serde::Serialize;
use ts_rs::TS;

use super::role::Role;

/// What `doctor --fix` does about a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fix {
    /// Moves what lies in the place of such a file or folder to `state/set-aside/`.
    SetAside(Role),
    /// Copies the log to `state/set-aside/`, and rewrites it without the damage.
    CleanLog,
    ClearFailures,
    FreeLock,
    RemoveLeftover,
    RemoveMarker,
}

/// One thing that is wrong.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub(crate) kind: &'static str,
    pub(super) path: Option<String>,
    /// From 1, if one line of that file is at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub(super) line: Option<usize>,
    pub(super) cause: String,
    pub(super) cure: String,
    /// The subcommand that carries out the cure, if one does.
    pub(super) command: Option<&'static str>,
    pub(super) fixable: bool,
    #[serde(skip)]
    pub(super) fix: Option<Fix>,
    /// Where the fix put the old file.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub(super) kept_at: Option<String>,
    /// Why the fix failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub(super) error: Option<String>,
}

impl Finding {
    /// A finding that a person must act on.
    pub(super) fn new(kind: &'static str, path: Option<&str>, cause: &str, cure: &str) -> Self {
        let (path, cause, cure) = (path.map(str::to_owned), cause.to_owned(), cure.to_owned());
        Self {
            kind,
            path,
            line: None,
            cause,
            cure,
            command: None,
            fixable: false,
            fix: None,
            kept_at: None,
            error: None,
        }
    }

    /// A finding that `doctor --fix` fixes.
    pub(super) fn fixable(kind: &'static str, path: &str, cause: &str, fix: Fix) -> Self {
        let cure = match fix {
            Fix::SetAside(_) => "Set it aside.",
            Fix::CleanLog => "Set it aside, and go on with its whole entries.",
            Fix::ClearFailures => "Clear the count.",
            Fix::FreeLock | Fix::RemoveLeftover | Fix::RemoveMarker => "Remove it.",
        };
        Self {
            fixable: true,
            fix: Some(fix),
            ..Self::new(kind, Some(path), cause, cure).by_running("doctor --fix")
        }
    }

    /// Something other than `expected`, in a folder whose entries the stop gate counts.
    pub(super) fn foreign(path: &str, expected: &str) -> Self {
        let cause = format!(
            "It is not {expected}, but the stop gate counts whatever is in this folder as a running review."
        );
        Self::new("foreign-file", Some(path), &cause, "Move it elsewhere.")
    }

    pub(super) fn by_running(self, command: &'static str) -> Self {
        Self { command: Some(command), ..self }
    }
}
