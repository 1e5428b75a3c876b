// The `subagent-default-model` row: the routes of children whose caller named none.

import { createContext, type ReactElement, useContext } from 'react'
import { Section } from '../ui/Section.tsx'
import { useWords } from '../words/index.ts'
import { CardsField, ChipsField, SwitchField } from './choices.tsx'
import type { Cursor } from './cursor.ts'
import { Group } from './Group.tsx'
import { type ItemProps, Items } from './Items.tsx'
import { NumberField } from './inputs.tsx'
import { RouteFields } from './RouteFields.tsx'

const KEYS = [
  'provider',
  'model',
  'reasoningEffort',
  'models',
  'strategy',
  'failoverEnabled',
  'failoverOn',
  'applyToForkChildren',
] as const
const COMMON_FAILURE_CODES = ['AUTH', 'PI_AI_ERROR', 'HTTP_404']

const DefaultProvider = createContext('')

export function PoolForm({ at }: { at: Cursor }): ReactElement {
  const words = useWords().pool
  return (
    <Group at={at} keys={KEYS}>
      {(fields) => (
        <DefaultProvider.Provider value={fields.provider.text}>
          <Section {...words.routes}>
            <Items at={fields.models} kind="list" look="line" ordered words={words.routes} fields={PoolEntry} />
          </Section>
          <div className="ym-section" data-headed>
            <CardsField at={fields.strategy} label={words.strategy} options={words.strategies} />
          </div>
          <Section title={words.moving}>
            <SwitchField at={fields.failoverEnabled} {...words.failover} />
            <SwitchField at={fields.applyToForkChildren} {...words.forks} />
            <ChipsField at={fields.failoverOn} {...words.failoverOn} options={COMMON_FAILURE_CODES} />
          </Section>
          <Section {...words.defaults}>
            <div className="ym-fields">
              <RouteFields fields={fields} />
            </div>
          </Section>
        </DefaultProvider.Provider>
      )}
    </Group>
  )
}

function PoolEntry({ item }: ItemProps): ReactElement {
  const { pool: words, settings } = useWords()
  const provider = useContext(DefaultProvider)
  return (
    <Group at={item.at.expand('model')} keys={['provider', 'model', 'reasoningEffort', 'weight', 'standbyAfterMs']}>
      {(fields) => (
        <>
          <RouteFields fields={fields} inherited={provider} placeholders={{ effort: settings.byDefault }} />
          <NumberField at={fields.weight} label={words.weight} placeholder="1" />
          <NumberField at={fields.standbyAfterMs} label={words.standby} placeholder={settings.off} unit="ms" />
        </>
      )}
    </Group>
  )
}
