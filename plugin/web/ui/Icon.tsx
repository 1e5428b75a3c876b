// Line icons on a 16-unit grid. They are decoration: the control or text beside one carries the meaning.

import type { ReactElement } from 'react'

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z'
const PATHS = {
  add: 'M8 3v10M3 8h10',
  check: 'm3.5 8.5 3 3 6-7',
  chevron: 'm4.5 6.5 3.5 3.5 3.5-3.5',
  up: 'M8 13V3M4 7l4-4 4 4',
  down: 'M8 3v10M4 9l4 4 4-4',
  left: 'm9.5 4.5-3.5 3.5 3.5 3.5',
  right: 'm6.5 4.5 3.5 3.5-3.5 3.5',
  bin: 'M2.75 4.25h10.5M6 4.25v-1.5h4v1.5M4 4.25l.6 9h6.8l.6-9M6.7 7v3.7M9.3 7v3.7',
  remove: 'm4 4 8 8M12 4l-8 8',
  ok: `${RING}M5.5 8.2l1.8 1.8 3.2-3.7`,
  error: `${RING}M8 4.8v3.7M8 11v.1`,
  warning: 'M8 2.2 14.3 13.3H1.7ZM8 6.5v3M8 11.4v.1',
  clock: `${RING}M8 4.8V8l2.2 1.4`,
  pause: `${RING}M6.5 5.8v4.4M9.5 5.8v4.4`,
  stop: `${RING}M3.7 3.7l8.6 8.6`,
  play: `${RING}M6.7 5.6 10.4 8l-3.7 2.4Z`,
}

export type IconName = keyof typeof PATHS

export function Icon({ name }: { name: IconName }): ReactElement {
  return (
    <svg className="ym-icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}

interface ButtonProps {
  icon: IconName
  label: string
  inert?: boolean
  /** The next entry slides under the pointer, so the second half of a double click must not count. */
  erases?: boolean
  onClick(): void
}

export function IconButton({ icon, label, inert, erases, onClick }: ButtonProps): ReactElement {
  // `aria-disabled` keeps the focus on a button that has just become unusable; `disabled` would drop it.
  return (
    <button
      type="button"
      className="ym-icon-button"
      title={label}
      aria-label={label}
      aria-disabled={inert}
      onClick={({ detail }) => inert || (erases && detail > 1) || onClick()}
    >
      <Icon name={icon} />
    </button>
  )
}
