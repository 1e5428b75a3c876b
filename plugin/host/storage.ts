// Carries the core's writes and exchanges to the store, and the store's answers back.

import { hostname } from 'node:os'
import { messageOf } from '../common/errors.ts'
import type { Lifetime } from '../common/lifetime.ts'
import { log } from '../common/log.ts'
import { type Exchange, RETENTION, type Reply, type Total } from '../generated/types.ts'
import { Store } from '../store/index.ts'
import type { Driver } from './driver.ts'

interface Parts {
  driver: Driver
  lifetime: Lifetime
}

export class Storage {
  readonly #driver: Driver
  readonly #store: Store
  /** The open exchange, until the core has its reply. */
  #exchange: Promise<void> | undefined
  /** The latest question to the ledger, until the core has its answer. */
  #reading: Promise<void> | undefined

  constructor({ driver, lifetime }: Parts, path: string) {
    const store = new Store(path, RETENTION)
    this.#driver = driver
    this.#store = store
    driver.whenStarted(() => this.#join())
    driver.prependListener('replaced', () => this.#join())
    driver.on('record', (write) => store.write(write))
    driver.on('remember', (write) => store.write(write))
    driver.on('run', (write) => store.write(write))
    driver.on('exchange', ({ exchange }) => {
      this.#exchange = this.#send(exchange)
    })
    driver.on('readLedger', ({ query }) => {
      this.#reading = store.ask('spent', query).then(
        (spent) => void driver.tell((core) => core.absorbLedger(spent)),
        () => {},
      )
    })
    store.on('changed', () => driver.tell((core) => core.storeChanged()))
    store.on('ledgerFault', (why) => driver.tell((core) => core.ledgerFault(why ?? undefined)))
    store.on('lost', () => log(`some usage could be written neither to ${path} nor beside it, and is lost`))

    let closing: Promise<void> | undefined
    const close = (): Promise<void> => (closing ??= store.close(driver.tell((core) => core.leave()) ?? null))
    const atExit = (): void => {
      void close()
      store.waitUntilClosed()
    }
    process.once('exit', atExit)
    lifetime.defer(() => close().then(() => process.off('exit', atExit)))
  }

  warmUp(): void {
    this.#store.warmUp()
  }

  /** Resolves once the core knows what other hosts and earlier runs have done, as far as that can be read. */
  async sync(session?: string): Promise<void> {
    // Reports call this, and are made again on news.
    while (this.#driver.tell((core) => core.catchUp(session), false) && this.#exchange) await this.#exchange
    await this.#reading
  }

  /** Resolves once the store has taken all that the core has for it, or has failed to. */
  async written(): Promise<void> {
    while (this.#exchange) await this.#exchange
  }

  /** What was remembered of a child that has been woken. */
  recall(child: string): Promise<string | undefined> {
    return this.#store.ask('recall', child).catch(() => undefined)
  }

  /** Resolves once the core has the children that an agent's session had before this host started. */
  async recallRuns(agent: string): Promise<void> {
    if (!this.#driver.read((core) => core.lacksRuns(agent))) return
    const runs = await this.#store.ask('runs', agent).catch(() => undefined)
    if (runs) this.#driver.tell((core) => core.recallRuns(agent, runs))
  }

  totalsSince(day: string): Promise<Total<string>[]> {
    return this.#store.ask('totalsSince', day).catch(() => [])
  }

  #join(): void {
    const id = Buffer.from(crypto.getRandomValues(new Uint8Array(9))).toString('base64url')
    this.#driver.tell((core) => core.join(id, `${hostname()}:${process.pid}`))
  }

  async #send(exchange: Exchange): Promise<void> {
    const failed = (error: unknown): Reply => ({ kind: 'failed', code: 'THREAD', message: messageOf(error) })
    const reply = await this.#store.ask('exchange', exchange).catch(failed)
    this.#exchange = undefined
    this.#driver.tell((core) => core.exchanged(exchange.host, reply))
  }
}
