// Refuses a save of a row's configuration.
//
// Up to 0.2.1, `internal/config` has the row's fiber as `this` and the written value as its argument. From 0.2.2 the
// fiber is the argument. The event also fires for what is already in a file, which must go through so that the page can
// show and mend it.

import { isDeepStrictEqual } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'

/** Has `refusal` judge each save. Calls `onSeen` for every configuration of this row that passes by, saved or not. */
export function vetSaves(ctx: Context, refusal: (config: unknown) => string | null, onSeen: () => void): void {
  ctx.on('internal/config', function (this: unknown, argument: unknown, next: () => unknown) {
    const candidate = next()
    if (this !== ctx.fiber && argument !== ctx.fiber) return candidate
    onSeen()
    const written = argument === ctx.fiber ? candidate : argument
    const why = isDeepStrictEqual(written, ctx.fiber.entry?.options.config) ? null : refusal(candidate)
    if (why) throw new Error(why)
    return candidate
  })
}
