// Streams from the host, and its clock. Both stop while the browser's tab cannot be seen.

import { useEffect, useState, useSyncExternalStore } from 'react'
import type { Streams } from '../common/messages.ts'
import { messages } from './api.ts'

const TICK_MS = 500
const RECONNECT_MS = 3000

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener)
  return () => document.removeEventListener('visibilitychange', listener)
}

const useVisible = (): boolean => useSyncExternalStore(onVisibilityChange, () => !document.hidden)

export interface Live<Message> {
  latest?: Message
  /** Whether the stream has broken. It is opened again until it holds. */
  lost: boolean
}

/** Follows a stream. One whose message is `null` has nothing to tell, and is not opened again. */
export function useStream<Name extends keyof Streams>(name: Name, query: Record<string, string>): Live<Streams[Name]> {
  const visible = useVisible()
  const [state, setState] = useState<Live<Streams[Name]>>({ lost: false })
  const asked = JSON.stringify(query)
  useEffect(() => {
    if (!visible) return
    const closed = new AbortController()
    let retry: number | undefined
    async function connect(): Promise<void> {
      try {
        for await (const latest of messages(name, JSON.parse(asked), closed.signal)) {
          setState({ latest, lost: false })
          if (latest === null) return closed.abort()
        }
      } catch {
        // A stream that fails is as lost as one that ends.
      }
      if (closed.signal.aborted) return
      setState((state) => ({ ...state, lost: true }))
      retry = setTimeout(connect, RECONNECT_MS)
    }
    void connect()
    return () => {
      closed.abort()
      clearTimeout(retry)
    }
  }, [name, asked, visible])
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
