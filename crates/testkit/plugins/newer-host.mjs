// Gives a 0.2.1 host the contract of 0.2.2 and later, which cannot be installed for tests:
//
// - `startActivation` takes a flat spec, and a fork ignores its `agentOptions`;
// - `agent.model` holds the route, logs each selection and restores it when the agent is woken;
// - a step fixes its route before its prompt is assembled, and `agent/request` may not change it.
//
// Row `subagent` waits for this plugin's service, so nothing can wrap the older method first.

import { AgentRegistry } from '@deepseek-ai/dsh-agent'
import { SubagentRuntime } from '@deepseek-ai/dsh-subagent'

export const name = 'newer-host'

export function apply(ctx) {
  acceptOnlyFlatSpecs()
  ctx.on('internal/get', flattenStockCallers)

  const { enter } = AgentRegistry.prototype
  AgentRegistry.prototype.enter = function (agent, ...rest) {
    fixRoutePerStep(agent)
    return enter.call(this, agent, ...rest)
  }
  ctx.provide('newerHost', {})
}

function acceptOnlyFlatSpecs() {
  const { startActivation } = SubagentRuntime.prototype
  SubagentRuntime.prototype.startActivation = async function (spec) {
    const { provider, label, signal, delivery, childId, ...request } = spec
    if ('request' in spec) throw new TypeError('startActivation takes a flat spec on this host')
    if (provider === 'fork') delete request.agentOptions
    return startActivation.call(this, { provider, label, signal, delivery, childId, request })
  }
}

/** The host's own tools still build nested specs, so they get a view of the service that flattens them. */
function flattenStockCallers(caller, service, _error, next) {
  const value = next()
  if (service !== 'subagents') return value
  const { entry } = (caller[Symbol.for('cordis.shadow')] ?? caller).fiber
  if (!entry?.options.name.startsWith('@deepseek-ai/')) return value
  const start = ({ request, ...spec }) => value.startActivation({ ...spec, ...request })
  return new Proxy(value, { get: (_, key) => (key === 'startActivation' ? start : value[key]) })
}

function routeOf({ provider, model, reasoningEffort }) {
  return Object.freeze({ provider, model, ...(reasoningEffort === undefined ? {} : { reasoningEffort }) })
}

function fixRoutePerStep(agent) {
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
}
