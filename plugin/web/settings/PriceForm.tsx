// One provider's prices, as the owner states them.

import { createContext, type ReactElement, useContext } from 'react'
import { useWords } from '../words/index.ts'
import { useSuggestions } from './catalog.ts'
import type { Cursor } from './cursor.ts'
import { Group } from './Group.tsx'
import { type ItemProps, Items, KeyField } from './Items.tsx'
import { ListField, NumberField, PickField, TextField } from './inputs.tsx'
import { Optional } from './Optional.tsx'
import { ProviderKey } from './ProviderForm.tsx'

export const RATES = ['input', 'output', 'cacheRead', 'cacheWrite'] as const

const PricedProvider = createContext('')

export function PriceForm({ item }: ItemProps): ReactElement {
  return (
    <PricedProvider.Provider value={item.key}>
      <ProviderKey item={item} />
      <Items at={item.at} kind="map" look="mixed" words={useWords().limits.price} fields={Price} />
    </PricedProvider.Provider>
  )
}

function Price({ item }: ItemProps): ReactElement {
  const words = useWords()
  const { models } = useSuggestions(useContext(PricedProvider))
  return (
    <>
      <KeyField item={item} label={words.model} suggestions={models} />
      <Group at={item.at} keys={[...RATES, 'offPeak', 'peak', 'currency']}>
        {(fields) => (
          <>
            <Rates fields={fields} />
            {fields.currency.value !== undefined && (
              <TextField at={fields.currency} label={words.prices.currency.label} />
            )}
            <Optional of={[fields.offPeak, fields.peak]} words={words.prices.offPeak}>
              <Group at={fields.offPeak} keys={RATES}>
                {(rates) => <Rates fields={rates} />}
              </Group>
              <div className="ym-fields" data-layout="wide">
                <Peak at={fields.peak} />
              </div>
            </Optional>
          </>
        )}
      </Group>
    </>
  )
}

function Rates({ fields }: { fields: Record<(typeof RATES)[number], Cursor> }): ReactElement[] {
  const { rates, asInput } = useWords().limits
  return RATES.map((rate) => (
    <NumberField
      key={rate}
      at={fields[rate]}
      label={rates[rate]}
      placeholder={rate.startsWith('cache') ? asInput : undefined}
    />
  ))
}

function Peak({ at }: { at: Cursor }): ReactElement {
  const words = useWords().prices
  const zones = [...new Set([new Intl.DateTimeFormat().resolvedOptions().timeZone, 'Asia/Shanghai', 'UTC'])]
  return (
    <Group at={at} keys={['days', 'hours', 'timeZone']}>
      {(fields) => (
        <>
          <ListField at={fields.days} label={words.days} placeholder={words.everyDay} />
          <ListField at={fields.hours} label={words.hours} placeholder={words.hoursExample} />
          <PickField at={fields.timeZone} label={words.timeZone} suggestions={zones.map((id) => ({ id }))} />
        </>
      )}
    </Group>
  )
}
