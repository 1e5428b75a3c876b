// A map with fixed keys. Whatever else it holds is listed with it, to be renamed, changed or removed.

import { type ReactElement, type ReactNode, useId } from 'react'
import { useWords } from '../words/index.ts'
import type { Cursor, Item } from './cursor.ts'
import { isBranch, isExpression } from './draft.ts'
import { blurOnEnter, Problems, RawField } from './Field.tsx'
import { isError } from './findings.ts'

interface Props<Key extends string> {
  at: Cursor
  keys: readonly Key[]
  children(fields: Record<Key, Cursor>): ReactNode
}

export function Group<const Key extends string>({ at, keys, children }: Props<Key>): ReactElement {
  const words = useWords().settings
  if (isExpression(at.value) || (at.value !== undefined && !isBranch(at.value, 'map')))
    return <RawField at={at} label={words.value} />

  const fields = Object.fromEntries(keys.map((key) => [key, at.field(key)])) as Record<Key, Cursor>
  const unclaimed = new Set<string>(keys)
  const strays = at.items().filter(({ key }) => !unclaimed.delete(key))
  return (
    <>
      <Problems findings={at.ownFindings(keys)} />
      {strays.map((item) => (
        <Stray key={item.id} item={item} />
      ))}
      {children(fields)}
    </>
  )
}

function Stray({ item }: { item: Item }): ReactElement {
  const words = useWords().settings
  const problems = useId()
  // Renamed on leaving the box: half-way to "models", "model" would become a field and take the value with it.
  return (
    <fieldset className="ym-stray" aria-label={item.key}>
      <label className="ym-field">
        <span>{words.strayKey}</span>
        <input
          className="ym-input"
          spellCheck={false}
          aria-invalid={item.at.findings.some(isError)}
          aria-describedby={problems}
          defaultValue={item.key}
          onKeyDown={blurOnEnter}
          onBlur={({ target }) => item.rename(target.value)}
        />
      </label>
      <RawField at={item.at.withoutFindings()} label={words.value} />
      <Problems id={problems} findings={item.at.findings} ofKey />
    </fieldset>
  )
}
