// The panel's connection to the host, and its clock. Both stop while the panel cannot be seen.

import { useEffect, useState, useSyncExternalStore } from 'react'
import type { Period } from '../../generated/types.ts'
import { openUpdates, type Update } from '../api.ts'

const TICK_MS = 500
const RECONNECT_MS = 3000

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener)
  return () => document.removeEventListener('visibilitychange', listener)
}

const useVisible = (): boolean => useSyncExternalStore(onVisibilityChange, () => !document.hidden)

/** The latest update, and whether the stream of them has broken. */
export function useUpdates(session: string, period: Period): { update?: Update; lost: boolean } {
  const visible = useVisible()
  const [state, setState] = useState<{ update?: Update; lost: boolean }>({ lost: false })
  useEffect(() => {
    if (!visible) return
    let source: EventSource
    let retry: number | undefined
    function connect(): void {
      source = openUpdates(session, period)
      source.onmessage = ({ data }) => setState({ update: JSON.parse(data), lost: false })
      // The browser's own retry gives up at the first error status, which a restarting host may send.
      source.onerror = () => {
        source.close()
        setState((state) => ({ ...state, lost: true }))
        retry = setTimeout(connect, RECONNECT_MS)
      }
    }
    connect()
    return () => {
      source.close()
      clearTimeout(retry)
    }
  }, [session, period, visible])
  return state
}

/** The host's time, carried forward between updates while `ticking`. The browser's own clock may be wrong. */
export function useHostTime(reported: number, ticking: boolean): number {
  const visible = useVisible()
  const [now, setNow] = useState(reported)
  useEffect(() => {
    if (!ticking || !visible) return
    const since = performance.now()
    const timer = setInterval(() => setNow(reported + performance.now() - since), TICK_MS)
    return () => clearInterval(timer)
  }, [reported, ticking, visible])
  return Math.max(now, reported)
}
