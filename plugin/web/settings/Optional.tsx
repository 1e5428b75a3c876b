// A block of fields that most entries do without. It is only a button until it is asked for or holds something.

import { type ReactElement, type ReactNode, useState } from 'react'
import { Icon } from '../ui/Icon.tsx'
import type { Cursor } from './cursor.ts'

interface Props {
  /** The values that its fields edit. */
  of: Cursor[]
  words: { title: string; add: string; hint: string }
  children: ReactNode
}

export function Optional({ of, words, children }: Props): ReactElement {
  const inUse = of.some(({ value, findings }) => value !== undefined || findings.length > 0)
  // Once open it stays so, or emptying its last field would take that field away.
  const [open, setOpen] = useState(inUse)
  if (inUse && !open) setOpen(true)
  if (!open) {
    return (
      <div data-layout="wide">
        <button type="button" className="ym-link ym-optional" onClick={() => setOpen(true)}>
          <Icon name="add" />
          {words.add}
        </button>
      </div>
    )
  }
  return (
    <fieldset className="ym-block" data-layout="wide" aria-label={words.title}>
      <p>
        {words.title} <span className="ym-hint">{words.hint}</span>
      </p>
      <div className="ym-fields">{children}</div>
    </fieldset>
  )
}
