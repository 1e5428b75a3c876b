// Row `subagent-default-model`: the default pool.

import type { Context } from '@deepseek-ai/cordis'
import type { Volatile } from '../host.ts'
import { enable } from './row.ts'

export { Config, inject } from './row.ts'

export const name = 'subagent-default-model'

export async function apply(ctx: Context, config: Volatile<unknown>): Promise<void> {
  await enable(ctx, name, config)
}
