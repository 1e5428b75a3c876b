// The `yardmaster` row: what each provider can take, how long to wait, what children may spend, and with whom that is shared.

import type { ReactElement } from 'react'
import { DEFAULTS } from '../../generated/types.ts'
import { Section } from '../ui/Section.tsx'
import { useWords } from '../words/index.ts'
import { AmountFields, SpanFields } from './Allowance.tsx'
import { SelectField } from './choices.tsx'
import type { Cursor } from './cursor.ts'
import { Group } from './Group.tsx'
import { type ItemProps, Items } from './Items.tsx'
import { DurationField, TextField } from './inputs.tsx'
import { PriceForm } from './PriceForm.tsx'
import { PricesInForce } from './PricesInForce.tsx'
import { ProviderForm } from './ProviderForm.tsx'
import { RouteFields } from './RouteFields.tsx'

const KEYS = [
  'providers',
  'silenceTimeoutMs',
  'maxWaitMs',
  'maxResetWaitMs',
  'currency',
  'prices',
  'budgets',
  'store',
] as const

export function LimitsForm({ at }: { at: Cursor }): ReactElement {
  const { limits: words, prices, store } = useWords()
  return (
    <Group at={at} keys={KEYS}>
      {(fields) => (
        <>
          <Section {...words.providers}>
            <Items at={fields.providers} kind="map" look="card" words={words.providers} fields={ProviderForm} />
          </Section>
          <Section title={words.waiting} hint={words.durations}>
            <div className="ym-fields">
              <DurationField at={fields.silenceTimeoutMs} {...words.silence} byDefault={DEFAULTS.silenceTimeoutMs} />
              <DurationField at={fields.maxWaitMs} {...words.maxWait} byDefault={DEFAULTS.maxWaitMs} />
              <DurationField at={fields.maxResetWaitMs} {...words.maxResetWait} byDefault={DEFAULTS.maxResetWaitMs} />
            </div>
          </Section>
          <Section {...words.prices}>
            <div className="ym-fields">
              <SelectField
                at={fields.currency}
                {...prices.currency}
                options={prices.currencies}
                whenNone={prices.noCurrency}
              />
            </div>
            <PricesInForce />
            <Items at={fields.prices} kind="map" look="card" words={words.prices} fields={PriceForm} />
          </Section>
          <Section {...words.budgets}>
            <Items at={fields.budgets} kind="list" look="mixed" words={words.budgets} fields={Budget} />
          </Section>
          <Section title={store.title} hint={store.hint}>
            <Store at={fields.store} />
          </Section>
        </>
      )}
    </Group>
  )
}

function Budget({ item }: ItemProps): ReactElement {
  const { periods, all } = useWords().limits
  return (
    <Group at={item.at} keys={['per', 'sliding', 'requests', 'tokens', 'cost', 'provider', 'model']}>
      {(fields) => (
        <>
          <SpanFields at={fields.per} sliding={fields.sliding} named={periods} />
          <RouteFields fields={fields} placeholders={{ provider: all, model: all }} />
          <AmountFields fields={fields} />
        </>
      )}
    </Group>
  )
}

function Store({ at }: { at: Cursor }): ReactElement {
  const words = useWords().store
  return (
    <Group at={at} keys={['url', 'passwordEnv', 'namespace']}>
      {(fields) => (
        <div className="ym-fields">
          <TextField at={fields.url} {...words.url} placeholder={words.noServer} />
          <TextField at={fields.passwordEnv} {...words.passwordEnv} />
          <TextField at={fields.namespace} {...words.namespace} placeholder={DEFAULTS.namespace} />
        </div>
      )}
    </Group>
  )
}
