// Budgets and the windows of plans, each as a bar with its reset and when it will run out.

import type { ReactElement } from 'react'
import type { BalanceStatus, WindowStatus } from '../../generated/types.ts'
import { useFew } from '../ui/few.tsx'
import { useFormat } from '../ui/format.ts'
import { Icon } from '../ui/Icon.tsx'
import { useWords } from '../words/index.ts'

interface Props {
  windows: WindowStatus[]
  balances?: BalanceStatus[]
  now: number
}

const fractionOf = ({ used, limit }: WindowStatus): number => (used >= limit ? 1 : used / limit)

export function Windows({ windows, balances = [], now }: Props): ReactElement {
  const { panel: words, language } = useWords()
  const { moment } = useFormat()
  const [shown, more] = useFew(windows, fractionOf)
  return (
    <>
      <ul className="ym-windows">
        {shown.map((window) => (
          <Window key={windows.indexOf(window)} window={window} now={now} />
        ))}
        {balances.map(({ provider, amount, currency, readAt }) => (
          <li key={provider + currency}>
            <span>{words.balance(provider)}</span>
            <span>{`${amount.toLocaleString(language, { minimumFractionDigits: 2, maximumFractionDigits: 2 })} ${currency}`}</span>
            <p className="ym-hint">{words.read(moment(readAt, now))}</p>
          </li>
        ))}
      </ul>
      {more}
    </>
  )
}

function Window({ window, now }: { window: WindowStatus; now: number }): ReactElement {
  const { panel: words, language } = useWords()
  const format = useFormat()
  const { name, unit, used, limit, kept, unknown, nearlySpent, renewsAt, runsOutAt, readAt } = window
  const amount = (value: number): string => (unit === 'percent' ? format.percent(value / 100) : format[unit](value))
  const when = (tell: (time: string) => string, at: number | null): string | false =>
    at !== null && tell(format.moment(at, now))
  const fraction = fractionOf(window)
  const alarm = fraction === 1 ? 'error' : nearlySpent || unknown ? 'warning' : undefined
  const facts = [
    unknown ? words.uncounted(amount(limit)) : unit !== 'percent' && words.used(amount(used), amount(limit)),
    kept > 0 && words.kept(amount(kept)),
    when(words.renews, renewsAt),
    when(words.read, readAt),
  ]
  return (
    <li data-tone={alarm ?? 'busy'}>
      <span>{name[language]}</span>
      <span className="ym-state" data-tone={alarm}>
        {alarm && <Icon name={alarm} />}
        {fraction === 1 ? words.spent : unknown ? words.unknown : format.percent(fraction)}
      </span>
      <div className="ym-bar" style={{ '--ym-kept': limit > 0 ? kept / limit : 0 }}>
        <meter value={fraction} aria-label={name[language]} />
      </div>
      <p className="ym-hint">{facts.filter(Boolean).join(' · ')}</p>
      {fraction < 1 && runsOutAt !== null && <p className="ym-forecast">{when(words.runsOut, runsOutAt)}</p>}
    </li>
  )
}
