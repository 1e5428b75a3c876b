//! Words for people, in both languages of the interface.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// One message in English and Chinese. Logs and models are given the English.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct Text {
    /// English.
    pub en: String,
    /// Simplified Chinese.
    pub zh: String,
}

/// A language of the interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// English.
    En,
    /// Simplified Chinese.
    Zh,
}

/// Formats a [`Text`]. Arguments after the two templates are `Text`s, each inserted in the template's language.
macro_rules! text {
    ($en:literal, $zh:literal $(, $part:expr)* $(,)?) => {
        $crate::text::Text { en: format!($en $(, $part.en)*), zh: format!($zh $(, $part.zh)*) }
    };
}
pub(crate) use text;

impl Text {
    /// Text that reads the same in both languages, such as an id or a provider's own words.
    pub(crate) fn verbatim(words: impl fmt::Display) -> Self {
        text!("{words}", "{words}")
    }

    /// The wording in one language.
    pub fn into_language(self, language: Language) -> String {
        match language {
            Language::En => self.en,
            Language::Zh => self.zh,
        }
    }

    /// Joins texts with a separator for each language.
    pub(crate) fn join(parts: impl IntoIterator<Item = Self>, en: &str, zh: &str) -> Self {
        let (english, chinese): (Vec<_>, Vec<_>) = parts.into_iter().map(|part| (part.en, part.zh)).unzip();
        Self { en: english.join(en), zh: chinese.join(zh) }
    }

    /// A span of time, in the largest unit that keeps it readable.
    pub(crate) fn span(span: Duration) -> Self {
        match span.as_secs_f64() {
            seconds @ ..120.0 => text!("{seconds:.1} s", "{seconds:.1} 秒"),
            seconds => {
                let minutes = seconds / 60.0;
                text!("{minutes:.0} min", "{minutes:.0} 分钟")
            }
        }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.en)
    }
}

/// Whether a character could break a line or reorder the text around it.
pub(crate) fn disturbs_layout(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The first `most` characters of `words`.
pub(crate) fn clip(words: &str, most: usize) -> &str {
    words.char_indices().nth(most).map_or(words, |(end, _)| &words[..end])
}

/// Someone else's words, made safe to place in one line of a log, menu or message.
pub(crate) fn one_line(words: &str, most: usize) -> String {
    let kept = clip(words, most);
    let parts = kept.split(|c: char| c.is_whitespace() || disturbs_layout(c)).filter(|part| !part.is_empty());
    let line = parts.collect::<Vec<_>>().join(" ");
    if kept.len() < words.len() { line + "…" } else { line }
}

/// Ids separated by commas.
pub(crate) fn listed<T: AsRef<str>>(ids: impl IntoIterator<Item = T>) -> String {
    ids.into_iter().map(|id| id.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}
