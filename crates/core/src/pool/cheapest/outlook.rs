//! What the quota in each window of a pool's plans is worth, given the work that the coming week may bring.
//!
//! Several weeks are drawn from the work so far. For each, the shadow prices are found as if it were certain, and
//! their mean is taken. So quota is free if no week needs it, and costs what would replace it if all do.

use std::{iter, ops::Range, time::Duration};

use super::{
    path::{STAGES, Stage},
    shadow::{Draw, Program, ROUNDS, Work},
    terms::{Terms, length, money, rates, replacement},
};
use crate::{
    capacity::{Capacity, RouteId, SCENARIOS, Target},
    quota::{Rates, Usage, Window},
    real,
    time::{DAY, HOUR, Instant, millis},
};

const HORIZON: Duration = DAY.saturating_mul(7);
/// So far ahead, time is cut into quarters of an hour, and from then on into hours.
const NEAR: Duration = HOUR.saturating_mul(3);
/// Prices are found again after this long,
const LIFE: Duration = Duration::from_mins(15);
/// or once the work in hand, a usual step or what a window has left has changed by this share.
const DRIFT: f64 = 0.4;
/// The part of a shadow price that is charged. At the whole price the usual child gains nothing from a scarce plan, and
/// would leave it to later work that may never come.
const TRUST: f64 = 0.8;

#[derive(Debug)]
pub(super) struct Outlook {
    made_at: Instant,
    /// In steps.
    in_hand: f64,
    usual: Usage,
    /// The routes that charge money.
    metered: Vec<RouteId>,
    /// For each plan, the route that takes least of it.
    plans: Vec<Terms>,
    /// For one unit of each window of each plan.
    prices: Vec<Vec<f64>>,
}

/// The rates at one time.
#[derive(PartialEq)]
struct Quote {
    metered: Option<Rates>,
    plans: Vec<Rates>,
}

/// Work during which nothing resets and no rate changes.
struct Stretch<'a> {
    steps: f64,
    quote: &'a Quote,
    /// For each window of each plan.
    periods: Vec<Vec<Period>>,
}

impl Outlook {
    /// For a pool of these `targets`, on which so many children are `running`.
    pub(super) fn new(capacity: &Capacity, targets: &[Target], running: u32, now: Instant) -> Self {
        let workload = capacity.workload();
        let usual = workload.usual_step(workload.first_prompt());
        let draw = |plan: &Terms| plan.draws(usual).map(|(_, draw)| draw).sum::<f64>();
        let (mut metered, mut plans) = (Vec::new(), Vec::<Terms>::new());
        for terms in targets.iter().map(|target| Terms::new(capacity, target.route, usual, now)) {
            match plans.iter_mut().find(|plan| plan.route.provider == terms.route.provider) {
                _ if money(terms.rates, usual) > 0.0 => metered.push(terms.route),
                Some(plan) if draw(&terms) < draw(plan) => *plan = terms,
                None if !terms.windows.is_empty() => plans.push(terms),
                _ => {}
            }
        }
        let in_hand = capacity.forecast(running, now).in_hand();
        let mut outlook = Self { made_at: now, in_hand, usual, metered, plans, prices: Vec::new() };
        if !outlook.plans.is_empty() {
            outlook.prices = outlook.appraise(capacity, running);
        }
        outlook
    }

    pub(super) fn is_current(&self, capacity: &Capacity, running: u32, now: Instant) -> bool {
        let is_alike =
            |(then, now): (&Window, &Window)| (then.left - now.left).abs() <= DRIFT * then.left.max(then.size / 10.0);
        let is_near = |then: f64, now: f64| (now - then).abs() <= DRIFT * then;
        let usual = capacity.workload().usual_step(capacity.workload().first_prompt());
        now - self.made_at < LIFE
            && is_near(self.in_hand, capacity.forecast(running, now).in_hand())
            && is_near(real(self.usual.total()), real(usual.total()))
            && self.plans.iter().all(|plan| {
                let windows = capacity.windows(plan.route, now);
                windows.len() == plan.windows.len() && plan.windows.iter().zip(&windows).all(is_alike)
            })
    }

    /// The rates of the metered route on which a step costs least `at` some time.
    pub(super) fn metered(&self, capacity: &Capacity, step: Usage, at: Instant) -> Option<Rates> {
        let all = self.metered.iter().map(|route| rates(capacity, *route, step, at));
        all.min_by(|a, b| money(*a, step).total_cmp(&money(*b, step)))
    }

    /// For one unit of each window of a route's provider.
    pub(super) fn prices(&self, route: RouteId) -> &[f64] {
        let position = self.plans.iter().position(|plan| plan.route.provider == route.provider);
        position.map_or(&[], |position| &self.prices[position])
    }

