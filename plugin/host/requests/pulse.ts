// Reports that a stream is making progress: at once, and then now and then, never for each chunk.

const TAIL_CHARS = 2048

export class Pulse {
  readonly #everyMs: number
  readonly #report: (tail: string) => void
  #tail = ''
  #reportedAt = Number.NEGATIVE_INFINITY

  constructor(everyMs: number, report: (tail: string) => void) {
    this.#everyMs = everyMs
    this.#report = report
  }

  add(content: string): void {
    if (!isProgress(content)) return
    this.#tail += content
    const now = performance.now()
    if (now - this.#reportedAt < this.#everyMs) return
    this.#reportedAt = now
    this.#tail = this.#tail.slice(-TAIL_CHARS)
    this.#report(this.#tail)
  }
}

/** Blanks are how some providers keep a stalled connection open. */
export function isProgress(content: string): boolean {
  return content.trim() !== ''
}
