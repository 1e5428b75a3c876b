// The places in the host's app where the plugin shows something. One that a host lacks just stays empty.

import type { ComponentType } from 'react'
import type { Client, CommandResult, Slot } from './shapes.ts'

export interface SessionProps {
  session: string
}

export interface Views {
  /** On the plugin's own page. */
  Settings: ComponentType
  /** A tab of a session. */
  Panel: ComponentType<SessionProps>
  panelTitle(): string
  /** Above the whole app. */
  Overlay: ComponentType
  /** Beside a session's title. */
  Header: ComponentType<SessionProps>
  /** Above a session's composer. A blank session shows no chat. */
  Dock: ComponentType<SessionProps & { blank: boolean }>
  /** In the chat, where `/routes` was run. The host's own card cuts a one-line answer off. */
  Answer: ComponentType<{ ok: boolean; text: string }>
}

interface InSession {
  sessionId: string
  session?: { blank?: boolean }
}

export function fillSlots(ctx: Client, { Settings, Panel, panelTitle, Overlay, Header, Dock, Answer }: Views): void {
  function fill<Props>(slot: Slot, view: ComponentType<Props>): void {
    ctx.inject(['slots'], ({ slots }) => slots.inject(slot.name, () => slots.register(slot, view)))
  }
  const listed = (name: string): Slot => ({ name, id: 'yardmaster', order: 20 })

  fill({ name: 'plugins.bundle.config', key: 'dsh-yardmaster' }, () => <Settings />)
  fill({ ...listed('conversation.view'), label: panelTitle }, ({ sessionId }: InSession) => (
    <Panel key={sessionId} session={sessionId} />
  ))
  fill(listed('shell.overlay'), () => <Overlay />)
  fill(listed('conversation.session.header.utilities'), ({ sessionId }: InSession) => (
    <Header key={sessionId} session={sessionId} />
  ))
  fill(listed('conversation.input.dock'), ({ sessionId, session }: InSession) => (
    <Dock session={sessionId} blank={session?.blank ?? true} />
  ))
  fill({ name: 'conversation.chat.commandview', key: 'routes' }, ({ node }: { node?: { outcome?: CommandResult } }) => (
    <Answer ok={node?.outcome?.kind !== 'error'} text={node?.outcome?.text ?? '…'} />
  ))
}
