// The account of the session's last fan-out.

import type { ReactElement } from 'react'
import type { Receipt as Account } from '../../generated/types.ts'
import { Notice } from '../ui/Notice.tsx'
import { useWords } from '../words/index.ts'
import { useFormat } from './format.ts'
import { UsageTable } from './Usage.tsx'

export function Receipt({ receipt }: { receipt: Account }): ReactElement {
  const { panel: words, language, labelled } = useWords()
  const { count, duration } = useFormat()
  const { childStates } = words
  const figures = {
    [childStates.finished]: count(receipt.finished),
    [childStates.failed]: count(receipt.failed.reduce((sum, { children }) => sum + children, 0)),
    ...(receipt.cancelled > 0 && { [childStates.cancelled]: count(receipt.cancelled) }),
    [words.moves]: count(receipt.moves),
    [words.took]: duration(receipt.end - receipt.start),
    [words.waited]: duration(receipt.waitedMs),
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
      {receipt.failed.map(({ cause, children }) => (
        <Notice key={cause.en} tone="error">
          {labelled(words.tally(children, childStates.failed), cause[language])}
        </Notice>
      ))}
      <UsageTable routes={receipt.routes} />
    </>
  )
}
