//! Reads untyped configuration into types, going on after a fault so that all are reported at once.
//!
//! It takes what has only one possible meaning (stray spaces, a quoted number, letter case, `yes` for
//! `true`, one item for a list of one) and refuses the rest. Every method that returns `None` for a
//! value that was given has reported why.

use std::{cell::RefCell, ops::RangeInclusive, time::Duration};

use serde_json::{Map, Value};

use super::{MAX_ID_CHARS, MAX_ITEMS, PathStep, Problem, Severity, Spelling};
use crate::{
    route::Id,
    text::{Text, clip, disturbs_layout, listed, one_line, text},
    time::DAY,
};

/// More problems than this help nobody, and a hostile file could cause millions.
const MAX_PROBLEMS: usize = 200;
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
const MAX_MILLIS: u64 = 24 * 60 * 60 * 1000;
const USUAL_EFFORTS: [&str; 9] = ["default", "off", "none", "minimal", "low", "medium", "high", "xhigh", "max"];

/// What is noted while a row is read.
#[derive(Default)]
pub(super) struct Notes {
    pub(super) problems: Vec<Problem>,
    pub(super) spellings: Vec<Spelling>,
}

/// A value, where it stands, and where its faults go.
#[derive(Clone)]
pub(super) struct Node<'a> {
    value: &'a Value,
    path: Vec<PathStep>,
    notes: &'a RefCell<Notes>,
}

/// A map whose keys have been checked.
pub(super) struct Fields<'a> {
    pub(super) node: Node<'a>,
    map: &'a Map<String, Value>,
}

impl<'a> Node<'a> {
    pub(super) fn root(value: &'a Value, notes: &'a RefCell<Notes>) -> Self {
        Self { value, path: Vec::new(), notes }
    }

    fn child(&self, step: impl Into<PathStep>, value: &'a Value) -> Self {
        Self { value, path: [self.path.as_slice(), &[step.into()]].concat(), notes: self.notes }
    }

    pub(super) fn path(&self) -> Vec<PathStep> {
        self.path.clone()
    }

    /// Another place in the same row, to report a problem at.
    pub(super) fn at_path(&self, path: Vec<PathStep>) -> Self {
        Self { value: &Value::Null, path, notes: self.notes }
    }

    pub(super) fn is_map(&self) -> bool {
        self.value.is_object()
    }

    fn is_blank(&self) -> bool {
        self.value.is_null() || self.value.as_str().is_some_and(|words| words.trim().is_empty())
    }

    fn report(&self, severity: Severity, message: impl FnOnce() -> Text) {
        let problems = &mut self.notes.borrow_mut().problems;
        if problems.iter().filter(|problem| problem.severity == severity).count() < MAX_PROBLEMS {
            problems.push(Problem { path: self.path(), severity, message: message() });
        }
    }

    /// Notes what the value was taken to mean, if that is not how it was written.
    pub(super) fn read_as(&self, meant: impl Into<Value>) {
        let value = meant.into();
        if value != *self.value {
            self.notes.borrow_mut().spellings.push(Spelling { path: self.path(), value });
        }
    }

    pub(super) fn warn(&self, message: Text) {
        self.report(Severity::Warning, || message);
    }

    pub(super) fn refuse<T>(&self, message: Text) -> Option<T> {
        self.report(Severity::Error, || message);
        None
    }

    fn expected<T>(&self, wanted: &Text) -> Option<T> {
        let found = match self.value {
            _ if self.is_blank() => text!("blank", "空值"),
            Value::Array(_) => text!("a list", "列表"),
            Value::Object(_) => text!("a map", "映射"),
            scalar => Text::verbatim(one_line(&scalar.to_string(), 40)),
        };
        self.refuse(text!("must be {}, not {}", "应为{}，而不是 {}", wanted, found))
    }

