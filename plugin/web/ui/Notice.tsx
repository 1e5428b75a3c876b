// A boxed message about the page as a whole.

import type { ReactElement, ReactNode } from 'react'
import { Icon } from './Icon.tsx'

export function Notice({ tone, children }: { tone: 'error' | 'warning'; children: ReactNode }): ReactElement {
  return (
    <div className="ym-notice" data-tone={tone} role={tone === 'error' ? 'alert' : 'status'} tabIndex={-1}>
      <Icon name={tone} />
      <div>{children}</div>
    </div>
  )
}
