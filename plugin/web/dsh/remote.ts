// Finds a namespace of the host's `remote` service. Its key is `remote.x` up to 0.3, and `remote:x` from 0.4.
//
// Every key in one `inject` is required, so each spelling gets a scope of its own. The one that the host lacks just waits.

import type { Client } from './shapes.ts'

type Remote = Client['remote']

/** Gives the namespace for as long as the host has it. */
export function remote<Name extends keyof Remote>(ctx: Client, name: Name): () => Remote[Name] | undefined {
  const scopes = new Set<Client>()
  for (const key of [`remote:${name}`, `remote.${name}`]) {
    ctx.inject(['remote', key], (scope) =>
      scope.effect(() => {
        scopes.add(scope)
        return () => scopes.delete(scope)
      }),
    )
  }
  return () => [...scopes][0]?.remote[name]
}
