//! Reports as plain lines, for `/routes` and standard error.
//!
//! Some clients fold a command's answer into one line, so each report opens with its gist.

use super::{
    Cause, DayUsage, Receipt, RouteState, RouteStatus, RouteUsage, Status, UsageReport,
    figures::{amount, bar, counted, grouped, moment, money, percent, span},
};
use crate::{
    IndexMap,
    config::RowProblem,
    quota::{BalanceStatus, ShownUnit, WindowStatus},
    text::{Text, listed, one_line, text},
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

fn budget_list(budgets: &[WindowStatus], calendar: Calendar) -> Option<Text> {
    section(text!("Budgets:", "预算："), budgets.iter().map(|budget| window_line(budget, calendar)))
}

fn plan_list(windows: &[WindowStatus], balances: &[BalanceStatus], calendar: Calendar) -> Option<Text> {
    let balance = |BalanceStatus { provider, amount, currency, .. }: &BalanceStatus| {
        text!("Balance on {provider}: {amount:.2} {currency}", "{provider} 的余额：{amount:.2} {currency}")
    };
    let windows = windows.iter().map(|window| window_line(window, calendar));
    section(text!("Plans:", "套餐："), windows.chain(balances.iter().map(balance)))
}

fn window_line(window: &WindowStatus, calendar: Calendar) -> Text {
    let [used, limit, kept] = [window.used, window.limit, window.kept].map(|value| amount(value, window.unit));
    let bar = bar(window.used, window.limit);
    let gone = match window.unit {
        _ if window.unknown => text!("use of {limit} not known", "用量未知（上限 {limit}）"),
        ShownUnit::Percent => text!("{bar} {used} used", "{bar} 已用 {used}"),
        _ => text!("{bar} {used} of {limit} used", "{bar} 已用 {used} / {limit}"),
    };
    let [renews, runs_out] = [window.renews_at, window.runs_out_at].map(|at| at.map(|at| calendar.show(at)));
    clauses([
        Some(text!("{}: {}", "{}：{}", window.name, gone)),
        (window.kept > 0.0).then(|| text!("{kept} kept for the main agent", "为主智能体保留 {kept}")),
        runs_out.map(|at| text!("at this pace runs out at {at}", "按此速度将于 {at} 用尽")),
        renews.map(|at| text!("renews at {at}", "{at} 重置")),
    ])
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
        // With a problem, having no routes may mean that children are refused.
        let routes = routes.or_else(|| self.problems.is_empty().then(none));
        sections([problem_list(&self.problems), routes].into_iter().chain(self.after_routes(calendar).map(Some)))
    }

    /// The sections that follow the routes.
    pub(crate) fn after_routes(&self, calendar: Calendar) -> impl Iterator<Item = Text> {
        let receipt = self.receipt.as_ref().map(|receipt| text!("The last {}", "{}", lines(receipt.lines())));
        let wait = self
            .reset_wait
            .as_ref()
            .map(|wait| text!("{}; /routes give-up ends the wait.", "{}；可用 /routes give-up 放弃等待。", wait.text));
        [
            wait,
            plan_list(&self.plans, &self.balances, calendar),
            budget_list(&self.budgets, calendar),
            self.store.text(),
            receipt,
        ]
        .into_iter()
        .flatten()
    }

    /// Such as `3 routes (2 ready, 1 resting):`.
    pub(crate) fn headline(&self) -> Text {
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

/// The answer to a reset, from the state of its `routes` after it.
pub(crate) fn after_reset(routes: &[RouteStatus], calendar: Calendar, now: Instant) -> Text {
    let (back, out): (Vec<_>, Vec<_>) =
        routes.iter().partition(|route| matches!(route.state, RouteState::Ready | RouteState::Full));
    let names = one_line(&listed(back.iter().map(|route| route.route.to_string())), 500);
    let still_out = text!("Still out of use, which a reset cannot change:", "仍不可用（恢复操作对其无效）：");
    sections([
        (!back.is_empty()).then(|| text!("In use: {names}.", "可用：{names}。")),
        section(still_out, out.iter().map(|route| route.text(calendar, now))),
        routes.is_empty().then(|| text!("There is no route to put back.", "没有需要恢复的路由。")),
    ])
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
        let Self { route, in_flight, kept_for_main, queued, .. } = self;
        let load = match self.limit {
            None => (*in_flight > 0).then(|| text!("{in_flight} in flight", "进行中 {in_flight}")),
            Some(limit) if self.limit_learned => {
                Some(text!("{in_flight} of {limit} (learned) in flight", "进行中 {in_flight}/{limit}（自动）"))
            }
            Some(limit) => Some(text!("{in_flight} of {limit} in flight", "进行中 {in_flight}/{limit}")),
        };
        let share = percent(self.share);
        let head = clauses([
            Some(text!("{route}: {}", "{route}：{}", self.state_text(calendar, now))),
            self.standby.then(|| text!("standby", "备用")),
            load,
            (*kept_for_main > 0)
                .then(|| text!("{kept_for_main} kept for the main agent", "为主智能体预留 {kept_for_main}")),
            (*queued > 0).then(|| text!("{queued} queued", "排队 {queued}")),
            self.first_token_ms.map(|time| text!("first token in {}", "首 token {}", span(time))),
            (self.answered > 0).then(|| text!("{share} of the work", "占比 {share}")),
        ]);
        lines(std::iter::once(head).chain(self.trouble(calendar, now).map(|trouble| text!("  {}", "  {}", trouble))))
    }

    /// Such as `resting until 12:00:00 +08`.
    pub(crate) fn state_text(&self, calendar: Calendar, now: Instant) -> Text {
        // A budget's renewal is in its reason.
        match self.until.filter(|_| self.state != RouteState::OverBudget).map(|at| moment(calendar, at, now)) {
            Some(until) => text!("{} until {until}", "{}至 {until}", self.state.name()),
            None => self.state.name(),
        }
    }

    pub(crate) fn trouble(&self, calendar: Calendar, now: Instant) -> Option<Text> {
        let reset = self.resets_at.filter(|at| Some(*at) != self.until).map(|at| moment(calendar, at, now));
        let why = clauses([Some(self.reason.clone()?), reset.map(|at| text!("resets at {at}", "{at} 重置"))]);
        Some(match &self.detail {
            Some(detail) => text!("{}: \"{detail}\"", "{}：“{detail}”", why),
            None => why,
        })
    }
}

/// What some routes served together, with their `share` of the requests if it is to be told.
fn total(routes: &[RouteUsage], share: Option<f64>) -> Text {
    let requests = routes.iter().map(|route| route.requests).sum();
    let (noun, count) = (counted(requests, "request"), grouped(requests));
    let tokens = grouped(routes.iter().map(|route| route.tokens).sum());
    let cost: f64 = routes.iter().map(|route| route.cost).sum();
    let share = share.map(percent).map_or_default(|share| text!(" ({share})", "（{share}）"));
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
        let routes = lines(std::iter::once(self.headline()).chain(bullets(self.routes.iter().map(RouteUsage::text))));
        sections(std::iter::once(routes).chain(self.after_routes(calendar)).map(Some))
    }

    pub(crate) fn headline(&self) -> Text {
        let period = match self.period {
            Period::Day => text!("today", "今天"),
            Period::Week => text!("this week", "本周"),
            Period::Month => text!("this month", "本月"),
        };
        if self.routes.is_empty() {
            text!("Subagents have used nothing {}.", "子智能体{}没有用量。", period)
        } else {
            text!("Subagents' usage {}: {}", "子智能体{}的用量：{}", period, total(&self.routes, None))
        }
    }

    /// The sections that follow the routes.
    pub(crate) fn after_routes(&self, calendar: Calendar) -> impl Iterator<Item = Text> {
        let days = self.days.iter().filter(|day| self.period != Period::Day && !day.routes.is_empty());
        let days = days.map(|DayUsage { day, routes }| text!("{day}: {}", "{day}：{}", total(routes, None)));
        [section(text!("By day:", "每日用量："), days), budget_list(&self.budgets, calendar)].into_iter().flatten()
    }
}

