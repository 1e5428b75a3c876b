//! What the command is asked for.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    Command,
    config::nearest,
    text::{Text, one_line, text},
    time::Period,
};

const SUBCOMMANDS: [&str; 6] = ["check", "status", "usage", "receipt", "why", "reset"];

/// A subcommand with its argument.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", content = "argument", rename_all = "lowercase")]
pub enum Request {
    /// A patch file, or with none every profile.
    Check(Option<String>),
    /// Routes, slots, plans and budgets.
    Status,
    /// Totals by route.
    Usage(Period),
    /// A session, or with none the last that had a child.
    Receipt(Option<String>),
    /// A child's id, or its beginning.
    Why(String),
    /// A route or a provider, or nothing for all.
    Reset(String),
    /// No subcommand, or `help`; with what to print.
    Help(Text),
    /// What is wrong with the words.
    Invalid(Text),
}

impl Request {
    /// Reads the command line's words, without its options.
    pub fn parse(words: &[String]) -> Self {
        let Some((name, arguments)) = words.split_first() else { return Self::Help(help()) };
        match (name.to_lowercase().as_str(), arguments) {
            ("help", _) => Self::Help(help()),
            ("check", [] | [_]) => Self::Check(arguments.first().cloned()),
            ("status", []) => Self::Status,
            ("usage", _) => match Command::parse(&words.join(" ")) {
                Command::Usage(period) => Self::Usage(period),
                _ => Self::Invalid(text!("usage takes day, week or month.", "usage 的参数应为 day、week 或 month。")),
            },
            ("receipt", [] | [_]) => Self::Receipt(arguments.first().cloned()),
            ("why", [child]) if !child.is_empty() => Self::Why(child.clone()),
            ("why", _) => Self::Invalid(text!(
                "why takes one child's id, as `yardmaster receipt` lists them.",
                "why 需要一个子智能体的 ID，可用 `yardmaster receipt` 查看。"
            )),
            ("reset", [] | [_]) => Self::Reset(arguments.concat()),
            (name, _) if SUBCOMMANDS.contains(&name) => Self::Invalid(text!(
                "{name} was given too many arguments; see `yardmaster --help`.",
                "{name} 的参数过多；请参阅 `yardmaster --help`。"
            )),
            (name, _) => {
                let mend = match nearest(name, SUBCOMMANDS.into_iter()) {
                    Some(near) => text!("did you mean {near}?", "是否想写 {near}？"),
                    None => text!("see `yardmaster --help`.", "请参阅 `yardmaster --help`。"),
                };
                let name = one_line(name, 40);
                Self::Invalid(text!("There is no command {name}; {}", "没有 {name} 这个命令；{}", mend))
            }
        }
    }
}

fn help() -> Text {
    text!(
        "Checks dsh-yardmaster's configuration and reports on subagents' routes. No host need be running.

Usage: yardmaster <command> [options]

Commands:
  check [FILE]            Check a patch file, or every profile of the DSH home
  status                  Show routes, slots in use, rests, plan windows and budgets
  usage [day|week|month]  Show totals by route
  receipt [SESSION]       Show the last run's children and how each ended
  why CHILD               Show where a child started and why, and each wait and move
  reset [ROUTE]           End the rest of a route, a provider or all, for every host

Options:
  --json                  Print one JSON object
  --profile NAME          Use this profile's configuration
  -h, --help              Show this help
  -V, --version           Show the version

The DSH home is $DSH_HOME, or else ~/.dsh.

Exit status: 1 if check finds a problem, or receipt a child that failed or never started;
2 if the command could not do what was asked; else 0.",
        "检查 dsh-yardmaster 的配置，并报告子智能体的路由情况。无需运行宿主。

用法：yardmaster <命令> [选项]

命令：
  check [FILE]            检查一个补丁文件，或 DSH 主目录中的所有配置档
  status                  显示路由、并发占用、暂停情况、套餐窗口和预算
  usage [day|week|month]  按路由显示用量
  receipt [SESSION]       显示上一次运行的子智能体及各自的结果
  why CHILD               显示子智能体的起始路由及原因，以及每次等待和切换
  reset [ROUTE]           为所有宿主恢复一条路由、一个提供商或全部路由

选项：
  --json                  输出一个 JSON 对象
  --profile NAME          使用此配置档的配置
  -h, --help              显示本帮助
  -V, --version           显示版本

DSH 主目录为 $DSH_HOME，未设置时为 ~/.dsh。

退出码：check 发现问题，或 receipt 中有失败或未启动的子智能体时为 1；
命令无法完成时为 2；其余为 0。"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Request {
        Request::parse(&line.split_whitespace().map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn each_subcommand_takes_its_own_argument() {
        assert_eq!(parse("check a.yml"), Request::Check(Some("a.yml".into())));
        assert_eq!(parse("Usage Week"), Request::Usage(Period::Week));
        assert_eq!(parse("reset"), Request::Reset(String::new()));
        assert_eq!(parse(""), Request::Help(help()));
    }

    #[test]
    fn a_mistake_is_named() {
        for (line, said) in [
            ("recipt", "did you mean receipt?"),
            ("usage year", "day, week or month"),
            ("why", "one child's id"),
            ("status now", "too many arguments"),
        ] {
            std::assert_matches!(parse(line), Request::Invalid(message) if message.en.contains(said), "{line}");
        }
    }
}
