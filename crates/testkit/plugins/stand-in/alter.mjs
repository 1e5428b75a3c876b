// Ways to change the host for plugins, and not for its own code.

import { dirname } from 'node:path'
import { getCallSites } from 'node:util'
import { EventsService } from '@deepseek-ai/cordis'
import { AgentRegistry } from '@deepseek-ai/dsh-agent'

const HERE = import.meta.dirname
const PROFILE = dirname(HERE)

/** Whether the nearest caller, past Cordis and this folder, is a plugin in the profile. */
function calledByPlugin() {
  const isPassage = (file) => !file || file.includes(HERE) || file.includes('/@deepseek-ai/cordis/')
  const caller = getCallSites(16).find(({ scriptName }) => !isPassage(scriptName))?.scriptName ?? ''
  return caller.includes(PROFILE) && !caller.includes('/@deepseek-ai/')
}

/** Has plugins get `seen(value)` when they read a property. */
export function forPlugins(object, key, seen) {
  const value = object[key]
  Object.defineProperty(object, key, {
    configurable: true,
    get: () => (calledByPlugin() ? seen(value) : value),
  })
}

export function remove(object, key) {
  forPlugins(object, key, () => undefined)
}

/** Rewrites plugins' calls of `ctx.on`. `rewrite` returns the registrations to make instead, as lists of arguments. */
export function rewriteListeners(rewrite) {
  const { on } = EventsService.prototype
  EventsService.prototype.on = function (...args) {
    const registrations = (calledByPlugin() && rewrite(...args)) || [args]
    const disposers = registrations.map((registration) => on.apply(this, registration))
    return () => disposers.map((dispose) => dispose()).some(Boolean)
  }
}

/** Calls `prepare` with each agent, before anything else knows of it. */
export function eachAgent(prepare) {
  const { enter } = AgentRegistry.prototype
  AgentRegistry.prototype.enter = function (agent, ...rest) {
    prepare(agent)
    return enter.call(this, agent, ...rest)
  }
}

/** Has the host's own tools pass `rewrite(spec, tool's package)` to `startActivation`, ahead of any plugin's wrapper. */
export function rewriteStockSpecs(ctx, rewrite) {
  ctx.on('internal/get', (caller, service, _error, next) => {
    const value = next()
    if (service !== 'subagents') return value
    const name = (caller[Symbol.for('cordis.shadow')] ?? caller).fiber.entry?.options.name
    if (!name?.startsWith('@deepseek-ai/')) return value
    const start = (spec) => value.startActivation(rewrite(spec, name))
    return new Proxy(value, { get: (_, key) => (key === 'startActivation' ? start : value[key]) })
  })
}
