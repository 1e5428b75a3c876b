// What follows a child's failed attempt.
//
// Up to 0.3 the host asks through `agent/request-error`. 0.4 has `agent/request-finish`, which also fires after a
// success, and may fire both. Little is known of the new event, so only its agent is read, and each attempt is decided
// once. If neither event asks, or the answer is ignored, the turn fails and the child is resumed from there.

import type { Selection } from '../generated/types.ts'
import type { Agent, HostAgent } from './agent.ts'
import type { HostAgents } from './agents.ts'
import type { Findings } from './findings.ts'
import type { Hooks } from './hooks.ts'
import type * as dsh from './shapes.ts'

export type Recovery =
  /** Leave it to the host. This is also the answer for an attempt that did not fail. */
  | { kind: 'defer' }
  /** End the turn with the error. */
  | { kind: 'fail' }
  /** Repeat the step. */
  | { kind: 'retry' }
  /** Repeat the step on another route. Hosts that cannot are given the `notice` in a new turn. */
  | { kind: 'switch'; selection: Selection; notice: string }

type Decide = (agent: Agent, signal: AbortSignal | undefined) => Promise<Recovery>

export interface Recoveries {
  /** Has `decide` say what follows each attempt at a child's step. */
  decideBy(decide: Decide): void
}

interface Attempt {
  signal: AbortSignal | undefined
  outcome?: Promise<'defer' | 'end' | 'retry'>
}

export class HostRecoveries implements Recoveries {
  readonly #hooks: Hooks
  readonly #agents: HostAgents
  readonly #findings: Findings
  readonly #attempts = new WeakMap<HostAgent, Attempt>()

  constructor(hooks: Hooks, agents: HostAgents, findings: Findings) {
    this.#hooks = hooks
    this.#agents = agents
    this.#findings = findings
  }

  beginAttempt(agent: HostAgent, signal: AbortSignal | undefined): void {
    this.#attempts.set(agent, { signal })
  }

  decideBy(decide: Decide): void {
    const answer = async (event: { agent?: dsh.Agent }, next?: () => Promise<dsh.Recovery>): Promise<dsh.Recovery> => {
      const agent = event.agent && this.#agents.of(event.agent)
      const attempt = agent && this.#attempts.get(agent)
      if (!attempt) return next?.()
      attempt.outcome ??= decide(agent, attempt.signal).then((recovery) => carryOut(recovery, agent, attempt))
      const outcome = await attempt.outcome
      if (outcome === 'defer') return next?.()
      this.#findings.note('recovery', true)
      return outcome === 'retry' ? { kind: 'retry' } : undefined
    }
    this.#hooks.before('agent/request-error', answer)
    this.#hooks.before('agent/request-finish', answer)
  }
}

function carryOut(recovery: Recovery, agent: HostAgent, { signal }: Attempt): 'defer' | 'end' | 'retry' {
  if (recovery.kind !== 'switch') return recovery.kind === 'fail' ? 'end' : recovery.kind
  agent.select(recovery.selection)
  if (!agent.steering.fixesSteps) return 'retry'
  agent.resume(recovery.notice, signal)
  return 'end'
}