impl Receipt {
    /// Its gist, then each cause of failure and each route.
    pub fn lines(&self) -> Vec<Text> {
        let Self { finished, cancelled, moves, .. } = self;
        let [failed, unstarted] =
            [&self.failed, &self.never_started].map(|causes| causes.iter().map(|cause| cause.children).sum::<u32>());
        let [cost, saved] = [self.cost, self.saved].map(money);
        let took = Text::span(self.end - self.start);
        let moved = counted((*moves).into(), "move");
        let headline = clauses([
            Some(text!(
                "fan-out ended after {}: {finished} finished, {failed} failed",
                "最近一批任务用时 {}：完成 {finished} 个，失败 {failed} 个",
                took
            )),
            (unstarted > 0).then(|| text!("{unstarted} never started", "未启动 {unstarted} 个")),
            (*cancelled > 0).then(|| text!("{cancelled} cancelled", "取消 {cancelled} 个")),
            (*moves > 0).then(|| text!("{moved}", "切换 {moves} 次")),
            Some(text!("{} spent waiting", "累计等待 {}", span(self.waited_ms))),
            (self.cost + self.saved > 0.0).then(|| text!("cost {cost}", "费用 {cost}")),
            (self.saved > 0.0).then(|| text!("the plans saved {saved}", "套餐节省 {saved}")),
        ]);
        let causes = self.failed.iter();
        let causes =
            causes.map(|Cause { cause, children }| text!("{children} failed: {}", "{children} 个失败：{}", cause));
        let refusals = self
            .never_started
            .iter()
            .map(|Cause { cause, children }| text!("{children} never started: {}", "{children} 个未启动：{}", cause));
        std::iter::once(headline)
            .chain(bullets(causes.chain(refusals).chain(self.routes.iter().map(RouteUsage::text))))
            .collect()
    }
}
