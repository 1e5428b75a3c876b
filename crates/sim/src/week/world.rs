//! One user's four weeks, which each router then lives through.

use super::{
    Mix,
    account::Account,
    demand::{Child, Load, Step},
    market::{Time, Vendor, WEEK, WEEKS},
    real,
};
use crate::chance::rng;

#[derive(Debug)]
pub(super) struct World {
    pub(super) mix: &'static Mix,
    pub(super) accounts: Vec<Account>,
    pub(super) children: Vec<Child>,
    /// Every request as its child and step, in the order of time.
    pub(super) requests: Vec<(usize, usize)>,
}

/// A request that needs a route. Routes are positions among the accounts.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) child: usize,
    pub(super) step: &'a Step,
    /// The route of its previous step.
    pub(super) home: Option<usize>,
    pub(super) is_last: bool,
}

pub(super) trait Router {
    /// A route that has room, or none to give the child up.
    fn route(&mut self, request: Request<'_>, accounts: &[Account]) -> Option<usize>;
}

/// What a router came to, in a mean week.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    /// Dollars spent on metered keys.
    pub spend: f64,
    /// Requests that were never served.
    pub unfinished: f64,
}

impl World {
    pub(super) fn new(mix: &'static Mix, load: Load, seed: u64) -> Self {
        let mut rng = rng((mix.name(), load, seed));
        let accounts = mix.vendors.iter().map(|vendor| Account::new(*vendor, rng.u64(..WEEK))).collect();
        let capacity: f64 = mix.vendors.iter().map(|vendor| requests_a_week(*vendor, mix.hours_east)).sum();
        let children = load.children(load.factor() * capacity * f64::from(WEEKS), &mut rng);
        let steps = |(child, it): (usize, &Child)| (0..it.steps.len()).map(move |step| (child, step));
        let mut requests: Vec<_> = children.iter().enumerate().flat_map(steps).collect();
        requests.sort_by_key(|&(child, step)| children[child].steps[step].at);
        Self { mix, accounts, children, requests }
    }

    pub(super) fn charge(&self, route: usize, step: &Step, is_warm: bool) -> f64 {
        self.accounts[route].vendor.charge(step.tokens(is_warm), step.at, self.mix.hours_east)
    }

    pub(super) fn run(&self, router: &mut dyn Router) -> Outcome {
        let mut accounts = self.accounts.clone();
        let mut homes = vec![None; self.children.len()];
        let mut total = Outcome::default();
        for &(child, index) in &self.requests {
            let (steps, home) = (&self.children[child].steps, homes[child]);
            let step = &steps[index];
            if index == 0 || home.is_some() {
                for account in &mut accounts {
                    account.advance(step.at);
                }
                homes[child] =
                    router.route(Request { child, step, home, is_last: index + 1 == steps.len() }, &accounts);
            }
            let Some(route) = homes[child] else {
                total.unfinished += 1.0;
                continue;
            };
            assert_eq!(accounts[route].spent_until(), None, "the route has no room");
            let charge = self.charge(route, step, home == Some(route));
            accounts[route].charge(charge, step.at);
            total.spend += if accounts[route].vendor.is_metered() { charge } else { 0.0 };
        }
        Outcome { spend: total.spend / f64::from(WEEKS), unfinished: total.unfinished / f64::from(WEEKS) }
    }
}

/// How many usual requests, at any hour, a plan's longest window allows in a week.
pub(super) fn requests_a_week(vendor: Vendor, hours_east: i8) -> f64 {
    let Some((renewal, size)) = vendor.windows().last() else { return 0.0 };
    let mut rng = rng("usual");
    let steps: Vec<Step> = (0..168).flat_map(|hour: Time| Child::new(hour * 3600, &mut rng).steps).collect();
    let charged: f64 = steps.iter().map(|step| vendor.charge(step.tokens(true), step.at, hours_east)).sum();
    size * real(WEEK) / real(renewal.length()) * real(steps.len()) / charged
}
