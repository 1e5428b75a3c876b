// The parts of the host's web app that this plugin uses. The host publishes no type declarations.

import type { ComponentType } from 'react'

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json }

export interface Store<T> {
  getSnapshot(): T
  subscribe(onChange: () => void): () => void
}

export type Reply<T> = { ok: true; value: T } | { ok: false; error: { code: string; message: string } }

/** A row's settings. `user` is what the profile's patch file says; `value` is what is running. */
export interface StoredRow {
  status: 'loading' | 'ready' | 'unavailable'
  value?: Json
  user?: Json
  revision?: number
  writable: boolean
}

export interface SetOperation {
  op: 'set'
  path: string[]
  value: Json
}

export interface CatalogModel {
  id: string
  name: string
  reasoning?: { efforts: { id: string; name: string }[] }
}

export interface CatalogProvider {
  id: string
  name: string
  models: CatalogModel[]
}

type Slot = { name: string; key: string } | { name: string; id: string; order: number; label: () => string }

export interface Client {
  inject(services: string[], apply: (ctx: Client) => void): void
  effect(setUp: () => () => void): void
  locale: Store<{ active: string }>
  slots: {
    inject(name: string, register: () => () => void): void
    register<Props>(slot: Slot, view: ComponentType<Props>): () => void
  }
  configForms: { get(row: string): Store<StoredRow> }
  remote: {
    session: { modelCatalog(): Promise<Reply<{ groups: CatalogProvider[] }>> }
    settings: { mutate(row: string, operations: SetOperation[], revision?: number): Promise<Reply<StoredRow>> }
  }
}
