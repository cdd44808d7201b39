//! The module behind `codex-pair-state/pure`. It needs nothing from Node, so it runs wherever WebAssembly does.

use codex_pair_pure::resume::Expiry;
use codex_pair_pure::review::Review;
use codex_pair_pure::{hash, reason};
use wasm_bindgen::prelude::wasm_bindgen;

/// See [`hash::short_hex`].
#[wasm_bindgen(js_name = hashConcernBody)]
pub fn hash_concern_body(body: &str) -> String {
    hash::short_hex(body.as_bytes())
}

/// See [`Review`].
#[wasm_bindgen(js_name = computeCacheKey)]
pub fn compute_cache_key(
    model: &[u8],
    reasoning_effort: Option<Vec<u8>>,
    prompt: &[u8],
    file_content: &[u8],
    surface_threshold: &[u8],
    others: Vec<String>,
) -> String {
    let reasoning_effort = reasoning_effort.as_deref();
    hash::hex(
        &Review { model, reasoning_effort, prompt, file_content, surface_threshold, others }.key_input(),
    )
}

/// See [`reason::clamp`].
#[wasm_bindgen(js_name = clampReason)]
pub fn clamp_reason(reason: &str) -> Option<String> {
    reason::clamp(reason)
}

/// See [`Expiry`].
#[wasm_bindgen(js_name = whyResume)]
pub fn why_resume(
    kind: &str,
    plugin_version: Option<String>,
    current_version: Option<String>,
    at: f64,
    now: f64,
    quota_ttl: f64,
    failures_ttl: f64,
) -> Option<String> {
    let (plugin_version, current_version) = (plugin_version.as_deref(), current_version.as_deref());
    let expiry = Expiry { kind, plugin_version, current_version, at, now, quota_ttl, failures_ttl };
    expiry.why_resume().map(|why| why.as_str().to_owned())
}
