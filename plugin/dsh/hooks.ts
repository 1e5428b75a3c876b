// Listens to the host's events until the plugin unloads. 0.4 changes the options of `ctx.on` in a way that is not
// known, so the one that puts a listener first is tried out before it is relied on.

import type { Context, Events } from '@deepseek-ai/cordis'
import { messageOf } from '../common/errors.ts'
import type { Lifetime } from '../common/lifetime.ts'
import type { Findings } from './findings.ts'

const FIRST = { prepend: true }

function canListenFirst(root: Context): boolean {
  const order: string[] = []
  const disposers = [root.on('yardmaster/order', () => void order.push('early'))]
  try {
    disposers.push(root.on('yardmaster/order', () => void order.push('late'), FIRST))
    root.emit('yardmaster/order')
    return order[0] === 'late'
  } catch {
    return false
  } finally {
    for (const dispose of disposers) dispose()
  }
}

export class Hooks {
  readonly #root: Context
  readonly #lifetime: Lifetime
  readonly #findings: Findings
  readonly #first: typeof FIRST | undefined

  constructor(root: Context, lifetime: Lifetime, findings: Findings) {
    this.#root = root
    this.#lifetime = lifetime
    this.#findings = findings
    this.#first = canListenFirst(root) ? FIRST : undefined
    findings.note('listenerOrder', this.#first !== undefined)
  }

  /** Listens ahead of the host's own listeners. */
  before<Name extends keyof Events>(name: Name, listener: Events[Name]): void {
    this.#lifetime.defer(this.#root.on(name, listener, this.#first))
  }

  /** Listens behind the listeners that are there already. */
  after<Name extends keyof Events>(name: Name, listener: Events[Name]): void {
    this.#lifetime.defer(this.#root.on(name, listener))
  }

  /** Listens to an event that takes no answer. An error is only reported, since the host would throw it at the sender. */
  observe<Name extends keyof Events>(name: Name, listener: (...args: Parameters<Events[Name]>) => void): void {
    const guarded = (...args: Parameters<Events[Name]>): void => {
      try {
        listener(...args)
      } catch (error) {
        this.#findings.emit('failed', `could not handle ${String(name)}: ${messageOf(error)}`)
      }
    }
    this.before(name, guarded as Events[Name])
  }
}
