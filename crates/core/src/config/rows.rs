//! The three rows as they stand: what is in force, what is wrong, and which children that rules out.

use rustc_hash::FxHashSet;

use super::{
    Allowlist, Limits, PoolConfig, Problem, Reading, Row, RowProblem, problem::refusal, stakes::may_limit_spend,
};
use crate::{route::Route, text::text};

/// The configuration of the whole plugin.
#[derive(Debug, Default)]
pub(crate) struct Rows {
    pool: Setting<PoolConfig>,
    allowlist: Setting<Allowlist>,
    limits: Setting<Limits>,
    /// Whether the `yardmaster` row limits spending: as it is in force, and as it was last given.
    spend_limited: bool,
    spend_meant_limited: bool,
    /// What is wrong in the patch files. An error means that the row's pool or budgets never reached the plugin.
    misplaced: Vec<RowProblem>,
}

impl Rows {
    /// Applies a row given as JSON, or with `None` disables it. Other plugins have `taken` these tool names.
    pub(crate) fn configure(&mut self, row: Row, json: Option<&str>, taken: &[String]) {
        match row {
            Row::Pool => self.pool.update(json, PoolConfig::read),
            Row::Routed => self.allowlist.update(json, |json| Allowlist::read(json, taken)),
            Row::Limits => {
                self.limits.update(json, Limits::read);
                let meant = |json| serde_json::from_str(json).ok().is_none_or(|row| may_limit_spend(&row));
                self.spend_meant_limited = json.is_some_and(meant);
                if self.limits.is_valid() {
                    self.spend_limited = self.spend_meant_limited;
                }
            }
        }
    }

    /// Takes what was found in the patch files, in place of what was found before.
    pub(crate) fn set_misplaced(&mut self, problems: Vec<RowProblem>) {
        self.misplaced = problems;
    }

    /// The problems of a row given as JSON.
    pub(crate) fn validate(row: Row, json: &str, taken: &[String]) -> Vec<Problem> {
        match row {
            Row::Pool => PoolConfig::read(json).problems,
            Row::Routed => Allowlist::read(json, taken).problems,
            Row::Limits => Limits::read(json).problems,
        }
    }

    pub(crate) fn pool(&self) -> Option<&PoolConfig> {
        self.pool.config.as_ref()
    }

    pub(crate) fn allowlist(&self) -> Option<&Allowlist> {
        self.allowlist.config.as_ref()
    }

    pub(crate) fn limits(&self) -> Option<&Limits> {
        self.limits.config.as_ref()
    }

    /// The texts that bring a row from nothing to where it stands: the last good one, then any invalid edit of it.
    pub(crate) fn history(&self, row: Row) -> Vec<&str> {
        let texts = match row {
            Row::Pool => &self.pool.texts,
            Row::Routed => &self.allowlist.texts,
            Row::Limits => &self.limits.texts,
        };
        texts.good.iter().chain(&texts.invalid).map(String::as_str).collect()
    }

    /// Whether any row asks for anything, or was meant to.
    pub(crate) fn is_configured(&self) -> bool {
        let in_force = self.pool().is_some() || self.allowlist().is_some() || self.limits().is_some();
        in_force || self.refuses_all().is_some() || self.refuses_pooled().is_some()
    }

    /// Why no child may run: limits on spending were written, and are not in force.
    pub(crate) fn refuses_all(&self) -> Option<String> {
        let dropped = self.spend_meant_limited && !self.spend_limited;
        let invalid = dropped.then(|| refusal(Row::Limits, &self.limits.problems)).flatten();
        invalid.or_else(|| self.misplacement(Row::Limits))
    }

    /// Why the default pool's children may not run: a pool was written, and is not in force.
    pub(crate) fn refuses_pooled(&self) -> Option<String> {
        if self.pool().is_some() {
            return None;
        }
        refusal(Row::Pool, &self.pool.problems).or_else(|| self.misplacement(Row::Pool))
    }

    fn misplacement(&self, row: Row) -> Option<String> {
        refusal(row, self.misplaced.iter().filter(|found| found.row == row).map(|found| &found.problem))
    }

    /// Every route of the default pool and of the policies, once.
    pub(crate) fn routes(&self) -> Vec<Route> {
        let policies = self.allowlist().into_iter().flat_map(|allowlist| allowlist.policies.values());
        let entries = self.pool().map(|pool| &pool.entries).into_iter().chain(policies.map(|policy| &policy.entries));
        let mut seen = FxHashSet::default();
        entries.flatten().map(|entry| &entry.route).filter(|route| seen.insert(*route)).cloned().collect()
    }

