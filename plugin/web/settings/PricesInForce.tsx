// The price that each configured route is charged at now, and where it comes from.

import { createContext, type ReactElement, useContext } from 'react'
import type { PriceList, RoutePrice } from '../../generated/types.ts'
import { useFormat } from '../ui/format.ts'
import { Table } from '../ui/Table.tsx'
import { useWords } from '../words/index.ts'
import { RATES } from './PriceForm.tsx'

export const PricesContext = createContext<PriceList | undefined>(undefined)

export function PricesInForce(): ReactElement | null {
  const { prices: words, panel, limits, language } = useWords()
  const { moment } = useFormat()
  const list = useContext(PricesContext)
  if (!list?.routes.length || (list.currency === null && list.routes.every(({ source }) => source === null)))
    return null

  const rate = new Intl.NumberFormat(language, { maximumSignificantDigits: 4 }).format
  function origin({ source, subscription, period, until }: RoutePrice): string {
    const hours = period && until !== null && `${words.periods[period]} ${panel.until(moment(until, Date.now()))}`
    return [words.sources[source ?? 'none'], subscription && words.coveredByPlan, hours].filter(Boolean).join(' · ')
  }
  const rates = RATES.map(
    (key) => [limits.rates[key], ({ rates }: RoutePrice) => (rates ? rate(rates[key]) : '–')] as const,
  )
  return (
    <Table
      lines={list.routes}
      keyOf={({ route }) => JSON.stringify(route)}
      rank={({ source }) => Number(source === null)}
      caption={words.inForce(list.currency, list.tableDate)}
      columns={{
        [panel.route]: ({ route }) => `${route.provider}/${route.model}`,
        ...Object.fromEntries(rates),
        [words.source]: origin,
      }}
    />
  )
}
