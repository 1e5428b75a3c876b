//! The keys `currency` and `prices` of the `yardmaster` row.

use std::{cell::LazyCell, rc::Rc};

use super::{
    MAX_ITEMS,
    peak::{LazyZones, peak},
    reader::{Fields, Node},
};
use crate::{
    IndexMap,
    prices::{Currency, Price, PriceConfig, Tariff, Zones},
    route::Route,
    text::text,
};

const CURRENCIES: [(&str, Currency); 2] = [("USD", Currency::Usd), ("CNY", Currency::Cny)];
const DOLLAR_SIGNS: [&str; 4] = ["USD", "$", "US$", "美元"];
const YUAN_SIGNS: [&str; 6] = ["CNY", "RMB", "¥", "￥", "元", "人民币"];
const PRICE_KEYS: [&str; 4] = ["input", "output", "cacheRead", "cacheWrite"];
const TARIFF_KEYS: [&str; 7] = ["input", "output", "cacheRead", "cacheWrite", "offPeak", "peak", "currency"];

pub(super) fn read(row: &Fields<'_>) -> PriceConfig {
    let currency = row.optional("currency", |node| node.choice(&CURRENCIES));
    let reader = Reader { currency, zones: LazyCell::new(Zones::load) };
    PriceConfig { currency, own: row.optional("prices", |node| reader.tariffs(node)).unwrap_or_default() }
}

/// The currency that a code or a sign stands for.
fn signed(sign: &str) -> Option<Currency> {
    let among = |signs: &[&str]| signs.iter().any(|known| known.eq_ignore_ascii_case(sign));
    among(&DOLLAR_SIGNS).then_some(Currency::Usd).or_else(|| among(&YUAN_SIGNS).then_some(Currency::Cny))
}

struct Reader {
    currency: Option<Currency>,
    zones: LazyZones,
}

impl Reader {
    fn tariffs(&self, node: &Node<'_>) -> Option<IndexMap<Route, Rc<Tariff>>> {
        let mut tariffs = IndexMap::default();
        for (provider, models) in node.named()? {
            for (model, node) in models.named().unwrap_or_default() {
                let route = Route { provider: provider.clone(), model };
                tariffs.extend(self.tariff(&node).map(|tariff| (route, Rc::new(tariff))));
            }
            if tariffs.len() > MAX_ITEMS {
                return node.refuse(text!(
                    "prices too many routes; keep at most {MAX_ITEMS}",
                    "定价的路由过多；最多 {MAX_ITEMS} 条"
                ));
            }
        }
        Some(tariffs)
    }

    fn tariff(&self, node: &Node<'_>) -> Option<Tariff> {
        let fields = node.fields(&TARIFF_KEYS)?;
        fields.optional("currency", |node| self.check_currency(node, node.words()?));
        let price = self.price(&fields);
        let off_peak = match (fields.get("offPeak"), fields.get("peak")) {
            (None, None) => None,
            (Some(price), Some(hours)) => {
                let price = price.fields(&PRICE_KEYS).and_then(|fields| self.price(&fields));
                price.zip(peak(&hours, &self.zones).map(Rc::new))
            }
            (Some(_), None) => fields.at("peak").refuse(text!(
                "is required with offPeak; add it, as in {{ days: mon-fri, hours: 09:00-18:00, timeZone: Asia/Shanghai }}",
                "设置 offPeak 时为必填项；请补上，例如 {{ days: mon-fri, hours: 09:00-18:00, timeZone: Asia/Shanghai }}"
            )),
            (None, Some(_)) => fields.at("offPeak").refuse(text!(
                "is required with peak; add the prices outside those hours",
                "设置 peak 时为必填项；请补上高峰时段之外的价格"
            )),
        };
        Some(Tariff { price: price?, off_peak, tiers: Vec::new() })
    }

    fn price(&self, fields: &Fields<'_>) -> Option<Price> {
        let amount = |node: &Node<'_>| self.amount(node);
        let [input, output] = ["input", "output"].map(|key| fields.required(key, amount));
        let [cache_read, cache_write] = ["cacheRead", "cacheWrite"].map(|key| fields.optional(key, amount).or(input));
        Some(Price { input: input?, output: output?, cache_read: cache_read?, cache_write: cache_write? })
    }

    /// A number, or one with its currency as price lists write it: `$0.30`, `2 元`.
    fn amount(&self, node: &Node<'_>) -> Option<f64> {
        let is_numeral = |c: char| c.is_ascii_digit() || matches!(c, '.' | '-');
        let words = node.text().unwrap_or_default();
        let (sign, number) = (words.trim_matches(is_numeral).trim(), words.trim_matches(|c| !is_numeral(c)));
        let is_code = sign.len() == 3 && sign.bytes().all(|byte| byte.is_ascii_uppercase());
        match number.parse::<f64>() {
            Ok(amount) if amount >= 0.0 && (is_code || signed(sign).is_some() || ["€", "£"].contains(&sign)) => {
                self.check_currency(node, sign).map(|()| amount)
            }
            _ => node.amount(),
        }
    }

