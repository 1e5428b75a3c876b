// Reports that a stream is making progress: at once, and then now and then, never for each chunk.

import { PULSE_MS } from '../../generated/types.ts'

const TAIL_CHARS = 2048

export class Pulse {
  readonly #report: (tail: string) => void
  #tail = ''
  #reportedAt = Number.NEGATIVE_INFINITY

  constructor(report: (tail: string) => void) {
    this.#report = report
  }

  add(content: string): void {
    if (!isProgress(content)) return
    this.#tail += content
    const now = performance.now()
    if (now - this.#reportedAt < PULSE_MS) return
    this.#reportedAt = now
    this.#tail = this.#tail.slice(-TAIL_CHARS)
    this.#report(this.#tail)
  }
}

/** Blanks are how some providers keep a stalled connection open. */
export function isProgress(content: string): boolean {
  return content.trim() !== ''
}
