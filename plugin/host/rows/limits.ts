// Row `yardmaster`: limits and spend.

import type { Context } from '@deepseek-ai/cordis'
import type { Volatile } from '../host.ts'
import { enable } from './row.ts'

export { Config, inject } from './row.ts'

export const name = 'yardmaster'

export async function apply(ctx: Context, config: Volatile<unknown>): Promise<void> {
  await enable(ctx, name, config)
}
