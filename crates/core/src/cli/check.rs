//! `yardmaster check`: what a host would report at start, less what only its catalog can tell.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{
    Answer, Block, Cell, Data, Style, Verdict,
    routes::{configure, no_such_profile},
};
use crate::{
    Engine,
    config::{PathStep, Problem, Row, RowProblem, Severity},
    profile::Survey,
    text::{Text, one_line, text},
    time::Instant,
};

/// How the host's parser marks a `!!js` value.
const EXPRESSION: &str = "__jsExpr";

/// A profile or a lone file.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(untagged)]
pub enum Checked {
    /// Its files have been read. A lone file has no profile's name.
    Read(Survey),
    /// One of them is not YAML.
    Unreadable {
        /// The profile's name.
        profile: String,
        /// The file.
        file: String,
        /// The parser's words, with the line.
        error: String,
        /// The file's text.
        text: String,
    },
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Report {
    problems: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize)]
struct Finding {
    profile: Option<String>,
    /// None where the message names it.
    file: Option<String>,
    row: Option<Row>,
    /// Such as `models[2].weight`.
    path: String,
    severity: Severity,
    message: Text,
}

impl Checked {
    pub(super) fn name(&self) -> &str {
        let (Self::Read(Survey { profile, .. }) | Self::Unreadable { profile, .. }) = self;
        profile
    }
}

/// Checks one file, every profile, or `only` one of them.
pub fn check(engine: &Engine, targets: &[Checked], only: Option<&str>) -> Answer {
    let chosen: Vec<_> = targets.iter().filter(|target| only.is_none_or(|only| only == target.name())).collect();
    if chosen.is_empty() {
        let none = || {
            text!(
                "The DSH home has no profile; set DSH_HOME, or name a file.",
                "DSH 主目录中没有配置档；请设置 DSH_HOME，或指定一个文件。"
            )
        };
        return Answer::error(only.map_or_else(none, |only| no_such_profile(only, targets)));
    }
    let (mut blocks, mut problems) = (Vec::new(), Vec::new());
    for target in chosen {
        let (found, profile) = (findings(target, engine.now()), target.name());
        let file = match target {
            Checked::Read(survey) => survey.patches.first().map_or("", |file| &file.path),
            Checked::Unreadable { file, .. } => file,
        };
        let name =
            if profile.is_empty() { Text::verbatim(file) } else { text!("Profile {profile}", "配置档 {profile}") };
        let caption = match found.len() {
            0 => text!("{}: nothing to mend.", "{}：没有需要修正的地方。", name),
            count => text!("{}: {count} to mend.", "{}：有 {count} 处待修正。", name),
        };
        let heading = [text!("Severity", "级别"), text!("Row", "行"), text!("Problem", "问题")];
        blocks.push(Block::table(caption, heading, found.iter().map(|finding| finding.cells(file))));
        problems.extend(found);
    }
    let untested = text!(
        "Only a host knows its providers, models and efforts; `/routes check` tests those.",
        "提供商、模型和推理等级是否存在只有宿主知道；请用 `/routes check` 检查。"
    );
    blocks.push(untested.into());
    let verdict = if problems.is_empty() { Verdict::Good } else { Verdict::Bad };
    Answer { verdict, blocks, data: Data::Check(Report { problems }) }
}

fn findings(target: &Checked, now: Instant) -> Vec<Finding> {
    let survey = match target {
        Checked::Read(survey) => survey,
        Checked::Unreadable { profile, file, error, text } => {
            let error = one_line(error, 300);
            let message = text!(
                "cannot be read as YAML: {error}{}",
                "无法按 YAML 读取：{error}{}",
                likely_cause(text).unwrap_or_default()
            );
            return vec![Finding::new(profile, Some(file), None, Problem::error([], message))];
        }
    };
    let profile = &survey.profile;
    let of_files =
        survey.misshapen().map(|(file, message)| Finding::new(profile, Some(file), None, Problem::error([], message)));
    let uninstalled = survey.lacks_plugin().then(|| {
        let message = text!(
            "dsh-yardmaster is not installed in this profile, so its rows are ignored; add it with dsh plugin",
            "此配置档未安装 dsh-yardmaster，相关的行不会生效；请用 dsh plugin 安装"
        );
        Finding::new(profile, None, None, Problem::error([], message))
    });

    let mut engine = Engine::new(0);
    engine.at(now);
    configure(&mut engine, survey);
    let (rows, misplaced) = (survey.rows(), survey.leftovers());
    let of_rows = engine.problems().into_iter().filter_map(|found| {
        let given = rows.iter().find(|given| given.row == found.row).filter(|_| !misplaced.contains(&found));
        let RowProblem { row, problem } = found;
        let is_checkable = !given.is_some_and(|given| is_in_expression(given.config, &problem.path));
        is_checkable.then(|| Finding::new(profile, given.map(|given| given.file), Some(row), problem))
    });
    of_files.chain(uninstalled).chain(of_rows).collect()
}

