use super::*;

#[test]
fn a_request_waits_for_a_reservation_and_goes_when_it_is_returned() {
    let mut host = Host::with_budget(&json!({"per": "day", "tokens": 20_000}));
    let first = host.reserve(Estimate { output_cap: None, ..SMALL });
    assert_eq!(host.check(), Verdict::Wait(Some(0)));
    host.book(first, answer(1000, 100));
    assert_eq!(host.check(), Verdict::Allowed);
    let refused = host.reserve(Estimate { output_cap: None, ..SMALL });
    host.quota.cancel(refused);
    assert_eq!((host.budget().used, host.budget().in_flight), (1100.0, 0.0));
}

#[test]
fn an_answer_that_outgrows_its_reservation_holds_what_it_has_streamed() {
    let mut host = Host::with_budget(&json!({"per": "day", "tokens": 50_000}));
    let mut open = host.reserve(Estimate { output_cap: None, ..SMALL });
    assert_eq!(host.check(), Verdict::Allowed);
    host.quota.streamed(&mut open, 400_000, host.now);
    assert_eq!(host.check(), Verdict::Wait(Some(0)));
    assert!(open.claims[0].amount > 50_000.0);
    host.quota.cancel(open);
    assert_eq!(host.check(), Verdict::Allowed);
}

#[test]
fn a_route_that_has_given_a_longer_answer_holds_that_much() {
    let mut host = Host::with_budget(&json!({"per": "day", "tokens": 1_000_000}));
    let uncapped = Estimate { output_cap: None, ..SMALL };
    let first = host.reserve(uncapped);
    host.book(first, answer(1000, 90_000));
    assert_near(host.reserve(uncapped).claims[0].amount, 91_000.0);
}

#[test]
fn a_spent_budget_says_when_it_renews_and_does_so() {
    let mut host = Host::with_budget(&json!({"per": "day", "tokens": 4400, "provider": "pa"}));
    assert_eq!(host.drain(), 4);
    assert_eq!(host.why(), "the budget of 4400 tokens per day on pa is spent; it renews at 2027-01-06 00:00:00 +08");
    host.wait(12 * HOUR);
    assert_eq!(host.drain(), 4);
}

#[test]
fn of_two_spent_budgets_the_longer_is_named_and_alike_ones_count_once() {
    let budgets = json!([{"per": "day", "requests": 2}, {"per": "week", "requests": 2}, {"per": "day", "requests": 9}]);
    let mut host = Host::new(&json!({"budgets": budgets}));
    assert_eq!(host.drain(), 2);
    assert_eq!(host.why(), "the budget of 2 requests per week is spent; it renews at 2027-01-11 00:00:00 +08");
}

#[test]
fn a_duration_runs_from_first_use() {
    let mut host = Host::with_budget(&json!({"per": "5h", "requests": 3}));
    assert_eq!(host.budget().renews_at, None);
    host.wait(HOUR);
    host.spend();
    host.wait(4 * HOUR);
    assert_eq!(host.drain(), 2);
    assert_eq!(host.why(), "the budget of 3 requests per 5h is spent; it renews at 2027-01-05 18:00:00 +08");
    host.wait(HOUR);
    assert_eq!(host.drain(), 3);
}

#[test]
fn a_sliding_window_gives_back_each_request_in_its_turn() {
    let mut host = Host::with_budget(&json!({"per": "5h", "requests": 3, "sliding": true}));
    host.spend();
    host.wait(4 * HOUR);
    assert_eq!(host.drain(), 2);
    assert_eq!(host.why(), "the budget of 3 requests in any 5h is spent; it renews at 2027-01-05 17:00:00 +08");
    host.wait(HOUR);
    assert_eq!(host.drain(), 1);
    assert_eq!(host.budget().renews_at, Some(host.now + 4 * HOUR));
}

#[test]
fn each_session_has_a_budget_of_its_own() {
    let mut host = Host::with_budget(&json!({"per": "session", "tokens": 2000}));
    assert_eq!(host.drain(), 2);
    assert!(host.why().ends_with("it renews with a new session"));
    host.session = "other".into();
    assert_eq!(host.drain(), 2);
}

