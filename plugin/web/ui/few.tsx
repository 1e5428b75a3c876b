// Keeps a long list short until the user asks for all of it. A row may hold a thousand routes.

import { type ReactElement, useState } from 'react'
import { useWords } from '../words/index.ts'

const FEW = 12

/** The items to show, in their order, and the button that shows the rest. Those of higher `rank` get a place first. */
export function useFew<T>(
  items: readonly T[],
  rank: (item: T) => number = () => 0,
): [readonly T[], ReactElement | null] {
  const words = useWords()
  const [all, setAll] = useState(false)
  if (items.length <= FEW) return [items, null]

  const few = new Set(items.toSorted((a, b) => rank(b) - rank(a)).slice(0, FEW))
  return [
    all ? items : items.filter((item) => few.has(item)),
    <button key="all" type="button" className="ym-link" aria-expanded={all} onClick={() => setAll(!all)}>
      {all ? words.showFewer : words.showAll(items.length)}
    </button>,
  ]
}
