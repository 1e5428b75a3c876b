// Times what sharing adds to a request, and how soon a freed slot reaches another host. It prints one line of JSON.
//
// Each host is a core with its own thread of the store. They share this one event loop, which real hosts do not.

import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { Lifetime } from '../common/lifetime.ts'
import { Driver } from '../host/driver.ts'
import { Storage } from '../host/storage.ts'

const SAMPLES = 200
/** Far shorter than a real answer, so that 20 hosts make 100 requests a second. */
const ANSWER_MS = 200
/** With one slot for all, each turn is a sample. */
const TURN_MS = 20
const SELECTION = { provider: 'p', model: 'm' }

class Host {
  readonly #driver = new Driver()
  readonly #lifetime = new Lifetime()
  readonly #storage: Storage

  constructor(run: string, url: string | undefined, maxConcurrent: number, routes: number) {
    this.#storage = new Storage({ driver: this.#driver, lifetime: this.#lifetime }, `${run}/ledger.sqlite`)
    const store = url && { url, namespace: run }
    const limits = { store, providers: { p: { maxConcurrent } }, budgets: [{ per: 'day', tokens: 1e12 }] }
    const spare = Array.from({ length: routes - 1 }, (_, index) => ({ provider: `p${index}`, model: 'm' }))
    this.#driver.ask((core) => {
      core.configure(
        'subagent-default-model',
        JSON.stringify({ strategy: 'priority', models: [SELECTION, ...spare] }),
        [],
      )
      core.configure('yardmaster', JSON.stringify(limits), [])
    })
  }

  async start(): Promise<void> {
    await this.#storage.sync('main')
    const child = { id: 'child', label: '', session: 'main', parent: 'main' }
    this.#driver.ask((core) => core.dispatch({ child, requested: {}, fork: false, takesRoute: true }))
  }

  /** Resolves when a request may be sent, with what ends it. */
  async request(): Promise<() => void> {
    const ordered = once(this.#driver, 'order')
    const prompt = { bytes: 40_000, images: 0 }
    this.#driver.ask((core) => core.request({ child: 'child', selection: SELECTION, prompt, compactsOnSwitch: false }))
    const [{ ticket, order }] = await ordered
    if (order.kind !== 'send') throw new Error(`unexpected on a healthy provider: ${JSON.stringify(order)}`)
    return () => this.#driver.ask((core) => core.settle(ticket, { outcome: 'answered', streamed: 400 }))
  }

  close(): void {
    this.#lifetime.end()
    this.#driver.close()
  }
}

/** Has every host do `step` over and over, and returns the median and the 99th percentile of what they note. */
async function sample(
  hosts: Host[],
  step: (host: Host, note: (ms: number) => void) => Promise<void>,
): Promise<number[]> {
  const samples: number[] = []
  await Promise.all(hosts.map((host) => host.start()))
  await Promise.all(
    hosts.map(async (host, index) => {
      await sleep((index * ANSWER_MS) / hosts.length)
      while (samples.length < SAMPLES) await step(host, (ms) => samples.push(ms))
    }),
  )
  for (const host of hosts) host.close()
  samples.sort((a, b) => a - b)
  return [0.5, 0.99].map((share) => samples[Math.floor(share * samples.length)] ?? 0)
}

async function measure(url: string | undefined, count: number, routes = 1): Promise<object> {
  const hosts = (run: string, slots: number): Host[] =>
    Array.from(
      { length: count },
      () => new Host(`${url ? 'valkey' : 'sqlite'}-${run}-${count}-${routes}`, url, slots, routes),
    )

  const added = await sample(hosts('room', 1000), async (host, note) => {
    const began = performance.now()
    const end = await host.request()
    note(performance.now() - began)
    await sleep(count === 1 ? TURN_MS : ANSWER_MS)
    end()
    // A child runs a tool between its requests.
    await sleep(5)
  })

  let freed: { by: Host; at: number } | undefined
  const takeTurns = async (host: Host, note: (ms: number) => void): Promise<void> => {
    const end = await host.request()
    if (freed && freed.by !== host) note(performance.now() - freed.at)
    await sleep(TURN_MS)
    freed = { by: host, at: performance.now() }
    end()
  }
  const handover = count > 1 ? await sample(hosts('full', 1), takeTurns) : null
  return { backend: url ? 'Valkey' : 'SQLite', hosts: count, routes, added, handover }
}

export async function apply(): Promise<void> {
  process.setMaxListeners(0)
  const rows = []
  for (const url of [undefined, process.env.VALKEY_URL]) {
    for (const count of [1, 5, 20]) rows.push(await measure(url, count))
    rows.push(await measure(url, 1, 1000))
  }
  console.log(JSON.stringify(rows))
  process.exit()
}
