//! The least that four weeks could have cost, had all their work been known: a linear program.
//!
//! A variable is the share of one child that takes one path, which gives each of its steps a route. Paths are
//! generated as needed: under the last solution's shadow prices, each child's cheapest path is added, until none is
//! of use. Five-hour windows are taken to open with the first work after the last has closed.

use std::ops::Range;

use microlp::{ComparisonOp, OptimizationDirection, Problem};

use super::{
    demand::Child,
    market::{Time, WEEKS},
    real,
    world::{Outcome, World},
};

/// The search ends when no more than this share of the loss could still be saved.
const TOLERANCE: f64 = 1e-3;

/// One period of one window.
struct Limit {
    period: Range<Time>,
    allowed: f64,
}

/// One way to serve a child.
#[derive(Clone)]
struct Path {
    child: usize,
    /// Dollars, or unserved steps where there is no metered key.
    loss: f64,
    /// What it takes from limits, as shares of them.
    takes: Vec<(usize, f64)>,
}

struct Program<'a> {
    world: &'a World,
    limits: Vec<Limit>,
    /// For each route and each of its windows, where its limits are, in the order of time.
    windows: Vec<Vec<Range<usize>>>,
}

pub(super) fn optimum(world: &World) -> Outcome {
    let program = Program::new(world);
    let children = world.children.iter().enumerate();
    let prohibitive = vec![1e9; program.limits.len()];
    let without_plans: Vec<f64> = children.clone().map(|it| program.cheapest(it, &prohibitive).0.loss).collect();
    let (mut prices, mut paths) = (vec![0.0; program.limits.len()], Vec::new());
    let (mut loss, mut bound) = (without_plans.iter().sum::<f64>(), 0.0_f64);
    let mut paid = without_plans.clone();
    loop {
        let (mut total, count) = (-prices.iter().sum::<f64>(), paths.len());
        for (path, cost) in children.clone().map(|child| program.cheapest(child, &prices)) {
            total += cost;
            paths.extend((cost < paid[path.child] * (1.0 - 1e-6) - 1e-9).then_some(path));
        }
        bound = bound.max(total);
        if paths.len() == count || loss - bound <= TOLERANCE * loss {
            let weekly = loss.max(0.0) / f64::from(WEEKS);
            let (spend, unfinished) = if world.mix.has_key() { (weekly, 0.0) } else { (0.0, weekly) };
            return Outcome { spend, unfinished };
        }
        let (saved, duals) = solve(&paths, &without_plans, prices.len());
        loss = without_plans.iter().sum::<f64>() - saved;
        let (of_limits, of_children) = duals.split_at(prices.len());
        prices = of_limits.iter().map(|price| price.max(0.0)).collect();
        paid = without_plans.iter().zip(of_children).map(|(loss, gain)| loss - gain).collect();
    }
}

/// The most that `paths` can save, and the shadow prices of the limits followed by those of the children.
fn solve(paths: &[Path], without_plans: &[f64], limits: usize) -> (f64, Vec<f64>) {
    let mut problem = Problem::new(OptimizationDirection::Maximize);
    let mut rows = vec![Vec::new(); limits + without_plans.len()];
    for path in paths {
        let share = problem.add_var(without_plans[path.child] - path.loss, (0.0, f64::INFINITY));
        for &(row, amount) in path.takes.iter().chain(&[(limits + path.child, 1.0)]) {
            rows[row].push((share, amount));
        }
    }
    for row in rows {
        problem.add_constraint(row, ComparisonOp::Le, 1.0);
    }
    let solution = problem.solve().expect("the program is feasible").into_solution().expect("there is no time limit");
    (solution.objective(), solution.duals().expect("no variable is an integer").to_vec())
}

impl<'a> Program<'a> {
    fn new(world: &'a World) -> Self {
        let mut limits = Vec::<Limit>::new();
        let mut periods = |window: &super::account::Window| {
            let first = limits.len();
            for at in world.requests.iter().map(|&(child, step)| world.children[child].steps[step].at) {
                if limits[first..].last().is_none_or(|last| last.period.end <= at) {
                    let (period, allowed) = window.period(at);
                    limits.push(Limit { period, allowed });
                }
            }
            first..limits.len()
        };
        let windows = world.accounts.iter().map(|it| it.windows.iter().map(&mut periods).collect()).collect();
        Self { world, limits, windows }
    }

    fn limits_at(&self, route: usize, at: Time) -> impl Iterator<Item = usize> {
        let holding = move |all: &Range<usize>| {
            all.start + self.limits[all.clone()].partition_point(|limit| limit.period.end <= at)
        };
        self.windows[route].iter().map(holding)
    }

    /// A child's cheapest path when each whole limit has a price, and its cost.
    fn cheapest(&self, (index, child): (usize, &Child), prices: &[f64]) -> (Path, f64) {
        let (world, steps) = (self.world, &child.steps);
        let is_metered = |route: usize| world.accounts[route].vendor.is_metered();
        // The cheapest way to each route so far, and for each step whether it came from the same route.
        let mut costs = vec![0.0_f64; world.accounts.len()];
        let mut trail = Vec::new();
        let mut best = (real(steps.len()), 0, 0);
        for (done, step) in steps.iter().enumerate() {
            let from = (0..costs.len()).min_by(|a, b| costs[*a].total_cmp(&costs[*b])).unwrap_or(0);
            let advance = |route: usize| {
                let per_unit = self.limits_at(route, step.at).map(|limit| prices[limit] / self.limits[limit].allowed);
                let price = if is_metered(route) { 1.0 } else { per_unit.sum() };
                let [stay, come] = [(route, true), (from, false)]
                    .map(|(source, is_warm)| costs[source] + price * world.charge(route, step, is_warm));
                if stay <= come { (stay, route) } else { (come, from) }
            };
            let (next, sources): (Vec<_>, Vec<_>) = (0..costs.len()).map(advance).unzip();
            costs = next;
            trail.push(sources);
            // Without a key, a child may be given up at any step, at a loss of one for each that is left.
            let left = steps.len() - done - 1;
            for (route, cost) in costs.iter().enumerate().filter(|_| left == 0 || !world.mix.has_key()) {
                if cost + real(left) < best.0 {
                    best = (cost + real(left), done + 1, route);
                }
            }
        }

        let (cost, served, mut route) = best;
        let mut path = Path { child: index, loss: real(steps.len() - served), takes: Vec::new() };
        for (step, sources) in steps.iter().zip(&trail).take(served).rev() {
            let charge = world.charge(route, step, sources[route] == route);
            path.loss += if is_metered(route) { charge } else { 0.0 };
            for limit in self.limits_at(route, step.at) {
                let share = charge / self.limits[limit].allowed;
                match path.takes.iter_mut().find(|(taken, _)| *taken == limit) {
                    Some((_, sum)) => *sum += share,
                    None => path.takes.push((limit, share)),
                }
            }
            route = sources[route];
        }
        (path, cost)
    }
}
