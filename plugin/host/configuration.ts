// Hands each row's configuration, unread, to the core.

import { EventEmitter } from 'node:events'
import { toJson } from '../common/json.ts'
import type { Tools } from '../dsh/index.ts'
import type { Row, Survey, Tool } from '../generated/types.ts'
import { mainTool } from './core.ts'
import type { Driver } from './driver.ts'

const EMPTY_ROW = '{}'

interface Events {
  /** A row has been applied or disabled. */
  change: []
  /** The last row has been disabled. */
  empty: []
}

export class Configuration extends EventEmitter<Events> {
  readonly #driver: Driver
  readonly #tools: Pick<Tools, 'takenNames'>
  /** The enabled rows, each with the texts that the core says a fresh one must be given. The last is the latest. */
  readonly #rows = new Map<Row, string[]>()
  #survey: Survey | undefined
  #active = false

  constructor(driver: Driver, tools: Pick<Tools, 'takenNames'>) {
    super()
    this.#driver = driver
    this.#tools = tools
    const applyAll = (): void => {
      if (this.#survey) this.survey(this.#survey)
      for (const [row, history] of this.#rows) for (const json of history) this.#apply(row, json)
    }
    driver.whenStarted(applyAll)
    driver.on('replaced', applyAll)
  }

  /** Whether any row asks for anything. Until one does, every hook passes straight through. Starts the core. */
  get active(): boolean {
    this.#driver.start()
    return this.#active
  }

  set(row: Row, config: unknown): void {
    const latest = toJson(config)
    const before = this.#rows.get(row) ?? []
    if (before.at(-1) === latest) return
    if (before.length > 0) this.#driver.start()
    this.#rows.set(row, [...before, latest])
    if (!this.#driver.started) return void this.emit('change')
    this.#apply(row, latest)
    const history = this.#driver.tell((core) => core.rowHistory(row))
    if (history?.length) this.#rows.set(row, history)
  }

  /** A main agent's allowlisted tool, for as long as the core has not started. */
  mainTool(): Tool | null {
    const json = this.#rows.get('routed-subagent')?.at(-1) ?? EMPTY_ROW
    return json === EMPTY_ROW ? null : mainTool(json)
  }

  /** Tells the core what the profile's files hold. */
  survey(survey: Survey): void {
    this.#survey = survey
    this.#driver.tell((core) => core.survey(survey))
    this.#changed()
  }

  disable(row: Row): void {
    this.#driver.start()
    this.#rows.delete(row)
    if (this.#rows.size > 0) this.#apply(row, undefined)
    else this.emit('empty')
  }

  /** Gives another core the enabled rows, with `edits` in place of some. */
  tryOn(driver: Driver, edits: ReadonlyMap<Row, unknown>): void {
    const survey = this.#survey
    if (survey) driver.ask((core) => core.survey(survey))
    for (const [row, history] of this.#rows) {
      const [json, taken] = [edits.has(row) ? toJson(edits.get(row)) : history.at(-1), this.#takenNames(row)]
      driver.ask((core) => core.configure(row, json, taken))
    }
  }

  /** Why a configuration may not be saved, if it may not. */
  refusal(row: Row, config: unknown): string | null {
    const [json, taken] = [toJson(config), this.#takenNames(row)]
    return this.#driver.read((core) => core.refusal(row, json, taken))
  }

  #takenNames(row: Row): string[] {
    return row === 'routed-subagent' ? this.#tools.takenNames() : []
  }

  #apply(row: Row, json: string | undefined): void {
    const taken = this.#takenNames(row)
    this.#driver.tell((core) => core.configure(row, json, taken))
    this.#changed()
  }

  #changed(): void {
    this.#active = this.#driver.tell((core) => core.isConfigured()) ?? true
    this.emit('change')
  }
}
