// The host's agents, and the events in their lives.

import { EventEmitter } from 'node:events'
import { messageOf } from '../common/errors.ts'
import type { Failure } from '../generated/types.ts'
import { type Agent, HostAgent } from './agent.ts'
import type { Findings } from './findings.ts'
import type { Hiding } from './hiding.ts'
import type { Hooks } from './hooks.ts'
import type * as dsh from './shapes.ts'

interface Events {
  /** One of its tool calls has ended, so another step will follow. */
  toolResult: [Agent]
  /** Its turn is ending with an error, and it was not told to resume. */
  failed: [Agent, Failure]
  /** It has no turn to run. */
  idle: [Agent]
  disposed: [Agent]
  /** The host has committed to a run of this child. */
  childStarted: [id: string]
  childEnded: [id: string, stopReason: string]
}

type Listener = (agent: Agent) => Promise<unknown>

export interface Agents extends EventEmitter<Events> {
  get(id: string): Agent | undefined
  list(): Agent[]
  /** An agent's id, then its parent's, and so on for as long as the host has them. */
  lineage(id: string): string[]
  /** The host waits for `listener` before a new or woken agent's first step. Other plugins have set it up by then. */
  onCreated(listener: Listener): void
  /** The host waits for `listener` before it fixes a prompt or a request. An interrupt meanwhile loses the step's input. */
  onPreparing(listener: Listener): void
}

function failureOf(error: unknown): Failure {
  return (error as { failure?: Failure } | undefined)?.failure ?? { code: 'UNKNOWN', message: messageOf(error) }
}

export class HostAgents extends EventEmitter<Events> implements Agents {
  readonly #registry: dsh.Services['agents']
  readonly #hiding: Hiding
  readonly #known = new WeakMap<dsh.Agent, HostAgent>()
  readonly #onCreated: Listener[] = []
  readonly #onPreparing: Listener[] = []

  constructor(registry: dsh.Services['agents'], hooks: Hooks, hiding: Hiding, findings: Findings) {
    super()
    this.#registry = registry
    this.#hiding = hiding
    hooks.after('agent/created', async ({ agent }) => {
      findings.note('creation', true)
      for (const listener of this.#onCreated) await listener(this.of(agent))
    })
    hooks.before('system-prompt/assemble', async (_draft, { agent }, next) => {
      const assembly = await next()
      return agent ? (await this.#prepare(agent)).adjustPrompt(assembly) : assembly
    })
    hooks.before('agent/request', async ({ agent }, next) => {
      findings.note('callSettings', true)
      const config = await next()
      return (await this.#prepare(agent)).adjustRequest(config)
    })
    hooks.observe('tools/result', ({ agent }) => agent && this.emit('toolResult', this.of(agent)))
    hooks.observe('agent/error', ({ agent, error }) => {
      if (!this.of(agent).resuming) this.emit('failed', this.of(agent), failureOf(error))
    })
    hooks.observe('agent/status', ({ agent, status }) => {
      findings.note('idleness', true)
      if (status === 'idle' && !this.of(agent).wakeIfResuming()) this.emit('idle', this.of(agent))
    })
    hooks.observe('agent/disposed', ({ agent }) => {
      hiding.hide(agent, [])
      this.emit('disposed', this.of(agent))
    })
    hooks.observe('subagent/start', ({ id }) => this.emit('childStarted', id))
    hooks.observe('subagent/end', ({ id, stopReason }) => {
      findings.note('endings', true)
      this.emit('childEnded', id, stopReason)
    })
  }

  get(id: string): HostAgent | undefined {
    const raw = this.#registry.get(id)
    return raw && this.of(raw)
  }

  list(): HostAgent[] {
    return this.#registry.list().map((raw) => this.of(raw))
  }

  lineage(id: string): string[] {
    const parent = this.get(id)?.parent
    return parent ? [id, ...this.lineage(parent)] : [id]
  }

  onCreated(listener: Listener): void {
    this.#onCreated.push(listener)
  }

  onPreparing(listener: Listener): void {
    this.#onPreparing.push(listener)
  }

  of(raw: dsh.Agent): HostAgent {
    const agent = this.#known.get(raw) ?? new HostAgent(raw, this.#hiding)
    this.#known.set(raw, agent)
    return agent
  }

  async #prepare(raw: dsh.Agent): Promise<HostAgent> {
    const agent = this.of(raw)
    for (const listener of this.#onPreparing) await listener(agent)
    return agent
  }
}
