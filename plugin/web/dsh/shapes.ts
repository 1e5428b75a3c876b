// The parts of the host's web app that this folder uses. The host publishes no type declarations.

import type { ComponentType } from 'react'
import type { Json } from '../json.ts'

export interface Store<T> {
  getSnapshot(): T
  subscribe(onChange: () => void): () => void
}

export type Reply<T> = { ok: true; value: T } | { ok: false; error: { code: string; message: string } }

/** A row's settings. `user` is what the profile's patch file says, `base` what applies without it, and `value` what is running. */
export interface FormSnapshot {
  status: 'loading' | 'ready' | 'unavailable'
  value?: Json
  user?: Json
  base?: Json
  revision?: number
  writable: boolean
}

export interface Form extends Store<FormSnapshot> {
  mutate(operations: SetOperation[], revision?: number): Promise<boolean>
}

export interface SetOperation {
  op: 'set'
  path: string[]
  value: Json
}

export interface CatalogReply {
  groups: {
    id: string
    name: string
    models: { id: string; name: string; reasoning?: { efforts: { id: string; name: string }[] } }[]
  }[]
}

export type Slot = { name: string; key: string } | { name: string; id: string; order: number; label?: () => string }

export interface CommandResult {
  kind: 'success' | 'error'
  text?: string
}

/** Something that may take what was typed into the composer, in place of the model. */
export interface InputSource {
  trigger: string
  name: string
  candidates(): Promise<never[]>
  matchEnter(
    session: { sessionId: string },
    line: string,
  ): Promise<{ claim: { name: string; token: string; submit(): Promise<CommandResult> } } | undefined>
}

/** A service may be read only in a scope that has injected its key. */
export interface Client {
  inject(services: string[], apply: (ctx: Client) => void): void
  effect(setUp: () => () => void): void
  on(event: 'command/executed', listener: (session: string, name: string, result: CommandResult) => void): void
  locale: Store<{ active: string }>
  slots: {
    inject(name: string, register: () => () => void): void
    register<Props>(slot: Slot, view: ComponentType<Props>): () => void
  }
  configForms: { get(row: string): Form }
  inputTriggers: { registerSource(source: InputSource): () => void }
  remote: {
    /** Up to 0.2.2. Later hosts keep the namespace without the method. */
    session: { modelCatalog?(): Promise<Reply<CatalogReply>> }
    /** From 0.3. */
    models: { catalog?(): Promise<Reply<CatalogReply>> }
    settings: { mutate?(row: string, operations: SetOperation[], revision?: number): Promise<Reply<FormSnapshot>> }
  }
}
