// The `/routes` command.

import type { Agents, Commands, Profile, Subagents } from '../dsh/index.ts'
import type { CommandReply, Language, Text } from '../generated/types.ts'
import type { Catalog } from './catalog.ts'
import type { Children } from './children.ts'
import type { Driver } from './driver.ts'
import type { Reports } from './reports.ts'

const DESCRIPTION: Text = {
  en: "Show, check or reset subagents' model routes, or their usage",
  zh: '查看、检查或恢复子智能体的路由，或查看用量',
}
const HINT: Text = {
  en: '[check | reset [route] | give-up | usage [day|week|month]]',
  zh: '[check | reset [路由] | give-up | usage [day|week|month]]',
}

interface Parts {
  driver: Driver
  agents: Pick<Agents, 'get'>
  commands: Commands
  subagents: Pick<Subagents, 'mostChildren'>
  profile: Pick<Profile, 'language'>
  catalog: Catalog
  children: Pick<Children, 'sessionOf'>
  reports: Reports
}

export class RoutesCommand {
  readonly #parts: Parts
  readonly #relist: () => void
  /** That of the browser that connected last. */
  #spoken: Language | undefined

  constructor(parts: Parts) {
    this.#parts = parts
    const language = (): Language => this.#spoken ?? parts.profile.language()
    this.#relist = parts.commands.register({
      name: 'routes',
      describe: () => ({ description: DESCRIPTION[language()], hint: HINT[language()] }),
      run: (agent, input) => this.run(agent.id, input).then(({ ok, text }) => ({ ok, text: text[language()] })),
    })
  }

  speak(language: Language): void {
    if (language === this.#spoken) return
    this.#spoken = language
    this.#relist()
  }

  /** Carries out what was typed after `/routes` in a session, which may be a child's. */
  async run(session: string, input: string): Promise<CommandReply> {
    const { driver, agents, subagents, catalog, children, reports } = this.#parts
    await catalog.ready()
    await reports.catchUp(children.sessionOf(session))
    const command = driver.read((core) => core.parseCommand(input))
    const agent = agents.get(session)
    const host = {
      session: children.sessionOf(session),
      maxActiveSubagents: agent && subagents.mostChildren(agent),
      days: typeof command === 'object' && 'usage' in command ? await reports.totals(command.usage) : [],
    }
    return driver.ask((core) => core.command(command, host))
  }
}
