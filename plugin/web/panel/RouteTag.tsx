// How a route is recognised across the panel: by a colour, and by a number for those who cannot tell colours apart.

import { type CSSProperties, createContext, type ReactElement, type ReactNode, useContext, useMemo } from 'react'
import type { Route } from '../../generated/types.ts'

/** Mid-tones that carry white text on either theme. Red is left to failures. */
const COLOURS = ['#3f6fdb', '#0e8a7d', '#8660d4', '#b8660f', '#c2458a', '#528424', '#1f83ad', '#7d7264']

export const routeKey = ({ provider, model }: Route): string => JSON.stringify([provider, model])
export const routeName = ({ provider, model }: Route): string => `${provider}/${model}`

const Numbers = createContext(new Map<string, number>())

/** Numbers the routes in the order given. */
export function RouteNumbers({ routes, children }: { routes: Route[]; children: ReactNode }): ReactElement {
  // By way of text, so that an update with the same routes renders nothing again.
  const keys = [...new Set(routes.map(routeKey))].join('\n')
  const numbers = useMemo(() => new Map(keys.split('\n').map((key, index) => [key, index + 1])), [keys])
  return <Numbers.Provider value={numbers}>{children}</Numbers.Provider>
}

export function useRouteLook(): (route: Route) => { number: number; style: CSSProperties } {
  const numbers = useContext(Numbers)
  return (route) => {
    const number = numbers.get(routeKey(route)) ?? numbers.size + 1
    return { number, style: { '--ym-route': COLOURS[(number - 1) % COLOURS.length] } }
  }
}

export function RouteTag({ route }: { route: Route }): ReactElement {
  const { number, style } = useRouteLook()(route)
  return (
    <span className="ym-route" style={style}>
      <b aria-hidden="true">{number}</b>
      <span>{routeName(route)}</span>
    </span>
  )
}
