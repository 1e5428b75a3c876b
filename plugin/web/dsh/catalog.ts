// The host's providers and models: `models.catalog` from 0.3, and `session.modelCatalog` before.

import { remote } from './remote.ts'
import type { Client } from './shapes.ts'

interface Named {
  id: string
  name: string
}

export type Catalog = readonly (Named & { models: (Named & { efforts: Named[] })[] })[]

/** Gives the way to read the catalog, which is empty if the host has none or fails. */
export function catalogReader(ctx: Client): () => Promise<Catalog> {
  const [models, session] = [remote(ctx, 'models'), remote(ctx, 'session')]
  async function read(): Promise<Catalog> {
    const reply = await (models()?.catalog?.() ?? session()?.modelCatalog?.())
    return (reply?.ok ? reply.value.groups : []).map(({ id, name, models }) => ({
      id,
      name,
      models: models.map(({ id, name, reasoning }) => ({ id, name, efforts: reasoning?.efforts ?? [] })),
    }))
  }
  return () => read().catch(() => [])
}
