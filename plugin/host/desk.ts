// What the page, the panel and `/routes` may ask of the engine.

import type { Period, Problem, Route, Row, RowProblem, Status, Total, UsageReport } from '../generated/types.ts'
import type { Yard } from './yard.ts'

export class Desk {
  readonly #yard: Yard

  constructor(yard: Yard) {
    this.#yard = yard
  }

  status(session: string): Status {
    this.catchUp()
    return this.#yard.driver.read((core) => core.status(session))
  }

  usage(period: Period, session: string): UsageReport {
    this.catchUp()
    const days = this.totals(period)
    return this.#yard.driver.read((core) => core.usage(period, days, session))
  }

  validate(row: Row, config: unknown): Problem[] {
    return this.#yard.judge(row, config, (core, json, taken) => core.validate(row, json, taken))
  }

  async problems(): Promise<RowProblem[]> {
    await this.#yard.catalog.ready()
    return this.#yard.driver.read((core) => core.problems())
  }

  reset(route?: Route): void {
    this.#yard.driver.ask((core) => core.reset(route))
  }

  /** Calls back after every event that the engine is told of, until the returned function is called. */
  watch(onChange: () => void): () => void {
    const { driver } = this.#yard
    driver.on('change', onChange)
    return () => driver.off('change', onChange)
  }

  totals(period: Period): Total<string>[] {
    return this.#yard.ledger.totalsSince(this.#yard.driver.read((core) => core.firstDay(period)))
  }

  /** Brings in what other processes have done, and has the host's catalog read if it is out of date. */
  catchUp(): void {
    this.#yard.ledger.sync()
    void this.#yard.catalog.ready()
  }
}
