// Asks the core about each child that is about to start, and starts it where the core says.

import type { Lifetime } from '../common/lifetime.ts'
import type { Activation, OwnChild, OwnRun, PendingChild, Subagents } from '../dsh/index.ts'
import type { Delegation, Dispatch } from '../generated/types.ts'
import type { Catalog } from './catalog.ts'
import type { Child, Children } from './children.ts'
import type { Configuration } from './configuration.ts'
import type { Driver } from './driver.ts'
import { Mailbox } from './mailbox.ts'
import type { PatchCheck } from './profile.ts'
import type { Storage } from './storage.ts'
import type { UsageReader } from './usage.ts'

interface Parts {
  driver: Driver
  subagents: Subagents
  configuration: Pick<Configuration, 'active'>
  patchCheck: PatchCheck
  catalog: Catalog
  storage: Pick<Storage, 'sync' | 'warmUp'>
  usage: Pick<UsageReader, 'ready'>
  children: Children
  lifetime: Lifetime
}

export class Dispatcher {
  readonly #parts: Parts
  /** Children that the allowlisted tool has had admitted, and is about to start. */
  readonly #expected = new Set<Child | undefined>()
  readonly #held = new Map<string, Mailbox<Dispatch>>()

  constructor(parts: Parts) {
    this.#parts = parts
    const { driver, subagents, lifetime } = parts
    const releaseAll = (): void => {
      for (const mailbox of this.#held.values()) mailbox.close()
    }
    driver.on('release', ({ child, dispatch }) => this.#held.get(child)?.put(dispatch))
    driver.on('replaced', releaseAll)
    lifetime.defer(releaseAll)
    subagents.intercept((pending) => this.#intercept(pending))
  }

  /** Does what a host's first child would otherwise wait for. The store's thread starts while the patch files are read. */
  warmUp(): void {
    const { configuration, storage, patchCheck } = this.#parts
    if (!configuration.active) return
    storage.warmUp()
    void patchCheck.ready()
  }

  /** Resolves once the core knows enough of the host, of plans and of other hosts to admit a child of `parent`. */
  async ready(parent: string): Promise<void> {
    const { catalog, usage, storage, children } = this.#parts
    await Promise.all([catalog.ready(), usage.ready(), storage.sync(children.sessionOf(parent))])
  }

  /** Asks the core about a child, and throws its refusal. Returns nothing for one that it ignores. */
  admit(delegation: Delegation): Child | undefined {
    const { driver, children } = this.#parts
    const dispatch = driver.ask((core) => core.dispatch(delegation))
    if (dispatch.kind === 'refuse') throw new Error(dispatch.message)
    return dispatch.kind === 'start' ? children.add(delegation.child, dispatch) : undefined
  }

  /** Starts a child that has been admitted, through whatever else wraps the host's method. */
  async startAdmitted(child: Child, task: Omit<OwnChild, 'id' | 'label'>): Promise<OwnRun> {
    this.#expected.add(child)
    try {
      return await this.#parts.subagents.start({ ...task, id: child.id, label: child.identity.label })
    } catch (error) {
      this.#parts.children.end(child)
      throw error
    } finally {
      this.#expected.delete(child)
    }
  }

  async #intercept(pending: PendingChild): Promise<Activation> {
    const { driver, configuration, patchCheck, children, lifetime } = this.#parts
    const known = pending.id === undefined ? undefined : children.get(pending.id)
    if (known) return this.#expected.delete(known) ? this.#start(known, pending) : pending.launch()
    this.warmUp()
    // A budget in a row that never reaches the plugin makes it active too.
    await patchCheck.ready()
    if (!(await children.of(pending.parent)) && !configuration.active) return pending.launch()

    await this.ready(pending.parent.id)
    if (lifetime.ended) return pending.launch()
    const { id = crypto.randomUUID(), label, parent, requested, fork, takesRoute } = pending
    const identity = children.identify(id, label, parent.id)
    const refusal = pending.local ? null : driver.ask((core) => core.outsideRefusal(identity.session))
    if (refusal) throw new Error(refusal)
    const child = this.admit({ child: identity, requested, fork, takesRoute })
    return child ? this.#start(child, pending) : pending.launch()
  }

  async #start(child: Child, pending: PendingChild): Promise<Activation> {
    const { children } = this.#parts
    try {
      const activation = await this.#launchInTurn(child, pending)
      // The host's own event comes first, unless the child runs elsewhere under an id that we did not choose.
      activation.result.then(
        ({ stopReason }) => children.end(child, stopReason),
        () => children.end(child, 'error'),
      )
      return activation
    } catch (error) {
      children.end(child)
      throw error
    }
  }

  /** Launches a child, waiting for a place as often as the host has none and the core says to. */
  async #launchInTurn(child: Child, pending: PendingChild): Promise<Activation> {
    for (;;) {
      try {
        return await pending.launch({ id: child.id, ...child.start })
      } catch (error) {
        if (!pending.lackedPlace(error)) throw error
        const dispatch = await this.#hold(child, pending.signal)
        pending.signal.throwIfAborted()
        if (dispatch?.kind !== 'start') throw dispatch?.kind === 'refuse' ? new Error(dispatch.message) : error
        child.start = dispatch
      }
    }
  }

  async #hold(child: Child, signal: AbortSignal): Promise<Dispatch | undefined> {
    const mailbox = new Mailbox<Dispatch>()
    this.#held.set(child.id, mailbox)
    try {
      return this.#parts.driver.tell((core) => core.hold(child.id)) ? await mailbox.take(signal) : undefined
    } finally {
      this.#held.delete(child.id)
    }
  }
}
