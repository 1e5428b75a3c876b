// Hedges and scouts: connections of which the core wants to know only how they begin.

import type { Ticket } from '../../generated/types.ts'
import type { Driver } from '../driver.ts'
import type { Connection, Opening } from './connection.ts'

export class Spares {
  readonly #driver: Driver
  readonly #scouts = new Map<Ticket, Connection>()

  constructor(driver: Driver) {
    this.#driver = driver
  }

  report(ticket: Ticket, opening: Opening): void {
    this.#driver.tell((core) =>
      opening === 'progress' ? core.progress(ticket, '') : core.settle(ticket, { outcome: opening, streamed: 0 }),
    )
  }

  /** Keeps a connection open until it begins, or the core has it closed. */
  scout(ticket: Ticket, connection: Connection): void {
    this.#scouts.set(ticket, connection)
    void connection.opening.then((opening) => this.close(ticket) && this.report(ticket, opening))
  }

  /** Says whether the scout was still open. */
  close(ticket: Ticket): boolean {
    this.#scouts.get(ticket)?.discard()
    return this.#scouts.delete(ticket)
  }

  closeAll(): void {
    for (const ticket of this.#scouts.keys()) this.close(ticket)
  }
}
