// Changes that 0.4 may or may not have made. A test names those that it wants.

import { SubagentRuntime } from '@deepseek-ai/dsh-subagent'
import { remove, rewriteListeners } from './alter.mjs'

function silence(name) {
  rewriteListeners((event) => event === name && [])
}

export const noRecoveryEvent = () => silence('agent/request-finish')
export const noStreamEvent = () => silence('llm/stream')
export const noEndEvent = () => silence('subagent/end')
export const noConfigEvent = () => silence('internal/config')

/** `agent/request-error` lives on beside the new event; see `requestFinish`. */
export function bothRecoveryEvents() {}

/** `{ kind: 'retry' }` is not how a listener asks for a retry. */
export function retryIgnored() {
  rewriteListeners((event, listener, options) => {
    if (event !== 'agent/request-finish') return
    async function unheard(payload, next) {
      let theirs
      await listener(payload, async () => (theirs = await next()))
      return theirs
    }
    return [[event, unheard, options]]
  })
}

export function prependIgnored() {
  rewriteListeners((event, listener) => [[event, listener]])
}

export function noStartActivation() {
  remove(SubagentRuntime.prototype, 'startActivation')
}