    /// Everything that is wrong and can be told without a host.
    pub(crate) fn problems(&self) -> Vec<RowProblem> {
        let rows = [
            (Row::Pool, self.pool.report()),
            (Row::Routed, self.allowlist.report()),
            (Row::Limits, self.limits.report()),
        ];
        let of_rows = rows
            .into_iter()
            .flat_map(|(row, problems)| problems.into_iter().map(move |problem| RowProblem { row, problem }));
        of_rows.chain(self.misplaced.iter().cloned()).collect()
    }
}

/// The configuration of one row that is in force, and the problems of the one last given.
#[derive(Debug)]
struct Setting<T> {
    config: Option<T>,
    problems: Vec<Problem>,
    texts: Texts,
}

#[derive(Debug, Default)]
struct Texts {
    good: Option<String>,
    invalid: Option<String>,
}

impl<T> Default for Setting<T> {
    fn default() -> Self {
        Self { config: None, problems: Vec::new(), texts: Texts::default() }
    }
}

impl<T> Setting<T> {
    /// Takes a valid text, or keeps the last good configuration. No text means that the row is disabled.
    fn update(&mut self, json: Option<&str>, read: impl FnOnce(&str) -> Reading<T>) {
        let text = json.map(str::to_owned);
        match json.map(read) {
            None => *self = Self::default(),
            Some(Reading { problems, .. }) if problems.iter().any(Problem::is_error) => {
                (self.problems, self.texts.invalid) = (problems, text);
            }
            Some(Reading { config, problems, .. }) => {
                *self = Self { config, problems, texts: Texts { good: text, invalid: None } };
            }
        }
    }

    fn is_valid(&self) -> bool {
        !self.problems.iter().any(Problem::is_error)
    }

    /// The problems, and a word on it if an invalid edit is being ignored.
    fn report(&self) -> Vec<Problem> {
        let ignored = (self.config.is_some() && !self.is_valid()).then(|| {
            Problem::warning(
                [],
                text!(
                    "the edit is ignored; the last good configuration is still in use",
                    "此次修改未生效；仍在使用上一份有效配置"
                ),
            )
        });
        self.problems.iter().cloned().chain(ignored).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn after(row: Row, edits: &[&Value]) -> Rows {
        let mut rows = Rows::default();
        for edit in edits {
            rows.configure(row, Some(&edit.to_string()), &[]);
        }
        rows
    }

    #[test]
    fn a_bad_pool_refuses_its_children_unless_a_good_one_is_still_in_force() {
        let (good, bad) = (json!({"provider": "a", "model": "m"}), json!({"modle": "m"}));
        for edits in [[&bad, &bad], [&json!({}), &bad]] {
            assert!(after(Row::Pool, &edits).refuses_pooled().unwrap().contains("did you mean model?"));
        }
        let edited = after(Row::Pool, &[&good, &bad]);
        assert_eq!((edited.refuses_pooled(), edited.pool()), (None, after(Row::Pool, &[&good]).pool()));
        assert!(edited.problems().last().unwrap().problem.to_string().starts_with("the edit is ignored"));
    }

    #[test]
    fn an_invalid_row_refuses_every_child_if_it_may_limit_spending() {
        let budget = json!({"per": "day", "tokens": 5});
        for (row, refuses) in [
            (json!({"budget": [{"per": "day"}]}), true),
            (json!({"limits": {"daily": 5}}), true),
            (json!({"caps": [budget]}), true),
            (json!([budget]), true),
            (json!({"maxDailyCost": 20}), true),
            (json!("budgets：[]"), true),
            (json!({"providers": {"a": {"budgets": [budget]}}}), true),
            (json!({"maxWait": 5, "providers": {"a": {"plan": {"usage": "kimi"}}}}), true),
            (json!({"config": {"store": {"url": "redis://localhost"}}}), true),
            (json!({"budgets": [], "maxWait": 5, "providers": {"pa": {"maxConcurrent": 1}}}), false),
        ] {
            assert_eq!(after(Row::Limits, &[&row]).refuses_all().is_some(), refuses, "{row}");
        }
    }

    #[test]
    fn a_bad_edit_of_budgets_refuses_children_unless_earlier_budgets_still_hold() {
        let bad = json!({"budgets": [{"per": "dya", "tokens": 5}]});
        assert!(after(Row::Limits, &[&json!({"maxWaitMs": 5}), &bad]).refuses_all().is_some());
        assert!(
            after(Row::Limits, &[&json!({"budgets": [{"per": "day", "tokens": 9}]}), &bad]).refuses_all().is_none()
        );
    }
}
