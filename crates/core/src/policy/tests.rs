//! Over random policy graphs, calls and edits, a child gets exactly what its chain of policies allows.

use proptest::{prelude::*, sample::subsequence};
use serde_json::{Map, Value, json};

use crate::{Authorization, CheckedCall, Delegation, Dispatch, Engine, Id, Identity, Row};

const IDS: [&str; 4] = ["a", "b", "__proto__", "d"];
const EFFORTS: [&str; 3] = ["low", "high", "default"];
const MAIN: &str = "main";

#[derive(Clone, Debug, PartialEq)]
struct Graph {
    max_depth: u64,
    roots: Vec<&'static str>,
    /// For each id, its efforts and its spawnable policies.
    policies: Vec<(Vec<&'static str>, Vec<&'static str>)>,
}

#[derive(Clone, Debug)]
enum Event {
    Call { caller: usize, policy: usize, effort: usize },
    OtherTool { caller: usize },
    Edit(Graph),
}

struct Agent {
    id: Id,
    depth: u64,
    /// The policies that it may use, by the rules as the manual gives them.
    rights: Vec<&'static str>,
    routed: bool,
}

impl Graph {
    fn apply(&self, engine: &mut Engine) {
        let policy = |(id, (efforts, spawnable)): (&str, &(Vec<_>, Vec<_>))| {
            let policy = json!({
                "provider": id, "model": "m", "reasoningEfforts": efforts, "spawnableModels": spawnable,
                "maxTokens": id.len(),
            });
            (id.to_owned(), policy)
        };
        let models: Map<String, Value> = IDS.into_iter().zip(&self.policies).map(policy).collect();
        let row = json!({ "maxDepth": self.max_depth, "rootModels": self.roots, "models": models });
        engine.configure(Row::Routed, Some(&row.to_string()), &[]);
        assert_eq!(Engine::main_tool(&row.to_string()), engine.tool(&MAIN.into(), 0));
    }
}

fn graphs() -> impl Strategy<Value = Graph> {
    let policy = (subsequence(EFFORTS.to_vec(), 1..=3), subsequence(IDS.to_vec(), 0..=4));
    (1..4_u64, subsequence(IDS.to_vec(), 1..=4), prop::collection::vec(policy, IDS.len()))
        .prop_map(|(max_depth, roots, policies)| Graph { max_depth, roots, policies })
}

fn events() -> impl Strategy<Value = Event> {
    prop_oneof![
        30 => (0..64_usize, 0..IDS.len(), 0..EFFORTS.len())
            .prop_map(|(caller, policy, effort)| Event::Call { caller, policy, effort }),
        3 => (0..64_usize).prop_map(|caller| Event::OtherTool { caller }),
        1 => graphs().prop_map(Event::Edit),
    ]
}

fn delegate(engine: &mut Engine, parent: &Agent, id: &Id, call: Option<CheckedCall>) -> Dispatch {
    let child = Identity { id: id.clone(), label: String::new(), session: MAIN.into(), parent: parent.id.clone() };
    let requested = crate::RequestedRoute { provider: call.is_none().then(|| "p".into()), ..Default::default() };
    engine.dispatch(Delegation { child, requested, fork: false, takes_route: true, call })
}

fn call(engine: &mut Engine, caller: &Agent, id: &Id, policy: &str, effort: &str) -> Option<Dispatch> {
    let arguments = json!({ "description": "d", "prompt": "p", "model": policy, "reasoning_effort": effort });
    let Authorization::Permit(permit) = engine.authorize(&caller.id, caller.depth, &arguments.to_string()) else {
        return None;
    };
    Some(delegate(engine, caller, id, Some(CheckedCall { objections: vec![None], permit })))
}

/// The starts of calls of policy `p`, when the host objects to the routes at these positions.
fn starts(policy: &Value, objected: &[usize], calls: usize) -> Vec<String> {
    let mut engine = Engine::new(1);
    engine.configure(Row::Routed, Some(&json!({"rootModels": "p", "models": {"p": policy}}).to_string()), &[]);
    let main = Agent { id: MAIN.into(), depth: 0, rights: Vec::new(), routed: false };
    let arguments = json!({ "description": "d", "prompt": "p", "model": "p", "reasoning_effort": "high" }).to_string();
    let start = |number: usize| {
        let Authorization::Permit(permit) = engine.authorize(&main.id, 0, &arguments) else { panic!("not permitted") };
        let objection = |at| objected.contains(&at).then(|| "no such effort".to_owned());
        let objections = (0..permit.selections.len()).map(objection).collect();
        match delegate(&mut engine, &main, &number.to_string().into(), Some(CheckedCall { permit, objections })) {
            Dispatch::Start { selection: Some(selection), echo: Some(echo), .. }
                if echo.provider == selection.provider =>
            {
                echo.provider.to_string()
            }
            Dispatch::Refuse { message } => message,
            other => panic!("{other:?}"),
        }
    };
    (0..calls).map(start).collect()
}

