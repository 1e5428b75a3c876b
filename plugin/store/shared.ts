// Takes each exchange to the back end that it names, and sees that what it adds is never lost.

import type { Exchange, Reply, Server } from '../generated/types.ts'
import type { Backend } from './backend.ts'
import type { Database } from './database.ts'
import { Journal } from './journal.ts'
import { SqliteBackend } from './sqlite.ts'

/** One host's dealings with one store. A host that changes its store takes a new name. */
interface Link {
  host: string
  backend: Backend | undefined
  journal: Journal<Exchange>
  /** The number of the newest update that is in the journal or the store. */
  safe: number
  replayed: boolean
}

export class Shared {
  readonly #db: Database
  readonly #onChange: () => void
  #link: Link | undefined
  #queue: Promise<unknown> = Promise.resolve()

  constructor(db: Database, onChange: () => void) {
    this.#db = db
    this.#onChange = onChange
  }

  /** Never rejects. */
  exchange(request: Exchange): Promise<Reply> {
    const reply = this.#queue.then(() => this.#exchange(request))
    this.#queue = reply
    return reply
  }

  /** Journals what `request` adds, unless the store has it. Says whether it is now in one of the two. */
  keep(request: Exchange): boolean {
    const { update } = request
    const link = this.#linkFor(request)
    if (!update?.adds.length || update.number <= link.safe) return true
    const adds = { ...update, lease: null, restores: true, floors: [], puts: [] }
    const kept = link.journal.keep({ ...request, update: adds, cursors: [], watch: false })
    if (kept) link.safe = update.number
    return kept
  }

  close(): void {
    this.#link?.backend?.close()
  }

  async #exchange(request: Exchange): Promise<Reply> {
    const link = this.#linkFor(request)
    try {
      const reply = await (await this.#open(link, request.server)).exchange(request)
      if (reply.kind === 'done' && request.update && request.update.number >= link.safe) {
        link.safe = request.update.number
        link.journal.clear()
      }
      return reply
    } catch (error) {
      link.replayed = false
      const { code, name, message } = error as Error & { code?: string }
      return { kind: 'failed', code: code ?? name, message }
    } finally {
      this.keep(request)
    }
  }

  #linkFor({ host }: Exchange): Link {
    if (this.#link?.host !== host) {
      this.close()
      const journal = new Journal<Exchange>(this.#db.path, 'counters')
      this.#link = { host, backend: undefined, journal, safe: 0, replayed: false }
    }
    return this.#link
  }

  /** What ended hosts could not add goes in before this one reads. */
  async #open(link: Link, server: Server | null): Promise<Backend> {
    link.backend ??= server
      ? new (await import('./valkey.ts')).ValkeyBackend(server, this.#onChange)
      : new SqliteBackend(this.#db, this.#onChange)
    const { backend } = link
    if (!link.replayed) {
      await link.journal.replay(async (kept) => isSame(kept.server, server) && Boolean(await backend.exchange(kept)))
      link.replayed = true
    }
    return backend
  }
}

/** Whether two configurations mean one store, however they log in to it. */
function isSame(one: Server | null, other: Server | null): boolean {
  return (['host', 'port', 'database', 'namespace'] as const).every((key) => one?.[key] === other?.[key])
}
