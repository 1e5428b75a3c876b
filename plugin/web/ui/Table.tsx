// A table whose long tail is a click away. In a narrow window each line wraps, and its cells name themselves.

import type { ReactElement, ReactNode } from 'react'
import { useFew } from './few.tsx'

export interface TableProps<Line> {
  lines: readonly Line[]
  /** By heading. The first names its line. */
  columns: Record<string, (line: Line) => ReactNode>
  /** Which lines stay in view when there are many. */
  rank?(line: Line): number
}

interface Props<Line> extends TableProps<Line> {
  keyOf(line: Line): string
  caption?: string
}

export function Table<Line>({ lines, columns, rank, keyOf, caption }: Props<Line>): ReactElement {
  const [shown, more] = useFew(lines, rank)
  return (
    <div className="ym-table">
      <table>
        {caption && <caption className="ym-hint">{caption}</caption>}
        <thead>
          <tr>
            {Object.keys(columns).map((head) => (
              <th key={head} scope="col">
                {head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((line) => (
            <tr key={keyOf(line)}>
              {Object.entries(columns).map(([head, cell], index) =>
                index === 0 ? (
                  <th key={head} scope="row">
                    {cell(line)}
                  </th>
                ) : (
                  <td key={head} data-head={head}>
                    {cell(line)}
                  </td>
                ),
              )}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  )
}
