// The HTTP routes of the plugin's views in the web app. They sit behind the host's login.

import { messageOf } from '../../common/errors.ts'
import { type ReviewRequest, ROWS, type Streams } from '../../common/messages.ts'
import type { WebRoute } from '../../dsh/index.ts'
import type { Language, Period } from '../../generated/types.ts'
import type { RoutesCommand } from '../command.ts'
import type { Reports } from '../reports.ts'
import type { Reviewer } from './review.ts'
import { type Source, stream } from './stream.ts'

const PERIODS: readonly Period[] = ['day', 'week', 'month']
const LANGUAGES: readonly Language[] = ['en', 'zh']

interface Parts {
  reports: Reports
  reviewer: Reviewer
  command: RoutesCommand
}

class BadRequest extends Error {}

export function webRoutes({ reports, reviewer, command }: Parts): WebRoute[] {
  function streamed<Name extends keyof Streams>(
    name: Name,
    open: (query: URLSearchParams) => Omit<Source<Streams[Name]>, 'watch'>,
  ): WebRoute {
    return route('GET', name, (query, request, withdrawn) =>
      stream(
        { ...open(query), watch: (onChange) => reports.watch(onChange) },
        AbortSignal.any([request.signal, withdrawn]),
      ),
    )
  }

  return [
    streamed('status', (query) => {
      const [period, session] = [oneOf(query, 'period', PERIODS), required(query, 'session')]
      return {
        intervalMs: 250,
        read: () => reports.panel(period, session),
        // A rest ends without an event.
        lapses: ({ status: { now, routes } }) =>
          routes.flatMap(({ until }) => (until && until > now ? until - now : [])),
      }
    }),
    streamed('alerts', (query) => {
      command.speak(oneOf(query, 'language', LANGUAGES))
      return { intervalMs: 2000, read: () => reports.alerts() }
    }),
    streamed('child', (query) => {
      const child = required(query, 'session')
      return { intervalMs: 1000, read: () => reports.whereabouts(child) }
    }),
    posted('review', (_, body) => reviewer.review(reviewRequest(body))),
    posted('story', (query) => reports.story(required(query, 'child'), whole(query, 'start'))),
    posted('command', (query) => command.run(required(query, 'session'), query.get('input') ?? '')),
    posted('reset', (query) =>
      reports.reset({ provider: required(query, 'provider'), model: required(query, 'model') }),
    ),
  ]
}

function route(
  method: WebRoute['method'],
  name: string,
  answer: (query: URLSearchParams, request: Request, withdrawn: AbortSignal) => Response | Promise<Response>,
): WebRoute {
  async function fetch(request: Request, withdrawn: AbortSignal): Promise<Response> {
    try {
      return await answer(new URL(request.url).searchParams, request, withdrawn)
    } catch (error) {
      const status = error instanceof BadRequest || error instanceof SyntaxError ? 400 : 500
      return new Response(messageOf(error), { status })
    }
  }
  return { method, path: `/api/yardmaster/${name}`, fetch }
}

const posted = (name: string, answer: (query: URLSearchParams, body: unknown) => unknown): WebRoute =>
  route('POST', name, async (query, request) => Response.json((await answer(query, await request.json())) ?? null))

function reviewRequest(body: unknown): ReviewRequest {
  const { drafts, edited } = (body ?? {}) as Partial<ReviewRequest>
  if (!drafts || !Array.isArray(edited)) throw new BadRequest('the body must have drafts and edited')
  return { drafts, edited: ROWS.filter((row) => edited.includes(row)) }
}

function required(query: URLSearchParams, name: string): string {
  const value = query.get(name)
  if (!value) throw new BadRequest(`${name} is missing`)
  return value
}

function whole(query: URLSearchParams, name: string): number {
  const value = required(query, name)
  if (!/^\d{1,14}$/.test(value)) throw new BadRequest(`${name} must be a whole number`)
  return Number(value)
}

function oneOf<T extends string>(query: URLSearchParams, name: string, allowed: readonly T[]): T {
  const value = allowed.find((value) => value === query.get(name))
  if (value === undefined) throw new BadRequest(`${name} must be one of: ${allowed.join(', ')}`)
  return value
}
