//! Why a child went where it did: its start, each wait and move, and its end, in words.

use serde::Serialize;
use ts_rs::TS;

use super::{Activity, ChildState, ChildStatus, Move, Placement, Span};
use crate::{
    text::{Text, text},
    time::Instant,
};

/// One thing that happened to a child.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Episode {
    /// When it began.
    pub at: Instant,
    /// What, and why.
    pub text: Text,
}

fn because(what: Text, why: Option<&Text>) -> Text {
    match why {
        Some(why) => text!("{}: {}", "{}：{}", what, why),
        None => what,
    }
}

impl ChildStatus {
    /// All that happened to it, in order.
    pub fn story(&self) -> Vec<Episode> {
        let placed = self.placement.iter().map(|Placement { route, reason }| {
            (self.start, because(text!("Given {route}", "分配到 {route}"), Some(reason)))
        });
        // At one instant, a failure comes before the move that it causes, and that before the next request.
        let (failed, other): (Vec<_>, Vec<_>) = self.spans.iter().partition(|span| span.activity == Activity::Failed);
        let tell = |span: &Span| (span.start, span.text());
        let moves = self.moves.iter().map(|change| (change.at, change.text()));
        let end = self.end.map(|end| (end, because(self.state.name(), self.cause.as_ref())));
        let all = placed.chain(failed.into_iter().map(tell)).chain(moves).chain(other.into_iter().map(tell)).chain(end);
        let mut story: Vec<_> = all.map(|(at, text)| Episode { at, text }).collect();
        story.sort_by_key(|episode| episode.at);
        story
    }
}

impl ChildState {
    /// In a word.
    pub fn name(self) -> Text {
        match self {
            Self::Running => text!("Running", "运行中"),
            Self::Finished => text!("Finished", "已完成"),
            Self::Failed => text!("Failed", "失败"),
            Self::Cancelled => text!("Cancelled", "已取消"),
            Self::NeverStarted => text!("Never started", "未启动"),
        }
    }
}

impl Span {
    fn text(&self) -> Text {
        let what = match self.activity {
            Activity::Waiting => text!("Waiting", "等待"),
            Activity::Running => text!("Working", "运行"),
            Activity::Failed => text!("Request failed", "请求失败"),
            Activity::Mixed => text!("Working and waiting by turns", "运行与等待交替"),
        };
        let route = self.route.as_ref().map(Text::verbatim);
        let took = self.end.map(|end| Text::span(end - self.start));
        because(Text::join([Some(what), route, took].into_iter().flatten(), " · ", " · "), self.reason.as_ref())
    }
}

impl Move {
    pub(super) fn text(&self) -> Text {
        let Self { from, to, reason, .. } = self;
        because(text!("Moved from {from} to {to}", "从 {from} 切换到 {to}"), Some(reason))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::route::Route;

    fn route(provider: &str) -> Route {
        Route { provider: provider.into(), model: "m".into() }
    }

    fn at(second: u64) -> Instant {
        Instant::from_millis(second * 1000)
    }

    #[test]
    fn a_story_tells_the_start_each_wait_and_move_and_the_end() {
        let mut child = ChildStatus::new("c".into(), "task".into(), None, at(0));
        child.placed(route("a"), Text::verbatim("its turn"));
        child.begin(Activity::Waiting, Some(&route("a")), || Some(Text::verbatim("full")), at(0));
        child.begin(Activity::Running, Some(&route("a")), || None, at(2));
        child.fail(&route("a"), Text::verbatim("down"), at(2), at(2));
        child.moved(Move { at: at(2), from: route("a"), to: route("b"), reason: Text::verbatim("down") });
        child.begin(Activity::Running, Some(&route("b")), || None, at(2));
        child.finish(Some("completed"), None, at(5));
        let told: Vec<_> = child.story().into_iter().map(|episode| episode.text.en).collect();
        let expected = [
            "Given a/m: its turn",
            "Waiting · a/m · 2.0 s: full",
            "Request failed · a/m · 0.0 s: down",
            "Moved from a/m to b/m: down",
            "Working · b/m · 3.0 s",
            "Finished",
        ];
        assert_eq!(told, expected);
        assert_eq!(child.whereabouts().unwrap().route, route("b"));
    }

    #[test]
    fn a_long_bar_keeps_its_start_and_has_no_gap() {
        let mut child = ChildStatus::new("c".into(), "task".into(), None, at(0));
        for second in 0..200 {
            let activity = if second % 2 == 0 { Activity::Waiting } else { Activity::Running };
            child.begin(activity, Some(&route("a")), || None, at(second));
        }
        assert_eq!((child.spans.len(), child.spans[0].start), (48, at(0)));
        assert!(child.spans.array_windows().all(|[span, next]| span.end == Some(next.start)));
    }
}
