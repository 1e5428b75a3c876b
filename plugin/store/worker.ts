// The thread on which all of the store's work is done.

import { setTimeout as sleep } from 'node:timers/promises'
import { type MessagePort, workerData } from 'node:worker_threads'
import type { Exchange, Retention } from '../generated/types.ts'
import { PATIENCE_MS } from './backend.ts'
import { Database } from './database.ts'
import { Ledger } from './ledger.ts'
import { Shared } from './shared.ts'

export interface Setup {
  path: string
  retention: Retention
  port: MessagePort
  /** Set to 1 once the store has closed, for a process that is exiting and can no longer await. */
  closed: Int32Array<SharedArrayBuffer>
}

export type Operations = typeof operations
/** Without an id, it is not answered. */
export type Call = { id?: number; name: keyof Operations; argument: unknown }
export type Message =
  | { id: number; result: unknown }
  | { event: 'changed' }
  | { event: 'ledgerFault'; detail: string | null }
  | { event: 'lost' }

const { path, retention, port, closed }: Setup = workerData
const post = (message: Message): void => port.postMessage(message)
const db = new Database(path)
const ledger = new Ledger(db, retention, (detail) => post({ event: 'ledgerFault', detail }))
const shared = new Shared(db, () => post({ event: 'changed' }))

const operations = {
  exchange: shared.exchange.bind(shared),
  write: ledger.write.bind(ledger),
  recall: ledger.recall.bind(ledger),
  runs: ledger.runs.bind(ledger),
  totalsSince: ledger.totalsSince.bind(ledger),
  spent: ledger.spent.bind(ledger),

  async close(last: Exchange | null): Promise<void> {
    const exchanged = last && Promise.race([shared.exchange(last), sleep(PATIENCE_MS)])
    const [written] = await Promise.all([ledger.flush(PATIENCE_MS), exchanged])
    const added = !last || shared.keep(last)
    if (!written || !added) post({ event: 'lost' })
    shared.close()
    db.close()
    Atomics.store(closed, 0, 1)
    Atomics.notify(closed, 0)
  },
}

port.on('message', async ({ id, name, argument }: Call) => {
  const result = await operations[name](argument as never)
  if (id !== undefined) post({ id, result })
})
