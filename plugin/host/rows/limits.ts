// Row `yardmaster`: limits and spend.

import type { Context } from '@deepseek-ai/cordis'
import { Desk } from '../desk.ts'
import type { Volatile } from '../host.ts'
import { serveWeb } from '../web.ts'
import { enable } from './row.ts'

export { Config, inject } from './row.ts'

export const name = 'yardmaster'

export async function apply(ctx: Context, config: Volatile<unknown>): Promise<void> {
  // The host loads the browser's bundle only for this row, which bears the package's name.
  serveWeb(ctx, new Desk(await enable(ctx, name, config)))
}
