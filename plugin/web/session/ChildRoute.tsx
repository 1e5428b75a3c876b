// On a child's own page, the route that it is on and why.

import type { ReactElement } from 'react'
import { useStream } from '../live.ts'
import { useWords } from '../words/index.ts'

export function ChildRoute({ session }: { session: string }): ReactElement | null {
  const words = useWords()
  const child = useStream('child', { session }).latest
  if (!child) return null
  const route = `${child.route.provider}/${child.route.model}`
  return (
    <span className="ym-child-route" role="note" aria-label={words.panel.route} title={child.reason[words.language]}>
      {route}
    </span>
  )
}
