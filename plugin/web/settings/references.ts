// Keeps the lists that name policies in step with the policies, as those are renamed or removed.

import { type Draft, type Entry, entriesOf, follow, isBranch } from './draft.ts'

const policiesOf = (row: Draft | undefined): readonly Entry[] => entriesOf(follow(row, 'models')?.value)

/** Changes the entries of a list or map, and drops one that this leaves empty. */
function rewrite(draft: Draft, change: (entry: Entry) => Entry[]): Draft | undefined {
  if (!isBranch(draft) || draft.entries.length === 0) return draft
  const entries = draft.entries.flatMap(change)
  if (entries.length === draft.entries.length && entries.every((entry, at) => entry === draft.entries[at])) return draft
  return entries.length > 0 ? { ...draft, entries } : undefined
}

/** Changes the value of each entry with this key, or of all. */
const under =
  (key: string | undefined, change: (entry: Entry) => Entry[]) =>
  (entry: Entry): Entry[] => {
    const value = key === undefined || entry.key === key ? rewrite(entry.value, change) : entry.value
    return value === entry.value ? [entry] : value === undefined ? [] : [{ ...entry, value }]
  }

/** The row `after` an edit, with its references mended. */
export function followPolicies(before: Draft | undefined, after: Draft | undefined): Draft | undefined {
  const [old, now] = [policiesOf(before), new Map(policiesOf(after).map(({ id, key }) => [id, key.trim()]))]
  if (after === undefined || old.every(({ id, key }) => now.get(id) === key.trim())) return after

  // A reference is tied to its policy's id, since a name that is being typed may pass through another's.
  const mend = (reference: Entry): Entry[] => {
    const { refersTo = old.find(({ key }) => key.trim() === reference.value)?.id ?? null } = reference
    const value = refersTo === null ? reference.value : now.get(refersTo)
    return value === undefined ? [] : [{ ...reference, value, refersTo }]
  }
  const spawnable = under('models', under(undefined, under('spawnableModels', mend)))
  return rewrite(after, (entry) => under('rootModels', mend)(entry).flatMap(spawnable))
}
