//! Reports as plain lines, for `/routes` and standard error.
//!
//! The web app folds a command's answer into one line until it is clicked, so each report opens with its gist.

use super::{
    BudgetStatus, Cause, DayUsage, Receipt, RouteState, RouteStatus, RouteUsage, Status, UsageReport,
    figures::{amount, counted, grouped, moment, money, percent, span},
};
use crate::{
    IndexMap,
    config::RowProblem,
    text::{Text, text},
    time::{Calendar, Instant, Period},
};

fn lines(lines: impl IntoIterator<Item = Text>) -> Text {
    Text::join(lines, "\n", "\n")
}

fn clauses(clauses: impl IntoIterator<Item = Option<Text>>) -> Text {
    Text::join(clauses.into_iter().flatten(), ", ", "，")
}

fn bullets(items: impl IntoIterator<Item = Text>) -> impl Iterator<Item = Text> {
    items.into_iter().map(|item| text!("- {}", "- {}", item))
}

/// A heading and its items, unless there are none.
fn section(heading: Text, items: impl IntoIterator<Item = Text>) -> Option<Text> {
    let mut items = bullets(items).peekable();
    items.peek()?;
    Some(lines(std::iter::once(heading).chain(items)))
}

fn sections(sections: impl IntoIterator<Item = Option<Text>>) -> Text {
    Text::join(sections.into_iter().flatten(), "\n\n", "\n\n")
}

pub(crate) fn problem_list(problems: &[RowProblem]) -> Option<Text> {
    section(text!("To mend:", "待修正："), problems.iter().map(RowProblem::text))
}

fn budget_list(budgets: &[BudgetStatus], calendar: Calendar) -> Option<Text> {
    let line = |budget: &BudgetStatus| {
        let [used, limit] = [budget.used, budget.limit].map(|value| amount(value, budget.unit));
        clauses([
            Some(text!("{}: {used} of {limit} used", "{}：已用 {used} / {limit}", budget.name)),
            budget.renews_at.map(|at| calendar.day(at)).map(|day| text!("renews on {day}", "{day} 重置")),
        ])
    };
    section(text!("Budgets:", "预算："), budgets.iter().map(line))
}

impl Status {
    pub(crate) fn text(&self, calendar: Calendar) -> Text {
        let routes = section(self.headline(), self.routes.iter().map(|route| route.text(calendar, self.now)));
        let none = || {
            text!(
                "No routes are configured, so subagents run on their parent's.",
                "尚未配置路由，子智能体将沿用父智能体的路由。"
            )
        };
        let receipt = self.receipt.as_ref().map(|receipt| text!("The last {}", "{}", lines(receipt.lines())));
        sections([
            problem_list(&self.problems),
            // With a problem, having no routes may mean that children are refused.
            routes.or_else(|| self.problems.is_empty().then(none)),
            budget_list(&self.budgets, calendar),
            receipt,
        ])
    }

    /// Such as `3 routes (2 ready, 1 resting):`.
    fn headline(&self) -> Text {
        let mut states = IndexMap::<Text, u64>::default();
        for route in &self.routes {
            *states.entry(route.state.name()).or_default() += 1;
        }
        let count = states.values().sum();
        let routes = counted(count, "route");
        let states = clauses(states.iter().map(|(state, count)| Some(text!("{count} {}", "{count} 条{}", state))));
        text!("{routes} ({}):", "共 {count} 条路由（{}）：", states)
    }
}

impl RouteState {
    fn name(self) -> Text {
        match self {
            Self::Ready => text!("ready", "就绪"),
            Self::Full => text!("full", "已满"),
            Self::Probing => text!("probing", "探测中"),
            Self::Resting | Self::CredentialRefused => text!("resting", "已暂停"),
            Self::OverBudget => text!("over budget", "超出预算"),
            Self::Skipped => text!("skipped", "已跳过"),
        }
    }
}

