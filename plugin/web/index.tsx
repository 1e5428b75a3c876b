// The browser's entry: joins the plugin's views to the host, which only the folder dsh/ touches.
//
// If `apply` throws or `inject` names a missing service, the host's whole app fails to load. So nothing is required
// here: each service is used in a scope of its own, which waits for it and fails alone.

import { catalogReader } from './dsh/catalog.ts'
import { hookCommand } from './dsh/command.ts'
import { followLocale } from './dsh/locale.ts'
import { rowStore } from './dsh/rows.ts'
import type { Client } from './dsh/shapes.ts'
import { fillSlots } from './dsh/slots.tsx'
import { framer } from './Frame.tsx'
import { Panel } from './panel/Panel.tsx'
import { Alerts } from './session/Alerts.tsx'
import { Answer, Answers, LastAnswer } from './session/Answer.tsx'
import { ChildRoute } from './session/ChildRoute.tsx'
import { SettingsPage } from './settings/SettingsPage.tsx'
import { Settings } from './settings/settings.ts'
import { addStyles } from './styles.ts'
import { wordsFor } from './words/index.ts'

export function apply(ctx: Client): void {
  const locale = followLocale(ctx)
  const words = () => wordsFor(locale.get())
  const frame = framer(locale)
  const readCatalog = catalogReader(ctx)
  const settings = new Settings((row) => rowStore(ctx, row))
  const answers = new Answers(words)

  ctx.effect(addStyles)
  ctx.effect(() => settings.guardEdits())
  hookCommand(ctx, answers)
  fillSlots(ctx, {
    Settings: frame('page', () => <SettingsPage settings={settings} readCatalog={readCatalog} />),
    Panel: frame('page', Panel),
    panelTitle: () => words().panel.title,
    Overlay: frame('inset', Alerts),
    Header: frame('inset', ChildRoute),
    Dock: frame('inset', (props) => <LastAnswer answers={answers} {...props} />),
    Answer: frame('inset', Answer),
  })
}
