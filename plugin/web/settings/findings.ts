// Problems tied to the entries of a draft, so that they stay with an entry while the draft changes.

import type { Problem, Text } from '../../generated/types.ts'
import { same } from '../json.ts'
import { inBothLanguages } from '../words/index.ts'
import { type Draft, entriesOf, follow, isBranch, isExpression, toJson } from './draft.ts'

/** A problem, with the entries that lead to it. A step to a key that is absent has no id. */
export interface Finding {
  readonly trail: readonly { id?: number; key: string }[]
  readonly severity: Problem['severity']
  readonly message: Text
}

export const isError = ({ severity }: Pick<Finding, 'severity'>): boolean => severity === 'error'

const spot = ({ trail }: Finding): string => JSON.stringify(trail.map(({ id, key }) => id ?? key))

/** A problem inside an expression is dropped: the host judges that on saving. */
export function locate(draft: Draft, { path, severity, message }: Problem): Finding[] {
  const trail: Finding['trail'][number][] = []
  let at: Draft | undefined = draft
  for (const step of path) {
    if (isExpression(at)) break
    const next = follow(at, step)
    trail.push({ id: next?.id, key: String(step) })
    at = next?.value
  }
  return isExpression(at) ? [] : [{ trail, severity, message }]
}

/** Those of `found` that stand where one of `shown` does. While the user types, problems only go away. */
export function stillStanding(found: readonly Finding[], shown: readonly Finding[]): Finding[] {
  const spots = new Set(shown.map((finding) => finding.severity + spot(finding)))
  return found.filter((finding) => spots.has(finding.severity + spot(finding)))
}

/** The warnings about `before` whose subject is the same in `after`, and that are not among those `found` anew. */
export function untouchedWarnings(shown: readonly Finding[], found: Finding[], before: Draft, after: Draft): Finding[] {
  const subject = (draft: Draft, { trail }: Finding): unknown => {
    let at: Draft | undefined = draft
    for (const { id, key } of trail)
      at = entriesOf(at).find((entry) => (id ? entry.id === id : entry.key === key))?.value
    return at === undefined ? at : toJson(at)
  }
  const spots = new Set(found.map(spot))
  return shown.filter(
    (old) => !isError(old) && !spots.has(spot(old)) && same(subject(before, old), subject(after, old)),
  )
}

function withinMaps(draft: Draft, faulty: (keys: string[]) => number[], message: Text): Finding[] {
  const entries = entriesOf(draft)
  const own = new Set(isBranch(draft, 'map') ? faulty(entries.map(({ key }) => key.trim())) : [])
  return entries.flatMap(({ id, key, value }, index) => {
    const here: Finding[] = own.has(index) ? [{ trail: [], severity: 'error', message }] : []
    return [...here, ...withinMaps(value, faulty, message)].map((found) => ({
      ...found,
      trail: [{ id, key }, ...found.trail],
    }))
  })
}

/** Keys that repeat within a map. They would overwrite each other before the core saw them. */
export const repeatedKeys = (draft: Draft): Finding[] =>
  withinMaps(
    draft,
    (keys) => keys.flatMap((key, index) => (keys.indexOf(key) < index ? [index] : [])),
    inBothLanguages((words) => words.settings.repeated),
  )

/** Keys that the host would move: it keeps a map as an object, where whole numbers come first and in order. */
export const displacedKeys = (draft: Draft): Finding[] =>
  withinMaps(
    draft,
    (keys) => {
      const kept = Object.keys(Object.fromEntries(keys.map((key) => [key, true])))
      const first = kept.find((key, index) => key !== keys[index])
      return first === undefined || kept.length < keys.length ? [] : [keys.indexOf(first)]
    },
    inBothLanguages((words) => words.settings.displaced),
  )
