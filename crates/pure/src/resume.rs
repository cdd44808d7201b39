//! When an automatic pause ends by itself.

/// What decides whether an automatic pause is over. Times are in milliseconds, and may be NaN.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named as the arguments of `resolveAutoResume`")]
pub struct Expiry<'a> {
    pub kind: &'a str,
    pub plugin_version: Option<&'a str>,
    pub current_version: Option<&'a str>,
    pub at: f64,
    pub now: f64,
    pub quota_ttl: f64,
    pub failures_ttl: f64,
}

/// Why an automatic pause ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhyResume {
    /// An update may well have fixed what was failing.
    PluginUpdated,
    /// Its time is up.
    TtlExpired,
}

impl WhyResume {
    /// Its name in JavaScript.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::PluginUpdated => "plugin-updated",
            Self::TtlExpired => "ttl-expired",
        }
    }
}

impl Expiry<'_> {
    /// Why the pause should end now, or `None` if it should stay.
    pub fn why_resume(&self) -> Option<WhyResume> {
        let updated =
            matches!((self.plugin_version, self.current_version), (Some(then), Some(now)) if then != now);
        let ttl = match self.kind {
            "quota" => self.quota_ttl,
            "failures" if updated => return Some(WhyResume::PluginUpdated),
            "failures" => self.failures_ttl,
            _ => return None,
        };
        // A pause without a readable date must not last for ever.
        (!self.at.is_finite() || self.now - self.at >= ttl).then_some(WhyResume::TtlExpired)
    }
}
