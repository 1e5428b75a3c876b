// Each budget as a meter.

import type { ReactElement } from 'react'
import type { BudgetStatus } from '../../generated/types.ts'
import { useWords } from '../words/index.ts'
import { useFormat } from './format.ts'

/** The share at which the plugin also warns on standard error. */
const NEARLY_SPENT = 0.8

export function Budgets({ budgets, now }: { budgets: BudgetStatus[]; now: number }): ReactElement {
  const { panel: words, language } = useWords()
  const format = useFormat()
  return (
    <ul className="ym-budgets">
      {[...new Map(budgets.map((budget) => [budget.name.en, budget])).values()].map(
        ({ name, unit, used, limit, renewsAt }) => {
          const fraction = used >= limit ? 1 : used / limit
          return (
            <li key={name.en} data-tone={fraction === 1 ? 'error' : fraction >= NEARLY_SPENT ? 'warning' : 'busy'}>
              <span>{name[language]}</span>
              <span>{fraction === 1 ? words.spent : format.percent(fraction)}</span>
              <meter value={fraction} aria-label={name[language]} />
              <span className="ym-hint">{words.used(format[unit](used), format[unit](limit))}</span>
              <span className="ym-hint">{renewsAt !== null && words.resets(format.moment(renewsAt, now))}</span>
            </li>
          )
        },
      )}
    </ul>
  )
}
