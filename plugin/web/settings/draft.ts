// A row while it is being edited.
//
// JSON cannot hold a half-typed form: two policies may share a name for a moment, and a problem must stay with its
// entry when the list is reordered. So lists and maps alike become ordered entries, each with an identity of its own.
// Nothing here knows a row's keys, which is why whatever was written by hand survives.

import type { Problem, Text } from '../../generated/types.ts'
import type { Json } from '../host.ts'

export type Draft = null | boolean | number | string | Branch

export interface Branch {
  readonly kind: 'list' | 'map'
  readonly entries: readonly Entry[]
}

export interface Entry {
  readonly id: number
  /** Empty in a list. */
  readonly key: string
  readonly value: Draft
}

/** A problem, with the entries that lead to it. A step to a key that is absent has no id. */
export interface Finding {
  readonly trail: readonly { id?: number; key: string }[]
  readonly severity: Problem['severity']
  readonly message: Text
}

export const isError = ({ severity }: Finding): boolean => severity === 'error'

let lastId = 0

export function entry(key: string, value: Draft): Entry {
  return { id: ++lastId, key, value }
}

export function isBranch(draft: Draft | undefined, kind?: Branch['kind']): draft is Branch {
  return typeof draft === 'object' && draft !== null && (kind === undefined || draft.kind === kind)
}

export function entriesOf(draft: Draft | undefined): readonly Entry[] {
  return isBranch(draft) ? draft.entries : []
}

/** Whether this is how the host hands over a `!!js` expression, whose value only the host can tell. */
export function isExpression(draft: Draft | undefined): boolean {
  return entriesOf(draft)[0]?.key === '__jsExpr'
}

export function fromJson(json: Json): Draft {
  if (typeof json !== 'object' || json === null) return json
  if (Array.isArray(json)) return { kind: 'list', entries: json.map((item) => entry('', fromJson(item))) }
  return { kind: 'map', entries: Object.entries(json).map(([key, value]) => entry(key, fromJson(value))) }
}

export function toJson(draft: Draft): Json {
  if (!isBranch(draft)) return draft
  if (draft.kind === 'list') return draft.entries.map(({ value }) => toJson(value))
  return Object.fromEntries(draft.entries.map(({ key, value }) => [key, toJson(value)]))
}

function isBlank(draft: Draft): boolean {
  if (isBranch(draft)) return draft.entries.every(({ value }) => isBlank(value))
  return draft === null || (typeof draft === 'string' && draft.trim() === '')
}

/** Drops the entries that have neither a name nor content, and the lists and maps that held nothing else. */
export function withoutBlanks(draft: Draft): Draft {
  if (!isBranch(draft)) return draft
  const entries = draft.entries.flatMap((old) => {
    const value = withoutBlanks(old.value)
    const emptied = entriesOf(old.value).length > 0 && entriesOf(value).length === 0
    return emptied || (old.key.trim() === '' && isBlank(value)) ? [] : [{ ...old, value }]
  })
  return { kind: draft.kind, entries }
}

/** Ties a problem to the entries on its path. One inside an expression is dropped: the host judges it on saving. */
export function locate(draft: Draft, { path, severity, message }: Problem): Finding[] {
  const trail: Finding['trail'][number][] = []
  let at: Draft | undefined = draft
  for (const step of path) {
    if (isExpression(at)) break
    const entries = entriesOf(at)
    const next: Entry | undefined = typeof step === 'number' ? entries[step] : entries.find(({ key }) => key === step)
    trail.push({ id: next?.id, key: String(step) })
    at = next?.value
  }
  return isExpression(at) ? [] : [{ trail, severity, message }]
}

/** The trails of keys that repeat within a map. They would overwrite each other before the validator saw them. */
export function repeatedKeys(draft: Draft): Finding['trail'][] {
  const seen = new Set<string>()
  return entriesOf(draft).flatMap(({ id, key, value }) => {
    const repeats = isBranch(draft, 'map') && seen.has(key)
    seen.add(key)
    return [...(repeats ? [[]] : []), ...repeatedKeys(value)].map((rest) => [{ id, key }, ...rest])
  })
}
