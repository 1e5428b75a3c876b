//! The `/routes` command.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Engine;
use crate::{
    capacity::RouteId,
    config::{Problem, Row, RowProblem},
    pool::PoolId,
    quota::DayTotal,
    report::{after_reset, problem_list},
    route::{Id, Route},
    text::{Text, listed, one_line, text},
    time::Period,
};

/// What was typed after `/routes`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Command {
    /// Nothing.
    Status,
    /// `check`.
    Check,
    /// `reset`, with a route, a provider, or nothing for all.
    Reset(String),
    /// `give-up`.
    GiveUp,
    /// `usage`.
    Usage(Period),
    /// Anything else.
    Unknown,
}

/// What the command needs to know of the host.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct HostFacts {
    /// The main agent's session.
    pub session: Option<Id>,
    /// The host's limit on a session's children.
    pub max_active_subagents: Option<u64>,
    /// For `usage`, the ledger's totals since the period began.
    #[ts(as = "Vec<crate::Total<String>>")]
    pub days: Vec<DayTotal>,
}

/// The command's answer.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct CommandReply {
    /// Whether it did what was asked.
    pub ok: bool,
    /// What to show.
    pub text: Text,
}

impl Command {
    /// Reads what was typed after `/routes`.
    pub fn parse(input: &str) -> Self {
        let (verb, rest) = input.trim().split_once(char::is_whitespace).unwrap_or((input.trim(), ""));
        match (verb.to_lowercase().as_str(), rest.trim().to_lowercase().as_str()) {
            ("" | "status", "") => Self::Status,
            ("check", "") => Self::Check,
            ("give-up" | "giveup", "") | ("give", "up") => Self::GiveUp,
            ("reset", _) => Self::Reset(rest.trim().to_owned()),
            ("usage", "" | "day") => Self::Usage(Period::Day),
            ("usage", "week") => Self::Usage(Period::Week),
            ("usage", "month") => Self::Usage(Period::Month),
            _ => Self::Unknown,
        }
    }
}

impl Engine {
    /// Carries out `/routes`.
    pub fn command(&mut self, command: &Command, host: &HostFacts) -> CommandReply {
        let (session, calendar) = (host.session.as_ref(), self.capacity.calendar());
        let reply = match command {
            Command::Status => Ok(self.status(session).text(calendar)),
            Command::Check => {
                let problems = problem_list(&self.check(host));
                let problems = problems.unwrap_or_else(|| text!("Nothing to mend.", "没有需要修正的地方。"));
                Ok(Text::join([problems, self.touchpoints.text()], "\n\n", "\n\n"))
            }
            Command::Reset(name) => self.reset_named(name, session),
            Command::GiveUp => Ok(self.give_up(session)),
            Command::Usage(period) => {
                let usage = self.usage(*period, &host.days, session);
                usage.fault.clone().map_or_else(|| Ok(usage.text(calendar)), Err)
            }
            Command::Unknown => Err(text!(
                "Use /routes, /routes check, /routes reset [route], /routes give-up or /routes usage [day|week|month].",
                "用法：/routes、/routes check、/routes reset [路由]、/routes give-up 或 /routes usage [day|week|month]。"
            )),
        };
        CommandReply { ok: reply.is_ok(), text: reply.unwrap_or_else(|complaint| complaint) }
    }

    /// Puts a route back, or with `None` all: its rest ends, and its provider's limit is learned anew.
    pub fn reset(&mut self, only: Option<&Route>) {
        let chosen = only.map_or_else(|| self.capacity.routes(), |route| Vec::from_iter(self.capacity.find(route)));
        for route in chosen {
            self.capacity.reset(route, self.clock.now());
        }
    }

    fn give_up(&mut self, session: Option<&Id>) -> Text {
        let session = session.map(|id| self.main_session(id).clone());
        let (scheduler, cx) = &mut self.parts();
        match scheduler.give_up_reset_waits(session.as_ref(), cx) {
            0 => text!("No subagent is waiting for a reset.", "没有正在等待重置的子智能体。"),
            count => text!("Waits for a reset given up: {count}.", "已放弃 {count} 个等待重置的请求。"),
        }
    }

    /// Resets the route or provider of this `name`, or with none all, and tells what has come of it.
    fn reset_named(&mut self, name: &str, session: Option<&Id>) -> Result<Text, Text> {
        let is_named = |route: &Route| name.is_empty() || *route.provider == *name || route.to_string() == name;
        let known: Vec<Route> =
            self.capacity.routes().into_iter().map(|id| self.capacity.route_name(id).clone()).collect();
        if !name.is_empty() && !known.iter().any(is_named) {
            let (name, known) = (one_line(name, 128), one_line(&listed(known.iter().map(Route::to_string)), 500));
            return Err(text!(
                "No route or provider is called {name}. The routes are: {known}.",
                "没有名为 {name} 的路由或提供商。现有路由：{known}。"
            ));
        }
        for route in known.iter().filter(|route| is_named(route)) {
            self.reset(Some(route));
        }
        let mut status = self.status(session);
        status.routes.retain(|line| is_named(&line.route));
        Ok(after_reset(&status.routes, self.capacity.calendar(), status.now))
    }

    /// The standing problems, and one that only shows against the host's limits.
    fn check(&self, host: &HostFacts) -> Vec<RowProblem> {
        let narrow = self.narrow_host(host).map(|problem| RowProblem { row: Row::Pool, problem });
        self.problems().into_iter().chain(narrow).collect()
    }

    /// A warning if the host runs fewer children than the pool's providers are known to serve.
    fn narrow_host(&self, host: &HostFacts) -> Option<Problem> {
        let entries = self.pools.get(PoolId::Default)?.entries.iter().filter(|entry| entry.standby_after.is_none());
        let limit = |route: RouteId| (route.provider, self.capacity.slots(route).limit.unwrap_or(1));
        let limits: FxHashMap<_, _> = entries.map(|entry| limit(entry.target.route)).collect();
        let room: u32 = limits.into_values().sum();
        let most = host.max_active_subagents.filter(|most| *most < room.into())?;
        Some(Problem::warning(
            [],
            text!(
                "the pool can serve at least {room} requests at once, but the host runs only {most} children; \
             raise maxActiveSubagents in row subagent to {room} or more",
                "模型池至少可同时处理 {room} 个请求，但宿主最多只运行 {most} 个子智能体；请把 subagent 行的 maxActiveSubagents 调到 {room} 或更高"
            ),
        ))
    }
}
