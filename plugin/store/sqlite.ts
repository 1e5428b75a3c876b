// Shared state in the ledger's file, for hosts on one machine.

import type { Entry, Exchange, Reply, Update } from '../generated/types.ts'
import { type Backend, coded, PATIENCE_MS } from './backend.ts'
import { type Database, isBusy } from './database.ts'

/** SQLite tells nobody of a change, so a host that waits looks this often. A look takes microseconds. */
const WATCH_MS = 10
const PRUNE_MS = 10 * 60 * 1000

interface Host {
  number: number
  acknowledged: number
  adds: string
  lease: string | null
  at: number
}

export class SqliteBackend implements Backend {
  readonly #db: Database
  readonly #onChange: () => void
  #watcher: NodeJS.Timeout | undefined
  #pruneAt = 0

  constructor(db: Database, onChange: () => void) {
    this.#db = db
    this.#onChange = onChange
  }

  async exchange(request: Exchange): Promise<Reply> {
    this.close()
    try {
      const reply = await this.#db.transact(request.update ? 'write' : 'read', PATIENCE_MS, () => this.#run(request))
      if (request.watch && reply.kind === 'done') this.#watch(reply.version)
      return reply
    } catch (error) {
      throw coded(isBusy(error) ? 'BUSY' : 'FILE', `${this.#db.path}: ${(error as Error).message}`)
    }
  }

  close(): void {
    clearInterval(this.#watcher)
  }

  #run(request: Exchange): Reply {
    const { host, acknowledged, update, cursors, leaseMs } = request
    const now = Date.now()
    const last = this.#db.sql('SELECT * FROM hosts WHERE host = ?').get(host) as Host | undefined
    if ((last?.number ?? 0) < acknowledged && !update?.restores) return { kind: 'forgotten' }
    if (update && update.number > (last?.number ?? 0)) this.#apply(request, update, last, now)

    // A lease from the future was written before the clock was put back.
    const leases = this.#db
      .sql('SELECT host, lease FROM hosts WHERE lease IS NOT NULL AND at > ? AND at < ? AND host != ?')
      .all(now - leaseMs, now + leaseMs, host)
    const changed = this.#db.sql('SELECT topic, key, value FROM entries WHERE topic = ? AND version > ?')
    const entries = cursors.flatMap(({ topic, since }) => changed.all(topic, since))
    return {
      kind: 'done',
      now,
      version: this.#version(),
      leases: leases.map(Object.values) as [string, string][],
      entries: entries.map(Object.values) as [string, string, string][],
    }
  }

  #apply({ host, acknowledged, leaseMs }: Exchange, update: Update, last: Host | undefined, now: number): void {
    const { number, lease, floors, adds, puts, keepMs } = update
    const version = Math.max(this.#version() + 1, now)
    const put = ({ topic, key, keepMs }: Entry<unknown>, value: unknown): unknown =>
      this.#db.sql('REPLACE INTO entries VALUES (?, ?, ?, ?, ?)').run(topic, key, String(value), version, now + keepMs)
    const count = ({ topic, key }: Entry<number>): number =>
      Number(this.#db.sql('SELECT value FROM entries WHERE topic = ? AND key = ?').get(topic, key)?.value ?? 0)
    const name = ({ topic, key }: Entry<number>): string => `${topic}\n${key}`

    this.#prune(now)
    const added: Record<string, number> = last?.acknowledged === acknowledged ? JSON.parse(last.adds) : {}
    for (const entry of floors) put(entry, Math.max(count(entry), entry.value))
    for (const entry of adds) put(entry, count(entry) + entry.value - (added[name(entry)] ?? 0))
    for (const entry of puts) put(entry, entry.value)
    const amounts = JSON.stringify(Object.fromEntries(adds.map((entry) => [name(entry), entry.value])))
    this.#db
      .sql('REPLACE INTO hosts VALUES (?, ?, ?, ?, ?, ?, ?)')
      .run(host, number, acknowledged, amounts, lease, now, now + keepMs)

    const held = last && Math.abs(now - last.at) < leaseMs ? last.lease : null
    if (floors.length + adds.length + puts.length > 0 || lease !== held) {
      this.#db.sql('UPDATE store SET version = ?').run(version)
    }
  }

  #prune(now: number): void {
    if (now < this.#pruneAt) return
    this.#pruneAt = now + PRUNE_MS
    for (const table of ['hosts', 'entries']) this.#db.sql(`DELETE FROM ${table} WHERE expires_at < ?`).run(now)
  }

  #version(): number {
    return Number(this.#db.sql('SELECT version FROM store').get()?.version)
  }

  #watch(seen: number): void {
    const look = async (): Promise<void> => {
      // A file that cannot be read is for the next exchange to report.
      if ((await this.#db.transact('read', 0, () => this.#version()).catch(() => seen)) === seen) return
      this.close()
      this.#onChange()
    }
    this.close()
    this.#watcher = setInterval(look, WATCH_MS)
  }
}
