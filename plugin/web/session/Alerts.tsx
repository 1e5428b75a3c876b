// What the owner must hear of wherever in the app they are. Desktop has no standard error to tell them on.

import { type ReactElement, useEffect, useState } from 'react'
import type { Alert } from '../../generated/types.ts'
import { useStream } from '../live.ts'
import { IconButton } from '../ui/Icon.tsx'
import { Notice } from '../ui/Notice.tsx'
import { useWords } from '../words/index.ts'
import { placeOf, withLabels } from '../words/labels.ts'

const DISMISSED = 'dsh-yardmaster.dismissed'

const idOf = ({ place, message }: Alert): string => JSON.stringify([place, message.en])

export function Alerts(): ReactElement | null {
  const words = useWords()
  // The host's process cannot see the browser's language, and needs it for `/routes`.
  const alerts = useStream('alerts', { language: words.language }).latest
  const [dismissed, setDismissed] = useState<string[]>(() => JSON.parse(localStorage.getItem(DISMISSED) ?? '[]'))
  // One that has passed is forgotten, so that it shows if it comes again.
  const passed = (id: string): boolean => alerts?.every((alert) => idOf(alert) !== id) ?? false
  if (dismissed.some(passed)) setDismissed(dismissed.filter((id) => !passed(id)))
  useEffect(() => localStorage.setItem(DISMISSED, JSON.stringify(dismissed)), [dismissed])

  const shown = alerts?.filter((alert) => !dismissed.includes(idOf(alert))) ?? []
  if (shown.length === 0) return null
  return (
    <aside className="ym-alerts" aria-label="Yardmaster">
      {shown.map((alert) => (
        <Notice key={idOf(alert)} tone={alert.severity}>
          <header>
            <b>Yardmaster</b>
            <IconButton icon="remove" label={words.close} onClick={() => setDismissed([...dismissed, idOf(alert)])} />
          </header>
          {alert.place && <p className="ym-hint">{placeOf(words, ...alert.place)}</p>}
          <p className="ym-sentence">{withLabels(words, alert.message[words.language])}</p>
        </Notice>
      ))}
    </aside>
  )
}
