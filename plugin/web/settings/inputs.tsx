// Controls for one typed value. They pass on whatever is typed: only the validator says what is allowed.

import { type ReactElement, useState } from 'react'
import { Combobox, type Suggestion } from '../ui/Combobox.tsx'
import { formatFor } from '../ui/format.ts'
import { en } from '../words/en.ts'
import { entriesOf, isBranch } from './draft.ts'
import { Field, type FieldProps } from './Field.tsx'

interface InputProps extends FieldProps {
  /** What applies while the field is empty. */
  placeholder?: string
}

export function TextField({ placeholder, ...field }: InputProps & { layout?: 'wide' }): ReactElement {
  const { at } = field
  return (
    <Field {...field} fits={typeof at.value === 'string'}>
      {(wiring) => (
        <input
          {...wiring}
          className="ym-input"
          autoComplete="off"
          placeholder={placeholder}
          value={at.text}
          onChange={({ target }) => at.set(target.value || undefined)}
        />
      )}
    </Field>
  )
}

/** A short list, typed with commas. */
export function ListField({ at, ...field }: InputProps): ReactElement {
  const items = entriesOf(at.value).map(({ value }) => value)
  const plain = isBranch(at.value, 'list') && items.every((item) => typeof item === 'string')
  return <TextField {...field} at={plain ? at.shownAs(items.join(', ')) : at} />
}

export function PickField({
  placeholder,
  suggestions,
  ...field
}: InputProps & { suggestions: readonly Suggestion[] }): ReactElement {
  const { at } = field
  return (
    <Field {...field} fits={typeof at.value === 'string'}>
      {(wiring) => (
        <Combobox
          {...wiring}
          placeholder={placeholder}
          suggestions={suggestions}
          value={at.text}
          onChange={(value) => at.set(value || undefined)}
        />
      )}
    </Field>
  )
}

export function NumberField({
  placeholder,
  unit,
  inputMode = 'decimal',
  ...field
}: InputProps & { unit?: string; inputMode?: 'decimal' | 'text' }): ReactElement {
  const { at } = field
  // "0.0" is on its way to "0.05", so the typed text stays for as long as it means the value.
  const [typed, setTyped] = useState('')
  const text = toNumber(typed) === at.value ? typed : String(at.value ?? '')
  return (
    <Field {...field} fits={typeof at.value === 'number' || typeof at.value === 'string'}>
      {(wiring) => (
        <div className="ym-picker">
          <input
            {...wiring}
            className="ym-input"
            inputMode={inputMode}
            autoComplete="off"
            placeholder={placeholder}
            value={text}
            onChange={({ target }) => {
              setTyped(target.value)
              at.set(toNumber(target.value))
            }}
          />
          {unit && <small>{unit}</small>}
        </div>
      )}
    </Field>
  )
}

/** A duration as people write it, or a number of milliseconds. `byDefault` is one of the latter, or a word. */
export function DurationField({ byDefault, ...field }: FieldProps & { byDefault: number | string }): ReactElement {
  const placeholder = typeof byDefault === 'number' ? formatFor(en).duration(byDefault) : byDefault
  const unit = typeof field.at.value === 'number' ? 'ms' : undefined
  return <NumberField {...field} inputMode="text" placeholder={placeholder} unit={unit} />
}

function toNumber(text: string): number | string | undefined {
  if (text.trim() === '') return undefined
  const number = Number(text.normalize('NFKC'))
  return Number.isFinite(number) ? number : text
}
