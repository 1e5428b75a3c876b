// Controls that choose among given values.

import { type ReactElement, useState } from 'react'
import { useFew } from '../ui/few.tsx'
import { Icon } from '../ui/Icon.tsx'
import { useWords } from '../words/index.ts'
import { entriesOf, isBranch } from './draft.ts'
import { Field, type FieldProps, type Wiring } from './Field.tsx'

/** A switch that is on unless the row says otherwise, as all of this plugin's are. */
export function SwitchField(field: FieldProps): ReactElement {
  const { at } = field
  const on = at.value !== false
  return (
    <Field {...field} layout="switch" fits={typeof at.value === 'boolean'}>
      {(wiring) => (
        <button
          {...wiring}
          type="button"
          role="switch"
          className="ym-switch"
          aria-checked={on}
          onClick={() => at.set(on ? false : undefined)}
        />
      )}
    </Field>
  )
}

export function SelectField({ options, ...field }: FieldProps & { options: Record<string, string> }): ReactElement {
  const { at } = field
  const { choose } = useWords().settings
  return (
    <Field {...field} fits={Object.hasOwn(options, at.text)}>
      {(wiring) => (
        <div className="ym-picker">
          <select
            {...wiring}
            className="ym-input"
            value={at.text}
            onChange={({ target }) => at.set(target.value || undefined)}
          >
            {Object.entries({ '': choose, ...options }).map(([value, name]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </select>
          <Icon name="chevron" />
        </div>
      )}
    </Field>
  )
}

const asGroup = (wiring: Wiring): Wiring & { 'aria-labelledby': string } => ({
  ...wiring,
  'aria-labelledby': `${wiring.id}-label`,
})

/** Radio buttons with a line about each. The first is the default. */
export function CardsField({
  options,
  ...field
}: FieldProps & { options: Record<string, { name: string; hint: string }> }): ReactElement {
  const { at } = field
  return (
    <Field {...field} layout="wide" fits={Object.hasOwn(options, at.text)}>
      {(wiring) => (
        <div {...asGroup(wiring)} role="radiogroup" className="ym-cards">
          {Object.entries(options).map(([value, { name, hint }], index) => (
            <label key={value}>
              <input
                type="radio"
                name={wiring.id}
                checked={at.value === undefined ? index === 0 : at.value === value}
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
  const [names, more] = useFew([...new Set([...options, ...chosen])], (name) => Number(isChosen(name)))

  function toggle(name: string): void {
    if (!isChosen(name)) at.add('list', name)
    for (const item of at.items()) if (item.at.text === name) item.remove()
  }

  function addTyped(): void {
    if (typed.trim() && !isChosen(typed.trim())) toggle(typed.trim())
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