    /// Refuses `given`, pointing to the nearest of the `known` names or else listing them.
    pub(super) fn unknown<'k>(&self, what: &Text, given: &str, known: impl Iterator<Item = &'k str> + Clone) {
        self.report(Severity::Error, || {
            if let Some(near) = nearest(given, known.clone()) {
                return text!("unknown {}; did you mean {near}?", "未知的{}；是否想写 {near}？", what);
            }
            let known = one_line(&listed(known), 300);
            text!("unknown {}; use one of: {known}", "未知的{}；可用的有：{known}", what)
        });
    }

    pub(super) fn words(&self) -> Option<&'a str> {
        match self.value {
            Value::String(words) if !self.is_blank() => {
                self.read_as(words.trim());
                Some(words.trim())
            }
            // YAML has already turned `4.10` into 4.1, so the number cannot be trusted to spell what was meant.
            Value::Number(_) | Value::Bool(_) => self.expected(&text!("text (put it in quotes)", "文本（请加引号）")),
            _ => self.expected(&text!("text", "文本")),
        }
    }

    /// The value if it is text. Anything else is not reported.
    pub(super) fn text(&self) -> Option<&'a str> {
        self.value.as_str().map(str::trim)
    }

    /// The value if it is text or a list of texts. Anything else is not reported.
    pub(super) fn texts(&self) -> Option<Vec<&'a str>> {
        let items = self.value.as_array().map_or(std::slice::from_ref(self.value), Vec::as_slice);
        items.iter().map(Value::as_str).collect()
    }

    pub(super) fn id(&self) -> Option<Id> {
        self.check_id(self.words()?)
    }

    fn check_id(&self, id: &str) -> Option<Id> {
        if id.is_empty() {
            self.refuse(text!("an id cannot be blank", "ID 不能为空"))
        } else if clip(id, MAX_ID_CHARS) != id {
            self.refuse(text!("is too long; use at most {MAX_ID_CHARS} characters", "过长；最多 {MAX_ID_CHARS} 个字符"))
        } else if id.contains(|c| disturbs_layout(c) || matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}')) {
            self.refuse(text!(
                "holds a line break or an invisible character; retype it",
                "含有换行或不可见字符；请重新输入"
            ))
        } else {
            if let Some(stray) = stray_character(id) {
                self.warn(text!("holds \"{stray}\", which is probably a typing slip", "含有“{stray}”，可能是输入有误"));
            }
            Some(id.into())
        }
    }

    pub(super) fn effort(&self) -> Option<Id> {
        let id = self.id()?;
        let effort = USUAL_EFFORTS.into_iter().find(|usual| usual.eq_ignore_ascii_case(&id)).map_or(id, Id::from);
        self.read_as(&*effort);
        Some(effort)
    }

    pub(super) fn choice<T: Copy>(&self, options: &[(&str, T)]) -> Option<T> {
        let given = self.words()?;
        let Some((name, option)) = options.iter().find(|(name, _)| plain(name) == plain(given)) else {
            self.unknown(&text!("value", "取值"), given, options.iter().map(|(name, _)| *name));
            return None;
        };
        self.read_as(*name);
        Some(*option)
    }

    pub(super) fn flag(&self) -> Option<bool> {
        let spelt = self.value.as_str().map(|words| words.trim().to_ascii_lowercase());
        let flag = match (self.value, spelt.as_deref()) {
            (Value::Bool(flag), _) => *flag,
            (_, Some("true" | "yes" | "on")) => true,
            (_, Some("false" | "no" | "off")) => false,
            _ => return self.expected(&text!("true or false", " true 或 false")),
        };
        self.read_as(flag);
        Some(flag)
    }

    fn number(&self) -> Option<f64> {
        let spelt = || self.value.as_str()?.trim().replace('_', "").parse().ok();
        self.value.as_f64().or_else(spelt).filter(|number: &f64| number.is_finite())
    }

    /// A sum of money or a price.
    pub(super) fn amount(&self) -> Option<f64> {
        let amount = self.number().filter(|amount| *amount >= 0.0);
        amount.or_else(|| self.expected(&text!("a number, 0 or more", "不小于 0 的数字")))
    }

    fn integer(&self, least: u64, most: u64) -> Option<u64> {
        let whole = self.number().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(crate::whole);
        match whole {
            Some(whole) if (least..=most).contains(&whole) => Some(whole),
            _ if most < MAX_SAFE_INTEGER => {
                self.expected(&text!("a whole number from {least} to {most}", " {least} 到 {most} 之间的整数"))
            }
            Some(whole) if whole > most => self.refuse(text!("is too large", "过大")),
            _ => self.expected(&text!("a whole number, {least} or more", "不小于 {least} 的整数")),
        }
    }

    pub(super) fn positive(&self) -> Option<u64> {
        self.integer(1, MAX_SAFE_INTEGER)
    }

    pub(super) fn count(&self) -> Option<u32> {
        self.integer(1, 1_000_000)?.try_into().ok()
    }

    pub(super) fn millis(&self, least: u64) -> Option<Duration> {
        if self.number().is_some() {
            self.integer(least, MAX_MILLIS).map(Duration::from_millis)
        } else {
            self.duration(Duration::from_millis(least)..=Duration::from_millis(MAX_MILLIS))
        }
    }

    /// A duration with its unit, such as `90s`.
    pub(super) fn duration(&self, range: RangeInclusive<Duration>) -> Option<Duration> {
        let Some(duration) = self.value.as_str().and_then(super::duration::parse) else {
            return self
                .expected(&text!("a duration such as 90s, 5 min, 1h or 30d", "时长，例如 90s、5 min、1h 或 30d"));
        };
        let (least, days) = (range.start(), range.end().as_secs() / DAY.as_secs());
        let wanted = || text!("from {least:?} to {days}d", " {least:?} 到 {days}d 之间的时长");
        range.contains(&duration).then_some(duration).or_else(|| self.expected(&wanted()))
    }

    /// A number from 0 to 100, with or without its sign.
    pub(super) fn percent(&self) -> Option<f64> {
        let signed = || self.value.as_str()?.trim().strip_suffix(['%', '％'])?.trim().parse().ok();
        // `0.2` is more likely a fraction than a fifth of one percent.
        let bare = self.number().filter(|number| *number <= 0.0 || *number >= 1.0);
        let percent = bare.or_else(signed).filter(|percent| (0.0..=100.0).contains(percent));
        percent
            .or_else(|| self.expected(&text!("a percent from 0 to 100, such as 20", " 0 到 100 之间的百分数，例如 20")))
    }

    pub(super) fn starts_with_digit(&self) -> bool {
        let digit = |words: &str| words.trim_start().starts_with(|c: char| c.is_ascii_digit());
        self.value.is_number() || self.value.as_str().is_some_and(digit)
    }

    /// Whether a fault has been found at this value or within it.
    pub(super) fn has_errors(&self) -> bool {
        self.notes.borrow().problems.iter().any(|problem| problem.is_error() && problem.path.starts_with(&self.path))
    }

    fn within_limit(&self, count: usize) -> Option<()> {
        if count <= MAX_ITEMS {
            return Some(());
        }
        self.refuse(text!("has {count} items; keep at most {MAX_ITEMS}", "共有 {count} 项；最多 {MAX_ITEMS} 项"))
    }

    /// The items of a list, each with the reader's verdict on it; blank ones are refused.
    pub(super) fn list<T>(&self, mut read: impl FnMut(&Self) -> Option<T>) -> Option<Vec<T>> {
        let items = match self.value {
            Value::Array(items) => items.as_slice(),
            Value::String(words) if !words.contains([',', '，']) => {
                self.read_as([words.as_str()]);
                std::slice::from_ref(self.value)
            }
            _ => return self.expected(&text!("a list, such as [a, b]", "列表，例如 [a, b]")),
        };
        self.within_limit(items.len())?;
        let nodes = items.iter().enumerate().map(|(index, item)| self.child(index, item));
        let read = |node: Self| {
            if node.is_blank() {
                node.refuse(text!("is blank; fill it in or remove it", "为空；请填写或删除"))
            } else {
                read(&node)
            }
        };
        Some(nodes.filter_map(read).collect())
    }

    pub(super) fn is_empty_list(&self) -> bool {
        self.value.as_array().is_some_and(Vec::is_empty)
    }

    fn map(&self) -> Option<&'a Map<String, Value>> {
        self.value.as_object().or_else(|| self.expected(&text!("a map of keys and values", "键值映射")))
    }

    /// A map whose keys are ids that the user chose.
    pub(super) fn named(&self) -> Option<crate::IndexMap<Id, Self>> {
        let map = self.map()?;
        self.within_limit(map.len())?;
        let mut named = crate::IndexMap::default();
        for (key, value) in map {
            let node = self.child(key.as_str(), value);
            if node.check_id(key.trim()).is_some_and(|id| named.insert(id, node.clone()).is_some()) {
                node.refuse::<()>(text!("is defined twice; remove one", "重复定义；请删除其中一个"));
            }
        }
        Some(named)
    }

    /// A map with no keys but the `known` ones.
    pub(super) fn fields(&self, known: &[&str]) -> Option<Fields<'a>> {
        let map = self.map()?;
        for (key, value) in map.iter().filter(|(key, _)| !known.contains(&key.as_str())) {
            self.child(key.as_str(), value).unknown(&text!("key", "键"), key, known.iter().copied());
        }
        Some(Fields { node: self.clone(), map })
    }
}

