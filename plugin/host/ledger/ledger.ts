// Keeps the core and the ledger in step. Writes are batched off the request path, and a fault never stops routing.

import { existsSync } from 'node:fs'
import type { Total } from '../../generated/types.ts'
import { messageOf } from '../host.ts'
import type { Yard } from '../yard.ts'
import { isBusy, Store, type Write } from './store.ts'

const BATCH_MS = 200
/** How long a ledger that is locked or broken is left alone. */
const RETRY_MS = 1000
/** A lock that outlasts so many tries is not another host's write, and counts as a fault. */
const LOCKED_TRIES = 10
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
  #lockedTries = 0
  #faulty = false
  #syncing = false

  constructor(yard: Yard, path: string) {
    this.#yard = yard
    this.#path = path
    const { driver } = yard
    driver.on('record', (write) => this.#queue(write, write.urgent))
    driver.on('remember', (write) => this.#queue(write, false))
    driver.on('share', (write) => this.#queue(write, true))
    driver.on('unshare', (write) => this.#queue(write, true))
    // Any event may let a waiting request go, so none is decided on a stale budget.
    driver.on('asking', () => yard.children.any && this.sync())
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
    if (!this.#yard.configured || this.#syncing) return
    this.#syncing = true
    try {
      this.#use((store) => store.revision() === this.#absorbed || this.#absorb(store))
    } finally {
      this.#syncing = false
    }
  }

  /** What was remembered of a child that has been woken. It is then kept as long again. */
  recall(child: string): string | undefined {
    const queued = this.#pending.findLast((write) => write.kind === 'remember' && write.child === child)
    if (queued?.kind === 'remember') return queued.memo
    const memo = this.#read((store) => store.recall(child))
    if (memo !== undefined) this.#queue({ kind: 'remember', child, memo }, false)
    return memo
  }

  totalsSince(day: string): Total<string>[] {
    this.#flush()
    return this.#read((store) => store.totalsSince(day)) ?? []
  }

  /** A fault is over only when the file has been both written and read, and the core knows what it holds. */
  #absorb(store: Store): void {
    const { driver } = this.#yard
    if (this.#faulty || this.#pending.length > 0) this.#write(store)
    const query = driver.tell((core) => core.ledgerQuery())
    if (!query) return
    const [revision, state] = [store.revision(), store.state(query)]
    this.#absorbed = revision
    driver.tell((core) => core.absorb(state))
    if (this.#faulty) this.#report(undefined)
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
    store.write(this.#pending)
    this.#pending = []
    this.#lockedTries = 0
  }

  /** A question never creates the file, and is worth asking even while it cannot be written. */
  #read<T>(question: (store: Store) => T): T | undefined {
    return !this.#yard.closed && (this.#store || existsSync(this.#path)) ? this.#try(question) : undefined
  }

  #use<T>(work: (store: Store) => T): T | undefined {
    return performance.now() < this.#retryAt ? undefined : this.#try(work)
  }

  #try<T>(work: (store: Store) => T): T | undefined {
    try {
      this.#store ??= Store.open(this.#path)
      return work(this.#store)
    } catch (error) {
      this.#retryAt = performance.now() + RETRY_MS
      if (!this.#store || !isBusy(error) || ++this.#lockedTries >= LOCKED_TRIES) {
        this.#disconnect()
        this.#report(`${this.#path}: ${messageOf(error)}`)
      }
      return undefined
    }
  }

  #report(fault: string | undefined): void {
    this.#faulty = fault !== undefined
    this.#yard.driver.tell((core) => core.ledgerFault(fault))
  }

  #disconnect(): void {
    this.#store?.close()
    this.#store = undefined
    this.#absorbed = undefined
  }

  #close(): void {
    // There is no later try, so this one waits out another process's write.
    this.#store?.bePatient()
    this.#retryAt = 0
    this.#flush()
    this.#disconnect()
    this.#retryAt = Number.POSITIVE_INFINITY
  }
}
