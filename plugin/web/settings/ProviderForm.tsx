// One provider: what it can take at once, and the plan that pays for it.

import type { ReactElement } from 'react'
import { DEFAULTS } from '../../generated/types.ts'
import { useWords } from '../words/index.ts'
import { AmountFields, SpanFields } from './Allowance.tsx'
import { useSuggestions } from './catalog.ts'
import { SelectField } from './choices.tsx'
import type { Cursor } from './cursor.ts'
import { Group } from './Group.tsx'
import { type ItemProps, Items, KeyField } from './Items.tsx'
import { DurationField, NumberField } from './inputs.tsx'
import { Optional } from './Optional.tsx'

export function ProviderKey({ item }: ItemProps): ReactElement {
  return <KeyField item={item} label={useWords().provider} suggestions={useSuggestions().providers} />
}

export function ProviderForm({ item }: ItemProps): ReactElement {
  const { limits: words, plan, settings } = useWords()
  return (
    <>
      <ProviderKey item={item} />
      <Group at={item.at} keys={['maxConcurrent', 'requestsPerMinute', 'silenceTimeoutMs', 'plan']}>
        {(fields) => (
          <>
            <NumberField at={fields.maxConcurrent} label={words.maxConcurrent} placeholder={words.learned} />
            <NumberField at={fields.requestsPerMinute} label={words.requestsPerMinute} placeholder={settings.none} />
            <DurationField at={fields.silenceTimeoutMs} label={words.silence.label} byDefault={settings.byDefault} />
            <Optional of={[fields.plan]} words={plan}>
              <Plan at={fields.plan} />
            </Optional>
          </>
        )}
      </Group>
    </>
  )
}

function Plan({ at }: { at: Cursor }): ReactElement {
  const words = useWords().plan
  return (
    <Group at={at} keys={['usage', 'reserve', 'windows']}>
      {(fields) => (
        <>
          <SelectField at={fields.usage} label={words.usage} options={words.readers} whenNone={words.noReader} />
          <NumberField at={fields.reserve} label={words.reserve} placeholder={String(DEFAULTS.reserve)} unit="%" />
          <div data-layout="wide">
            <Items at={fields.windows} kind="list" look="mixed" words={words.windows} fields={Window} />
          </div>
        </>
      )}
    </Group>
  )
}

function Window({ item }: ItemProps): ReactElement {
  const { session: _ofBudgetsOnly, ...periods } = useWords().limits.periods
  return (
    <Group at={item.at} keys={['every', 'sliding', 'requests', 'tokens', 'cost']}>
      {(fields) => (
        <>
          <SpanFields at={fields.every} sliding={fields.sliding} named={periods} />
          <AmountFields fields={fields} />
        </>
      )}
    </Group>
  )
}
