//! `yardmaster receipt` and `yardmaster why`, from the runs that the ledger keeps.

use serde::Serialize;

use super::{Answer, Block, Cell, Data, Style, Verdict};
use crate::{
    Engine, IndexMap,
    report::{
        ChildState, ChildStatus, Episode, Receipt,
        figures::{grouped, money},
    },
    route::Id,
    text::{Text, listed, one_line, text},
    time::Calendar,
};

/// Ids that are named when a beginning fits several.
const MOST_CANDIDATES: usize = 5;

#[derive(Clone, Debug, Serialize)]
pub(super) struct Run {
    session: Option<String>,
    receipt: Option<Receipt>,
    children: Vec<ChildStatus>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Story {
    child: ChildStatus,
    story: Vec<Episode>,
}

/// The account of a session, from its children's `runs` as they were stored. There is no session if none was ever kept.
pub fn receipt(engine: &Engine, session: Option<String>, runs: &[String]) -> Answer {
    let children = match read(runs) {
        Ok(runs) => runs.into_values().filter_map(joined).collect::<Vec<_>>(),
        Err(message) => return Answer::error(message),
    };
    let receipt = Receipt::of(&children);
    let blocks = match (&session, children.first()) {
        (None, _) => vec![text!("No subagent is on record.", "没有子智能体的记录。").into()],
        (Some(session), None) => {
            let session = one_line(session, 128);
            return Answer::error(text!(
                "No subagent of session {session} is on record.",
                "没有会话 {session} 的子智能体记录。"
            ));
        }
        (Some(session), Some(first)) => {
            let began = engine.calendar().show(first.start);
            let caption = text!("Session {session}, from {began}:", "会话 {session}，始于 {began}：");
            let heading = [
                text!("Child", "子智能体"),
                text!("State", "状态"),
                text!("Route", "路由"),
                text!("Time", "用时"),
                text!("Moves", "切换"),
                text!("Tokens", "token"),
                text!("Cost", "费用"),
                text!("Cause", "原因"),
            ];
            let total =
                receipt.iter().map(|receipt| text!("The {}", "{}", Text::join(receipt.lines(), "\n", "\n")).into());
            [Block::table(caption, heading, children.iter().map(cells))].into_iter().chain(total).collect()
        }
    };
    // A child with no end is still running or lost its host, and a script must not take either for a success.
    let is_success =
        receipt.as_ref().is_none_or(Receipt::is_success) && children.iter().all(|child| child.end.is_some());
    let verdict = if is_success { Verdict::Good } else { Verdict::Bad };
    Answer { verdict, blocks, data: Data::Receipt(Box::new(Run { session, receipt, children })) }
}

/// The story of the child whose id begins with `name`, from the stored `runs` of all such children.
pub fn why(engine: &Engine, name: &str, runs: &[String]) -> Answer {
    let mut children = match read(runs) {
        Ok(children) => children,
        Err(message) => return Answer::error(message),
    };
    if children.contains_key(name) {
        children.retain(|id, _| **id == *name);
    }
    let name = one_line(name, 128);
    if children.len() > 1 {
        let ids = listed(children.keys().take(MOST_CANDIDATES));
        return Answer::error(text!(
            "Several children's ids begin with {name}: {ids}.",
            "有多个子智能体的 ID 以 {name} 开头：{ids}。"
        ));
    }
    let runs = children.pop().map_or_default(|(_, runs)| runs);
    let story: Vec<_> = runs.iter().flat_map(ChildStatus::story).collect();
    let Some(child) = joined(runs) else {
        return Answer::error(text!(
            "No child {name} is on record; `yardmaster receipt` lists the last run's.",
            "没有子智能体 {name} 的记录；可用 `yardmaster receipt` 查看上一次运行的子智能体。"
        ));
    };
    Answer {
        verdict: Verdict::Good,
        blocks: vec![story_table(&child, &story, engine.calendar())],
        data: Data::Why(Box::new(Story { child, story })),
    }
}

fn story_table(ChildStatus { id, policy, start, .. }: &ChildStatus, story: &[Episode], calendar: Calendar) -> Block {
    let began = calendar.show(*start);
    let policy = policy.as_ref().map_or_default(|policy| text!(", policy {policy}", "，策略 {policy}"));
    let row = |Episode { at, text }: &Episode| {
        [Style::Number.cell(Text::span(*at - *start)), Style::Plain.cell(text.clone())]
    };
    let caption = text!("Child {id}{}, from {began}:", "子智能体 {id}{}，始于 {began}：", policy);
    Block::table(caption, [text!("After", "时间"), text!("What happened", "经过")], story.iter().map(row))
}

/// Each child's runs, all in the order that they began.
fn read(runs: &[String]) -> Result<IndexMap<Id, Vec<ChildStatus>>, Text> {
    let unreadable = |error| {
        text!("The ledger holds a run that cannot be read ({error}).", "账本中有一条无法读取的记录（{error}）。")
    };
    let mut runs: Vec<ChildStatus> =
        runs.iter().map(|run| serde_json::from_str(run).map_err(unreadable)).collect::<Result<_, _>>()?;
    runs.sort_by_key(|run| run.start);
    let mut children = IndexMap::<_, Vec<_>>::default();
    for run in runs {
        children.entry(run.id.clone()).or_default().push(run);
    }
    Ok(children)
}

/// A child that was woken has several runs. What they used adds up, and the last says how it ended.
fn joined(runs: Vec<ChildStatus>) -> Option<ChildStatus> {
    let mut child = runs.into_iter().reduce(|earlier, later| ChildStatus {
        start: earlier.start,
        placement: earlier.placement.or(later.placement),
        spans: [earlier.spans, later.spans].concat(),
        moves: [earlier.moves, later.moves].concat(),
        moves_made: earlier.moves_made.saturating_add(later.moves_made),
        waited_ms: earlier.waited_ms.saturating_add(later.waited_ms),
        served: [earlier.served, later.served].concat(),
        ..later
    })?;
    for served in std::mem::take(&mut child.served) {
        served.add_to(&mut child.served);
    }
    Some(child)
}

fn cells(child: &ChildStatus) -> [Cell; 8] {
    let style = match child.state {
        ChildState::Finished => Style::Good,
        ChildState::Running | ChildState::Cancelled => Style::Warning,
        ChildState::Failed | ChildState::NeverStarted => Style::Bad,
    };
    let none = || Text::verbatim("-");
    [
        Style::Plain.verbatim(&child.id),
        style.cell(child.state.name()),
        Style::Plain.cell(child.whereabouts().map_or_else(none, |place| Text::verbatim(place.route))),
        Style::Number.cell(child.end.map_or_else(none, |end| Text::span(end - child.start))),
        Style::Number.verbatim(child.moves_made),
        Style::Number.verbatim(grouped(child.served.iter().map(|served| served.tokens).sum())),
        Style::Number.verbatim(money(child.served.iter().fold(0.0, |sum, served| sum + served.cost))),
        Style::Plain.cell(child.cause.clone().unwrap_or_default()),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::Instant;

    fn run(id: &str, second: u64, reason: Option<&str>) -> String {
        let at = Instant::from_millis(second * 1000);
        let mut child = ChildStatus::new(id.into(), String::new(), None, at);
        if reason.is_some() {
            child.finish(reason, None, at);
        }
        serde_json::to_string(&child).unwrap()
    }

    #[test]
    fn a_session_is_a_success_if_each_child_has_ended_and_its_last_run_did_not_fail() {
        let verdict = |runs: &[String]| receipt(&Engine::new(0), Some("s".into()), runs).verdict;
        assert_eq!(verdict(&[run("a", 2, Some("completed")), run("a", 1, Some("error"))]), Verdict::Good);
        assert_eq!(verdict(&[run("a", 2, Some("completed")), run("b", 1, Some("error"))]), Verdict::Bad);
        assert_eq!(verdict(&[run("a", 1, Some("completed")), run("b", 1, None)]), Verdict::Bad);
        assert_eq!(verdict(&[]), Verdict::Error);
        assert_eq!(receipt(&Engine::new(0), None, &[]).verdict, Verdict::Good);
    }

    #[test]
    fn a_child_is_found_by_its_id_or_a_beginning_that_is_its_alone() {
        let runs = [run("ab", 1, Some("completed")), run("abc", 2, Some("error"))];
        let verdict = |name, runs| why(&Engine::new(0), name, runs).verdict;
        assert_eq!([verdict("ab", &runs), verdict("a", &runs[1..])], [Verdict::Good; 2]);
        assert_eq!([verdict("a", &runs), verdict("x", &[])], [Verdict::Error; 2]);
    }
}
