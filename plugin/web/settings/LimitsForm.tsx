// The `yardmaster` row: what each provider can take, how long to wait, and what children may spend.

import { createContext, type ReactElement, useContext } from 'react'
import { Section } from '../ui/Section.tsx'
import { useWords } from '../words/index.ts'
import { useSuggestions } from './catalog.ts'
import { SelectField } from './choices.tsx'
import type { Cursor } from './cursor.ts'
import { Group } from './Group.tsx'
import { type ItemProps, Items, KeyField } from './Items.tsx'
import { NumberField } from './inputs.tsx'
import { RouteFields } from './RouteFields.tsx'

const RATES = ['input', 'output', 'cacheRead', 'cacheWrite'] as const

const PricedProvider = createContext('')

export function LimitsForm({ at }: { at: Cursor }): ReactElement {
  const words = useWords().limits
  return (
    <Group at={at} keys={['providers', 'silenceTimeoutMs', 'maxWaitMs', 'prices', 'budgets']}>
      {(fields) => (
        <>
          <Section {...words.providers}>
            <Items at={fields.providers} kind="map" look="line" words={words.providers} fields={ProviderLimits} />
          </Section>
          <Section title={words.waiting}>
            <div className="ym-fields">
              <NumberField at={fields.silenceTimeoutMs} {...words.silence} placeholder="300000" unit="ms" />
              <NumberField at={fields.maxWaitMs} {...words.maxWait} placeholder="60000" unit="ms" />
            </div>
          </Section>
          <Section {...words.prices}>
            <Items at={fields.prices} kind="map" look="card" words={words.prices} fields={PriceList} />
          </Section>
          <Section {...words.budgets}>
            <Items at={fields.budgets} kind="list" look="line" words={words.budgets} fields={Budget} />
          </Section>
        </>
      )}
    </Group>
  )
}

function ProviderKey({ item }: ItemProps): ReactElement {
  return <KeyField item={item} label={useWords().provider} suggestions={useSuggestions().providers} />
}

function ProviderLimits({ item }: ItemProps): ReactElement {
  const { limits: words, settings } = useWords()
  return (
    <>
      <ProviderKey item={item} />
      <Group at={item.at} keys={['maxConcurrent', 'requestsPerMinute', 'silenceTimeoutMs']}>
        {(fields) => (
          <>
            <NumberField at={fields.maxConcurrent} label={words.maxConcurrent} placeholder={words.learned} />
            <NumberField at={fields.requestsPerMinute} label={words.requestsPerMinute} placeholder={settings.none} />
            <NumberField
              at={fields.silenceTimeoutMs}
              label={words.silence.label}
              placeholder={settings.byDefault}
              unit="ms"
            />
          </>
        )}
      </Group>
    </>
  )
}

function PriceList({ item }: ItemProps): ReactElement {
  return (
    <PricedProvider.Provider value={item.key}>
      <ProviderKey item={item} />
      <Items at={item.at} kind="map" look="line" words={useWords().limits.price} fields={Price} />
    </PricedProvider.Provider>
  )
}

function Price({ item }: ItemProps): ReactElement {
  const words = useWords()
  const { models } = useSuggestions(useContext(PricedProvider))
  return (
    <>
      <KeyField item={item} label={words.model} suggestions={models} />
      <Group at={item.at} keys={RATES}>
        {(fields) =>
          RATES.map((rate) => (
            <NumberField
              key={rate}
              at={fields[rate]}
              label={words.limits.rates[rate]}
              placeholder={rate.startsWith('cache') ? words.limits.asInput : undefined}
            />
          ))
        }
      </Group>
    </>
  )
}

function Budget({ item }: ItemProps): ReactElement {
  const words = useWords()
  const { per, periods, all } = words.limits
  return (
    <Group at={item.at} keys={['per', 'tokens', 'cost', 'provider', 'model']}>
      {(fields) => (
        <>
          <SelectField at={fields.per} label={per} options={periods} />
          <RouteFields fields={fields} placeholders={{ provider: all, model: all }} />
          <NumberField at={fields.tokens} label={words.tokens} />
          <NumberField at={fields.cost} label={words.cost} />
        </>
      )}
    </Group>
  )
}
