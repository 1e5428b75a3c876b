// One of the package's rows in the host's tree of plugins.

import type { Context } from '@deepseek-ai/cordis'
import z from '@deepseek-ai/schemastery'
import type { Lifetime } from '../common/lifetime.ts'
import { rootOf, service } from './context.ts'
import type { Findings } from './findings.ts'
import { connect, type Host } from './host.ts'
import type { ProfilePaths } from './profile.ts'
import { vetSaves } from './saves.ts'
import type { Volatile } from './shapes.ts'
import { serve, type WebRoute } from './web.ts'

/** The services without which no row starts. */
export const inject = ['llm', 'subagents', 'agents', 'tools']

/** One live value with no schema. A schema error would disable the row, and an unknown key would restart it. */
export const Config: z = z.any().default({}).volatile()

export interface RowListener {
  changed(): void
  /** Why this configuration may not be saved, if it may not. */
  refusal(config: unknown): string | null
  unloaded(): void
}

export interface HostRow {
  /** The same for all rows of one host. */
  readonly hostKey: object
  readonly profile: ProfilePaths | undefined
  config(): unknown
  /** Attaches to the host for as long as `lifetime` lasts, which may be longer than this row. */
  connect(lifetime: Lifetime): Host
  listen(listener: RowListener, findings: Findings): void
  serve(routes: readonly WebRoute[]): void
}

/** The `apply` that a row's module exports. */
export function defineRow(
  start: (row: HostRow) => Promise<unknown>,
): (ctx: Context, config: Volatile<unknown>) => Promise<void> {
  return async (ctx, config) => {
    await start({
      hostKey: rootOf(ctx),
      profile: service(ctx, 'profileContext'),
      config: () => config.get(),
      connect: (lifetime) => connect(rootOf(ctx), lifetime),
      listen: (listener, findings) => listen(ctx, listener, findings),
      serve: (routes) => serve(ctx, routes),
    })
  }
}

function listen(ctx: Context, { changed, refusal, unloaded }: RowListener, findings: Findings): void {
  let vetted = false
  ctx.effect(() => unloaded)
  vetSaves(ctx, refusal, () => {
    vetted = true
  })
  ctx.on('loader/volatile-update', () => {
    findings.note('saves', vetted)
    changed()
  })
}
