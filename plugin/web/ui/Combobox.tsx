// A text box with suggestions, after the ARIA "editable combobox with list autocomplete" pattern.
//
// A native `datalist` would hide every other suggestion once one is chosen, and cannot follow the host's theme.

import { type InputHTMLAttributes, type KeyboardEvent, type ReactElement, useId, useState } from 'react'
import { Icon } from './Icon.tsx'

export interface Suggestion {
  id: string
  name?: string
}

interface Props extends Omit<InputHTMLAttributes<HTMLInputElement>, 'onChange'> {
  value: string
  suggestions: readonly Suggestion[]
  onChange(value: string): void
}

const reveal = (option: HTMLElement | null): void => option?.scrollIntoView({ block: 'nearest' })

/** Moves a menu to the left by as much as it would stick out of the page. */
function keepWithin(menu: HTMLElement | null): void {
  const edge = menu?.closest('.ym')?.getBoundingClientRect().right
  if (!menu || edge === undefined) return
  menu.style.left = '0'
  menu.style.left = `${Math.min(0, edge - menu.getBoundingClientRect().right)}px`
}

/** Those that hold `typed`, best first: an id that starts with it, then a word that does, then the rest. */
function matches(suggestions: readonly Suggestion[], typed: string): Suggestion[] {
  const ranked = suggestions.flatMap((suggestion) => {
    const text = `${suggestion.id} ${suggestion.name ?? ''}`.toLowerCase()
    const tests = [
      text.startsWith(typed),
      text.split(/[\s/_-]/).some((word) => word.startsWith(typed)),
      text.includes(typed),
    ]
    return tests.includes(true) ? [{ suggestion, rank: tests.indexOf(true) }] : []
  })
  return ranked.sort((a, b) => a.rank - b.rank).map(({ suggestion }) => suggestion)
}

export function Combobox({ value, suggestions, onChange, ...input }: Props): ReactElement {
  const listId = useId()
  // Only what was typed since the list opened narrows it.
  const [list, setList] = useState<{ filter: string; active: number }>()
  const shown = list ? matches(suggestions, list.filter) : []
  const active = list && shown[list.active]

  function choose(id: string): void {
    onChange(id)
    setList(undefined)
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing) return
    if (event.key === 'ArrowDown' || event.key === 'ArrowUp') {
      const next = list
        ? list.active + (event.key === 'ArrowDown' ? 1 : -1)
        : suggestions.findIndex(({ id }) => id === value)
      setList({ filter: list?.filter ?? '', active: Math.max(0, list ? Math.min(next, shown.length - 1) : next) })
    } else if (event.key === 'Enter' && active) choose(active.id)
    else if ((event.key === 'Escape' || event.key === 'Enter') && shown.length > 0) setList(undefined)
    else return
    event.preventDefault()
    event.stopPropagation()
  }

  return (
    <div className="ym-picker">
      <input
        {...input}
        className="ym-input"
        role="combobox"
        autoComplete="off"
        spellCheck={false}
        aria-autocomplete="list"
        aria-expanded={shown.length > 0}
        aria-controls={listId}
        aria-activedescendant={active && `${listId}-${list.active}`}
        value={value}
        onChange={({ target }) => {
          onChange(target.value)
          setList({ filter: target.value.trim().toLowerCase(), active: -1 })
        }}
        onClick={() => setList(list ? undefined : { filter: '', active: -1 })}
        onBlur={() => setList(undefined)}
        onKeyDown={onKeyDown}
      />
      {suggestions.length > 0 && <Icon name="chevron" />}
      {shown.length > 0 && (
        <div
          id={listId}
          ref={(menu) => keepWithin(menu)}
          role="listbox"
          className="ym-menu"
          tabIndex={-1}
          onMouseDown={(event) => event.preventDefault()}
        >
          {shown.map((option, index) => (
            <button
              key={option.id}
              id={`${listId}-${index}`}
              ref={option === active ? reveal : undefined}
              type="button"
              role="option"
              tabIndex={-1}
              aria-selected={option === active}
              onClick={() => choose(option.id)}
            >
              {option.id}
              {option.name?.toLowerCase() !== option.id.toLowerCase() && <small>{option.name}</small>}
              {option.id === value && <Icon name="check" />}
            </button>
          ))}
        </div>
      )}
    </div>
  )
}
