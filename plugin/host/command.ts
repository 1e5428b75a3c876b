// The `/routes` command.

import type { Context } from '@deepseek-ai/cordis'
import { Desk } from './desk.ts'
import { type Agent, service } from './host.ts'
import type { Yard } from './yard.ts'

/** The language chosen in the host's settings, or else the system's. */
function isChinese(root: Context): boolean {
  const row = [...(service(root, 'loader')?.entries() ?? [])].find(({ options }) => options.id === 'locale')
  const chosen = (row?.options.config as { preference?: string } | undefined)?.preference
  return (chosen ?? new Intl.DateTimeFormat().resolvedOptions().locale).startsWith('zh')
}

async function routes(yard: Yard, agent: Agent, input: string): Promise<{ kind: 'success' | 'error'; text: string }> {
  const desk = new Desk(yard)
  await yard.catalog.ready()
  desk.catchUp()
  const command = yard.driver.read((core) => core.parseCommand(input))
  const host = {
    session: yard.children.identify('', '', agent.id).session,
    maxActiveSubagents: yard.subagents.config?.maxActiveSubagents?.get(),
    days: typeof command === 'object' && 'usage' in command ? desk.totals(command.usage) : [],
  }
  const { ok, text } = yard.driver.ask((core) => core.command(command, host))
  return { kind: ok ? 'success' : 'error', text: isChinese(yard.root) ? text.zh : text.en }
}

export function registerCommand(yard: Yard): void {
  const fiber = yard.root.inject(['commands'], (ctx) => {
    service(ctx, 'commands')?.register({
      name: 'routes',
      description: "Show, check or reset subagents' model routes, or their usage",
      input: { hint: '[check | reset [route] | usage [day|week|month]]' },
      handler: ({ agent, rawInput }) => routes(yard, agent, rawInput),
    })
  })
  yard.defer(() => fiber.dispose())
}
