// The `subagent-default-model` row: the routes of children whose caller named none.

import type { ReactElement } from 'react'
import { DEFAULTS } from '../../generated/types.ts'
import { Section } from '../ui/Section.tsx'
import { useWords } from '../words/index.ts'
import { ChipsField, SwitchField } from './choices.tsx'
import type { Cursor } from './cursor.ts'
import { Entries, StrategyField } from './Entries.tsx'
import { Group } from './Group.tsx'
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

export function PoolForm({ at }: { at: Cursor }): ReactElement {
  const words = useWords().pool
  return (
    <Group at={at} keys={KEYS}>
      {(fields) => (
        <>
          <Section {...words.routes}>
            <Entries at={fields.models} provider={fields.provider.text} />
          </Section>
          <div className="ym-section" data-headed>
            <StrategyField at={fields.strategy} />
          </div>
          <Section title={words.moving}>
            <SwitchField at={fields.failoverEnabled} {...words.failover} byDefault={DEFAULTS.failoverEnabled} />
            <SwitchField at={fields.applyToForkChildren} {...words.forks} byDefault={DEFAULTS.applyToForkChildren} />
            <ChipsField at={fields.failoverOn} {...words.failoverOn} options={COMMON_FAILURE_CODES} />
          </Section>
          <Section {...words.defaults}>
            <div className="ym-fields">
              <RouteFields fields={fields} />
            </div>
          </Section>
        </>
      )}
    </Group>
  )
}
