// The children that the core is looking after, and the host's events in their lives.

import { randomUUID } from 'node:crypto'
import type { Dispatch, Failure, Identity, RunReport, Selection } from '../generated/types.ts'
import type { Attempt } from './attempt.ts'
import { notice, type Steering, steeringOf } from './contract.ts'
import { type Agent, type Assembly, type CallConfig, isChild, messageOf } from './host.ts'
import type { Yard } from './yard.ts'

export type Start = Extract<Dispatch, { kind: 'start' }>

/** Marks the id of a routed child, so that it cannot slip its policy even if the ledger is lost. */
const ROUTED_PREFIX = 'routed-'

export function routedId(): string {
  return ROUTED_PREFIX + randomUUID()
}

export function depthOf(agent: Agent): number {
  return Math.max(agent.session.header.delegationDepth ?? 0, Number(isChild(agent)))
}

function failureOf(error: unknown): Failure {
  return (error as { failure?: Failure } | undefined)?.failure ?? { code: 'UNKNOWN', message: messageOf(error) }
}

export class Child {
  readonly id: string
  readonly identity: Identity
  start: Start
  /** Absent until the host has made its agent. */
  steering: Steering | undefined
  attempt: Attempt | undefined
  /** Whether it has been woken and the host may yet roll that back, in which case no `subagent/end` comes. */
  tentative = false
  /** Set while the allowlisted tool waits for it, and so will itself tell the parent of a failure. */
  onEnd: ((report: RunReport) => void) | undefined

  constructor(identity: Identity, start: Start) {
    this.id = identity.id
    this.identity = identity
    this.start = start
  }

  replaceAttempt(attempt: Attempt | undefined): void {
    this.attempt?.release()
    this.attempt = attempt
  }

  adjustRequest(config: CallConfig): CallConfig {
    const steered = this.steering?.adjustRequest(config) ?? config
    return this.start.maxTokens === null ? steered : { ...steered, maxTokens: this.start.maxTokens }
  }

  adjustPrompt(assembly: Assembly): Assembly {
    const steered = this.steering?.adjustPrompt(assembly) ?? assembly
    const { hiddenTools } = this.start
    if (hiddenTools.length === 0) return steered
    return { ...steered, tools: steered.tools.filter(({ name }) => !hiddenTools.includes(name)) }
  }
}

export class Children {
  readonly #yard: Yard
  readonly #byId = new Map<string, Child>()

  constructor(yard: Yard) {
    this.#yard = yard
    // A blank core takes each of them on again at its next request.
    yard.driver.on('replaced', () => this.#byId.clear())
    yard.on('agent/status', ({ agent, status }) => status === 'idle' && this.#idle(agent))
    yard.on('agent/error', ({ agent, error }) => this.#failed(agent, error))
    yard.on('tools/result', ({ agent }) => agent && this.#plan(this.get(agent.id)))
    yard.on('subagent/start', ({ id }) => this.#started(id))
    yard.on('subagent/end', ({ id, stopReason }) => this.end(id, stopReason))
    yard.on('agent/disposed', ({ agent }) => this.#disposed(agent))
  }

  get any(): boolean {
    return this.#byId.size > 0
  }

  get(id: string): Child | undefined {
    return this.#byId.get(id)
  }

  add(identity: Identity, start: Start): Child {
    const child = new Child(identity, start)
    this.#byId.set(child.id, child)
    return child
  }

  /** The place in the tree of a child of `parent`. */
  identify(id: string, label: string, parent: string): Identity {
    const agent = this.#yard.agents.get(parent)
    const above = agent && isChild(agent) ? agent.session.header.parentSession : undefined
    const session = this.get(parent)?.identity.session ?? (above ? this.identify(parent, '', above).session : parent)
    return { id, label, parent, session }
  }

  /** The child that an agent is. One that was not seen to start is taken on, on the route where it `stands`. */
  of(agent: Agent, stands?: Selection): Child | undefined {
    const known = this.get(agent.id)
    const routed = agent.id.startsWith(ROUTED_PREFIX)
    if (known || !isChild(agent) || !(routed || this.#yard.configured)) return known
    const { session } = agent
    const label = session.snapshotEvents().findLast(({ type }) => type === 'subagent/descriptor')?.data.label ?? ''
    const steering = steeringOf(agent)
    const arrival = {
      child: this.identify(agent.id, label, session.header.parentSession ?? agent.id),
      memo: this.#yard.ledger.recall(agent.id),
      routed,
      selection: stands ?? steering.current(),
      maxTokens: session.requestHeader()?.config.maxTokens,
    }
    const start = this.#yard.driver.tell((core) => core.arrive(arrival))
    if (start?.kind !== 'start') return undefined
    const child = this.add(arrival.child, start)
    this.#steer(child, steering)
    return child
  }

  /** Puts a new or woken agent on its route, before its first step. */
  async created(agent: Agent): Promise<void> {
    const dispatched = this.get(agent.id)
    if (dispatched) return this.#steer(dispatched, steeringOf(agent))
    if (!isChild(agent)) return
    await this.#yard.catalog.ready()
    const woken = this.of(agent)
    if (woken) woken.tentative = true
    this.#plan(woken)
  }

  /** Ends a child, or without a `stopReason` forgets one that never started. */
  end(id: string, stopReason?: string): void {
    const child = this.get(id)
    if (!child) return
    this.#byId.delete(id)
    const report = this.#yard.driver.tell((core) => core.childEnded(id, stopReason))
    child.replaceAttempt(undefined)
    if (report) child.onEnd?.(report)
  }

  #steer(child: Child, steering: Steering): void {
    child.steering = steering
    if (child.start.selection) steering.select(child.start.selection)
  }

  #plan(child: Child | undefined): void {
    const selection = child && this.#yard.driver.tell((core) => core.plan(child.id))
    if (selection) child.steering?.select(selection)
  }

  #started(id: string): void {
    const child = this.get(id)
    if (child) child.tentative = false
  }

  #idle(agent: Agent): void {
    const child = this.get(agent.id)
    if (child && !child.steering?.resume()) this.#yard.driver.tell((core) => core.childIdle(child.id))
  }

  #failed(agent: Agent, error: unknown): void {
    const child = this.get(agent.id)
    if (!child || child.steering?.switching) return
    const aftermath = this.#yard.driver.tell((core) => core.turnFailed(child.id, failureOf(error)))
    if (aftermath?.kind === 'resume') {
      child.steering?.switchTo(aftermath.selection, aftermath.notice)
    } else if (aftermath && !child.onEnd) {
      this.#yard.agents.get(child.identity.parent)?.inject(notice(aftermath.message, aftermath.summary))
    }
  }

  #disposed(agent: Agent): void {
    if (!isChild(agent)) this.#yard.driver.tell((core) => core.mainLeft(agent.id))
    else if (this.get(agent.id)?.tentative) this.end(agent.id)
  }
}
