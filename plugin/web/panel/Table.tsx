// A table with a line for each route. It scrolls sideways in a narrow window.

import type { ReactElement, ReactNode } from 'react'
import type { Route } from '../../generated/types.ts'
import { useFew } from '../ui/few.tsx'
import { useWords } from '../words/index.ts'
import { RouteTag, routeKey } from './RouteTag.tsx'
import { Share } from './Share.tsx'

interface Props<Line> {
  lines: readonly Line[]
  /** Of the columns between the route and its share. */
  heads: string[]
  cells(line: Line): ReactNode
  /** Which lines stay in view when there are many. */
  rank?(line: Line): number
}

export function Table<Line extends { route: Route; share: number; standby?: boolean }>({
  lines,
  heads,
  cells,
  rank,
}: Props<Line>): ReactElement {
  const words = useWords().panel
  const [shown, more] = useFew(lines, rank)
  return (
    <div className="ym-table">
      <table>
        <thead>
          <tr>
            {[words.route, ...heads, words.share].map((head) => (
              <th key={head} scope="col">
                {head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((line) => (
            <tr key={routeKey(line.route)}>
              <th scope="row">
                <RouteTag route={line.route} />
                {line.standby && <small className="ym-badge">{words.standby}</small>}
              </th>
              {cells(line)}
              <td>
                <Share route={line.route} share={line.share} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  )
}
