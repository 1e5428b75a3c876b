// Each budget as a meter.

import type { ReactElement } from 'react'
import type { BudgetStatus } from '../../generated/types.ts'
import { useFew } from '../ui/few.tsx'
import { Icon } from '../ui/Icon.tsx'
import { useWords } from '../words/index.ts'
import { useFormat } from './format.ts'

const fractionOf = ({ used, limit }: BudgetStatus): number => (used >= limit ? 1 : used / limit)

export function Budgets({ budgets, now }: { budgets: BudgetStatus[]; now: number }): ReactElement {
  const [shown, more] = useFew(budgets, fractionOf)
  return (
    <>
      <ul className="ym-budgets">
        {shown.map((budget) => (
          <Budget key={budgets.indexOf(budget)} budget={budget} now={now} />
        ))}
      </ul>
      {more}
    </>
  )
}

function Budget({ budget, now }: { budget: BudgetStatus; now: number }): ReactElement {
  const { panel: words, language } = useWords()
  const format = useFormat()
  const { name, unit, used, limit, nearlySpent, renewsAt } = budget
  const fraction = fractionOf(budget)
  const alarm = fraction === 1 ? 'error' : nearlySpent ? 'warning' : undefined
  return (
    <li data-tone={alarm ?? 'busy'}>
      <span>{name[language]}</span>
      <span className="ym-state" data-tone={alarm}>
        {alarm && <Icon name={alarm} />}
        {fraction === 1 ? words.spent : format.percent(fraction)}
      </span>
      <meter value={fraction} aria-label={name[language]} />
      <span className="ym-hint">{words.used(format[unit](used), format[unit](limit))}</span>
      <span className="ym-hint">{renewsAt !== null && words.renews(format.moment(renewsAt, now))}</span>
    </li>
  )
}
