//! What an entry of the log says.

use codex_pair_core::format::json::Members;
use codex_pair_core::format::{Json, time};
use codex_pair_core::state::Project;
use codex_pair_core::sys::{Io, path};
use serde::Serialize;
use ts_rs::TS;

/// The verdicts of a review that did not finish.
pub const FAILED_VERDICTS: [&str; 5] = ["error", "timeout", "spawn_failed", "parse_failed", "unparsed"];
/// The verdicts of entries that are only notes, and not the result of an edit.
const NOTES: [&str; 5] = ["retried", "broker_fallback", "auto_resumed", "paused", "resumed"];
/// Far more concerns of one severity than a review raises. It bounds what a bad count can make us list.
const MAX_COUNT: f64 = 100.0;

/// The result of an edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Clean,
    Concerns,
    Cached,
    Skipped,
    Failed(&'static str),
    /// A verdict that we do not know.
    Unknown,
}

impl Outcome {
    /// Whether a review gave an answer, with or without concerns.
    pub(crate) fn is_review(self) -> bool {
        matches!(self, Self::Clean | Self::Concerns | Self::Cached)
    }
}

/// Gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Severity {
    High,
    Med,
    Low,
}

pub(crate) struct Entry<'a>(Members<'a>);

impl<'a> Entry<'a> {
    pub(crate) fn new(json: Json<'a>) -> Self {
        Self(json.members())
    }

    /// `None` for an entry that is only a note, such as `retried`.
    pub(crate) fn outcome(&self) -> Option<Outcome> {
        let verdict = self.0.get("verdict").filter(|verdict| !verdict.is_null())?;
        Some(match &*verdict.string().unwrap_or_default() {
            "none" => Outcome::Clean,
            "concerns" => Outcome::Concerns,
            "cached" => Outcome::Cached,
            "skipped" => Outcome::Skipped,
            note if NOTES.contains(&note) => return None,
            other => FAILED_VERDICTS
                .into_iter()
                .find(|&failed| failed == other)
                .map_or(Outcome::Unknown, Outcome::Failed),
        })
    }

    /// The verdict as it was logged, in JSON.
    pub(crate) fn verdict(&self) -> &str {
        self.0.get("verdict").map_or("", Json::text)
    }

    /// The SHA-256 of the text that was reviewed. Only newer versions of the plugin log it.
    pub(crate) fn content_hash(&self) -> Option<String> {
        content_hash(self.0.get("contentHash")?)
    }

    /// An absolute path, though not always the real one.
    pub(crate) fn file(&self, project: &Project<'_>) -> Option<String> {
        let file = self.0.get("file")?.string().filter(|file| !file.is_empty())?;
        Some(path::follow(&project.root, &file))
    }

    pub(crate) fn reason(&self) -> Option<String> {
        self.0.get("reason")?.string()
    }

    pub(crate) fn duration_ms(&self) -> Option<f64> {
        number(self.0.get("durationMs")?).filter(|&ms| ms >= 0.0)
    }

    pub(crate) async fn ended(&self, io: &Io) -> Option<f64> {
        time::parse(io, self.0.get("timestamp")).await
    }

    /// About when the file was read. An edit after that is not in the review.
    pub(crate) async fn began(&self, io: &Io) -> Option<f64> {
        Some(self.ended(io).await? - self.duration_ms().unwrap_or(0.0))
    }

    pub(crate) fn fell_back(&self) -> bool {
        self.0.get("fellBack").is_some_and(Json::is_truthy)
    }

    /// Whether this notes that the review which follows sees only a part of the file.
    pub(crate) fn is_over_cap(&self) -> bool {
        self.0.get("verdict").is_none() && self.reason().is_some_and(|reason| reason.starts_with("over-cap"))
    }

    /// Whether the edit was dropped because the file was under review.
    pub(crate) fn is_coalesced(&self) -> bool {
        self.reason().is_some_and(|reason| reason.starts_with("coalesced"))
    }

    /// A concern has no text where only its count was logged, as the plugin's extension for Pi does.
    pub(crate) fn concerns(&self) -> Vec<(Severity, Option<String>)> {
        let [lists, counts] =
            ["concerns", "counts"].map(|key| self.0.get(key).map(Json::members).unwrap_or_default());
        let mut concerns = Vec::new();
        for (key, severity) in [("high", Severity::High), ("med", Severity::Med), ("low", Severity::Low)] {
            let listed = lists.get(key).map(Json::items).unwrap_or_default();
            let mut texts: Vec<_> = listed.into_iter().filter_map(well_formed).map(Some).collect();
            let count = counts.get(key).and_then(number).unwrap_or(0.0).min(MAX_COUNT) as usize;
            texts.resize(texts.len().max(count), None);
            concerns.extend(texts.into_iter().map(|text| (severity, text)));
        }
        concerns
    }
}

/// A script may have logged a number as text.
fn number(value: Json<'_>) -> Option<f64> {
    value.number().or_else(|| Json::parse(&value.string()?).ok()?.number())
}

/// A hash of any other length would be of another kind, and match no file.
pub(super) fn content_hash(value: Json<'_>) -> Option<String> {
    value.string().filter(|hash| hash.len() == 64)
}

/// A string as Node hashes it. The plugin cuts a long concern, at times inside an emoji, and the
/// lone surrogate must then become one U+FFFD, not one for each of its three bytes.
fn well_formed(text: Json<'_>) -> Option<String> {
    let mut bytes = text.string_bytes()?;
    for at in 0..bytes.len().saturating_sub(2) {
        if bytes[at] == 0xed && bytes[at + 1] >= 0xa0 {
            bytes[at..at + 3].copy_from_slice("\u{fffd}".as_bytes());
        }
    }
    String::from_utf8(bytes).ok()
}
