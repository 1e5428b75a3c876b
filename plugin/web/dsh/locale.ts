// The language that the host is showing, or the browser's if the host does not say.

import { Cell } from '../cell.ts'
import type { Client } from './shapes.ts'

export function followLocale(ctx: Client): Cell<string> {
  const active = new Cell(navigator.language)
  ctx.inject(['locale'], (scope) => {
    const { locale } = scope
    const update = (): void => active.set(locale.getSnapshot().active)
    update()
    scope.effect(() => locale.subscribe(update))
  })
  return active
}
