//! The vocabulary of refusals, in English and Chinese. No term decides by itself: a rule needs a subject and what
//! is said of it in one clause, or a status.

/// Terms between `|`. Each matches whole words, or with `*` any ending. `#` stands for a number.
#[derive(Clone, Copy)]
pub(super) struct Terms(&'static str);

impl Terms {
    pub(super) fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split('|')
    }
}

/// How a clause begins that advises, or supposes.
pub(super) const ADVICE: Terms = Terms(
    "please|add|buy|purchase|upgrade|top up|check|see|visit|contact|consider|try|retry|wait|reduce|to|if|or|for more|\
     you can|you may|e g|请稍|请等|请检|请联|请充|请前|请升|请降|请减|请在|请于|请勿|建议|如需|如果|若|或|可|升级|充值|详",
);
/// What is not so, or not yet.
pub(super) const DENIAL: Terms =
    Terms("not count*|not exhausted|not exceeded|not reached|not used|未超|未达|不计入|即将|到期时间|过期时间");
/// Advice that only makes sense if the refusal will pass.
pub(super) const WAIT: Terms = Terms("wait|later|shortly|slow down|a moment|稍后|稍候|稍後|稍等");
/// Weaker signs of the same, which may also follow advice to change the request.
pub(super) const AGAIN: Terms = Terms("again|retry|back off|soon|for now|right now|recently|currently|重试|再试");
pub(super) const SHORTEN: Terms = Terms("reduce|short*|smaller|fewer|trim|truncate|length|缩短|减少|精简");

// What is limited.

pub(super) const LIMIT: Terms = Terms(
    "limit*|quota*|cap|allowance|budget|usage|request*|token*|calls|上限|限额|限制|额度|配额|次数|用量|请求|调用",
);
pub(super) const RATE: Terms = Terms("rate limit*|ratelimit*|request rate|频率|速率|頻率");
pub(super) const THROTTLED: Terms =
    Terms("too many requests|rate limited|throttl*|too fast|too quickly|too frequent*|频繁|頻繁|限流|过快");
/// Providers use these words for a minute's limit and for a month's alike.
pub(super) const QUOTA: Terms = Terms("quota*|plan limit*|key limit|your limit|配额|限额|配額");
pub(super) const ALLOWANCE: Terms = Terms(
    "usage limit*|usage cap|spend limit|spending limit|spending cap|billing limit|hard limit|allowance|budget limit|\
     使用上限|用量上限|额度|額度",
);
pub(super) const MONEY: Terms = Terms("balance|credit|credits|funds|余额|餘額|资源包|积分");
pub(super) const NO_MONEY: Terms =
    Terms("insufficient quota|no credits left|out of budget|arrear*|overdue|payment required|欠费");
pub(super) const PLAN: Terms =
    Terms("plan|plans|tier*|subscription|trial|membership|package|套餐|订阅|会员|试用|資源包|资源包");

// Over what time.

pub(super) const AT_ONCE: Terms =
    Terms("concurren*|parallel request*|simultaneous*|at once|at a time|in flight|并发|並發|併發|同时");
pub(super) const SECOND: Terms = Terms("per second|per sec|per s|qps|rps|tps|每秒");
pub(super) const MINUTE: Terms = Terms(
    "per min*|per # min*|a minute limit|each minute|this minute|every minute|minute limit|rpm|tpm|itpm|otpm|qpm|每分|分钟内",
);
pub(super) const LONG_PERIOD: Terms = Terms(
    "hourly|daily|weekly|monthly|per hour|per day|per d|per week|per month|a day|today|this week|this month|\
     for the day|billing cycle|billing period|# hour*|# day*|# h|rpd|tpd|rph|tph|\
     每小时|每日|每天|每周|每月|今日|今天|当日|当天|单日|本周|本月|当月|#小时的|#小时内|#天内",
);

// What is said of it.

pub(super) const REACHED: Terms = Terms(
    "exceed*|reach*|hit|over|too many|exhaust*|used|spent|deplet*|out of|insufficient|not enough|\
     超|达|達|用完|用尽|用盡|耗尽|不足|已满|过多|过高|触发",
);
pub(super) const GONE: Terms = Terms(
    "insufficient|enough|too low|exhaust*|deplet*|used up|used all|out of|no more|negative|empty|\
     不足|用完|用尽|用盡|耗尽|无可用",
);
pub(super) const LAPSED: Terms =
    Terms("expired|lapsed|ended|is over|cancel*|inactive|no active|到期|过期|過期|失效|已用完|已用尽");

// Keys.

pub(super) const KEY: Terms = Terms("key|apikey|token|credential*|authentication|密钥|令牌|密鑰|身份验证|鉴权|认证");
pub(super) const INVALID: Terms = Terms(
    "invalid|not valid|no longer valid|incorrect|wrong|expired|revoked|disabled|missing|leaked|failed|\
     无效|無效|错误|不正确|过期|失效|失败",
);
/// A key that is refused only for one of these is sound.
pub(super) const SCOPE: Terms = Terms("model*|scope*|permission*|region*|endpoint*|feature*|模型|权限|地区");

// Content.

pub(super) const FILTER: Terms = Terms(
    "content filter*|content polic*|content management|usage polic*|moderation|safety system|safety filter*|safety polic*|guardrail*|\
     内容安全|内容审核|安全策略|安全审核|审核",
);
pub(super) const BLOCKED: Terms =
    Terms("block*|flagged|filtered|violat*|reject*|refus*|trigger*|finish reason|拦截|违反|不通过|未通过|拒绝|触发");
/// Verdicts that need no subject.
pub(super) const CONTENT_REFUSED: Terms = Terms(
    "was flagged|data inspection failed|content exists risk|inappropriate content|prohibited content|\
     sensitive content|considered high risk|finish reason sensitive|敏感内容|敏感信息|敏感词|违规内容|内容违规",
);

// Size.

pub(super) const REQUEST: Terms =
    Terms("request|prompt|input|payload|body|entity|message*|context|请求体|单次请求|单个请求|输入|上下文|消息");
pub(super) const ONE_REQUEST: Terms = Terms("single request|request alone|单次请求|单个请求");
pub(super) const TOO_LARGE: Terms = Terms("too large|too long|too big|larger than|过大|过长|太大|太长|超长");
pub(super) const CONTEXT: Terms = Terms("context length|context window|context size|上下文");

/// A fault of the provider's. One in mid-stream has no status to go by.
pub(super) const UNWELL: Terms = Terms(
    "overload*|unavailable|internal error|server error|server had an error|network error|connection error|econn*|\
     timed out|timeout|provider returned error|insufficient system resource|繁忙|过载|内部错误|超时",
);
/// No connection was made.
pub(super) const UNREACHABLE: Terms =
    Terms("connection error|fetch failed|econnrefused|enotfound|ehostunreach|enetunreach|eai again");
