// Slash commands, on hosts that have them.

import type { Context } from '@deepseek-ai/cordis'
import type { Lifetime } from '../common/lifetime.ts'
import type { Agent } from './agent.ts'
import type { HostAgents } from './agents.ts'
import { service } from './context.ts'
import type { Findings } from './findings.ts'

export interface Command {
  name: string
  describe(): { description: string; hint: string }
  run(agent: Agent, input: string): Promise<{ ok: boolean; text: string }>
}

export interface Commands {
  /** The result has the host list the command anew, once it describes itself differently. */
  register(command: Command): () => void
}

export function commandsOf(root: Context, agents: HostAgents, findings: Findings, lifetime: Lifetime): Commands {
  return {
    register({ name, describe, run }) {
      let relist: (() => void) | undefined
      const fiber = root.inject(['commands'], (ctx) => {
        let withdraw: (() => void) | undefined
        relist = () => {
          withdraw?.()
          const { description, hint } = describe()
          withdraw = service(ctx, 'commands')?.register({
            name,
            description,
            input: { hint },
            async handler({ agent, rawInput }) {
              const { ok, text } = await run(agents.of(agent), rawInput)
              return { kind: ok ? 'success' : 'error', text }
            },
          })
        }
        relist()
        ctx.effect(() => () => {
          relist = undefined
        })
        findings.note('commands', true)
      })
      lifetime.defer(() => fiber.dispose())
      return () => relist?.()
    },
  }
}
