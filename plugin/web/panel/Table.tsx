// A table with a line for each route. In a narrow window each line wraps, and its cells name themselves.

import type { ReactElement, ReactNode } from 'react'
import type { Route } from '../../generated/types.ts'
import { useFew } from '../ui/few.tsx'
import { useWords } from '../words/index.ts'
import { RouteTag, routeKey } from './RouteTag.tsx'
import { Share } from './Share.tsx'

interface Props<Line> {
  lines: readonly Line[]
  /** Those between the route and its share, by heading. */
  columns: Record<string, (line: Line) => ReactNode>
  /** Which lines stay in view when there are many. */
  rank?(line: Line): number
}

export function Table<Line extends { route: Route; share: number; standby?: boolean }>({
  lines,
  columns,
  rank,
}: Props<Line>): ReactElement {
  const words = useWords().panel
  const [shown, more] = useFew(lines, rank)
  return (
    <div className="ym-table">
      <table>
        <thead>
          <tr>
            {[words.route, ...Object.keys(columns), words.share].map((head) => (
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
              {Object.entries(columns).map(([head, cell]) => (
                <td key={head} data-head={head}>
                  {cell(line)}
                </td>
              ))}
              <td data-head={words.share}>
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
