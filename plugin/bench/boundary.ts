// Times requests through the driver and the WebAssembly core, on providers that answer in turn.
// It is loaded as a plugin, so that it runs on the host's own Node, and prints one line of JSON.

import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { initSync } from '../generated/core.js'
import type { Order, Selection, Settlement, Ticket } from '../generated/types.ts'
import { Driver } from '../host/driver.ts'

interface Load {
  strategy: string
  routes: number
  waiting: number
}

interface Child {
  id: string
  selection: Selection
  step: number
}

const SLOTS_PER_ROUTE = 4
const STEPS_PER_CHILD = 20
const ANSWER_MS = 2000
const BATCH = 2000
const BATCHES = 15
const ANSWERED: Settlement = {
  outcome: 'answered',
  streamed: 400,
  usage: { inputTokens: 1000, outputTokens: 100, cacheReadTokens: 9000, cacheWriteTokens: 0 },
}

/** A steady fan-out: each child that finishes is replaced, and `waiting` requests are always queued. */
class Traffic {
  readonly driver = new Driver()
  readonly #asking = new Map<Ticket, Child>()
  readonly #orders: [Ticket, Order][] = []
  readonly #inFlight: Ticket[] = []
  #started = 0
  #now = Date.now()

  constructor({ strategy, routes, waiting }: Load) {
    // The driver follows the wall clock forwards, so this makes each answer take `ANSWER_MS`.
    Date.now = () => this.#now
    const models = Array.from({ length: routes }, (_, index) => ({ provider: `p${index}`, model: 'm' }))
    const providers = Object.fromEntries(models.map(({ provider }) => [provider, { maxConcurrent: SLOTS_PER_ROUTE }]))
    this.driver.on('order', ({ ticket, order }) => this.#orders.push([ticket, order]))
    this.driver.ask((core) => {
      core.configure('subagent-default-model', JSON.stringify({ strategy, models }), [])
      core.configure('yardmaster', JSON.stringify({ providers }), [])
      core.learnCatalog(models.map((route) => ({ route, efforts: [], contextWindow: 262_144 })))
    })
    for (let child = 0; child < routes * SLOTS_PER_ROUTE + waiting; child++) this.#request(this.#start())
  }

  get waiting(): number {
    return this.#asking.size - this.#inFlight.length
  }

  /** Answers `count` requests, and returns the mean microseconds that each took. */
  answer(count: number): number {
    const began = performance.now()
    for (let answered = 0; answered < count; answered++) this.#answerOldest()
    return ((performance.now() - began) * 1000) / count
  }

  #answerOldest(): void {
    this.#now += ANSWER_MS / this.#inFlight.length
    const ticket = this.#inFlight.shift()
    if (ticket === undefined) throw new Error('the core has let every slot go idle')
    const child = this.#take(ticket)
    this.driver.ask((core) => core.progress(ticket, ''))
    this.driver.ask((core) => core.settle(ticket, ANSWERED))
    // The alarm cannot ring inside this loop, and the core would take its silence for a paused process.
    this.driver.ask((core) => core.tick())
    if (++child.step < STEPS_PER_CHILD) {
      child.selection = this.driver.ask((core) => core.plan(child.id)) ?? child.selection
      this.#request(child)
    } else {
      this.driver.ask((core) => core.childEnded(child.id, 'completed'))
      this.#request(this.#start())
    }
  }

  #start(): Child {
    const id = `child-${this.#started++}`
    const child = { id, label: id, session: 'main', parent: 'main' }
    const dispatch = this.driver.ask((core) => core.dispatch({ child, requested: {}, fork: false, takesRoute: true }))
    if (dispatch.kind !== 'start' || !dispatch.selection) throw new Error(`not routed: ${JSON.stringify(dispatch)}`)
    return { id, selection: dispatch.selection, step: 0 }
  }

  #request(child: Child): void {
    const call = {
      child: child.id,
      selection: child.selection,
      prompt: { bytes: 40_000, images: 0 },
      compactsOnSwitch: false,
    }
    const ticket = this.driver.ask((core) => core.request(call))
    if (ticket === null) throw new Error(`the core does not know ${child.id}`)
    this.#asking.set(ticket, child)
    for (const [ordered, order] of this.#orders.splice(0)) this.#obey(ordered, order)
  }

  #obey(ticket: Ticket, order: Order): void {
    if (order.kind === 'send') this.#inFlight.push(ticket)
    else if (order.kind === 'switch') this.#request({ ...this.#take(ticket), selection: order.selection })
    else throw new Error(`unexpected on healthy providers: ${JSON.stringify(order)}`)
  }

  #take(ticket: Ticket): Child {
    const child = this.#asking.get(ticket)
    if (!child) throw new Error(`nobody holds ticket ${ticket}`)
    this.#asking.delete(ticket)
    return child
  }
}

function under<T>(load: Load, measure: (traffic: Traffic) => T): T {
  const traffic = new Traffic(load)
  // A line for each move would time the terminal.
  traffic.driver.removeAllListeners('log')
  try {
    return measure(traffic)
  } finally {
    traffic.driver.close()
  }
}

function cost(load: Load): object {
  const median = (traffic: Traffic): number | undefined =>
    Array.from({ length: BATCHES }, () => traffic.answer(BATCH)).sort((a, b) => a - b)[BATCHES >> 1]
  const [micros, waiting] = under(load, (traffic) => [median(traffic), traffic.waiting])
  return { ...load, waiting, micros }
}

function memory(): object[] {
  setFlagsFromString('--expose-gc')
  const collect: () => void = runInNewContext('gc')
  const stride = 250_000
  return under({ strategy: 'adaptive', routes: 10, waiting: 0 }, (traffic) =>
    [1, 2, 3, 4].map((strides) => {
      traffic.answer(stride)
      collect()
      // Once the module is running, this only hands back its exports.
      const wasm = initSync({ module: new Uint8Array() }).memory.buffer.byteLength
      return { requests: strides * stride, wasm, heap: process.memoryUsage().heapUsed }
    }),
  )
}

export function apply(): void {
  const loads = ['round-robin', 'adaptive'].flatMap((strategy) => [
    { strategy, routes: 10, waiting: 0 },
    { strategy, routes: 100, waiting: 1000 },
  ])
  // Memory comes first: WebAssembly's never shrinks, so the large loads would hide its growth.
  console.log(JSON.stringify({ node: process.version, memory: memory(), costs: loads.map(cost) }))
  process.exit()
}
