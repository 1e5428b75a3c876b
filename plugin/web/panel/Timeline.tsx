// A bar for each child on a common time axis.
//
// Bars are placed by CSS from the axis's length and the present time, both set here on their container. So the
// passing of time renders no child again, and an update renders only those that it changed.

import { type ReactElement, useMemo, useState } from 'react'
import type { ChildState, ChildStatus, Status } from '../../generated/types.ts'
import { useHostTime } from '../live.ts'
import { useFormat } from '../ui/format.ts'
import { IconButton } from '../ui/Icon.tsx'
import { useWords } from '../words/index.ts'
import { ChildLine } from './ChildLine.tsx'
import { timeTicks } from './scale.ts'
import { Tips } from './Tips.tsx'

const STATES: ChildState[] = ['running', 'finished', 'failed', 'neverStarted', 'cancelled']

/** Each has an axis of its own: hours between two would squash both to slivers. */
interface FanOut {
  start: number
  /** Infinite while a child runs. */
  end: number
  children: ChildStatus[]
}

const fanOuts = (children: ChildStatus[]): FanOut[] =>
  [...Map.groupBy(children, ({ fanOut }) => fanOut)].map(([start, children]) => ({
    start,
    end: Math.max(...children.map(({ end }) => end ?? Number.POSITIVE_INFINITY)),
    children,
  }))

export function Timeline({ status }: { status: Status }): ReactElement {
  const words = useWords().panel
  const format = useFormat()
  const all = useMemo(() => fanOuts(status.children), [status.children])
  /** The start of an earlier fan-out that the user has turned back to. */
  const [pinned, setPinned] = useState<number>()
  /** A filter holds only for the fan-out in which it was chosen. */
  const [filter, setFilter] = useState<{ start: number; state: ChildState }>()
  const fanOut = all.find(({ start }) => start === pinned) ?? all.at(-1)
  const now = useHostTime(status.now, fanOut?.end === Number.POSITIVE_INFINITY)
  if (!fanOut) return <p className="ym-empty">{words.noChildren}</p>

  const index = all.indexOf(fanOut)
  const turnTo = (index: number): void => setPinned(index === all.length - 1 ? undefined : all[index]?.start)
  const elapsed = Math.min(now, fanOut.end) - fanOut.start
  const ticks = timeTicks(elapsed)
  const only = filter?.start === fanOut.start ? filter.state : undefined
  const newest = all.at(-1)
  const byState = Object.groupBy(fanOut.children, ({ state }) => state)
  // Once no child is in the chosen state, all are shown again.
  const filtered = only && byState[only]
  return (
    <Tips>
      <div className="ym-caption">
        <span>{words.since(format.moment(fanOut.start, now))}</span>
        {all.length > 1 && (
          <IconButton icon="left" label={words.earlier} inert={index === 0} onClick={() => turnTo(index - 1)} />
        )}
        {all.length > 1 && (
          <IconButton
            icon="right"
            label={words.later}
            inert={index === all.length - 1}
            onClick={() => turnTo(index + 1)}
          />
        )}
        {newest && newest !== fanOut && (
          <button type="button" className="ym-link" aria-live="polite" onClick={() => setPinned(undefined)}>
            {words.latest(format.moment(newest.start, now), newest.end === Number.POSITIVE_INFINITY)}
          </button>
        )}
        {STATES.filter((state) => byState[state]).map((state) => (
          <button
            key={state}
            type="button"
            className="ym-tally"
            title={words.onlyThese}
            aria-pressed={state === only}
            onClick={() => setFilter(state === only ? undefined : { start: fanOut.start, state })}
          >
            {words.tally(byState[state]?.length ?? 0, words.childStates[state])}
          </button>
        ))}
        <ul className="ym-legend">
          {Object.entries(words.legend).map(([activity, name]) => (
            <li key={activity}>
              <i data-activity={activity} />
              {name}
            </li>
          ))}
        </ul>
      </div>
      <div
        className="ym-timeline"
        style={{ '--ym-axis': ticks.at(-1), '--ym-now': elapsed, '--ym-steps': ticks.length - 1 }}
      >
        <div className="ym-axis" aria-hidden="true">
          <div>
            {ticks.map((tick) => (
              <span key={tick}>{format.duration(tick)}</span>
            ))}
          </div>
        </div>
        {(filtered ?? fanOut.children).map((child) => (
          <ChildLine key={`${child.id} ${child.start}`} child={child} origin={fanOut.start} />
        ))}
      </div>
    </Tips>
  )
}
