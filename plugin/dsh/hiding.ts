// Hides tools from an agent. Up to 0.2.1 they are taken out of its assembled prompt. From 0.2.2 the prompt has no tools,
// and the agent's view of the registry is restricted, which misses the tools that are registered on the agent itself.

import type { Lifetime } from '../common/lifetime.ts'
import type { Findings } from './findings.ts'
import type * as dsh from './shapes.ts'

export class Hiding {
  readonly #findings: Findings
  /** Restrictions would outlive the plugin, so the means to lift them are kept. */
  readonly #hidden = new Map<dsh.Agent, { names: readonly string[]; lifts: (() => void)[] }>()
  #promptsHaveTools = false

  constructor(lifetime: Lifetime, findings: Findings) {
    this.#findings = findings
    lifetime.defer(() => {
      for (const agent of this.#hidden.keys()) this.hide(agent, [])
    })
  }

  /** Hides these tools, in place of any that were hidden before. */
  hide(agent: dsh.Agent, names: readonly string[]): void {
    for (const lift of this.#hidden.get(agent)?.lifts ?? []) lift()
    this.#hidden.delete(agent)
    if (names.length === 0) return
    const lifts = this.#promptsHaveTools ? [] : names.flatMap((name) => restrict(agent, name) ?? [])
    this.#hidden.set(agent, { names, lifts })
  }

  adjustPrompt(agent: dsh.Agent, assembly: dsh.Assembly): dsh.Assembly {
    const names = this.#hidden.get(agent)?.names
    this.#promptsHaveTools = assembly.tools !== undefined
    if (!names || !assembly.tools) return assembly
    return { ...assembly, tools: assembly.tools.filter(({ name }) => !names.includes(name)) }
  }

  /** Checks a request for tools that were to be hidden. */
  verify(agent: dsh.Agent, { tools = [] }: dsh.StreamOptions): void {
    const names = this.#hidden.get(agent)?.names
    if (names) this.#findings.note('toolHiding', !tools.some(({ name }) => names.includes(name)))
  }
}

function restrict(agent: dsh.Agent, name: string): (() => void) | undefined {
  try {
    return agent.ctx.tools.restrict({ deny: [name] })
  } catch {
    // Before 0.3 the host refuses a name that the agent does not inherit.
    return undefined
  }
}
