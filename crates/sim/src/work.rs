//! What the children have to do, whichever provider serves them.

use std::{ops::RangeInclusive, time::Duration};

use crate::chance::{Spread, rng};

#[derive(Clone, Debug)]
pub(crate) struct Work {
    pub(crate) children: usize,
    /// The host's `maxActiveSubagents`.
    pub(crate) at_once: usize,
    pub(crate) steps: RangeInclusive<usize>,
    /// Tokens of the system prompt and tools, which every provider has cached.
    pub(crate) shared_prompt: u32,
    /// Tokens that a step's tool results add to the prompt.
    pub(crate) growth: RangeInclusive<u32>,
    /// Tokens of the median answer.
    pub(crate) answer: f64,
    pub(crate) answer_spread: Spread,
    /// How the thinking before the first token differs between steps. Trying a hard step again does not shorten it.
    pub(crate) difficulty: Spread,
    /// Seconds of the median tool call between two steps.
    pub(crate) tools: f64,
    pub(crate) tools_spread: Spread,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) prompt: u32,
    pub(crate) answer: u32,
    pub(crate) difficulty: f64,
    /// The time that its tool calls take.
    pub(crate) tools: Duration,
}

impl Work {
    pub(crate) fn steps_of(&self, child: usize, seed: u64) -> Vec<Step> {
        let mut rng = rng((seed, "work", child));
        let mut next_prompt = self.shared_prompt;
        let count = rng.usize(self.steps.clone());
        let step = |_| {
            #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is clamped")]
            let answer = (self.answer * self.answer_spread.draw(&mut rng)).clamp(10.0, 8000.0) as u32;
            let prompt = next_prompt;
            next_prompt += answer + rng.u32(self.growth.clone());
            let tools = Duration::from_secs_f64(self.tools * self.tools_spread.draw(&mut rng));
            Step { prompt, answer, difficulty: self.difficulty.draw(&mut rng), tools }
        };
        (0..count).map(step).collect()
    }
}
