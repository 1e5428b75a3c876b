use jiff::{Timestamp, civil::Weekday};

use super::*;

fn at(time: &str) -> Instant {
    Instant::from_millis(time.parse::<Timestamp>().unwrap().as_millisecond().cast_unsigned())
}

fn route(name: &str) -> Route {
    let (provider, model) = name.split_once('/').unwrap();
    Route { provider: provider.into(), model: model.into() }
}

fn in_dollars(addresses: &[(&str, &str)]) -> Prices {
    let mut prices = Prices::default();
    prices.configure(&PriceConfig { currency: Some(Currency::Usd), ..PriceConfig::default() }, [].into_iter());
    prices.locate(addresses.iter().map(|(id, address)| ((*id).into(), (*address).into())));
    prices
}

fn input(prices: &Prices, name: &str, prompt: u64, time: &str) -> Option<f64> {
    prices.price(&route(name), prompt, at(time)).map(|price| price.input)
}

const TUESDAY_PEAK: &str = "2027-01-05T09:00+08";

#[test]
fn there_are_no_built_in_prices_without_a_currency() {
    assert_eq!(input(&Prices::default(), "deepseek-official/flash", 0, TUESDAY_PEAK), None);
}

#[test]
fn nights_weekends_and_holidays_are_off_peak() {
    let prices = in_dollars(&[]);
    let flash = |time| input(&prices, "deepseek-official/flash", 0, time);
    assert_eq!(flash(TUESDAY_PEAK), Some(2.0));
    for time in ["2027-01-05T08:59+08", "2027-01-05T12:00+08", "2027-01-09T10:00+08", "2027-01-01T10:00+08"] {
        assert_eq!(flash(time), Some(1.0), "{time}");
    }
}

#[test]
fn a_vendor_is_known_by_its_address_before_its_id() {
    let prices = in_dollars(&[
        ("mine", "https://api.deepseek.com/v1"),
        ("glm", "https://open.bigmodel.cn/api/paas/v4"),
        ("deepseek-official", "https://proxy.example/v1"),
        ("other", "https://api.deepseek.com.example/v1"),
    ]);
    assert_eq!(input(&prices, "mine/flash", 0, TUESDAY_PEAK), Some(2.0));
    assert_eq!(input(&prices, "deepseek-official/flash", 0, TUESDAY_PEAK), Some(2.0));
    assert_eq!(input(&prices, "glm/glm-5", 0, TUESDAY_PEAK), None, "that vendor has no price in dollars");
    assert_eq!(input(&prices, "other/flash", 0, TUESDAY_PEAK), None);
}

#[test]
fn a_snapshot_has_its_models_price_and_a_newer_model_has_none() {
    let prices = in_dollars(&[]);
    for name in ["glm/GLM-5", "glm/glm-5-20260406", "glm/glm-5-2026-04-06"] {
        assert_eq!(input(&prices, name, 0, TUESDAY_PEAK), Some(3.0), "{name}");
    }
    for name in ["glm/glm-5.4", "glm/glm-5-turbo", "glm/glm-5-1"] {
        assert_eq!(input(&prices, name, 0, TUESDAY_PEAK), None, "{name}");
    }
}

#[test]
fn a_long_prompt_pays_its_tier() {
    let prices = in_dollars(&[]);
    assert_eq!(input(&prices, "glm/glm-5", 200_000, TUESDAY_PEAK), Some(3.0));
    assert_eq!(input(&prices, "glm/glm-5", 200_001, TUESDAY_PEAK), Some(6.0));
}

#[test]
fn the_owners_price_wins_and_the_list_says_which_is_in_force() {
    let mut prices = in_dollars(&[("glm", "https://api.z.ai/api/coding/paas/v4")]);
    assert!(prices.is_subscription(&route("glm/glm-5")));

    let price = Price { input: 7.0, output: 7.0, cache_read: 7.0, cache_write: 7.0 };
    let own = [(route("glm/glm-5"), Rc::new(Tariff { price, off_peak: None, tiers: Vec::new() }))];
    let config = PriceConfig { currency: Some(Currency::Usd), own: own.into_iter().collect() };
    prices.configure(&config, ["kimi".into()].into_iter());
    let list = prices.list(["glm/glm-5", "deepseek-official/flash", "kimi/k3"].map(route), at("2027-01-08T12:07+08"));

    let [glm, flash, kimi] = &list.routes[..] else { panic!() };
    assert_eq!((glm.source, glm.rates, glm.subscription), (Some(PriceSource::Owner), Some(price), false));
    assert_eq!((flash.source, flash.period), (Some(PriceSource::BuiltIn), Some(PricePeriod::OffPeak)));
    assert_eq!(flash.until, Some(at("2027-01-11T09:00+08")));
    assert_eq!((kimi.source, kimi.subscription), (None, true));
    assert_eq!(list.table_date.unwrap().to_string(), "2026-10-15");
}

#[test]
fn a_peak_follows_summer_time_and_runs_past_midnight() {
    let zone = Zones::load().get("america/new york").unwrap();
    let hours = std::iter::once(22 * 60 + 10..26 * 60).collect();
    let peak = Peak { days: vec![Weekday::Friday], hours, zone, holidays: Vec::new() };
    assert!(peak.holds(at("2027-01-09T01:59-05")));
    assert!(!peak.holds(at("2027-01-08T01:59-05")));
    assert!(peak.holds(at("2027-07-09T22:10-04")));
    assert!(!peak.holds(at("2027-07-10T01:30-05")));
    assert_eq!(peak.next_change(at("2027-03-13T12:00:30-05")), Some(at("2027-03-19T22:10-04")));
}
