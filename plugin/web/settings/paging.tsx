// Shows a long list of entries a page at a time, with a box to find one.

import { createContext, type ReactElement, useContext, useState } from 'react'
import { IconButton } from '../ui/Icon.tsx'
import { useWords } from '../words/index.ts'
import type { Item } from './cursor.ts'
import { type Draft, entriesOf, isBranch } from './draft.ts'
import { isError } from './findings.ts'

const PAGE_SIZE = 20

/** Whether the last save was refused. When it turns true, each list turns to its first error. */
export const Refused = createContext(false)

interface Paging {
  shown: Item[]
  /** The controls, if the list is long enough to need them. */
  pager: ReactElement | null
  /** Turns to the entry at this position in the whole list. */
  reveal(index: number): void
}

interface View {
  page: number
  /** What it found is kept, so that an entry does not vanish while it is being edited. */
  search?: { text: string; found: Set<number> }
}

function mentions(draft: Draft | undefined, text: string): boolean {
  if (!isBranch(draft)) return String(draft).toLowerCase().includes(text)
  return entriesOf(draft).some(({ value }) => mentions(value, text))
}

export function usePaging(items: Item[]): Paging {
  const words = useWords().settings.paging
  const [{ page: wanted, search }, setView] = useState<View>({ page: 0 })
  const reveal = (index: number): void => setView({ page: Math.floor(index / PAGE_SIZE) })

  const refused = useContext(Refused)
  const [wasRefused, setWasRefused] = useState(false)
  if (refused !== wasRefused) {
    setWasRefused(refused)
    const faulty = items.findIndex(({ at }) => at.findings.some(isError))
    if (refused && faulty >= 0) reveal(faulty)
  }
  if (items.length <= PAGE_SIZE) return { shown: items, pager: null, reveal }

  function find(text: string): void {
    const sought = text.trim().toLowerCase()
    const found = items.filter(({ key, at }) => mentions(key, sought) || mentions(at.value, sought))
    setView({ page: 0, search: text ? { text, found: new Set(found.map(({ id }) => id)) } : undefined })
  }

  const matches = search ? items.filter(({ id }) => search.found.has(id)) : items
  const lastPage = Math.max(0, Math.ceil(matches.length / PAGE_SIZE) - 1)
  const page = Math.min(wanted, lastPage)
  const first = page * PAGE_SIZE
  const shown = matches.slice(first, first + PAGE_SIZE)
  const turn = (by: number): void => setView({ page: page + by, search })
  const pager = (
    <div className="ym-pager">
      <input
        type="search"
        className="ym-input"
        aria-label={words.find}
        placeholder={words.find}
        value={search?.text ?? ''}
        onChange={({ target }) => find(target.value)}
      />
      <span className="ym-hint" aria-live="polite">
        {shown.length > 0 ? words.range(first + 1, first + shown.length, matches.length) : words.nothing}
      </span>
      <IconButton icon="left" label={words.previous} inert={page === 0} onClick={() => turn(-1)} />
      <IconButton icon="right" label={words.next} inert={page === lastPage} onClick={() => turn(1)} />
    </div>
  )
  return { shown, pager, reveal }
}
