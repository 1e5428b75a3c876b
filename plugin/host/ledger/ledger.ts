// Keeps the core and the ledger in step. Writes are batched off the request path, and a fault never stops routing.

import { existsSync } from 'node:fs'
import type { Total } from '../../generated/types.ts'
import { messageOf } from '../host.ts'
import type { Yard } from '../yard.ts'
import { isBusy, Store, type Write } from './store.ts'

const BATCH_MS = 200
/** How long a ledger that is locked or broken is left alone. */
const RETRY_MS = 1000
/** SQLite does not wait for the lock that two processes creating the file both want. */
const OPENING_TRIES = 5
/** What is kept in memory while it cannot be written. Later writes are dropped. */
const MOST_PENDING = 20_000

export class Ledger {
  readonly #yard: Yard
  readonly #path: string
  #store: Store | undefined
  #pending: Write[] = []
  #flusher: NodeJS.Timeout | undefined
  /** The store's revision that the core has absorbed. */
  #absorbed: number | undefined
  #retryAt = 0
  #faulty = false

  constructor(yard: Yard, path: string) {
    this.#yard = yard
    this.#path = path
    const { driver } = yard
    driver.on('record', (write) => this.#queue(write, write.urgent))
    driver.on('remember', (write) => this.#queue(write, false))
    driver.on('share', (write) => this.#queue(write, true))
    driver.on('unshare', (write) => this.#queue(write, true))
    driver.on('waking', () => this.sync())
    driver.on('reread', () => {
      this.#absorbed = undefined
    })
    driver.on('replaced', () => {
      this.#absorbed = undefined
      this.#faulty = false
      this.#retryAt = 0
    })
    const close = (): void => this.#close()
    process.once('exit', close)
    yard.defer(() => {
      process.off('exit', close)
      close()
    })
  }

  /** Gives the core what other processes have written since it last looked. It costs microseconds if that is nothing. */
  sync(): void {
    if (!this.#yard.configured) return
    const { driver } = this.#yard
    const state = this.#use((store) => {
      const revision = store.revision()
      if (revision === this.#absorbed) return undefined
      this.#write(store)
      const query = driver.tell((core) => core.ledgerQuery())
      const read = query && store.state(query)
      this.#absorbed = revision
      return read
    })
    if (state) driver.tell((core) => core.absorb(state))
  }

  recall(child: string): string | undefined {
    const queued = this.#pending.findLast((write) => write.kind === 'remember' && write.child === child)
    return queued?.kind === 'remember' ? queued.memo : this.#read((store) => store.recall(child))
  }

  totalsSince(day: string): Total<string>[] {
    this.#flush()
    return this.#read((store) => store.totalsSince(day)) ?? []
  }

  #queue(write: Write, urgent: boolean): void {
    if (this.#pending.length < MOST_PENDING) this.#pending.push(write)
    if (urgent) setImmediate(() => this.#flush())
    else this.#flushSoon()
  }

  #flushSoon(): void {
    this.#flusher ??= setTimeout(() => this.#flush(), BATCH_MS).unref()
  }

  #flush(): void {
    clearTimeout(this.#flusher)
    this.#flusher = undefined
    if (this.#pending.length > 0) this.#use((store) => this.#write(store))
    if (this.#pending.length > 0 && !this.#yard.closed) this.#flushSoon()
  }

  #write(store: Store): void {
    if (this.#pending.length > 0) store.write(this.#pending)
    this.#pending = []
  }

  /** Like `#use`, but a question never creates the file. */
  #read<T>(question: (store: Store) => T): T | undefined {
    return this.#store || existsSync(this.#path) ? this.#use(question) : undefined
  }

  #use<T>(work: (store: Store) => T): T | undefined {
    if (performance.now() < this.#retryAt) return undefined
    try {
      this.#store ??= this.#open()
      if (this.#faulty) this.#write(this.#store)
      const result = work(this.#store)
      this.#report(undefined)
      return result
    } catch (error) {
      this.#retryAt = performance.now() + RETRY_MS
      if (!this.#store || !isBusy(error)) {
        this.#disconnect()
        this.#report(`${this.#path}: ${messageOf(error)}`)
      }
      return undefined
    }
  }

  #open(): Store {
    for (let tries = 1; ; tries++) {
      try {
        return new Store(this.#path)
      } catch (error) {
        if (!isBusy(error) || tries === OPENING_TRIES) throw error
      }
    }
  }

  #report(fault: string | undefined): void {
    if (fault === undefined && !this.#faulty) return
    this.#faulty = fault !== undefined
    this.#yard.driver.tell((core) => core.ledgerFault(fault))
  }

  #disconnect(): void {
    this.#store?.close()
    this.#store = undefined
    this.#absorbed = undefined
  }

  #close(): void {
    this.#retryAt = 0
    this.#flush()
    this.#disconnect()
    this.#retryAt = Number.POSITIVE_INFINITY
  }
}
