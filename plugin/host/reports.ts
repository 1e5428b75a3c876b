// What the page, the panel and `/routes` may ask of the engine.

import type { Streams } from '../common/messages.ts'
import type { Alert, Episode, Instant, Period, Placement, Route, RowProblem, Total } from '../generated/types.ts'
import type { Catalog } from './catalog.ts'
import type { Driver } from './driver.ts'
import type { PatchCheck } from './profile.ts'
import type { Storage } from './storage.ts'

interface Parts {
  driver: Driver
  storage: Pick<Storage, 'sync' | 'recallRuns' | 'totalsSince'>
  patchCheck: PatchCheck
  catalog: Catalog
}

export class Reports {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  async panel(period: Period, session: string): Promise<Streams['status']> {
    await this.catchUp(session)
    const days = await this.totals(period)
    return this.#parts.driver.read((core) => ({
      status: core.status(session),
      usage: core.usage(period, days, session),
    }))
  }

  async alerts(): Promise<Alert[]> {
    await this.#parts.patchCheck.ready()
    return this.#parts.driver.read((core) => core.alerts())
  }

  async whereabouts(child: string): Promise<Placement | null> {
    await this.#parts.storage.recallRuns(child)
    return this.#parts.driver.read((core) => core.whereabouts(child))
  }

  story(child: string, start: Instant): Episode[] {
    return this.#parts.driver.read((core) => core.story(child, start)) ?? []
  }

  async problems(): Promise<RowProblem[]> {
    await this.#parts.catalog.ready()
    return this.#parts.driver.read((core) => core.problems())
  }

  reset(route?: Route): void {
    this.#parts.driver.ask((core) => core.reset(route))
  }

  /** Calls back after every event that the engine is told of, until the returned function is called. */
  watch(onChange: () => void): () => void {
    const { driver } = this.#parts
    driver.on('change', onChange)
    return () => driver.off('change', onChange)
  }

  async totals(period: Period): Promise<Total<string>[]> {
    return this.#parts.storage.totalsSince(this.#parts.driver.read((core) => core.firstDay(period)))
  }

  /** Brings in what other processes and earlier runs have done, and has the host's catalog read if it is out of date. */
  async catchUp(session: string): Promise<void> {
    void this.#parts.catalog.ready()
    await this.#parts.storage.recallRuns(session)
    await this.#parts.storage.sync(session)
  }
}
