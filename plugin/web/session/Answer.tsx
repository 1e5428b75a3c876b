// The answer to `/routes`: in the chat, or above the composer where the chat cannot hold it.

import type { ReactElement } from 'react'
import { runCommand } from '../api.ts'
import { Cell, useCell } from '../cell.ts'
import type { CommandHooks } from '../dsh/command.ts'
import { Failure } from '../failure.ts'
import { IconButton } from '../ui/Icon.tsx'
import { useWords, type Words } from '../words/index.ts'

interface Reply {
  ok: boolean
  text: string
}

export class Answers implements CommandHooks {
  readonly last = new Cell<(Reply & { session: string; inChat: boolean }) | undefined>(undefined)

  constructor(private readonly words: () => Words) {}

  answered = (session: string, reply: Reply): void => this.last.set({ ...reply, session, inChat: true })

  run = async (session: string, input: string): Promise<void> => {
    const words = this.words()
    const reply = await runCommand(session, input).then(
      ({ ok, text }) => ({ ok, text: text[words.language] }),
      (error) => ({ ok: false, text: words.failure(Failure.of(error)) }),
    )
    this.last.set({ ...reply, session, inChat: false })
  }
}

export function Answer({ ok, text, onClose }: Reply & { onClose?(): void }): ReactElement {
  const words = useWords()
  return (
    <section className="ym-answer" data-tone={ok ? undefined : 'error'} aria-label="/routes">
      <header>
        <span className="ym-hint">/routes</span>
        {onClose && <IconButton icon="remove" label={words.close} onClick={onClose} />}
      </header>
      <p role={onClose && 'status'}>{text}</p>
    </section>
  )
}

export function LastAnswer(props: { answers: Answers; session: string; blank: boolean }): ReactElement | null {
  const { answers, session, blank } = props
  const last = useCell(answers.last)
  if (last?.session !== session || (last.inChat && !blank)) return null
  return (
    <div className="ym-dock">
      <Answer ok={last.ok} text={last.text} onClose={() => answers.last.set(undefined)} />
    </div>
  )
}
