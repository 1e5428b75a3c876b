// One model call of a child, from its place in the queue to its settlement. Every way out settles it, once.

import { type Chunk, contentOf, endOf, finish, type HostCall, isAnswer, type Stream, usageOf } from '../../dsh/index.ts'
import type { Core } from '../../generated/core.js'
import type { Failure, Order, Outcome, Settlement, Ticket, Usage } from '../../generated/types.ts'
import { ABORTED, REROUTED } from '../../generated/types.ts'
import type { Driver } from '../driver.ts'
import { Mailbox } from '../mailbox.ts'
import type { Connection } from './connection.ts'
import { Pulse } from './pulse.ts'
import { Race } from './race.ts'
import type { Spares } from './spares.ts'

/** The core is told each time a stream has grown by so much: half of what it books in advance. */
const BOOKING_BYTES = 2000

export class Attempt {
  readonly #driver: Driver
  readonly #spares: Spares
  readonly #ticket: Ticket
  readonly #onRelease: () => void
  readonly #orders = new Mailbox<Order>()
  /** `failed` awaits the core's verdict, or holds it for the host's error hook. */
  #state: 'open' | 'failed' | 'over' = 'open'
  #race: Race | undefined
  #cut: Failure | undefined
  #usage: Usage | undefined
  #streamed = 0
  #booked = 0

  constructor(driver: Driver, spares: Spares, ticket: Ticket, onRelease: () => void) {
    this.#driver = driver
    this.#spares = spares
    this.#ticket = ticket
    this.#onRelease = onRelease
  }

  deliver(order: Order): void {
    if (order.kind === 'hedge') {
      this.#race?.hedge(order.ticket)
    } else if (order.kind === 'cut') {
      this.#cut = order.failure
      const unanswered = this.#hangUp()
      if (unanswered && order.scout !== null) this.#spares.scout(order.scout, unanswered)
      else unanswered?.discard()
    } else {
      this.#orders.put(order)
    }
  }

  /** Parts it from the core. If the call is not over, it goes on as the host would have made it. */
  release(): void {
    if (this.#orders.closed) return
    this.#onRelease()
    this.#orders.close()
  }

  /** How to end it in the core if the plugin is unloaded now, so that what it has streamed is booked. */
  get interruption(): Settlement {
    return { outcome: 'cancelled', usage: this.#usage, streamed: this.#streamed }
  }

  /** Waits for its turn, and streams the answer or the reason that there is none. */
  async *run(call: HostCall): AsyncGenerator<Chunk> {
    try {
      const order = await this.#orders.take(call.signal)
      if (call.signal?.aborted) {
        yield finish('aborted', ABORTED)
      } else if (!order || this.#orders.closed) {
        yield* order?.kind === 'fail' ? [finish('error', order.failure)] : call.pass()
      } else if (order.kind === 'send') {
        yield* this.#relay(order.watched ? this.#watch(call) : call.pass(), call.signal)
      } else {
        this.#state = 'failed'
        this.#orders.put(order)
        yield finish('error', order.kind === 'fail' ? order.failure : REROUTED)
      }
    } finally {
      if (this.#state === 'open') this.#settle('cancelled')
    }
  }

  /** What is to follow its failure. Nothing, if that is not for the core to say or the wait was stopped. */
  async verdict(signal: AbortSignal | undefined): Promise<Order | undefined> {
    if (this.#state !== 'failed') return undefined
    const order = await this.#orders.take(signal)
    this.#state = 'over'
    if (signal?.aborted) this.#settle('cancelled')
    return order
  }

  /** The chunks of whichever connection is kept. They end early if it is cut or stopped. */
  async *#watch(call: HostCall): AsyncGenerator<Chunk> {
    const stop = (): void => this.#hangUp(call.signal?.reason)?.discard()
    call.signal?.addEventListener('abort', stop)
    try {
      this.#race = new Race(call, (hedge, opening) => this.#spares.report(hedge, opening))
      const winner = await this.#race.winner
      yield* winner?.read() ?? [finish('aborted', ABORTED)]
    } finally {
      call.signal?.removeEventListener('abort', stop)
    }
  }

  /** Closes the connection that is being read, or else hands over the one that has not answered. */
  #hangUp(reason?: unknown): Connection | undefined {
    void this.#race?.winner.then((winner) => winner?.abort(reason))
    return this.#race?.stop()
  }

  async *#relay(chunks: Stream, signal: AbortSignal | undefined): AsyncGenerator<Chunk> {
    const pulse = new Pulse((tail) => this.#tell((core) => core.progress(this.#ticket, tail)))
    let hasAnswer = false
    for await (const chunk of chunks) {
      const content = contentOf(chunk)
      this.#count(content)
      this.#usage = usageOf(chunk) ?? this.#usage
      hasAnswer ||= isAnswer(chunk)
      pulse.add(content)
      const end = this.#state === 'open' && endOf(chunk)
      const failure = end && this.#settle(this.#outcome(end.failure, hasAnswer, signal))
      yield failure ? finish('error', failure) : chunk
    }
    if (this.#state === 'open') this.#settle('answered')
  }

  #count(content: string): void {
    this.#streamed += Buffer.byteLength(content)
    if (this.#streamed - this.#booked < BOOKING_BYTES) return
    this.#booked = this.#streamed
    this.#tell((core) => core.streamed(this.#ticket, this.#streamed))
  }

  #outcome(failure: Failure | undefined, hasAnswer: boolean, signal: AbortSignal | undefined): Outcome {
    if (!failure) return hasAnswer ? 'answered' : 'empty'
    return signal?.aborted ? 'cancelled' : { failed: this.#cut ?? failure }
  }

  /** Returns the failure that the host is to be given in place of the provider's own ending, if any. */
  #settle(outcome: Outcome): Failure | undefined {
    const settlement = { outcome, usage: this.#usage, streamed: this.#streamed }
    const noAnswer = this.#tell((core) => core.settle(this.#ticket, settlement)) ?? undefined
    const hasFailed = typeof outcome !== 'string'
    this.#state = hasFailed || noAnswer ? 'failed' : 'over'
    return hasFailed ? this.#cut : noAnswer
  }

  #tell<T>(event: (core: Core) => T): T | undefined {
    return this.#orders.closed ? undefined : this.#driver.tell(event)
  }
}
