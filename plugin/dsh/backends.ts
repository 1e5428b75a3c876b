// The back ends that run children. From 0.2.2 they cannot be listed, and from 0.3 a flag marks those of this process.

import type { Hooks } from './hooks.ts'
import type { Backend, Subagents } from './shapes.ts'

/** Whether its children are agents of this process. */
export function isLocal(backend: Backend): boolean {
  return Boolean(backend.continuable || backend.prepareContinuable)
}

export class Backends {
  readonly #subagents: Subagents
  readonly #names = new Set(['spawn'])

  constructor(subagents: Subagents, hooks: Hooks) {
    this.#subagents = subagents
    hooks.observe('subagent/provider-added', ({ name }) => this.#names.add(name))
  }

  get(name: string): Backend | undefined {
    const backend = this.#subagents.getProvider(name)
    if (backend) this.#names.add(name)
    return backend
  }

  /** The one that starts fresh agents in this process. It is called `spawn` unless the owner renamed it. */
  spawner(): string {
    const spawns = (name: string): boolean => {
      const backend = this.#subagents.getProvider(name)
      return backend !== undefined && isLocal(backend) && !backend.inheritsParentContext
    }
    return [...this.#names, ...(this.#subagents.list?.() ?? [])].find(spawns) ?? 'spawn'
  }
}
