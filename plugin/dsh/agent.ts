// One agent of the host, with what the plugin has decided for it.

import type { Selection } from '../generated/types.ts'
import type { Hiding } from './hiding.ts'
import type * as dsh from './shapes.ts'
import { type Steering, steeringOf } from './steering.ts'

/** The cap to send, given the one that the host would. With none, the host's stands. */
type OutputCap = (requested: number | undefined) => number | null | undefined

export interface Agent {
  readonly id: string
  /** Whether it is a subagent. Any other agent is a main agent. */
  readonly isChild: boolean
  /** The agent that started it, if it is a child. */
  readonly parent: string | undefined
  readonly depth: number
  /** Whether the host compacts its history, or refuses, when it is moved to a route that the history does not fit. */
  readonly compactsOnSwitch: boolean
  /** What its parent calls it. */
  label(): string
  /** Where its last request went, or its first will go. */
  selection(): Selection | undefined
  /** The output cap of its last request. */
  lastMaxTokens(): number | undefined
  /** Sets the route of its next step. */
  select(selection: Selection): void
  /** Sets what gives each of its requests an output cap, and the tools that it is not shown. */
  confine(cap: OutputCap, hiddenTools: readonly string[]): void
  /** Has it go on with its task, on reading `words`, when the turn that is now failing has ended. */
  resume(words: string): void
  /** Adds a notice to its conversation, without waking it. Its user sees the summary. */
  notify(words: string, summary: string): void
}

/** A message from this plugin, of a kind that the host can show and reload without it. */
function notice(text: string, summary: string): dsh.Message {
  const source = { kind: 'plugin:dsh-yardmaster', form: 'notice', summary }
  const message = { id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text }], source }
  return message
}

export class HostAgent implements Agent {
  readonly id: string
  readonly isChild: boolean
  readonly parent: string | undefined
  readonly depth: number
  readonly raw: dsh.Agent
  readonly steering: Steering
  readonly #hiding: Hiding
  #cap: OutputCap | undefined
  #resumption: { words: string; signal: AbortSignal | undefined } | undefined

  /** The adapter's side of an agent that it has handed out. */
  static from(agent: Agent): HostAgent {
    return agent as HostAgent
  }

  constructor(raw: dsh.Agent, hiding: Hiding) {
    const { origin, parentSession, delegationDepth = 0 } = raw.session.header
    this.id = raw.id
    this.isChild = origin === 'subagent'
    this.parent = this.isChild ? parentSession : undefined
    this.depth = Math.max(delegationDepth, Number(this.isChild))
    this.raw = raw
    this.steering = steeringOf(raw)
    this.#hiding = hiding
  }

  get compactsOnSwitch(): boolean {
    return this.steering.fixesSteps
  }

  /** Whether its turn is ending only so that it can go on. */
  get resuming(): boolean {
    return this.#resumption !== undefined
  }

  isNew(): boolean {
    const { session } = this.raw
    return session.requestHeader !== undefined && !session.requestHeader()
  }

  label(): string {
    return this.raw.session.snapshotEvents?.().findLast(({ type }) => type === 'subagent/descriptor')?.data.label ?? ''
  }

  selection(): Selection | undefined {
    return this.steering.current()
  }

  lastMaxTokens(): number | undefined {
    return this.raw.session.requestHeader?.()?.config.maxTokens
  }

  select(selection: Selection): void {
    this.steering.select(selection)
  }

  confine(cap: OutputCap, hiddenTools: readonly string[]): void {
    this.#cap = cap
    this.#hiding.hide(this.raw, hiddenTools)
  }

  /** An abort of `signal` calls it off. */
  resume(words: string, signal?: AbortSignal): void {
    this.#resumption = { words, signal }
  }

  notify(words: string, summary: string): void {
    this.raw.inject(notice(words, summary))
  }

  /** Wakes it if it was to resume. This must happen as it turns idle: any later, the host has ended the child. */
  wakeIfResuming(): boolean {
    const resumption = this.#resumption
    this.#resumption = undefined
    if (!resumption || resumption.signal?.aborted) return false
    this.raw.steer(notice(resumption.words, 'Switched model'))
    return true
  }

  adjustRequest(config: dsh.CallConfig): dsh.CallConfig {
    const { override } = this.steering
    const { reasoningEffort: _ofTheOldRoute, ...rest } = config
    const steered = override ? { ...rest, ...override } : config
    const maxTokens = this.#cap?.(config.maxTokens)
    return maxTokens ? { ...steered, maxTokens } : steered
  }

  adjustPrompt(assembly: dsh.Assembly): dsh.Assembly {
    const { override } = this.steering
    const shown = this.#hiding.adjustPrompt(this.raw, assembly)
    if (!override) return shown
    return { ...shown, variables: { ...shown.variables, provider: override.provider, model: override.model } }
  }
}
