// The host's root context and its services. From 0.3 the root is behind a symbol, and reading `ctx.root` throws.

import type { Context } from '@deepseek-ai/cordis'
import type { Services } from './shapes.ts'

export function rootOf(ctx: Context): Context {
  return Reflect.get(ctx, Symbol.for('cordis.root')) ?? Reflect.get(ctx, 'root')
}

export function service<Name extends keyof Services>(ctx: Context, name: Name): Services[Name] {
  return ctx.get(name)
}

/** A service without the proxy that each caller sees it through. */
export function unproxied<Service extends object>(proxy: Service): Service {
  return (Reflect.get(proxy, Symbol.for('cordis.original')) as Service | undefined) ?? proxy
}
