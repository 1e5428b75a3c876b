//! What each touchpoint is called, and what follows when it does not work.

use super::Touchpoint;
use crate::text::{Text, text};

impl Touchpoint {
    pub(super) const ALL: [Self; 17] = [
        Self::Delegation,
        Self::ChildIds,
        Self::DefaultRoute,
        Self::Creation,
        Self::Calls,
        Self::CallSettings,
        Self::Steering,
        Self::Recovery,
        Self::Idleness,
        Self::Endings,
        Self::ListenerOrder,
        Self::ToolNames,
        Self::ToolHiding,
        Self::Saves,
        Self::Home,
        Self::Jobs,
        Self::Commands,
    ];

    /// Its name, and the consequence of its lack.
    pub(super) fn words(self) -> (Text, Text) {
        match self {
            Self::Delegation => (
                text!("seeing subagents start", "感知子智能体的启动"),
                text!(
                    "no pool or policy applies to them; update dsh-yardmaster",
                    "模型池和策略对它们均不生效；请更新 dsh-yardmaster"
                ),
            ),
            Self::ChildIds => (
                text!("choosing subagents' ids", "指定子智能体的 ID"),
                text!(
                    "they start on the pool but do not fail over, and are counted twice; update dsh-yardmaster",
                    "它们会在模型池上启动，但不会故障切换，且会被重复计数；请更新 dsh-yardmaster"
                ),
            ),
            Self::DefaultRoute => (
                text!("reading the default subagent model", "读取宿主的默认子智能体模型"),
                text!(
                    "while that setting is set, subagents bypass the pool; clear it",
                    "只要该设置不为空，子智能体就会绕过模型池；请将其清空"
                ),
            ),
            Self::Creation => (
                text!("hearing of new agents", "感知新建的智能体"),
                text!(
                    "sessions are not given the routed_subagent tool; update dsh-yardmaster",
                    "会话不会获得 routed_subagent 工具；请更新 dsh-yardmaster"
                ),
            ),
            Self::Calls => (
                text!("seeing model calls", "感知模型调用"),
                text!(
                    "no limit, budget or failover applies once a subagent has started; update dsh-yardmaster",
                    "子智能体启动后，限额、预算和故障切换均不生效；请更新 dsh-yardmaster"
                ),
            ),
            Self::CallSettings => (
                text!("adjusting requests", "调整请求参数"),
                text!(
                    "a routed subagent that is woken loses its output cap; update dsh-yardmaster",
                    "按策略启动的子智能体被唤醒后会失去输出上限；请更新 dsh-yardmaster"
                ),
            ),
            Self::Steering => (
                text!("setting routes", "设置路由"),
                text!(
                    "a subagent was about to run on another route than was chosen, and was stopped; remove any other plugin that sets subagents' models",
                    "有子智能体即将在所选之外的路由上运行，已被阻止；请移除其他会设置子智能体模型的插件"
                ),
            ),
            Self::Recovery => (
                text!("retrying steps", "重试步骤"),
                text!(
                    "after a failure a subagent is woken with a notice, which may first wait for the host's own retry",
                    "失败后改为用一条通知唤醒子智能体，此前可能还要等宿主自行重试"
                ),
            ),
            Self::Idleness => (
                text!("hearing of idle agents", "感知智能体空闲"),
                text!(
                    "a subagent that must be woken to fail over ends instead; update dsh-yardmaster",
                    "需要唤醒才能切换路由的子智能体会直接结束；请更新 dsh-yardmaster"
                ),
            ),
            Self::Endings => (
                text!("hearing of subagents' ends", "感知子智能体的结束"),
                text!("they are taken from each run's result", "改为从每次运行的结果得知"),
            ),
            Self::ListenerOrder => (
                text!("going before the host's listeners", "先于宿主的监听器执行"),
                text!("a failover first waits for the host's own retry", "故障切换要先等宿主自行重试"),
            ),
            Self::ToolNames => (
                text!("listing tools", "列出工具"),
                text!("a toolName that another plugin uses is not noticed", "无法发现 toolName 与其他插件的工具重名"),
            ),
            Self::ToolHiding => (
                text!("hiding tools", "隐藏工具"),
                text!(
                    "a routed subagent is shown other ways to delegate, and is refused if it uses them",
                    "按策略启动的子智能体能看到其他委派工具，但调用会被拒绝"
                ),
            ),
            Self::Saves => (
                text!("checking saves", "校验保存"),
                text!(
                    "an invalid row can be saved; it is then reported, and the last good one stays in use",
                    "无效的配置也能保存；保存后会报告问题，并继续使用上一份有效配置"
                ),
            ),
            Self::Home => (
                text!("finding the DSH home", "定位 DSH 主目录"),
                text!("DSH_HOME or ~/.dsh is used", "改用 DSH_HOME 或 ~/.dsh"),
            ),
            Self::Jobs => (
                text!("background jobs", "后台任务"),
                text!("calls with run_in_background are refused", "带 run_in_background 的调用会被拒绝"),
            ),
            Self::Commands => (text!("slash commands", "斜杠命令"), text!("there is no /routes", "无法使用 /routes")),
        }
    }
}
