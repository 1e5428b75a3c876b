//! The built-in prices: those of the npm package genai-prices, with what it lacks from vendors.json.
//!
//! The package has only dollars, and knows neither weekdays nor holidays, nor the day it was published.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xshell::cmd;

use crate::workspace::Workspace;

pub(super) const PACKAGE: &str = "@pydantic/genai-prices";
/// In the order of the core's `Price`.
const KINDS: [&str; 4] = ["input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok"];

#[derive(Deserialize)]
struct Supplement {
    source: Release,
    subscriptions: Vec<String>,
    /// By the package's id.
    vendors: BTreeMap<String, Vendor>,
}

#[derive(Deserialize)]
struct Release {
    version: String,
    published: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Vendor {
    hosts: Vec<String>,
    providers: Vec<String>,
    peak: Option<Value>,
    /// Models that are no longer served, whose hours differ from `peak`.
    #[serde(default)]
    retired: Vec<String>,
    /// The vendor's own list in yuan.
    #[serde(default)]
    in_yuan: Map<String, Value>,
    /// Set if the vendor bills only in yuan: the rate at which the package made dollars of them.
    converted_from_yuan_at: Option<f64>,
}

#[derive(Deserialize)]
struct Provider {
    id: String,
    models: Vec<Model>,
}

#[derive(Deserialize)]
struct Model {
    id: String,
    r#match: Value,
    /// One price, or a list of prices that each hold from a date or during some hours.
    prices: Value,
}

/// The tables in dollars and in yuan.
pub(super) fn tables(workspace: &Workspace) -> Result<[Value; 2]> {
    let sh = &workspace.sh;
    let Supplement { source, subscriptions, vendors } = serde_json::from_str(include_str!("vendors.json"))?;
    let manifest: Value = serde_json::from_str(&sh.read_file(format!("node_modules/{PACKAGE}/package.json"))?)?;
    ensure!(manifest["version"] == source.version, "{PACKAGE} has changed; update `source` in vendors.json");

    // With no update asked for, this gives the prices that the package holds.
    let script = format!("require('{PACKAGE}').waitForUpdate().then((all) => console.log(JSON.stringify(all)))");
    let providers: Vec<Provider> = serde_json::from_str(&cmd!(sh, "node --eval {script}").read()?)?;

    let mut tables = [Vec::new(), Vec::new()];
    for (id, vendor) in &vendors {
        let provider = providers.iter().find(|it| it.id == *id).with_context(|| format!("{PACKAGE} has no {id}"))?;
        let listed = models(provider, vendor)?;
        let by_currency = match vendor.converted_from_yuan_at {
            None => [listed, vendor.in_yuan.clone()],
            Some(_) => [Map::new(), listed],
        };
        for (table, models) in tables.iter_mut().zip(by_currency) {
            // A vendor with no price keeps its hosts, so that its routes do not take another's prices by their id.
            let providers = if models.is_empty() { &[][..] } else { &vendor.providers };
            table.push(json!({ "hosts": vendor.hosts, "providers": providers, "peak": vendor.peak, "models": models }));
        }
    }
    Ok(tables.map(|vendors| json!({ "date": source.published, "subscriptions": subscriptions, "vendors": vendors })))
}

fn models(provider: &Provider, vendor: &Vendor) -> Result<Map<String, Value>> {
    let mut models = Map::new();
    for model in provider.models.iter().filter(|model| !vendor.retired.contains(&model.id)) {
        let Some(tariff) = tariff(&model.prices, vendor.converted_from_yuan_at) else { continue };
        ensure!(
            tariff.get("offPeak").is_none() || vendor.peak.is_some(),
            "vendors.json lacks the peak of {}",
            model.id
        );
        for name in names(&model.r#match).into_iter().chain([model.id.as_str()]) {
            models.entry(name.to_lowercase()).or_insert_with(|| tariff.clone());
        }
    }
    Ok(models)
}

/// The names that a match spells out.
fn names(rule: &Value) -> Vec<&str> {
    match rule["or"].as_array() {
        Some(rules) => rules.iter().flat_map(names).collect(),
        None => ["equals", "starts_with", "contains"].into_iter().filter_map(|kind| rule[kind].as_str()).collect(),
    }
}

/// The newest price of a model, unless it does not charge for both a prompt and an answer.
fn tariff(prices: &Value, to_yuan: Option<f64>) -> Option<Value> {
    let newest = |by_hour: bool| {
        let mut periods = prices.as_array()?.iter();
        Some(&periods.rfind(|it| (it["constraint"]["type"] == "time_of_date") == by_hour)?["prices"])
    };
    let usual = newest(false).unwrap_or(prices);
    if let Some(peak) = newest(true) {
        return Some(json!({ "price": price(peak, 0, to_yuan)?, "offPeak": price(usual, 0, to_yuan)? }));
    }
    let mut tariff = json!({ "price": price(usual, 0, to_yuan)? });
    if let Some(tiers) = usual["input_mtok"]["tiers"].as_array() {
        let starts = tiers.iter().filter_map(|tier| tier["start"].as_u64());
        tariff["tiers"] = starts.map(|start| json!([start, price(usual, start + 1, to_yuan)])).collect();
    }
    Some(tariff)
}

fn price(prices: &Value, prompt_tokens: u64, to_yuan: Option<f64>) -> Option<[f64; 4]> {
    let rate = |rate: &Value| {
        let reached = |tier: &&Value| tier["start"].as_u64().is_some_and(|start| prompt_tokens > start);
        let tier = rate["tiers"].as_array().and_then(|tiers| tiers.iter().rfind(reached));
        let dollars = rate.as_f64().or_else(|| tier.map_or(&rate["base"], |tier| &tier["price"]).as_f64())?;
        // Two significant digits undo the package's rounding.
        to_yuan.map_or(Some(dollars), |per_dollar| format!("{:.1e}", dollars * per_dollar).parse().ok())
    };
    let [input, output, cache_read, cache_write] = KINDS.map(|kind| rate(&prices[kind]));
    Some([input?, output?, cache_read.or(input)?, cache_write.or(input)?])
}
