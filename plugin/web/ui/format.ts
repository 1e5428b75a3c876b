// Numbers and times in the page's language.

import { createContext, useContext } from 'react'
import type { Currency, Unit } from '../../generated/types.ts'
import { useWords, type Words } from '../words/index.ts'

interface Format extends Record<Unit | 'count' | 'duration', (value: number) => string> {
  /** The time of day, with the date unless it is that of `now`. */
  moment(at: number, now: number): string
  /** A `YYYY-MM-DD` date. */
  day(date: string): string
}

function createFormat({ language, units }: Words, currency: Currency | null): Format {
  const number = (options: Intl.NumberFormatOptions = {}): Format['count'] =>
    new Intl.NumberFormat(language, options).format
  const date = (options: Intl.DateTimeFormatOptions): Format['count'] =>
    new Intl.DateTimeFormat(language, options).format
  const money = currency ? ({ style: 'currency', currency, currencyDisplay: 'narrowSymbol' } as const) : {}
  const [tenths, cents, small] = [
    number({ maximumFractionDigits: 1 }),
    number({ ...money, minimumFractionDigits: 2, maximumFractionDigits: 2 }),
    number({ ...money, maximumSignificantDigits: 2 }),
  ]
  const time = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const
  const day = { month: 'short', day: 'numeric' } as const
  const [timeOnly, dayOnly, dayAndTime] = [date({ ...time, second: '2-digit' }), date(day), date({ ...day, ...time })]
  const pair = (large: number, largeUnit: string, rest: number, restUnit: string): string =>
    `${large} ${largeUnit}${rest ? ` ${rest} ${restUnit}` : ''}`

  return {
    count: number(),
    requests: number(),
    percent: number({ style: 'percent' }),
    tokens: number({ notation: 'compact', maximumSignificantDigits: 3 }),
    cost: (value) => (value > 0 && value < 0.01 ? small(value) : cents(value)),
    duration(ms) {
      const seconds = Math.round(ms / 1000)
      const minutes = Math.floor(seconds / 60)
      if (ms > 0 && ms < 100) return `${Math.round(ms)} ${units.ms}`
      if (seconds < 60) return `${seconds < 10 ? tenths(ms / 1000) : seconds} ${units.s}`
      if (minutes < 60) return pair(minutes, units.min, seconds % 60, units.s)
      return pair(Math.floor(minutes / 60), units.h, minutes % 60, units.min)
    },
    moment: (at, now) => (new Date(at).toDateString() === new Date(now).toDateString() ? timeOnly(at) : dayAndTime(at)),
    day: (date) => dayOnly(Date.parse(`${date}T00:00`)),
  }
}

// Intl's formatters are slow to make, and every line of the timeline needs them.
const formats = new Map<string, Format>()

export function formatFor(words: Words, currency: Currency | null = null): Format {
  const format = formats.get(words.language + currency) ?? createFormat(words, currency)
  formats.set(words.language + currency, format)
  return format
}

/** That of all costs, if the owner has named one. */
export const CurrencyContext = createContext<Currency | null>(null)

export const useFormat = (): Format => formatFor(useWords(), useContext(CurrencyContext))
