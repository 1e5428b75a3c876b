// Server-sent events. Each is made only when the last was taken, so a slow reader skips states and queues none.

import { setTimeout as sleep } from 'node:timers/promises'

/** Hundreds of long timelines run to a megabyte, so costly updates are spaced to take this share of the host's time. */
const MOST_LOAD = 0.05
const LONGEST_INTERVAL_MS = 2000
/** Some changes come with no event: another process's spending, or midnight. */
const REFRESH_MS = 15_000

export interface Source<Message> {
  read(): Promise<Message> | Message
  /** Calls back when there may be news, until the result is called. */
  watch(onChange: () => void): () => void
  /** However busy the engine is, no more than one message goes in this time. */
  intervalMs: number
  /** When a message goes out of date by itself, in milliseconds from when it was read. */
  lapses?(message: Message): number[]
}

const pause = (ms: number, signal: AbortSignal): Promise<void> => sleep(ms, undefined, { signal }).catch(() => {})

async function* events<Message>(source: Source<Message>, closed: AbortSignal): AsyncGenerator<Uint8Array> {
  let changed = new AbortController()
  const unwatch = source.watch(() => changed.abort())
  closed.addEventListener('abort', () => {
    unwatch()
    changed.abort()
  })
  while (!closed.aborted) {
    changed = new AbortController()
    const began = performance.now()
    const message = await source.read()
    const event = Buffer.from(`data: ${JSON.stringify(message)}\n\n`)
    const interval = Math.min(Math.max(source.intervalMs, (performance.now() - began) / MOST_LOAD), LONGEST_INTERVAL_MS)
    yield event
    const holds = Math.min(REFRESH_MS, ...(source.lapses?.(message) ?? []))
    await Promise.all([pause(interval, closed), pause(holds, changed.signal)])
  }
}

export function stream<Message>(source: Source<Message>, closed: AbortSignal): Response {
  const next = events(source, closed)
  async function pull(body: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const { done, value } = await next.next()
    if (done) body.close()
    else body.enqueue(value)
  }
  const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-store' }
  return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), { headers })
}
