// The children that the core is looking after, and the host's events in their lives.

import type { Agent, Agents } from '../dsh/index.ts'
import type { Dispatch, Failure, Identity, RunReport, Selection } from '../generated/types.ts'
import type { Catalog } from './catalog.ts'
import { CoreTrapped, type Driver } from './driver.ts'
import type { Attempt } from './requests/attempt.ts'
import type { Storage } from './storage.ts'

export type Start = Extract<Dispatch, { kind: 'start' }>

export class Child {
  readonly id: string
  readonly identity: Identity
  start: Start
  /** Absent until the host has made it, and for a child that runs in another process. */
  agent: Agent | undefined
  /** The latest attempt at its step. */
  attempt: Attempt | undefined
  /** Whether it has been woken and the host may yet roll that back, in which case no end is reported. */
  tentative = false
  /** Set while the allowlisted tool waits for it, and so will itself tell the parent of a failure. */
  onEnd: ((report: RunReport) => void) | undefined

  constructor(identity: Identity, start: Start) {
    this.id = identity.id
    this.identity = identity
    this.start = start
  }

  /** Puts its agent on its route, under its limits. */
  attach(agent: Agent, driver: Driver): void {
    const { selection, maxTokens, hiddenTools } = this.start
    this.agent = agent
    // The cap that it started with holds if the core is replaced.
    agent.confine((requested) => driver.tell((core) => core.outputCap(this.id, requested)) ?? maxTokens, hiddenTools)
    if (selection) agent.select(selection)
  }

  replaceAttempt(attempt: Attempt | undefined): void {
    this.attempt?.release()
    this.attempt = attempt
  }
}

interface Parts {
  driver: Driver
  agents: Agents
  catalog: Catalog
  storage: Pick<Storage, 'recall' | 'sync'>
}

export class Children {
  readonly #parts: Parts
  readonly #byId = new Map<string, Child>()

  constructor(parts: Parts) {
    this.#parts = parts
    const { driver, agents } = parts
    // A blank core takes each of them on again at its next request.
    driver.prependListener('replaced', () => this.#byId.clear())
    driver.on('notify', ({ agent, message, summary }) => agents.get(agent)?.notify(message, summary))
    agents.onCreated((agent) => this.#created(agent))
    agents.onPreparing((agent) => this.of(agent))
    agents.on('toolResult', (agent) => this.#plan(this.get(agent.id)))
    agents.on('failed', (agent, failure) => this.#failed(agent, failure))
    agents.on('idle', ({ id }) => this.#byId.has(id) && driver.tell((core) => core.childIdle(id)))
    agents.on('childStarted', (id) => this.#started(id))
    agents.on('childEnded', (id, stopReason) => this.end(this.get(id), stopReason))
    agents.on('disposed', (agent) => this.#disposed(agent))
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
    return { id, label, parent, session: this.sessionOf(parent) }
  }

  sessionOf(agent: string): string {
    const { driver, agents } = this.#parts
    return driver.tell((core) => core.sessionOf(agents.lineage(agent))) ?? agent
  }

  /** The child that an agent is. One that was not seen to start is taken on, on the route where it `stands`. */
  async of(agent: Agent, stands?: Selection): Promise<Child | undefined> {
    if (!agent.isChild) return undefined
    const child = this.get(agent.id) ?? (await this.#adopt(agent, stands))
    if (child && child.agent !== agent) child.attach(agent, this.#parts.driver)
    return child
  }

  /** Ends a child unless it has ended already, or without a `stopReason` forgets one that never started. */
  end(child: Child | undefined, stopReason?: string): void {
    if (!child || this.get(child.id) !== child) return
    this.#byId.delete(child.id)
    const report = this.#parts.driver.tell((core) => core.childEnded(child.id, stopReason))
    child.replaceAttempt(undefined)
    if (report) child.onEnd?.(report)
  }

  async #adopt(agent: Agent, stands: Selection | undefined): Promise<Child | undefined> {
    const { driver, agents, storage } = this.#parts
    if (!driver.tell((core) => core.mayTakeOn(agent.id))) return undefined
    const [memo] = await Promise.all([storage.recall(agent.id), storage.sync(this.sessionOf(agent.id))])
    // It may have been taken on, or have gone, in the meantime.
    if (this.#byId.has(agent.id) || agents.get(agent.id) !== agent) return this.get(agent.id)
    const arrival = {
      child: this.identify(agent.id, agent.label(), agent.parent ?? agent.id),
      memo,
      selection: stands ?? agent.selection(),
      maxTokens: agent.lastMaxTokens(),
    }
    const start = driver.tell((core) => core.arrive(arrival))
    return start?.kind === 'start' ? this.add(arrival.child, start) : undefined
  }

  /** Puts a new or woken agent on its route, before its first step. */
  async #created(agent: Agent): Promise<void> {
    if (!agent.isChild || this.get(agent.id)) return void (await this.of(agent))
    await this.#parts.catalog.ready()
    const woken = await this.of(agent)
    if (woken) woken.tentative = true
    this.#plan(woken)
  }

  #plan(child: Child | undefined): void {
    const selection = child && this.#parts.driver.tell((core) => core.plan(child.id))
    if (selection) child.agent?.select(selection)
  }

  #started(id: string): void {
    const child = this.get(id)
    if (child) child.tentative = false
  }

  #failed(agent: Agent, failure: Failure): void {
    const { driver, agents } = this.#parts
    const child = this.get(agent.id)
    if (!child) {
      // The core that would have told its parent is gone.
      const parent = failure.code === CoreTrapped.code && agent.parent ? agents.get(agent.parent) : undefined
      parent?.notify(`Subagent ${agent.id} failed. ${failure.message}`, 'A subagent failed: internal error')
      return
    }
    const aftermath = driver.tell((core) => core.turnFailed(child.id, failure))
    if (aftermath?.kind === 'resume') {
      agent.select(aftermath.selection)
      agent.resume(aftermath.notice)
    } else if (aftermath && !child.onEnd) {
      agents.get(child.identity.parent)?.notify(aftermath.message, aftermath.summary)
    }
  }

  #disposed(agent: Agent): void {
    const child = this.get(agent.id)
    if (!agent.isChild) this.#parts.driver.tell((core) => core.mainLeft(agent.id))
    else if (child?.tentative) this.end(child)
  }
}
