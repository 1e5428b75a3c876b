//! The ways in which what is written in a patch file fails to reach its row.

use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use super::{
    Survey, older,
    patch::{PACKAGE, Patch, recalls},
};
use crate::{
    config::{
        Problem, Row, RowProblem, Severity, nearest,
        stakes::{holds_budget, holds_pool, is_set, may_limit_spend},
    },
    text::{Text, listed, one_line, text},
};

/// The keys that the host reads in a row.
const HOST_KEYS: [&str; 9] = ["id", "name", "config", "disabled", "inject", "intercept", "isolate", "group", "insert"];
/// More than these help nobody.
const MOST_SLIPS: usize = 20;

/// Something written for `row` that is not in force.
struct Slip {
    row: Row,
    /// What is lost, as far as it should stop children.
    lost: Value,
    message: Text,
}

/// The patch whose `config` a row has, looked over once for all the patches that it replaces.
struct InForce<'a> {
    patch: &'a Patch<'a>,
    budgets: FxHashSet<&'a Value>,
    keys_with_budgets: FxHashSet<&'a str>,
}

impl<'a> InForce<'a> {
    fn new(patch: &'a Patch<'a>) -> Self {
        let (budgets, fields) = (patch.config()["budgets"].as_array(), patch.config().as_object());
        let with_budgets = fields.into_iter().flatten().filter(|(_, value)| holds_budget(value));
        let keys_with_budgets = with_budgets.map(|(key, _)| key.as_str()).collect();
        Self { patch, budgets: budgets.into_iter().flatten().collect(), keys_with_budgets }
    }
}

pub(super) fn find(survey: &Survey, patches: &[Patch<'_>]) -> Vec<RowProblem> {
    let last = |key| Row::ALL.map(|row| Patch::last(patches, row, key));
    let (in_force, switches) = (last("config"), last("disabled"));
    let is_off = |row: Row| switches[row as usize].is_some_and(Patch::is_disabled);
    let has_pool = in_force[Row::Pool as usize].is_some_and(|patch| holds_pool(patch.config()))
        && switches[Row::Pool as usize].and_then(Patch::misread_switch).is_none();
    let others: FxHashSet<_> =
        patches.iter().filter(|patch| patch.inserted && patch.applies_to().is_none()).filter_map(Patch::id).collect();

    let latest = in_force.map(|patch| patch.map(InForce::new));
    let of_patch = |patch: &Patch<'_>| match patch.applies_to() {
        Some(row) => {
            let later = latest[row as usize].as_ref().filter(|last| !std::ptr::eq(last.patch, patch));
            vec![
                beside_config(patch, row),
                later.map_or_else(|| in_wrong_row(patch, row), |later| replaced(patch, later, row)),
            ]
        }
        None if patch.is_disabled() => Vec::new(),
        None if patch.id().is_some_and(|id| others.contains(id) && !older::has_id(id)) => Vec::new(),
        None => vec![skipped(patch, survey)],
    };
    let of_switch = |row: Row| switched_off(switches[row as usize]?, in_force[row as usize]?, row);
    let slips = patches.iter().flat_map(of_patch).chain(Row::ALL.map(of_switch)).flatten();
    let slips = slips.filter(|slip| !is_off(slip.row));
    let mut problems: Vec<_> = slips.map(|slip| slip.into_problem(has_pool)).collect();
    problems.sort_by_key(|found| !found.problem.is_error());
    problems.truncate(MOST_SLIPS);
    problems
}

impl Slip {
    fn into_problem(self, has_pool: bool) -> RowProblem {
        let Self { row, lost, message } = self;
        let refused = if holds_budget(&lost) || (row == Row::Limits && may_limit_spend(&lost)) {
            Some(Row::Limits)
        } else {
            (row != Row::Routed && !has_pool && holds_pool(&lost)).then_some(Row::Pool)
        };
        let severity = if refused.is_some() { Severity::Error } else { Severity::Warning };
        RowProblem { row: refused.unwrap_or(row), problem: Problem { path: Vec::new(), severity, message } }
    }
}

/// The host gives the row to nobody: its id or its name is wrong.
fn skipped(patch: &Patch<'_>, survey: &Survey) -> Option<Slip> {
    let place = patch.place();
    let Some(id) = patch.id() else {
        let row = patch.meant_for().or_else(|| patch.by_content())?;
        let message = if patch.fields.get("config").is_some() {
            text!("{} is ignored; give it the line \"id: {row}\"", "{}不会生效；请为它加上“id: {row}”", place)
        } else {
            text!(
                "{} stands alone, so it is ignored; indent it under its key in the config of row {row}",
                "{}不属于任何一行，因此不会生效；请缩进到 {row} 行 config 中相应的键之下",
                place
            )
        };
        return Some(Slip { row, lost: patch.fields.clone(), message });
    };
    // Where the content points to a row and no other plugin could own it, a faint likeness will do.
    let is_alone = survey.packages.iter().all(|package| package == PACKAGE);
    let Some(row) = patch.meant_for().or_else(|| patch.plainly_for().filter(|row| is_alone && recalls(id, *row)))
    else {
        // It may be another plugin's, so it stops no child.
        let row = patch.plainly_for().filter(|_| patch.name().is_none())?;
        let message = text!(
            "{} has settings that this plugin does not read; if they are meant for it, move them to row {row}",
            "{}中的设置不会被本插件读取；如果是为本插件而写，请移到 {row} 行",
            place
        );
        return Some(Slip { row, lost: Value::Null, message });
    };
    let new_id = (id != row.id()).then(|| {
        let id = one_line(id, 64);
        text!("change \"id: {id}\" to \"id: {row}\"", "把“id: {id}”改为“id: {row}”")
    });
    let no_name = patch.name().filter(|name| *name != row.module()).map(|name| {
        let name = one_line(name, 64);
        text!("delete its line \"name: {name}\"", "删除“name: {name}”这一行")
    });
    let mend = Text::join(new_id.into_iter().chain(no_name), " and ", "，并");
    // An older plugin that is still installed reads its own row, so nothing is lost yet.
    let lost = if older::installed(survey, row).next().is_some() { Value::Null } else { patch.fields.clone() };
    Some(Slip { row, lost, message: text!("{} is ignored; {}", "{}不会生效；请{}", place, mend) })
}

