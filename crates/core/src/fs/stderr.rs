//! Distinguishes a hook that crashed on a flaky disk from one that reached a verdict.

use crate::sys::retry::TRANSIENT;

/// An error code alone could be part of an ordinary message, so it counts only together with one of these.
const SYSCALLS: [&str; 19] = [
    "open", "read", "write", "mkdir", "stat", "rename", "unlink", "rm", "lstat", "fstat", "scandir",
    "opendir", "rmdir", "copyfile", "link", "readlink", "realpath", "fsync", "close",
];

/// Whether `stderr` shows a transient file error. Node 20 spells ESTALE by its number, `stale_errno`.
pub fn shows_transient_error(stderr: &str, stale_errno: u32) -> bool {
    let stale = stale_errno.to_string();
    let (mut code, mut syscall) = (false, false);
    let mut recent = [&b""[..]; 4];
    let words = stderr.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    for word in words.filter(|word| !word.is_empty()) {
        recent = [recent[1], recent[2], recent[3], word];
        let is = |name: &str| word.eq_ignore_ascii_case(name.as_bytes());
        let ends_phrase = |phrase: &[&str]| {
            phrase
                .iter()
                .rev()
                .zip(recent.iter().rev())
                .all(|(want, got)| got.eq_ignore_ascii_case(want.as_bytes()))
        };
        code = code
            || TRANSIENT.iter().any(|code| is(code.name()))
            || ends_phrase(&["unknown", "system", "error", &stale]);
        syscall = syscall || SYSCALLS.iter().any(|name| is(name));
        if (code && syscall) || ends_phrase(&["resource", "temporarily", "unavailable"]) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needs_a_code_and_a_system_call_in_either_order() {
        for (stderr, transient) in [
            ("Error: EBUSY: resource busy or locked, rename 'a'", true),
            ("syscall: 'open',\n code: 'emfile'", true),
            ("sh: fork: Resource temporarily unavailable", true),
            ("Unknown system error -116: Unknown system error -116, read", true),
            ("Unknown system error -117, read", false),
            ("Blocked: try again, and read the rules", false),
            ("EAGAIN", false),
            ("MY_EAGAIN on reopen", false),
        ] {
            assert_eq!(shows_transient_error(stderr, 116), transient, "{stderr}");
        }
    }
}
