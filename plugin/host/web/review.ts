// Judges the settings page's drafts by running them: on a core of their own, which is then thrown away.
//
// So the page warns of exactly what the running core would, whichever rows and models a problem involves.

import { type Review, type ReviewRequest, ROWS } from '../../common/messages.ts'
import type { Credentials, Models, Profile } from '../../dsh/index.ts'
import type { Row, RowProblem } from '../../generated/types.ts'
import { Catalog } from '../catalog.ts'
import type { Configuration } from '../configuration.ts'
import { Driver } from '../driver.ts'
import type { Reports } from '../reports.ts'

interface Parts {
  driver: Driver
  models: Models
  credentials: Credentials
  profile: Pick<Profile, 'hasComments'>
  configuration: Pick<Configuration, 'tryOn'>
  reports: Pick<Reports, 'problems'>
}

export class Reviewer {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  async review({ drafts, edited }: ReviewRequest): Promise<Review> {
    const { driver, profile } = this.#parts
    const describe = (row: Row): [Row, Review['rows'][Row]] => {
      const json = JSON.stringify(drafts[row] ?? null)
      return [
        row,
        { spellings: driver.read((core) => core.spellings(row, json)), hasComments: profile.hasComments(row) },
      ]
    }
    const edits = new Map(edited.map((row) => [row, drafts[row]]))
    return {
      problems: await this.#problems(edits),
      prices: driver.read((core) => core.prices()),
      rows: Object.fromEntries(ROWS.map(describe)) as Review['rows'],
    }
  }

  async #problems(edits: Map<Row, unknown>): Promise<RowProblem[]> {
    const { driver, models, credentials, configuration, reports } = this.#parts
    if (edits.size === 0) return reports.problems()
    const trial = new Driver()
    trial.removeAllListeners('log')
    try {
      configuration.tryOn(trial, edits)
      await new Catalog({ driver: trial, models, credentials, lifetime: { ended: false } }).ready()
      return [...trial.read((core) => core.problems()), ...driver.read((core) => core.observedProblems())]
    } finally {
      trial.close()
    }
  }
}
