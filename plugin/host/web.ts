// The HTTP routes of the settings page and the live panel. They sit behind the host's login.

import { setTimeout as sleep } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { Period, Row, Status } from '../generated/types.ts'
import type { Desk } from './desk.ts'
import { messageOf } from './host.ts'

/** However busy the engine is, a panel gets no more than one update in this time. */
const PUSH_INTERVAL_MS = 250
/** Hundreds of long timelines run to a megabyte, so costly updates are spaced to take this share of the host's time. */
const MOST_LOAD = 0.05
const LONGEST_INTERVAL_MS = 2000
/** Some changes come with no event: another process's spending, or midnight. */
const REFRESH_MS = 15_000

const ROWS: readonly Row[] = ['subagent-default-model', 'routed-subagent', 'yardmaster']
const PERIODS: readonly Period[] = ['day', 'week', 'month']

interface Connection {
  fetch: {
    register(route: {
      path: string
      methods: string[]
      requestBody: 'buffered'
      fetch(request: Request): Promise<Response>
    }): void
  }
}

class BadRequest extends Error {}

/** Registers the routes wherever the host has a web app. */
export function serveWeb(ctx: Context, desk: Desk): void {
  ctx.inject(['connection'], (ctx) => {
    const connection: Connection = ctx.get('connection')
    const unloaded = new AbortController()
    ctx.effect(() => () => unloaded.abort())

    function route(
      method: string,
      name: string,
      answer: (query: URLSearchParams, request: Request) => Response | Promise<Response>,
    ): void {
      async function fetch(request: Request): Promise<Response> {
        try {
          return await answer(new URL(request.url).searchParams, request)
        } catch (error) {
          const status = error instanceof BadRequest || error instanceof SyntaxError ? 400 : 500
          return new Response(messageOf(error), { status })
        }
      }
      connection.fetch.register({ path: `/api/yardmaster/${name}`, methods: [method], requestBody: 'buffered', fetch })
    }

    route('GET', 'status', (query, request) => {
      const period = oneOf(query, 'period', PERIODS)
      const session = required(query, 'session')
      const events = updates(desk, session, period, AbortSignal.any([request.signal, unloaded.signal]))
      return new Response(events, { headers: { 'content-type': 'text/event-stream', 'cache-control': 'no-store' } })
    })
    route('GET', 'problems', async () => Response.json(await desk.problems()))
    route('POST', 'validate', async (query, request) =>
      Response.json(desk.validate(oneOf(query, 'row', ROWS), await request.json())),
    )
    route('POST', 'reset', (query) => {
      desk.reset({ provider: required(query, 'provider'), model: required(query, 'model') })
      return Response.json(null)
    })
  })
}

function required(query: URLSearchParams, name: string): string {
  const value = query.get(name)
  if (!value) throw new BadRequest(`${name} is missing`)
  return value
}

function oneOf<T extends string>(query: URLSearchParams, name: string, allowed: readonly T[]): T {
  const value = allowed.find((value) => value === query.get(name))
  if (value === undefined) throw new BadRequest(`${name} must be one of: ${allowed.join(', ')}`)
  return value
}

/** Server-sent events. Each is made only when the last was taken, so a slow reader skips states and queues none. */
function updates(desk: Desk, session: string, period: Period, closed: AbortSignal): ReadableStream<Uint8Array> {
  let changed = new AbortController()
  const unwatch = desk.watch(() => changed.abort())
  const pause = (ms: number, signal: AbortSignal): Promise<void> => sleep(ms, undefined, { signal }).catch(() => {})
  const close = (): void => {
    unwatch()
    changed.abort()
  }
  closed.addEventListener('abort', close)

  let last: { status: Status; tookMs: number } | undefined
  async function pull(stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    if (last) {
      const interval = Math.min(Math.max(PUSH_INTERVAL_MS, last.tookMs / MOST_LOAD), LONGEST_INTERVAL_MS)
      await Promise.all([pause(interval, closed), pause(goodFor(last.status), changed.signal)])
    }
    if (closed.aborted) {
      close()
      return stream.close()
    }
    const began = performance.now()
    const status = desk.status(session)
    const update = JSON.stringify({ status, usage: desk.usage(period, session) })
    last = { status, tookMs: performance.now() - began }
    changed = new AbortController()
    stream.enqueue(Buffer.from(`data: ${update}\n\n`))
  }
  return new ReadableStream({ pull }, { highWaterMark: 0 })
}

/** How long a status holds if nothing happens: a rest ends without an event. */
function goodFor({ now, routes }: Status): number {
  return Math.min(REFRESH_MS, ...routes.flatMap(({ until }) => (until !== null && until > now ? [until - now] : [])))
}
