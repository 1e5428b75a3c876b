//! The `store` key: the Valkey or Redis server that several machines share.
//!
//! No message quotes the URL or the name of the variable, since either may hold a password by mistake.

use std::fmt;

use serde::Serialize;
use ts_rs::TS;

use super::reader::Node;
use crate::{route::Id, text::text};

const KEYS: [&str; 3] = ["url", "passwordEnv", "namespace"];
/// Each with whether it means TLS.
const SCHEMES: [(&str, bool); 4] = [("redis", false), ("rediss", true), ("valkey", false), ("valkeys", true)];
const DEFAULT_PORT: u16 = 6379;
pub(super) const DEFAULT_NAMESPACE: &str = "default";

/// A Valkey or Redis server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    /// Its name or address.
    pub host: String,
    /// Its port.
    pub port: u16,
    /// Whether to use TLS.
    pub tls: bool,
    /// The number of the database.
    pub database: u32,
    /// The user, unless it is the default one.
    pub username: Option<String>,
    /// The environment variable that holds the password.
    pub password_env: Option<String>,
    /// Hosts share only with those of the same namespace.
    pub namespace: Id,
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, .. } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

impl Server {
    pub(super) fn read(node: &Node<'_>) -> Option<Self> {
        if !node.is_map() {
            return node.refuse(text!(
                "must be a map, such as {{ url: 'redis://cache.example:6379' }}",
                "应为键值映射，例如 {{ url: 'redis://cache.example:6379' }}"
            ));
        }
        let fields = node.fields(&KEYS)?;
        let server = fields.required("url", url);
        let password_env = fields.optional("passwordEnv", variable);
        let namespace = fields.optional("namespace", namespace).unwrap_or_else(|| DEFAULT_NAMESPACE.into());
        Some(Self { password_env, namespace, ..server? })
    }
}

fn url(node: &Node<'_>) -> Option<Server> {
    let (scheme, rest) = node.words()?.split_once("://").unwrap_or_default();
    let Some((_, tls)) = SCHEMES.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(scheme)) else {
        return node.refuse(text!(
            "must begin with redis://, or with rediss:// for TLS",
            "须以 redis:// 开头；使用 TLS 时以 rediss:// 开头"
        ));
    };
    let (username, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
    if !username.chars().all(is_plain) || rest.to_ascii_lowercase().contains("password=") {
        return node.refuse(text!(
            "must not hold a password; put that in an environment variable, and its name in passwordEnv",
            "不能包含密码；请将密码放入环境变量，并在 passwordEnv 中填写变量名"
        ));
    }
    let (address, database) = rest.split_once('/').unwrap_or((rest, ""));
    let (host, port) = address.rsplit_once(':').filter(|_| !address.ends_with(']')).unwrap_or((address, ""));
    let bracketed = host.strip_circumfix('[', ']');
    let host = match bracketed {
        Some(host) if host.parse::<std::net::Ipv6Addr>().is_ok() => host,
        None if !host.is_empty() && host.chars().all(is_plain) => host,
        _ => {
            return node.refuse(text!(
                "has no valid host; write it as redis://cache.example:6379",
                "主机名无效；请写成 redis://cache.example:6379"
            ));
        }
    };
    let Some(port) = number(port, DEFAULT_PORT).filter(|port| *port > 0) else {
        return node.refuse(text!("has no valid port; use one from 1 to 65535", "端口无效；应在 1 到 65535 之间"));
    };
    let Some(database) = number(database, 0) else {
        return node.refuse(text!(
            "may only have a database's number after the port, such as /0",
            "端口之后只能写数据库编号，例如 /0"
        ));
    };
    let username = (!username.is_empty()).then(|| username.to_owned());
    let namespace = DEFAULT_NAMESPACE.into();
    Some(Server { host: host.to_owned(), port, tls, database, username, password_env: None, namespace })
}

fn number<T: std::str::FromStr>(digits: &str, default: T) -> Option<T> {
    if digits.is_empty() { Some(default) } else { digits.parse().ok() }
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
}

/// Takes `NAME`, `$NAME` and `${NAME}`. Capitals are asked for so that few passwords could pass for a name.
fn variable(node: &Node<'_>) -> Option<String> {
    let name = node.text().unwrap_or_default().trim_start_matches(['$', '{']).trim_end_matches('}');
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    is_name.then(|| name.to_owned()).or_else(|| {
        node.refuse(text!(
            "must be the name of an environment variable in capitals, such as CACHE_PASSWORD, and not the password",
            "应为大写的环境变量名（例如 CACHE_PASSWORD），而不是密码本身"
        ))
    })
}

fn namespace(node: &Node<'_>) -> Option<Id> {
    // Braces would end the part of a key that keeps a namespace's keys together.
    let id = node.id()?;
    if id.contains(['{', '}']) { node.refuse(text!("must not hold braces", "不能包含花括号")) } else { Some(id) }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::config::Reading;

    fn read(store: &Value) -> Reading<Server> {
        Reading::of(&store.to_string(), Server::read)
    }

    #[test]
    fn a_url_is_read_as_people_write_it() {
        for (url, address, tls, database, username) in [
            ("redis://cache", "cache:6379", false, 0, None),
            (" REDISS://cache.example:6380/ ", "cache.example:6380", true, 0, None),
            ("valkeys://ci@10.0.0.2/3", "10.0.0.2:6379", true, 3, Some("ci")),
            ("valkey://[::1]", "[::1]:6379", false, 0, None),
            ("redis://[::1]:7000/1", "[::1]:7000", false, 1, None),
        ] {
            let server = read(&json!({ "url": url, "passwordEnv": "${CACHE_PASSWORD}" })).config.unwrap();
            assert_eq!(server.to_string(), address);
            assert_eq!((server.tls, server.database, server.username.as_deref()), (tls, database, username));
            assert_eq!(server.password_env.as_deref(), Some("CACHE_PASSWORD"));
        }
    }

    #[test]
    fn a_mistake_is_named_and_no_secret_is_repeated() {
        for (store, cause) in [
            (json!({ "url": "redis://:hunter2@cache" }), "url: must not hold a password"),
            (json!({ "url": "redis://me:hunter2/@x@cache" }), "url: must not hold a password"),
            (json!({ "url": "redis://cache/0?password=hunter2" }), "url: must not hold a password"),
            (json!({ "url": "https://me:hunter2@cache" }), "url: must begin with redis://"),
            (json!({ "url": "cache:6379,password=hunter2" }), "url: must begin with redis://"),
            (json!({ "url": "redis://cache:hunter2" }), "url: has no valid port"),
            (json!({ "url": "redis://cache:70000" }), "url: has no valid port"),
            (json!({ "url": "redis://:6379" }), "url: has no valid host"),
            (json!({ "url": "redis://cache/hunter2" }), "url: may only have a database"),
            (json!({ "url": "redis://cache", "passwordEnv": "hunter2" }), "passwordEnv: must be the name"),
            (json!({ "url": "redis://cache", "password": "hunter2" }), "did you mean passwordEnv"),
            (json!({ "url": "redis://cache", "namespace": "{a}" }), "namespace: must not hold braces"),
            (json!({ "namespace": "team" }), "url: is required"),
            (json!("redis://:hunter2@cache"), "must be a map"),
        ] {
            let Reading { config, problems, .. } = read(&store);
            let said = problems.iter().map(ToString::to_string).collect::<String>();
            assert!(config.is_none() && said.contains(cause), "{store}: {said}");
            assert!(!format!("{problems:?}").contains("hunter2"), "{said}");
        }
    }
}
