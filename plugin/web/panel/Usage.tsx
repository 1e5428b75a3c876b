// What children have used in all sessions: a column for each day, stacked by route, and the totals.

import { type ReactElement, useState } from 'react'
import type { DayUsage, Period, RouteUsage, UsageReport } from '../../generated/types.ts'
import { useFormat } from '../ui/format.ts'
import { Notice } from '../ui/Notice.tsx'
import { Tabs } from '../ui/Tabs.tsx'
import { useWords } from '../words/index.ts'
import { RouteTable } from './RouteTable.tsx'
import { routeKey, routeName, useRouteLook } from './RouteTag.tsx'
import { roundUp } from './scale.ts'
import { Tips } from './Tips.tsx'

const PERIODS: Period[] = ['day', 'week', 'month']
const UNITS = ['tokens', 'cost'] as const
type Unit = (typeof UNITS)[number]
const MOST_DAY_LABELS = 8
/** The share of the chart's height from which a segment has room for its route's number. */
const ROOM_FOR_NUMBER = 0.11

export function Usage({
  usage,
  period,
  onPeriod,
}: {
  usage: UsageReport
  period: Period
  onPeriod(period: Period): void
}): ReactElement {
  const words = useWords()
  const [chosen, setUnit] = useState<Unit>('tokens')
  const priced = usage.routes.some(({ cost }) => cost > 0)
  const unit = priced ? chosen : 'tokens'
  return (
    <div className="ym-usage">
      <Tabs
        label={words.limits.per}
        tabs={PERIODS}
        selected={period}
        onSelect={onPeriod}
        title={(period) => words.panel.periods[period]}
      >
        {usage.fault ? (
          <Notice tone="warning">{usage.fault[words.language]}</Notice>
        ) : usage.routes.length === 0 ? (
          <p className="ym-empty">{words.panel.noUsage}</p>
        ) : (
          <>
            <Chart days={usage.days} unit={unit} />
            <UsageTable routes={usage.routes} />
          </>
        )}
      </Tabs>
      {priced && (
        <div className="ym-tabs">
          {UNITS.map((option) => (
            <button key={option} type="button" aria-pressed={option === unit} onClick={() => setUnit(option)}>
              {words[option]}
            </button>
          ))}
        </div>
      )}
    </div>
  )
}

function Chart({ days, unit }: { days: DayUsage[]; unit: Unit }): ReactElement {
  const { labelled } = useWords()
  const format = useFormat()
  const look = useRouteLook()
  const most = Math.max(...days.map(({ routes }) => routes.reduce((sum, usage) => sum + usage[unit], 0)))
  const step = roundUp(most / 4 || 1)
  const steps = Math.max(1, Math.ceil(most / step))
  const ticks = Array.from({ length: steps + 1 }, (_, index) => index * step)
  const labelEvery = Math.ceil(days.length / MOST_DAY_LABELS)

  return (
    <Tips>
      <div className="ym-chart" style={{ '--ym-steps': steps }}>
        <div className="ym-scale ym-hint" aria-hidden="true">
          {ticks.map((tick) => (
            <span key={tick}>{format[unit](tick)}</span>
          ))}
        </div>
        {days.map(({ day, routes }, index) => {
          const stack = routes.toSorted((a, b) => look(a.route).number - look(b.route).number)
          const tip = [
            format.day(day),
            ...stack.map((usage) => labelled(routeName(usage.route), format[unit](usage[unit]))),
          ].join('\n')
          return (
            <div key={day} className="ym-day" role="img" aria-label={tip} data-tip={tip}>
              {stack.map((usage) => {
                const { number, style } = look(usage.route)
                const height = usage[unit] / (step * steps)
                return (
                  <i key={routeKey(usage.route)} style={{ ...style, height: `${100 * height}%` }}>
                    {height >= ROOM_FOR_NUMBER && number}
                  </i>
                )
              })}
              {(days.length - 1 - index) % labelEvery === 0 && <span className="ym-hint">{format.day(day)}</span>}
            </div>
          )
        })}
      </div>
    </Tips>
  )
}

export function UsageTable({ routes }: { routes: RouteUsage[] }): ReactElement {
  const words = useWords()
  const format = useFormat()
  return (
    <RouteTable
      lines={routes}
      columns={{
        [words.panel.requests]: ({ requests }) => format.count(requests),
        [words.tokens]: ({ tokens }) => format.tokens(tokens),
        [words.cost]: ({ cost }) => (cost > 0 ? format.cost(cost) : '–'),
      }}
    />
  )
}
