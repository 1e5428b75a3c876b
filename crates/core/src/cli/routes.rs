//! `yardmaster status`, `usage` and `reset`: what `/routes` says, with its lists of routes as tables.

use serde::Serialize;
use ts_rs::TS;

use super::{Answer, Block, Cell, Checked, Data, Style, Verdict};
use crate::{
    Command, CommandReply, DayTotal, Engine, HostFacts,
    profile::Survey,
    report::{
        RouteState, RouteStatus, RouteUsage,
        figures::{grouped, money, percent, span},
        problem_list,
    },
    text::{Text, listed, one_line, text},
    time::{Calendar, Instant, Period},
};

/// What came of giving an engine a profile's configuration.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Loaded {
    /// It has it.
    Ready {
        /// Which was taken, if there was a choice.
        note: Option<Text>,
    },
    /// There is no such profile, or it cannot be read.
    Failed {
        /// What to say.
        answer: Answer,
    },
}

/// Gives the engine the rows of the profile that is `wanted`, or else of the first that configures the plugin.
pub fn load(engine: &mut Engine, profiles: &[Checked], wanted: Option<&str>) -> Loaded {
    let failed = |message| Loaded::Failed { answer: Answer::error(message) };
    let is_candidate = |profile: &&Checked| match (wanted, profile) {
        (Some(wanted), _) => profile.name() == wanted,
        (None, Checked::Read(survey)) => survey.has_plugin() && !survey.rows().is_empty(),
        (None, Checked::Unreadable { .. }) => true,
    };
    let mut candidates: Vec<_> = profiles.iter().filter(is_candidate).collect();
    candidates.sort_by_key(|profile| matches!(profile, Checked::Unreadable { .. }));
    match (candidates.split_first(), wanted) {
        (Some((Checked::Read(survey), others)), _) => {
            configure(engine, survey);
            let (name, others) = (&survey.profile, listed(others.iter().map(|other| other.name())));
            let note = text!(
                "This is profile {name}. For {others}, add --profile.",
                "以上为配置档 {name} 的情况。如需查看 {others}，请加上 --profile。"
            );
            Loaded::Ready { note: (!others.is_empty()).then_some(note) }
        }
        (Some((Checked::Unreadable { file, .. }, _)), _) => failed(text!(
            "{file} cannot be read; run `yardmaster check`.",
            "无法读取 {file}；请运行 `yardmaster check`。"
        )),
        (None, Some(wanted)) => failed(no_such_profile(wanted, profiles)),
        (None, None) => Loaded::Ready { note: None },
    }
}

pub(super) fn no_such_profile(wanted: &str, profiles: &[Checked]) -> Text {
    let (wanted, known) = (one_line(wanted, 128), listed(profiles.iter().map(Checked::name)));
    text!(
        "There is no profile {wanted}. The DSH home has: {known}.",
        "没有名为 {wanted} 的配置档。现有配置档：{known}。"
    )
}

pub(super) fn configure(engine: &mut Engine, survey: &Survey) {
    for given in survey.rows() {
        engine.configure(given.row, Some(&given.config.to_string()), &[]);
    }
    engine.survey(survey);
}

/// Routes, the hosts that use them, plans and budgets.
pub fn status(engine: &Engine) -> Answer {
    let (status, calendar) = (engine.status(None), engine.calendar());
    let blocks = if status.routes.is_empty() {
        vec![status.text(calendar).into()]
    } else {
        let heading = [
            text!("Route", "路由"),
            text!("State", "状态"),
            text!("In use", "占用"),
            text!("Queued", "排队"),
            text!("First token", "首 token"),
            text!("Why", "原因"),
        ];
        let rows = status.routes.iter().map(|route| route_cells(route, calendar, status.now));
        let table = Block::table(status.headline(), heading, rows);
        let problems = problem_list(&status.problems).map(Block::from);
        problems.into_iter().chain([table]).chain(status.after_routes(calendar).map(Block::from)).collect()
    };
    Answer { verdict: Verdict::Good, blocks, data: Data::Status(Box::new(status)) }
}

fn route_cells(route: &RouteStatus, calendar: Calendar, now: Instant) -> [Cell; 6] {
    let RouteStatus { route: name, in_flight, kept_for_main, .. } = route;
    let style = match route.state {
        RouteState::Ready => Style::Good,
        RouteState::Full | RouteState::Probing => Style::Warning,
        _ => Style::Bad,
    };
    let load = match route.limit {
        Some(limit) if route.limit_learned => text!("{in_flight} of {limit} (learned)", "{in_flight}/{limit}（自动）"),
        Some(limit) => text!("{in_flight} of {limit}", "{in_flight}/{limit}"),
        None => Text::verbatim(in_flight),
    };
    let kept = (*kept_for_main > 0)
        .then(|| text!("{kept_for_main} kept for the main agent", "为主智能体预留 {kept_for_main}"));
    [
        Style::Plain.cell(if route.standby {
            text!("{name} (standby)", "{name}（备用）")
        } else {
            Text::verbatim(name)
        }),
        style.cell(route.state_text(calendar, now)),
        Style::Number.cell(Text::join([load].into_iter().chain(kept), ", ", "，")),
        Style::Number.verbatim(route.queued),
        Style::Number.cell(route.first_token_ms.map_or_else(|| Text::verbatim("-"), span)),
        Style::Plain.cell(route.trouble(calendar, now).unwrap_or_default()),
    ]
}

/// Totals by route in the present `period`, from the ledger's totals of its `days`.
pub fn usage(engine: &Engine, period: Period, days: &[DayTotal]) -> Answer {
    let (report, calendar) = (engine.usage(period, days, None), engine.calendar());
    if let Some(fault) = report.fault {
        return Answer::error(fault);
    }
    let heading = [
        text!("Route", "路由"),
        text!("Requests", "请求"),
        text!("Share", "占比"),
        text!("Tokens", "token"),
        text!("Cost", "费用"),
    ];
    let cells = |usage: &RouteUsage| {
        let figures = [grouped(usage.requests), percent(usage.share), grouped(usage.tokens), money(usage.cost)];
        let [requests, share, tokens, cost] = figures.map(|figure| Style::Number.verbatim(figure));
        [Style::Plain.verbatim(&usage.route), requests, share, tokens, cost]
    };
    let table = Block::table(report.headline(), heading, report.routes.iter().map(cells));
    let blocks = [table].into_iter().chain(report.after_routes(calendar).map(Block::from)).collect();
    Answer { verdict: Verdict::Good, blocks, data: Data::Usage(report) }
}

/// Ends the rest of the route or provider with this `name`, or with none of all.
pub fn reset(engine: &mut Engine, name: String) -> Answer {
    let CommandReply { ok, text } = engine.command(&Command::Reset(name), &HostFacts::default());
    Answer::message(if ok { Verdict::Good } else { Verdict::Error }, text)
}

/// The answer to give in place of any other if the store is out of reach, since this engine knows nothing else.
pub fn unreached(engine: &Engine) -> Option<Answer> {
    engine.status(None).store.fault.map(Answer::error)
}
