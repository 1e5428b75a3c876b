// Runs the core: starts it when it is first needed, tells it the time, hands its effects on, wakes it when it asks,
// and replaces it if it traps.

import { EventEmitter } from 'node:events'
import { messageOf } from '../common/errors.ts'
import { log } from '../common/log.ts'
import type { Core } from '../generated/core.js'
import type { Effect, Outbox } from '../generated/types.ts'
import { newCore } from './core.ts'

const LONGEST_TIMER_MS = 2 ** 31 - 1
const CLOCK_JITTER_MS = 1000

type EffectEvents = { [Kind in Effect['kind']]: [Extract<Effect, { kind: Kind }>] }

interface Events extends EffectEvents {
  /** The core has been told something. */
  change: []
  /** The core has trapped, and a blank one has taken its place. */
  replaced: [CoreTrapped]
}

export class CoreTrapped extends Error {
  /** Of the failure that a waiting request is given. */
  static readonly code = 'INTERNAL'

  constructor(cause: unknown) {
    super(`dsh-yardmaster hit an internal error (${messageOf(cause)}) and has restarted. Try again.`, { cause })
  }
}

export class Driver extends EventEmitter<Events> {
  /** Absent before the start, and once closed. */
  #core: Core | undefined
  /** Wall time less monotonic time. It only grows, so that time follows a suspend but never runs back. */
  #epoch = 0
  /** How far the core has been told that the machine's clock is behind its time. */
  #behind = 0
  #offsetCheckedAt = 0
  #alarm: { at: number; timer: NodeJS.Timeout } | undefined
  #started = false
  readonly #awaitingStart: (() => void)[] = []
  #replacing = false

  constructor() {
    super()
    this.setMaxListeners(0)
    this.on('log', ({ line }) => log(line))
  }

  get started(): boolean {
    return this.#started
  }

  start(): void {
    if (this.#started) return
    this.#started = true
    this.#core = newCore()
    for (const task of this.#awaitingStart.splice(0)) task()
  }

  /** Runs `task` now if the core has started, and otherwise once it has, in the order given. */
  whenStarted(task: () => void): void {
    if (this.#started) task()
    else this.#awaitingStart.push(task)
  }

  /** Asks a question that changes nothing. Throws if the core traps, or is closed. */
  read<T>(question: (core: Core) => T): T {
    this.start()
    const core = this.#core
    if (!core) throw new Error('dsh-yardmaster has been unloaded.')
    try {
      this.#setTime(core)
      return question(core)
    } catch (error) {
      throw this.#replace(error)
    }
  }

  /** Reports an event and carries out its effects. Throws as `read` does. Only news is a `change`. */
  ask<T>(event: (core: Core) => T, isNews = true): T {
    const [answer, outbox] = this.read((core): [T, Outbox] => [event(core), core.outbox()])
    this.#setAlarm(outbox.wakeAt)
    for (const effect of outbox.effects) (this as EventEmitter).emit(effect.kind, effect)
    if (isNews) this.emit('change')
    return answer
  }

  /** Like `ask`, for a caller that can go on without an answer. */
  tell<T>(event: (core: Core) => T, isNews = true): T | undefined {
    this.start()
    try {
      return this.#core && this.ask(event, isNews)
    } catch (error) {
      if (error instanceof CoreTrapped) return undefined
      throw error
    }
  }

  close(): void {
    this.#started = true
    this.#setAlarm(null)
    this.#core?.free()
    this.#core = undefined
    this.removeAllListeners()
  }

  #setTime(core: Core): void {
    const elapsed = performance.now()
    const epoch = Date.now() - elapsed
    this.#epoch = Math.max(this.#epoch, epoch)
    const now = Math.floor(this.#epoch + elapsed)
    core.at(now)
    const behind = Math.round(this.#epoch - epoch)
    if (Math.abs(behind - this.#behind) > CLOCK_JITTER_MS) {
      this.#behind = behind
      core.setClockBehind(behind)
    }
    if (now - this.#offsetCheckedAt > 60_000) {
      this.#offsetCheckedAt = now
      core.setUtcOffset(-new Date().getTimezoneOffset())
    }
  }

  #setAlarm(at: number | null): void {
    // An alarm that rings early does no harm, and most deadlines are put off before they come.
    if (at !== null && this.#alarm && this.#alarm.at <= at) return
    clearTimeout(this.#alarm?.timer)
    this.#alarm = undefined
    if (at === null) return
    const delay = Math.min(Math.max(Math.ceil(at - this.#epoch - performance.now()), 1), LONGEST_TIMER_MS)
    // Sockets are read first, so that a busy host does not make an answer that has arrived look late.
    this.#alarm = { at, timer: setTimeout(() => setImmediate(() => this.#wake()), delay) }
  }

  #wake(): void {
    this.#setAlarm(null)
    this.tell((core) => core.tick())
  }

  #replace(cause: unknown): CoreTrapped {
    const trap = new CoreTrapped(cause)
    log(trap.message)
    this.#setAlarm(null)
    // The old one cannot be freed: a trap leaves it borrowed.
    this.#core = newCore()
    this.#behind = 0
    if (!this.#replacing) {
      this.#replacing = true
      try {
        this.emit('replaced', trap)
      } finally {
        this.#replacing = false
      }
    }
    return trap
  }
}
