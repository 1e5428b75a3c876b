// What 0.4 changes, from plugin authors' reports. Where they leave a choice, this takes the harsher; doubts.mjs has
// the readings that are harsher still.

import { SubagentRuntime } from '@deepseek-ai/dsh-subagent'
import { eachAgent, rewriteListeners } from './alter.mjs'

const SUCCESS = 'stand-in/request-succeeded'

/** `agent/request-error` never fires. `agent/request-finish` does, after a success too, with another payload. */
export function requestFinish(_ctx, { doubts }) {
  rewriteListeners((event, listener, options) => {
    if (event === 'agent/request-error' && !doubts.includes('bothRecoveryEvents')) return []
    if (event !== 'agent/request-finish') return
    const finished = ({ agent, turn, step }, next) => listener({ agent, turn, step }, next)
    return ['agent/request-error', SUCCESS].map((name) => [name, finished, options])
  })
  eachAgent((agent) => {
    const { step } = agent
    agent.step = async (...args) => {
      const end = await step.apply(agent, args)
      if (await agent.dispatch.waterfall(SUCCESS, {}, async () => {})) throw new Error('a success was to be retried')
      return end
    }
  })
}

/** The options of `ctx.on` are an object. */
export function listenerOptions() {
  rewriteListeners((_event, _listener, options = {}) => {
    if (typeof options !== 'object') throw new TypeError('listener options must be an object')
  })
}

/** The error for a full pool of children has another code. */
export function limitCodeRenamed() {
  const { startActivation } = SubagentRuntime.prototype
  SubagentRuntime.prototype.startActivation = async function (spec) {
    try {
      return await startActivation.call(this, spec)
    } catch (error) {
      throw error.code === 'ACTIVATION_LIMIT_REACHED' ? new Error(error.message) : error
    }
  }
}
