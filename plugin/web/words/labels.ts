// The page never shows a row's keys, so where the core's messages name one, it shows that field's label.

import type { PathStep, Row } from '../../generated/types.ts'
import type { Words } from './en.ts'

function labels(words: Words): Map<string, string> {
  const { pool, routed, limits, plan, prices, store } = words
  return new Map(
    Object.entries({
      provider: words.provider,
      model: words.model,
      reasoningEffort: words.effort,
      tokens: words.tokens,
      cost: words.cost,
      models: pool.routes.title,
      weight: pool.weight,
      standbyAfterMs: pool.standby,
      strategy: pool.strategy,
      failoverEnabled: pool.failover.label,
      failoverOn: pool.failoverOn.label,
      applyToForkChildren: pool.forks.label,
      rootModels: routed.rootModels.label,
      toolName: routed.toolName,
      maxDepth: routed.maxDepth,
      enableRunInBackground: routed.background.label,
      reasoningEfforts: routed.efforts,
      maxTokens: routed.maxTokens,
      description: routed.description,
      spawnableModels: routed.spawnable,
      fallbacks: routed.fallbacks.item,
      providers: limits.providers.title,
      maxConcurrent: limits.maxConcurrent,
      requestsPerMinute: limits.requestsPerMinute,
      silenceTimeoutMs: limits.silence.label,
      maxWaitMs: limits.maxWait.label,
      maxResetWaitMs: limits.maxResetWait.label,
      prices: limits.prices.title,
      ...limits.rates,
      budgets: limits.budgets.title,
      per: limits.per,
      every: limits.per,
      sliding: limits.sliding,
      requests: words.panel.requests,
      routes: pool.routes.title,
      plan: plan.title,
      usage: plan.usage,
      reserve: plan.reserve,
      windows: plan.windows.item,
      currency: prices.currency.label,
      offPeak: prices.offPeak.title,
      peak: prices.hours,
      days: prices.days,
      hours: prices.hours,
      timeZone: prices.timeZone,
      store: store.title,
      url: store.url.label,
      passwordEnv: store.passwordEnv.label,
      namespace: store.namespace.label,
    }),
  )
}

/** A key, perhaps after that of its map. In English a lone word in lower case is left to read as the word it is. */
const KEYS = {
  en: /\b(?:(?:store|plan|peak)\.|(?=[a-z]+[A-Z]))([a-z][A-Za-z]*)\b/g,
  zh: / ?(?<![\w/"{.-])(?:(?:store|plan|peak)\.)?([a-z][A-Za-z]*)(?![\w/":.-]) ?/g,
}

export function withLabels(words: Words, message: string): string {
  const known = labels(words)
  return message.replace(KEYS[words.language], (whole, key) => (known.has(key) ? `“${known.get(key)}”` : whole))
}

/** The way to a field, such as `Default pool › Routes › #2`. */
export function placeOf(words: Words, row: Row, path: readonly PathStep[]): string {
  const known = labels(words)
  if (row === 'routed-subagent') known.set('models', words.routed.policies.title)
  const steps = path.map((step) => (typeof step === 'number' ? `#${step + 1}` : (known.get(step) ?? step)))
  return [words.settings.rows[row].title, ...steps].join(' › ')
}
