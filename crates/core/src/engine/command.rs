//! The `/routes` command.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Engine;
use crate::{
    config::{Problem, Row, RowProblem},
    pool::unservable,
    report::problem_list,
    route::{Id, Route},
    spend::DayTotal,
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
        let (session, calendar) = (host.session.as_ref(), self.spend.calendar);
        let reply = match command {
            Command::Status => Ok(self.status(session).text(calendar)),
            Command::Check => {
                Ok(problem_list(&self.check(host)).unwrap_or_else(|| text!("Nothing to mend.", "没有需要修正的地方。")))
            }
            Command::Reset(name) => self.reset_named(name),
            Command::Usage(period) => match &self.spend.ledger_fault {
                Some(why) => Err(text!("The ledger is out of use ({why}).", "账本不可用（{why}）。")),
                None => Ok(self.usage(*period, &host.days, session).text(calendar)),
            },
            Command::Unknown => Err(text!(
                "Use /routes, /routes check, /routes reset [route] or /routes usage [day|week|month].",
                "用法：/routes、/routes check、/routes reset [路由] 或 /routes usage [day|week|month]。"
            )),
        };
        CommandReply { ok: reply.is_ok(), text: reply.unwrap_or_else(|complaint| complaint) }
    }

    /// Puts a route back, or with `None` all: its rest ends, and its provider's limit is learned anew.
    pub fn reset(&mut self, only: Option<&Route>) {
        let chosen = |id: &_| only.is_none_or(|route| route == self.network.route_name(*id));
        for route in self.network.routes().filter(chosen).collect::<Vec<_>>() {
            let provider = self.network[route].provider;
            self.network[provider].gate.reset();
            self.stir(provider);
            if let Some(rest) = self.network[route].health.reset() {
                self.route_is_back(route, &rest);
            }
        }
        self.flow();
    }

    fn reset_named(&mut self, name: &str) -> Result<Text, Text> {
        if name.is_empty() {
            self.reset(None);
            return Ok(text!("Every route is back.", "已恢复全部路由。"));
        }
        let known: Vec<Route> = self.network.routes().map(|route| self.network.route_name(route).clone()).collect();
        let names = |routes: &[Route]| one_line(&listed(routes.iter().map(Route::to_string)), 500);
        let matching: Vec<_> =
            known.iter().filter(|route| *route.provider == *name || route.to_string() == name).cloned().collect();
        if matching.is_empty() {
            let (name, known) = (one_line(name, 128), names(&known));
            return Err(text!(
                "No route or provider is called {name}. The routes are: {known}.",
                "没有名为 {name} 的路由或提供商。现有路由：{known}。"
            ));
        }
        for route in &matching {
            self.reset(Some(route));
        }
        let back = names(&matching);
        Ok(text!("Back in use: {back}.", "已恢复：{back}。"))
    }

    /// The standing problems, and those that only show against the host's catalog and limits.
    fn check(&self, host: &HostFacts) -> Vec<RowProblem> {
        let of = |row, problems: Vec<Problem>| problems.into_iter().map(move |problem| RowProblem { row, problem });
        let found = of(Row::Routed, self.unservable_policies());
        self.problems().into_iter().chain(found).chain(of(Row::Pool, Vec::from_iter(self.narrow_host(host)))).collect()
    }

    fn unservable_policies(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (id, policy) in self.settings.allowlist.config.iter().flat_map(|allowlist| &allowlist.policies) {
            let objection = |route: &Route, own: Option<&Id>| {
                let facts = self.network[self.network.find(route)?].facts.as_ref()?;
                policy.efforts.iter().find_map(|effort| unservable(facts, own.or(Some(effort))))
            };
            let path = ["models".into(), (**id).into()];
            problems.extend(objection(&policy.route, None).map(|why| Problem::warning(path.clone(), why)));
            for (index, (route, effort)) in policy.fallbacks.iter().enumerate() {
                let path = [path.as_slice(), &["fallbacks".into(), index.into()]].concat();
                problems.extend(objection(route, effort.as_ref()).map(|why| Problem::warning(path, why)));
            }
        }
        problems
    }

    /// A warning if the host runs fewer children than the pool's providers are known to serve.
    fn narrow_host(&self, host: &HostFacts) -> Option<Problem> {
        let entries = self.settings.default_pool.as_ref()?.entries.iter().filter(|entry| entry.standby_after.is_none());
        let providers: rustc_hash::FxHashSet<_> = entries.map(|entry| self.network[entry.lane].provider).collect();
        let room: u32 = providers.into_iter().map(|provider| self.network[provider].gate.limit().unwrap_or(1)).sum();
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
