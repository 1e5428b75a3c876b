// Why a child went where it did, in the core's own words, which `yardmaster why` prints too.

import { type ReactElement, useEffect, useState } from 'react'
import type { ChildStatus, Episode } from '../../generated/types.ts'
import { storyOf } from '../api.ts'
import { Failure } from '../failure.ts'
import { useFormat } from '../ui/format.ts'
import { Notice } from '../ui/Notice.tsx'
import { useWords } from '../words/index.ts'

export function Story({ child, origin }: { child: ChildStatus; origin: number }): ReactElement {
  const words = useWords()
  const { duration } = useFormat()
  const [story, setStory] = useState<Episode[] | Failure>([])
  useEffect(() => {
    let current = true
    void storyOf(child)
      .catch(Failure.of)
      .then((story) => current && setStory(story))
    return () => {
      current = false
    }
  }, [child])

  if (story instanceof Failure) return <Notice tone="warning">{words.failure(story)}</Notice>
  return (
    <ol className="ym-story">
      {[...story.entries()].map(([position, { at, text }]) => (
        <li key={position}>
          <span className="ym-hint">{duration(at - origin)}</span>
          {text[words.language]}
        </li>
      ))}
    </ol>
  )
}
