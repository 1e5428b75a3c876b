//! What is shared while all goes well.

use serde_json::{from_value, json};
use yardmaster_core::Route;

use crate::{
    budget, finished, fleet,
    fleet::{Fleet, Line, TOKENS},
    slots,
};

const HOUR: i64 = 3_600_000;

#[test]
fn hosts_fill_a_declared_limit_and_never_pass_it_however_slow_the_store_and_wrong_their_clocks() {
    for (delay, skew) in [(1, 0), (1, HOUR), (300, 0)] {
        let mut fleet = Fleet::new(slots(4));
        for ahead in [0, skew, -skew] {
            let host = fleet.boot(&["pa"], ahead);
            fleet.hosts[host].line = Line::Up(delay);
        }
        (0..3).for_each(|host| fleet.delegate(host, 4, 3));
        fleet.settle();
        assert_eq!((finished(&fleet), fleet.peak(0)), (12, 4));
        let last = fleet.sent.iter().map(|sent| sent.ended).max().unwrap();
        assert!(last < 11_000 + 60 * delay, "nine rounds of a second took {last} ms");
    }
}

#[test]
fn a_quiet_host_gets_the_next_free_slot_ahead_of_a_busy_hosts_queue() {
    for (limit, skew) in [(1, 0), (4, 0), (1, HOUR), (1, -HOUR)] {
        let mut fleet = fleet(1, slots(limit));
        fleet.delegate(0, 40, 1);
        fleet.run(1500);
        let quiet = fleet.boot(&["pa"], skew);
        fleet.delegate(quiet, 1, 3);
        fleet.run(7500);
        assert_eq!(fleet.hosts[quiet].finished, 1, "limit {limit}, skew {skew}");
        assert!(fleet.hosts[0].finished >= 4);
    }
}

#[test]
fn a_freed_slot_reaches_another_host_in_a_few_trips_to_the_store() {
    let mut fleet = fleet(2, slots(1));
    fleet.delegate(0, 1, 1);
    fleet.run(300);
    fleet.delegate(1, 1, 1);
    fleet.settle();
    assert!((1..=6).contains(&(fleet.sent[1].at - fleet.sent[0].ended)), "{:?}", fleet.sent);
}

#[test]
fn an_idle_host_makes_no_exchange_and_a_request_under_no_limit_waits_for_none() {
    let mut fleet = fleet(2, json!({}));
    fleet.hosts[0].line = Line::Up(400);
    fleet.delegate(0, 1, 1);
    let asked = fleet.now;
    fleet.settle();
    assert_eq!((fleet.sent[0].at - asked, fleet.hosts[1].exchanges), (5, 0));
}

#[test]
fn each_busy_hosts_main_agent_keeps_a_slot_and_the_status_shows_who_has_the_rest() {
    let mut fleet = fleet(2, slots(5));
    for host in 0..2 {
        fleet.tell(host, |engine| engine.main_sent(&"pa".into(), Some(&"main".into())));
        fleet.tell(host, |engine| engine.main_settled(&"pa".into()));
    }
    fleet.run(10);
    fleet.delegate(0, 2, 1);
    fleet.run(100);
    fleet.delegate(1, 4, 1);
    fleet.run(100);
    let status = fleet.tell(1, |engine| engine.status(None).store).text().unwrap().en;
    assert!(status.contains("host-1 (this host): pa 1 in use, 3 waiting\n- host-0: pa 2 in use"), "{status}");
    fleet.settle();
    assert_eq!(fleet.peak(0), 3);
}

#[test]
fn requests_a_minute_are_counted_over_all_hosts_even_those_that_have_gone() {
    let mut fleet = Fleet::new(json!({ "providers": { "pa": { "requestsPerMinute": 6 } }, "maxWaitMs": 600_000 }));
    let first = fleet.boot(&["pa"], 0);
    fleet.delegate(first, 4, 1);
    fleet.settle();
    fleet.quit(first);
    for skew in [HOUR, -HOUR] {
        let host = fleet.boot(&["pa"], skew);
        fleet.delegate(host, 7, 1);
    }
    fleet.settle();
    let times: Vec<_> = fleet.sent.iter().map(|sent| sent.at).collect();
    assert!(times.len() == 18 && times.windows(7).all(|run| run[6] - run[0] >= 60_000), "{times:?}");
    assert!(times[17] < 130_000, "{times:?}");
}

#[test]
fn a_budget_is_overshot_by_at_most_one_request_over_all_hosts_and_no_child_fails_of_a_reservation() {
    for answers in [1, 4, 15] {
        let mut fleet = Fleet::new(budget(answers));
        for _ in 0..3 {
            fleet.boot(&["pa", "pb"], 0);
        }
        (0..3).for_each(|host| fleet.delegate(host, 4, 2));
        fleet.settle();
        let sent = u32::try_from(fleet.to("pa").count()).unwrap();
        assert!(finished(&fleet) == 12 && sent <= answers + 1, "{sent} of {answers}");
        assert!((fleet.store.booked() - f64::from(sent * TOKENS)).abs() < 1e-6);
    }
    let mut fleet = fleet(3, budget(12));
    (0..3).for_each(|host| fleet.delegate(host, 4, 1));
    fleet.settle();
    assert_eq!(finished(&fleet), 12);
}

