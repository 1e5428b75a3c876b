// Children's runs, as the ledger keeps them. Every method throws if the ledger cannot be read.

import { messageOf } from '../common/errors.ts'
import { PATIENCE_MS } from '../store/backend.ts'
import { Database } from '../store/database.ts'

/** More than enough to see that the beginning of an id is not one child's alone. */
const MOST_MATCHES = 1000

export class Runs {
  readonly #db: Database

  constructor(path: string) {
    this.#db = new Database(path)
  }

  /** The session in which a child last started or ended. */
  async lastSession(): Promise<string | undefined> {
    return (await this.#values('SELECT session AS value FROM runs ORDER BY at DESC LIMIT 1'))[0]
  }

  ofSession(session: string): Promise<string[]> {
    return this.#values('SELECT report AS value FROM runs WHERE session = ?', session)
  }

  /** Of the children whose ids begin with `prefix`. */
  ofChildren(prefix: string): Promise<string[]> {
    const matching = `SELECT report AS value FROM runs WHERE child BETWEEN ? AND ? ORDER BY child LIMIT ${MOST_MATCHES}`
    return this.#values(matching, prefix, `${prefix}\u{10ffff}`)
  }

  async #values(query: string, ...parameters: string[]): Promise<string[]> {
    const db = this.#db
    if (!db.exists) return []
    try {
      const rows = await db.transact('read', PATIENCE_MS, () => db.sql(query).all(...parameters))
      return rows.map(({ value }) => String(value))
    } catch (cause) {
      throw new Error(`${db.path}: ${messageOf(cause)}`, { cause })
    } finally {
      db.close()
    }
  }
}
