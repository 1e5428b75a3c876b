// A bar for each child on a common time axis.
//
// Bars are placed by CSS from the axis's length and the present time, both set here on their container. So the
// passing of time renders no child again, and an update renders only those that it changed.

import { type ReactElement, useMemo, useState } from 'react'
import type { ChildState, ChildStatus, Status } from '../../generated/types.ts'
import { IconButton } from '../ui/Icon.tsx'
import { useWords } from '../words/index.ts'
import { ChildLine } from './ChildLine.tsx'
import { useFormat } from './format.ts'
import { useHostTime } from './live.ts'
import { timeTicks } from './scale.ts'
import { Tips } from './Tips.tsx'

/** After so long with no child, the next gets a fresh axis: hours between two fan-outs would squash both to slivers. */
const LULL_MS = 30_000

const STATES: ChildState[] = ['running', 'finished', 'failed', 'cancelled']

interface Burst {
  start: number
  /** Infinite while a child runs. */
  end: number
  children: ChildStatus[]
}

function bursts(children: ChildStatus[]): Burst[] {
  const found: Burst[] = []
  for (const child of children.toSorted((a, b) => a.start - b.start)) {
    const last = found.at(-1)
    const end = child.end ?? Number.POSITIVE_INFINITY
    if (last && child.start <= last.end + LULL_MS) {
      last.children.push(child)
      last.end = Math.max(last.end, end)
    } else found.push({ start: child.start, end, children: [child] })
  }
  return found
}

export function Timeline({ status }: { status: Status }): ReactElement {
  const words = useWords().panel
  const format = useFormat()
  const all = useMemo(() => bursts(status.children), [status.children])
  /** The start of an earlier burst that the user has turned back to. */
  const [pinned, setPinned] = useState<number>()
  const [only, setOnly] = useState<ChildState>()
  const burst = all.find(({ start }) => start === pinned) ?? all.at(-1)
  const now = useHostTime(status.now, burst?.end === Number.POSITIVE_INFINITY)
  if (!burst) return <p className="ym-empty">{words.noChildren}</p>

  const index = all.indexOf(burst)
  const turnTo = (index: number): void => setPinned(index === all.length - 1 ? undefined : all[index]?.start)
  const elapsed = Math.min(now, burst.end) - burst.start
  const ticks = timeTicks(elapsed)
  const byState = Object.groupBy(burst.children, ({ state }) => state)
  // Once no child is in the chosen state, all are shown again.
  const filtered = only && byState[only]
  return (
    <Tips>
      <div className="ym-caption">
        <span>{words.since(format.moment(burst.start, now))}</span>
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
        {STATES.filter((state) => byState[state]).map((state) => (
          <button
            key={state}
            type="button"
            className="ym-tally"
            title={words.onlyThese}
            aria-pressed={state === only}
            onClick={() => setOnly(state === only ? undefined : state)}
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
        {(filtered ?? burst.children).map((child) => (
          <ChildLine key={`${child.id} ${child.start}`} child={child} origin={burst.start} />
        ))}
      </div>
    </Tips>
  )
}
