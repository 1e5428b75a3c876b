// The browser's side of the plugin's own HTTP routes.

import type { Review, ReviewRequest, Streams } from '../common/messages.ts'
import type { ChildStatus, CommandReply, Episode, Route } from '../generated/types.ts'
import { Failure, inTime } from './failure.ts'

type Query = Record<string, string>

async function open(name: string, query: Query, init: RequestInit): Promise<Response> {
  // Relative, because a proxy may serve the app under a prefix.
  const response = await fetch(`api/yardmaster/${name}?${new URLSearchParams(query)}`, init)
  if (response.ok) return response
  // A gateway answers for a host that is not there.
  const kind = response.status > 500 ? 'unreachable' : 'refused'
  throw new Failure(kind, `${response.status} ${await response.text()}`.trim())
}

const post = <Answer>(name: string, query: Query, body: unknown = null): Promise<Answer> =>
  inTime(open(name, query, { method: 'POST', body: JSON.stringify(body) }).then((response) => response.json()))

export const review = (request: ReviewRequest): Promise<Review> => post('review', {}, request)

export const resetRoute = (route: Route): Promise<null> => post('reset', route)

export const storyOf = ({ id, start }: ChildStatus): Promise<Episode[]> =>
  post('story', { child: id, start: String(start) })

export const runCommand = (session: string, input: string): Promise<CommandReply> => post('command', { session, input })

/** Reads server-sent events. It is not an `EventSource`, since Desktop is only known to pass on `fetch`. */
export async function* messages<Name extends keyof Streams>(
  name: Name,
  query: Query,
  signal: AbortSignal,
): AsyncGenerator<Streams[Name]> {
  const reader = (await open(name, query, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader()
  let unfinished = ''
  for (let read = await reader?.read(); read?.value !== undefined; read = await reader?.read()) {
    const lines = (unfinished + read.value).split('\n')
    unfinished = lines.pop() ?? ''
    for (const line of lines) if (line.startsWith('data: ')) yield JSON.parse(line.slice('data: '.length))
  }
}