    fn appraise(&self, capacity: &Capacity, running: u32) -> Vec<Vec<f64>> {
        let (now, usual, workload) = (self.made_at, self.usual, capacity.workload());
        let quote = |slot: &Range<Instant>| Quote {
            metered: self.metered(capacity, usual, slot.start),
            plans: self.plans.iter().map(|plan| rates(capacity, plan.route, usual, slot.start)).collect(),
        };
        let slots: Vec<_> = slots(now).collect();
        let quotes: Vec<_> = slots.iter().map(quote).collect();
        let stages = Stage::all(workload, workload.run(), workload.first_prompt(), 0.0);
        let steps_a_day = self.plans.iter().filter_map(|plan| plan.steps_a_day(usual, now)).sum();

        let mut prices: Vec<_> = self.plans.iter().map(|plan| vec![0.0; plan.windows.len()]).collect();
        for steps in capacity.forecast(running, now).scenarios(&slots, steps_a_day) {
            let mut program = Program::default();
            let open = |plan: &Terms| plan.windows.iter().map(|it| Period::present(it, now, &mut program)).collect();
            let present: Vec<Vec<Period>> = self.plans.iter().map(open).collect();
            let (mut periods, mut stretches) = (present.clone(), Vec::<Stretch<'_>>::new());
            for ((steps, slot), quote) in steps.into_iter().zip(&slots).zip(&quotes).filter(|it| it.0.0 > 0.0) {
                let windows = self.plans.iter().flat_map(|plan| &plan.windows);
                let middle = slot.start + (slot.end - slot.start) / 2;
                for (period, window) in periods.iter_mut().flatten().zip(windows).filter(|(it, _)| it.end <= middle) {
                    *period = period.next(window, slot.start, now, &mut program);
                }
                match stretches.last_mut() {
                    Some(last) if last.periods == periods && last.quote == quote => last.steps += steps,
                    _ => stretches.push(Stretch { steps, quote, periods: periods.clone() }),
                }
            }
            for stretch in &stretches {
                program.add(self.work(stretch, stretch.steps / workload.run(), &stages));
            }
            let solved = program.solve(ROUNDS);
            for (price, period) in prices.iter_mut().flatten().zip(present.iter().flatten()) {
                *price += TRUST * solved[period.limit] / real(SCENARIOS);
            }
        }
        prices
    }

    /// So many `children`, who go through these `stages` within a stretch.
    fn work(&self, stretch: &Stretch<'_>, children: f64, stages: &[Stage; STAGES]) -> Work {
        let fares = |takes: &dyn Fn(Usage) -> f64| stages.map(|stage| stage.fare(|step| children * takes(step)));
        let plans =
            self.plans.iter().zip(&stretch.quote.plans).zip(&stretch.periods).map(|((plan, rates), periods)| {
                let draw = |(window, period): (&Window, &Period)| Draw {
                    limit: period.limit,
                    amounts: fares(&|step| rates.amount(step).of(window.unit)),
                };
                plan.windows.iter().zip(periods).map(draw).collect()
            });
        Work { money: fares(&|step| replacement(stretch.quote.metered, step)), plans: plans.collect() }
    }
}

/// The coming week, cut where the clock begins a quarter or an hour.
fn slots(now: Instant) -> impl Iterator<Item = Range<Instant>> {
    let from = move |start: Instant| {
        let length = millis(if start - now < NEAR { HOUR / 4 } else { HOUR });
        start..Instant::from_millis((start.as_millis() + 1).next_multiple_of(length))
    };
    iter::successors(Some(from(now)), move |last| Some(from(last.end))).take_while(move |it| it.start < now + HORIZON)
}

/// The time for which one allowance of a window lasts, as a limit of the program.
#[derive(Clone, Copy, PartialEq)]
struct Period {
    end: Instant,
    limit: usize,
}

impl Period {
    fn present(window: &Window, now: Instant, program: &mut Program) -> Self {
        // A sliding window gives back what it holds little by little: on average, half-way through its length.
        let (reset, span) =
            if window.sliding { (None, length(window) / 2) } else { (window.resets_at, length(window)) };
        Self::new(now, reset.unwrap_or(now + span), window.left.max(window.size / 1000.0), now, program)
    }

    /// The period that work `at` some later time falls in. A short window waits for work to open it.
    fn next(self, window: &Window, at: Instant, now: Instant, program: &mut Program) -> Self {
        let start = if length(window) < DAY { at } else { self.end };
        let allowed = if window.left > 0.0 { window.used + window.left } else { window.size };
        // Work is counted by the hour, so shorter windows are pooled.
        let span = length(window).max(HOUR);
        Self::new(start, start + span, allowed * span.div_duration_f64(length(window)), now, program)
    }

    /// Of a period that runs on beyond the week, the week gets its share.
    fn new(start: Instant, end: Instant, allowed: f64, now: Instant, program: &mut Program) -> Self {
        let horizon = now + HORIZON;
        let share = if end > horizon { (horizon - start).div_duration_f64(end - start) } else { 1.0 };
        Self { end, limit: program.limit((allowed * share).max(f64::MIN_POSITIVE)) }
    }
}
