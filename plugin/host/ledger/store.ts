// The ledger's SQL. Every method throws SQLite's own errors.

import { closeSync, mkdirSync, openSync } from 'node:fs'
import { dirname } from 'node:path'
import type { DatabaseSync, StatementSync } from 'node:sqlite'
import type { Effect, LedgerQuery, LedgerState, SharedRest, Total } from '../../generated/types.ts'
import { MIGRATIONS } from './schema.ts'

export type Write = Extract<Effect, { kind: 'record' | 'remember' | 'share' | 'unshare' }>

const DAY_MS = 24 * 60 * 60 * 1000
/** The days that each table keeps a row after its last use. Daily totals are kept for good. */
const DAYS_KEPT = { requests: 14, children: 60, sessions: 60 }
/** Old rows of each table that one write may delete, beyond as many as it adds. */
const FOLD_BATCH = 200
/** SQLite does not wait for the lock that two processes creating the file both want. */
const OPENING_TRIES = 5
const LONG_PATIENCE_MS = 2000
const WRITING_PATIENCE_MS = 100
const SQLITE_BUSY = 5

const INSERT_REQUEST = `INSERT INTO requests VALUES (
  NULL, :at, :day, :session, :child, :policy, :provider, :model, :effort, :purpose,
  :inputTokens, :outputTokens, :cacheReadTokens, :cacheWriteTokens, :estimatedTokens, :cost,
  :waitedMs, :firstTokenMs, :durationMs, :outcome, :code, :movedFrom, :moveReason)`
const TOTAL = 'provider, model, requests, tokens, cost'

/** Whether another process holds a lock, which passes. */
export function isBusy(error: unknown): boolean {
  return ((error as { errcode?: number }).errcode ?? 0) % 256 === SQLITE_BUSY
}

export class Store {
  readonly #db: DatabaseSync
  readonly #statements = new Map<string, StatementSync>()

  static open(path: string): Store {
    for (let tries = 1; ; tries++) {
      try {
        return new Store(path)
      } catch (error) {
        if (!isBusy(error) || tries === OPENING_TRIES) throw error
      }
    }
  }

  private constructor(path: string) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    closeSync(openSync(path, 'a', 0o600))
    // Loaded here, so that a host that starts no child never pays for it.
    this.#db = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(path, { timeout: LONG_PATIENCE_MS })
    try {
      if (this.#version() < MIGRATIONS.length) this.#migrate()
      this.#db.exec(`PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = ${WRITING_PATIENCE_MS}`)
    } catch (error) {
      this.close()
      throw error
    }
  }

  /** A number that changes when another process has written. */
  revision(): number {
    return Number(this.#sql('PRAGMA data_version').get()?.data_version)
  }

  write(writes: readonly Write[]): void {
    this.#transaction(() => {
      // A newer release may have migrated the file since it was opened.
      this.#version()
      for (const write of writes) this.#apply(write)
      for (const [table, days] of Object.entries(DAYS_KEPT)) {
        const fold = `DELETE FROM ${table} WHERE rowid IN (SELECT rowid FROM ${table} WHERE at < ? LIMIT ?)`
        this.#sql(fold).run(Date.now() - days * DAY_MS, FOLD_BATCH + writes.length)
      }
    })
  }

  bePatient(): void {
    this.#db.exec(`PRAGMA busy_timeout = ${LONG_PATIENCE_MS}`)
  }

  state({ since, sessions }: LedgerQuery): LedgerState {
    const ofSessions = `SELECT session AS scope, ${TOTAL} FROM sessions WHERE session IN (SELECT value FROM json_each(?))`
    const rests = 'SELECT provider, model, code, began, until, resets_at AS resetsAt FROM spent_plans'
    return {
      days: since === null ? [] : this.totalsSince(since),
      sessions: this.#sql(ofSessions).all(JSON.stringify(sessions)) as Total<string>[],
      rests: this.#sql(rests).all() as SharedRest[],
    }
  }

  totalsSince(day: string): Total<string>[] {
    return this.#sql(`SELECT day AS scope, ${TOTAL} FROM usage_by_day WHERE day >= ?`).all(day) as Total<string>[]
  }

  recall(child: string): string | undefined {
    return this.#sql('SELECT memo FROM children WHERE child = ?').get(child)?.memo as string | undefined
  }

  close(): void {
    this.#db.close()
  }

  #apply(write: Write): unknown {
    switch (write.kind) {
      case 'record':
        return this.#sql(INSERT_REQUEST).run(write.row)
      case 'remember':
        return this.#sql('REPLACE INTO children VALUES (?, ?, ?)').run(write.child, write.memo, Date.now())
      case 'share':
        return this.#sql('REPLACE INTO spent_plans VALUES (:provider, :model, :code, :began, :until, :resetsAt)').run(
          write.rest,
        )
      case 'unshare':
        return this.#sql('DELETE FROM spent_plans WHERE provider = :provider AND model = :model').run(write.route)
    }
  }

  #version(): number {
    const version = Number(this.#sql('PRAGMA user_version').get()?.user_version)
    if (version <= MIGRATIONS.length) return version
    throw new Error(`a newer release wrote it, as version ${version}; update the plugin`)
  }

  #migrate(): void {
    this.#db.exec('PRAGMA journal_mode = WAL')
    this.#transaction(() => {
      // Another process may have got here first.
      for (const migration of MIGRATIONS.slice(this.#version())) this.#db.exec(migration)
      this.#db.exec(`PRAGMA user_version = ${MIGRATIONS.length}`)
    })
  }

  #transaction(work: () => void): void {
    this.#db.exec('BEGIN IMMEDIATE')
    try {
      work()
      this.#db.exec('COMMIT')
    } finally {
      if (this.#db.isTransaction) this.#db.exec('ROLLBACK')
    }
  }

  #sql(text: string): StatementSync {
    const statement = this.#statements.get(text) ?? this.#db.prepare(text)
    this.#statements.set(text, statement)
    return statement
  }
}
