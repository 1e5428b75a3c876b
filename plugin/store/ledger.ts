// The ledger: this machine's record of requests and children. Writes are batched, and wait out any fault.

import type { Effect, LedgerQuery, Retention, StoredRun, Total } from '../generated/types.ts'
import { PATIENCE_MS } from './backend.ts'
import { type Database, isBusy } from './database.ts'
import { Journal } from './journal.ts'
import { COUNTS } from './schema.ts'

export type Write = Extract<Effect, { kind: 'record' | 'remember' | 'run' }>

/** How long a write waits for another host's. */
const LOCK_WAIT_MS = 200
/** How long a ledger that is locked or broken is left alone. */
const RETRY_MS = 1000
/** A lock that lasts so long is not another host's write, and counts as a fault. */
const LONGEST_LOCK_MS = 10_000
/** What is kept while it cannot be written. Later writes are dropped. */
const MOST_PENDING = 40_000
/** Old rows of each table that one batch may delete, beyond as many as it adds. */
const FOLD_BATCH = 200

/** The columns that the end of a request changes. */
const ENDING = [...COUNTS, ...'at day cost first_token_ms duration_ms outcome code moved_from move_reason'.split(' ')]
const RECORD = `INSERT INTO requests VALUES (
    NULL, :at, :day, :session, :child, :policy, :provider, :model, :effort, :purpose,
    :inputTokens, :outputTokens, :cacheReadTokens, :cacheWriteTokens, :estimatedTokens, :cost,
    :waitedMs, :firstTokenMs, :durationMs, :outcome, :code, :movedFrom, :moveReason, :request
  ) ON CONFLICT DO UPDATE SET ${ENDING.map((column) => `${column} = excluded.${column}`)} WHERE outcome = 'unfinished'`
const TOTAL = 'provider, model, requests, tokens, cost'

/** Totals by `scope` of the requests that have ended. The others are counted by their reservations. */
function ended(scope: string, totals: string, where: string): string {
  return `SELECT ${scope} AS scope, provider, model, sum(requests) AS requests, sum(tokens) AS tokens, sum(cost) AS cost
    FROM (
      SELECT ${scope}, ${TOTAL} FROM ${totals} UNION ALL
      SELECT ${scope}, provider, model, -1, -tokens, -coalesce(cost, 0) FROM recent_requests WHERE outcome = 'unfinished'
    ) WHERE ${where} GROUP BY 1, 2, 3`
}

export class Ledger {
  readonly #db: Database
  readonly #retention: Retention
  readonly #journal: Journal<Write[]>
  readonly #onFault: (why: string | null) => void
  #pending: Write[] = []
  #flusher: NodeJS.Timeout | undefined
  #replayed = false
  #failingSince: number | undefined
  #fault: string | null = null

  constructor(db: Database, retention: Retention, onFault: (why: string | null) => void) {
    this.#db = db
    this.#retention = retention
    this.#journal = new Journal(db.path, 'rows')
    this.#onFault = onFault
  }

