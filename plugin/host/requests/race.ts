// A call and its hedges. The first to make progress is kept, or the call's own connection if that ends before any does.

import type { HostCall } from '../../dsh/index.ts'
import type { Ticket } from '../../generated/types.ts'
import { Connection, type Opening } from './connection.ts'

export class Race {
  /** The connection that is kept. There is none if the race was stopped. */
  readonly winner: Promise<Connection | undefined>
  readonly #call: HostCall
  readonly #report: (hedge: Ticket, opening: Opening) => void
  readonly #decide: (winner: Connection | undefined) => void
  readonly #own: Connection
  readonly #running = new Set<Connection>()

  /** What becomes of each hedge that is not discarded goes to `report`. */
  constructor(call: HostCall, report: (hedge: Ticket, opening: Opening) => void) {
    const { promise, resolve } = Promise.withResolvers<Connection | undefined>()
    this.winner = promise
    this.#decide = resolve
    this.#call = call
    this.#report = report
    this.#own = new Connection(call)
    this.#running.add(this.#own)
    void this.#own.opening.then(() => this.#running.has(this.#own) && this.#end(this.#own))
  }

  hedge(ticket: Ticket): void {
    if (this.#running.size === 0) return
    const hedge = new Connection(this.#call)
    this.#running.add(hedge)
    void hedge.opening.then((opening) => {
      if (!this.#running.delete(hedge)) return
      if (opening === 'progress') this.#end(hedge)
      else hedge.discard()
      this.#report(ticket, opening)
    })
  }

  /** Ends a race that is still on with no winner, and hands over the call's own connection. */
  stop(): Connection | undefined {
    const own = this.#running.delete(this.#own) ? this.#own : undefined
    this.#end(undefined)
    return own
  }

  #end(winner: Connection | undefined): void {
    for (const loser of this.#running) if (loser !== winner) loser.discard()
    this.#running.clear()
    this.#decide(winner)
  }
}
