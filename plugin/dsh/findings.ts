// What the adapter has found out about each place where it touches the host.

import { EventEmitter } from 'node:events'
import type { Touchpoint } from '../generated/types.ts'

interface Events {
  found: [touchpoint: Touchpoint, works: boolean]
  /** A local child has completed a run, so every hook that a run passes through has had its chance to fire. */
  runCompleted: []
  /** Something has gone wrong that no caller can be told of. */
  failed: [why: string]
}

export class Findings extends EventEmitter<Events> {
  readonly #latest = new Map<Touchpoint, boolean>()

  /** Cheap enough for every request: only a change is passed on. */
  note(touchpoint: Touchpoint, works: boolean): void {
    if (this.#latest.get(touchpoint) === works) return
    this.#latest.set(touchpoint, works)
    this.emit('found', touchpoint, works)
  }

  all(): [Touchpoint, boolean][] {
    return [...this.#latest]
  }
}
