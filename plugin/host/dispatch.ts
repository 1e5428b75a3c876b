// Every child starts in `subagents.startActivation`. The host has no hook there, so the method is wrapped.

import { randomUUID } from 'node:crypto'
import type { Delegation, Dispatch } from '../generated/types.ts'
import type { Child } from './children.ts'
import { taskOf, withOptions } from './contract.ts'
import type { Activation, Spec, Subagents, Task } from './host.ts'
import { Mailbox } from './mailbox.ts'
import type { Yard } from './yard.ts'

type Launch = (spec: Spec) => Promise<Activation>

const UNPROXIED = Symbol.for('cordis.original')
const NO_PLACE = 'ACTIVATION_LIMIT_REACHED'

/** Wraps the method, and returns the undoing. If it has been wrapped again since, ours stays but does nothing. */
function wrap(service: Subagents, around: (spec: Spec, launch: Launch) => Promise<Activation>): () => void {
  const raw: Subagents = Reflect.get(service, UNPROXIED) ?? service
  const [inner, own] = [raw.startActivation, Object.getOwnPropertyDescriptor(raw, 'startActivation')]
  let active: typeof around | undefined = around
  function startActivation(this: Subagents, spec: Spec): Promise<Activation> {
    const launch: Launch = (final) => inner.call(this, final)
    return active ? active(spec, launch) : launch(spec)
  }
  raw.startActivation = startActivation
  return () => {
    active = undefined
    if (raw.startActivation !== startActivation) return
    if (own) Object.defineProperty(raw, 'startActivation', own)
    else Reflect.deleteProperty(raw, 'startActivation')
  }
}

export class Dispatcher {
  readonly #yard: Yard
  /** Children that the allowlisted tool has had admitted, and is about to start. */
  readonly #expected = new Set<string | undefined>()
  readonly #held = new Map<string, Mailbox<Dispatch>>()

  constructor(yard: Yard) {
    this.#yard = yard
    const { driver, subagents } = yard
    const releaseAll = (): void => {
      for (const mailbox of this.#held.values()) mailbox.close()
    }
    driver.on('release', ({ child, dispatch }) => this.#held.get(child)?.put(dispatch))
    driver.on('replaced', releaseAll)
    yard.defer(releaseAll)
    if (typeof subagents.startActivation === 'function') {
      yard.defer(wrap(subagents, (spec, launch) => this.#intercept(spec, launch)))
    } else {
      driver.tell((core) => core.hostNotUnderstood())
    }
  }

  /** Asks the core about a child, and throws its refusal. Returns nothing for one that it ignores. */
  admit(delegation: Delegation): Child | undefined {
    this.#yard.ledger.sync()
    const dispatch = this.#yard.driver.ask((core) => core.dispatch(delegation))
    if (dispatch.kind === 'refuse') throw new Error(dispatch.message)
    return dispatch.kind === 'start' ? this.#yard.children.add(delegation.child, dispatch) : undefined
  }

  /** Starts a child that has been admitted, through whatever else wraps the host's method. */
  async startAdmitted(child: Child, spec: Spec): Promise<Activation> {
    this.#expected.add(child.id)
    try {
      return await this.#yard.subagents.startActivation({ ...spec, childId: child.id })
    } catch (error) {
      this.#yard.children.end(child.id)
      throw error
    } finally {
      this.#expected.delete(child.id)
    }
  }

  async #intercept(spec: Spec, launch: Launch): Promise<Activation> {
    const yard = this.#yard
    const admitted = this.#expected.delete(spec.childId) && yard.children.get(spec.childId ?? '')
    if (admitted) return this.#start(admitted, spec, launch)
    const task = taskOf(spec)
    if (!task) yard.driver.tell((core) => core.hostNotUnderstood())
    const backend = yard.subagents.getProvider(spec.provider)
    const isTaken = spec.childId !== undefined && yard.children.get(spec.childId)
    if (!task || !backend || isTaken || !(yard.children.of(task.parent) || yard.configured)) return launch(spec)

    await yard.catalog.ready()
    if (yard.closed) return launch(spec)
    const child = this.admit({
      child: yard.children.identify(spec.childId ?? randomUUID(), spec.label ?? '', task.parent.id),
      named: namesRoute(task),
      fork: backend.inheritsParentContext === true,
      takesRoute: backend.capabilities.agentOptions === true,
    })
    if (!child) return launch(spec)
    // Only a back end that runs in this process lets its child's id be chosen.
    return this.#start(child, backend.prepareContinuable ? { ...spec, childId: child.id } : spec, launch)
  }

  async #start(child: Child, spec: Spec, launch: Launch): Promise<Activation> {
    const { children } = this.#yard
    try {
      const activation = await this.#launchInTurn(child, spec, launch)
      if (activation.childId !== child.id) {
        const end = (stopReason: string): void => children.end(child.id, stopReason)
        activation.result.then(
          ({ stopReason }) => end(stopReason),
          () => end('error'),
        )
      }
      return activation
    } catch (error) {
      children.end(child.id)
      throw error
    }
  }

  /** Launches a child, waiting for a place as often as the host has none and the core says to. */
  async #launchInTurn(child: Child, spec: Spec, launch: Launch): Promise<Activation> {
    for (;;) {
      const { selection, maxTokens } = child.start
      try {
        return await launch(selection ? withOptions(spec, { ...selection, ...(maxTokens ? { maxTokens } : {}) }) : spec)
      } catch (error) {
        if ((error as { code?: unknown } | undefined)?.code !== NO_PLACE) throw error
        const dispatch = await this.#hold(child, spec.signal)
        spec.signal.throwIfAborted()
        if (dispatch?.kind !== 'start') throw dispatch?.kind === 'refuse' ? new Error(dispatch.message) : error
        child.start = dispatch
      }
    }
  }

  async #hold(child: Child, signal: AbortSignal): Promise<Dispatch | undefined> {
    const mailbox = new Mailbox<Dispatch>()
    this.#held.set(child.id, mailbox)
    try {
      return this.#yard.driver.tell((core) => core.hold(child.id)) ? await mailbox.take(signal) : undefined
    } finally {
      this.#held.delete(child.id)
    }
  }
}

function namesRoute({ agentOptions }: Task): boolean {
  return (agentOptions?.provider ?? agentOptions?.model ?? agentOptions?.reasoningEffort) !== undefined
}
