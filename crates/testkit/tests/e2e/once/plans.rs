//! Plans and balances, read from scripted providers.

use serde_json::{Value, json};
use yardmaster_testkit::{API_KEY, DEEPSEEK, Page, Provider};

use super::{manual::blocks, scene};
use crate::words::{limits, mentions, omits, pool};

fn page(body: &Value) -> Page {
    Page::Body(body.to_string())
}

fn kimi(used: u8) -> Page {
    page(&json!({ "user": { "id": "account-7" }, "usage": { "limit": "100", "used": used.to_string() } }))
}

fn glm(used: u8) -> Page {
    let limits = json!([{ "type": "TOKENS_LIMIT", "unit": 3, "number": 5, "percentage": used }]);
    page(&json!({ "success": true, "data": { "limits": limits } }))
}

/// The row that reads each provider with a reader.
fn reading<'a>(plans: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let plans: Value = plans.into_iter().map(|(id, usage)| (id, json!({ "plan": { "usage": usage } }))).collect();
    limits(&format!("providers: {plans}"))
}

#[test]
fn each_reader_asks_its_own_provider_once_and_under_its_own_name() {
    let minimax = json!({ "base_resp": { "status_code": 0 }, "model_remains": [
        { "model_name": "general", "current_interval_remaining_percent": 57 },
    ] });
    let deepseek = json!({ "is_available": true, "balance_infos": [{ "currency": "CNY", "total_balance": "45.50" }] });
    let pages = [
        ("kimi", "/kimi/v1/usages", kimi(41)),
        ("glm", "/api/monitor/usage/quota/limit", glm(42)),
        ("minimax", "/minimax/v1/token_plan/remains", page(&minimax)),
        ("opencode", "/opencode/v1/usage", page(&json!({ "usage": { "weekly": { "percent": 44 } } }))),
        ("deepseek", "/deepseek-official/user/balance", page(&deepseek)),
        (
            "moonshot",
            "/moonshot/v1/users/me/balance",
            page(&json!({ "code": 0, "data": { "available_balance": 46.5 } })),
        ),
        ("openrouter", "/openrouter/v1/key", page(&json!({ "data": { "limit": 50, "limit_remaining": 47.5 } }))),
    ];
    let plans = pages.each_ref().map(|(usage, ..)| (if *usage == "deepseek" { DEEPSEEK } else { *usage }, *usage));
    let scene = scene(&plans.map(|(id, _)| (id, Provider::default())));
    for (_, path, page) in &pages {
        scene.providers.publish(path, page.clone());
    }
    let world = scene.start(&(pool(&["pa"], "") + &reading(plans)));
    world.fan_out(0..3);

    let shown = world.command("/routes");
    mentions(&shown, &["41%", "42%", "43%", "44%", "45.5", "46.5", "47.5"]);
    omits(&(shown + &world.host.stderr()), &["cannot be read", "account-7"]);
    let lookups = world.providers.lookups();
    assert_eq!(lookups.len(), pages.len() + 1, "OpenRouter is also asked for the account's credits");
    for lookup in lookups {
        let prefix = if lookup.path.starts_with("/api/monitor") { "" } else { "Bearer " };
        assert_eq!((lookup.authorization, &*lookup.user_agent), (format!("{prefix}{API_KEY}"), "dsh-yardmaster"));
    }
}

#[test]
fn a_reading_that_goes_wrong_costs_a_warning_and_nothing_else() {
    let faults = [
        ("moved", Page::Redirect("/elsewhere"), "it redirects"),
        ("huge", Page::Body(" ".repeat(8 << 20)), "too large"),
        ("portal", Page::Body(format!("<html>{API_KEY}</html>")), "unknown shape"),
        ("silent", Page::Silence, "did not answer in time"),
    ];
    let names = faults.each_ref().map(|(name, ..)| *name);
    let scene = scene(&names.map(|name| (name, Provider::default())));
    for (name, page, _) in &faults {
        scene.providers.publish(&format!("/{name}/v1/usages"), page.clone());
    }
    let world = scene.start(&(pool(&names, "") + &reading(names.map(|name| (name, "kimi")))));
    world.fan_out(0..4);

    assert_eq!(world.record().shares().len(), 4);
    for (name, _, why) in faults {
        mentions(&world.said(&format!("providers.{name}.plan.usage")), &[why]);
    }
    assert!(world.providers.lookups().iter().all(|lookup| lookup.path.ends_with("/v1/usages")));
    omits(&world.host.stderr(), &[API_KEY]);
}

#[test]
fn the_manuals_snippet_runs_children_on_the_plans_and_says_what_they_saved() {
    let [snippet, _] = blocks(include_str!("../../../../../docs/plans.md"), "yaml");
    let serving = |model: &str| Provider { models: vec![model.into()], ..Provider::default() };
    let scene = scene(&[("kimi", serving("k3")), ("glm", serving("glm-5.3"))]);
    let balance = json!({ "is_available": true, "balance_infos": [{ "currency": "USD", "total_balance": "9.50" }] });
    scene.providers.publish("/kimi/v1/usages", kimi(20));
    scene.providers.publish("/api/monitor/usage/quota/limit", glm(20));
    scene.providers.publish("/deepseek-official/user/balance", page(&balance));
    let world = scene.start(snippet);
    world.fan_out(0..3);

    assert!(world.record().shares().iter().all(|(provider, _)| *provider != DEEPSEEK));
    mentions(&world.command("/routes"), &["3 finished", "the plans saved", "9.5"]);
    mentions(&world.command("/routes check"), &["Nothing to mend."]);
}
