//! Hosts that die or stand still, and a store that fails.

use serde_json::json;

use crate::{
    budget, finished, fleet,
    fleet::{Fleet, Line, TOKENS},
    slots,
    store::Store,
};

fn set_lines(fleet: &mut Fleet, line: Line) {
    fleet.hosts.iter_mut().for_each(|host| host.line = line);
}

fn assert_booked(fleet: &Fleet, answers: u32) {
    let booked = fleet.store.booked();
    assert!((booked - f64::from(answers * TOKENS)).abs() < 1e-6, "{booked} for {answers} answers");
}

#[test]
fn a_killed_hosts_slots_are_free_within_fifteen_seconds_and_those_of_one_that_exits_at_once() {
    for (end, most) in [(Fleet::kill as fn(&mut Fleet, usize), 15_000), (Fleet::quit, 10)] {
        let mut fleet = fleet(2, slots(2));
        fleet.answer_ms = 40_000;
        fleet.delegate(0, 2, 1);
        fleet.run(100);
        fleet.delegate(1, 1, 1);
        fleet.run(30_000);
        assert_eq!(fleet.sent.len(), 2, "a live host's lease does not lapse");
        let ended = fleet.now;
        end(&mut fleet, 0);
        fleet.settle();
        assert!(fleet.sent[2].at - ended <= most);
    }
}

#[test]
fn a_killed_hosts_request_spends_the_budget() {
    let mut fleet = fleet(2, json!({ "budgets": [{ "per": "day", "tokens": 900 }] }));
    fleet.delegate(0, 1, 1);
    fleet.run(100);
    fleet.kill(0);
    fleet.delegate(1, 1, 1);
    fleet.settle();
    assert_eq!(fleet.sent.len(), 1);
    assert!(fleet.hosts[1].failures[0].contains("is spent"), "{:?}", fleet.hosts[1].failures);
}

#[test]
fn a_long_answer_is_booked_as_it_comes_and_corrected_only_if_its_host_lives() {
    // The prompt, what was streamed, and a usual answer more.
    for (dies, booked) in [(true, 1000 + 20_000 + 1000), (false, TOKENS)] {
        let mut fleet = fleet(1, budget(100));
        fleet.delegate(0, 1, 1);
        for bytes in [40_000, 80_000] {
            fleet.run(100);
            fleet.stream(0, bytes);
        }
        if dies {
            fleet.kill(0);
        }
        fleet.settle();
        assert_eq!(fleet.store.booked().to_string(), booked.to_string());
    }
}

#[test]
fn a_host_that_comes_back_after_its_lease_has_lapsed_is_not_booked_twice() {
    let mut fleet = fleet(2, budget(100));
    fleet.delegate(0, 3, 1);
    fleet.run(100);
    fleet.hosts[0].suspended_until = 60_000;
    fleet.run(30_000);
    fleet.delegate(1, 2, 1);
    fleet.settle();
    assert_booked(&fleet, 5);
}

#[test]
fn a_suspended_host_that_was_waiting_holds_the_others_up_only_briefly() {
    let mut fleet = fleet(2, slots(1));
    fleet.delegate(0, 6, 1);
    fleet.run(100);
    fleet.delegate(1, 1, 1);
    fleet.run(100);
    fleet.hosts[1].suspended_until = 60_000;
    fleet.run(9000);
    assert_eq!(fleet.hosts[0].finished, 6);
}

#[test]
fn without_the_store_hosts_keep_to_their_shares_and_afterwards_share_again() {
    for line in [Line::Refused, Line::Deaf] {
        let mut fleet = fleet(3, slots(6));
        (0..3).for_each(|host| fleet.delegate(host, 4 + 8 * u32::from(host == 0), 30));
        fleet.run(3500);
        set_lines(&mut fleet, line);
        fleet.run(30_000);
        assert!(fleet.to("pa").filter(|sent| sent.at > 13_500).count() > 100, "{line:?}");
        set_lines(&mut fleet, Line::Up(1));
        fleet.settle();
        assert_eq!((finished(&fleet), fleet.peak(0)), (20, 6), "{line:?}");
    }
}

#[test]
fn a_store_that_was_never_reached_refuses_only_routes_under_a_shared_budget_and_says_why() {
    let mut limits = budget(100);
    limits["store"] = json!({ "url": "redis://cache" });
    let mut fleet = Fleet::new(limits);
    let host = fleet.boot(&["pa", "pb"], 0);
    set_lines(&mut fleet, Line::Refused);
    fleet.delegate(host, 2, 1);
    fleet.settle();
    assert_eq!((fleet.to("pa").count(), finished(&fleet)), (0, 2));
    let said: Vec<_> = fleet.hosts[host].log.iter().filter(|line| line.contains("cache:6379")).collect();
    assert!(said.len() == 1 && said[0].contains("nothing listens there"), "{said:?}");

    set_lines(&mut fleet, Line::Up(1));
    fleet.run(5000);
    fleet.delegate(host, 1, 1);
    fleet.settle();
    assert_eq!(fleet.to("pa").count(), 1);
    assert_eq!(fleet.tell(host, |engine| engine.problems()), []);
}

