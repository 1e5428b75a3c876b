// The live panel of one session.

import { type ReactElement, useState } from 'react'
import type { Period, RowProblem } from '../../generated/types.ts'
import { useFew } from '../ui/few.tsx'
import { Notice } from '../ui/Notice.tsx'
import { Section } from '../ui/Section.tsx'
import { useWords } from '../words/index.ts'
import { Budgets } from './Budgets.tsx'
import { useUpdates } from './live.ts'
import { Receipt } from './Receipt.tsx'
import { Routes } from './Routes.tsx'
import { RouteNumbers } from './RouteTag.tsx'
import { Timeline } from './Timeline.tsx'
import { Usage } from './Usage.tsx'

export function Panel({ session }: { session: string }): ReactElement {
  const { panel: words, limits, settings } = useWords()
  const [period, setPeriod] = useState<Period>('week')
  const { update, lost } = useUpdates(session, period)
  const warning = lost && <Notice tone="warning">{words.lost}</Notice>
  if (!update) return <div className="ym-panel">{warning || <p className="ym-empty">{settings.loading}</p>}</div>

  const { status, usage } = update
  return (
    <RouteNumbers routes={[...status.routes, ...usage.routes].map(({ route }) => route)}>
      <div className="ym-panel">
        {warning}
        <Problems problems={status.problems} />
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
        {status.budgets.length > 0 && (
          <Section title={limits.budgets.title}>
            <Budgets budgets={status.budgets} now={status.now} />
          </Section>
        )}
        <Section title={words.usage}>
          <Usage usage={usage} period={period} onPeriod={setPeriod} />
        </Section>
      </div>
    </RouteNumbers>
  )
}

function Problems({ problems }: { problems: RowProblem[] }): ReactElement | null {
  const { panel: words, settings, language, labelled } = useWords()
  const [shown, more] = useFew(problems, ({ problem }) => Number(problem.severity === 'error'))
  if (problems.length === 0) return null
  const lines = shown.map(({ row, problem: { path, message } }) => {
    const steps = path.map((step) => (typeof step === 'number' ? `#${step + 1}` : step))
    return labelled([settings.rows[row].title, ...steps].join(' › '), message[language])
  })
  const tone = problems.some(({ problem }) => problem.severity === 'error') ? 'error' : 'warning'
  return (
    <Notice tone={tone}>
      {[words.problems, ...lines].join('\n')}
      {more}
    </Notice>
  )
}
