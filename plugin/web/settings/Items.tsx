// A list, or a map whose keys the user chooses: entries that can be added, removed and, where it matters, reordered.

import { type ComponentType, memo, type ReactElement, useRef } from 'react'
import { Combobox, type Suggestion } from '../ui/Combobox.tsx'
import { Icon, IconButton } from '../ui/Icon.tsx'
import { useWords } from '../words/index.ts'
import type { Cursor, Item } from './cursor.ts'
import { type Branch, isBranch, isExpression } from './draft.ts'
import { Problems, RawField } from './Field.tsx'
import { isError } from './findings.ts'
import { usePaging } from './paging.tsx'

export interface ItemProps {
  item: Item
}

interface Props {
  at: Cursor
  kind: Branch['kind']
  /** The words for one entry and for the button that adds one. */
  words: { item: string; add: string }
  /** A line has one row of fields, under labels that all lines share. Mixed lines each have their own, and cards a frame too. */
  look: 'line' | 'mixed' | 'card'
  ordered?: boolean
  fields: ComponentType<ItemProps>
}

export function Items({ at, kind, words, look, ordered = false, fields }: Props): ReactElement {
  const add = useRef<HTMLButtonElement>(null)
  const added = useRef<number | undefined>(undefined)
  const items = at.items()
  const { shown, pager, reveal } = usePaging(items)
  if (isExpression(at.value) || (at.value !== undefined && !isBranch(at.value, kind)))
    return <RawField at={at} label={words.item} />

  return (
    <div className="ym-items">
      {pager}
      {shown.map((item) => (
        <Entry
          key={item.id}
          item={item}
          name={`${words.item} ${item.index + 1}`}
          look={look}
          fields={fields}
          moves={ordered ? { up: item.index > 0, down: item.index < items.length - 1 } : undefined}
          onMount={(entry) => {
            if (added.current !== item.id) return
            added.current = undefined
            entry.querySelector<HTMLElement>('input, select')?.focus()
          }}
          onMove={(by) => {
            item.move(by)
            reveal(item.index + by)
          }}
          onRemove={() => add.current?.focus()}
        />
      ))}
      <Problems findings={at.ownFindings()} />
      <button
        ref={add}
        type="button"
        className="ym-button"
        data-look="add"
        onClick={() => {
          added.current = at.add(kind, { kind: 'map', entries: [] })
          reveal(items.length)
        }}
      >
        <Icon name="add" />
        {words.add}
      </button>
    </div>
  )
}

interface EntryProps extends ItemProps, Pick<Props, 'look' | 'fields'> {
  name: string
  moves?: { up: boolean; down: boolean }
  onMount(entry: HTMLElement): void
  onMove(by: -1 | 1): void
  onRemove(): void
}

const appearance = ({ item, name, moves }: EntryProps): string =>
  JSON.stringify([item.key, item.at.findings, name, moves])

/** Memoised, so that a keystroke renders one entry and not the whole page of them. */
const Entry = memo(
  function Entry({ item, name, look, fields: Fields, moves, onMount, onMove, onRemove }: EntryProps): ReactElement {
    const words = useWords().settings
    return (
      <fieldset
        ref={(entry) => {
          if (entry) onMount(entry)
        }}
        className="ym-item"
        data-look={look}
        aria-label={name}
      >
        <div className="ym-fields">
          <Fields item={item} />
        </div>
        <div className="ym-item-actions">
          {moves && <IconButton icon="up" label={words.moveUp} inert={!moves.up} onClick={() => onMove(-1)} />}
          {moves && <IconButton icon="down" label={words.moveDown} inert={!moves.down} onClick={() => onMove(1)} />}
          <IconButton
            icon={look === 'card' ? 'bin' : 'remove'}
            label={words.remove}
            erases
            onClick={() => {
              item.remove()
              onRemove()
            }}
          />
        </div>
      </fieldset>
    )
  },
  (old, next) => old.item.at.value === next.item.at.value && appearance(old) === appearance(next),
)

/** The key of an entry in a map. */
export function KeyField({
  item,
  label,
  suggestions = [],
}: ItemProps & { label: string; suggestions?: readonly Suggestion[] }): ReactElement {
  const id = `ym-key-${item.id}`
  const invalid = item.at.findings.some((finding) => finding.trail.length === 0 && isError(finding))
  return (
    <div className="ym-field">
      <label htmlFor={id}>{label}</label>
      <Combobox id={id} aria-invalid={invalid} value={item.key} suggestions={suggestions} onChange={item.rename} />
    </div>
  )
}