/// The host takes `disabled: no` for true.
fn switched_off(switch: &Patch<'_>, in_force: &Patch<'_>, row: Row) -> Option<Slip> {
    let word = one_line(switch.misread_switch()?, 40);
    let message = text!(
        "in {}, the host takes \"disabled: {word}\" for true; write false, without quotes",
        "宿主会把{}中的“disabled: {word}”当作 true；请写 false，不加引号",
        switch.place()
    );
    Some(Slip { row, lost: in_force.config().clone(), message })
}

/// The host passes on only what is under `config`.
fn beside_config(patch: &Patch<'_>, row: Row) -> Option<Slip> {
    let is_stray = |(key, _): &(&String, &Value)| !HOST_KEYS.contains(&key.as_str());
    let stray: Map<_, _> =
        patch.fields.as_object()?.iter().filter(is_stray).map(|(key, value)| (key.clone(), value.clone())).collect();
    let first = stray.keys().next()?;
    let keys = one_line(&listed(stray.keys()), 200);
    let mend = match nearest(first, HOST_KEYS.into_iter()) {
        Some(meant) if stray.len() == 1 => text!("did you mean {meant}?", "是否想写 {meant}？"),
        _ => text!("settings belong under config, indented", "各项设置应缩进写在 config 之下"),
    };
    let message = text!("in {}, the host ignores {keys}; {}", "{}中的 {keys} 会被宿主忽略；{}", patch.place(), mend);
    Some(Slip { row, lost: Value::Object(stray), message })
}

/// The row is given what only another row reads. It will report the keys as unknown, but not know what is at stake.
fn in_wrong_row(patch: &Patch<'_>, row: Row) -> Option<Slip> {
    let place = patch.place();
    let (row, message) = match row {
        Row::Pool | Row::Routed if holds_budget(patch.config()) => (
            Row::Limits,
            text!("{} has budgets; move them to row yardmaster", "{}含有预算；请移到 yardmaster 行", place),
        ),
        Row::Limits if holds_pool(patch.config()) => (
            Row::Pool,
            text!(
                "{} lists models; move them to row subagent-default-model",
                "{}列出了模型；请移到 subagent-default-model 行",
                place
            ),
        ),
        _ => return None,
    };
    // What the row does read is not lost.
    let lost = without(patch.config(), |key| row == Row::Pool && matches!(key, "budgets" | "providers"));
    Some(Slip { row, lost, message })
}

/// A later row's `config` replaces the whole of an earlier one's.
fn replaced(patch: &Patch<'_>, in_force: &InForce<'_>, row: Row) -> Option<Slip> {
    let later = in_force.patch;
    let (old, new) = (patch.config().as_object()?, later.config());
    let is_kept = |key: &str| match (&old[key], new.get(key).filter(|new| is_set(new) || new.is_array())) {
        // A key that is left blank says no more than one that is left out.
        (old, None) => !is_set(old) || (key == "model" && new.get("models").is_some()),
        // Two lists of budgets in one file were meant to add up, but the home's file may overrule a profile's.
        (Value::Array(old), Some(Value::Array(new))) if key == "budgets" && patch.file == later.file => {
            new.is_empty() || old.iter().all(|budget| in_force.budgets.contains(budget))
        }
        (old, Some(_)) => key == "budgets" || in_force.keys_with_budgets.contains(key) || !holds_budget(old),
    };
    let lost = without(patch.config(), is_kept);
    let keys = one_line(&listed(lost.as_object()?.keys()), 200);
    let clearing = match row {
        Row::Limits if lost.get("budgets").is_some() => text!(
            ", or write \"budgets: []\" in the later one to drop them",
            "；如确要取消预算，请在后一项中写“budgets: []”"
        ),
        Row::Pool => text!(", or delete the earlier one", "，或删除前一项"),
        Row::Limits | Row::Routed => Text::default(),
    };
    let message = text!(
        "{} replaces the whole config of {}, and so drops {keys}; merge the two rows{}",
        "{}会整体取代{}的 config，{keys} 因此失效；请合并这两项{}",
        later.place(),
        patch.place(),
        clearing
    );
    (!keys.is_empty()).then_some(Slip { row, lost, message })
}

fn without(config: &Value, drop: impl Fn(&str) -> bool) -> Value {
    let kept = config.as_object().into_iter().flatten().filter(|(key, _)| !drop(key));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect::<Map<_, _>>().into()
}
