// One of a call's connections to its provider. It is read ahead to its first progress, so that several can race.

import { type Chunk, contentOf, endOf, type HostCall } from '../../dsh/index.ts'
import type { Outcome } from '../../generated/types.ts'
import { isProgress } from './pulse.ts'

/** Its first progress, or how it ended without any. */
export type Opening = 'progress' | Outcome

export class Connection {
  readonly opening: Promise<Opening>
  readonly #closer = new AbortController()
  readonly #chunks: AsyncIterator<Chunk>
  readonly #readAhead: Chunk[] = []
  readonly #opened: Promise<Opening>

  constructor(call: HostCall) {
    this.#chunks = call.resend(this.#closer.signal)[Symbol.asyncIterator]()
    this.#opened = this.#open()
    // Whoever goes on to read it is given the error.
    this.opening = this.#opened.catch(() => 'cancelled')
  }

  /** All its chunks, from the first. */
  async *read(): AsyncGenerator<Chunk> {
    await this.#opened
    yield* this.#readAhead.splice(0)
    yield* { [Symbol.asyncIterator]: () => this.#chunks }
  }

  /** Hangs up. A reader is then given the host's last chunk for that. */
  abort(reason?: unknown): void {
    this.#closer.abort(reason)
  }

  /** Hangs up on a connection that nobody is reading. */
  discard(): void {
    this.abort()
    void this.opening.then(() => this.#chunks.return?.()).catch(() => undefined)
  }

  async #open(): Promise<Opening> {
    for (let next = await this.#chunks.next(); !next.done; next = await this.#chunks.next()) {
      this.#readAhead.push(next.value)
      if (isProgress(contentOf(next.value))) return 'progress'
      const end = endOf(next.value)
      if (end) return end.failure ? { failed: end.failure } : 'empty'
    }
    return 'empty'
  }
}