#[test]
fn what_the_ledger_held_before_a_budget_was_set_counts_once_for_all_hosts() {
    let mut fleet = fleet(2, budget(10));
    let total = json!({ "scope": "2027-01-15", "provider": "pa", "model": "m", "requests": 6, "tokens": 6 * TOKENS, "cost": 0 });
    for host in 0..2 {
        fleet.tell(host, |engine| {
            engine.absorb_ledger(&from_value(json!({ "days": [total], "sessions": [] })).unwrap());
        });
    }
    (0..2).for_each(|host| fleet.delegate(host, 8, 1));
    fleet.settle();
    assert_eq!(fleet.sent.len(), 4);
}

#[test]
fn hosts_learn_a_limit_together_and_a_later_run_starts_from_it() {
    let mut fleet = fleet(3, json!({}));
    fleet.capacity.0 = 4;
    (0..3).for_each(|host| fleet.delegate(host, 4, 3));
    fleet.settle();
    let refusals = |fleet: &Fleet, since| fleet.sent.iter().filter(|sent| sent.refused && sent.at >= since).count();
    assert!(finished(&fleet) == 12 && refusals(&fleet, 0) <= 13, "{:#?}", fleet.sent);

    (0..3).for_each(|host| fleet.quit(host));
    fleet.run(3_600_000);
    let (later, began) = (fleet.boot(&["pa"], 0), fleet.now);
    fleet.delegate(later, 12, 1);
    fleet.settle();
    assert!(refusals(&fleet, began) <= 2 && fleet.peak(began) == 4);
}

#[test]
fn hosts_that_burst_together_do_not_take_each_others_refused_requests_for_served_ones() {
    let mut refused_again = Vec::new();
    for (hosts, delay, stagger) in [(2, 1, 0), (3, 1, 7), (3, 4, 0), (3, 4, 15), (3, 8, 11), (5, 2, 5), (5, 6, 9)] {
        let mut fleet = fleet(hosts, json!({}));
        fleet.capacity.0 = 4;
        for host in 0..hosts {
            fleet.hosts[host].line = Line::Up(delay);
            fleet.delegate(host, 4, 1);
            fleet.run(stagger);
        }
        fleet.run(900);
        refused_again.push(fleet.sent.len().saturating_sub(4 * hosts));
        fleet.run(600);
        assert_eq!(fleet.peak(1000), 4, "too low a limit was learned");
    }
    assert!(refused_again.iter().all(|count| *count <= 1), "{refused_again:?}");
}

#[test]
fn a_later_run_knows_a_stall_by_the_first_token_times_of_an_earlier_one() {
    for (earlier_answers, cuts) in [(0, 0), (20, 1)] {
        let mut fleet = Fleet::new(json!({}));
        let earlier = fleet.boot(&["pa", "pb"], 0);
        for _ in 0..earlier_answers {
            fleet.delegate(earlier, 1, 1);
            fleet.run(300);
            fleet.stream(earlier, 10);
            fleet.settle();
        }
        fleet.quit(earlier);
        fleet.answer_ms = 600_000;
        let later = fleet.boot(&["pa", "pb"], 0);
        fleet.delegate(later, 1, 1);
        fleet.run(20_000);
        assert_eq!(fleet.hosts[later].cuts, cuts);
    }
}

#[test]
fn a_spent_plan_rests_on_every_host_until_any_resets_it() {
    let mut fleet = Fleet::new(json!({}));
    fleet.capacity =
        (0, json!({ "code": "QUOTA", "message": "403 You have reached your usage limit. It resets in 3 hours" }));
    let [finder, other] = [HOUR, -HOUR].map(|skew| fleet.boot(&["pa", "pb"], skew));
    for host in [finder, other] {
        fleet.delegate(host, 1, 1);
        fleet.run(1100);
    }
    assert_eq!((fleet.to("pa").count(), finished(&fleet)), (1, 2));

    fleet.capacity.0 = usize::MAX;
    fleet.tell(other, |engine| engine.reset(Some(&Route { provider: "pa".into(), model: "m".into() })));
    fleet.run(2000);
    fleet.delegate(finder, 3, 1);
    fleet.settle();
    assert_eq!(fleet.to("pa").count(), 4);
}

/// Whether a new host sends to `pa`, which it prefers, after one child there has met each of `answers` in turn.
fn is_used_elsewhere_after(answers: &[Option<(&str, &str)>]) -> bool {
    let mut fleet = fleet(1, json!({}));
    fleet.delegate(0, 1, 1);
    for (earlier, answer) in answers.iter().enumerate() {
        let refusal = answer.map(|(code, message)| (0, json!({ "code": code, "message": message })));
        fleet.capacity = refusal.unwrap_or((usize::MAX, json!(null)));
        while fleet.sent.len() == earlier {
            assert!(fleet.now < 60_000, "{:?}", fleet.hosts[0].failures);
            fleet.run(10);
        }
    }
    fleet.run(1100);
    fleet.quit(0);
    fleet.capacity.0 = usize::MAX;
    let next = fleet.boot(&["pa", "pb"], 0);
    fleet.delegate(next, 1, 1);
    fleet.settle();
    fleet.to("pa").any(|sent| sent.host == next)
}

#[test]
fn a_passing_error_neither_erases_a_stated_reset_for_other_hosts_nor_leaves_them_a_stale_rest() {
    let (stated, guessed) = (Some(("QUOTA", "Your quota resets in 3 hours")), Some(("QUOTA", "402")));
    let (passing, answer) = (Some(("SERVER", "503")), None);
    assert!(!is_used_elsewhere_after(&[guessed]));
    assert!(!is_used_elsewhere_after(&[stated, passing]));
    assert!(is_used_elsewhere_after(&[guessed, passing, answer]));
    assert!(is_used_elsewhere_after(&[stated, answer]));
}
