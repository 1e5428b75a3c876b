// The live panel of one session.

import { type ReactElement, useState } from 'react'
import type { Period, RowProblem } from '../../generated/types.ts'
import { useStream } from '../live.ts'
import { useFew } from '../ui/few.tsx'
import { CurrencyContext } from '../ui/format.ts'
import { Notice } from '../ui/Notice.tsx'
import { Section } from '../ui/Section.tsx'
import { useWords } from '../words/index.ts'
import { placeOf, withLabels } from '../words/labels.ts'
import { Receipt } from './Receipt.tsx'
import { ResetWait } from './ResetWait.tsx'
import { Routes } from './Routes.tsx'
import { RouteNumbers } from './RouteTag.tsx'
import { Sharing } from './Sharing.tsx'
import { Timeline } from './Timeline.tsx'
import { Usage } from './Usage.tsx'
import { Windows } from './Windows.tsx'

export function Panel({ session }: { session: string }): ReactElement {
  const { panel: words, limits, settings, store } = useWords()
  const [period, setPeriod] = useState<Period>('week')
  const { latest: update, lost } = useStream('status', { session, period })
  const warning = lost && <Notice tone="warning">{words.lost}</Notice>
  if (!update) return <div className="ym-panel">{warning || <p className="ym-empty">{settings.loading}</p>}</div>

  const { status, usage } = update
  return (
    <RouteNumbers routes={[...status.routes, ...usage.routes].map(({ route }) => route)}>
      <CurrencyContext.Provider value={status.currency}>
        <div className="ym-panel">
          {warning}
          <Problems problems={status.problems} />
          {status.resetWait && <ResetWait wait={status.resetWait} session={session} />}
          {/* With a problem, having no routes may mean that children are refused. */}
          {(status.routes.length > 0 || status.problems.length === 0) && (
            <Section title={words.title}>
              <Routes status={status} />
            </Section>
          )}
          <Section title={words.children}>
            <Timeline status={status} />
          </Section>
          {status.receipt && (
            <Section title={words.receipt}>
              <Receipt receipt={status.receipt} />
            </Section>
          )}
          {status.plans.length + status.balances.length > 0 && (
            <Section title={words.plans}>
              <Windows windows={status.plans} balances={status.balances} now={status.now} />
            </Section>
          )}
          {status.budgets.length > 0 && (
            <Section title={limits.budgets.title}>
              <Windows windows={status.budgets} now={status.now} />
            </Section>
          )}
          <Section title={store.title}>
            <Sharing store={status.store} />
          </Section>
          <Section title={words.usage}>
            <Usage usage={usage} period={period} onPeriod={setPeriod} />
          </Section>
        </div>
      </CurrencyContext.Provider>
    </RouteNumbers>
  )
}

function Problems({ problems }: { problems: RowProblem[] }): ReactElement | null {
  const words = useWords()
  const [shown, more] = useFew(problems, ({ problem }) => Number(problem.severity === 'error'))
  if (problems.length === 0) return null
  const lines = shown.map(({ row, problem: { path, message } }) =>
    words.labelled(placeOf(words, row, path), withLabels(words, message[words.language])),
  )
  const tone = problems.some(({ problem }) => problem.severity === 'error') ? 'error' : 'warning'
  return (
    <Notice tone={tone}>
      {words.panel.problems}
      {[...new Set(lines)].map((line) => (
        <p key={line}>{line}</p>
      ))}
      {more}
    </Notice>
  )
}
