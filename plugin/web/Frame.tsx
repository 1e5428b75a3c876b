// Gives a view its language and its root element, and keeps its faults to itself.

import type { ComponentType } from 'react'
import { type Cell, useCell } from './cell.ts'
import { Boundary } from './ui/Boundary.tsx'
import { WordsContext, wordsFor } from './words/index.ts'

/** A page fills its place. An inset has no box of its own, so it takes no room while it shows nothing. */
type Framer = <Props extends object>(look: 'page' | 'inset', View: ComponentType<Props>) => ComponentType<Props>

export const framer =
  (locale: Cell<string>): Framer =>
  (look, View) =>
    function Frame(props) {
      const words = wordsFor(useCell(locale))
      return (
        <div className="ym" data-look={look} lang={words.language}>
          <WordsContext.Provider value={words}>
            <Boundary>
              <View {...props} />
            </Boundary>
          </WordsContext.Provider>
        </div>
      )
    }
