//! What the fuzzer in fuzz/ runs: each parser on any text, with what must hold of its result.

use serde_json::{Value, json};

use crate::{
    Command, Engine, Failure, Instant, Row, Survey, UsageAnswer, YamlFile, cli,
    failure::{Fault, find_reset},
    mask_secrets, spellings,
    time::Calendar,
};

/// In January 2027, where the seeds' dates lie.
const NOW_MS: u64 = 1_798_891_200_000;

/// What reads one input, and panics if its result is wrong.
pub type Target = fn(&str);

/// Each target, by the name of its folder in fuzz/seeds.
pub const TARGETS: [(&str, Target); 6] = [
    ("failure", failure),
    ("resets", resets),
    ("configuration", configuration),
    ("patches", patches),
    ("arguments", arguments),
    ("usage", usage),
];

/// A host's code, a space, and a provider's message. The code also serves as a secret.
pub fn failure(input: &str) {
    let (code, message) = input.split_once(' ').unwrap_or(("QUOTA", input));
    let (now, calendar) = (Instant::from_millis(NOW_MS), Calendar::new(-300));
    let fault = Fault::read(&Failure::new(code, message), now, calendar);
    assert!(fault.resets_at.is_none_or(|at| at > now));
    assert!(!fault.in_full(calendar).contains(char::is_control));
    let is_plain = code.len() >= 4 && code.bytes().all(|byte| byte.is_ascii_alphanumeric());
    assert!(!(mask_secrets(message, &[code.to_owned()]).contains(code) && is_plain));
}

/// A message that may state a reset. Reading nothing else of it lets the fuzzer go deeper.
pub fn resets(message: &str) {
    let now = Instant::from_millis(NOW_MS);
    assert!(find_reset(&message.to_lowercase(), now, Calendar::new(-300)).is_none_or(|at| at > now));
}

/// A row as JSON, given to each of the three.
pub fn configuration(json: &str) {
    let mut engine = Engine::new(0);
    engine.at(Instant::from_millis(NOW_MS));
    for row in Row::ALL {
        spellings(row, json);
        engine.configure(row, Some(json), &[]);
    }
    engine.status(None);
    assert!(engine.problems().iter().all(|found| !found.problem.to_string().contains('\n')));
}

/// A profile's patch file and the home's, as JSON on two lines.
pub fn patches(input: &str) {
    let file = |json: &str| YamlFile { path: "cordis.patch.yml".into(), content: serde_json::from_str(json).ok() };
    let survey = Survey { patches: input.lines().take(2).map(file).collect(), ..Survey::default() };
    assert!(survey.leftovers().iter().all(|found| !found.problem.to_string().contains('\n')));
    cli::check(&Engine::new(0), &[cli::Checked::Read(survey)], None);
}

/// The arguments of the tool, as JSON, and of the commandss.
pub fn arguments(input: &str) {
    let mut engine = Engine::new(0);
    let policies = r#"{"rootModels": "quick", "models": {"quick": {"model": "a/m", "reasoningEfforts": "low"}}}"#;
    engine.configure(Row::Routed, Some(policies), &[]);
    engine.authorize(&"main".into(), 0, input);
    cli::Request::parse(&input.split(' ').map(str::to_owned).collect::<Vec<_>>());
    engine.command(&Command::parse(input), &crate::HostFacts::default());
}

/// A provider's base URL and, from the next line, its answer about usage. Each reader is given both.
pub fn usage(input: &str) {
    let (url, body) = input.split_once('\n').unwrap_or(("", input));
    let readers = ["kimi", "glm", "minimax", "opencode", "deepseek", "moonshot", "openrouter"];
    let plans: Value = readers.map(|reader| (reader, json!({ "plan": { "usage": reader } }))).into_iter().collect();
    let mut engine = Engine::new(0);
    engine.at(Instant::from_millis(NOW_MS));
    engine.configure(Row::Limits, Some(&json!({ "providers": plans }).to_string()), &[]);
    for reader in readers {
        let origin = url.trim().split(['/', '\\', '?', '#']).take(3).collect::<Vec<_>>().join("/");
        for asked in engine.usage_request(reader, Some(url)).into_iter().flat_map(|request| request.urls) {
            assert!(asked.strip_prefix(&origin).is_some_and(|path| path.starts_with(['/', '\\'])));
        }
        engine.usage_read(reader, &[UsageAnswer::Replied { url: url.into(), status: 200, body: body.into() }]);
    }
    let status = engine.status(None);
    assert!(status.plans.iter().all(|window| (0.0..=100.0).contains(&window.used)));
    assert!(status.balances.iter().all(|balance| balance.amount.is_finite()));
    assert!(engine.problems().iter().all(|found| !found.problem.to_string().contains('\n')));
}

#[test]
fn every_seed_passes() {
    for (name, target) in TARGETS {
        for seed in std::fs::read_dir(format!("{}/../../fuzz/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            target(&std::fs::read_to_string(seed.unwrap().path()).unwrap());
        }
    }
}
