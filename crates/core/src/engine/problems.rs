//! Everything that the owner should mend. Each problem is logged once, when it appears.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Engine;
use crate::{
    IndexMap,
    config::{EntryConfig, Policy, Problem, Row, RowProblem, Strategy},
    pool::unservable,
    protocol::Usage,
    quota::{Bar, Cause, Verdict},
    route::Route,
    text::{Text, listed, one_line, text},
};

#[derive(Debug, Default)]
pub(super) struct Warnings {
    /// Trouble with the host that only the driver can see, by subject.
    complaints: IndexMap<&'static str, RowProblem>,
    /// Problems that have been logged and still stand.
    logged: FxHashSet<RowProblem>,
}

impl Engine {
    /// Everything that the owner should mend.
    pub fn problems(&self) -> Vec<RowProblem> {
        let unpriced =
            (!self.capacity.prices().awaits_addresses()).then(|| [self.unpriced(), self.incomparable()].concat());
        let found = [
            (Row::Pool, self.pools.skipped().to_vec()),
            (Row::Routed, self.unservable_policies()),
            (Row::Limits, unpriced.unwrap_or_default()),
            (Row::Limits, self.capacity.quota().slips.problems.clone()),
        ];
        let found = found
            .into_iter()
            .flat_map(|(row, problems)| problems.into_iter().map(move |problem| RowProblem { row, problem }));
        self.rows.problems().into_iter().chain(found).chain(self.observed_problems()).collect()
    }

    /// Those of the [problems](Self::problems) that only running has shown. An engine that tries out an edit lacks them.
    pub fn observed_problems(&self) -> Vec<RowProblem> {
        let host = self.host_alerts().into_iter().map(|alert| Problem::warning([], alert));
        let of_limits = self.capacity.unread_plans().into_iter().chain(host);
        let of_limits = of_limits.map(|problem| RowProblem { row: Row::Limits, problem });
        of_limits.chain(self.warnings.complaints.values().cloned()).collect()
    }

    fn unservable_policies(&self) -> Vec<Problem> {
        let objection = |policy: &Policy, entry: &EntryConfig| {
            let facts = self.capacity.facts(self.capacity.find(&entry.route)?)?;
            let why =
                policy.efforts.iter().find_map(|effort| unservable(facts, entry.effort.as_ref().or(Some(effort))))?;
            Some(Problem::warning(entry.path.clone(), why))
        };
        let policies = self.rows.allowlist().into_iter().flat_map(|allowlist| allowlist.policies.values());
        policies.flat_map(|policy| policy.entries.iter().filter_map(move |entry| objection(policy, entry))).collect()
    }

    /// A warning for the routes of which `cheapest` cannot tell the cost.
    fn incomparable(&self) -> Vec<Problem> {
        let policies = self.rows.allowlist().into_iter().flat_map(|allowlist| allowlist.policies.values());
        let default = self.rows.pool().map(|pool| (pool.strategy, &pool.entries));
        let pools = default.into_iter().chain(policies.map(|policy| (policy.strategy, &policy.entries)));
        let routes = pools.filter(|(strategy, _)| *strategy == Strategy::Cheapest).flat_map(|(_, entries)| entries);
        let is_unknown =
            |route: &&Route| self.capacity.rates(route, 0, self.clock.now()).cost(Usage::default()).is_none();
        let unknown: BTreeSet<_> = routes.map(|entry| &entry.route).filter(is_unknown).map(Route::to_string).collect();
        let names = one_line(&listed(&unknown), 300);
        let message = text!(
            "cheapest uses these routes last, as they have neither a price nor a plan: {names}; add either, or set currency",
            "这些路由既无价格也无套餐，cheapest 会最后才使用：{names}；请补充其一，或设置 currency"
        );
        Vec::from_iter((!unknown.is_empty()).then(|| Problem::warning(["prices".into()], message)))
    }

    /// A warning for each cost budget that shuts out a configured route for lack of a price.
    fn unpriced(&self) -> Vec<Problem> {
        let mut first_shut_out = FxHashMap::default();
        for route in self.rows.routes() {
            let verdict = self.capacity.find(&route).map(|id| self.capacity.verdict(id, &"".into(), self.clock.now()));
            if let Some(Verdict::Barred(bar @ Bar { cause: Cause::Unpriced(index), .. })) = verdict {
                first_shut_out.entry(index).or_insert((route, bar));
            }
        }
        let problem = |(index, (name, bar)): (usize, _)| {
            let why = self.capacity.quota().explain(bar);
            Problem::warning(
                ["budgets".into(), index.into()],
                text!("{name} is refused: {}", "{name} 会被拒绝：{}", why),
            )
        };
        first_shut_out.into_iter().map(problem).collect()
    }

    /// Notes that the host would not register the tool for some agent, or with `None` that it now does.
    pub fn tool_rejected(&mut self, why: Option<&str>) {
        let message = why.map(|why| {
            text!(
                "the tool could not be registered ({why}); choose another name",
                "无法注册该工具（{why}）；请换一个名称"
            )
        });
        self.complain("tool", Row::Routed, &["toolName"], message);
    }

    /// Notes an error that the driver did not expect, and has carried on from.
    pub fn internal_error(&mut self, why: &str) {
        let why = one_line(why, 300);
        let message = text!("something went wrong, please report it: {why}", "出现内部错误，请反馈：{why}");
        self.complain("internal error", Row::Limits, &[], Some(message));
    }

    pub(super) fn complain(&mut self, subject: &'static str, row: Row, path: &[&str], message: Option<Text>) {
        let path: Vec<_> = path.iter().map(|key| (*key).into()).collect();
        let complaint = message.map(|message| RowProblem { row, problem: Problem::warning(path, message) });
        let before = match complaint.clone() {
            Some(complaint) => self.warnings.complaints.insert(subject, complaint),
            None => self.warnings.complaints.shift_remove(subject),
        };
        if before != complaint {
            self.log_new_problems();
        }
    }

    pub(super) fn log_new_problems(&mut self) {
        self.raise_new_alerts();
        let problems = self.problems();
        let logged = std::mem::replace(&mut self.warnings.logged, problems.iter().cloned().collect());
        // Each line already begins with the name of this row.
        let line = |it: &RowProblem| if it.row == Row::Limits { it.problem.to_string() } else { it.text().en };
        self.log(problems.iter().filter(|problem| !logged.contains(problem)).map(line));
    }
}
