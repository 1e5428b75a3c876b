// Each route's state, load and speed, and the button that ends a rest early.

import { type ReactElement, useState } from 'react'
import type { RouteState, RouteStatus, Status } from '../../generated/types.ts'
import { resetRoute } from '../api.ts'
import { Failure } from '../failure.ts'
import { useFormat } from '../ui/format.ts'
import { Icon, type IconName } from '../ui/Icon.tsx'
import { Notice } from '../ui/Notice.tsx'
import { useWords } from '../words/index.ts'
import { RouteTable } from './RouteTable.tsx'

const LOOKS: Record<RouteState, { icon: IconName; tone: string }> = {
  ready: { icon: 'ok', tone: 'ok' },
  full: { icon: 'clock', tone: 'busy' },
  probing: { icon: 'play', tone: 'busy' },
  resting: { icon: 'pause', tone: 'warning' },
  credentialRefused: { icon: 'error', tone: 'error' },
  overBudget: { icon: 'stop', tone: 'warning' },
  skipped: { icon: 'stop', tone: 'idle' },
}

/** A route in trouble comes before one that has work, and that before the rest. */
function interest({ state, reason, queued, answered }: RouteStatus): number {
  if (reason && state !== 'skipped') return 2
  return queued + answered > 0 ? 1 : 0
}

export function Routes({ status }: { status: Status }): ReactElement {
  const { panel: words, failure: tell } = useWords()
  const format = useFormat()
  const [failure, setFailure] = useState<Failure>()
  if (status.routes.length === 0) return <p className="ym-empty">{words.noRoutes}</p>

  function putBack({ route }: RouteStatus): void {
    setFailure(undefined)
    resetRoute(route).catch((error) => setFailure(Failure.of(error)))
  }

  return (
    <div className="ym-routes">
      <RouteTable
        lines={status.routes}
        rank={interest}
        columns={{
          [words.state]: (line) => <State line={line} now={status.now} onPutBack={() => putBack(line)} />,
          [words.inFlight]: (line) => <Load line={line} />,
          [words.queued]: ({ queued }) => queued,
          [words.firstToken]: ({ firstTokenMs }) => (firstTokenMs === null ? '–' : format.duration(firstTokenMs)),
        }}
      />
      {failure && <Notice tone="error">{tell(failure)}</Notice>}
    </div>
  )
}

function Load({ line: { inFlight, keptForMain, limit, limitLearned } }: { line: RouteStatus }): ReactElement {
  const words = useWords().panel
  return (
    <div>
      {inFlight}
      {limit !== null && <span className="ym-hint"> / {limitLearned ? words.learned(limit) : limit}</span>}
      {keptForMain > 0 && <p className="ym-hint">{words.kept(String(keptForMain))}</p>}
    </div>
  )
}

function State({ line, now, onPutBack }: { line: RouteStatus; now: number; onPutBack(): void }): ReactElement {
  const { panel: words, language } = useWords()
  const { moment } = useFormat()
  const { state, until, resetsAt, reason, detail } = line
  const why = [reason?.[language], resetsAt !== null && resetsAt !== until && words.resets(moment(resetsAt, now))]
  return (
    <>
      <div className="ym-state" data-tone={LOOKS[state].tone}>
        <Icon name={LOOKS[state].icon} />
        {words.states[state]}
        {until !== null && until > now && <span className="ym-hint">{words.until(moment(until, now))}</span>}
        {(state === 'resting' || state === 'credentialRefused') && (
          <button type="button" className="ym-button" data-look="small" onClick={onPutBack}>
            {words.putBack}
          </button>
        )}
      </div>
      {reason && <p className="ym-why">{why.filter(Boolean).join(' · ')}</p>}
      {detail && (
        <p className="ym-why ym-hint">
          <q>{detail}</q>
        </p>
      )}
    </>
  )
}