#[test]
fn a_policy_spreads_its_children_over_the_routes_that_have_the_effort() {
    let routes = json!([{"model": "a/m", "weight": 2}, "b/m", {"model": "c/m", "standbyAfterMs": 9000}]);
    let policy = json!({"reasoningEfforts": "high", "routes": routes});
    assert_eq!(starts(&policy, &[], 6), ["a", "b", "a", "a", "b", "a"]);
    assert_eq!(starts(&policy, &[0], 2), ["b", "b"]);
    assert!(starts(&policy, &[0, 1, 2], 1)[0].starts_with("The host cannot run p (a/m) at effort high"));
}

#[test]
fn fallbacks_do_not_stand_in_for_a_route_that_the_host_cannot_serve() {
    let policy = json!({"reasoningEfforts": "high", "model": "a/m", "fallbacks": "b/m"});
    assert_eq!(starts(&policy, &[], 2), ["a", "a"]);
    assert!(starts(&policy, &[0], 1)[0].starts_with("The host cannot run p (a/m)"));
}

#[test]
fn an_invalid_row_gives_a_main_agent_no_tool() {
    let mut row = json!({"rootModels": ["p"], "models": {"p": {"model": "a/m", "reasoningEfforts": "high"}}});
    assert!(Engine::main_tool(&row.to_string()).is_some());
    row["maxDepht"] = json!(2);
    assert_eq!(Engine::main_tool(&row.to_string()), None);
}

#[test]
fn a_grant_is_read_back_as_it_was_stored() {
    let entries = json!([{"provider": "a", "model": "m", "reasoningEffort": "low"}, {"provider": "b", "model": "m"}]);
    let with_fallback = json!({"policy": "p", "revision": "1f", "selections": entries, "maxTokens": null});
    let mut pooled = with_fallback.clone();
    pooled["strategy"] = json!("round-robin");
    pooled["selections"][1]["standbyAfterMs"] = json!(30_000);
    for (stored, strategy) in [(with_fallback, "Fallback"), (pooled, "RoundRobin")] {
        let grant: super::Grant = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(format!("{:?}", grant.pool().strategy), strategy);
        assert_eq!(serde_json::to_value(grant).unwrap(), stored);
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn no_child_gets_a_route_effort_or_depth_that_its_chain_of_policies_does_not_allow(
        mut graph in graphs(),
        events in prop::collection::vec(events(), 0..80),
    ) {
        let mut engine = Engine::new(1);
        graph.apply(&mut engine);
        let mut agents = vec![Agent { id: MAIN.into(), depth: 0, rights: graph.roots.clone(), routed: false }];
        for (number, event) in events.into_iter().enumerate() {
            let id: Id = number.to_string().into();
            match event {
                Event::Call { caller, policy, effort } => {
                    let (caller, (efforts, spawnable)) = (&agents[caller % agents.len()], &graph.policies[policy]);
                    let (policy, effort, depth) = (IDS[policy], EFFORTS[effort], caller.depth + 1);
                    let menu = engine.tool(&caller.id, caller.depth).map(|tool| tool.parameters["properties"]["model"]["enum"].clone());
                    prop_assert_eq!(menu.unwrap_or(json!([])), json!(caller.rights));

                    let dispatch = call(&mut engine, caller, &id, policy, effort);
                    prop_assert_eq!(dispatch.is_some(), caller.rights.contains(&policy) && efforts.contains(&effort));
                    let Some(dispatch) = dispatch else { continue };
                    let Dispatch::Start { selection: Some(selection), max_tokens, .. } = dispatch else {
                        panic!("{dispatch:?}")
                    };
                    let sent = (&*selection.provider, selection.reasoning_effort.as_deref(), max_tokens);
                    prop_assert_eq!(sent, (policy, (effort != "default").then_some(effort), Some(policy.len() as u64)));
                    let rights = if depth < graph.max_depth { spawnable.clone() } else { Vec::new() };
                    agents.push(Agent { id, depth, rights, routed: true });
                }
                Event::OtherTool { caller } => {
                    let caller = &agents[caller % agents.len()];
                    let refused = matches!(delegate(&mut engine, caller, &id, None), Dispatch::Refuse { .. });
                    prop_assert_eq!(refused, caller.routed);
                    if !refused {
                        agents.push(Agent { id, depth: caller.depth + 1, rights: Vec::new(), routed: false });
                    }
                }
                Event::Edit(edited) if edited == graph => {}
                Event::Edit(edited) => {
                    graph = edited;
                    graph.apply(&mut engine);
                    for agent in &mut agents {
                        agent.rights = if agent.depth == 0 { graph.roots.clone() } else { Vec::new() };
                    }
                }
            }
        }
    }
}
