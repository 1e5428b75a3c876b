// What the three rows have in common: each hands its configuration, unread, to the shared engine.

import { isDeepStrictEqual } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import z from '@deepseek-ai/schemastery'
import type { Row } from '../../generated/types.ts'
import type { Volatile } from '../host.ts'
import { pendingImport } from '../profile.ts'
import { Yard } from '../yard.ts'

export { REQUIRED_SERVICES as inject } from '../host.ts'

/** One live value with no schema. A schema error would disable the row, and an unknown key would restart it. */
export const Config: z = z.any().default({}).volatile()

export async function enable(ctx: Context, row: Row, config: Volatile<unknown>): Promise<Yard> {
  const pending = await pendingImport(ctx, row)
  const imported = pending && { ...(config.get() as object), ...pending }
  const yard = Yard.of(ctx)
  yard.configure(row, imported ?? config.get())
  ctx.effect(() => () => yard.disable(row))
  ctx.on('loader/volatile-update', () => yard.configure(row, config.get()))
  ctx.on('internal/config', function (this: unknown, written: unknown, next: () => unknown) {
    const candidate = next()
    // Only a save can be refused. What is already in a file goes through, so that the page can show and mend it.
    const isSave =
      this === ctx.fiber && written !== ctx.fiber.entry?.options.config && !isDeepStrictEqual(written, imported)
    const refusal = isSave && yard.judge(row, candidate, (core, json, taken) => core.refusal(row, json, taken))
    if (refusal) throw new Error(refusal)
    return candidate
  })
  return yard
}