#[test]
fn the_owner_is_warned_once_at_four_fifths() {
    let mut host = Host::with_budget(&json!({"per": "session", "requests": 5}));
    let warned: Vec<_> = (0..5).map(|_| host.spend().warnings.len()).collect();
    assert_eq!(warned, [0, 0, 0, 1, 0]);
}

#[test]
fn what_the_ledger_says_was_spent_stays_spent_without_any_counter() {
    let mut host = Host::with_budget(&json!({"per": "week", "tokens": 5000}));
    let total =
        |scope, tokens| Total { scope, provider: "pa".into(), model: "m".into(), requests: 1, tokens, cost: 0.0 };
    host.quota.absorb_ledger(&[total(date(2027, 1, 3), 9000), total(date(2027, 1, 4), 3000)], &[]);
    let reservation = host.reserve(SMALL);
    assert_near(reservation.claims[0].limit, 2000.0);
    host.quota.cancel(reservation);
    assert_eq!(host.drain(), 2);
}

#[test]
fn an_edit_keeps_what_was_spent_and_reserved() {
    let mut host = Host::with_budget(&json!({"per": "5h", "tokens": 9000}));
    host.spend();
    let open = host.reserve(SMALL);
    host.configure(&json!({"budgets": [{"per": "day", "tokens": 9000}, {"per": "300 min", "tokens": 2000}]}));
    assert_eq!((host.check(), host.budget().used), (Verdict::Wait(Some(1)), 1100.0));
    host.book(open, answer(1000, 100));
    assert!(host.why().starts_with("the budget of 2000 tokens per 5h is spent"));
}

#[test]
fn a_budget_that_is_removed_in_mid_request_is_still_charged_its_estimate() {
    let mut host = Host::with_budget(&json!({"per": "5h", "tokens": 9000}));
    let open = host.reserve(SMALL);
    let estimate = open.if_lost.clone();
    host.configure(&json!({"maxWaitMs": 1000}));
    assert_ne!(estimate.len(), 0);
    assert_eq!(host.book(open, answer(1000, 100)).charges, estimate);
}

#[test]
fn a_clock_that_jumps_ahead_and_back_leaves_the_day_spent() {
    let mut host = Host::with_budget(&json!({"per": "day", "requests": 2}));
    host.drain();
    host.wait(3 * DAY);
    host.spend();
    host.quota.calendar.behind = 3 * DAY;
    assert!(host.why().ends_with("it renews at 2027-01-06 00:00:00 +08"));
    assert_eq!(host.budget().renews_at, Some(host.now + 12 * HOUR));
    host.wait(12 * HOUR);
    assert_eq!(host.drain(), 2);
}

#[test]
fn money_is_counted_only_where_it_has_a_price_and_is_paid() {
    let mut host = Host::with_budget(&json!({"per": "day", "cost": 0.002}));
    assert!(host.why().starts_with("it has no price"));
    host.rates.price = Some(PRICE);
    assert_eq!(host.drain(), 2);
    host.rates.subscription = true;
    assert_eq!((host.check(), host.spend().bill.cost), (Verdict::Allowed, Some(0.0)));
}

#[test]
fn a_forecast_is_given_only_if_the_pace_ends_before_the_window() {
    let mut host = Host::with_budget(&json!({"per": "10h", "requests": 4}));
    host.spend();
    host.wait(HOUR);
    assert_eq!(host.budget().runs_out_at, Some(host.now + 3 * HOUR));
    host.wait(2 * HOUR);
    assert_eq!(host.budget().runs_out_at, None);
}

#[test]
fn a_whole_route_in_either_key_means_that_route() {
    for key in ["provider", "model"] {
        let row = json!({"budgets": [{"per": "day", "requests": 1, key: "pa/m"}]});
        let mut host = Host::new(&row);
        let installed = [InstalledProvider { id: "pa".into(), models: vec!["m".into(), "n".into()], address: None }];
        assert_eq!(Slips::find(&Limits::read(&row.to_string()).config.unwrap(), &installed, &[]).problems, []);
        assert_eq!(host.drain(), 1);
        host.route.model = "n".into();
        assert_eq!(host.check(), Verdict::Allowed);
    }
}
