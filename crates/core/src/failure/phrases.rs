//! Providers' words, in lower case, by what they mean.

/// Too many requests at once.
pub(super) const BUSY: &[&str] = &["concurren", "parallel request", "simultaneous", "并发", "同时"];

/// A limit that passes within a minute, though the message may call it a quota.
pub(super) const TOO_FAST: &[&str] = &[
    "per min",
    "per_min",
    "perminute",
    "per-min",
    "per second",
    "/min",
    "rpm",
    "tpm",
    "每分钟",
    "每秒",
    "频率",
    "速率",
    // Qwen tells tokens a minute from a spent plan only by this link.
    "#token-limit",
    "resource has been exhausted",
];

/// A spent plan, whatever the status.
pub(super) const NO_MONEY: &[&str] = &[
    "insufficient balance",
    "insufficient credit",
    "insufficient_quota",
    "credit balance",
    "out of credit",
    "specified api usage limit",
    "arrearage",
    "in good standing",
    "余额不足",
    "欠费",
    "无可用资源包",
];

/// A spent plan, in a refusal.
pub(super) const CAPPED: &[&str] = &[
    "quota",
    "usage limit",
    "usage_limit",
    "usage cap",
    "spending limit",
    "spend limit",
    "key limit",
    "hour limit",
    "daily limit",
    "weekly limit",
    "monthly limit",
    "hit your limit",
    "per day",
    "per-day",
    "account balance",
    "credits",
    "上限",
    "额度",
    "限额",
    "配额",
    "用完",
];

/// A bad credential, whatever the status.
pub(super) const BAD_KEY: &[&str] = &["api key not valid", "api_key_invalid"];

/// The content of this one request was refused.
pub(super) const MODERATED: &[&str] =
    &["moderation", "was flagged", "content_filter", "content policy", "data_inspection_failed", "敏感内容"];

/// A fault of the provider's. One in mid-stream has no status to go by.
pub(super) const UNWELL: &[&str] = &[
    "overloaded",
    "service unavailable",
    "internal server error",
    "server_error",
    "server had an error",
    "network_error",
    "provider returned error",
    "insufficient_system_resource",
    "服务繁忙",
    "过载",
];
