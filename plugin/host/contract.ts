// All that differs between host versions, chosen by what each agent and each call offers.
//
// Up to 0.2.1, `agent/request` may change any request's route, and a spec nests its task under `request`.
// From 0.2.2, a step's route is fixed beforehand by `agent.model.select`, and the spec is flat.

import { randomUUID } from 'node:crypto'
import type { Selection } from '../generated/types.ts'
import type { Agent, Assembly, CallConfig, Message, Recovery, Spec, Task } from './host.ts'

/** The task of a spec, unless it has neither shape. */
export function taskOf(spec: Spec): Task | undefined {
  const task = spec.request ?? spec
  return task.parent ? (task as Task) : undefined
}

export function withOptions(spec: Spec, options: Partial<CallConfig>): Spec {
  const agentOptions = { ...taskOf(spec)?.agentOptions, ...options }
  return spec.request ? { ...spec, request: { ...spec.request, agentOptions } } : { ...spec, agentOptions }
}

export function specFor(task: Task, rest: Spec): Spec {
  return task.parent.model ? { ...rest, ...task } : { ...rest, request: task }
}

export function selectionOf({ provider, model, reasoningEffort }: Partial<Selection>): Selection | undefined {
  return provider && model ? { provider, model, ...(reasoningEffort ? { reasoningEffort } : {}) } : undefined
}

/** A message from this plugin, of a kind that the host can show and reload without it. */
export function notice(text: string, summary: string): Message {
  const source = { kind: 'plugin:dsh-yardmaster', form: 'notice', summary }
  const message = { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source }
  return message
}

/** How one agent's route is set. */
export interface Steering {
  /** Where its last request went, or its first will go. */
  current(): Selection | undefined
  /** Sets the route of its next step. */
  select(selection: Selection): void
  /** Has a failed step repeated on another route. Returns the answer to `agent/request-error`. */
  switchTo(selection: Selection, words: string, signal?: AbortSignal): Recovery
  /** Whether its turn is ending only so that it can go on elsewhere. */
  readonly switching: boolean
  /** Called when it turns idle. Returns whether it has been set going again. */
  resume(): boolean
  adjustRequest(config: CallConfig): CallConfig
  adjustPrompt(assembly: Assembly): Assembly
}

export function steeringOf(agent: Agent): Steering {
  return agent.model ? new BySelection(agent, agent.model) : new ByRequest(agent)
}

class ByRequest implements Steering {
  readonly switching = false
  readonly #agent: Agent
  #selection: Selection | undefined

  constructor(agent: Agent) {
    this.#agent = agent
  }

  current(): Selection | undefined {
    return selectionOf(this.#agent.session.requestHeader()?.config ?? this.#agent.options)
  }

  select(selection: Selection): void {
    this.#selection = selection
  }

  switchTo(selection: Selection): Recovery {
    this.select(selection)
    return { kind: 'retry' }
  }

  resume(): boolean {
    return false
  }

  adjustRequest(config: CallConfig): CallConfig {
    const { reasoningEffort: _ofTheOldRoute, ...rest } = config
    return this.#selection ? { ...rest, ...this.#selection } : config
  }

  adjustPrompt(assembly: Assembly): Assembly {
    if (!this.#selection) return assembly
    const { provider, model } = this.#selection
    return { ...assembly, variables: { ...assembly.variables, provider, model } }
  }
}

/** Such a host cannot repeat a step elsewhere, so the turn ends and the child is woken before anyone sees it idle. */
class BySelection implements Steering {
  readonly #agent: Agent
  readonly #model: NonNullable<Agent['model']>
  #wake: { words: string; signal: AbortSignal | undefined } | undefined

  constructor(agent: Agent, model: NonNullable<Agent['model']>) {
    this.#agent = agent
    this.#model = model
  }

  get switching(): boolean {
    return this.#wake !== undefined
  }

  current(): Selection | undefined {
    return this.#model.current()
  }

  select(selection: Selection): void {
    this.#model.select(selection)
  }

  switchTo(selection: Selection, words: string, signal?: AbortSignal): Recovery {
    this.select(selection)
    this.#wake = { words, signal }
    return undefined
  }

  resume(): boolean {
    const wake = this.#wake
    this.#wake = undefined
    if (!wake || wake.signal?.aborted) return false
    this.#agent.steer(notice(wake.words, 'Switched model'))
    return true
  }

  adjustRequest(config: CallConfig): CallConfig {
    return config
  }

  adjustPrompt(assembly: Assembly): Assembly {
    return assembly
  }
}
