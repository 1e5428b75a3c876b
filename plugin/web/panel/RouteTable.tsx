// A table with a line for each route, which ends in that route's share.

import type { ReactElement } from 'react'
import type { Route } from '../../generated/types.ts'
import { useFormat } from '../ui/format.ts'
import { Table, type TableProps } from '../ui/Table.tsx'
import { useWords } from '../words/index.ts'
import { RouteTag, routeKey, useRouteLook } from './RouteTag.tsx'

interface Line {
  route: Route
  share: number
  standby?: boolean
}

export function RouteTable<L extends Line>({ columns, ...table }: TableProps<L>): ReactElement {
  const words = useWords().panel
  const { percent } = useFormat()
  const look = useRouteLook()
  const name = ({ route, standby }: Line): ReactElement => (
    <>
      <RouteTag route={route} />
      {standby && <small className="ym-badge">{words.standby}</small>}
    </>
  )
  const share = ({ route, share }: Line): ReactElement => (
    <span className="ym-share" style={look(route).style}>
      <meter value={share} aria-hidden="true" />
      {percent(share)}
    </span>
  )
  return (
    <Table
      {...table}
      keyOf={({ route }) => routeKey(route)}
      columns={{ [words.route]: name, ...columns, [words.share]: share }}
    />
  )
}