/// What pasting and input methods leave in a file, which the eye misses and the parser's words do not name.
fn likely_cause(yaml: &str) -> Option<Text> {
    (1..).zip(yaml.lines()).find_map(|(number, line)| {
        let code = line.split('#').next()?;
        let after_key = code.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || " -:".contains(c));
        let cause = if line.contains('\0') {
            text!("is in UTF-16; save the file as UTF-8", "使用了 UTF-16 编码；请将文件另存为 UTF-8")
        } else if code.trim_end() == "[]" {
            text!("is [], which stands for no rows; delete it", "是表示空列表的 []；请删除")
        } else if code.starts_with("```") {
            text!("is a code fence; delete it", "是代码块标记；请删除")
        } else if after_key.starts_with(['\u{a0}', '\u{3000}']) {
            text!("has a no-break or full-width space; retype it", "含有不间断空格或全角空格；请改为普通空格")
        } else if after_key.starts_with('：') {
            text!("has a full-width colon; write \": \"", "含有全角冒号；请改为半角冒号加空格")
        } else {
            return None;
        };
        Some(text!("; line {number} {}", "；第 {number} 行{}", cause))
    })
}

/// Whether the path leads to or into a value that only a host can work out.
fn is_in_expression(value: &Value, path: &[PathStep]) -> bool {
    let inner = match path.first() {
        Some(PathStep::Key(key)) => value.get(key),
        Some(PathStep::Index(index)) => value.get(index),
        None => None,
    };
    value.get(EXPRESSION).is_some() || inner.is_some_and(|inner| is_in_expression(inner, &path[1..]))
}

impl Finding {
    fn new(profile: &str, file: Option<&str>, row: Option<Row>, problem: Problem) -> Self {
        Self {
            profile: (!profile.is_empty()).then(|| profile.to_owned()),
            file: file.map(str::to_owned),
            row,
            path: problem.place(),
            severity: problem.severity,
            message: problem.message,
        }
    }

    /// Its file is named unless it is the `usual` one.
    fn cells(&self, usual: &str) -> [Cell; 3] {
        let severity = match self.severity {
            Severity::Error => Style::Bad.cell(text!("error", "错误")),
            Severity::Warning => Style::Warning.cell(text!("warning", "警告")),
        };
        let file = self.file.as_ref().filter(|file| *file != usual || self.row.is_none());
        let place = file.into_iter().chain([&self.path]).filter(|part| !part.is_empty()).map(Text::verbatim);
        let problem = Text::join(place.chain([self.message.clone()]), ": ", "：");
        [severity, Style::Plain.verbatim(self.row.map_or("-", Row::id)), Style::Plain.cell(problem)]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::profile::YamlFile;

    fn found(profile: &str, files: &[Value]) -> Vec<String> {
        let file =
            |(number, rows): (usize, &Value)| YamlFile { path: format!("{number}.yml"), content: Some(rows.clone()) };
        let survey = Survey {
            profile: profile.into(),
            patches: files.iter().enumerate().map(file).collect(),
            ..Survey::default()
        };
        let said = |Finding { file, path, message, .. }| format!("{} {path} {message}", file.unwrap_or_default());
        findings(&Checked::Read(survey), Instant::default()).into_iter().map(said).collect()
    }

    fn pool(config: &Value) -> Value {
        json!([{"id": "subagent-default-model", "config": config}])
    }

    #[test]
    fn the_row_in_force_is_checked_and_its_file_is_named() {
        let (good, bad) = (pool(&json!({"models": ["a/m"]})), pool(&json!({"models": ["a/m"], "stratgy": "random"})));
        assert_eq!(found("", std::slice::from_ref(&good)), [""; 0]);
        assert_eq!(found("", &[good, bad]), ["1.yml stratgy unknown key; did you mean strategy?"]);
    }

    #[test]
    fn an_expression_is_left_to_the_host() {
        let config = json!({"models": ["a/m", {"__jsExpr": "env.SECOND"}], "strategy": {"__jsExpr": "env.STRATEGY"}});
        assert_eq!(found("", &[pool(&config)]), [""; 0]);
    }

    #[test]
    fn a_file_that_the_host_would_not_start_with_is_a_problem() {
        assert!(found("", &[json!({"id": "yardmaster"})])[0].contains("must be a list of rows"));
        assert!(found("", &[json!([{"id": "a"}, "m"])])[0].contains("item 2"));
    }

    #[test]
    fn what_pasting_leaves_in_a_file_is_named() {
        for (yaml, cause) in [
            ("```yaml\n[]\n```", Some("; line 1 is a code fence")),
            ("- id: a\n  config:\u{a0}{}", Some("; line 2 has a no-break")),
            ("# Mine\n[]\n- id: a", Some("; line 2 is []")),
            ("\u{fffd}\u{fffd}-\0 \0", Some("; line 1 is in UTF-16")),
            ("- id：a", Some("; line 1 has a full-width colon")),
            ("- description: 注意：快 # a\u{a0}b", None),
        ] {
            let found = likely_cause(yaml).map(|found| found.en);
            assert_eq!(found.as_deref().map(|found| &found[..cause.map_or(0, str::len)]), cause);
        }
    }

    #[test]
    fn rows_in_a_profile_without_the_plugin_are_a_problem() {
        assert!(found("web", &[pool(&json!({"models": ["a/m"]}))])[0].contains("not installed"));
        assert_eq!(found("web", &[json!([]), pool(&json!({"models": ["a/m"]}))]), [""; 0]);
    }
}
