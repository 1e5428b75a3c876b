// The `routed-subagent` row: the policies among which an agent may choose, and who may use each.

import { type ReactElement, useMemo } from 'react'
import { DEFAULTS } from '../../generated/types.ts'
import { Section } from '../ui/Section.tsx'
import { useWords } from '../words/index.ts'
import { SwitchField } from './choices.tsx'
import type { Cursor } from './cursor.ts'
import { entriesOf } from './draft.ts'
import { Group } from './Group.tsx'
import { Items } from './Items.tsx'
import { NumberField, TextField } from './inputs.tsx'
import { PoliciesField, PolicyForm, PolicyIds } from './PolicyForm.tsx'
import { followPolicies } from './references.ts'

export function RoutedForm({ at }: { at: Cursor }): ReactElement {
  const words = useWords().routed
  // By way of text, so that the list is a new one only when a name changes.
  const names = JSON.stringify(entriesOf(at.field('models').value).flatMap(({ key }) => key.trim() || []))
  const ids = useMemo((): string[] => JSON.parse(names), [names])
  return (
    <Group
      at={at.mendedBy(followPolicies)}
      keys={['toolName', 'enableRunInBackground', 'maxDepth', 'rootModels', 'models']}
    >
      {(fields) => (
        <PolicyIds.Provider value={ids}>
          <Section {...words.policies}>
            <Items at={fields.models} kind="map" look="card" ordered words={words.policies} fields={PolicyForm} />
          </Section>
          <Section title={words.tool}>
            <PoliciesField at={fields.rootModels} {...words.rootModels} />
            <div className="ym-fields">
              <TextField at={fields.toolName} label={words.toolName} placeholder={DEFAULTS.toolName} />
              <NumberField at={fields.maxDepth} label={words.maxDepth} placeholder={String(DEFAULTS.maxDepth)} />
            </div>
            <SwitchField
              at={fields.enableRunInBackground}
              {...words.background}
              byDefault={DEFAULTS.enableRunInBackground}
            />
          </Section>
        </PolicyIds.Provider>
      )}
    </Group>
  )
}
