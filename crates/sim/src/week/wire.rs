//! What the core is told of each vendor: the user's configuration, and the provider's answers about usage.

use serde_json::{Value, json};

use super::{
    account::{Account, Window},
    market::{Time, Vendor},
};

pub(super) fn plan(vendor: Vendor) -> Option<Value> {
    let size = |index: usize| vendor.windows()[index].1;
    match vendor {
        Vendor::Alibaba => Some(json!({ "windows": [
            { "every": "5h", "requests": size(0), "sliding": true },
            { "every": "week", "requests": size(1) },
            { "every": "month", "requests": size(2) },
        ] })),
        Vendor::DeepseekFlash | Vendor::DeepseekPro => None,
        _ => Some(json!({ "usage": vendor.name() })),
    }
}

pub(super) fn price(vendor: Vendor) -> Option<Value> {
    let [input, cached, output] = vendor.list_price()?;
    let at = |rate: f64| json!({ "input": input * rate, "cacheRead": cached * rate, "output": output * rate });
    let mut price = at(1.0);
    if vendor.is_metered() {
        price["offPeak"] = at(0.5);
        price["peak"] = json!({ "days": "mon-fri", "hours": "9-12, 14-18", "timeZone": "UTC+8" });
    }
    Some(price)
}

/// All but GLM give whole percents. The simulation began `start` seconds after the epoch.
pub(super) fn usage(account: &Account, start: Time) -> Value {
    let percent = |index: usize| (account.windows[index].share_used() * 100.0).floor();
    let reset = |index: usize| account.windows[index].resets_at.map(|reset| (start + reset) * 1000);
    match account.vendor {
        Vendor::Kimi => {
            let view = |index| json!({ "used_ratio": percent(index) / 100.0, "reset_time": reset(index) });
            json!({ "usages": { "limit_5h": view(0), "limit_7d": view(1) } })
        }
        Vendor::Glm => {
            let limit = |index: usize, unit: u8, number: u8| {
                let Window { size, used, .. } = account.windows[index];
                json!({
                    "type": "CREDIT_LIMIT", "unit": unit, "number": number,
                    "usage": size, "currentValue": used.floor(), "nextResetTime": reset(index),
                })
            };
            json!({ "success": true, "data": { "limits": [limit(0, 3, 5), limit(1, 6, 1)] } })
        }
        Vendor::Minimax => json!({ "base_resp": { "status_code": 0 }, "model_remains": [{
            "model_name": "general",
            "current_interval_remaining_percent": 100.0 - percent(0), "end_time": reset(0),
            "current_weekly_remaining_percent": 100.0 - percent(1), "weekly_end_time": reset(1),
        }] }),
        Vendor::Opencode => {
            let view = |index| json!({ "percent": percent(index), "resetsAt": reset(index) });
            json!({ "usage": { "rolling": view(0), "weekly": view(1), "monthly": view(2) } })
        }
        Vendor::Alibaba | Vendor::DeepseekFlash | Vendor::DeepseekPro => Value::Null,
    }
}