    /// Costs are added up, so all prices must be in one currency.
    fn check_currency(&self, node: &Node<'_>, sign: &str) -> Option<()> {
        let given = crate::text::one_line(sign, 10);
        match self.currency {
            Some(currency) if signed(sign) == Some(currency) => Some(()),
            Some(currency) => node.refuse(text!(
                "is in {given}, but the row's currency is {currency}; convert the price to {currency}",
                "使用的货币是 {given}，而本行的 currency 是 {currency}；请将价格换算为 {currency}"
            )),
            None => node.refuse(text!(
                "is in {given}, but the row has no currency; set currency to USD or CNY, or write plain numbers in one currency",
                "使用的货币是 {given}，但本行未设置 currency；请将 currency 设为 USD 或 CNY，或统一用同一种货币的纯数字"
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::config::Limits;

    fn row(price: &Value) -> String {
        json!({ "currency": "usd", "prices": { "p": { "m": price } } }).to_string()
    }

    fn with_peak(peak: &Value) -> String {
        row(&json!({ "input": 2, "output": 8, "offPeak": { "input": 1, "output": 4 }, "peak": peak }))
    }

    fn problem(json: &str) -> String {
        let problems = Limits::read(json).problems;
        assert_eq!(problems.len(), 1, "{problems:?}");
        problems[0].to_string()
    }

    #[test]
    fn a_price_may_carry_the_rows_currency_and_no_other() {
        let plain = Limits::read(&row(&json!({ "input": 0.3, "output": 1.2 }))).config.unwrap();
        let signed = json!({ "input": "$0.30", "output": "1.2 USD", "currency": "USD" });
        assert_eq!(Limits::read(&row(&signed)).config.unwrap(), plain);

        assert_eq!(
            problem(&row(&json!({ "input": "2 元", "output": 8 }))),
            "prices.p.m.input: is in 元, but the row's currency is USD; convert the price to USD"
        );
        assert!(
            problem(&row(&json!({ "input": 2, "output": 8, "currency": "CNY" }))).contains("m.currency: is in CNY")
        );
        assert!(problem(&row(&json!({ "input": "€2", "output": 8 }))).contains("is in €"));
        assert!(problem(&row(&json!({ "input": "-$2", "output": 8 }))).contains("must be a number, 0 or more"));
        assert_eq!(problem(r#"{"currency": "EUR"}"#), "currency: unknown value; use one of: USD, CNY");
        assert!(problem(r#"{"prices": {"p": {"m": {"input": "$1", "output": 1}}}}"#).contains("set currency"));
    }

    #[test]
    fn peak_hours_as_people_write_them_read_alike() {
        let read = |peak| Limits::read(&with_peak(&peak)).config.unwrap();
        let clean = read(json!({
            "days": ["mon", "tue", "wed", "thu", "fri"], "hours": ["09:00-12:00", "22:00-02:00"], "timeZone": "+08:00"
        }));
        for peak in [
            json!({ "days": "Monday - Friday", "hours": "9-12, 22-2", "timeZone": "UTC+8" }),
            json!({ "days": "weekdays", "hours": ["9:00 – 12:00", "22:00 to 2:00"], "timeZone": "gmt +8" }),
            json!({ "days": "周一至周五", "hours": "9：00～12：00、22:00-02:00", "timeZone": "UTC+08:00" }),
        ] {
            assert_eq!(read(peak), clean);
        }
    }

    #[test]
    fn a_faulty_peak_names_its_path_and_its_mend() {
        let fault =
            |days, hours: Value, zone| problem(&with_peak(&json!({ "days": days, "hours": hours, "timeZone": zone })));
        assert_eq!(
            fault("mon", json!("9-12"), "Asia/Shangai"),
            "prices.p.m.peak.timeZone: unknown time zone; did you mean Asia/Shanghai?"
        );
        assert!(fault("mon", json!("9-12"), "CST").contains("such as Asia/Shanghai or UTC+8"));
        assert!(fault("mon", json!("9-12"), "").contains("timeZone: is required"));
        assert!(fault("mo-fx", json!("9-12"), "UTC").contains("peak.days: must be days"));
        for hours in [json!("9-25"), json!("9-9"), json!("9:60-12"), json!(9), json!([]), json!("9am-5pm")] {
            assert!(fault("mon", hours, "UTC").contains("peak.hours: must be spans"));
        }
        let lone = json!({ "input": 2, "output": 8, "offPeak": { "input": 1, "output": 4 } });
        assert!(problem(&row(&lone)).starts_with("prices.p.m.peak: is required with offPeak"));
    }
}
