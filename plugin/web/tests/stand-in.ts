// Runs in the page, and shows the plugin a later host than the one that is installed.
//
// It takes away as well as adds: a service key that the generation lacks never resolves, a namespace throws in a scope
// that has not injected it, a method that is gone is gone, and from 0.3 the views are drawn by React 19 alone.

import * as react19 from 'react'
import * as runtime19 from 'react/jsx-runtime'
// @ts-expect-error The plugin does not use react-dom, so its types are not installed.
import { createRoot } from 'react-dom/client'

// biome-ignore lint/suspicious/noExplicitAny: the host's objects have no declared types
type Loose = any

interface Traits {
  /** The keys of the namespaces of `remote`, each with what stands behind it on the installed host. */
  namespaces: Record<string, { real: string; offer(real: Loose): object }>
  /** Plain services that it lacks. */
  lacks?: string[]
  react19: boolean
}

const settings = {
  real: 'settings',
  offer: (real: Loose) => ({ mutate: (...given: unknown[]) => real.mutate(...given) }),
}
const oldSession = { real: 'session', offer: (real: Loose) => ({ modelCatalog: () => real.modelCatalog() }) }
const session = { real: 'session', offer: () => ({}) }
const models = { real: 'session', offer: (real: Loose) => ({ catalog: () => real.modelCatalog() }) }

const GENERATIONS = {
  '0.2.2': { namespaces: { 'remote.settings': settings, 'remote.session': oldSession }, react19: false },
  '0.3': {
    namespaces: { 'remote.settings': settings, 'remote.session': session, 'remote.models': models },
    react19: true,
  },
  '0.4': {
    namespaces: { 'remote:settings': settings, 'remote:session': session, 'remote:models': models },
    react19: true,
  },
  /** The worst reading of what is not known of 0.4. */
  bare: { namespaces: {}, lacks: ['remote', 'locale', 'inputTriggers'], react19: true },
} satisfies Record<string, Traits>

export type Generation = keyof typeof GENERATIONS

declare const GENERATION: Generation
const traits: Traits = GENERATIONS[GENERATION]

function realKey(key: string): string {
  const namespace = traits.namespaces[key]
  if (namespace) return `remote.${namespace.real}`
  return /^remote[.:]/.test(key) || traits.lacks?.includes(key) ? 'aServiceThatNeverComes' : key
}

/** A view for the installed host's React, inside which React 19 draws the plugin's. */
function bridged(hostReact: Loose, View: Loose): Loose {
  return (props: object) => {
    const [box, root] = [hostReact.useRef(null), hostReact.useRef(null)]
    hostReact.useEffect(() => {
      const created = createRoot(box.current)
      root.current = created
      return () => queueMicrotask(() => created.unmount())
    }, [])
    hostReact.useEffect(() => root.current.render(react19.createElement(View, props)))
    return hostReact.createElement('div', {
      ref: box,
      'data-slot-item': react19.version,
      style: { display: 'contents' },
    })
  }
}

function disguised(ctx: Loose, injected: string[], hostReact: Loose): Loose {
  const remote = (name: string): object => {
    const namespace = injected
      .map((key) => key.slice('remote.'.length) === name && traits.namespaces[key])
      .find(Boolean)
    if (!namespace) throw new Error(`cannot get property "remote.${name}" without inject`)
    return namespace.offer(ctx.remote[namespace.real])
  }
  const own: Record<string, () => unknown> = {
    inject: () => (keys: string[], apply: Loose) =>
      ctx.inject(keys.map(realKey), (scope: Loose) => apply(disguised(scope, [...injected, ...keys], hostReact))),
    effect: () => (setUp: Loose) => ctx.effect(setUp),
    on: () => (event: string, listener: Loose) => ctx.on(event, listener),
    remote: () =>
      Object.create(
        null,
        Object.fromEntries(['settings', 'session', 'models'].map((name) => [name, { get: () => remote(name) }])),
      ),
    slots: () => ({
      inject: (name: string, register: Loose) => ctx.slots.inject(name, register),
      register: (slot: object, View: Loose) =>
        ctx.slots.register(slot, traits.react19 ? bridged(hostReact, View) : View),
    }),
  }
  return new Proxy({}, { get: (_, name: string) => (own[name] ? own[name]() : ctx[name]) })
}

function disguise(registration: Loose): Loose {
  if (registration.id !== 'dsh-yardmaster') return registration
  const replaced: Loose = traits.react19 ? { react: react19, 'react/jsx-runtime': runtime19 } : {}
  const factory = (require: Loose): object => {
    const { apply } = registration.factory((name: string) => replaced[name] ?? require(name))
    return { apply: (ctx: Loose) => apply(disguised(ctx, [], require('react'))) }
  }
  return { ...registration, factory }
}

// The host makes its loader after this script has run, and replaces its `load` once more when it has booted.
let loader: Loose
Object.defineProperty(window, '__ModuleLoader__', {
  get: () => loader,
  set(given) {
    let { load } = given
    loader = Object.defineProperty(given, 'load', {
      get: () => (registration: object) => load.call(given, disguise(registration)),
      set(next) {
        load = next
      },
    })
  },
})
