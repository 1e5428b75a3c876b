// Registers the allowlisted tool with each agent that may use it, since each has a menu of its own.

import { isDeepStrictEqual } from 'node:util'
import type { Row, Tool } from '../../generated/types.ts'
import { depthOf } from '../children.ts'
import { type Agent, isChild, messageOf, service, type Tools } from '../host.ts'
import type { Yard } from '../yard.ts'
import { defineTool } from './definition.ts'

export class Offers {
  readonly #yard: Yard
  readonly #tools: Tools
  /** These registrations would outlive the plugin, so their disposers are kept. */
  readonly #offers = new Map<Agent, { tool: Tool; withdraw: () => void }>()

  constructor(yard: Yard) {
    this.#yard = yard
    this.#tools = service(yard.root, 'tools')
    yard.on('agent/disposed', ({ agent }) => this.#offers.delete(agent))
    yard.defer(() => {
      for (const { withdraw } of this.#offers.values()) withdraw()
    })
  }

  /** The names of other plugins' tools, for the row that names one. */
  takenNames(row: Row): string[] {
    if (row !== 'routed-subagent') return []
    const scopes = [undefined, ...this.#yard.agents.list().filter((agent) => !isChild(agent))]
    return scopes.flatMap((agent) => {
      const own = agent && this.#offers.get(agent)?.tool.name
      return this.#tools.schemas(agent).flatMap(({ name }) => (name === own ? [] : [name]))
    })
  }

  refresh(): void {
    this.#yard.driver.tell((core) => core.toolRejected(undefined))
    for (const agent of this.#yard.agents.list()) this.offerTo(agent)
  }

  /** Gives an agent the tool as it should now be. If the host will not have that, the old one stays. */
  offerTo(agent: Agent): void {
    const { driver, children, closed } = this.#yard
    if (closed) return
    children.of(agent)
    const [tool, old] = [driver.tell((core) => core.tool(agent.id, depthOf(agent))), this.#offers.get(agent)]
    if (tool ? isDeepStrictEqual(tool, old?.tool) : !old) return
    old?.withdraw()
    this.#offers.delete(agent)
    try {
      if (tool) this.#register(agent, tool)
    } catch (error) {
      driver.tell((core) => core.toolRejected(messageOf(error)))
      if (old) this.#register(agent, old.tool)
    }
  }

  #register(agent: Agent, tool: Tool): void {
    // The host would let an agent's own tool hide another of that name.
    if (this.#tools.get(tool.name, agent)) throw new Error(`it collides with another tool named ${tool.name}`)
    this.#offers.set(agent, { tool, withdraw: agent.ctx.tools.register(defineTool(this.#yard, tool)) })
  }
}
