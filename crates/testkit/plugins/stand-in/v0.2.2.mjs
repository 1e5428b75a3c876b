// What 0.2.2 changes, from its source.

import { LlmError } from '@deepseek-ai/dsh-llm'
import { SubagentRuntime } from '@deepseek-ai/dsh-subagent'
import { eachAgent, remove, rewriteListeners, rewriteStockSpecs } from './alter.mjs'

const HEADROOM_TOKENS = 65_536

/** `startActivation` takes only a flat spec, and a fork ignores its `agentOptions`. */
export function flatSpecs(ctx) {
  const { startActivation } = SubagentRuntime.prototype
  SubagentRuntime.prototype.startActivation = async function (spec) {
    const { provider, label, signal, delivery, childId, ...request } = spec
    if ('request' in spec) throw new TypeError('startActivation takes a flat spec on this host')
    if (provider === 'fork') delete request.agentOptions
    return startActivation.call(this, { provider, label, signal, delivery, childId, request })
  }
  rewriteStockSpecs(ctx, ({ request, ...spec }) => ({ ...spec, ...request }))
}

export function subagentMethods() {
  remove(SubagentRuntime.prototype, 'list')
  SubagentRuntime.prototype.namesOf = () => []
  SubagentRuntime.prototype.capacityOf = function (agent) {
    const manager = this.requireManager()
    const pool = manager.resident.get(agent.id)?.pool ?? manager.rootPool(agent)
    return { running: pool.slots.size, limit: this.config.maxActiveSubagents.get() }
  }
}

function routeOf({ provider, model, reasoningEffort }) {
  return Object.freeze({ provider, model, ...(reasoningEffort === undefined ? {} : { reasoningEffort }) })
}

/**
 * `agent.model` holds the route, logs each selection and restores it when the agent is woken. A step fixes its route
 * before its prompt is assembled, and `agent/request` may not change it.
 */
export function routePerStep() {
  eachAgent((agent) => {
    const logged = agent.session.snapshotEvents().findLast((event) => event.type === 'model/selection')
    let selected = routeOf(logged?.data ?? agent.options)
    let fixed = selected

    agent.model = {
      current: () => selected,
      select(route) {
        selected = routeOf(route)
        agent.session.append('model/selection', selected)
      },
    }
    for (const field of ['provider', 'model']) agent.ctx.systemPrompt.variable(field, () => fixed[field])

    const { preStep, dispatch } = agent
    agent.preStep = (...args) => {
      fixed = selected
      return preStep.apply(agent, args)
    }

    const { waterfall } = dispatch
    dispatch.waterfall = async (event, payload, seed) => {
      if (event === 'agent/pre-step') return waterfall(event, { ...payload, modelSelection: fixed }, seed)
      if (event !== 'agent/request') return waterfall(event, payload, seed)
      const { reasoningEffort: _, ...controls } = await seed()
      const proposed = await waterfall(event, payload, async () => Object.freeze({ ...controls, ...fixed }))
      const [was, now] = [fixed, routeOf(proposed)].map((route) => JSON.stringify(route))
      if (was !== now) throw new Error(`agent/request proposed ${now} after step preparation fixed ${was}`)
      return proposed
    }
  })
}

/** A switch fails unless the history fits its target. The real host first tries to compact it; this one never does. */
export function switchesMustFit(ctx) {
  ctx.on('agent/pre-step', async ({ agent, modelSelection: { provider, model } }, next) => {
    const last = agent.session.requestHeader()?.config
    if (!last || (last.provider === provider && last.model === model)) return next()
    const { context, defaultMaxTokens = 0 } = await ctx.get('llm').resolveModelInfo(provider, model)
    const window = context?.contextWindow ?? 0
    const room = Math.min(0.8 * window, window - (agent.options.maxTokens ?? defaultMaxTokens) - HEADROOM_TOKENS)
    if (ctx.get('tokenMeter').measure(agent.session).totalTokens < room) return next()
    process.stderr.write(`stand-in: refused a switch to ${provider}/${model}\n`)
    throw new LlmError(`Cannot switch to ${provider}/${model}`, 'MODEL_SWITCH_COMPACTION_FAILED')
  })
}

/** An assembled prompt has no `tools`, and a listener cannot give it any. */
export function promptsWithoutTools() {
  rewriteListeners((event, listener, options) => {
    if (event !== 'system-prompt/assemble') return
    async function blinkered({ tools, ...draft }, about, next) {
      const answer = await listener(draft, about, async () => {
        const { tools: theirs, ...assembly } = await next()
        tools = theirs
        return assembly
      })
      return { ...answer, tools }
    }
    return [[event, blinkered, options]]
  })
}

/** `internal/config` passes the fiber as its argument, in place of the written value, and has no `this`. */
export function configHookTakesFiber() {
  rewriteListeners((event, listener, options) => {
    if (event !== 'internal/config') return
    function reshaped(_written, next) {
      return listener(this, next)
    }
    return [[event, reshaped, options]]
  })
}
