//! Several hosts on one budget, each deciding on news that may be old, and a store that only sums and compares.

use proptest::prelude::*;

use super::*;

const LIMIT: u64 = 100_000;
const OUTPUT_CAP: u64 = 4000;

#[derive(Clone, Debug)]
enum Event {
    Send { host: usize, prompt: u64 },
    Answer { nth: usize, output: u64 },
    Refuse { nth: usize },
    News { host: usize },
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        6 => (0..3_usize, 1..9000_u64).prop_map(|(host, prompt)| Event::Send { host, prompt }),
        4 => (any::<usize>(), 0..=OUTPUT_CAP).prop_map(|(nth, output)| Event::Answer { nth, output }),
        1 => any::<usize>().prop_map(|nth| Event::Refuse { nth }),
        1 => (0..3_usize).prop_map(|host| Event::News { host }),
    ]
}

#[derive(Default)]
struct Store {
    counters: Vec<Charge>,
    /// The host, the request's prompt, and its reservation.
    leases: Vec<(usize, u64, Reservation)>,
}

impl Store {
    fn held(&self, except: Option<usize>) -> impl Iterator<Item = Held> {
        let claims = self.leases.iter().filter(move |lease| Some(lease.0) != except).flat_map(|lease| &lease.2.claims);
        claims.map(|claim| Held { meter: claim.meter.clone(), amount: claim.amount })
    }

    fn grants(&self, claim: &Claim) -> bool {
        let counts = |it: &&Charge| it.meter == claim.meter && claim.after < it.until && it.until <= claim.through;
        let counted = self.counters.iter().filter(counts).map(|it| it.amount);
        let held = self.held(None).filter(|it| it.meter == claim.meter).map(|it| it.amount);
        counted.chain(held).sum::<f64>() < claim.limit
    }

    fn tell(&self, index: usize, host: &mut Host) {
        host.quota.absorb(&Counts { counters: self.counters.clone(), held: self.held(Some(index)).collect() });
    }
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn a_shared_budget_is_overshot_by_at_most_one_request_and_nobody_is_barred_early(
        per in prop::sample::select(vec![("day", false), ("5h", false), ("5h", true)]),
        events in prop::collection::vec(event(), 50..200),
    ) {
        let budget = json!({"per": per.0, "sliding": per.1, "tokens": LIMIT});
        let mut hosts: Vec<_> = (0..3).map(|_| Host::with_budget(&budget)).collect();
        let (mut store, mut served, mut largest) = (Store::default(), 0, 0);
        for event in events {
            match event {
                Event::Send { host, prompt } if hosts[host].check() == Verdict::Allowed => {
                    let estimate = Estimate { prompt_tokens: prompt, cached_tokens: 0, output_cap: Some(OUTPUT_CAP) };
                    let reservation = hosts[host].reserve(estimate);
                    if reservation.claims.iter().all(|claim| store.grants(claim)) {
                        store.leases.push((host, prompt, reservation));
                    } else {
                        hosts[host].quota.cancel(reservation);
                        store.tell(host, &mut hosts[host]);
                        prop_assert_ne!(hosts[host].check(), Verdict::Allowed, "it would ask the store for ever");
                    }
                }
                Event::Answer { nth, output } if !store.leases.is_empty() => {
                    let (host, prompt, reservation) = store.leases.remove(nth % store.leases.len());
                    store.counters.extend(hosts[host].book(reservation, answer(prompt, output)).charges);
                    served += prompt + output;
                    largest = largest.max(prompt + output);
                }
                Event::Refuse { nth } if !store.leases.is_empty() => {
                    let (host, _, reservation) = store.leases.remove(nth % store.leases.len());
                    hosts[host].quota.cancel(reservation);
                }
                Event::News { host } => store.tell(host, &mut hosts[host]),
                _ => {}
            }
            prop_assert!(served < LIMIT + largest);
            for host in &mut hosts {
                host.wait(Duration::from_secs(7));
                prop_assert!(served >= LIMIT || !matches!(host.check(), Verdict::Barred(_)));
            }
        }
    }
}

#[test]
fn the_key_of_a_meter_is_stable() {
    let host = Host::with_budget(&json!({"per": "5h", "tokens": 1, "provider": "pa"}));
    assert_eq!(&*host.quota.meters(&[], host.now)[0].meter, r#"["budget","every 18000000","tokens","pa",null]"#);
}
