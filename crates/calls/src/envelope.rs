//! A call's outcome as one JSON text.

use codex_pair_core::format::json::to_text;
use codex_pair_core::sys::{Details, Result};
use ts_rs::TS;

/// How a call ended. Its value is JSON already, which serde would parse again, so [`seal`] writes it.
#[derive(TS)]
#[ts(optional_fields)]
#[expect(dead_code, reason = "only its type is used")]
pub struct Envelope {
    #[ts(type = "any")]
    value: (),
    error: Option<(String, Details)>,
    /// The errors that a best-effort function went on after.
    log: Option<Vec<String>>,
}

pub(crate) fn seal(outcome: Result<String>, log: Vec<String>) -> String {
    match outcome {
        Ok(value) if log.is_empty() => [r#"{"value":"#, &value, "}"].concat(),
        _ => seal_trouble(outcome, &log),
    }
}

/// It stands apart so that V8 compiles it only when it is needed.
#[inline(never)]
fn seal_trouble(outcome: Result<String>, log: &[String]) -> String {
    let (value, error) = match outcome {
        Ok(value) => (value, None),
        Err(error) => ("null".to_owned(), Some((error.to_string(), error.details().clone()))),
    };
    [r#"{"value":"#, &value, r#","error":"#, &to_text(&error), r#","log":"#, &to_text(log), "}"].concat()
}
