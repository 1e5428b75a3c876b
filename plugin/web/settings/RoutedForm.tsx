// The `routed-subagent` row: the policies among which an agent may choose, and who may use each.

import { createContext, type ReactElement, useContext, useMemo } from 'react'
import { Section } from '../ui/Section.tsx'
import { useWords } from '../words/index.ts'
import { useSuggestions } from './catalog.ts'
import { ChipsField, SwitchField } from './choices.tsx'
import type { Cursor } from './cursor.ts'
import { entriesOf } from './draft.ts'
import type { FieldProps } from './Field.tsx'
import { Group } from './Group.tsx'
import { type ItemProps, Items, KeyField } from './Items.tsx'
import { NumberField, TextField } from './inputs.tsx'
import { RouteFields } from './RouteFields.tsx'

const POLICY_KEYS = [
  'provider',
  'model',
  'reasoningEfforts',
  'maxTokens',
  'description',
  'spawnableModels',
  'fallbacks',
] as const

const PolicyIds = createContext<readonly string[]>([])

export function RoutedForm({ at }: { at: Cursor }): ReactElement {
  const words = useWords().routed
  // By way of text, so that the list is a new one only when a name changes.
  const names = JSON.stringify(entriesOf(at.field('models').value).flatMap(({ key }) => key || []))
  const ids = useMemo((): string[] => JSON.parse(names), [names])
  return (
    <Group at={at} keys={['toolName', 'enableRunInBackground', 'maxDepth', 'rootModels', 'models']}>
      {(fields) => (
        <PolicyIds.Provider value={ids}>
          <Section {...words.policies}>
            <Items at={fields.models} kind="map" look="card" ordered words={words.policies} fields={Policy} />
          </Section>
          <Section title={words.tool}>
            <PoliciesField at={fields.rootModels} {...words.rootModels} />
            <div className="ym-fields">
              <TextField at={fields.toolName} label={words.toolName} placeholder="routed_subagent" />
              <NumberField at={fields.maxDepth} label={words.maxDepth} placeholder="1" />
            </div>
            <SwitchField at={fields.enableRunInBackground} {...words.background} />
          </Section>
        </PolicyIds.Provider>
      )}
    </Group>
  )
}

function PoliciesField(field: FieldProps): ReactElement {
  return <ChipsField {...field} options={useContext(PolicyIds)} whenNone={useWords().routed.noPolicies} />
}

function Policy({ item }: ItemProps): ReactElement {
  const { routed: words, settings } = useWords()
  const { efforts } = useSuggestions(item.at.field('provider').text, item.at.field('model').text)
  return (
    <>
      <KeyField item={item} label={words.name} />
      <Group at={item.at} keys={POLICY_KEYS}>
        {(fields) => (
          <>
            <RouteFields fields={fields} />
            <NumberField at={fields.maxTokens} label={words.maxTokens} placeholder={settings.byDefault} />
            <TextField
              at={fields.description}
              label={words.description}
              placeholder={words.descriptionExample}
              layout="wide"
            />
            <ChipsField
              at={fields.reasoningEfforts}
              label={words.efforts}
              options={[...efforts.map(({ id }) => id), 'default']}
            />
            <PoliciesField at={fields.spawnableModels} label={words.spawnable} />
            <div className="ym-field" data-layout="wide">
              <span>{words.fallbacks.title}</span>
              <Items at={fields.fallbacks} kind="list" look="line" ordered words={words.fallbacks} fields={Fallback} />
            </div>
          </>
        )}
      </Group>
    </>
  )
}

function Fallback({ item }: ItemProps): ReactElement {
  const effort = useWords().routed.sameEffort
  return (
    <Group at={item.at} keys={['provider', 'model', 'reasoningEffort']}>
      {(fields) => <RouteFields fields={fields} placeholders={{ effort }} />}
    </Group>
  )
}
