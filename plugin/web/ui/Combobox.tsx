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

export function Combobox({ value, suggestions, onChange, ...input }: Props): ReactElement {
  const listId = useId()
  // Only what was typed since the list opened narrows it.
  const [list, setList] = useState<{ filter: string; active: number }>()
  const shown = list
    ? suggestions.filter(({ id, name }) => `${id} ${name ?? ''}`.toLowerCase().includes(list.filter))
    : []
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
