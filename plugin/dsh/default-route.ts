// From 0.3 the owner can give the host a default route for children. It reaches `startActivation` exactly as a route that
// the caller named does, so the arguments of the tool call that is starting the child are looked at too.

import { AsyncLocalStorage } from 'node:async_hooks'
import type { Context } from '@deepseek-ai/cordis'
import type { Lifetime } from '../common/lifetime.ts'
import type { Route } from '../generated/types.ts'
import { service } from './context.ts'
import type { Findings } from './findings.ts'
import type { Hooks } from './hooks.ts'

export class DefaultRoute {
  readonly #root: Context
  readonly #findings: Findings
  /** Holds the `model` argument of the tool call in progress. */
  readonly #modelArgument = new AsyncLocalStorage<unknown>()

  constructor(root: Context, hooks: Hooks, findings: Findings, lifetime: Lifetime) {
    this.#root = root
    this.#findings = findings
    hooks.after('tools/execute', (exec, next) =>
      this.get() ? this.#modelArgument.run(exec.arguments?.model, next) : next(),
    )
    lifetime.defer(() => this.#modelArgument.disable())
  }

  /** The setting, if the host has it and it is set. */
  get(): Route | undefined {
    try {
      const route = service(this.#root, 'subagentModelSelection')?.defaultRoute?.()
      this.#findings.note('defaultRoute', true)
      return route && { provider: route.provider, model: route.model }
    } catch {
      this.#findings.note('defaultRoute', false)
      return undefined
    }
  }

  /** Whether the tool call in progress names a model. The host takes an empty string for none. */
  callNamesModel(): boolean {
    return Boolean(this.#modelArgument.getStore())
  }
}
