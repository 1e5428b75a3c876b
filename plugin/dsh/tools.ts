// The host's registry of tools. It lists them with `schemas` up to 0.2.2, and with `getAll` from 0.3.

import type { Lifetime } from '../common/lifetime.ts'
import type { Tool } from '../generated/types.ts'
import { type Agent, HostAgent } from './agent.ts'
import type { HostAgents } from './agents.ts'
import type { Findings } from './findings.ts'
import type * as dsh from './shapes.ts'

/** One call of a tool. */
export interface ToolCall {
  readonly agent: Agent
  readonly arguments: unknown
  readonly signal: AbortSignal
  readonly ids: { callId: string; rootCallId: string }
}

export interface ToolDefinition<Result> extends Tool {
  resultSchema: object
  execute(call: ToolCall): Promise<Result>
  /** A result as the model reads it. */
  render(result: Result): string
}

export class Tools {
  readonly #registry: dsh.Tools
  readonly #agents: HostAgents
  readonly #findings: Findings
  /** These registrations would outlive the plugin, so their disposers are kept. */
  readonly #given = new Map<Agent, { name: string; dispose: () => void }>()

  constructor(registry: dsh.Tools, agents: HostAgents, findings: Findings, lifetime: Lifetime) {
    this.#registry = registry
    this.#agents = agents
    this.#findings = findings
    agents.on('disposed', (agent) => this.#given.delete(agent))
    lifetime.defer(() => {
      for (const agent of this.#given.keys()) this.withdraw(agent)
    })
  }

  /** The names of other plugins' tools, as main agents see them. */
  takenNames(): string[] {
    const mains = this.#agents.list().filter((agent) => !agent.isChild)
    return [undefined, ...mains].flatMap((agent) => {
      const own = agent && this.#given.get(agent)?.name
      return this.#names(agent?.raw).filter((name) => name !== own)
    })
  }

  /** Gives an agent a tool of its own, in place of the last. Throws if the host will not have it. */
  give<Result>(agent: Agent, tool: ToolDefinition<Result>): void {
    const { raw } = HostAgent.from(agent)
    const { name, description, parameters } = tool
    this.withdraw(agent)
    // The host would let an agent's own tool hide another of that name.
    if (this.#names(raw).includes(name)) throw new Error(`it collides with another tool named ${name}`)
    const definition: dsh.ToolDefinition<Result> = {
      name,
      description,
      parameters,
      output: { schema: tool.resultSchema, render: (_args, result) => [{ type: 'text', text: tool.render(result) }] },
      isConcurrencySafe: () => true,
      execute: (args, { agent: caller = raw, signal, callId, rootCallId }) =>
        tool.execute({ agent: this.#agents.of(caller), arguments: args, signal, ids: { callId, rootCallId } }),
    }
    this.#given.set(agent, { name, dispose: raw.ctx.tools.register(definition) })
  }

  withdraw(agent: Agent): void {
    this.#given.get(agent)?.dispose()
    this.#given.delete(agent)
  }

  #names(scope: dsh.Agent | undefined): string[] {
    const registry = this.#registry
    try {
      const tools = registry.getAll?.(scope) ?? registry.schemas?.(scope)
      this.#findings.note('toolNames', tools !== undefined)
      return tools?.map(({ name }) => name) ?? []
    } catch {
      // From 0.3 the registry throws while its executor is being replaced. Each agent's tools are checked again later.
      return []
    }
  }
}
