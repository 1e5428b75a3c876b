//! How well each place where the plugin touches the host is working.
//!
//! The driver reports what it sees. A hook that never fires gives it nothing to report, so once a child has run to its
//! end, every hook that such a run must pass through and that has not been seen is missing.

mod words;

use std::collections::BTreeMap;

use serde::Deserialize;
use ts_rs::TS;

use crate::{
    IndexMap,
    text::{Text, text},
};

/// Something that the plugin needs of the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Touchpoint {
    /// Seeing each child before it starts.
    Delegation,
    /// Choosing a local child's id.
    ChildIds,
    /// Reading the host's own default route for children.
    DefaultRoute,
    /// Hearing of each new agent.
    Creation,
    /// Seeing each model call.
    Calls,
    /// Changing a request's settings.
    CallSettings,
    /// Having a child run where it was sent.
    Steering,
    /// Being asked what follows a failed request.
    Recovery,
    /// Hearing that an agent is idle.
    Idleness,
    /// Hearing that a child has ended.
    Endings,
    /// Listening ahead of the host's own listeners.
    ListenerOrder,
    /// Listing other plugins' tools.
    ToolNames,
    /// Hiding tools from a child.
    ToolHiding,
    /// Refusing an invalid save.
    Saves,
    /// Finding the DSH home.
    Home,
    /// Starting background jobs.
    Jobs,
    /// Registering `/routes`.
    Commands,
}

/// What every run of a local child passes through, on a host that has it.
const IN_EVERY_RUN: [Touchpoint; 6] = {
    use Touchpoint::{CallSettings, Calls, Commands, Creation, Endings, Idleness};
    [Creation, Calls, CallSettings, Idleness, Endings, Commands]
};

/// What it means when a touchpoint does not work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lack {
    /// Its job is done as well another way, so the owner need not hear of it.
    Harmless,
    /// Its job is done less well another way.
    Fallback,
    /// A feature is off.
    Missing,
}

impl Touchpoint {
    fn lack(self) -> Lack {
        match self {
            Self::Endings | Self::ToolHiding | Self::Home => Lack::Harmless,
            Self::Recovery | Self::ListenerOrder => Lack::Fallback,
            _ => Lack::Missing,
        }
    }

    /// Such as `on this host, background jobs: missing; …`.
    fn alert(self) -> Text {
        let (name, consequence) = self.words();
        text!("on this host, {}: {}; {}", "在此宿主上，{}：{}；{}", name, self.state(Some(false)), consequence)
    }

    fn state(self, works: Option<bool>) -> Text {
        match (works, self.lack()) {
            (None, _) => text!("not needed yet", "尚未用到"),
            (Some(true), _) => text!("working", "正常"),
            (Some(false), Lack::Fallback | Lack::Harmless) => text!("on a fallback", "已改用后备方案"),
            (Some(false), Lack::Missing) => text!("missing", "缺失"),
        }
    }
}

/// What is known of the touchpoints.
#[derive(Debug, Default)]
pub(crate) struct Touchpoints {
    /// Whether each that has been tried worked when it last was.
    found: BTreeMap<Touchpoint, bool>,
    raised: Vec<Text>,
}

impl Touchpoints {
    /// Returns whether this changes anything.
    pub(crate) fn note(&mut self, touchpoint: Touchpoint, works: bool) -> bool {
        self.found.insert(touchpoint, works) != Some(works)
    }

    /// What a local child's completed run shows of the touchpoints that have not been heard of.
    pub(crate) fn implied_by_a_run(&self) -> Vec<(Touchpoint, bool)> {
        // A child that strays is noticed at its calls, if those are seen.
        let steering = self.found.get(&Touchpoint::Calls).filter(|works| **works).map(|_| (Touchpoint::Steering, true));
        let implied = IN_EVERY_RUN.map(|touchpoint| (touchpoint, false)).into_iter().chain(steering);
        implied.filter(|(touchpoint, _)| !self.found.contains_key(touchpoint)).collect()
    }

