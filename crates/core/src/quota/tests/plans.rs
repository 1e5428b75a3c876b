use super::*;

impl Host {
    /// Reads one five-hour window.
    fn read(&mut self, used: f64, resets_in: Duration) {
        let window = ReadWindow { length: Some(5 * HOUR), used, resets_at: Some(self.now + resets_in), size: None };
        self.quota.read("pa", PlanReading { windows: vec![window], balance: None }, self.now);
    }

    fn is_stale(&self) -> bool {
        self.quota.is_reading_stale("pa", self.main_agent, self.now)
    }
}

#[test]
fn children_leave_the_reserve_only_while_a_main_agent_uses_the_plan() {
    let mut host = Host::with_plan(&json!({"reserve": 20, "windows": [{"every": "5h", "requests": 40}]}));
    host.main_agent = true;
    assert_eq!(host.drain(), 32);
    assert_eq!(
        host.why(),
        "the rest of its plan's window is kept for the main agent (plan.reserve); it resets at 2027-01-05 17:00:00 +08"
    );
    host.main_agent = false;
    assert_eq!(host.drain(), 8);
    assert!(host.why().starts_with("a window of its plan is used up"));
}

#[test]
fn a_main_agent_draws_on_the_plan_and_on_no_budget() {
    let mut host = Host::new(&json!({
        "providers": {"pa": {"plan": {"windows": [{"every": "week", "requests": 40}]}}},
        "budgets": [{"per": "week", "requests": 40, "provider": "pa"}],
    }));
    host.quota.book_main(&host.route, host.rates, SMALL, answer(1000, 100), host.now);
    assert_eq!((host.window().used, host.budget().used), (1.0, 0.0));
}

#[test]
fn a_plan_that_was_used_elsewhere_is_left_to_the_main_agent_until_its_reset() {
    let mut host = Host::with_plan(&json!({"usage": "kimi"}));
    host.main_agent = true;
    assert_eq!(host.check(), Verdict::Allowed);
    host.read(0.92, HOUR);
    assert!(host.why().ends_with("it resets at 2027-01-05 13:00:00 +08"));
    assert_eq!(host.window().name.en, "Usage per 5h on pa");
    host.wait(HOUR);
    assert!(host.check() == Verdict::Allowed && host.is_stale());
    assert_near(host.window().used, 0.0);
}

#[test]
fn between_readings_requests_are_counted_at_the_share_that_they_were_seen_to_take() {
    let mut host = Host::with_plan(&json!({"usage": "kimi"}));
    host.main_agent = true;
    for round in 0..5 {
        host.read(0.1 * f64::from(round), 4 * HOUR);
        (0..10).for_each(|_| drop(host.spend()));
        host.wait(MINUTE);
    }
    host.read(0.5, 4 * HOUR);
    assert!(!host.is_stale());
    assert!((39..=45).contains(&host.drain()));
    assert!(host.is_stale());
}

#[test]
fn readings_show_whether_a_plan_counts_tokens_or_requests() {
    for (by_size, share_of_a_large_one) in [(true, 5.0..11.0), (false, 0.8..1.2)] {
        let mut host = Host::with_plan(&json!({"usage": "minimax"}));
        host.rates.credits = Some(Price { input: 1000.0, output: 0.0, ..PRICE });
        let spend = |host: &mut Host, thousands: u32| {
            let reservation = host.reserve(SMALL);
            host.book(reservation, answer(u64::from(thousands) * 1000, 100));
        };
        let mut percent = 0;
        for thousands in [1, 8, 2, 5, 1, 3] {
            host.read(f64::from(percent) / 100.0, 4 * HOUR);
            (0..4).for_each(|_| spend(&mut host, thousands));
            percent += 4 * if by_size { thousands } else { 1 };
            host.wait(MINUTE);
        }
        host.read(f64::from(percent) / 100.0, 4 * HOUR);
        spend(&mut host, 10);
        let window = host.window();
        assert!(share_of_a_large_one.contains(&(window.used - f64::from(percent))), "{window:?}");
        assert_eq!(window.unit, ShownUnit::Percent);
    }
}

#[test]
fn a_stated_size_needs_no_learning() {
    let mut host = Host::with_plan(&json!({"usage": "glm"}));
    host.rates.credits = Some(Price { input: 10_000.0, output: 100_000.0, ..PRICE });
    let window = ReadWindow { length: None, used: 0.5, resets_at: Some(host.now + HOUR), size: Some(2000.0) };
    host.spend();
    host.quota.read("pa", PlanReading { windows: vec![window], balance: None }, host.now);
    host.spend();
    assert_near(host.window().used, 51.0);
    assert_near(host.quota.windows("pa", true, host.now).next().unwrap().left, 780.0);
}

#[test]
fn without_a_reserve_only_the_provider_can_say_that_its_plan_is_spent() {
    let mut host = Host::with_plan(&json!({"usage": "kimi"}));
    host.read(0.99, HOUR);
    assert_eq!(host.drain(), 10_000);
    host.read(1.0, HOUR);
    assert!(host.why().starts_with("a window of its plan is used up; it resets at"));
}

#[test]
fn an_empty_balance_stops_paid_routes_until_the_reading_is_old() {
    let mut host = Host::with_plan(&json!({"usage": "deepseek"}));
    let balance = Some(Balance { amount: -0.2, currency: "CNY".into() });
    host.quota.read("pa", PlanReading { windows: Vec::new(), balance }, host.now);
    assert!(host.why().starts_with("its provider reports no balance"));
    host.rates.price = Some(Price { input: 0.0, output: 0.0, ..PRICE });
    assert_eq!(host.check(), Verdict::Allowed);
    host.rates.price = None;
    host.wait(10 * MINUTE);
    assert_eq!(host.check(), Verdict::Allowed);
}

#[test]
fn a_store_out_of_reach_stops_shared_budgets_and_nothing_else() {
    let mut host = Host::new(&json!({
        "providers": {"pa": {"plan": {"windows": [{"every": "5h", "requests": 3}]}}},
        "budgets": [{"per": "day", "requests": 9, "provider": "pb"}, {"per": "session", "requests": 9}],
    }));
    host.quota.set_faults(None, Some("no answer".into()));
    assert_eq!(host.drain(), 3);
    host.route.provider = "pb".into();
    assert!(host.why().ends_with("while the store is out of reach") && host.budget().unknown);
}
