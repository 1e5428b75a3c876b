// The SQLite file: opening, migrating and waiting for its lock. Every method throws SQLite's own errors.

import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs'
import { dirname } from 'node:path'
import type { DatabaseSync, StatementSync } from 'node:sqlite'
import { setTimeout as sleep } from 'node:timers/promises'
import { MIGRATIONS } from './schema.ts'

const SQLITE_BUSY = 5
const LONGEST_PAUSE_MS = 50

/** Whether another process holds a lock, which passes. */
export function isBusy(error: unknown): boolean {
  return ((error as { errcode?: number }).errcode ?? 0) % 256 === SQLITE_BUSY
}

export class Database {
  readonly path: string
  #db: DatabaseSync | undefined
  readonly #statements = new Map<string, StatementSync>()

  constructor(path: string) {
    this.path = path
  }

  get exists(): boolean {
    return this.#db !== undefined || existsSync(this.path)
  }

  /**
   * Does `work` in one transaction, creating and migrating the file if need be.
   * SQLite's own wait for a lock would hold up everything else on this thread, so the wait is here.
   */
  async transact<T>(access: 'read' | 'write', patienceMs: number, work: () => T): Promise<T> {
    const began = performance.now()
    for (;;) {
      try {
        return transaction(this.#db ?? this.#open(), access, () => {
          // A newer release may have migrated the file since it was opened.
          this.#version()
          return work()
        })
      } catch (error) {
        // The file may be mended or moved away, so it is opened anew.
        if (!isBusy(error)) this.close()
        const waited = performance.now() - began
        if (!isBusy(error) || waited >= patienceMs) throw error
        await sleep(Math.min(waited / 8, LONGEST_PAUSE_MS))
      }
    }
  }

  /** A prepared statement, for use inside `transact`. */
  sql(text: string): StatementSync {
    const statement = this.#statements.get(text) ?? (this.#db as DatabaseSync).prepare(text)
    this.#statements.set(text, statement)
    return statement
  }

  close(): void {
    this.#db?.close()
    this.#db = undefined
    this.#statements.clear()
  }

  #open(): DatabaseSync {
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 })
    // Closing any descriptor of a file drops the process's locks on it, so one that exists is left to SQLite.
    if (!existsSync(this.path)) closeSync(openSync(this.path, 'a', 0o600))
    const db = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(this.path)
    this.#db = db
    try {
      if (this.#version() < MIGRATIONS.length) this.#migrate(db)
      db.exec('PRAGMA synchronous = NORMAL')
      return db
    } catch (error) {
      this.close()
      throw error
    }
  }

  #version(): number {
    const version = Number(this.sql('PRAGMA user_version').get()?.user_version)
    if (version <= MIGRATIONS.length) return version
    throw new Error(`a newer release wrote it, as version ${version}; update the plugin`)
  }

  #migrate(db: DatabaseSync): void {
    db.exec('PRAGMA journal_mode = WAL')
    transaction(db, 'write', () => {
      // Another process may have got here first.
      for (const migration of MIGRATIONS.slice(this.#version())) db.exec(migration)
      db.exec(`PRAGMA user_version = ${MIGRATIONS.length}`)
    })
  }
}

function transaction<T>(db: DatabaseSync, access: 'read' | 'write', work: () => T): T {
  db.exec(access === 'write' ? 'BEGIN IMMEDIATE' : 'BEGIN')
  try {
    const result = work()
    db.exec('COMMIT')
    return result
  } finally {
    if (db.isTransaction) db.exec('ROLLBACK')
  }
}
