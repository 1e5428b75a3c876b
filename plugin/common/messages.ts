// What the browser and the plugin's HTTP routes say to each other.

import type { Alert, Placement, PriceList, Row, RowProblem, Spelling, Status, UsageReport } from '../generated/types.ts'

export const ROWS: readonly Row[] = ['subagent-default-model', 'routed-subagent', 'yardmaster']

/** The message of each stream, by its name. */
export interface Streams {
  status: { status: Status; usage: UsageReport }
  alerts: Alert[]
  /** `null` for a session that is no child of ours. */
  child: Placement | null
}

export interface ReviewRequest {
  /** Each row as the page has it. */
  drafts: Partial<Record<Row, unknown>>
  /** Those that would be saved. The rest are judged as they are running, with their expressions worked out. */
  edited: Row[]
}

export interface Review {
  /** Of the whole configuration, were the edits saved. */
  problems: RowProblem[]
  /** Those in force now, before the edits. */
  prices: PriceList
  rows: Record<Row, { spellings: Spelling[]; hasComments: boolean }>
}
