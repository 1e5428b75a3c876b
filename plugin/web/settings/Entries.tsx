// The routes and the strategy of a pool, as the default pool and a policy both have them.

import { createContext, type ReactElement, useContext } from 'react'
import { DEFAULTS, STRATEGIES } from '../../generated/types.ts'
import { useWords } from '../words/index.ts'
import { CardsField } from './choices.tsx'
import type { Cursor } from './cursor.ts'
import { Group } from './Group.tsx'
import { type ItemProps, Items } from './Items.tsx'
import { DurationField, NumberField } from './inputs.tsx'
import { RouteFields } from './RouteFields.tsx'

const DefaultProvider = createContext('')

/** `provider` is that of the entries that name none. */
export function Entries({ at, provider }: { at: Cursor; provider: string }): ReactElement {
  return (
    <DefaultProvider.Provider value={provider}>
      <Items at={at} kind="list" look="line" ordered words={useWords().pool.routes} fields={Entry} />
    </DefaultProvider.Provider>
  )
}

export function StrategyField({ at }: { at: Cursor }): ReactElement {
  const words = useWords().pool
  const options = Object.fromEntries(STRATEGIES.map((name) => [name, words.strategies[name]]))
  return <CardsField at={at} label={words.strategy} options={options} byDefault={DEFAULTS.strategy} />
}

function Entry({ item }: ItemProps): ReactElement {
  const { pool: words, settings } = useWords()
  const provider = useContext(DefaultProvider)
  return (
    <Group at={item.at.expand('model')} keys={['provider', 'model', 'reasoningEffort', 'weight', 'standbyAfterMs']}>
      {(fields) => (
        <>
          <RouteFields fields={fields} inherited={provider} placeholders={{ effort: settings.byDefault }} />
          <NumberField at={fields.weight} label={words.weight} placeholder={String(DEFAULTS.weight)} />
          <DurationField at={fields.standbyAfterMs} label={words.standby} byDefault={settings.off} />
        </>
      )}
    </Group>
  )
}
