//! Masks whatever looks like a credential in a provider's message, which often quotes the key that it refused.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{CHARS_READ, pattern};
use crate::text::{clip, one_line};

const CHARS_SHOWN: usize = 400;
const MASK: &str = "***";
/// How keys of well-known providers begin.
const PREFIXES: &str =
    "sk- sk_ pk- pk_ ak- rk_ tp- xai- gsk_ hf_ csk- nvapi- pplx- key- ghp_ gho_ ghu_ github_pat_ aiza ya29. eyj";
const LABELS: &str = "key|token|secret|password|passwd|pwd|credential|credentials|authorization|cookie|密钥|令牌|密码";

/// An escape of JSON, a URL or HTML, which would join a key to the word before it.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\\+[nrt]|(?:%(?:25)?|\\+(?:u00|x)|&#x)(?<hex>[0-7][\dA-Fa-f]);?|&#(?<decimal>\d{1,3});|(?<quote>&quot;)")
});
/// A value that is given as a secret: after a scheme, a label and a colon, a label and a quote, or in a query.
static ANNOUNCED: LazyLock<Regex> = LazyLock::new(|| {
    let label = format!(r"(?:{LABELS})(?:\s(?:provided|is|was))?");
    let colon = r#"\\?["']?\s*[:=：]\s*"#;
    pattern(&format!(
        r#"(?i)({label}(?:{colon}|\s)\\?["'`“「])[^"'`”」\\]+|({}|{}|{})[^\s"'`\\,;，。]+"#,
        format_args!(r"{label}{colon}(?:(?:bearer|basic|token|digest)\s+)?"),
        r"bearer\s+",
        r"\b(?:pass|auth|sig|signature|session)=",
    ))
});
static PASSWORD_IN_URL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(://[^\s/:@]*:)[^\s/]*@"));
/// A run of the characters of keys.
static RUN: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w+/*-][\w+/*.-]*[\w+/*-]=*"));

/// One short line of `message` that is safe to show.
pub(crate) fn redact(message: &str) -> String {
    let plain = ESCAPE.replace_all(clip(message, CHARS_READ), unescaped);
    let masked = PASSWORD_IN_URL.replace_all(&plain, format!("${{1}}{MASK}@"));
    let masked = ANNOUNCED.replace_all(&masked, format!("${{1}}${{2}}{MASK}"));
    let masked = RUN.replace_all(&masked, |found: &Captures<'_>| {
        let (before, run) = (&masked[..found.get(0).map_or(0, |run| run.start())], &found[0]);
        if is_key_like(run) || is_introduced(before, run) { MASK } else { run }.to_owned()
    });
    one_line(&masked, CHARS_SHOWN)
}

fn unescaped(found: &Captures<'_>) -> String {
    let byte = |name, radix| u8::from_str_radix(found.name(name)?.as_str(), radix).ok();
    let quote = found.name("quote").map(|_| b'"');
    byte("hex", 16).or_else(|| byte("decimal", 10)).or(quote).map_or(' ', char::from).to_string()
}

/// Whether a label comes right `before` a run that is neither a word nor a count of tokens.
fn is_introduced(before: &str, run: &str) -> bool {
    if run.len() < 4 || is_word(run) {
        return false;
    }
    let before =
        before.trim_end_matches(|c: char| !c.is_alphanumeric() && !".,;，。".contains(c)).trim_end_matches(" is");
    let is_last = |label: &&str| {
        let start = before.len().checked_sub(label.len());
        start.and_then(|start| before.get(start..)).is_some_and(|end| end.eq_ignore_ascii_case(label))
    };
    LABELS
        .split('|')
        .chain(["basic"])
        .find(is_last)
        .is_some_and(|label| label != "token" || run.parse::<u64>().is_err())
}

/// Whether it could be a word of a sentence.
fn is_word(run: &str) -> bool {
    run.chars().all(|c| c.is_ascii_alphabetic() || c == '-' || c == '_') && switches(run) == 0
}

fn is_key_like(run: &str) -> bool {
    let parts = || run.split(|c: char| !c.is_ascii_alphanumeric());
    let is_uuid = || parts().map(str::len).collect::<Vec<_>>().windows(5).any(|lengths| lengths == [8, 4, 4, 4, 12]);
    let is_padded = run.len() >= 8 && run.ends_with('=');
    let is_unbroken = run.len() >= 32 && !run.contains(['-', '_', '.']) && run.contains(|c: char| c.is_ascii_digit());
    let is_base64 = (is_padded || is_unbroken) && switches(run) >= 2;
    let is_mixed = run.len() >= 20 && switches(run) * 4 >= run.len();
    has_prefix(run) || is_base64 || is_mixed || parts().any(is_random) || is_uuid()
}

/// Inside a run, as in `id_sk-1234`, a digit must follow too: `api-key-name` is no key.
fn has_prefix(run: &str) -> bool {
    let lower = run.to_ascii_lowercase();
    let last_digit = lower.rfind(|c: char| c.is_ascii_digit());
    PREFIXES.split(' ').flat_map(|prefix| lower.match_indices(prefix)).any(|(at, prefix)| {
        let before = lower[..at].chars().next_back();
        let begins = before.is_none_or(|c| c == '/' || c == '+' || (!c.is_ascii_alphabetic() && last_digit > Some(at)));
        begins && lower.len() > at + prefix.len() + 1
    })
}

/// Whether letters and digits are too mixed, or too many, to be a name.
fn is_random(part: &str) -> bool {
    let is_camel_case = part.chars().all(|c| c.is_ascii_alphabetic()) && switches(part) >= 2;
    (part.len() >= 10 && switches(part) * 4 >= part.len()) || (part.len() >= 20 && !is_camel_case)
}

/// How often it goes from small letters to capitals, or between letters and digits.
fn switches(run: &str) -> usize {
    let switch = |a: u8, b: u8| {
        (a.is_ascii_lowercase() && b.is_ascii_uppercase())
            || (a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a.is_ascii_digit() != b.is_ascii_digit())
    };
    run.bytes().zip(run.bytes().skip(1)).filter(|(a, b)| switch(*a, *b)).count()
}
