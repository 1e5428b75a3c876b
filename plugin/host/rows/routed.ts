// Row `routed-subagent`: the allowlisted tool.

import type { Context } from '@deepseek-ai/cordis'
import type { Volatile } from '../host.ts'
import { enable } from './row.ts'

export { Config, inject } from './row.ts'

export const name = 'routed-subagent'

export async function apply(ctx: Context, config: Volatile<unknown>): Promise<void> {
  await enable(ctx, name, config)
}