#[test]
fn a_restart_that_empties_the_store_fails_no_child_and_renews_neither_budget_nor_slots() {
    let mut limits = budget(400);
    (limits["store"], limits["providers"]) = (json!({ "url": "redis://cache" }), slots(4)["providers"].take());
    let mut fleet = fleet(2, limits);
    fleet.answer_ms = 3000;
    (0..2).for_each(|host| fleet.delegate(host, 4, 3));
    fleet.run(7000);
    set_lines(&mut fleet, Line::Refused);
    fleet.store = Store::default();
    fleet.run(4000);
    set_lines(&mut fleet, Line::Up(1));
    fleet.settle();
    assert_eq!((finished(&fleet), fleet.peak(0)), (8, 4));
    assert_booked(&fleet, 24);
}

#[test]
fn what_is_spent_while_answers_are_lost_is_added_once() {
    let mut fleet = fleet(2, json!({ "budgets": [{ "per": "session", "tokens": 10_000_000 }] }));
    (0..2).for_each(|host| fleet.delegate(host, 2, 30));
    for line in [Line::Deaf, Line::Refused, Line::Deaf, Line::Up(1)] {
        fleet.run(5300);
        set_lines(&mut fleet, line);
    }
    fleet.settle();
    assert_booked(&fleet, 120);
}

#[test]
fn under_random_kills_and_cancellations_the_limit_holds_and_all_that_was_served_is_booked() {
    for seed in 0..40 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (limit, answers) = (rng.u32(1..7), rng.u32(10..200));
        let mut limits = budget(answers);
        limits["providers"] = slots(limit)["providers"].take();
        let mut fleet = Fleet::new(limits);
        for _ in 0..60 {
            match (rng.choice(fleet.alive()), rng.u8(..12)) {
                (None, _) | (_, 0 | 1) => _ = fleet.boot(&["pa", "pb"], rng.i64(-600_000..600_000)),
                (Some(host), 2) => fleet.kill(host),
                (Some(host), 3) => fleet.quit(host),
                (Some(host), 4 | 5) => fleet.cancel(host),
                (Some(host), 6) => fleet.hosts[host].line = Line::Up(rng.u64(1..200)),
                (Some(host), _) => fleet.delegate(host, rng.u32(1..5), rng.u32(1..4)),
            }
            fleet.answer_ms = rng.u64(50..1900);
            fleet.run(rng.u64(..1500));
        }
        fleet.settle();
        let sent = f64::from(u32::try_from(fleet.to("pa").count()).unwrap());
        assert!(fleet.peak(0) <= limit as usize, "seed {seed}");
        // A request that is cut short is booked at least at its prompt.
        assert!(fleet.store.booked() >= sent * f64::from(TOKENS - 100), "seed {seed}");
        assert!(sent * f64::from(TOKENS - 100) <= f64::from((answers + 1) * TOKENS), "seed {seed}");
        let alive = fleet.hosts.iter().filter(|host| host.is_alive);
        assert!(alive.flat_map(|host| &host.failures).next().is_none(), "seed {seed}");
    }
}

#[test]
fn whatever_hosts_tell_each_other_of_a_failing_route_no_child_is_lost_and_a_reset_brings_it_back() {
    let refusals = [
        ("RATE_LIMIT", "429"),
        ("RATE_LIMIT", "429 Retry in 3 seconds"),
        ("QUOTA", "Your quota resets in 3 hours"),
        ("QUOTA", "402"),
        ("SERVER", "503"),
    ];
    for seed in 0..25 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut fleet = Fleet::new(json!({ "store": { "url": "redis://cache" } }));
        for _ in 0..50 {
            let (code, message) = rng.choice(refusals).unwrap();
            match (rng.choice(fleet.alive()), rng.u8(..14)) {
                (None, _) | (_, 0 | 1) => _ = fleet.boot(&["pa", "pb"], rng.i64(-600_000..600_000)),
                (_, 2..5) => fleet.capacity = (rng.usize(..4), json!({ "code": code, "message": message })),
                (_, 5) => fleet.store = Store::default(),
                (Some(host), 6) => fleet.kill(host),
                (Some(host), 7) => fleet.tell(host, |engine| engine.reset(None)),
                (Some(host), 8) => fleet.hosts[host].line = rng.choice([Line::Refused, Line::Deaf]).unwrap(),
                (Some(host), _) => fleet.delegate(host, rng.u32(1..5), rng.u32(1..4)),
            }
            fleet.run(rng.u64(..1500));
        }
        fleet.settle();
        assert!(fleet.hosts.iter().all(|host| host.failures.is_empty()), "seed {seed}");

        set_lines(&mut fleet, Line::Up(1));
        fleet.capacity.0 = usize::MAX;
        fleet.run(15_000);
        let [resetter, user] = [(); 2].map(|()| fleet.boot(&["pa", "pb"], 0));
        fleet.delegate(resetter, 0, 0);
        fleet.tell(resetter, |engine| engine.reset(None));
        fleet.run(100);
        let began = fleet.now;
        fleet.delegate(user, 6, 1);
        fleet.settle();
        assert_eq!(fleet.peak(began), 6, "seed {seed}");
    }
}
