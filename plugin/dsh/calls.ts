// Every model call of the process passes through `llm/stream`.

import type { Prompt, Selection } from '../generated/types.ts'
import type { Agent } from './agent.ts'
import type { HostAgents } from './agents.ts'
import type { Findings } from './findings.ts'
import type { Hiding } from './hiding.ts'
import type { Hooks } from './hooks.ts'
import { measure } from './prompt.ts'
import type { HostRecoveries } from './recovery.ts'
import type * as dsh from './shapes.ts'

/** A model call that the host is about to make. */
export interface HostCall {
  /** Whose it is, if it is an agent's. */
  readonly agent: Agent | undefined
  readonly selection: Selection
  /** Set for a call that is not a step, such as compaction. */
  readonly purpose: string | undefined
  readonly signal: AbortSignal | undefined
  measure(): Prompt
  /** Makes it as the host prepared it. This works once. */
  pass(): dsh.Stream
  /** Makes it on a signal of our own, which is the only way to close its connection. This works any number of times. */
  resend(signal: AbortSignal): dsh.Stream
}

export interface Calls {
  /** Has `answer` give the stream of every call. */
  intercept(answer: (call: HostCall) => dsh.Stream): void
}

interface Parts {
  llm: dsh.Llm
  hooks: Hooks
  agents: HostAgents
  recoveries: HostRecoveries
  hiding: Hiding
  findings: Findings
}

export function callsOf({ llm, hooks, agents, recoveries, hiding, findings }: Parts): Calls {
  /** Our own second calls, which must not come round again. */
  const resent = new WeakSet<dsh.StreamOptions>()

  function describe(options: dsh.StreamOptions, pass: () => dsh.Stream): HostCall {
    const { provider, model, reasoningEffort, sessionId, purpose, signal } = options
    const agent = sessionId === undefined ? undefined : agents.get(sessionId)
    if (agent?.isChild && !purpose) {
      findings.note('calls', true)
      recoveries.beginAttempt(agent, signal)
      hiding.verify(agent.raw, options)
    }
    const resend = (ownSignal: AbortSignal): dsh.Stream => {
      const again = Object.freeze({ ...options, signal: ownSignal })
      resent.add(again)
      return llm.stream(again)
    }
    const selection = { provider, model, ...(reasoningEffort ? { reasoningEffort } : {}) }
    return { agent, selection, purpose, signal, measure: () => measure(options), pass, resend }
  }

  return {
    intercept(answer) {
      hooks.before('llm/stream', (options, next) => (resent.has(options) ? next() : answer(describe(options, next))))
    },
  }
}
