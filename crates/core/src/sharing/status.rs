//! What the owner is shown of the store and of the hosts that share it.

use serde::Serialize;
use ts_rs::TS;

use super::Sharing;
use crate::{
    config::Server,
    route::Id,
    text::{Text, text},
};

/// The store, and who uses which slots.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct StoreStatus {
    /// The server, as `host:port`. None is the file under the DSH home.
    pub address: Option<String>,
    /// The namespace on the server.
    pub namespace: Option<Id>,
    /// Whether it answers.
    pub state: StoreState,
    /// Why it is out of reach.
    pub fault: Option<Text>,
    /// The hosts that have requests in flight or waiting, this one first.
    pub hosts: Vec<HostSlots>,
}

/// Whether the store answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum StoreState {
    /// It has not been asked yet.
    #[default]
    Idle,
    /// It answered the last time.
    Reached,
    /// It did not.
    Unreachable,
}

/// One host's requests.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct HostSlots {
    /// Its machine and process, such as `laptop:4242`.
    pub name: String,
    /// Whether it is the one that reports.
    pub own: bool,
    /// By provider.
    pub providers: Vec<ProviderSlots>,
}

/// One host's requests at one provider.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ProviderSlots {
    /// The provider.
    pub provider: Id,
    /// Children's requests in flight.
    pub children: u32,
    /// Main agents' requests in flight.
    pub mains: u32,
    /// Children's requests that wait for a slot.
    pub waiting: u32,
}

impl Sharing {
    pub(crate) fn status(&self) -> StoreStatus {
        let (server, fault) = (self.link.server.as_ref(), self.fault());
        let state = match (self.link.is_cut() || fault.is_some(), self.link.has_answered()) {
            (true, _) => StoreState::Unreachable,
            (false, true) => StoreState::Reached,
            (false, false) => StoreState::Idle,
        };
        StoreStatus {
            address: server.map(Server::to_string),
            namespace: server.map(|server| server.namespace.clone()),
            state,
            fault,
            hosts: self.leases.status(&self.name),
        }
    }
}

impl StoreStatus {
    /// A line on the store and one for each host. None if this host is alone on a file that works.
    pub fn text(&self) -> Option<Text> {
        let place = match (&self.address, &self.namespace) {
            (Some(address), Some(namespace)) => {
                text!("{address}, namespace {namespace}", "{address}，命名空间 {namespace}")
            }
            _ if self.state != StoreState::Unreachable && self.hosts.iter().all(|host| host.own) => return None,
            _ => text!("this DSH home", "当前 DSH 主目录"),
        };
        let state = match self.state {
            StoreState::Idle => text!("not asked yet", "尚未连接"),
            StoreState::Reached => text!("reached", "已连接"),
            StoreState::Unreachable => text!("out of reach", "无法连接"),
        };
        let head = text!("Shared through {}: {}", "共享存储（{}）：{}", place, state);
        Some(Text::join([head].into_iter().chain(self.hosts.iter().map(HostSlots::text)), "\n", "\n"))
    }
}

impl HostSlots {
    fn text(&self) -> Text {
        let name = &self.name;
        let host = if self.own { text!("{name} (this host)", "{name}（本宿主）") } else { Text::verbatim(name) };
        let slots = |ProviderSlots { provider, children, mains, waiting }: &ProviderSlots| {
            let used = children + mains;
            text!("{provider} {used} in use, {waiting} waiting", "{provider} 占用 {used}，等待 {waiting}")
        };
        text!("- {}: {}", "- {}：{}", host, Text::join(self.providers.iter().map(slots), "; ", "；"))
    }
}
