// The account of the session's last fan-out.

import type { ReactElement } from 'react'
import type { Receipt as Account, Cause } from '../../generated/types.ts'
import { useFormat } from '../ui/format.ts'
import { Notice } from '../ui/Notice.tsx'
import { useWords } from '../words/index.ts'
import { UsageTable } from './Usage.tsx'

const total = (causes: Cause[]): number => causes.reduce((sum, { children }) => sum + children, 0)

export function Receipt({ receipt }: { receipt: Account }): ReactElement {
  const { panel: words, language, labelled, cost: costLabel } = useWords()
  const { count, duration, cost } = useFormat()
  const { childStates } = words
  const figures = {
    [childStates.finished]: count(receipt.finished),
    [childStates.failed]: count(total(receipt.failed)),
    ...(receipt.neverStarted.length > 0 && { [childStates.neverStarted]: count(total(receipt.neverStarted)) }),
    ...(receipt.cancelled > 0 && { [childStates.cancelled]: count(receipt.cancelled) }),
    [words.moves]: count(receipt.moves),
    [words.took]: duration(receipt.end - receipt.start),
    [words.waited]: duration(receipt.waitedMs),
    ...(receipt.cost + receipt.saved > 0 && { [costLabel]: cost(receipt.cost) }),
    ...(receipt.saved > 0 && { [words.saved]: cost(receipt.saved) }),
  }
  return (
    <>
      <dl className="ym-figures">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name}>
            <dt className="ym-hint">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {(['failed', 'neverStarted'] as const).flatMap((state) =>
        receipt[state].map(({ cause, children }) => (
          <Notice key={state + cause.en} tone="error">
            {labelled(words.tally(children, childStates[state]), cause[language])}
          </Notice>
        )),
      )}
      {receipt.routes.length > 0 && <UsageTable routes={receipt.routes} />}
    </>
  )
}
