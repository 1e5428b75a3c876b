// A row while it is being edited.
//
// JSON cannot hold a half-typed form: two policies may share a name for a moment, and a problem must stay with its
// entry when the list is reordered. So lists and maps alike become ordered entries, each with an identity of its own.
// Nothing here knows a row's keys, which is why whatever was written by hand survives.

import type { PathStep, Spelling } from '../../generated/types.ts'
import type { Json } from '../json.ts'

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
  /** The id of the entry that this one names, or `null` if it was found to name none. */
  readonly refersTo?: number | null
}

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

export function follow(draft: Draft | undefined, step: PathStep): Entry | undefined {
  const entries = entriesOf(draft)
  return typeof step === 'number' ? entries[step] : entries.find(({ key }) => key === step)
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

/**
 * Trims the keys, and drops the entries that have neither a name nor content. A list that held nothing else goes too,
 * and so does a map at the top, whose key is not the user's. Whatever the user has named stays.
 */
export function tidied(draft: Draft, top = true): Draft {
  if (!isBranch(draft)) return draft
  const entries = draft.entries.flatMap((old) => {
    const [key, value] = [old.key.trim(), tidied(old.value, false)]
    const emptied = entriesOf(old.value).length > 0 && entriesOf(value).length === 0
    const dropped = (emptied && (top || isBranch(value, 'list'))) || (key === '' && isBlank(value))
    return dropped ? [] : [{ ...old, key, value }]
  })
  return { kind: draft.kind, entries }
}

/** Writes each value as the core reads it. */
export function respelt(draft: Draft, spellings: readonly Spelling[]): Draft {
  function put(at: Draft, [step, ...rest]: readonly PathStep[], value: Json): Draft {
    if (step === undefined) return fromJson(value)
    const old = follow(at, step)
    if (!old || !isBranch(at)) return at
    return { ...at, entries: at.entries.with(at.entries.indexOf(old), { ...old, value: put(old.value, rest, value) }) }
  }
  return spellings.reduce((draft, { path, value }) => put(draft, path, value), draft)
}

/** The same draft with ids of this page's, for one that an earlier page kept. */
export function renumbered(draft: Draft): Draft {
  if (!isBranch(draft)) return draft
  return { kind: draft.kind, entries: draft.entries.map(({ key, value }) => entry(key, renumbered(value))) }
}
