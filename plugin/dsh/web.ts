// HTTP routes behind the host's login, on hosts that have a web app.

import type { Context } from '@deepseek-ai/cordis'
import { service } from './context.ts'

export interface WebRoute {
  method: 'GET' | 'POST'
  path: string
  /** `withdrawn` aborts when the route goes, which must end a response that is still streaming. */
  fetch(request: Request, withdrawn: AbortSignal): Promise<Response>
}

export function serve(row: Context, routes: readonly WebRoute[]): void {
  row.inject(['connection'], (ctx) => {
    const withdrawn = new AbortController()
    ctx.effect(() => () => withdrawn.abort())
    for (const { method, path, fetch } of routes) {
      service(ctx, 'connection')?.fetch.register({
        path,
        methods: [method],
        requestBody: 'buffered',
        fetch: (request) => fetch(request, withdrawn.signal),
      })
    }
  })
}