impl RouteStatus {
    /// Its state and load, and on a second line any trouble.
    fn text(&self, calendar: Calendar, now: Instant) -> Text {
        let Self { route, in_flight, queued, .. } = self;
        let show = |at| moment(calendar, at, now);
        // A budget's renewal is in its reason.
        let state = match self.until.filter(|_| self.state != RouteState::OverBudget).map(show) {
            Some(until) => text!("{} until {until}", "{}至 {until}", self.state.name()),
            None => self.state.name(),
        };
        let load = match self.limit {
            None => (*in_flight > 0).then(|| text!("{in_flight} in flight", "进行中 {in_flight}")),
            Some(limit) if self.limit_learned => {
                Some(text!("{in_flight} of {limit} (learned) in flight", "进行中 {in_flight}/{limit}（自动）"))
            }
            Some(limit) => Some(text!("{in_flight} of {limit} in flight", "进行中 {in_flight}/{limit}")),
        };
        let share = percent(self.share);
        let head = clauses([
            Some(text!("{route}: {}", "{route}：{}", state)),
            self.standby.then(|| text!("standby", "备用")),
            load,
            (*queued > 0).then(|| text!("{queued} queued", "排队 {queued}")),
            self.first_token_ms.map(|time| text!("first token in {}", "首 token {}", span(time))),
            (self.answered > 0).then(|| text!("{share} of the work", "占比 {share}")),
        ]);
        let trouble = self.reason.clone().map(|reason| {
            let reset = self.resets_at.filter(|at| Some(*at) != self.until).map(show);
            let why = clauses([Some(reason), reset.map(|at| text!("resets at {at}", "{at} 重置"))]);
            match &self.detail {
                Some(detail) => text!("  {}: \"{detail}\"", "  {}：“{detail}”", why),
                None => text!("  {}", "  {}", why),
            }
        });
        lines(std::iter::once(head).chain(trouble))
    }
}

/// What some routes served together, with their `share` of the requests if it is to be told.
fn total(routes: &[RouteUsage], share: Option<f64>) -> Text {
    let requests = routes.iter().map(|route| route.requests).sum();
    let (noun, count) = (counted(requests, "request"), grouped(requests));
    let tokens = grouped(routes.iter().map(|route| route.tokens).sum());
    let cost: f64 = routes.iter().map(|route| route.cost).sum();
    let share = share.map(percent).map(|share| text!(" ({share})", "（{share}）")).unwrap_or_default();
    clauses([
        Some(text!("{noun}{}", "{count} 次请求{}", share)),
        Some(text!("{tokens} tokens", "{tokens} token")),
        (cost > 0.0).then(|| money(cost)).map(|cost| text!("cost {cost}", "费用 {cost}")),
    ])
}

impl RouteUsage {
    fn text(&self) -> Text {
        let route = &self.route;
        text!("{route}: {}", "{route}：{}", total(std::slice::from_ref(self), Some(self.share)))
    }
}

impl UsageReport {
    pub(crate) fn text(&self, calendar: Calendar) -> Text {
        let period = match self.period {
            Period::Day => text!("today", "今天"),
            Period::Week => text!("this week", "本周"),
            Period::Month => text!("this month", "本月"),
        };
        let all = total(&self.routes, None);
        let headline = text!("Subagents' usage {}: {}", "子智能体{}的用量：{}", period, all);
        let none = || text!("Subagents have used nothing {}.", "子智能体{}没有用量。", period);
        let days = self.days.iter().filter(|day| self.period != Period::Day && !day.routes.is_empty());
        let days = days.map(|DayUsage { day, routes }| text!("{day}: {}", "{day}：{}", total(routes, None)));
        sections([
            Some(section(headline, self.routes.iter().map(RouteUsage::text)).unwrap_or_else(none)),
            section(text!("By day:", "每日用量："), days),
            budget_list(&self.budgets, calendar),
        ])
    }
}

impl Receipt {
    pub(crate) fn lines(&self) -> Vec<Text> {
        let Self { finished, cancelled, moves, .. } = self;
        let failed: u32 = self.failed.iter().map(|cause| cause.children).sum();
        let took = Text::span(self.end - self.start);
        let moved = counted((*moves).into(), "move");
        let headline = clauses([
            Some(text!(
                "fan-out ended after {}: {finished} finished, {failed} failed",
                "最近一批任务用时 {}：完成 {finished} 个，失败 {failed} 个",
                took
            )),
            (*cancelled > 0).then(|| text!("{cancelled} cancelled", "取消 {cancelled} 个")),
            (*moves > 0).then(|| text!("{moved}", "切换 {moves} 次")),
            Some(text!("{} spent waiting", "累计等待 {}", span(self.waited_ms))),
        ]);
        let causes = self.failed.iter();
        let causes =
            causes.map(|Cause { cause, children }| text!("{children} failed: {}", "{children} 个失败：{}", cause));
        std::iter::once(headline).chain(bullets(causes.chain(self.routes.iter().map(RouteUsage::text)))).collect()
    }
}
