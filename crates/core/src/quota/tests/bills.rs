use super::*;

const PROMPT: Estimate = Estimate { prompt_tokens: 50_000, cached_tokens: 0, output_cap: None };

fn bill(estimate: Estimate, delivery: Delivery) -> Bill {
    let mut host = Host::new(&json!({"maxWaitMs": 1}));
    host.rates.price = Some(PRICE);
    let reservation = host.reserve(estimate);
    host.book(reservation, delivery).bill
}

#[test]
fn a_whole_report_is_booked_as_it_is() {
    let bill = bill(PROMPT, Delivery { streamed: 500, ..answer(31_000, 100) });
    assert_eq!((bill.usage.total(), bill.estimated_tokens()), (31_100, 0));
    assert_near(bill.cost.unwrap(), 0.0314);
}

#[test]
fn an_early_report_does_not_hide_what_was_streamed_after_it() {
    for complete in [false, true] {
        let bill = bill(PROMPT, Delivery { streamed: 40_000, complete, ..answer(31_000, 1) });
        assert_eq!((bill.usage.input_tokens, bill.usage.output_tokens), (31_000, 10_000));
        assert_eq!(bill.estimated_tokens(), 9_999);
    }
}

#[test]
fn a_prompt_reported_as_nothing_is_estimated() {
    assert_eq!(bill(PROMPT, answer(0, 100)).usage.total(), 50_100);
    let usage = Usage { cache_read_tokens: 20_000, ..Usage::default() };
    let booked = bill(PROMPT, Delivery { usage, ..answer(0, 0) }).usage;
    assert_eq!((booked.input_tokens, booked.cache_read_tokens), (30_000, 20_000));
}

#[test]
fn a_request_that_was_accepted_and_gave_nothing_costs_its_prompt() {
    for complete in [false, true] {
        assert_eq!(bill(PROMPT, Delivery { complete, ..Delivery::default() }).estimated_tokens(), 50_000);
    }
}

#[test]
fn an_estimate_prices_a_warm_cache_as_one() {
    let warm = Estimate { cached_tokens: 40_000, ..PROMPT };
    assert_near(bill(warm, Delivery::default()).cost.unwrap(), 0.014);
}

#[test]
fn an_absurd_count_gives_way_to_the_estimate_and_the_rest_is_believed() {
    assert_eq!(bill(PROMPT, answer(10_u64.pow(15), 100)).usage.total(), 50_100);
    assert_eq!(bill(PROMPT, Delivery { streamed: 400, ..answer(31_000, u64::MAX) }).usage.total(), 31_100);
}