  write(write: Write): void {
    if (this.#pending.length < MOST_PENDING) this.#pending.push(write)
    // A kill loses what is not written, so a batch is only what has arrived together.
    this.#flushIn(0)
  }

  /** Writes all that is pending, or else journals it. Says whether either worked. */
  async flush(patienceMs = LOCK_WAIT_MS): Promise<boolean> {
    clearTimeout(this.#flusher)
    this.#flusher = undefined
    const isClear = this.#failingSince === undefined && (this.#replayed || !this.#db.exists)
    if (this.#pending.length === 0 && isClear) return true
    try {
      if (!this.#replayed) {
        await this.#journal.replay((writes) => this.#commit(patienceMs, () => writes).then(() => true))
        this.#replayed = true
      }
      if (this.#pending.length > 0 || this.#failingSince !== undefined) {
        const written = new Set(await this.#commit(patienceMs, () => [...this.#pending]))
        this.#pending = this.#pending.filter((write) => !written.has(write))
      }
      this.#journal.clear()
      this.#failingSince = undefined
      this.#report(null)
      return true
    } catch (error) {
      this.#failed(error)
      return this.#pending.length === 0 || this.#journal.keep(this.#pending)
    }
  }

  /** What was remembered of a child that has been woken. It is then kept as long again. */
  async recall(child: string): Promise<string | undefined> {
    const queued = this.#pending.findLast((write) => write.kind === 'remember' && write.child === child)
    if (queued?.kind === 'remember') return queued.memo
    const row = await this.#read(() => this.#db.sql('SELECT memo FROM children WHERE child = ?').get(child))
    if (row) this.write({ kind: 'remember', child, memo: String(row.memo) })
    return row && String(row.memo)
  }

  /** The runs in the session of an agent, which may be a child. None if the ledger cannot be read. */
  async runs(agent: string): Promise<StoredRun[] | undefined> {
    await this.flush()
    const runs = `SELECT child, start, session, report FROM runs
      WHERE session = coalesce((SELECT session FROM runs WHERE child = :agent), :agent)`
    return this.#db.exists ? this.#read(() => this.#db.sql(runs).all({ agent }) as StoredRun[]) : []
  }

  /** Totals by day and route, with requests in flight at their estimates. */
  async totalsSince(day: string): Promise<Total<string>[]> {
    await this.flush()
    const totals = `SELECT day AS scope, ${TOTAL} FROM usage_by_day WHERE day >= ?`
    return (await this.#read(() => this.#db.sql(totals).all(day) as Total<string>[])) ?? []
  }

  /** What budgets have to count of earlier requests. */
  async spent({ since, sessions }: LedgerQuery): Promise<Record<'days' | 'sessions', Total<string>[]>> {
    await this.flush()
    const ofDays = ended('day', 'usage_by_day', 'day >= ?')
    const ofSessions = ended('session', 'sessions', 'session IN (SELECT value FROM json_each(?))')
    const totals = await this.#read(() => ({
      days: this.#db.sql(ofDays).all(since) as Total<string>[],
      sessions: this.#db.sql(ofSessions).all(JSON.stringify(sessions)) as Total<string>[],
    }))
    return totals ?? { days: [], sessions: [] }
  }

  /** A question never creates the file. */
  async #read<T>(question: () => T): Promise<T | undefined> {
    if (!this.#db.exists) return undefined
    return this.#db.transact('read', PATIENCE_MS, question).catch((error) => void this.#failed(error))
  }

  #flushIn(ms: number): void {
    this.#flusher ??= setTimeout(() => this.flush(), ms)
  }

  #commit(patienceMs: number, take: () => Write[]): Promise<Write[]> {
    return this.#db.transact('write', patienceMs, () => {
      const [writes, now] = [take(), Date.now()]
      for (const write of writes) this.#apply(write, now)
      for (const [table, keptMs] of Object.entries(this.#retention)) {
        const fold = `DELETE FROM ${table} WHERE rowid IN (SELECT rowid FROM ${table} WHERE at < ? LIMIT ?)`
        this.#db.sql(fold).run(now - keptMs, FOLD_BATCH + writes.length)
      }
      return writes
    })
  }

  #apply(write: Write, now: number): unknown {
    switch (write.kind) {
      case 'record':
        return this.#db.sql(RECORD).run(write.row)
      case 'remember':
        return this.#db.sql('REPLACE INTO children VALUES (?, ?, ?)').run(write.child, write.memo, now)
      case 'run':
        return this.#db
          .sql('REPLACE INTO runs VALUES (:child, :start, :session, :now, :report)')
          .run({ ...write.run, now })
    }
  }

  #failed(error: unknown): void {
    this.#failingSince ??= performance.now()
    this.#flushIn(RETRY_MS)
    if (isBusy(error) && performance.now() - this.#failingSince < LONGEST_LOCK_MS) return
    this.#report(`${this.#db.path}: ${(error as Error).message}`)
  }

  #report(fault: string | null): void {
    if (fault !== this.#fault) this.#onFault(fault)
    this.#fault = fault
  }
}
