// The plugin's style sheets. Every rule is for a class of its own.

import theme from './dsh/theme.css'
import panel from './panel/panel.css'
import timeline from './panel/timeline.css'
import session from './session/session.css'
import controls from './settings/controls.css'
import layout from './settings/layout.css'
import base from './ui/base.css'
import table from './ui/table.css'

/** Adds them to the document until the result is called. */
export function addStyles(): () => void {
  const style = document.createElement('style')
  style.textContent = [theme, base, controls, layout, panel, table, timeline, session].join('')
  document.head.append(style)
  return () => style.remove()
}
