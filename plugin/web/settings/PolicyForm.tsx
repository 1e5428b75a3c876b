// One policy: a route with fallbacks, or a pool of routes, and what its children may do.

import { createContext, type ReactElement, useContext } from 'react'
import { useWords } from '../words/index.ts'
import { CatalogContext } from './catalog.ts'
import { ChipsField } from './choices.tsx'
import type { Cursor } from './cursor.ts'
import { type Draft, entriesOf, entry, follow } from './draft.ts'
import { Entries, StrategyField } from './Entries.tsx'
import type { FieldProps } from './Field.tsx'
import { Group } from './Group.tsx'
import { type ItemProps, Items, KeyField } from './Items.tsx'
import { NumberField, TextField } from './inputs.tsx'
import { RouteFields } from './RouteFields.tsx'

const KEYS = [
  'provider',
  'model',
  'fallbacks',
  'routes',
  'strategy',
  'reasoningEfforts',
  'maxTokens',
  'description',
  'spawnableModels',
] as const

type Fields = Record<(typeof KEYS)[number], Cursor>

export const PolicyIds = createContext<readonly string[]>([])

export function PoliciesField(field: FieldProps): ReactElement {
  return <ChipsField {...field} options={useContext(PolicyIds)} whenNone={useWords().routed.noPolicies} />
}

const holds = (...fields: Cursor[]): boolean => fields.some(({ value }) => value !== undefined)

/** Turns a route and its fallbacks into a pool of the same routes. */
function spread({ provider, model, fallbacks, routes }: Fields): void {
  const named = Object.entries({ provider, model }).flatMap(([key, { value }]) => (value ? entry(key, value) : []))
  routes.set({ kind: 'list', entries: [entry('', { kind: 'map', entries: named }), ...entriesOf(fallbacks.value)] })
  for (const field of [provider, model, fallbacks]) field.set(undefined)
}

/** The efforts that the catalog knows of on any of the policy's routes. */
function useEfforts(policy: Cursor): string[] {
  const catalog = useContext(CatalogContext)
  const listed = entriesOf(policy.field('routes').value).map(({ value }) => value)
  const name = (route: Draft | undefined): string =>
    [
      follow(route, 'provider')?.value ?? policy.field('provider').text,
      typeof route === 'string' ? route : follow(route, 'model')?.value,
    ]
      .filter(Boolean)
      .join('/')
  const names = new Set([policy.value, ...listed].map(name))
  const models = catalog.flatMap(({ id, models }) => models.filter((model) => names.has(`${id}/${model.id}`)))
  return models.flatMap(({ efforts }) => efforts.map(({ id }) => id))
}

export function PolicyForm({ item }: ItemProps): ReactElement {
  const { routed: words, settings } = useWords()
  const efforts = useEfforts(item.at)
  return (
    <>
      <KeyField item={item} label={words.name} />
      <Group at={item.at} keys={KEYS}>
        {(fields) => {
          // What belongs to the other shape stays in view for as long as it is there, to be mended.
          const pooled = holds(fields.routes)
          return (
            <>
              {(!pooled || holds(fields.provider, fields.model)) && <RouteFields fields={fields} />}
              <NumberField at={fields.maxTokens} label={words.maxTokens} placeholder={settings.byDefault} />
              <TextField
                at={fields.description}
                label={words.description}
                placeholder={words.descriptionExample}
                layout="wide"
              />
              {(pooled || holds(fields.strategy)) && <Pool fields={fields} />}
              <ChipsField at={fields.reasoningEfforts} label={words.efforts} options={[...efforts, 'default']} />
              <PoliciesField at={fields.spawnableModels} label={words.spawnable} />
              {(!pooled || holds(fields.fallbacks)) && (
                <div className="ym-field" data-layout="wide">
                  <span>{words.fallbacks.title}</span>
                  <Items
                    at={fields.fallbacks}
                    kind="list"
                    look="line"
                    ordered
                    words={words.fallbacks}
                    fields={Fallback}
                  />
                  {!pooled && (
                    <button type="button" className="ym-link" onClick={() => spread(fields)}>
                      {words.spread}
                    </button>
                  )}
                </div>
              )}
            </>
          )
        }}
      </Group>
    </>
  )
}

function Pool({ fields }: { fields: Fields }): ReactElement {
  const words = useWords().pool
  return (
    <>
      <div className="ym-field" data-layout="wide">
        <span>{words.routes.title}</span>
        <Entries at={fields.routes} provider={fields.provider.text} />
      </div>
      <StrategyField at={fields.strategy} />
    </>
  )
}

function Fallback({ item }: ItemProps): ReactElement {
  const effort = useWords().routed.sameEffort
  return (
    <Group at={item.at.expand('model')} keys={['provider', 'model', 'reasoningEffort']}>
      {(fields) => <RouteFields fields={fields} placeholders={{ effort }} />}
    </Group>
  )
}
