// Where the host falls short with `/routes`: it shows no answer in a blank session, and has no commands in a child's.

import type { Client } from './shapes.ts'

const NAME = 'routes'
const TOKEN = `/${NAME}`

export interface CommandHooks {
  /** The host has run the command, and has put the answer into the session's chat. */
  answered(session: string, answer: { ok: boolean; text: string }): void
  /** The host has not recognised the command, and would send it to the model. */
  run(session: string, input: string): Promise<void>
}

export function hookCommand(ctx: Client, { answered, run }: CommandHooks): void {
  ctx.inject(['inputTriggers'], (scope) => {
    scope.on('command/executed', (session, name, { kind, text = '' }) => {
      if (name === NAME) answered(session, { ok: kind === 'success', text })
    })
    scope.effect(() =>
      scope.inputTriggers.registerSource({
        // With more than the slash for a trigger, it adds nothing to the menu and is only asked on Enter.
        trigger: TOKEN,
        name: 'yardmaster',
        candidates: async () => [],
        async matchEnter({ sessionId }, line) {
          if (line.split(/\s/)[0] !== TOKEN) return undefined
          const submit = () => run(sessionId, line.slice(TOKEN.length)).then(() => ({ kind: 'success' as const }))
          return { claim: { name: NAME, token: `${TOKEN} `, submit } }
        },
      }),
    )
  })
}
