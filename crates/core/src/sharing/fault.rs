//! Why a store cannot be used, in words that name the mend.

use super::Sharing;
use crate::{
    config::Server,
    text::{Text, one_line, text},
};

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub(super) code: String,
    pub(super) message: String,
}

impl Sharing {
    /// Notes why the ledger cannot be used, or with `None` that it can again.
    pub(crate) fn set_ledger_fault(&mut self, why: Option<String>) {
        self.ledger_fault = why;
    }

    /// Why the ledger cannot be read.
    pub(crate) fn ledger_fault(&self) -> Option<Text> {
        if self.link.server.is_some() { self.ledger_fault.as_ref().map(Text::verbatim) } else { self.fault() }
    }

    /// Why shared quotas cannot be kept.
    pub(crate) fn fault(&self) -> Option<Text> {
        let server = self.link.server.as_ref();
        let of_file = || self.ledger_fault.as_ref().filter(|_| server.is_none()).map(Text::verbatim);
        self.link.fault().map(|fault| fault.cause(server)).or_else(of_file)
    }

    /// What the owner is to be told of the ledger, and of the server.
    pub(crate) fn complaints(&self) -> [Option<Text>; 2] {
        let server = self.link.server.as_ref();
        let ledger = self.ledger_fault().map(|cause| of_ledger(&cause, server.is_none()));
        [ledger, self.fault().zip(server).map(|(cause, server)| of_server(&cause, server))]
    }
}

impl Fault {
    /// Whether the store is only slow to answer.
    pub(super) fn is_delay(&self) -> bool {
        matches!(self.code.as_str(), "BUSY" | "ETIMEDOUT" | "LOADING")
    }

    /// The cause alone.
    fn cause(&self, server: Option<&Server>) -> Text {
        let message = one_line(&self.message, 300);
        let Some(server) = server else { return Text::verbatim(message) };
        match self.code.as_str() {
            "ECONNREFUSED" => text!("nothing listens there; check store.url", "该地址无服务监听；请检查 store.url"),
            "ENOTFOUND" | "EAI_AGAIN" => {
                text!("the host's name is unknown; check store.url", "无法解析主机名；请检查 store.url")
            }
            "ETIMEDOUT" => text!("it does not answer in time", "未能及时响应"),
            "NOPASSWORD" => text!(
                "the environment variable that store.passwordEnv names is not set",
                "store.passwordEnv 指定的环境变量未设置"
            ),
            "NOAUTH" => text!("it needs a password; set store.passwordEnv", "需要密码；请设置 store.passwordEnv"),
            "WRONGPASS" => text!(
                "it refuses the user or the password; check the variable that store.passwordEnv names",
                "用户名或密码被拒绝；请检查 store.passwordEnv 指定的环境变量"
            ),
            "MOVED" | "CLUSTERDOWN" | "READONLY" => text!(
                "it is a replica or one node of a cluster; use a single primary server",
                "该服务器是副本或集群节点；请使用单个主服务器"
            ),
            "ParserError" => text!(
                "it is no Valkey or Redis server; check store.url",
                "不是 Valkey 或 Redis 服务器；请检查 store.url"
            ),
            code if code.starts_with("ERR_SSL") => text!(
                "it does not speak TLS as expected ({code}); if it has none, begin store.url with redis://",
                "TLS 握手失败（{code}）；若服务器未启用 TLS，store.url 应以 redis:// 开头"
            ),
            code if code.contains("CERT") || code.contains("SIGNATURE") => text!(
                "its certificate is not trusted ({code}); check the host's name, or set NODE_EXTRA_CA_CERTS",
                "其证书不受信任（{code}）；请检查主机名，或设置 NODE_EXTRA_CA_CERTS"
            ),
            "ECONNRESET" | "EPIPE" | "Error" if !server.tls => text!(
                "it closes the connection; if it needs TLS, begin store.url with rediss://",
                "连接被关闭；若服务器要求 TLS，store.url 应以 rediss:// 开头"
            ),
            _ => Text::verbatim(message),
        }
    }
}

/// What the owner is told while the ledger cannot be used.
fn of_ledger(cause: &Text, is_store: bool) -> Text {
    let budgets = if is_store {
        text!("; routes under a shared budget are refused", "，受共享预算约束的路由会被拒绝")
    } else {
        Text::default()
    };
    text!(
        "the ledger is out of use ({}); routing goes on, and usage is recorded once it is back{}. \
         Free some space, or move the file away to start a new one",
        "账本不可用（{}）；路由照常进行，用量将在恢复后补记{}。请释放磁盘空间，或移走该文件以新建账本",
        cause,
        budgets
    )
}

/// What the owner is told while a server cannot be used.
fn of_server(cause: &Text, server: &Server) -> Text {
    text!(
        "the store at {server} is out of reach: {}. Routing goes on within this host's last share of each limit, \
         and routes under a shared budget are refused",
        "无法使用 {server} 上的共享存储：{}。路由将在本宿主最近分得的额度内继续，受共享预算约束的路由会被拒绝",
        cause
    )
}
