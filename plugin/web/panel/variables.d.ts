// The charts hand numbers and colours to their style sheets as custom properties.

import 'react'

declare module 'react' {
  interface CSSProperties {
    [variable: `--ym-${string}`]: string | number | undefined
  }
}
