// One reader's messages from the core. Every wait ends: with a message, on a signal, or on closing.

export class Mailbox<T> {
  readonly #messages: T[] = []
  #wake: (() => void) | undefined
  #closed = false

  get closed(): boolean {
    return this.#closed
  }

  put(message: T): void {
    this.#messages.push(message)
    this.#wake?.()
  }

  /** Ends the wait for anything more. Messages that have come are still delivered. */
  close(): void {
    this.#closed = true
    this.#wake?.()
  }

  async take(signal: AbortSignal | undefined): Promise<T | undefined> {
    if (this.#messages.length === 0 && !this.#closed && !signal?.aborted) {
      const { promise, resolve } = Promise.withResolvers<void>()
      const wake = (): void => resolve()
      this.#wake = wake
      signal?.addEventListener('abort', wake)
      await promise
      signal?.removeEventListener('abort', wake)
    }
    return signal?.aborted ? undefined : this.#messages.shift()
  }
}
