// Controls that choose among given values.

import { type ReactElement, useState } from 'react'
import { useFew } from '../ui/few.tsx'
import { Icon } from '../ui/Icon.tsx'
import { Select } from '../ui/Select.tsx'
import { useWords } from '../words/index.ts'
import { entriesOf, isBranch } from './draft.ts'
import { Field, type FieldProps, type Wiring } from './Field.tsx'

export function SwitchField({
  byDefault,
  inline,
  ...field
}: FieldProps & { byDefault: boolean; inline?: boolean }): ReactElement {
  const { at } = field
  const on = (at.value ?? byDefault) === true
  return (
    <Field {...field} layout={inline ? undefined : 'switch'} fits={typeof at.value === 'boolean'}>
      {(wiring) => (
        <button
          {...wiring}
          type="button"
          role="switch"
          className="ym-switch"
          aria-checked={on}
          onClick={() => at.set(on === byDefault ? !on : undefined)}
        />
      )}
    </Field>
  )
}

/** `whenNone` names the choice of leaving it out. */
export function SelectField({
  options,
  whenNone,
  ...field
}: FieldProps & { options: Record<string, string>; whenNone: string }): ReactElement {
  const { at } = field
  return (
    <Field {...field} fits={Object.hasOwn(options, at.text)}>
      {(wiring) => (
        <Select
          {...wiring}
          options={{ '': whenNone, ...options }}
          value={at.text}
          onChange={(value) => at.set(value || undefined)}
        />
      )}
    </Field>
  )
}

const asGroup = (wiring: Wiring): Wiring & { 'aria-labelledby': string } => ({
  ...wiring,
  'aria-labelledby': `${wiring.id}-label`,
})

/** Radio buttons with a line about each. */
export function CardsField({
  options,
  byDefault,
  ...field
}: FieldProps & { options: Record<string, { name: string; hint: string }>; byDefault: string }): ReactElement {
  const { at } = field
  return (
    <Field {...field} layout="wide" fits={Object.hasOwn(options, at.text)}>
      {(wiring) => (
        <div {...asGroup(wiring)} role="radiogroup" className="ym-cards">
          {Object.entries(options).map(([value, { name, hint }]) => (
            <label key={value}>
              <input
                type="radio"
                name={wiring.id}
                checked={(at.value ?? byDefault) === value}
                onChange={() => at.set(value)}
              />
              {name}
              <span className="ym-hint">{hint}</span>
            </label>
          ))}
        </div>
      )}
    </Field>
  )
}

interface ChipsProps extends FieldProps {
  options: readonly string[]
  /** Shown in place of a box for typing more, when the options are the only values that make sense. */
  whenNone?: string
}

/** A list of names, as check boxes: the given options, and whatever else the list holds. */
export function ChipsField({ options, whenNone, ...field }: ChipsProps): ReactElement {
  const { at } = field
  const { other } = useWords().settings
  const [typed, setTyped] = useState('')
  const chosen = new Set(entriesOf(at.value).map(({ value }) => String(value)))
  const isChosen = (name: string): boolean => chosen.has(name)
  const [names, more] = useFew([...new Set([...options, ...chosen])].filter(Boolean), (name) => Number(isChosen(name)))

  function toggle(name: string): void {
    if (!isChosen(name)) at.add('list', name)
    for (const item of at.items()) if (item.at.text === name) item.remove()
  }

  function addTyped(): void {
    for (const name of new Set(typed.split(/[\s,;，；、]+/))) if (name && !isChosen(name)) toggle(name)
    setTyped('')
  }

  const fits = entriesOf(at.value).every(({ value }) => typeof value === 'string') && isBranch(at.value, 'list')
  return (
    <Field {...field} layout="wide" fits={fits}>
      {(wiring) => (
        <fieldset {...asGroup(wiring)} className="ym-chips">
          {names.map((name) => (
            <label key={name} className="ym-chip">
              <input type="checkbox" checked={isChosen(name)} onChange={() => toggle(name)} />
              <Icon name={isChosen(name) ? 'check' : 'add'} />
              {name}
            </label>
          ))}
          {more}
          {whenNone === undefined ? (
            <input
              className="ym-input"
              aria-label={other}
              placeholder={other}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
              onBlur={addTyped}
              onKeyDown={({ key, nativeEvent }) => key === 'Enter' && !nativeEvent.isComposing && addTyped()}
            />
          ) : (
            names.length === 0 && <span className="ym-hint">{whenNone}</span>
          )}
        </fieldset>
      )}
    </Field>
  )
}
