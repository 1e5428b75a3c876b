//! Reports as plain lines, for `/routes` and standard error.

use std::time::Duration;

use super::{BudgetStatus, Receipt, RouteState, RouteStatus, RouteUsage, Status, UsageReport};
use crate::{
    config::{RowProblem, Unit},
    text::{Text, text},
    time::{Calendar, Period},
};

fn lines(lines: impl IntoIterator<Item = Text>) -> Text {
    Text::join(lines, "\n", "\n")
}

fn clauses(clauses: impl IntoIterator<Item = Option<Text>>) -> Text {
    Text::join(clauses.into_iter().flatten(), ", ", "，")
}

/// A heading and its items, unless there are none.
fn section(heading: Text, items: impl IntoIterator<Item = Text>) -> Option<Text> {
    let mut items = items.into_iter().map(|item| text!("- {}", "- {}", item)).peekable();
    items.peek()?;
    Some(lines(std::iter::once(heading).chain(items)))
}

fn sections(sections: impl IntoIterator<Item = Option<Text>>) -> Text {
    Text::join(sections.into_iter().flatten(), "\n\n", "\n\n")
}

fn span_of(millis: u64) -> Text {
    Text::span(Duration::from_millis(millis))
}

pub(crate) fn problem_list(problems: &[RowProblem]) -> Option<Text> {
    section(text!("To mend:", "待修正："), problems.iter().map(RowProblem::text))
}

fn budget_list(budgets: &[BudgetStatus], calendar: Calendar) -> Option<Text> {
    let line = |budget: &BudgetStatus| {
        let (used, digits) = (budget.used, if budget.unit == Unit::Cost { 4 } else { 0 });
        let renewal = budget.renews_at.map(|at| calendar.show(at)).map(|at| text!("renews at {at}", "{at} 重置"));
        clauses([Some(text!("{}: {used:.digits$} used", "{}：已用 {used:.digits$}", budget.name)), renewal])
    };
    section(text!("Budgets:", "预算："), budgets.iter().map(line))
}

impl Status {
    pub(crate) fn text(&self, calendar: Calendar) -> Text {
        let routes = section(text!("Routes:", "路由："), self.routes.iter().map(|route| route.text(calendar)));
        let none = || {
            text!(
                "No routes are configured, so children inherit their parent's.",
                "尚未配置路由，子智能体将沿用父智能体的路由。"
            )
        };
        let receipt = self.receipt.as_ref().map(|receipt| lines(receipt.lines()));
        sections([
            Some(routes.unwrap_or_else(none)),
            budget_list(&self.budgets, calendar),
            receipt,
            problem_list(&self.problems),
        ])
    }
}

impl RouteStatus {
    fn text(&self, calendar: Calendar) -> Text {
        let Self { route, in_flight, queued, .. } = self;
        let state = match self.state {
            RouteState::Ready => text!("ready", "就绪"),
            RouteState::Full => text!("full", "已满"),
            RouteState::Probing => text!("probing", "探测中"),
            RouteState::Resting | RouteState::CredentialRefused => {
                let until = calendar.show(self.until.unwrap_or_default());
                text!("resting until {until}", "暂停至 {until}")
            }
            RouteState::OverBudget => text!("over budget", "超出预算"),
            RouteState::Skipped => text!("skipped", "已跳过"),
        };
        let load = match self.limit {
            None => text!("{in_flight} in flight", "进行中 {in_flight}"),
            Some(limit) if self.limit_learned => {
                text!("{in_flight} in flight of {limit} (learned)", "进行中 {in_flight}/{limit}（自动探知）")
            }
            Some(limit) => text!("{in_flight} in flight of {limit}", "进行中 {in_flight}/{limit}"),
        };
        let share = 100.0 * self.share;
        clauses([
            Some(text!("{route}: {}", "{route}：{}", state)),
            self.reason.clone(),
            self.detail.as_ref().map(|detail| text!("\"{detail}\"", "“{detail}”")),
            self.resets_at.map(|at| calendar.show(at)).map(|at| text!("resets at {at}", "{at} 重置")),
            self.standby.then(|| text!("standby", "备用")),
            Some(load),
            (*queued > 0).then(|| text!("{queued} queued", "排队 {queued}")),
            self.first_token_ms.map(|time| text!("first token in {}", "首 token {}", span_of(time))),
            (self.answered > 0).then(|| text!("{share:.0}% of the work", "承担 {share:.0}%")),
        ])
    }
}

impl RouteUsage {
    fn text(&self) -> Text {
        let Self { route, requests, tokens, cost, .. } = self;
        let (share, noun) = (100.0 * self.share, if *requests == 1 { "request" } else { "requests" });
        clauses([
            Some(text!(
                "{route}: {requests} {noun} ({share:.0}%), {tokens} tokens",
                "{route}：{requests} 次请求（{share:.0}%），{tokens} token"
            )),
            (*cost > 0.0).then(|| text!("cost {cost:.4}", "费用 {cost:.4}")),
        ])
    }
}

impl UsageReport {
    pub(crate) fn text(&self, calendar: Calendar) -> Text {
        let period = match self.period {
            Period::Day => text!("today", "今天"),
            Period::Week => text!("this week", "本周"),
            Period::Month => text!("this month", "本月"),
        };
        let routes = section(
            text!("Children's usage {}:", "子智能体{}的用量：", period),
            self.routes.iter().map(RouteUsage::text),
        );
        let none = || text!("Children have used nothing {}.", "子智能体{}没有用量。", period);
        sections([Some(routes.unwrap_or_else(none)), budget_list(&self.budgets, calendar)])
    }
}

impl Receipt {
    pub(crate) fn lines(&self) -> Vec<Text> {
        let Self { finished, cancelled, moves, .. } = self;
        let failed: u32 = self.failed.iter().map(|cause| cause.children).sum();
        let took = Text::span(self.end - self.start);
        let headline = clauses([
            Some(text!(
                "fan-out ended after {}: {finished} finished, {failed} failed",
                "本批任务用时 {}：完成 {finished}，失败 {failed}",
                took
            )),
            (*cancelled > 0).then(|| text!("{cancelled} cancelled", "取消 {cancelled}")),
            (*moves > 0).then(|| text!("moves: {moves}", "切换 {moves} 次")),
            Some(text!("{} spent waiting", "累计等待 {}", span_of(self.waited_ms))),
        ]);
        let causes = self
            .failed
            .iter()
            .map(|super::Cause { cause, children }| text!("{children} failed: {}", "{children} 个失败：{}", cause));
        let items = self.routes.iter().map(RouteUsage::text).chain(causes).map(|item| text!("- {}", "- {}", item));
        std::iter::once(headline).chain(items).collect()
    }
}
