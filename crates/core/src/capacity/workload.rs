//! What a usual child is like: how many steps it makes, and how its prompt grows.

use super::Capacity;
use crate::{prompt::Size, quota::Usage, real, time::Instant, whole};

/// The means follow about so many of the latest steps.
const MEMORY: f64 = 2000.0;
const LONGEST_RUN: f64 = 100.0;

#[derive(Debug)]
pub(crate) struct Workload {
    /// One for a child's first step, and zero for any other.
    firsts: Mean,
    first_prompt: Mean,
    /// What a step adds to its prompt.
    growth: Mean,
    output: Mean,
}

#[derive(Clone, Copy, Debug)]
struct Mean {
    value: f64,
    /// The samples that it stands for.
    weight: f64,
}

impl Mean {
    fn add(&mut self, sample: f64) {
        self.weight = (self.weight + 1.0).min(MEMORY);
        self.value += (sample - self.value) / self.weight;
    }
}

impl Default for Workload {
    fn default() -> Self {
        Self {
            firsts: Mean { value: 0.2, weight: 10.0 },
            first_prompt: Mean { value: 10_000.0, weight: 0.0 },
            growth: Mean { value: 1500.0, weight: 1.0 },
            output: Mean { value: 500.0, weight: 1.0 },
        }
    }
}

impl Capacity {
    pub(crate) fn workload(&self) -> &Workload {
        &self.workload
    }

    /// Notes a child's step of this `size` that was answered with so many tokens.
    pub(crate) fn note_step(&mut self, size: Size, is_first: bool, output: u64, now: Instant) {
        self.history.note(is_first, self.calendar(), now);
        let workload = &mut self.workload;
        workload.firsts.add(f64::from(is_first));
        workload.output.add(real(output));
        if is_first {
            workload.first_prompt.add(size.tokens);
        } else if size.uncached < size.tokens {
            workload.growth.add(size.uncached);
        }
    }
}

impl Workload {
    /// The steps that a child usually makes.
    pub(crate) fn run(&self) -> f64 {
        self.firsts.value.recip().min(LONGEST_RUN)
    }

    pub(crate) fn first_prompt(&self) -> f64 {
        self.first_prompt.value
    }

    pub(crate) fn growth(&self) -> f64 {
        self.growth.value
    }

    /// The mean of the steps that a child has left, once its prompt is so long.
    pub(crate) fn usual_step(&self, prompt: f64) -> Usage {
        self.step(prompt + self.run() * self.growth(), 0.0)
    }

    /// A step with so long a prompt, of which the route must read `again` tokens that it could have had cached.
    pub(crate) fn step(&self, prompt: f64, again: f64) -> Usage {
        let uncached = (self.growth() + again).min(prompt);
        Usage {
            input_tokens: whole(uncached),
            cache_read_tokens: whole(prompt - uncached),
            output_tokens: whole(self.output.value),
            cache_write_tokens: 0,
        }
    }
}
