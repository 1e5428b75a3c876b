// One model call of a child, from its place in the queue to its settlement. Every way out settles it, once.

import type { Failure, Order, Outcome, Ticket, Usage } from '../generated/types.ts'
import type { Driver } from './driver.ts'
import type { Chunk, Stream, TokenUsage } from './host.ts'
import { Mailbox } from './mailbox.ts'

/** The two ways to make the call. */
export interface Call {
  signal: AbortSignal | undefined
  /** As the host prepared it. */
  pass(): Stream
  /** On a signal of our own, which is the only way to close its connection. */
  resend(signal: AbortSignal): Stream
}

const REROUTED: Failure = { code: 'REROUTED', message: 'Not sent: the subagent continues on another model.' }
const STOPPED: Failure = { code: 'ABORTED', message: 'Stopped while waiting to be sent.' }
/** A provider's count may be any number, and the core takes only whole ones whose sums are exact. */
const MOST_TOKENS = 2 ** 32

function finish(kind: 'error' | 'aborted', failure: Failure): Chunk {
  return { type: 'finish', reason: { kind, failure } }
}

function contentOf(chunk: Chunk): string {
  if (chunk.type === 'tool-call-delta') return chunk.argumentsDelta
  return chunk.type === 'text-delta' || chunk.type === 'reasoning-delta' ? chunk.text : ''
}

function usageOf(usage: TokenUsage): Usage {
  const count = (tokens: number | undefined): number => Math.min(Math.max(Math.round(tokens || 0), 0), MOST_TOKENS)
  return {
    inputTokens: count(usage.inputTokens),
    outputTokens: count(usage.outputTokens),
    cacheReadTokens: count(usage.cacheReadTokens),
    cacheWriteTokens: count(usage.cacheWriteTokens),
  }
}

export class Attempt {
  readonly #driver: Driver
  readonly #ticket: Ticket
  readonly #onRelease: () => void
  readonly #orders = new Mailbox<Order>()
  readonly #connection = new AbortController()
  /** `failed` awaits the core's verdict, or holds it for the host's error hook. */
  #state: 'open' | 'failed' | 'over' = 'open'
  #cut: Failure | undefined
  #silence: NodeJS.Timeout | undefined
  #usage: Usage | undefined
  #streamed = 0

  constructor(driver: Driver, ticket: Ticket, onRelease: () => void) {
    this.#onRelease = onRelease
    this.#driver = driver
    this.#ticket = ticket
  }

  deliver(order: Order): void {
    if (order.kind === 'cut') {
      this.#cut = order.failure
      this.#connection.abort()
    } else {
      this.#orders.put(order)
    }
  }

  /** Parts it from the core. If the call is not over, it goes on as the host would have made it. */
  release(): void {
    if (this.#orders.closed) return
    this.#onRelease()
    clearTimeout(this.#silence)
    this.#silence = undefined
    this.#orders.close()
  }

  /** Waits for its turn, and streams the answer or the reason that there is none. */
  async *run(call: Call): AsyncGenerator<Chunk> {
    try {
      const order = await this.#orders.take(call.signal)
      if (call.signal?.aborted) {
        yield finish('aborted', STOPPED)
      } else if (!order || this.#orders.closed) {
        yield* order?.kind === 'fail' ? [finish('error', order.failure)] : call.pass()
      } else if (order.kind === 'send') {
        yield* this.#watch(call, order.silenceMs)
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
  async verdict(signal: AbortSignal): Promise<Order | undefined> {
    if (this.#state !== 'failed') return undefined
    const order = await this.#orders.take(signal)
    this.#state = 'over'
    if (signal.aborted) this.#settle('cancelled')
    return order
  }

  async *#watch(call: Call, silenceMs: number | null): AsyncGenerator<Chunk> {
    const hangUp = (): void => this.#connection.abort(call.signal?.reason)
    if (silenceMs !== null) {
      call.signal?.addEventListener('abort', hangUp)
      this.#silence = setTimeout(() => this.#tell((core) => core.silent(this.#ticket)), silenceMs)
    }
    try {
      let progressed = false
      for await (const chunk of silenceMs === null ? call.pass() : call.resend(this.#connection.signal)) {
        const content = contentOf(chunk)
        this.#streamed += content.length
        if (content.trim()) {
          this.#silence?.refresh()
          if (!progressed) this.#tell((core) => core.progress(this.#ticket))
          progressed = true
        }
        if (chunk.type === 'usage') this.#usage = usageOf(chunk.usage)
        yield chunk.type === 'finish' ? this.#finish(chunk, call.signal) : chunk
      }
      if (this.#state === 'open') this.#settle('answered')
    } finally {
      call.signal?.removeEventListener('abort', hangUp)
    }
  }

  #finish(chunk: Extract<Chunk, { type: 'finish' }>, signal: AbortSignal | undefined): Chunk {
    const { failure } = chunk.reason
    if (this.#state !== 'open') return chunk
    if (!failure || signal?.aborted) {
      this.#settle(failure ? 'cancelled' : 'answered')
      return chunk
    }
    this.#settle({ failed: this.#cut ?? failure })
    return this.#cut ? finish('error', this.#cut) : chunk
  }

  #settle(outcome: Outcome): void {
    clearTimeout(this.#silence)
    this.#silence = undefined
    this.#state = typeof outcome === 'string' ? 'over' : 'failed'
    this.#tell((core) => core.settle(this.#ticket, { outcome, usage: this.#usage, streamed: this.#streamed }))
  }

  #tell(event: Parameters<Driver['tell']>[0]): void {
    if (!this.#orders.closed) this.#driver.tell(event)
  }
}
