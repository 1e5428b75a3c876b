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
    engine.dispatch(Delegation { child, named: call.is_none(), fork: false, takes_route: true, call })
}

fn call(engine: &mut Engine, caller: &Agent, id: &Id, policy: &str, effort: &str) -> Option<Dispatch> {
    let arguments = json!({ "description": "d", "prompt": "p", "model": policy, "reasoning_effort": effort });
    let Authorization::Permit(permit) = engine.authorize(&caller.id, caller.depth, &arguments.to_string()) else {
        return None;
    };
    Some(delegate(engine, caller, id, Some(CheckedCall { objections: vec![None], permit })))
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
