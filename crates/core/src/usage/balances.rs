//! The money that is left on metered keys.

use serde_json::Value;

use super::{
    Unreadable,
    endpoint::split,
    json::{items, number},
};
use crate::quota::Balance;

/// An account may have a wallet in each currency, of which all but one are usually empty.
pub(super) fn deepseek(body: &Value) -> Result<Balance, Unreadable> {
    let wallets = items(&body["balance_infos"]).filter_map(|wallet| {
        let is_code = |code: &&str| code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase());
        let currency = wallet["currency"].as_str().filter(is_code)?.into();
        Some(Balance { amount: number(&wallet["total_balance"])?, currency })
    });
    let mut balance = wallets.max_by(|a, b| a.amount.total_cmp(&b.amount)).ok_or(Unreadable::Shape)?;
    if body["is_available"] == false {
        balance.amount = balance.amount.min(0.0);
    }
    Ok(balance)
}

/// Cash may be negative while vouchers still pay, so only `available_balance` counts.
pub(super) fn moonshot(url: &str, body: &Value) -> Result<Balance, Unreadable> {
    if let Some(code) = number(&body["code"]).filter(|code| *code != 0.0) {
        return Err(Unreadable::Refused(code));
    }
    let amount = number(&body["data"]["available_balance"]).ok_or(Unreadable::Shape)?;
    let in_china = split(url).is_some_and(|(origin, _)| origin.rsplit('.').next() == Some("cn"));
    Ok(Balance { amount, currency: if in_china { "CNY" } else { "USD" }.into() })
}

/// Reads either the key's own limit, which it need not have, or the account's credits.
pub(super) fn openrouter(body: &Value) -> Result<Option<Balance>, Unreadable> {
    let data = &body["data"];
    let credits = || Some(number(&data["total_credits"])? - number(&data["total_usage"])?);
    match number(&data["limit_remaining"]).or_else(credits).filter(|amount| amount.is_finite()) {
        Some(amount) => Ok(Some(Balance { amount, currency: "USD".into() })),
        None if data["limit"].is_null() && number(&data["usage"]).is_some() => Ok(None),
        None => Err(Unreadable::Shape),
    }
}
