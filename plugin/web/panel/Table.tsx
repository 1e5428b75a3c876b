// A table with a line for each route. It scrolls sideways in a narrow window.

import type { ReactElement, ReactNode } from 'react'

export function Table({ heads, children }: { heads: string[]; children: ReactNode }): ReactElement {
  return (
    <div className="ym-table">
      <table>
        <thead>
          <tr>
            {heads.map((head) => (
              <th key={head} scope="col">
                {head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  )
}
