// A provider, one of its models and perhaps an effort, each suggesting from the choice before it.

import type { ReactElement } from 'react'
import { useWords } from '../words/index.ts'
import { useSuggestions } from './catalog.ts'
import type { Cursor } from './cursor.ts'
import { PickField } from './inputs.tsx'

interface Props {
  fields: { provider: Cursor; model: Cursor; reasoningEffort?: Cursor }
  /** The provider that applies when none is named. */
  inherited?: string
  placeholders?: { provider?: string; model?: string; effort?: string }
}

export function RouteFields({ fields, inherited, placeholders }: Props): ReactElement {
  const words = useWords()
  const { provider, model, reasoningEffort } = fields
  const { providers, models, efforts } = useSuggestions(provider.text || inherited, model.text)
  return (
    <>
      <PickField
        at={provider}
        label={words.provider}
        suggestions={providers}
        placeholder={inherited || placeholders?.provider}
      />
      <PickField at={model} label={words.model} suggestions={models} placeholder={placeholders?.model} />
      {reasoningEffort && (
        <PickField at={reasoningEffort} label={words.effort} suggestions={efforts} placeholder={placeholders?.effort} />
      )}
    </>
  )
}
