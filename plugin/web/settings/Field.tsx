// What every control shares: its label, its problems, and a JSON box for a value that the control cannot show.

import { type KeyboardEvent, type ReactElement, useId } from 'react'
import { Icon, IconButton } from '../ui/Icon.tsx'
import { useWords } from '../words/index.ts'
import { withLabels } from '../words/labels.ts'
import type { Cursor } from './cursor.ts'
import { type Draft, fromJson, toJson } from './draft.ts'
import { type Finding, isError } from './findings.ts'

export interface FieldProps {
  at: Cursor
  label: string
  hint?: string
}

/** The attributes that tie a control to its label, hint and problems. */
export interface Wiring {
  id: string
  'aria-describedby': string
  'aria-invalid': boolean
}

interface Props extends FieldProps {
  /** Whether the control can show the value, if there is one. */
  fits: boolean
  layout?: 'wide' | 'switch'
  children(wiring: Wiring): ReactElement
}

export function Field({ at, label, hint, fits, layout, children }: Props): ReactElement {
  const id = useId()
  const wiring = {
    id,
    'aria-describedby': `${id}-problems ${id}-hint`,
    'aria-invalid': at.findings.some(isError),
  }
  const raw = at.value !== undefined && !fits
  return (
    <>
      <div className="ym-field" data-layout={raw && layout ? 'wide' : layout}>
        <label id={`${id}-label`} htmlFor={id}>
          {label}
        </label>
        {raw ? <RawInput at={at} wiring={wiring} /> : children(wiring)}
        {hint && (
          <p id={`${id}-hint`} className="ym-hint">
            {hint}
          </p>
        )}
      </div>
      <Problems id={`${id}-problems`} findings={at.findings} subject={layout ? undefined : label} />
    </>
  )
}

/** A value that no control fits, as it was written. */
export function RawField(props: FieldProps): ReactElement {
  return (
    <Field {...props} fits layout="wide">
      {(wiring) => <RawInput at={props.at} wiring={wiring} />}
    </Field>
  )
}

/** With a `subject`, the problems go under the whole line of fields, each naming its own. */
export function Problems({
  id,
  findings,
  subject,
  ofKey = false,
}: {
  id?: string
  findings: readonly Finding[]
  subject?: string
  /** Whether they are about a key that the user sees as it is written. */
  ofKey?: boolean
}): ReactElement | null {
  const words = useWords()
  const { language, labelled } = words
  if (findings.length === 0) return null
  const say = (message: string): string => (ofKey ? message : withLabels(words, message))
  const lines = new Map(findings.map(({ message, severity }) => [say(message[language]), severity]))
  return (
    <ul id={id} className="ym-problems" tabIndex={-1}>
      {[...lines].map(([message, severity]) => (
        <li key={message} data-tone={severity}>
          <Icon name={severity} />
          {subject === undefined ? message : labelled(subject, message)}
        </li>
      ))}
    </ul>
  )
}

export function blurOnEnter(event: KeyboardEvent<HTMLElement>): void {
  if (event.key === 'Enter' && !event.nativeEvent.isComposing) event.currentTarget.blur()
}

function RawInput({ at, wiring }: { at: Cursor; wiring: Wiring }): ReactElement {
  const words = useWords().settings
  const text = JSON.stringify(toJson(at.value ?? null))
  return (
    <div className="ym-raw">
      <input
        {...wiring}
        key={text}
        className="ym-input"
        spellCheck={false}
        defaultValue={text}
        onKeyDown={blurOnEnter}
        onBlur={({ target }) => target.value !== text && at.set(parse(target.value))}
      />
      <IconButton icon="remove" label={words.remove} erases onClick={() => at.set(undefined)} />
    </div>
  )
}

function parse(text: string): Draft | undefined {
  try {
    return fromJson(JSON.parse(text))
  } catch {
    return text.trim() || undefined
  }
}
