// A route's share of the work, as a bar in its colour and as a figure.

import type { ReactElement } from 'react'
import type { Route } from '../../generated/types.ts'
import { useFormat } from './format.ts'
import { useRouteLook } from './RouteTag.tsx'

export function Share({ route, share }: { route: Route; share: number }): ReactElement {
  return (
    <span className="ym-share" style={useRouteLook()(route).style}>
      <meter value={share} aria-hidden="true" />
      {useFormat().percent(share)}
    </span>
  )
}
