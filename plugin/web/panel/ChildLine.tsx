// One child: its bar, which opens into the same story in words.

import { memo, type ReactElement, useState } from 'react'
import type { ChildState, ChildStatus, Move, Span } from '../../generated/types.ts'
import { useFormat } from '../ui/format.ts'
import { Icon, type IconName } from '../ui/Icon.tsx'
import { useWords } from '../words/index.ts'
import { routeName, useRouteLook } from './RouteTag.tsx'
import { Story } from './Story.tsx'

const LOOKS: Record<ChildState, { icon: IconName; tone: string }> = {
  running: { icon: 'play', tone: 'busy' },
  finished: { icon: 'ok', tone: 'ok' },
  failed: { icon: 'error', tone: 'error' },
  cancelled: { icon: 'stop', tone: 'idle' },
  neverStarted: { icon: 'stop', tone: 'warning' },
}

interface Props {
  child: ChildStatus
  /** The time at the left edge of the axis. */
  origin: number
}

function Line({ child, origin }: Props): ReactElement {
  const { panel: words, language, labelled } = useWords()
  const { duration } = useFormat()
  const look = useRouteLook()
  const [open, setOpen] = useState(false)

  function tellSpan({ activity, route, start, end, reason }: Span): string {
    const what = [words.activities[activity], route && routeName(route), end !== null && duration(end - start)]
    const head = what.filter(Boolean).join(' · ')
    return reason ? labelled(head, reason[language]) : head
  }
  const tellMove = ({ from, to, reason }: Move): string =>
    labelled(words.moved(routeName(from), routeName(to)), reason[language])
  const state = words.childStates[child.state]
  const outcome = child.cause ? labelled(state, child.cause[language]) : state

  return (
    <details className="ym-child" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary aria-label={labelled(child.label, state)}>
        <span className="ym-child-name" data-tone={LOOKS[child.state].tone} data-tip={`${child.label}\n${outcome}`}>
          <Icon name={LOOKS[child.state].icon} />
          <span>{child.label}</span>
          {child.policy && <small className="ym-badge">{child.policy}</small>}
        </span>
        <span className="ym-track">
          {child.spans.map((span) => {
            const route =
              (span.activity === 'running' || span.activity === 'mixed') && span.route ? look(span.route) : undefined
            const place = {
              '--ym-from': span.start - origin,
              '--ym-to': span.end === null ? undefined : span.end - origin,
            }
            return (
              <i
                key={`${span.start} ${span.end} ${span.activity}`}
                data-activity={span.activity}
                data-tip={tellSpan(span)}
                style={{ ...place, ...route?.style }}
              >
                {route?.number}
              </i>
            )
          })}
          {child.moves.map((move) => (
            <i
              key={`${move.at} ${routeName(move.to)}`}
              data-activity="moved"
              data-tip={tellMove(move)}
              style={{ '--ym-from': move.at - origin }}
            />
          ))}
        </span>
        <span className="ym-hint">{child.end !== null && duration(child.end - child.start)}</span>
      </summary>
      {open && <Story child={child} origin={origin} />}
    </details>
  )
}

/** Every update brings new objects, so they are compared by content. */
export const ChildLine = memo(Line, (old, next) => JSON.stringify(old) === JSON.stringify(next))