    /// Whether an alert is being raised for the first time.
    pub(crate) fn is_news(&mut self, alert: &Text) -> bool {
        let is_news = !self.raised.contains(alert);
        self.raised.extend(is_news.then(|| alert.clone()));
        is_news
    }

    /// What the owner should hear of without asking.
    pub(crate) fn alerts(&self) -> impl Iterator<Item = Text> {
        let serious = self.found.iter().filter(|(touchpoint, works)| !**works && touchpoint.lack() != Lack::Harmless);
        serious.map(|(touchpoint, _)| touchpoint.alert())
    }

    /// Every touchpoint and its state, for `/routes check`.
    pub(crate) fn text(&self) -> Text {
        let mut by_state = IndexMap::<Text, Vec<Text>>::default();
        for works in [Some(false), Some(true), None] {
            for touchpoint in Touchpoint::ALL.into_iter().filter(|it| self.found.get(it).copied() == works) {
                let (name, consequence) = touchpoint.words();
                // The consequences of the others are in their alerts.
                let is_harmless = works == Some(false) && touchpoint.lack() == Lack::Harmless;
                let entry = if is_harmless { text!("{} ({})", "{}（{}）", name, consequence) } else { name };
                by_state.entry(touchpoint.state(works)).or_default().push(entry);
            }
        }
        let lines = by_state.into_iter().map(|(state, names)| {
            let names = Text::join(names, ", ", "、");
            text!("- {}: {}", "- {}：{}", state, names)
        });
        Text::join(std::iter::once(text!("This host:", "此宿主：")).chain(lines), "\n", "\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn alerts(touchpoints: &Touchpoints) -> Vec<String> {
        touchpoints.alerts().map(|alert| alert.en).collect()
    }

    fn complete_a_run(touchpoints: &mut Touchpoints) {
        for (touchpoint, works) in touchpoints.implied_by_a_run() {
            touchpoints.note(touchpoint, works);
        }
    }

    #[test]
    fn a_hook_that_stayed_silent_through_a_whole_run_is_missing_until_it_fires() {
        let mut touchpoints = Touchpoints::default();
        for touchpoint in IN_EVERY_RUN.into_iter().filter(|touchpoint| *touchpoint != Touchpoint::Idleness) {
            touchpoints.note(touchpoint, true);
        }
        assert_eq!(alerts(&touchpoints).len(), 0);

        complete_a_run(&mut touchpoints);
        let [alert] = alerts(&touchpoints).try_into().unwrap();
        assert!(alert.contains("idle agents: missing"), "{alert}");

        touchpoints.note(Touchpoint::Idleness, true);
        assert_eq!(alerts(&touchpoints).len(), 0);
    }

    #[test]
    fn a_completed_run_does_not_clear_a_child_that_strayed() {
        let mut touchpoints = Touchpoints::default();
        touchpoints.note(Touchpoint::Calls, true);
        touchpoints.note(Touchpoint::Steering, false);
        complete_a_run(&mut touchpoints);
        assert!(alerts(&touchpoints).iter().any(|alert| alert.contains("setting routes: missing")));
    }

    #[test]
    fn a_harmless_fallback_is_listed_but_raises_no_alert() {
        let mut touchpoints = Touchpoints::default();
        touchpoints.note(Touchpoint::ToolHiding, false);
        assert_eq!(alerts(&touchpoints).len(), 0);
        assert!(touchpoints.text().en.contains("on a fallback: hiding tools ("));
    }

    #[test]
    fn the_check_names_each_touchpoint_once() {
        let mut touchpoints = Touchpoints::default();
        touchpoints.note(Touchpoint::Jobs, false);
        touchpoints.note(Touchpoint::Home, true);
        let text = touchpoints.text().en;
        for touchpoint in Touchpoint::ALL {
            assert_eq!(text.matches(&touchpoint.words().0.en).count(), 1, "{touchpoint:?} in {text}");
        }
    }
}
