// Gives the allowlisted tool to each agent that may use it, since each has a menu of its own.

import { isDeepStrictEqual } from 'node:util'
import { messageOf } from '../../common/errors.ts'
import type { Lifetime } from '../../common/lifetime.ts'
import type { Agent, Agents, Tools } from '../../dsh/index.ts'
import type { Tool } from '../../generated/types.ts'
import type { Children } from '../children.ts'
import type { Configuration } from '../configuration.ts'
import type { Driver } from '../driver.ts'
import type { RoutedCalls } from './call.ts'
import { RESULT_SCHEMA, render } from './result.ts'

interface Parts {
  driver: Driver
  agents: Agents
  tools: Tools
  configuration: Pick<Configuration, 'mainTool'>
  children: Pick<Children, 'of'>
  routedCalls: RoutedCalls
  lifetime: Lifetime
}

export class Offers {
  readonly #parts: Parts
  readonly #offered = new WeakMap<Agent, Tool>()

  constructor(parts: Parts) {
    this.#parts = parts
    parts.agents.onCreated((agent) => this.#offerTo(agent))
  }

  refresh(): void {
    const { driver, agents } = this.#parts
    if (driver.started) driver.tell((core) => core.toolRejected(undefined))
    for (const agent of agents.list()) void this.#offerTo(agent)
  }

  /** Gives an agent the tool as it should now be. If the host will not have that, the old one stays. */
  async #offerTo(agent: Agent): Promise<void> {
    const { driver, tools, children, lifetime } = this.#parts
    await children.of(agent)
    if (lifetime.ended) return
    const old = this.#offered.get(agent)
    try {
      const tool = this.#toolOf(agent)
      if (tool ? isDeepStrictEqual(tool, old) : !old) return
      tools.withdraw(agent)
      this.#offered.delete(agent)
      if (tool) this.#give(agent, tool)
    } catch (error) {
      // Starting makes every offer anew, with the names that are taken in mind.
      if (!driver.started) return driver.start()
      driver.tell((core) => core.toolRejected(messageOf(error)))
      if (old) this.#give(agent, old)
    }
  }

  #toolOf({ id, depth }: Agent): Tool | null | undefined {
    const { driver, configuration } = this.#parts
    return driver.started || depth > 0 ? driver.tell((core) => core.tool(id, depth)) : configuration.mainTool()
  }

  #give(agent: Agent, tool: Tool): void {
    const { tools, routedCalls } = this.#parts
    tools.give(agent, { ...tool, resultSchema: RESULT_SCHEMA, render, execute: (call) => routedCalls.execute(call) })
    this.#offered.set(agent, tool)
  }
}
