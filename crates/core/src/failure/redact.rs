//! Masks credentials in a provider's message, which often quotes the key that it refused.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::{CHARS_READ, pattern};
use crate::text::{clip, one_line};

const CHARS_SHOWN: usize = 400;

/// A value after a word that announces a secret.
static ANNOUNCED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(bearer\s+|(?:key|token|secret|password|authorization|密钥|令牌)(?:\s(?:provided|is))?["']?\s*[:=：]\s*["']?(?:bearer\s+)?|://[^\s/:@]+:)[^\s"',;@]+"#,
    )
});
/// A word with a key's usual prefix, a UUID, or a run too long for a name.
static KEY_LIKE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:sk|pk|ak|rk|tp|xai|gsk|hf|nvapi|key)[-_][\w*.-]{6,}|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|[\w-]*[a-z\d]{20,}[\w.=+/-]*",
    )
});

/// One short line of `message` that is safe to show.
pub(crate) fn redact(message: &str) -> String {
    let masked = ANNOUNCED.replace_all(clip(message, CHARS_READ), "${1}***");
    one_line(&KEY_LIKE.replace_all(&masked, "***"), CHARS_SHOWN)
}
