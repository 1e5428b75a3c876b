// The browser's entry: puts the settings page and the live panel into the host's slots.
//
// If `apply` throws or `inject` names a missing service, the host's whole app fails to load. So nothing is required
// here, and each view is set up in a scope of its own, which waits for its services and fails alone.

import { type ReactElement, type ReactNode, useSyncExternalStore } from 'react'
import type { Row } from '../generated/types.ts'
import type { Client } from './host.ts'
import { Panel } from './panel/Panel.tsx'
import panelStyle from './panel/panel.css'
import tableStyle from './panel/table.css'
import timelineStyle from './panel/timeline.css'
import controlsStyle from './settings/controls.css'
import { Editor } from './settings/editor.ts'
import layoutStyle from './settings/layout.css'
import { ROWS, SettingsPage } from './settings/SettingsPage.tsx'
import { Boundary } from './ui/Boundary.tsx'
import baseStyle from './ui/base.css'
import { WordsContext, wordsFor } from './words/index.ts'

export function apply(ctx: Client): void {
  ctx.inject(['slots', 'locale', 'configForms', 'remote', 'remote.session', 'remote.settings'], addSettings)
  ctx.inject(['slots', 'locale'], addPanel)
}

function addSettings(ctx: Client): void {
  const editors = Object.fromEntries(ROWS.map((row) => [row, new Editor(row, ctx)])) as Record<Row, Editor>
  const { locale, remote } = ctx
  const name = 'plugins.bundle.config'
  const View = (): ReactElement => (
    <Frame locale={locale} css={controlsStyle + layoutStyle}>
      <SettingsPage editors={editors} remote={remote} />
    </Frame>
  )
  ctx.slots.inject(name, () => ctx.slots.register({ name, key: 'dsh-yardmaster' }, View))
}

function addPanel(ctx: Client): void {
  const { locale } = ctx
  const name = 'conversation.view'
  const label = (): string => wordsFor(locale.getSnapshot().active).panel.title
  const View = ({ sessionId }: { sessionId: string }): ReactElement => (
    <Frame locale={locale} css={panelStyle + tableStyle + timelineStyle}>
      <Panel key={sessionId} session={sessionId} />
    </Frame>
  )
  ctx.slots.inject(name, () => ctx.slots.register({ name, id: 'yardmaster', order: 20, label }, View))
}

/** Gives a view its language and its styles, which leave the document when it does. */
function Frame({
  locale,
  css,
  children,
}: {
  locale: Client['locale']
  css: string
  children: ReactNode
}): ReactElement {
  const words = useSyncExternalStore(
    (onChange) => locale.subscribe(onChange),
    () => wordsFor(locale.getSnapshot().active),
  )
  return (
    <div className="ym" lang={words.language}>
      <style>{baseStyle + css}</style>
      <WordsContext.Provider value={words}>
        <Boundary>{children}</Boundary>
      </WordsContext.Provider>
    </div>
  )
}
