/** The time for which the plugin is loaded, and what is to be undone when it ends. */
export class Lifetime {
  readonly #disposers: (() => unknown)[] = []
  #ended = false

  get ended(): boolean {
    return this.#ended
  }

  /** Runs `dispose` at the end, before whatever was deferred earlier. */
  defer(dispose: () => unknown): void {
    this.#disposers.push(dispose)
  }

  end(): void {
    this.#ended = true
    for (const dispose of this.#disposers.splice(0).reverse()) dispose()
  }
}