impl<'a> Fields<'a> {
    /// The place of `key`, whether or not it is there.
    pub(super) fn at(&self, key: &str) -> Node<'a> {
        self.node.child(key, self.map.get(key).unwrap_or(&Value::Null))
    }

    /// The value of `key`, unless it is absent or blank.
    pub(super) fn get(&self, key: &str) -> Option<Node<'a>> {
        self.map.contains_key(key).then(|| self.at(key)).filter(|node| !node.is_blank())
    }

    pub(super) fn optional<T>(&self, key: &str, read: impl FnOnce(&Node<'a>) -> Option<T>) -> Option<T> {
        read(&self.get(key)?)
    }

    pub(super) fn required<T>(&self, key: &str, read: impl FnOnce(&Node<'a>) -> Option<T>) -> Option<T> {
        read(&self.get(key).or_else(|| self.at(key).refuse(text!("is required; add it", "为必填项；请补上")))?)
    }
}

/// What an input method or a word processor leaves in an id: a full-width letter, a curly quote, or a closing stop.
fn stray_character(id: &str) -> Option<char> {
    let is_lookalike =
        |c: &char| matches!(c, '－'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' | '‘'..='”' | '‐'..='—' | '\u{a0}');
    id.chars().find(is_lookalike).or_else(|| id.chars().next_back().filter(|c| ".,;。，；".contains(*c)))
}

/// A name without its letter case and separators.
pub(crate) fn plain(name: &str) -> String {
    clip(name, MAX_ID_CHARS).to_lowercase().replace(['-', '_', ' '], "")
}

/// The known name that `given` is most likely a slip for.
pub(crate) fn nearest<'k>(given: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    // Slips are told apart by their beginnings, and this keeps a thousand long names cheap.
    let head = |name: &str| plain(clip(name, 32));
    let given = head(given);
    let scored = known.map(|name| (strsim::jaro_winkler(&given, &head(name)), name));
    scored.filter(|(likeness, _)| *likeness > 0.85).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
