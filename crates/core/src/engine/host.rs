//! What is found out about the host, and how the owner hears of it.

use super::Engine;
use crate::{
    protocol::Effect,
    text::{Text, one_line},
    touchpoints::Touchpoint,
};

/// The longest summary that the host shows of a notice.
const SUMMARY_CHARS: usize = 119;

impl Engine {
    /// Notes whether a touchpoint has just worked.
    pub fn touchpoint(&mut self, touchpoint: Touchpoint, works: bool) {
        if self.touchpoints.note(touchpoint, works) {
            self.log_new_problems();
        }
    }

    /// Notes that a local child has completed a run that it was seen to start.
    pub fn run_completed(&mut self) {
        for (touchpoint, works) in self.touchpoints.implied_by_a_run() {
            self.touchpoint(touchpoint, works);
        }
    }

    /// The trouble with the host that the owner should hear of. There is none while nothing is configured.
    pub fn host_alerts(&self) -> Vec<Text> {
        self.touchpoints.alerts().filter(|_| self.is_configured()).collect()
    }

    pub(super) fn raise_new_alerts(&mut self) {
        for alert in self.host_alerts().into_iter().filter(|alert| self.touchpoints.is_news(alert)) {
            let [en, zh] = [&alert.en, &alert.zh].map(|words| one_line(&format!("Yardmaster: {words}"), SUMMARY_CHARS));
            let message = format!("For the user, from the plugin dsh-yardmaster: {alert}.");
            self.effects.push(Effect::Alert { message, summary: Text { en, zh } });
        }
    }
}
