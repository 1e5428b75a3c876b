// The browser's side of the routes in plugin/host/web.ts.

import type { Period, Problem, Route, Row, RowProblem, Status, UsageReport } from '../generated/types.ts'
import type { Json } from './host.ts'

export interface Update {
  status: Status
  usage: UsageReport
}

/** Relative, because a proxy may serve the app under a prefix. */
const address = (name: string, query: Record<string, string>): string =>
  `api/yardmaster/${name}?${new URLSearchParams(query)}`

async function ask<Answer>(url: string, init?: RequestInit): Promise<Answer> {
  const response = await fetch(url, init)
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`)
  return response.json()
}

export const validate = (row: Row, config: Json): Promise<Problem[]> =>
  ask(address('validate', { row }), { method: 'POST', body: JSON.stringify(config) })

/** The problems of what is stored, including those that only the running host can see, such as a missing provider. */
export async function storedProblems(row: Row): Promise<Problem[]> {
  const all: RowProblem[] = await ask(address('problems', {}))
  return all.filter((found) => found.row === row).map(({ problem }) => problem)
}

export const resetRoute = (route: Route): Promise<null> => ask(address('reset', route), { method: 'POST' })

/** Each message of the stream is an `Update`. */
export const openUpdates = (session: string, period: Period): EventSource =>
  new EventSource(address('status', { session, period }))

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))
