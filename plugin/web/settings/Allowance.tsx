// What a budget and a plan's window have in common: a span of time, and an amount in one unit.

import type { ReactElement } from 'react'
import { Select } from '../ui/Select.tsx'
import { useWords } from '../words/index.ts'
import { SwitchField } from './choices.tsx'
import type { Cursor } from './cursor.ts'
import { Field } from './Field.tsx'
import { NumberField } from './inputs.tsx'

/** The option that stands for any duration, and the duration with which it starts. */
const A_DURATION = '5h'

/** One of the `named` spans, or a duration, which may slide. */
export function SpanFields(props: { at: Cursor; sliding: Cursor; named: Record<string, string> }): ReactElement {
  const { at, sliding, named } = props
  const { limits: words, settings } = useWords()
  const isDuration = at.value !== undefined && !Object.hasOwn(named, at.text)
  function choose(option: string): void {
    at.set(option || undefined)
    if (option !== A_DURATION) sliding.set(undefined)
  }
  return (
    <>
      <Field at={isDuration ? at.withoutFindings() : at} label={words.per} fits>
        {(wiring) => (
          <Select
            {...wiring}
            options={{ '': settings.choose, ...named, [A_DURATION]: words.aDuration }}
            value={isDuration ? A_DURATION : at.text}
            onChange={choose}
          />
        )}
      </Field>
      {isDuration && (
        <Field at={at} label={words.length} fits={typeof at.value !== 'object'}>
          {(wiring) => (
            <input
              {...wiring}
              className="ym-input"
              value={String(at.value)}
              onChange={({ target }) => at.set(target.value)}
            />
          )}
        </Field>
      )}
      {(isDuration || sliding.value !== undefined) && (
        <SwitchField at={sliding} label={words.sliding} byDefault={false} inline />
      )}
    </>
  )
}

export function AmountFields({ fields }: { fields: Record<'requests' | 'tokens' | 'cost', Cursor> }): ReactElement {
  const words = useWords()
  return (
    <div className="ym-fields ym-amounts">
      <NumberField at={fields.requests} label={words.panel.requests} />
      <NumberField at={fields.tokens} label={words.tokens} />
      <NumberField at={fields.cost} label={words.cost} />
    </div>
  )
}
